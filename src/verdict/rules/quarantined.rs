//! The maintainers have listed the test as flaky, and this is how it usually fails.

use crate::report::{Action, Cause, Classification, Confidence, SignalKind, Strength};
use crate::repository::flaky_list::PATH;
use crate::verdict::case::Trial;
use crate::verdict::evidence::Place;
use crate::verdict::ruling::Ruling;

/// A listed test can still catch a real bug. So the failure must have been seen elsewhere, or look transient.
pub(super) fn rule(trial: &Trial) -> Option<Ruling> {
    let (case, snapshot) = (trial.case, trial.case.snapshot);
    let test = trial
        .failure
        .test()
        .filter(|_| trial.objections.allow_recurrence())?;
    snapshot
        .flaky_list
        .entry_of(&test.name, test.file.as_deref())?;
    let mut elsewhere = case
        .index
        .sightings(test.fingerprint.as_ref())
        .iter()
        .filter(|seen| Place::of(snapshot, seen.run).is_some())
        .peekable();
    let is_recorded = test
        .fingerprint
        .as_ref()
        .is_some_and(|fingerprint| snapshot.recorded.contains_key(fingerprint));
    let how = if is_recorded || elsewhere.peek().is_some() {
        "it has failed in this same way before"
    } else {
        test.symptom
            .as_ref()
            .filter(|_| trial.objections.allow_a_symptom())
            .map(|_| "its error looks transient")?
    };
    let ruling = Ruling::new(
        Classification::Flaky,
        Confidence::High,
        Cause::FlakyTest,
        Action::Rerun,
        "It is a quarantined test's usual failure.",
    );
    Some(ruling.with(
        SignalKind::Quarantined,
        Strength::High,
        format!("the test is listed in {PATH}, and {how}"),
        elsewhere.map(|seen| seen.job),
    ))
}
