//! What a step says once its tests are over. While they run, the programs under test may log
//! anything. After the last summary it is the other way round: a complaint is another failure,
//! unless it is known to be harmless.

use std::collections::HashSet;

use super::account::Read;
use super::ending::kind_of;
use super::signs::something_else_failed;
use crate::extract::ProblemKind;
use crate::extract::log::{Step, StepOutcome};
use crate::extract::patterns::{
    CLOSING, ClosingLine, LineKind, SignKind, TASKS, diagnostics_in, without_prefix,
};
use crate::text::{first_line, indentation, redact};

/// Each complaint is compared with every failure that was read. Those past the limit count.
const MAX_REPEATS: usize = 500;
/// A shorter name or error turns up in other lines by chance.
const MIN_REPEATED_BYTES: usize = 8;

/// Says so if something else failed beside the tests. `lines` has the tests' own lines left blank.
pub(super) fn unexplained(step: &Step, lines: &[&str], read: &Read) -> Option<String> {
    complaint(step, lines, read).map(something_else_failed)
}

/// The line that says so.
pub(super) fn complaint<'a>(step: &Step, lines: &[&'a str], read: &Read) -> Option<&'a str> {
    failed_check(lines, read).or_else(|| late_complaint(step, lines, read))
}

/// A build error that was read explains one failed check.
fn failed_check<'a>(lines: &[&'a str], read: &Read) -> Option<&'a str> {
    lines
        .iter()
        .copied()
        .filter(|line| meaning_of(without_prefix(line)) == Some(ClosingLine::FailedCheck))
        .nth(usize::from(has_a_build_error(read)))
}

fn late_complaint<'a>(step: &Step, lines: &[&'a str], read: &Read) -> Option<&'a str> {
    if step.outcome() != StepOutcome::Failed {
        return None;
    }
    let start = end_of_the_tests(&step.lines[..lines.len()], read);
    let mut build_errors = HashSet::new();
    if has_a_build_error(read) {
        let diagnostics = diagnostics_in(&lines[start..]);
        build_errors.extend(diagnostics.iter().map(|found| start + found.at));
    }
    let mut repeats = 0;
    // What is indented under a line that is explained belongs to it.
    let mut explained_depth = None;
    for (at, line) in lines.iter().enumerate().skip(start) {
        let line = without_prefix(line);
        if explained_depth.is_some_and(|depth| indentation(line) > depth) {
            continue;
        }
        explained_depth = None;
        let is_a_warning = step.is_marked_as_warning(at) || kind_of(line) == LineKind::Warning;
        if !is_a_warning && meaning_of(line) != Some(ClosingLine::Complaint) {
            continue;
        }
        if !is_a_warning && !build_errors.contains(&at) && !is_a_wrapper(line) {
            repeats += 1;
            if repeats > MAX_REPEATS || !repeats_a_failure(line, read) {
                return Some(line);
            }
        }
        explained_depth = Some(indentation(line));
    }
    None
}

/// The index after the last line that sums up a run of tests, or marks or describes a failed one.
fn end_of_the_tests(lines: &[&str], read: &Read) -> usize {
    let last_sign = read
        .signs
        .iter()
        .rfind(|sign| sign.kind != SignKind::Report);
    let last_summary = lines
        .iter()
        .rposition(|line| meaning_of(without_prefix(line)) == Some(ClosingLine::Summary));
    let ends = read.test_spans.iter().map(|span| span.end);
    let end = ends
        .chain(last_sign.map(|sign| sign.at + 1))
        .chain(last_summary.map(|at| at + 1))
        .max();
    end.unwrap_or(0).min(lines.len())
}

/// Whether `line` speaks of a failure, an error, a mismatch, a threshold or a diff.
pub(super) fn is_a_complaint(line: &str) -> bool {
    matches!(
        meaning_of(line),
        Some(ClosingLine::Complaint | ClosingLine::FailedCheck)
    )
}

fn meaning_of(line: &str) -> Option<ClosingLine> {
    CLOSING
        .matching(line)
        .map(|pattern| pattern.meaning.is)
        .min()
}

/// Failed tasks are among them, since `tasks` accounts for those.
fn is_a_wrapper(line: &str) -> bool {
    matches!(
        kind_of(line),
        LineKind::Exit | LineKind::Epilogue | LineKind::Frame
    ) || TASKS.matching(line).next().is_some()
}

fn has_a_build_error(read: &Read) -> bool {
    read.problems
        .iter()
        .any(|problem| problem.kind == ProblemKind::Build)
}

/// Whether `line` gives the name or the error of a failure that was read.
fn repeats_a_failure(line: &str, read: &Read) -> bool {
    let line = redact(line.trim());
    let quotes = |text: &str| text.len() >= MIN_REPEATED_BYTES && line.contains(text);
    let repeats = |error: &str| error.contains(&*line) || quotes(first_line(error));
    read.problems.iter().any(|problem| repeats(&problem.error))
        || read
            .tests
            .iter()
            .any(|test| quotes(&test.name) || repeats(&test.error))
}
