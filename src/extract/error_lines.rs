//! Whether a test report explains a step that failed without naming a test.
//!
//! A quiet runner prints little more than "tests failed", and its report tells the rest. But the
//! same step may have failed for another reason too, of which the report knows nothing. So the
//! lines that could be such a reason are kept, and the report has to account for every word in them.

use std::collections::HashSet;

use super::TestFailure;
use super::log::Step;
use super::patterns::{LINES, LineKind, without_prefix};
use crate::text::{redact, regex, shorten};

const LINES_READ: usize = 400;
const MAX_LINES: usize = 40;
const MAX_LINE_BYTES: usize = 300;
/// Stands for the lines past the limit. No report explains it.
const MORE_LINES: &str = "(further lines omitted)";

/// With these alone, a line can say no more than that tests ran and failed.
#[rustfmt::skip]
const WORDS_OF_A_RESULT: &[&str] = &[
    "test", "tests", "testing", "spec", "specs", "suite", "suites", "case", "cases", "example", "examples", "assertions",
    "unit", "integration", "e2e", "file", "files", "task", "execution", "executed", "run", "runs", "running", "ran",
    "fail", "fails", "failed", "failing", "failure", "failures", "error", "errors", "pass", "passed", "passing", "ok",
    "succeed", "succeeded", "skip", "skipped", "pending", "ignored", "total", "finished", "completed", "done",
    "exit", "exited", "exiting", "code", "status", "time", "duration", "ms", "s", "seconds",
    "see", "report", "reports", "result", "results", "summary", "details", "junit", "xml", "written", "wrote", "saved", "generated",
    "a", "the", "some", "one", "or", "more", "all", "and", "of", "out", "in", "at", "to", "for", "with", "above",
    "did", "not", "has", "have", "had", "there", "was", "were", "is", "are",
];

/// The lines of a failed step that could say why: its errors, and whatever follows the last.
pub(super) fn of(step: &Step) -> Vec<String> {
    let mut found = Vec::new();
    let mut is_at_the_end = true;
    for at in (0..step.own_length()).rev().take(LINES_READ) {
        let line = without_prefix(step.lines[at]).trim();
        if says_nothing(line) {
            continue;
        }
        let is_an_error = kind_of(line) != LineKind::Plain
            || step.is_marked_as_error(at)
            || speaks_of_trouble(line);
        if is_an_error || is_at_the_end {
            if found.len() == MAX_LINES {
                found.push(MORE_LINES.to_owned());
                break;
            }
            found.push(shorten(&redact(line), MAX_LINE_BYTES));
        }
        is_at_the_end &= !is_an_error;
    }
    found.reverse();
    found
}

/// Whether `lines` say nothing but that `tests` failed.
pub(super) fn are_explained_by<'a>(
    mut lines: impl Iterator<Item = &'a str>,
    tests: &[TestFailure],
) -> bool {
    let mut known: HashSet<String> = WORDS_OF_A_RESULT.iter().map(|&its| its.into()).collect();
    for test in tests {
        let places = test.file.iter().chain(&test.scope).chain(&test.trace_files);
        for text in [&test.name, &test.error].into_iter().chain(places) {
            known.extend(words(text));
        }
    }
    let address_of_a_report = regex!(r"\S*(?:report|result)s?/\S*|\S+\.(?:xml|html)\b");
    lines.all(|line| {
        let text = address_of_a_report.replace_all(line, "");
        says_nothing(line.trim())
            || (words(&text).all(|word| known.contains(&word))
                && failures_counted(line) <= tests.len())
    })
}

fn kind_of(line: &str) -> LineKind {
    let kinds = LINES.matching(line).map(|pattern| pattern.meaning.is);
    kinds.min().unwrap_or(LineKind::Plain)
}

/// A wrapper, a frame, a warning, progress, or a command that a shell or a package manager echoed.
fn says_nothing(line: &str) -> bool {
    match kind_of(line) {
        LineKind::FailedTest | LineKind::Tally => false,
        // Maven and Gradle wrap these words in those of the task that ran the tests.
        LineKind::Error => regex!(r"There (?:are test failures|were failing tests)").is_match(line),
        LineKind::Plain => {
            let is_echoed = line.starts_with(['>', '$', '+']) && !speaks_of_trouble(line);
            is_echoed || !line.contains(char::is_alphanumeric)
        }
        _ => true,
    }
}

/// Wordings of a failed check that do not look like an error.
fn speaks_of_trouble(line: &str) -> bool {
    let trouble = regex!(concat!(
        r"(?i)\b(?:fail(?:s|ed|ures?)?|below|exceed(?:s|ed)|violat\w+|mismatch|missing|differs?|leak(?:s|ed)?",
        r"|(?:does|did) not|not met|too (?:low|high|large|many)|out of date)\b",
    ));
    trouble.is_match(line)
}

/// In lower case, without numbers and durations.
fn words(text: &str) -> impl Iterator<Item = String> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_')
        .filter(|word| word.starts_with(char::is_alphabetic))
        .map(str::to_lowercase)
}

/// How many failures a tally counts, as in "Failed: 2" or "2 tests failed".
fn failures_counted(line: &str) -> usize {
    let number_last =
        regex!(r"(?i)\b(?:fail(?:ed|ures?)?|errors)[:=] *(\d+)(?:$|[,.;)]| +\w+[:=])");
    let number_first =
        regex!(r"(?i)\b(\d+)(?:/\d+| (?:out )?of \d+)? (?:(?:test|spec)s? )?(?:fail|error)");
    let tally = if number_last.is_match(line) {
        number_last
    } else {
        number_first
    };
    tally
        .captures_iter(line)
        .map(|found| found[1].parse().unwrap_or(usize::MAX))
        .fold(0, usize::saturating_add)
}
