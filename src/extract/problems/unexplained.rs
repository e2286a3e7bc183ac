//! A failed step that no pattern explains. Its likeliest error stands for it.

use super::crashes::{self, Counting, Crash};
use super::ending::Ending;
use super::signs::Sign;
use super::{Diagnosis, aftermath, fingerprint, gate, problem, unknown_runner};
use crate::extract::log::Step;
use crate::extract::{Patterns, Problem, ProblemKind, Symptom, identity};

pub(super) fn diagnose(
    step: &Step,
    ending: &Ending,
    signs: &[Sign],
    patterns: &Patterns,
) -> Diagnosis {
    let lines = &step.lines[..step.own_length()];
    let mut last = problem(ProblemKind::Other, None, &ending.likeliest_error());
    // The same words from another command are another failure.
    let command = identity::mask(step.header.first().copied().unwrap_or_default());
    let mut crashes = Vec::new();
    let mut covers_every_sign = false;
    if ending.was_cancelled() {
        // What it printed last says nothing of why it was stopped.
    } else if signs.is_empty() {
        last.symptom = symptom(ending, patterns);
        last.fingerprint = fingerprint(&command, &ending.distinguishing_text());
        last.trace_files = ending.files();
        crashes = earlier_crashes(lines, ending, &last);
    } else {
        last.fingerprint = fingerprint(&command, &unknown_runner::every_failure(lines));
        last.trace_files = ending.files();
        covers_every_sign = true;
    }
    let mut shown = shown(step, ending);
    if let Some(message) = crashes
        .first()
        .and_then(|crash| crash.message.lines().next())
        && !shown.iter().any(|line| line.contains(message))
    {
        shown.insert(0, message);
    }
    let mut diagnosis = Diagnosis::new(vec![last], shown);
    diagnosis
        .problems
        .extend(crashes::problems(crashes, patterns));
    Diagnosis {
        mirrors_other_jobs: gate::mirrors_other_jobs(step),
        only_reports: aftermath::only_reports(step),
        covers_every_sign,
        ..diagnosis
    }
}

/// The last error's symptom, unless something else may have failed the step.
fn symptom(ending: &Ending, patterns: &Patterns) -> Option<Symptom> {
    if ending.unread_failure().is_some() {
        return None;
    }
    patterns.symptom_in(&ending.final_error()?)
}

/// What crashed before the `last` error. A symptom would clear the step with no more evidence, so
/// before one, any stack trace counts.
fn earlier_crashes(lines: &[&str], ending: &Ending, last: &Problem) -> Vec<Crash> {
    let counting = if last.symptom.is_some() {
        Counting::Traces
    } else {
        Counting::Deaths
    };
    let mut crashes = crashes::crashes_in(lines, counting);
    crashes.retain(|crash| crash.lines.end <= ending.last_error_start());
    crashes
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
