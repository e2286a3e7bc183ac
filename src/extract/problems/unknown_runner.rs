//! The lines that show why tests failed, where no parser knows the runner.

use std::collections::BTreeSet;

use super::ending::{is_failed_test, kind_of};
use crate::extract::log::Step;
use crate::extract::patterns::LineKind;

const LINES_SHOWN: usize = 18;
const FAILURES_SHOWN: usize = 3;
/// Runners list their failures first and describe them later, so this many are tried for one with a
/// description.
const FAILURES_TRIED: usize = 60;
const LINES_SEARCHED: usize = 25;

/// The first failures that come with a description, and the runner's total. Empty if no test
/// failed.
pub(super) fn shown<'a>(step: &Step<'a>) -> Vec<&'a str> {
    let lines = &step.lines[..step.own_length()];
    let titles = (0..lines.len())
        .filter(|&at| is_failed_test(lines[at]))
        .take(FAILURES_TRIED);
    let mut failures: Vec<Vec<usize>> = titles.map(|title| failure_at(lines, title)).collect();
    if failures.is_empty() {
        return Vec::new();
    }
    failures.sort_by_cached_key(|failure| !is_described(lines, failure));
    let share = LINES_SHOWN / failures.len().min(FAILURES_SHOWN);
    let mut chosen = BTreeSet::new();
    for at in failures
        .iter()
        .flat_map(|failure| failure.iter().take(share))
    {
        if chosen.len() < LINES_SHOWN {
            chosen.insert(*at);
        }
    }
    chosen.extend(
        (0..lines.len())
            .rev()
            .take(LINES_SEARCHED)
            .find(|&at| kind_of(lines[at]) == LineKind::Tally),
    );
    chosen.into_iter().map(|at| lines[at]).collect()
}

/// Whether a line after the failure's title describes an error.
fn is_described(lines: &[&str], failure: &[usize]) -> bool {
    failure
        .iter()
        .skip(1)
        .any(|&at| describes_an_error(lines[at]))
}

/// The title, then an error just before it, as Bun prints it, then what follows up to the next
/// test.
fn failure_at(lines: &[&str], title: usize) -> Vec<usize> {
    let error_before = (0..title)
        .rev()
        .take(LINES_SEARCHED)
        .take_while(|&at| !ends_a_failure(lines[at]))
        .find(|&at| lines[at].starts_with("error: "));
    let after = (title + 1..lines.len())
        .take(LINES_SEARCHED)
        .take_while(|&at| !ends_a_failure(lines[at]))
        .filter(|&at| has_content(lines[at]));
    std::iter::once(title)
        .chain(error_before)
        .chain(after)
        .collect()
}

fn ends_a_failure(line: &str) -> bool {
    let text = line.trim_start();
    matches!(
        kind_of(text),
        LineKind::Progress | LineKind::Tally | LineKind::Exit
    ) || text.starts_with("ok ")
        || text.starts_with("(pass)")
        || is_another_title(text)
}

fn has_content(line: &str) -> bool {
    line.contains(char::is_alphanumeric)
        && !matches!(kind_of(line), LineKind::Frame | LineKind::Epilogue)
}

/// An assertion's message shows a failed test too, and belongs to the title above it.
fn is_another_title(line: &str) -> bool {
    is_failed_test(line) && !line.contains("ssert")
}

fn describes_an_error(line: &str) -> bool {
    let line = line.to_ascii_lowercase();
    [
        "error",
        "expect",
        "assert",
        "exception",
        "difference",
        "failed",
    ]
    .iter()
    .any(|word| line.contains(word))
}
