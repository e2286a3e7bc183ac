//! A failed step that no pattern explains. Its likeliest error stands for it.

use super::ending::Ending;
use super::{Diagnosis, aftermath, gate, problem, unknown_runner};
use crate::extract::log::Step;
use crate::extract::{Fingerprint, Patterns, Problem, ProblemKind, Symptom, identity};
use crate::text::redact;

pub(super) fn diagnose(step: &Step, ending: &Ending, patterns: &Patterns) -> Diagnosis {
    let problem = Problem {
        symptom: symptom(ending, patterns),
        fingerprint: fingerprint(step, ending),
        ..problem(ProblemKind::Other, None, &ending.likeliest_error())
    };
    Diagnosis {
        mirrors_other_jobs: gate::mirrors_other_jobs(step),
        only_reports: aftermath::only_reports(step),
        ..Diagnosis::new(vec![problem], shown(step, ending))
    }
}

/// The last error's symptom, unless something else may have failed the step.
fn symptom(ending: &Ending, patterns: &Patterns) -> Option<Symptom> {
    if ending.was_cancelled() || ending.unread_failure().is_some() {
        return None;
    }
    patterns.symptom_in(&ending.final_error()?)
}

/// The same words from another command are another failure.
fn fingerprint(step: &Step, ending: &Ending) -> Option<Fingerprint> {
    let command = identity::mask(step.header.first().copied().unwrap_or_default());
    identity::fingerprint(
        &command,
        &redact(&ending.distinguishing_text()),
        std::iter::empty(),
    )
}

/// The failed tests of a runner without a parser, and the last error. Without such tests, the end
/// of the step.
fn shown<'a>(step: &Step<'a>, ending: &Ending<'a>) -> Vec<&'a str> {
    let mut shown = unknown_runner::shown(step);
    if shown.is_empty() {
        return ending.shown();
    }
    if ending.has_an_error()
        && let Some(last_error) = ending.closing_lines().next()
        && !shown.contains(&last_error)
    {
        shown.push(last_error);
    }
    shown
}
