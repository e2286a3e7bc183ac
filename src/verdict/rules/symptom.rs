//! The error's own lines name transient trouble, and nothing speaks against it.

use crate::report::{Action, Cause, Classification, Confidence, SignalKind, Strength};
use crate::verdict::case::Trial;
use crate::verdict::ruling::Ruling;

pub(super) fn rule(trial: &Trial) -> Option<Ruling> {
    let symptom = trial
        .failure
        .symptom()
        .filter(|_| trial.objections.allow_a_symptom() && trial.failure.is_readable())?;
    let reason = "The error looks transient, but no history confirms that.";
    let ruling = Ruling::new(
        Classification::SuspectedFlaky,
        Confidence::Moderate,
        Cause::FlakyTest,
        Action::Rerun,
        reason,
    );
    Some(ruling.with(
        SignalKind::Symptom,
        Strength::Moderate,
        &symptom.description,
        [trial.case.job],
    ))
}
