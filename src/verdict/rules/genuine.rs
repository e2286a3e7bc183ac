//! A failure that could be read, and that nothing cleared.

use super::{Rule, WhyNot, broken_everywhere, require_readable};
use crate::report::{Confidence, CounterSignalKind, SignalKind};
use crate::verdict::change::Closeness;
use crate::verdict::evidence::{ClearingBy, Evidence, Sighting};
use crate::verdict::ruling::{Ruling, context};

pub(super) const RULE: Rule = Rule {
    name: "genuine",
    apply,
};

fn apply(evidence: &Evidence) -> Result<Ruling, WhyNot> {
    require_readable(evidence)?;
    let (failure, job) = (&evidence.failure, evidence.failed_job.job);
    // Finding no sign of a flake is not finding a sign of a bug: a flake's first failure has none.
    let is_tied_to_the_change =
        evidence.change.touches() || evidence.counter_signals.point_at_the_change;
    let (what, confidence) = match (failure.test(), is_tied_to_the_change) {
        (Some(_), true) => ("A test", Confidence::High),
        (Some(_), false) => ("A test", Confidence::Moderate),
        (None, _) if evidence.change.touches() => ("A step", Confidence::High),
        (None, _) => ("A step", Confidence::Low),
    };
    let reason = format!("{what} {}.", how_it_fails(evidence));
    let mut ruling = Ruling::genuine(RULE.name, confidence, reason);
    if let Some(symptom) = failure.symptom() {
        let trouble = &symptom.description;
        let detail = format!("it looks transient ({trouble}), but that is not enough");
        ruling = ruling.with(context(SignalKind::Symptom, detail, [job]));
    }
    if failure.test().is_none() {
        let detail = "the log names no failing test";
        ruling = ruling.with(context(SignalKind::NoTestsExtracted, detail, [job]));
    }
    Ok(broken_everywhere::amend(evidence, ruling))
}

fn how_it_fails(evidence: &Evidence) -> String {
    let against = &evidence.counter_signals;
    let maker = evidence.failed_job.snapshot.subject.maker_of_the_change();
    let maker = maker.replacen("the ", "this ", 1);
    let how = if let Closeness::Holds { .. } = evidence.change {
        &format!("fails on something that {maker} changes")
    } else if evidence.change.touches() {
        &format!("fails in code that {maker} changes")
    } else if !against.allow(ClearingBy::PassElsewhere) {
        "fails, and the evidence is against calling it flaky"
    } else if evidence.failure.symptom().is_some() {
        &format!(
            "fails with an error that looks transient, but {}",
            against_the_symptom(evidence)
        )
    } else {
        "fails, and nothing that was read shows it to be flaky"
    };
    how.to_owned()
}

/// Why looking transient did not clear it.
fn against_the_symptom(evidence: &Evidence) -> &'static str {
    let (ours, failure) = (evidence.failed_job, &evidence.failure);
    let same_failure = ours.sightings.of(failure.fingerprint()).iter();
    let sightings = same_failure.chain(ours.sightings.of_test(failure.test()));
    let repeats: Vec<&Sighting> = sightings
        .filter(|seen| !seen.passed_on_retry && !seen.job.is(ours.job))
        .filter(|seen| ours.own_tries.iter().any(|job| job.is(seen.job)))
        .collect();
    let is_an_earlier_try = |seen: &&Sighting| {
        seen.run.pipeline_id() == ours.run.pipeline_id()
            && (seen.job.name == ours.job.name || seen.run.head_sha != ours.run.head_sha)
    };
    let mut against = evidence.counter_signals.signals.iter();
    if repeats.iter().any(is_an_earlier_try) {
        "not for the first time"
    } else if !repeats.is_empty() {
        "it fails in another job too"
    } else if against.any(|signal| signal.kind == CounterSignalKind::RepeatsHere) {
        "a log that could not be read may show it again"
    } else {
        "that is not enough to clear it"
    }
}
