//! A failure that could be read, and that nothing cleared.

use super::broken_everywhere;
use crate::report::{Action, Cause, Classification, Confidence, SignalKind, Strength};
use crate::verdict::case::Trial;
use crate::verdict::ruling::Ruling;

pub(super) fn rule(trial: &Trial) -> Option<Ruling> {
    let failure = Some(&trial.failure).filter(|failure| failure.is_readable())?;
    let (subject, confidence) = if failure.test().is_some() {
        ("A test", Confidence::High)
    } else {
        ("A step", Confidence::Low)
    };
    let reason = match (&trial.objections.touched_file, failure.symptom()) {
        (Some(_), _) => format!("{subject} fails in code that this pull request changes."),
        _ if !trial.objections.allow_a_pass_elsewhere() => {
            format!("{subject} fails, and the evidence is against calling it flaky.")
        }
        (None, Some(_)) => format!(
            "{subject} fails with an error that looks transient, but not for the first time."
        ),
        (None, None) => format!("{subject} fails, and nothing that was read shows it to be flaky."),
    };
    let mut ruling = Ruling::new(
        Classification::Genuine,
        confidence,
        Cause::Change,
        Action::Fix,
        reason,
    );
    if let Some(symptom) = failure.symptom() {
        ruling = ruling.with(
            SignalKind::Symptom,
            Strength::None,
            &symptom.description,
            [trial.case.job],
        );
    }
    if failure.test().is_none() {
        ruling = ruling.with(
            SignalKind::NoTestsExtracted,
            Strength::None,
            "the log names no failing test",
            [trial.case.job],
        );
    }
    Some(broken_everywhere::reassign(trial, ruling))
}
