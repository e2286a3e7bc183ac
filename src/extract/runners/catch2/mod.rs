//! Catch2 and doctest, with their console reporters. Both count test cases, and a failure here is
//! one path through a case's sections: `Cart pays > by card`.

mod console;
mod doctest;

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::toolkit::{ErrorText, MAX_FRAMES, all_errors, follows_a_dead_run};
use super::{RawFailure, Runner, RunnerOutput};
use crate::extract::frames::Frame;
use crate::text::regex;

pub(super) const RUNNER: Runner = console::RUNNER;
pub(super) const DOCTEST: Runner = doctest::RUNNER;

const SEPARATOR: &str = " > ";
const RULE_WIDTH: usize = 79;

/// Whether `lines` are one run of one test case.
pub(super) fn ran_one_test_case(lines: &[&str]) -> bool {
    let mut totals = lines
        .iter()
        .filter_map(|line| Totals::read(line.strip_prefix(doctest::PREFIX).unwrap_or(line)));
    totals.next().is_some_and(|first| first.ran == 1) && totals.next().is_none()
}

fn is_rule(line: &str, of: u8) -> bool {
    line.len() >= RULE_WIDTH && line.bytes().all(|byte| byte == of)
}

/// `cart_test.cpp:9`, or MSVC's `cart_test.cpp(9)`.
fn place(text: &str) -> Option<Frame> {
    let parts = regex!(r"^(.+?)[:(](\d+)\)?$").captures(text)?;
    Some(Frame::at(&parts[1], &parts[2]))
}

#[derive(Clone, Copy, Default)]
struct Totals {
    ran: usize,
    failed: usize,
    failed_as_expected: usize,
}

impl Totals {
    /// Reads `test cases: 9 | 3 passed | 6 failed`.
    fn read(line: &str) -> Option<Self> {
        let (_, outcomes) = line.strip_prefix("test cases: ")?.split_once('|')?;
        let mut totals = Self::default();
        for outcome in outcomes
            .split('|')
            .filter_map(|part| part.trim().split_once(' '))
        {
            let number = outcome.0.parse().unwrap_or(usize::MAX);
            match outcome.1 {
                "skipped" => continue,
                "failed" => totals.failed = number,
                "failed as expected" => totals.failed_as_expected = number,
                _ => {}
            }
            totals.ran = totals.ran.saturating_add(number);
        }
        Some(totals)
    }
}

/// A test case and its sections, as a heading gives them.
#[derive(Default)]
struct Heading {
    case: String,
    sections: Vec<String>,
    declared: Option<Frame>,
    at: usize,
}

struct FailedCheck {
    place: Frame,
    error: ErrorText,
    lines: Range<usize>,
}

#[derive(Default)]
struct Run {
    /// A heading is printed again for each value of a generator.
    headings: Vec<(Heading, Vec<FailedCheck>)>,
    has_started: bool,
    has_crashed: bool,
}

impl Run {
    fn add(&mut self, check: FailedCheck) {
        if let Some((_, checks)) = self.headings.last_mut() {
            checks.push(check);
        }
    }

    fn finish(mut self, totals: Option<Totals>) -> RunnerOutput {
        self.headings.retain(|(_, checks)| !checks.is_empty());
        // Catch2 prints the failures that it expects like any other.
        if totals.is_some_and(|totals| totals.failed == 0 && totals.failed_as_expected > 0) {
            self.headings.clear();
        }
        let cases: HashSet<_> = self
            .headings
            .iter()
            .map(|(heading, _)| &heading.case)
            .collect();
        let printed = totals
            .filter(|totals| totals.failed > 0)
            .map_or(0, |totals| {
                totals.failed.saturating_add(totals.failed_as_expected)
            });
        let unnamed = printed.saturating_sub(cases.len());
        let has_died =
            (self.has_started && totals.is_none()) || follows_a_dead_run(cases.len(), printed);
        let failed = one_for_each_name(self.headings);
        RunnerOutput {
            counted: failed.len().saturating_add(unnamed),
            ran: totals.map(|totals| totals.ran),
            // After a crash the totals are printed, and the other cases are not run.
            unfinished: self.has_crashed || has_died,
            failed,
            ..RunnerOutput::default()
        }
    }
}

fn one_for_each_name(headings: Vec<(Heading, Vec<FailedCheck>)>) -> Vec<RawFailure> {
    let mut positions = HashMap::new();
    let mut tests: Vec<(String, Heading, Vec<FailedCheck>)> = Vec::new();
    for (heading, checks) in headings {
        let name = [std::slice::from_ref(&heading.case), &heading.sections]
            .concat()
            .join(SEPARATOR);
        let position = *positions.entry(name.clone()).or_insert(tests.len());
        match tests.get_mut(position) {
            Some((_, _, earlier)) => earlier.extend(checks),
            None => tests.push((name, heading, checks)),
        }
    }
    let failures = tests.into_iter();
    failures
        .map(|(name, heading, checks)| failure(name, &heading, &checks))
        .collect()
}

fn failure(name: String, heading: &Heading, checks: &[FailedCheck]) -> RawFailure {
    let errors: Vec<_> = checks.iter().map(|check| check.error.clone()).collect();
    let places = || checks.iter().map(|check| &check.place);
    // A check may be in a helper's file.
    let declared = heading.declared.as_ref();
    let own = places()
        .find(|place| declared.is_none_or(|declared| declared.file == place.file))
        .or(declared);
    RawFailure {
        name,
        file: own.map(|place| place.file.clone()),
        line: own.and_then(|place| place.line),
        message: all_errors(&errors),
        frames: places().take(MAX_FRAMES).cloned().collect(),
        span: heading.at..checks.first().map_or(heading.at, |check| check.lines.end),
        ..RawFailure::default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::extract::Patterns;

    fn read(check: &str, totals: &str) -> RunnerOutput {
        let (rule, dots) = ("-".repeat(RULE_WIDTH), ".".repeat(RULE_WIDTH));
        let log = format!(
            "{rule}\nPays\n{rule}\nD:\\cart.cpp(3)\n{dots}\n\nD:\\cart.cpp(4): FAILED:\n{check}\n\n{totals}"
        );
        (RUNNER.parse)(&log.lines().collect::<Vec<_>>())
    }

    #[test]
    fn a_failure_that_was_expected_is_not_reported_and_hides_no_other() {
        assert!(read("  CHECK( no )", "test cases: 1 | 1 failed as expected").is_empty());
        let output = read(
            "  CHECK( no )",
            "test cases: 2 | 1 failed | 1 failed as expected",
        );
        assert_eq!((output.failed.len(), output.counted), (1, 2));
    }

    #[test]
    fn a_run_without_totals_is_unfinished() {
        let output = read("  CHECK( no )", "Killed");
        assert!(output.unfinished && output.failed[0].line == Some(4));
    }

    #[test]
    fn a_compared_text_is_no_symptom() {
        let has_a_symptom = |words| {
            let check = format!("  CHECK( pay() == ok )\n{words}:\n  connect: Connection refused");
            let error = read(&check, "").failed.remove(0).message;
            error.allows_a_symptom_in(&error, &Patterns::default())
        };
        assert!(has_a_symptom("due to unexpected exception with message"));
        assert!(!has_a_symptom("with expansion"));
        assert!(!has_a_symptom("with message"));
    }
}
