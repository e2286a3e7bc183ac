//! Checks that the tests and problems which were read are all that failed in a step.

use std::ops::Range;

use super::ending::Ending;
use super::mixed_step::outside_tests;
use super::signs::{Sign, signs_in};
use super::{build, closing, crashes, tasks};
use crate::extract::log::Step;
use crate::extract::patterns::{SignKind, diagnostics_in};
use crate::extract::{Patterns, Problem, ProblemKind, TestFailure, runners};

/// What was read in a step.
pub(in crate::extract) struct Read<'a> {
    pub tests: &'a [TestFailure],
    /// The lines that describe each test that failed, even if it passed on a retry.
    pub test_spans: &'a [Range<usize>],
    /// The runners whose parser counted a failure or named a retried test.
    pub runners: &'a [&'a str],
    pub problems: &'a [Problem],
    pub signs: &'a [Sign],
    /// The fingerprint of one of the problems takes in every sign.
    pub covers_every_sign: bool,
}

/// Why `read` may not be all that failed.
pub(in crate::extract) fn unaccounted(
    step: &Step,
    read: &Read,
    patterns: &Patterns,
) -> Option<String> {
    let lines = &step.lines[..step.own_length()];
    if !read.covers_every_sign
        && let Some(sign) = unexplained_signs(step, read).next()
    {
        return Some(sign.reason(lines));
    }
    // A step that has failed always has a test or a problem.
    if read.tests.is_empty() && read.problems.is_empty() {
        return None;
    }
    // With no test to blame, the step's last error explains the task that it ended.
    let is_vague = |problem: &Problem| problem.kind != ProblemKind::Build && !is_transient(problem);
    let spare = usize::from(read.tests.is_empty() && read.problems.iter().any(is_vague));
    let is_explained = |output| explains_a_task(&step.part(output), read, patterns);
    let tools = tasks::Tools::of(lines);
    let reason = tools.unexplained(spare, is_explained);
    if reason.is_some() || read.tests.is_empty() {
        return reason;
    }
    let outside = outside_tests(lines, read.test_spans);
    tools
        .lone_task_apart_from_the_tests(&outside, is_explained)
        .or_else(|| closing::unexplained(step, &outside, read))
}

/// Says so if there were more `problems` than are listed.
pub(in crate::extract) fn cut_list(problems: &[Problem]) -> Option<String> {
    let is_cut = build::is_cut(problems) || crashes::is_cut(problems);
    is_cut.then(|| "there are more errors than can be listed".to_owned())
}

fn is_transient(problem: &Problem) -> bool {
    problem.kind == ProblemKind::Infrastructure || problem.symptom.is_some()
}

pub(super) fn unexplained_signs<'a>(
    step: &Step,
    read: &Read<'a>,
) -> impl Iterator<Item = &'a Sign> {
    let lines = &step.lines[..step.own_length()];
    let outside = outside_tests(lines, read.test_spans);
    let mut signs: Vec<&Sign> = read.signs.iter().collect();
    let last_count = signs
        .iter()
        .rfind(|sign| sign.kind == SignKind::Count && sign.is_read_by(read.runners));
    // A later run may have been stopped before it described the failures that it had marked.
    let last_span = read.test_spans.iter().map(|span| span.end).max();
    let read_until = match (last_count, last_span) {
        (Some(count), Some(span)) if was_stopped(lines) => span.max(count.at + 1),
        (None, Some(span)) if was_stopped(lines) && read.tests.is_empty() => span,
        _ => lines.len(),
    };
    // A file that does not load leaves its runner nothing to run, and it says so.
    let has_run_a_test = read.tests.iter().any(|test| !test.does_not_build);
    signs.retain(|sign| {
        if sign.only_beside_tests {
            return has_run_a_test && !outside[sign.at].is_empty();
        }
        let is_read = sign.at < read_until && sign.is_read_by(read.runners);
        // A report can land in the middle of any test's output.
        let is_a_tests_own =
            sign.kind != SignKind::Report && !read.tests.is_empty() && outside[sign.at].is_empty();
        !is_read && !is_a_tests_own
    });
    // Searching every test's error for each of many equal reports would be slow.
    signs.dedup_by(|sign, before| {
        sign.unless_a_test_says.is_some() && sign.unless_a_test_says == before.unless_a_test_says
    });
    signs
        .into_iter()
        .filter(|sign| !sign.is_told_by(read.tests))
}

/// Whether the step was ended from outside.
fn was_stopped(lines: &[&str]) -> bool {
    lines
        .last()
        .is_some_and(|line| line.ends_with(" was canceled.") || line.contains("shutdown signal"))
}

/// Whether the output of one task shows a failure of a kind that was read.
fn explains_a_task(task: &Step, read: &Read, patterns: &Patterns) -> bool {
    // A test that fails alike in two tasks is read once, so its span would explain only the first.
    let names_a_test = || {
        runners::parse(task.lines)
            .iter()
            .any(|(_, output)| !output.failed.is_empty())
    };
    // A parser may need lines that the tool prints after all its tasks.
    let marks_a_test = || {
        signs_in(task.lines)
            .iter()
            .any(|sign| sign.is_read_by(read.runners))
    };
    if !read.tests.is_empty() && (marks_a_test() || names_a_test()) {
        return true;
    }
    let has_a_build_error = diagnostics_in(task.lines).iter().any(|found| {
        read.problems
            .iter()
            .any(|problem| problem.pattern.as_ref() == Some(&found.pattern.id))
    });
    has_a_build_error || (read.problems.iter().any(is_transient) && ends_in_trouble(task, patterns))
}

/// A network that is down fails every task.
fn ends_in_trouble(task: &Step, patterns: &Patterns) -> bool {
    let error = Ending::of(task, patterns).final_error();
    error.is_some_and(|error| patterns.symptom_in_download(&error).is_some())
}
