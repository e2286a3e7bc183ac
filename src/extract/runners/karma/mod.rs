//! Karma, which `ng test` runs too, with Jasmine or Mocha in the browser.
//!
//! This file reads the totals, and the failures of the reporters `progress` and `dots`. `tree`
//! reads those of the reporters `spec` and `mocha`, and `error` the errors of them all.

mod error;
mod tree;

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use self::error::{error_in, tabbed};
use super::toolkit::{FailureKey, number_in, sum_of_runs};
use super::{RawFailure, Runner, RunnerOutput};
use crate::text::regex;

pub(super) const RUNNER: Runner = Runner {
    name: "karma",
    markers: &[
        EXECUTED,
        "]: Karma v",
        "]: Connected on socket ",
        " test completed",
        " tests completed",
    ],
    wraps: &[],
    parse,
    // Only the configuration file can pick a test.
    reproduce: |_| None,
};

const EXECUTED: &str = ": Executed ";

fn parse(lines: &[&str]) -> RunnerOutput {
    let mut runs = Vec::new();
    let mut run = Run::default();
    for (at, line) in lines.iter().enumerate() {
        if run.is_over_at(line) {
            runs.push(std::mem::take(&mut run).finish(lines, at));
            run.start = at;
        }
        run.read(lines, at);
    }
    runs.push(run.finish(lines, lines.len()));
    sum_of_runs(runs)
}

/// The browser that `line` starts with, such as `Firefox 128.0 (Linux x86_64)`, and the rest.
/// The dots of another reporter may come first.
fn after_browser(line: &str) -> Option<(&str, &str)> {
    let line = line.trim_start_matches('.');
    let browser =
        regex!(r"^(?:[A-Z][A-Za-z ]* \d[\d.]* \([^()]+\)|Mozilla/\S+ \(.*\) jsdom/[\d.]+)");
    Some(line.split_at(browser.find(line)?.end()))
}

/// How far one browser has come: `Executed 6 of 8 (5 FAILED) (skipped 1) ERROR`.
#[derive(PartialEq)]
struct Status {
    executed: usize,
    failed: usize,
    has_tests_left: bool,
    is_disconnected: bool,
    has_an_error: bool,
}

impl Status {
    fn on(line: &str) -> Option<(&str, Self)> {
        if !line.contains(EXECUTED) {
            return None;
        }
        let (browser, rest) = after_browser(line)?;
        let found =
            regex!(r"^: Executed (\d+) of (\d+)(?: \((\d+) FAILED\))?(?: \(skipped (\d+)\))?")
                .captures(rest)?;
        let executed = number_in(&found, 1);
        let status = Self {
            executed,
            failed: number_in(&found, 3),
            has_tests_left: executed.saturating_add(number_in(&found, 4)) < number_in(&found, 2),
            is_disconnected: rest.contains(" DISCONNECTED"),
            has_an_error: rest.contains(" ERROR"),
        };
        Some((browser, status))
    }
}

/// The browser and the test in `Firefox 128.0 (Linux x86_64) cart adds FAILED`.
fn failure_on(line: &str) -> Option<(&str, &str)> {
    let (browser, rest) = after_browser(line.strip_suffix(" FAILED")?)?;
    let name = rest.strip_prefix(' ')?.trim_start();
    let is_logged = regex!(r"^(?:LOG|INFO|WARN|ERROR|DEBUG): ").is_match(name);
    (!is_logged).then_some((browser, name))
}

#[derive(Default)]
struct Run<'a> {
    start: usize,
    has_started: bool,
    /// The last status of each browser.
    browsers: BTreeMap<&'a str, Status>,
    failures: Vec<(&'a str, RawFailure)>,
    /// What passed and what failed in all the browsers.
    totals: Option<(usize, usize)>,
    /// The last line that sums up. A cross after it is another tool's.
    summed_up_at: Option<usize>,
    is_disconnected: bool,
    /// Something was thrown outside the tests.
    has_an_error: bool,
}

impl<'a> Run<'a> {
    /// Each reporter sums up, so a status that only repeats itself starts no new run.
    fn is_over_at(&self, line: &str) -> bool {
        if line == "START:" || is_a_banner(line) {
            return true;
        }
        let is_new = |(browser, status)| {
            self.browsers
                .get(browser)
                .is_some_and(|last| *last != status)
        };
        self.totals.is_some()
            && (failure_on(line).is_some() || Status::on(line).is_some_and(is_new))
    }

    fn read(&mut self, lines: &[&'a str], at: usize) {
        let (line, rest) = (lines[at], &lines[at + 1..]);
        if let Some((browser, status)) = Status::on(line) {
            self.summed_up_at = (!status.has_tests_left).then_some(at);
            self.browsers.insert(browser, status);
        } else if let Some((browser, name)) = failure_on(line) {
            let details = tabbed(rest);
            let failure = error_in(details).into_failure(name, None, at..at + 1 + details.len());
            self.failures.push((browser, failure));
        } else if line.ends_with(" ERROR") && matches!(after_browser(line), Some((_, " ERROR"))) {
            let first = rest.first().map_or("", |next| next.trim_start());
            if first.starts_with("Disconnected") {
                self.is_disconnected = true;
            } else {
                self.has_an_error = true;
            }
        } else if let Some(totals) = totals_on(line, rest) {
            (self.totals, self.summed_up_at) = (Some(totals), Some(at));
        } else {
            self.has_started |= is_a_banner(line) || line.contains("]: Connected on socket ");
        }
    }

    fn finish(mut self, lines: &[&str], end: usize) -> RunnerOutput {
        let has_counts = self.totals.is_some() || !self.browsers.is_empty();
        if !has_counts && !self.has_started && self.failures.is_empty() {
            return RunnerOutput::default();
        }
        let (mut failed, described) = self.failed(lines, self.start..end);
        // The closing list only repeats the failures, so none of its words is a new complaint.
        if let Some(last) = failed.last_mut()
            && let Some(list) = tree::numbered_list(lines, self.start..end)
        {
            last.span = list;
        }
        let any = |is: fn(&Status) -> bool| self.browsers.values().any(is);
        let sum = |count: fn(&Status) -> usize| {
            let counts = self.browsers.values().map(count);
            counts.fold(0, usize::saturating_add)
        };
        let (passed, failures) = self.totals.unwrap_or_default();
        let ran = sum(|browser| browser.executed).max(passed.saturating_add(failures));
        let unnamed = (sum(|browser| browser.failed).max(failures)).saturating_sub(described);
        let is_disconnected = self.is_disconnected || any(|browser| browser.is_disconnected);
        let has_an_error = self.has_an_error || any(|browser| browser.has_an_error);
        let has_tests_left = any(|browser| browser.has_tests_left);
        let left_tests_out = has_tests_left
            || has_an_error
            || failed.iter().any(|test| test.name.contains("\" hook"));
        // Before Karma 3 one browser has no totals but its status.
        let has_stopped = !has_counts || (self.totals.is_none() && has_tests_left);
        let outside_tests = usize::from(has_an_error && !is_disconnected);
        RunnerOutput {
            counted: (failed.len() + outside_tests).saturating_add(unnamed),
            ran: (has_counts && !left_tests_out && !is_disconnected).then_some(ran),
            unfinished: is_disconnected || has_stopped,
            failed,
            retried: Vec::new(),
        }
    }

    /// The tests that failed, each once, and how many failures in all the browsers they stand for.
    fn failed(&mut self, lines: &[&str], run: Range<usize>) -> (Vec<RawFailure>, usize) {
        // Angular's two reporters each print a failure.
        let mut seen = HashSet::new();
        let printed = self.failures.drain(..);
        let mut failures: Vec<(RawFailure, usize)> = printed
            .map(|(browser, test)| {
                let is_new = seen.insert((browser, FailureKey::of(&test)));
                (test, usize::from(is_new))
            })
            .collect();
        if failures.is_empty() {
            let tree_end = self.summed_up_at.unwrap_or(run.end);
            failures = tree::failures(lines, run, tree_end);
        }
        let described = failures.iter().map(|(_, browsers)| browsers).sum();
        let mut seen = HashSet::new();
        let tests = failures.into_iter().map(|(test, _)| test);
        let failed = tests.filter(|test| seen.insert(FailureKey::of(test)));
        (failed.collect(), described)
    }
}

fn is_a_banner(line: &str) -> bool {
    line.ends_with('/') && line.contains("]: Karma v")
}

/// What passed and what failed, by `TOTAL: 1 FAILED, 9 SUCCESS` or by the summary of the reporter
/// `mocha`.
fn totals_on(line: &str, rest: &[&str]) -> Option<(usize, usize)> {
    if line.starts_with("TOTAL: ") {
        let found = regex!(r"^TOTAL: (?:(\d+) FAILED, )?(\d+) SUCCESS$").captures(line)?;
        return Some((number_in(&found, 2), number_in(&found, 1)));
    }
    if line != "SUMMARY:" {
        return None;
    }
    let count_of = |outcome: &str| {
        rest.iter().take(4).find_map(|line| {
            let found = regex!(r"^\S (\d+) tests? (\w+)$").captures(line)?;
            (&found[2] == outcome).then(|| number_in(&found, 1))
        })
    };
    Some((count_of("completed")?, count_of("failed").unwrap_or(0)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::extract::runners::javascript::testing::*;

    const CHROME: &str = "Chrome Headless 120.0.0.0 (Linux x86_64)";
    const FIREFOX: &str = "Firefox 128.0 (Linux x86_64)";

    fn failure(browser: &str, error: &str) -> String {
        format!("{browser} cart pays FAILED\n\t{error}\n\t    at <Jasmine>\n")
    }

    fn status(browser: &str, counts: &str) -> String {
        format!("{browser}: Executed {counts} (1 sec / 1 sec)\n")
    }

    #[test]
    fn a_failure_in_two_browsers_is_one_unless_its_errors_differ() {
        let counts = |error| {
            let log = [
                failure(CHROME, "Error: no"),
                failure(FIREFOX, error),
                status(CHROME, "2 of 2 (1 FAILED)"),
                status(FIREFOX, "2 of 2 (1 FAILED)"),
            ];
            let output = output_of(&RUNNER, &log.concat());
            (output.failed.len(), output.counted, output.ran)
        };
        assert_eq!(counts("Error: no"), (1, 1, Some(4)));
        assert_eq!(counts("Error: never"), (2, 2, Some(4)));
    }

    #[test]
    fn a_failure_that_is_printed_twice_stands_for_no_other() {
        let log = failure(CHROME, "Error: no").repeat(2) + &status(CHROME, "2 of 2 (2 FAILED)");
        let output = output_of(&RUNNER, &log);
        assert_eq!((output.failed.len(), output.counted), (1, 2));
    }

    #[test]
    fn a_browser_that_did_not_reach_its_last_test_leaves_the_run_unfinished() {
        for counts in ["1 of 9 (1 FAILED)", "9 of 9 (1 FAILED) DISCONNECTED"] {
            let output = output_of(
                &RUNNER,
                &(failure(CHROME, "Error: no") + &status(CHROME, counts)),
            );
            assert_eq!((output.unfinished, output.ran), (true, None), "{counts}");
        }
    }

    #[test]
    fn the_runs_of_several_projects_add_up() {
        let run = |tests| {
            status(CHROME, &format!("{tests} of {tests} SUCCESS"))
                + &format!("TOTAL: {tests} SUCCESS\n")
        };
        let output = output_of(&RUNNER, &(run(2).repeat(2) + &run(3)));
        assert_eq!((output.is_empty(), output.ran), (true, Some(5)));
    }
}
