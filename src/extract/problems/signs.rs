//! Lines that surely say that something failed, whichever tool printed them: a failed test's mark,
//! a count of failures, a checker's report. Such a line is a *sign*, and each needs an explanation
//! before the step counts as read.

use super::abridged;
use crate::extract::TestFailure;
use crate::extract::patterns::{SIGNS, SignKind, without_prefix};
use crate::text::redact;

const MAX_QUOTED_BYTES: usize = 120;

/// These print a character for each test.
const RUNNERS_WITH_A_ROW_OF_MARKS: &[&str] = &[
    "behat",
    "cargo test",
    "cucumber",
    "cucumber-jvm",
    "cucumber-ruby",
    "exunit",
    "gotestsum",
    "jasmine",
    "junit-console",
    "minitest",
    "mocha",
    "pest",
    "phpunit",
    "playwright",
    "pytest",
    "robot",
    "rspec",
    "test-unit",
    "unittest",
    "vitest",
];
/// These answer for whole programs, whatever runner is inside them.
const RUNNERS_OF_PROGRAMS: &[&str] = &["bazel", "ctest"];

pub(in crate::extract) struct Sign {
    /// The index of its line.
    pub at: usize,
    pub kind: SignKind,
    /// The runners whose parser accounts for it.
    read_by: Vec<&'static str>,
    pub unless_a_test_says: Option<&'static str>,
    /// Where no test failed, it is the step's own error and needs no explanation.
    pub only_beside_tests: bool,
}

impl Sign {
    /// Whether the parser of one of `runners` accounts for it.
    pub fn is_read_by(&self, runners: &[&str]) -> bool {
        runners.iter().any(|runner| {
            self.read_by.contains(runner)
                || (self.kind != SignKind::Report && RUNNERS_OF_PROGRAMS.contains(runner))
        })
    }

    /// Whether it is a report that the error of one of `tests` already gives.
    pub fn is_told_by(&self, tests: &[TestFailure]) -> bool {
        self.unless_a_test_says
            .is_some_and(|text| tests.iter().any(|test| test.error.contains(text)))
    }

    /// Why the step is not accounted for, if nothing explains this sign.
    pub fn reason(&self, lines: &[&str]) -> String {
        let line = lines[self.at];
        match self.kind {
            SignKind::Report => something_else_failed(line),
            _ => format!(
                "the step shows a failure that could not be read: {}",
                quoted(line)
            ),
        }
    }
}

pub(super) fn something_else_failed(line: &str) -> String {
    format!("something else failed in the same step: {}", quoted(line))
}

fn quoted(line: &str) -> String {
    let line = redact(line.trim());
    let words: Vec<&str> = line.split_whitespace().collect();
    abridged(&words.join(" "), MAX_QUOTED_BYTES)
}

/// Every sign in `lines`, in order. Crashes are left to `crashes`.
pub(in crate::extract) fn signs_in(lines: &[&str]) -> Vec<Sign> {
    lines
        .iter()
        .enumerate()
        .filter_map(|(at, line)| sign_at(at, without_prefix(line)))
        .collect()
}

pub(super) fn kind_of_sign(line: &str) -> Option<SignKind> {
    sign_at(0, line).map(|sign| sign.kind)
}

fn sign_at(at: usize, line: &str) -> Option<Sign> {
    if is_a_row_with_a_failure(line) {
        return Some(Sign {
            at,
            kind: SignKind::FailedTest,
            read_by: RUNNERS_WITH_A_ROW_OF_MARKS.to_vec(),
            unless_a_test_says: None,
            only_beside_tests: false,
        });
    }
    let meanings: Vec<_> = SIGNS
        .candidates(line)
        .filter(|pattern| pattern.meaning.shows != SignKind::Crash && pattern.is_match(line))
        .map(|pattern| &pattern.meaning)
        .collect();
    let first = meanings.iter().min_by_key(|meaning| meaning.shows)?;
    let read_by = meanings.iter().flat_map(|meaning| &meaning.read_by);
    Some(Sign {
        at,
        kind: first.shows,
        read_by: read_by.map(String::as_str).collect(),
        unless_a_test_says: first.unless_a_test_says.as_deref(),
        only_beside_tests: first.only_beside_tests,
    })
}

/// Whether `line` is like `tests/test_cart.py ..F.s [ 40%]` or `..E.  63 / 120 ( 52%)`. No literal
/// tells such a line from others, so it cannot be a pattern.
fn is_a_row_with_a_failure(line: &str) -> bool {
    let mut words = line.split_ascii_whitespace();
    let Some(first) = words.next() else {
        return false;
    };
    let has_a_file = first.ends_with(".py");
    let row = if has_a_file {
        words.next().unwrap_or_default()
    } else {
        first
    };
    let rest = row.trim_start_matches(|c| ".·․°×±*-sxXSIRWDNUPFET!✖↷".contains(c));
    let marks = &row[..row.len() - rest.len()];
    if !rest.is_empty() || !words.all(is_a_position) {
        // What a test prints lands on the row.
        let starts_as_a_row = has_a_file || marks.starts_with('.');
        return starts_as_a_row && (marks.contains(".F.") || marks.contains(".E."));
    }
    if marks.contains(['·', '․']) {
        // Here `x` is Vitest's failure, `T` is Playwright's timeout and `!` is Mocha's failure.
        return marks.contains(['F', 'x', 'T', '!', '✖']);
    }
    // A word in capitals, such as "WIDE" or "FIX", is made of marks too.
    let is_a_row = has_a_file
        || line.ends_with("%]")
        || line.ends_with("%)")
        || marks.starts_with(['.', '×', '°'])
        || (marks.contains('.') && marks.chars().all(|c| ".FEs".contains(c)) && marks != "E.")
        || marks.chars().all(|c| c == 'F');
    is_a_row && marks.contains(['F', 'E'])
}

/// A word of what a runner prints after a row, to say how far it has come.
fn is_a_position(word: &str) -> bool {
    word.chars()
        .all(|c| c.is_ascii_digit() || "[]()%/".contains(c))
}

#[cfg(test)]
mod tests {
    use super::is_a_row_with_a_failure;

    #[test]
    fn a_row_of_marks_shows_a_failure_only_with_a_failures_mark() {
        for row in [
            "tests/test_cart.py ..F.s      [ 40%]",
            "tests/test_cart.py E",
            "....E..S.  63 / 120 ( 52%)",
            "F...",
            "FF",
            "..F.connecting to the database",
            "··x·",
            "․․!․",
        ] {
            assert!(is_a_row_with_a_failure(row), "{row}");
        }
        for row in [
            "tests/test_cart.py ..xR.s     [ 40%]",
            "....S.I.  63 / 120 ( 52%)",
            "...Finished",
            "··×±·",
            "FIX",
            "E",
            "setup.py Failed",
            "U.S.E.R.",
        ] {
            assert!(!is_a_row_with_a_failure(row), "{row}");
        }
    }
}
