//! A failed step that no pattern explains. Its likeliest error stands for it.

use super::crashes::{self, Counting, Crash};
use super::ending::Ending;
use super::shown::is_traced;
use super::signs::Sign;
use super::{
    BUILD_COMMAND, Diagnosis, UNNAMED_TESTS, aftermath, failed_build, fingerprint, gate,
    infrastructure, problem, tidied, unknown_runner,
};
use crate::extract::log::Step;
use crate::extract::patterns::{SignKind, without_prefix};
use crate::extract::{Patterns, Problem, ProblemKind, Symptom, identity};
use crate::text::first_line;

const ERRORS_BESIDE_TESTS: usize = 3;

/// `tool_crash` is the line on which a compiler or a coverage tool crashed, if one did.
pub(super) fn diagnose(
    step: &Step,
    ending: &Ending,
    signs: &[Sign],
    tool_crash: Option<usize>,
    patterns: &Patterns,
) -> Diagnosis {
    let mut diagnosis = if ending.was_cancelled() {
        // What it printed last says nothing of why it was stopped.
        let last = problem(ProblemKind::Other, None, &ending.likeliest_error());
        Diagnosis::new(vec![last], shown(step, ending))
    } else if signs.is_empty() {
        of_the_last_error(step, ending, tool_crash, patterns)
    } else {
        of_an_unknown_runner(step, ending, signs, patterns)
    };
    if !ending.was_cancelled()
        && let Some(full_disk) = infrastructure::earlier_full_disk(step, ending, patterns)
    {
        diagnosis.add(full_disk);
    }
    Diagnosis {
        mirrors_other_jobs: gate::mirrors_other_jobs(step),
        only_reports: aftermath::only_reports(step),
        ..diagnosis
    }
}

fn of_the_last_error(
    step: &Step,
    ending: &Ending,
    tool_crash: Option<usize>,
    patterns: &Patterns,
) -> Diagnosis {
    let mut last = with_a_fingerprint(
        step,
        &ending.likeliest_error(),
        &ending.distinguishing_text(),
    );
    last.trace_files = ending.files();
    last.symptom = symptom(ending, patterns);
    let crashes = earlier_crashes(&step.lines[..step.own_length()], ending, &last);
    let mut shown = shown(step, ending);
    if let Some(at) = tool_crash {
        let line = without_prefix(step.lines[at]);
        last.error = tidied(line);
        last.symptom = None;
        show_first(&mut shown, line);
    } else if let Some(build) = failed_build::at_the_end(step, ending, patterns) {
        if build.id != BUILD_COMMAND {
            last.kind = ProblemKind::Build;
        }
        last.pattern = Some(build.id.to_owned());
        last.error = tidied(&build.error(ending));
        shown = ending.shown_with(build.at);
    }
    let others: Vec<Problem> = crashes::problems(crashes, patterns);
    // A wait that follows a real crash is no sign of transient trouble.
    last.symptom
        .take_if(|_| others.iter().any(|crash| crash.symptom.is_none()));
    if let Some(crash) = others.first() {
        show_first(&mut shown, first_line(&crash.error));
    }
    let mut diagnosis = Diagnosis::new(vec![last], shown);
    diagnosis.problems.extend(others);
    diagnosis
}

/// One problem stands for all the failures. It has a symptom only if each of them has one.
fn of_an_unknown_runner(
    step: &Step,
    ending: &Ending,
    signs: &[Sign],
    patterns: &Patterns,
) -> Diagnosis {
    let lines = &step.lines[..step.own_length()];
    let output = unknown_runner::Output::of(lines);
    let error = output.summary().unwrap_or_else(|| ending.likeliest_error());
    let mut all = with_a_fingerprint(step, &error, &output.every_failure());
    all.trace_files = ending.files();
    if unknown_runner::shows_failed_tests(lines, signs) {
        all.pattern = Some(UNNAMED_TESTS.to_owned());
    }
    let mut problems = vec![all];
    if let Some((error, symptom)) = output.first_with_a_symptom(patterns) {
        let mut transient = with_a_fingerprint(step, &error, &error);
        transient.symptom = Some(symptom);
        if output.is_all_transient(lines, signs, patterns) {
            // The rules on the change look for hosts and ports in the error.
            problems[0].error = tidied(&output.every_line());
            problems[0].symptom = transient.symptom;
        } else if signs.iter().any(|sign| sign.kind != SignKind::FailedTest) {
            // A runner that got as far as its totals has described this failure whole.
            problems.push(transient);
        }
    }
    Diagnosis {
        covers_every_sign: true,
        ..Diagnosis::new(problems, shown(step, ending))
    }
}

/// The same `text` from another command is another failure.
fn with_a_fingerprint(step: &Step, error: &str, text: &str) -> Problem {
    Problem {
        fingerprint: fingerprint(&identity::mask(step.title()), text),
        ..problem(ProblemKind::Other, None, error)
    }
}

fn show_first<'a>(shown: &mut Vec<&'a str>, text: &'a str) {
    if !shown.iter().any(|line| line.contains(text)) {
        shown.insert(0, text);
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

/// The failed tests of a runner without a parser, and the last errors. Without such tests, the end
/// of the step.
fn shown<'a>(step: &Step<'a>, ending: &Ending<'a>) -> Vec<&'a str> {
    let mut shown = unknown_runner::shown(step);
    if shown.is_empty() {
        return ending.shown();
    }
    for error in ending.named_errors().rev().take(ERRORS_BESIDE_TESTS) {
        let line = ending.lines[error.start].text;
        if !shown.iter().any(|seen| seen.ends_with(line)) && !is_traced(line) {
            shown.push(line);
        }
    }
    shown
}
