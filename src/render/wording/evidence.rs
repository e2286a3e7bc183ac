//! The signals and counter-signals that tell a reader something, and which way each points.

use super::{blocks, is_inherited};
use crate::report::{
    CheckVerdict, Classification, CounterSignal, CounterSignalKind, Signal, SignalKind, Strength,
};
use crate::text::shorten;

/// How much of a test's name a signal about it starts with.
const TEST_NAME_BYTES: usize = 100;

/// Which way a piece of evidence points.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::render) enum Bearing {
    /// It shows whose failure it is, where a flake is not in question.
    Grounds,
    Against,
    Flaky,
    Context,
}

impl Bearing {
    pub(in crate::render) fn label(self) -> &'static str {
        match self {
            Self::Grounds => "Evidence",
            Self::Against => "Against a flake",
            Self::Flaky => "For a flake",
            Self::Context => "Context",
        }
    }
}

/// A signal or a counter-signal.
pub(in crate::render) struct Evidence<'a> {
    pub(in crate::render) bearing: Bearing,
    /// Its kind, in a few words of our own.
    pub(in crate::render) name: &'static str,
    pub(in crate::render) detail: &'a str,
    /// The jobs that show it, other than the check's own.
    pub(in crate::render) urls: Vec<&'a str>,
    /// The check's reason says this already.
    pub(in crate::render) is_in_reason: bool,
}

/// In the order of [`Bearing`].
pub(in crate::render) fn evidence<'a>(check: &'a CheckVerdict) -> Vec<Evidence<'a>> {
    let reason = check.reason.to_lowercase();
    let item = |bearing, name, detail: &'a str, urls: &'a [String]| Evidence {
        bearing,
        name,
        detail,
        urls: urls
            .iter()
            .map(String::as_str)
            .filter(|url| check.url.as_deref() != Some(url))
            .collect(),
        is_in_reason: reason.contains(detail.to_lowercase().trim_end_matches('.')),
    };
    let mut evidence = Vec::new();
    for signal in &check.counter_signals {
        if let Some(bearing) = bearing_of_counter_signal(signal, check) {
            let name = counter_signal_name(signal.kind);
            evidence.push(item(bearing, name, &signal.detail, &signal.urls));
        }
    }
    for signal in &check.signals {
        if let Some(bearing) = bearing_of_signal(signal) {
            let name =
                name_for_another_test(signal, check).unwrap_or(signal_name(signal.kind, bearing));
            evidence.push(item(bearing, name, &signal.detail, &signal.urls));
        }
    }
    evidence.sort_by_key(|item| item.bearing);
    evidence
}

/// A sign of a flake would read as if it were about the failure that blocks the check.
fn name_for_another_test(signal: &Signal, check: &CheckVerdict) -> Option<&'static str> {
    if !blocks(check) || signal.strength == Strength::None {
        return None;
    }
    let tests = check.failing_tests.iter();
    let test = tests
        .filter(|test| !test.classification.blocks_merge())
        .find(|test| {
            let start = format!("{}: ", shorten(&test.name, TEST_NAME_BYTES));
            signal.detail.starts_with(&start)
        })?;
    Some(match test.classification {
        Classification::Flaky => "another test is flaky",
        _ => "another test looks flaky",
    })
}

/// `None` for one that says nothing: most checks have failed somewhere, and the verdict of an
/// external check or a follower says that it is one.
fn bearing_of_signal(signal: &Signal) -> Option<Bearing> {
    if signal.strength != Strength::None {
        return Some(Bearing::Flaky);
    }
    match signal.kind {
        SignalKind::CheckRecurrence | SignalKind::ExternalCi | SignalKind::FollowsJob => None,
        SignalKind::BaseFails | SignalKind::BrokenEverywhere => Some(Bearing::Grounds),
        _ => Some(Bearing::Context),
    }
}

/// A build error or a broken base needs no argument against a flake. What was not seen, and how
/// close the change comes, still matter there.
fn bearing_of_counter_signal(signal: &CounterSignal, check: &CheckVerdict) -> Option<Bearing> {
    let is_inherited = is_inherited(check.classification, check.cause);
    if !is_inherited && check.classification != Classification::Deterministic {
        return Some(Bearing::Against);
    }
    match signal.kind {
        CounterSignalKind::RepeatsHere | CounterSignalKind::ManyFailures => None,
        CounterSignalKind::TouchesChange if !is_inherited => Some(Bearing::Grounds),
        _ => Some(Bearing::Context),
    }
}

fn signal_name(kind: SignalKind, bearing: Bearing) -> &'static str {
    match kind {
        SignalKind::TestRecurrence if bearing == Bearing::Context => "same test name elsewhere",
        SignalKind::TestRecurrence | SignalKind::CheckRecurrence => "flaky elsewhere",
        SignalKind::RerunDetected if bearing == Bearing::Context => "rerun",
        SignalKind::RerunDetected => "passed on this commit",
        SignalKind::Quarantined => "quarantined",
        SignalKind::Symptom => "transient symptom",
        SignalKind::ExternalCi => "external CI",
        SignalKind::NoTestsExtracted => "no test named",
        SignalKind::BaseFails => "base branch fails too",
        SignalKind::NotRunOnBase => "not run on the base branch",
        SignalKind::BrokenEverywhere => "broken everywhere",
        SignalKind::FollowsJob => "follows another job",
        SignalKind::Other => "other evidence",
    }
}

fn counter_signal_name(kind: CounterSignalKind) -> &'static str {
    match kind {
        CounterSignalKind::TouchesChange => "touches the change",
        CounterSignalKind::RepeatsHere => "repeats here",
        CounterSignalKind::ManyFailures => "many tests fail",
        CounterSignalKind::BaseFailedOnce => "base branch failed once",
        CounterSignalKind::UnaccountedFailures => "unread failures",
        CounterSignalKind::MissingEvidence => "missing evidence",
        CounterSignalKind::WithinReach => "within reach of the change",
        CounterSignalKind::Other => "other evidence",
    }
}
