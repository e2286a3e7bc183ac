//! Ginkgo 1 and 2. A suite runs inside one Go test, whose failure only repeats those of its specs.
//!
//! This file cuts the output into suites and blocks and adds them up, and `report` reads one block.

mod report;

use std::collections::{BTreeSet, HashMap};

use self::report::Verdict;
use super::toolkit::{CheckedTest, command, sum_of_runs};
use super::{RawFailure, Runner, RunnerOutput, go_test};
use crate::text::regex;

pub(super) const RUNNER: Runner = Runner {
    name: "ginkgo",
    markers: &[
        " Specs in ",
        "• Failure",
        "•! Panic",
        "• [FAILED]",
        "• [PANICKED]",
        "[FLAKEY TEST",
    ],
    wraps: &["go-test"],
    parse,
    reproduce,
};

const RULE: &str = "------------------------------";
/// How far below a suite's totals the result of its Go test can be.
const MAX_LINES_TO_WRAPPER: usize = 20;

fn reproduce(test: &CheckedTest) -> Option<Vec<String>> {
    // The name is matched after the suite's description, and its spaces were tidied.
    let name = ::regex::escape(test.name()).replace(' ', " +");
    let filter = format!("--focus= {name} *$");
    Some(command(&["ginkgo", "-r", &filter]))
}

fn parse(lines: &[&str]) -> RunnerOutput {
    let suites = Suites::read(lines);
    if suites.output.counted == 0 && suites.output.retried.is_empty() {
        return RunnerOutput::default();
    }
    suites.with_go_tests(lines)
}

pub(super) struct Suites {
    pub output: RunnerOutput,
    /// The lines on which the Go tests that ran a failed suite have their result.
    wrappers: BTreeSet<usize>,
}

impl Suites {
    pub fn read(lines: &[&str]) -> Self {
        let (mut runs, mut wrappers) = (Vec::new(), BTreeSet::new());
        let (mut suite, mut block_start) = (Suite::default(), 0);
        for (index, line) in lines.iter().enumerate() {
            let totals = Totals::on(line);
            let is_start = starts_suite(line);
            if line.ends_with(RULE) && !line.starts_with(' ') || is_start || totals.is_some() {
                suite.read_block(lines, block_start..index);
                block_start = index + 1;
            }
            if totals.as_ref().is_some_and(|totals| !totals.has_passed) {
                let mut below = lines[index..].iter().take(MAX_LINES_TO_WRAPPER);
                wrappers.extend(
                    below
                        .position(|line| line.starts_with("--- FAIL: "))
                        .map(|offset| index + offset),
                );
            }
            if is_start || totals.is_some() {
                runs.push(std::mem::take(&mut suite).finish(totals));
            }
            suite.has_started |= is_start && !line.contains(" SUCCESS! ");
        }
        suite.read_block(lines, block_start..lines.len());
        runs.push(suite.finish(None));
        Self {
            output: sum_of_runs(runs),
            wrappers,
        }
    }

    /// Adds what else failed: plain Go tests, and packages that do not build.
    pub fn with_go_tests(mut self, lines: &[&str]) -> RunnerOutput {
        let go = go_test::parse(lines);
        let unbuilt = lines
            .iter()
            .filter(|line| line.starts_with("Failed to compile "))
            .count();
        let unnamed = go.counted.saturating_sub(go.failed.len()) + unbuilt;
        let is_wrapper = |test: &RawFailure| {
            let results = self
                .wrappers
                .range(test.span.start..test.span.end.max(test.span.start));
            results
                .take(1)
                .any(|at| lines[*at].split(' ').nth(2) == Some(&test.name))
                && test.message.is_empty()
        };
        let plain: Vec<_> = go
            .failed
            .into_iter()
            .filter(|test| !is_wrapper(test))
            .collect();
        self.output.counted = self.output.counted.saturating_add(unnamed + plain.len());
        self.output.failed.extend(plain);
        self.output.unfinished |= go.unfinished;
        self.output
    }
}

fn starts_suite(line: &str) -> bool {
    line.starts_with("Running Suite: ")
        || (line.starts_with('[') && regex!(r"^\[\d+\] .* - \d+/\d+ specs").is_match(line))
}

struct Totals {
    has_passed: bool,
    passed: usize,
    failed: usize,
    /// It was interrupted, ran out of time, or failed for a reason that is no spec's.
    has_other_reason: bool,
}

impl Totals {
    /// `FAIL! -- 2 Passed | 4 Failed | 0 Pending | 0 Skipped`, or the ` SUCCESS! 1.2ms` of succinct
    /// output.
    fn on(line: &str) -> Option<Self> {
        let has_passed =
            line.contains("SUCCESS! ") && regex!(r"(?:^SUCCESS! --| SUCCESS! \d)").is_match(line);
        if !(has_passed
            || line.starts_with("FAIL! -")
                && (line.contains(" Passed | ") || line.contains("BeforeSuite")))
        {
            return None;
        }
        let counts = regex!(r"(\d+) Passed \| (\d+) Failed").captures(line);
        let count = |group: usize| {
            counts
                .as_ref()
                .and_then(|counts| counts[group].parse().ok())
                .unwrap_or(0)
        };
        Some(Self {
            has_passed,
            passed: count(1),
            failed: count(2),
            has_other_reason: line.starts_with("FAIL! - "),
        })
    }
}

#[derive(Default)]
struct Suite {
    has_started: bool,
    /// Each with how often it was reported: Ginkgo 1 reports every attempt.
    failed: Vec<(RawFailure, usize)>,
    positions: HashMap<(String, String), usize>,
    retried: Vec<RawFailure>,
    has_attempts: bool,
}

impl Suite {
    fn read_block(&mut self, lines: &[&str], block: std::ops::Range<usize>) {
        let Some(report) = report::read(lines, block) else {
            return;
        };
        if report.verdict == Verdict::Flaked {
            return self.retried.push(report.failure);
        }
        self.has_attempts |= report.verdict == Verdict::AttemptFailed;
        let next = self.failed.len();
        let position = *self
            .positions
            .entry((report.failure.name.clone(), report.declared))
            .or_insert(next);
        let Some((first, attempts)) = self.failed.get_mut(position) else {
            return self.failed.push((report.failure, 1));
        };
        *attempts += 1;
        first.message.append_new_error(&report.failure.message);
    }

    fn finish(mut self, totals: Option<Totals>) -> RunnerOutput {
        let Some(totals) = totals else {
            let failed: Vec<_> = self
                .failed
                .into_iter()
                .map(|(failure, _)| failure)
                .collect();
            let unfinished = self.has_started || !failed.is_empty();
            return RunnerOutput {
                counted: failed.len(),
                failed,
                retried: self.retried,
                ran: None,
                unfinished,
            };
        };
        let is_node = |failure: &RawFailure| report::is_suite_node(&failure.name);
        // A spec that failed in the end used every attempt. Others are believed to have passed only
        // if the totals agree.
        let most = self
            .failed
            .iter()
            .map(|(_, attempts)| *attempts)
            .max()
            .unwrap_or(0);
        let used_all = self
            .failed
            .iter()
            .filter(|(failure, attempts)| *attempts == most && !is_node(failure))
            .count();
        let is_told_apart = self.has_attempts && used_all == totals.failed;
        let mut failed = Vec::new();
        for (failure, attempts) in self.failed {
            let has_passed =
                totals.has_passed || (is_told_apart && attempts < most && !is_node(&failure));
            if has_passed {
                self.retried.push(failure);
            } else {
                failed.push(failure);
            }
        }
        // Ginkgo 1 counts every spec as failed when their setup fails.
        let never_ran = failed
            .iter()
            .any(|failure| is_node(failure) && failure.name.contains("BeforeSuite"));
        let specs = if never_ran { 0 } else { totals.failed };
        let counted =
            specs.saturating_add(failed.iter().filter(|failure| is_node(failure)).count());
        RunnerOutput {
            counted: counted
                .max(failed.len())
                .max(usize::from(!totals.has_passed)),
            ran: Some(totals.passed.saturating_add(specs)),
            unfinished: totals.has_other_reason,
            retried: self.retried,
            failed,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SPEC: &str = "• [FAILED] [0.1 seconds]\nCart [It] adds\n/shop/cart_test.go:3\n\n  [FAILED] 3 is not 4\n  In [It] at: /shop/cart_test.go:4\n------------------------------";

    fn parse_with(ending: &str) -> RunnerOutput {
        parse(&SPEC.lines().chain(ending.lines()).collect::<Vec<_>>())
    }

    #[test]
    fn a_suite_that_is_interrupted_or_has_no_totals_is_unfinished() {
        assert!(!parse_with("FAIL! -- 0 Passed | 1 Failed | 0 Pending | 3 Skipped").unfinished);
        assert!(
            parse_with(
                "FAIL! - Suite Timeout Elapsed -- 0 Passed | 1 Failed | 0 Pending | 3 Skipped"
            )
            .unfinished
        );
        assert!(parse_with("").unfinished);
    }

    #[test]
    fn a_suite_that_does_not_compile_is_counted_beside_a_failed_spec() {
        let output = parse_with(
            "FAIL! -- 0 Passed | 1 Failed | 0 Pending | 0 Skipped\nFailed to compile stock:",
        );
        assert_eq!((output.failed.len(), output.counted), (1, 2));
    }
}
