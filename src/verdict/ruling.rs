//! The verdict on one failure.

use crate::report::{Action, Cause, Classification, Confidence, Signal, SignalKind, Strength};
use crate::snapshot::Job;

const MAX_URLS: usize = 3;

#[derive(Debug, Clone)]
pub(super) struct Ruling {
    /// The rule that decided, as the manual names it.
    pub rule: &'static str,
    pub classification: Classification,
    pub confidence: Confidence,
    pub cause: Cause,
    pub action: Action,
    /// One sentence.
    pub reason: String,
    pub signals: Vec<Signal>,
    /// It would be cleared, but the change could have caused it.
    pub is_held: bool,
}

impl Ruling {
    /// There is proof that the test comes and goes.
    pub fn flaky(rule: &'static str, reason: impl Into<String>) -> Self {
        Self {
            classification: Classification::Flaky,
            confidence: Confidence::High,
            cause: Cause::FlakyTest,
            action: Action::Rerun,
            ..Self::unknown(rule, reason)
        }
    }

    /// It looks transient, and nothing speaks against that.
    pub fn suspected(rule: &'static str, cause: Cause, reason: impl Into<String>) -> Self {
        Self {
            classification: Classification::SuspectedFlaky,
            confidence: Confidence::Moderate,
            cause,
            action: Action::Rerun,
            ..Self::unknown(rule, reason)
        }
    }

    /// A real failure, which the author is to fix.
    pub fn genuine(rule: &'static str, confidence: Confidence, reason: impl Into<String>) -> Self {
        Self {
            classification: Classification::Genuine,
            confidence,
            cause: Cause::Change,
            action: Action::Fix,
            ..Self::unknown(rule, reason)
        }
    }

    /// The evidence does not decide, so it blocks.
    pub fn unknown(rule: &'static str, reason: impl Into<String>) -> Self {
        Self {
            rule,
            classification: Classification::Unknown,
            confidence: Confidence::Low,
            cause: Cause::Unknown,
            action: Action::Investigate,
            reason: reason.into(),
            signals: Vec::new(),
            is_held: false,
        }
    }

    pub fn with(mut self, signal: Signal) -> Self {
        self.signals.push(signal);
        self
    }

    pub fn severity(&self) -> Severity {
        Severity::of(self.classification, self.cause, self.is_held)
    }
}

/// Evidence, with links to the jobs in which it was seen.
pub(super) fn signal<'a>(
    kind: SignalKind,
    strength: Strength,
    detail: impl Into<String>,
    jobs: impl IntoIterator<Item = &'a Job>,
) -> Signal {
    Signal {
        kind,
        strength,
        detail: detail.into(),
        urls: urls(jobs),
    }
}

/// Evidence that is shown, and clears nothing.
pub(super) fn context<'a>(
    kind: SignalKind,
    detail: impl Into<String>,
    jobs: impl IntoIterator<Item = &'a Job>,
) -> Signal {
    signal(kind, Strength::None, detail, jobs)
}

/// The pages of the first few jobs.
pub(super) fn urls<'a>(jobs: impl IntoIterator<Item = &'a Job>) -> Vec<String> {
    let mut urls: Vec<String> = Vec::new();
    for url in jobs.into_iter().filter_map(|job| job.url.as_ref()) {
        if urls.len() < MAX_URLS && !urls.contains(url) {
            urls.push(url.clone());
        }
    }
    urls
}

/// Greater is worse. Whatever blocks outranks whatever is held, and that whatever is cleared. Among
/// blockers the author's own comes first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Severity {
    blocks: bool,
    is_held: bool,
    by_cause: u8,
    by_class: u8,
}

impl Severity {
    pub fn of(classification: Classification, cause: Cause, is_held: bool) -> Self {
        Self {
            blocks: classification.blocks_merge(),
            is_held,
            by_cause: match cause {
                Cause::Change => 4,
                Cause::Environment => 3,
                Cause::BaseBranch => 2,
                Cause::FlakyTest | Cause::Infrastructure | Cause::External | Cause::Unknown => 1,
                Cause::AnotherJob => 0,
            },
            by_class: match classification {
                Classification::Deterministic => 5,
                Classification::Genuine => 4,
                Classification::Unknown => 3,
                Classification::ExternalUnknown => 2,
                Classification::SuspectedFlaky => 1,
                Classification::Flaky => 0,
            },
        }
    }
}
