//! `bazel test`, with any `--test_output`.

use std::collections::BTreeMap;

use super::targets::{self, Ending, INNER_RUNNERS, Printed};
use super::toolkit::{CheckedTest, command, sum_of_runs};
use super::{RawFailure, Runner, RunnerOutput};
use crate::text::regex;

pub(super) const RUNNER: Runner = Runner {
    name: "bazel",
    markers: &[
        "/testlogs/",
        "\\testlogs\\",
        OUTPUT_HEADER,
        " FAILED in ",
        " locally",
        "INFO: Build completed",
    ],
    wraps: INNER_RUNNERS,
    parse,
    reproduce,
};

const OUTPUT_HEADER: &str = "==================== Test output for ";
const OUTPUT_FOOTER_WIDTH: usize = 80;

fn reproduce(test: &CheckedTest) -> Option<Vec<String>> {
    let target = test.scope().unwrap_or(test.name());
    Some(command(&[
        "bazel",
        "test",
        "--nocache_test_results",
        "--",
        target,
    ]))
}

fn parse(lines: &[&str]) -> RunnerOutput {
    let mut outside = lines.to_vec();
    let mut runs = Vec::new();
    let mut run = Run::default();
    for (at, line) in lines.iter().enumerate() {
        if let Some(totals) = totals(line) {
            runs.push(std::mem::take(&mut run).finish(Some(totals)));
        } else if run.read(at, line) {
            outside[at] = "";
        }
    }
    runs.push(run.finish(None));
    targets::with_the_rest_of_the_step(runs, &outside)
}

#[derive(Default, Clone, Copy, PartialEq)]
enum Status {
    #[default]
    Passed,
    Flaky,
    Failed,
    TimedOut,
    NotBuilt,
    Interrupted,
}

#[derive(Default)]
struct Target<'a> {
    status: Status,
    at: usize,
    seconds: Option<&'a str>,
    /// One for each shard and try that was printed.
    printed: Vec<Printed<'a>>,
    failed_tries: usize,
}

#[derive(Clone, Copy, Default)]
struct Totals {
    passed: usize,
    failed: usize,
    not_built: usize,
}

#[derive(Default)]
struct Run<'a> {
    targets: BTreeMap<&'a str, Target<'a>>,
    printing: Option<&'a str>,
    /// Streamed output has no header: it belongs to the result that follows it.
    streamed: Option<Printed<'a>>,
}

impl<'a> Run<'a> {
    /// Whether the line is a target's output.
    fn read(&mut self, at: usize, line: &'a str) -> bool {
        if let Some(rest) = line.strip_prefix(OUTPUT_HEADER) {
            let label = rest.trim_end_matches(':').split(' ').next().unwrap_or(rest);
            self.targets
                .entry(label)
                .or_default()
                .printed
                .push(Printed::default());
            self.printing = Some(label);
        } else if let Some((label, status)) = summary(line) {
            let target = self.targets.entry(label).or_default();
            (target.status, target.at, self.printing) = (status, at, None);
            target.seconds = line
                .rsplit(' ')
                .next()
                .and_then(|word| word.strip_suffix('s'));
        } else if let Some(label) = self.printing {
            if line.len() == OUTPUT_FOOTER_WIDTH && line.bytes().all(|byte| byte == b'=') {
                self.printing = None;
            } else if let Some(printed) = self
                .targets
                .get_mut(label)
                .and_then(|target| target.printed.last_mut())
            {
                printed.push(at, line);
            }
            return true;
        } else if let Some((label, status)) = progress(line) {
            let target = self.targets.entry(label).or_default();
            (target.status, target.at) = (status, at);
            target.failed_tries += usize::from(line.contains("(see ") && status != Status::Passed);
            target
                .printed
                .extend(self.streamed.as_mut().map(std::mem::take));
        } else if line.starts_with("WARNING: Streamed test output requested") {
            self.streamed = Some(Printed::default());
        } else if let Some(streamed) = &mut self.streamed {
            streamed.push(at, line);
            return true;
        }
        false
    }

    fn finish(self, totals: Option<Totals>) -> RunnerOutput {
        let with = |status| {
            self.targets
                .values()
                .filter(|target| target.status == status)
                .count()
        };
        let (named, not_built) = (
            with(Status::Failed) + with(Status::TimedOut),
            with(Status::NotBuilt),
        );
        let Totals {
            passed,
            failed,
            not_built: counted_not_built,
        } = totals.unwrap_or_default();
        // Where no test failed, the build's own errors say more than the names of the targets that
        // they stopped.
        let has_failures = named > 0 || failed > 0;
        let reported = self
            .targets
            .iter()
            .filter(|(_, target)| has_failures || target.status == Status::Flaky);
        let mut output = sum_of_runs(reported.map(|(label, target)| target.failures(label)));
        if has_failures {
            let unnamed = failed
                .saturating_add(counted_not_built)
                .saturating_sub(named + not_built);
            output.counted = output.counted.saturating_add(unnamed);
            output.unfinished |= totals.is_none();
        }
        RunnerOutput {
            ran: totals.map(|_| passed.saturating_add(failed)),
            ..output
        }
    }
}

impl Target<'_> {
    fn failures(&self, label: &str) -> RunnerOutput {
        match self.status {
            Status::Passed => RunnerOutput::default(),
            Status::Interrupted => RunnerOutput {
                unfinished: true,
                ..RunnerOutput::default()
            },
            Status::NotBuilt => {
                targets::failures(label, self.at, &Ending::Failed, &Printed::default())
            }
            Status::Flaky => targets::as_retried(self.tries(label, &Ending::Failed)),
            Status::Failed => self.tries(label, &Ending::Failed),
            Status::TimedOut => self.tries(
                label,
                &self
                    .seconds
                    .map_or_else(|| Ending::Abnormal("TIMEOUT".to_owned()), Ending::timeout),
            ),
        }
    }

    fn tries(&self, label: &str, ending: &Ending) -> RunnerOutput {
        let is_the_target = |test: &RawFailure| test.name == label;
        let tries = self
            .printed
            .iter()
            .map(|printed| targets::failures(label, self.at, ending, printed));
        let (mut silent, naming): (Vec<_>, Vec<_>) =
            tries.partition(|run| run.failed.iter().any(is_the_target));
        if naming.is_empty() {
            return silent
                .pop()
                .unwrap_or_else(|| targets::failures(label, self.at, ending, &Printed::default()));
        }
        // A shard that names no test may have passed, unless more of them failed than named one.
        let has_silent_failure = self.failed_tries > naming.len();
        let mut output = sum_of_runs(naming);
        output.counted = output
            .counted
            .saturating_add(usize::from(has_silent_failure));
        output
    }
}

fn status(words: &str) -> Status {
    match words {
        "PASS" | "PASSED" | "SKIPPED" => Status::Passed,
        "FLAKY" => Status::Flaky,
        "TIMEOUT" => Status::TimedOut,
        "FAILED TO BUILD" => Status::NotBuilt,
        "NO STATUS" | "INCOMPLETE" => Status::Interrupted,
        _ => Status::Failed,
    }
}

/// A target's line in the closing table.
fn summary(line: &str) -> Option<(&str, Status)> {
    if !line.starts_with(['/', '@']) {
        return None;
    }
    let summary = regex!(concat!(
        r"^((?:@\S*)?//\S+) +(?:\((?:\d+/\d+ )?cached\) +)?",
        r"(PASSED|FAILED TO BUILD|FAILED|FLAKY|TIMEOUT|NO STATUS|INCOMPLETE|SKIPPED|REMOTE FAILURE)(?:$|,? (?:failed )?in )",
    ));
    let (_, [label, words]) = summary.captures(line)?.extract();
    Some((label, status(words)))
}

/// A result that is announced while other targets still run.
fn progress(line: &str) -> Option<(&str, Status)> {
    if !line.starts_with(['F', 'T', 'P']) {
        return None;
    }
    let progress = regex!(r"^(FAIL|FAILED|TIMEOUT|FLAKY|PASS): ((?:@\S*)?//\S+)(?: \(|$)");
    let (_, [words, label]) = progress.captures(line)?.extract();
    Some((label, status(words)))
}

fn totals(line: &str) -> Option<Totals> {
    let (_, [outcomes]) = regex!(r"^\d+ out of \d+ tests?: (.*)")
        .captures(line.strip_prefix("Executed ")?)?
        .extract();
    let mut totals = Totals::default();
    let outcome = regex!(r"(\d+) (?:tests? )?(pass|fails? to build|fail)");
    for (_, [number, words]) in outcome.captures_iter(outcomes).map(|found| found.extract()) {
        let total = match words {
            "pass" => &mut totals.passed,
            "fail" => &mut totals.failed,
            _ => &mut totals.not_built,
        };
        *total = total.saturating_add(number.parse().ok()?);
    }
    Some(totals)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shard_that_failed_without_naming_a_test_is_counted() {
        let output = parse(&[
            "FAIL: //cart:test (shard 1 of 2) (see /testlogs/1/test.log)",
            "FAIL: //cart:test (shard 2 of 2) (see /testlogs/2/test.log)",
            "==================== Test output for //cart:test (shard 1 of 2):",
            "[  FAILED  ] Cart.Adds (0 ms)",
            "//cart:test   FAILED in 2 out of 2 in 0.1s",
            "Executed 1 out of 1 test: 1 fails locally.",
        ]);
        assert_eq!((output.failed.len(), output.counted), (1, 2));
    }

    #[test]
    fn streamed_output_belongs_to_the_result_after_it() {
        let output = parse(&[
            "WARNING: Streamed test output requested. All tests will be run locally",
            "[  FAILED  ] Cart.Adds (0 ms)",
            "FAIL: //cart:test (see /testlogs/test.log)",
        ]);
        assert_eq!(
            (output.failed.len(), output.failed[0].scope.as_deref()),
            (1, Some("//cart:test"))
        );
    }
}
