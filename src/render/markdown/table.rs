//! The table with a row for each failing check.

use super::check::{check_label, linked_name};
use crate::render::escape::WebUrl;
use crate::render::escape::markdown::{cell, link};
use crate::render::wording::{Bearing, confidence_name};
use crate::report::{CheckVerdict, CounterSignalKind, SignalKind};

const HEADER: &str = "| Check | Classification | Confidence | Signals |\n| --- | --- | --- | --- |";

/// Nothing if no check failed.
pub(super) fn table(checks: &[CheckVerdict]) -> Option<String> {
    let rows: Vec<_> = checks.iter().map(row).collect();
    (!rows.is_empty()).then(|| format!("{HEADER}\n{}", rows.join("\n")))
}

fn row(check: &CheckVerdict) -> String {
    let (name, class) = (cell(&linked_name(check)), check_label(check));
    format!(
        "| {name} | {class} | {} | {} |",
        confidence_name(check.confidence),
        signals(check)
    )
}

/// Each kind of signal once: those for a flake, those against, and then context.
fn signals(check: &CheckVerdict) -> String {
    let with = |bearing| {
        let signals = check
            .signals
            .iter()
            .filter(|signal| Bearing::of(signal.strength) == bearing);
        linked(signals.map(|signal| (signal_name(signal.kind, bearing), &signal.urls)))
    };
    let against = linked(
        check
            .counter_signals
            .iter()
            .map(|signal| (counter_signal_name(signal.kind), &signal.urls)),
    );
    let groups = [
        with(Bearing::Flaky),
        against.map(|names| format!("against a flake: {names}")),
        with(Bearing::Context).map(|names| format!("_context: {names}_")),
    ];
    let groups: Vec<_> = groups.into_iter().flatten().collect();
    if groups.is_empty() {
        "—".to_owned()
    } else {
        groups.join("; ")
    }
}

fn linked<'a>(signals: impl Iterator<Item = (&'static str, &'a Vec<String>)>) -> Option<String> {
    let mut seen = std::collections::HashSet::new();
    let links: Vec<_> = signals
        .filter(|(name, _)| seen.insert(*name))
        .map(|(name, urls)| link(name, urls.iter().find_map(|url| WebUrl::parse(url))))
        .collect();
    (!links.is_empty()).then(|| links.join(", "))
}

fn signal_name(kind: SignalKind, bearing: Bearing) -> &'static str {
    match kind {
        SignalKind::TestRecurrence if bearing == Bearing::Context => "same test name elsewhere",
        SignalKind::CheckRecurrence if bearing == Bearing::Context => "same check name elsewhere",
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
