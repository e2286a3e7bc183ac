//! The verdict on one failure.

use crate::report::{Action, Cause, Classification, Confidence, Signal, SignalKind, Strength};
use crate::snapshot::Job;

const MAX_URLS: usize = 3;

#[derive(Debug, Clone)]
pub(super) struct Ruling {
    pub classification: Classification,
    pub confidence: Confidence,
    pub cause: Cause,
    pub action: Action,
    /// One sentence.
    pub reason: String,
    pub signals: Vec<Signal>,
}

impl Ruling {
    pub fn new(
        classification: Classification,
        confidence: Confidence,
        cause: Cause,
        action: Action,
        reason: impl Into<String>,
    ) -> Self {
        Self {
            classification,
            confidence,
            cause,
            action,
            reason: reason.into(),
            signals: Vec::new(),
        }
    }

    pub fn with<'a>(
        mut self,
        kind: SignalKind,
        strength: Strength,
        detail: impl Into<String>,
        jobs: impl IntoIterator<Item = &'a Job>,
    ) -> Self {
        self.signals.push(Signal {
            kind,
            strength,
            detail: detail.into(),
            urls: urls(jobs),
        });
        self
    }

    pub fn severity(&self) -> Severity {
        severity(self.classification, self.cause)
    }
}

/// Greater is worse.
pub(super) type Severity = (bool, u8, u8);

/// Whatever blocks outranks whatever does not. Among blockers, the author's own comes first.
pub(super) fn severity(classification: Classification, cause: Cause) -> Severity {
    let by_cause = match cause {
        Cause::Change => 4,
        Cause::Environment => 3,
        Cause::BaseBranch => 2,
        Cause::AnotherJob => 0,
        Cause::FlakyTest | Cause::Infrastructure | Cause::External | Cause::Unknown => 1,
    };
    let by_class = match classification {
        Classification::Deterministic => 5,
        Classification::Genuine => 4,
        Classification::Unknown => 3,
        Classification::ExternalUnknown => 2,
        Classification::SuspectedFlaky => 1,
        Classification::Flaky => 0,
    };
    (classification.blocks_merge(), by_cause, by_class)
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
