//! Mocha, and the runners that borrow its reporters.
//!
//! A failure is printed twice under one number: in the [`listing`] as it happens, and with its
//! error after the totals. The second is read, and the first only where the run died before its
//! totals.
//!
//! This file finds each run's totals, and `report` reads the errors under them.

pub(super) mod listing;
mod report;

use std::collections::HashSet;

use super::toolkit::{CheckedTest, FailureKey, Scripts, command, ran_in_both};
use super::{RawFailure, Runner, RunnerOutput};

use crate::text::regex;

pub(in crate::extract) const RUNNER: Runner = Runner {
    name: "mocha",
    markers: &[
        " passing (",
        " failing",
        " test failed:",
        " tests failed:",
        LOAD_ERROR,
        "    1) ",
    ],
    wraps: &[],
    parse,
    reproduce,
};

const LOAD_ERROR: &str = "Exception during run: ";
/// Pending tests and stray output can come between "passing" and "failing".
const TOTALS_LINES: usize = 10;

fn reproduce(test: &CheckedTest) -> Option<Vec<String>> {
    let filter = format!("--grep=^{}$", test.javascript_pattern());
    let file = test.file()?;
    // npx gives `[id]` to a shell unquoted. Behind a flag it is no glob of a file.
    let flag = if file.contains('[') { "--spec=" } else { "" };
    Some(command(&[
        "npx",
        "mocha",
        &format!("{flag}{file}"),
        &filter,
    ]))
}

fn parse(lines: &[&str]) -> RunnerOutput {
    let mut runs = Runs::default();
    let scripts = Scripts::running("mocha", is_passing_total, lines);
    for mut run in read(lines, 0) {
        for test in &mut run.failed {
            test.folder = scripts.folder_at(test.span.start).map(str::to_owned);
        }
        runs.add(run);
    }
    runs.output
}

/// Adds up runs, in which a test that fails the same way again stays one failure.
#[derive(Default)]
pub(super) struct Runs {
    pub output: RunnerOutput,
    seen: HashSet<FailureKey>,
}

impl Runs {
    pub fn add(&mut self, mut run: RunnerOutput) {
        let unnamed = run.counted.saturating_sub(run.failed.len());
        self.output.ran = ran_in_both(&self.output, &run);
        run.failed
            .retain(|test| !self.seen.contains(&FailureKey::of(test)));
        self.seen.extend(run.failed.iter().map(FailureKey::of));
        self.output.counted = self
            .output
            .counted
            .saturating_add(unnamed)
            .saturating_add(run.failed.len());
        self.output.unfinished |= run.unfinished;
        self.output.failed.append(&mut run.failed);
        self.output.retried.append(&mut run.retried);
    }
}

/// The runs in `lines[start..]`. The passes and the failures of one run come apart, and add up.
pub(super) fn read(lines: &[&str], start: usize) -> Vec<RunnerOutput> {
    let mut runs = Vec::new();
    let mut last_passing = None;
    let mut unsummed_from = start;
    let mut at = start;
    while let Some(line) = lines.get(at) {
        let mut next = at + 1;
        if is_passing_total(line) {
            (last_passing, unsummed_from) = (Some(at), next);
            let ran = line
                .split_whitespace()
                .next()
                .and_then(|passed| passed.parse().ok());
            runs.push(RunnerOutput {
                ran,
                ..RunnerOutput::default()
            });
        } else if let Some(counted) = failing_total(line) {
            let failed = report::failures(lines, at, counted);
            let follows_passes = last_passing.is_some_and(|passing| at - passing <= TOTALS_LINES);
            if !failed.is_empty() || follows_passes {
                next = failed.last().map_or(next, |last| last.span.end);
                unsummed_from = next;
                let ran = (follows_passes && !failed.iter().any(is_hook)).then_some(counted);
                runs.push(RunnerOutput {
                    failed,
                    counted,
                    ran,
                    ..RunnerOutput::default()
                });
            }
        } else if let Some(failure) = report::load_failure(lines, at) {
            next = failure.span.end;
            runs.push(RunnerOutput {
                failed: vec![failure],
                ..RunnerOutput::default()
            });
        }
        at = next;
    }
    let failed = listing::failures(lines, unsummed_from);
    if !failed.is_empty() {
        runs.push(RunnerOutput {
            failed,
            unfinished: true,
            ..RunnerOutput::default()
        });
    }
    runs
}

/// A hook that fails is counted as a test, and the tests that it leaves out are not counted at all.
fn is_hook(failure: &RawFailure) -> bool {
    failure.name.contains("\" hook")
}

fn is_passing_total(line: &str) -> bool {
    line.contains(" passing") && regex!(r"^\s*\d+ passing(?: \(.*\))?$").is_match(line)
}

/// The count in "2 failing", or in the "✖ 2 of 5 tests failed:" of Mocha 1.
fn failing_total(line: &str) -> Option<usize> {
    if !line.contains(" fail") {
        return None;
    }
    let found = regex!(r"^\s*(?:(\d+) failing(?: \(\d.*\))?|(?:✖ )?(\d+) of \d+ tests? failed:)$")
        .captures(line)?;
    found
        .get(1)
        .or(found.get(2))?
        .as_str()
        .parse()
        .ok()
        .filter(|count| *count > 0)
}

/// The parts of "3) title".
pub(super) fn numbered(line: &str) -> Option<(usize, &str)> {
    let line = line.trim_start();
    let (number, rest) = line.split_at(line.bytes().take_while(u8::is_ascii_digit).count());
    let title = rest.strip_prefix(") ")?.trim_start();
    Some((number.parse().ok()?, title))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn output(log: &str) -> RunnerOutput {
        parse(&log.lines().collect::<Vec<_>>())
    }

    const RUN: &str =
        "  1 passing (2ms)\n  1 failing\n\n  1) Cart\n       adds:\n     Error: no items\n\n\n";

    #[test]
    fn a_failure_repeated_by_a_second_run_is_one_failure() {
        let output = output(&RUN.repeat(2));
        assert_eq!((output.failed.len(), output.counted), (1, 1));
    }

    #[test]
    fn a_different_error_in_a_second_run_is_judged_too() {
        assert_eq!(
            output(&format!("{RUN}{}", RUN.replace("no items", "timeout")))
                .failed
                .len(),
            2
        );
    }

    #[test]
    fn what_follows_an_error_without_a_stack_is_not_its_message() {
        let output = output(&format!(
            "{RUN}read ECONNRESET\n    at upload (report.js:1:1)"
        ));
        assert_eq!(output.failed[0].message, "Error: no items");
    }

    #[test]
    fn failures_that_were_cut_off_are_still_counted() {
        let output = output(&RUN.replace("1 failing", "3 failing"));
        assert_eq!((output.failed.len(), output.counted), (1, 3));
    }

    #[test]
    fn the_totals_of_mocha_1_are_read() {
        assert_eq!(
            output("  ✖ 1 of 2 tests failed:\n\n  1) Cart adds:\n     Error: no").failed[0].name,
            "Cart adds"
        );
    }

    #[test]
    fn expected_failures_and_numbered_prose_are_no_failures() {
        assert!(
            output("  Cart\n    ✓ a\n    1) b\n\n  1 passing (1ms)\n  1 failing as expected")
                .is_empty()
        );
        assert!(output("  Next steps\n    1) install\n    2) run\n2 failing").is_empty());
    }
}
