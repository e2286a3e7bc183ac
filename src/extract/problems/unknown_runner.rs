//! The lines that show why tests failed, where no parser knows the runner.

use std::collections::BTreeSet;

use super::ending::{is_failed_test, kind_of};
use crate::extract::log::Step;
use crate::extract::patterns::LineKind;

const LINES_SHOWN: usize = 18;
const FAILURES_SHOWN: usize = 3;
/// Runners list their failures first and describe them later, so this many are tried for one with a description.
const FAILURES_TRIED: usize = 60;
const LINES_SEARCHED: usize = 25;

/// The first failures that come with a description, and the runner's total. Empty if no test failed.
pub(super) fn shown<'a>(step: &Step<'a>) -> Vec<&'a str> {
    let lines = &step.lines[..step.own_length()];
    let titles = (0..lines.len())
        .filter(|&at| is_failed_test(lines[at]))
        .take(FAILURES_TRIED);
    let mut failures: Vec<Vec<usize>> = titles.map(|title| failure_at(lines, title)).collect();
    if failures.is_empty() {
        return Vec::new();
    }
    let is_described = |failure: &Vec<usize>| {
        failure
            .iter()
            .skip(1)
            .any(|&at| describes_an_error(lines[at]))
    };
    failures.sort_by_cached_key(|failure| !is_described(failure));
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

/// The title, then an error just before it, as Bun prints it, then what follows up to the next test.
fn failure_at(lines: &[&str], title: usize) -> Vec<usize> {
    let is_within = |at: &usize| {
        let text = lines[*at].trim_start();
        let ends_it = matches!(
            kind_of(text),
            LineKind::Progress | LineKind::Tally | LineKind::Exit
        );
        !ends_it
            && !text.starts_with("ok ")
            && !text.starts_with("(pass)")
            && !is_another_title(text)
    };
    let has_content = |at: &usize| {
        lines[*at].contains(char::is_alphanumeric)
            && !matches!(kind_of(lines[*at]), LineKind::Frame | LineKind::Epilogue)
    };
    let before = (0..title).rev().take(LINES_SEARCHED).take_while(is_within);
    let error_before = before
        .filter(|&at| lines[at].starts_with("error: "))
        .take(1);
    let after = (title + 1..lines.len())
        .take(LINES_SEARCHED)
        .take_while(is_within)
        .filter(has_content);
    std::iter::once(title)
        .chain(error_before)
        .chain(after)
        .collect()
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
