//! A failure that could be read, and that nothing cleared.

use super::{Rule, WhyNot, broken_everywhere, require_readable};
use crate::report::{Confidence, SignalKind};
use crate::verdict::change::Closeness;
use crate::verdict::evidence::{ClearingBy, Evidence};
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
        "fails with an error that looks transient, but not for the first time"
    } else {
        "fails, and nothing that was read shows it to be flaky"
    };
    how.to_owned()
}
