//! The errors of a test in a JSON report, read as its runner's log would be.

use crate::extract::Patterns;
use crate::extract::junit::{
    FailedTest, clean, with_any_error, with_jest_errors, with_pytest_errors, with_v8_errors,
};
use crate::extract::log::OMISSION;
use crate::extract::runners::javascript::frame;
use crate::extract::runners::{RawFailure, cypress, jest, mocha, playwright, pytest, vitest};

const MAX_ERRORS_OF_A_TEST: usize = 20;

/// What Vitest's trace starts with in place of the message of a timeout.
const PLACEHOLDER: &str = "Error: STACK_TRACE_ERROR";

pub(super) const JEST: &str = jest::RUNNER.name;
pub(super) const VITEST: &str = vitest::RUNNER.name;
pub(super) const MOCHA: &str = mocha::RUNNER.name;
pub(super) const CYPRESS: &str = cypress::RUNNER.name;
pub(super) const PLAYWRIGHT: &str = playwright::RUNNER.name;
pub(super) const PYTEST: &str = pytest::RUNNER.name;

/// `test` with its `errors`, each a message and a stack trace.
pub(super) fn failed_test(
    runner: &'static str,
    test: RawFailure,
    errors: &[String],
    patterns: &Patterns,
) -> FailedTest {
    let kept = errors.iter().take(MAX_ERRORS_OF_A_TEST);
    let texts: Vec<String> = kept
        .map(|text| clean(text.trim_start_matches(PLACEHOLDER)))
        .collect();
    let lines: Vec<Vec<&str>> = texts.iter().map(|text| text.lines().collect()).collect();
    let read = |errors: &[Vec<&str>]| match runner {
        JEST => with_jest_errors(test.clone(), errors),
        VITEST | MOCHA | CYPRESS | PLAYWRIGHT => with_v8_errors(test.clone(), errors),
        PYTEST => with_pytest_errors(test.clone(), errors),
        _ => with_any_error("", test.clone(), errors),
    };
    let has_a_symptom = |test: &RawFailure| patterns.symptom_in(&test.message).is_some();
    let mut test = read(&lines);
    // A timeout on one try must not excuse a wrong result on another.
    if has_a_symptom(&test)
        && let Some(mut plain) = lines.chunks(1).map(read).find(|its| !has_a_symptom(its))
    {
        plain.message.include_error(&test.message);
        test = plain;
    }
    let lacks_a_part = |text: &String| text.starts_with(PLACEHOLDER) || text.contains(OMISSION);
    if errors.len() > MAX_ERRORS_OF_A_TEST || errors.iter().any(lacks_a_part) {
        test.message.mark_a_gap();
    }
    FailedTest {
        runner,
        test,
        text: without_foreign_frames(&lines),
        passed_on_retry: false,
    }
}

/// A report has the whole trace, most of which a log leaves out.
fn without_foreign_frames(errors: &[Vec<&str>]) -> String {
    let is_foreign = |line: &str| frame(line).is_some_and(|frame| !frame.is_in_project());
    let own = errors
        .iter()
        .flatten()
        .copied()
        .filter(|line| !is_foreign(line));
    own.collect::<Vec<_>>().join("\n")
}
