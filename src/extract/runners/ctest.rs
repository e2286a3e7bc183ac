//! CTest, plain, with `--output-on-failure` or verbose, and with `--repeat`.

use std::collections::{BTreeMap, HashMap};

use super::targets::{self, Ending, INNER_RUNNERS, Printed};
use super::toolkit::{CheckedTest, command, sum_of_runs};
use super::{Runner, RunnerOutput};
use crate::text::regex;

pub(super) const RUNNER: Runner = Runner {
    name: "ctest",
    markers: &["Test project ", "% tests passed", "..***"],
    wraps: INNER_RUNNERS,
    parse,
    reproduce,
};

fn reproduce(test: &CheckedTest) -> Option<Vec<String>> {
    let target = test.scope().unwrap_or(test.name());
    let filter = format!("^{}$", ::regex::escape(target));
    Some(command(&["ctest", "--output-on-failure", "-R", &filter]))
}

fn parse(lines: &[&str]) -> RunnerOutput {
    let mut outside = lines.to_vec();
    let mut runs = Vec::new();
    let mut run = Run::default();
    for (at, line) in lines.iter().enumerate() {
        if line.starts_with("Test project ") || (run.totals.is_some() && started(line).is_some()) {
            runs.push(std::mem::take(&mut run).finish());
        }
        if run.read(at, line) {
            outside[at] = "";
        }
    }
    runs.push(run.finish());
    targets::with_the_rest_of_the_step(runs, &outside)
}

struct Test<'a> {
    name: &'a str,
    /// The last try that failed.
    at: usize,
    ending: Ending,
    printed: Printed<'a>,
    passed_later: bool,
}

#[derive(Default)]
struct Run<'a> {
    failed: BTreeMap<u32, Test<'a>>,
    /// What verbose tests have printed since they started, each line under its test's number.
    running: HashMap<u32, Printed<'a>>,
    /// The test whose output follows its result.
    printing: Option<u32>,
    skipped: usize,
    /// Failed, and in all.
    totals: Option<(usize, usize)>,
    is_listing: bool,
}

impl<'a> Run<'a> {
    /// Whether the line is a test's output.
    fn read(&mut self, at: usize, line: &'a str) -> bool {
        if let Some(number) = started(line) {
            self.running.insert(number, Printed::default());
            self.printing = None;
        } else if let Some((number, name, status)) = result(line) {
            self.record(at, number, name, status);
        } else if let Some(totals) = totals(line) {
            (self.totals, self.printing) = (Some(totals), None);
        } else if self.totals.is_some() {
            self.read_closing_list(at, line);
        } else if let Some(test) = self
            .printing
            .and_then(|number| self.failed.get_mut(&number))
        {
            test.printed.push(at, line);
            return true;
        } else if let Some((number, text)) = line.split_once(':')
            && let Some(printed) = number
                .parse()
                .ok()
                .and_then(|number| self.running.get_mut(&number))
        {
            printed.push(at, text.strip_prefix(' ').unwrap_or(text));
            return true;
        }
        false
    }

    fn record(&mut self, at: usize, number: u32, name: &'a str, status: &str) {
        let printed = self.running.remove(&number).unwrap_or_default();
        self.printing = None;
        if status.starts_with("Passed") {
            self.failed
                .entry(number)
                .and_modify(|test| test.passed_later = true);
        } else if status.contains("*Skipped") {
            self.skipped += 1;
        } else if !status.contains("(Disabled)") {
            self.printing = printed.is_empty().then_some(number);
            self.failed.insert(
                number,
                Test {
                    name,
                    at,
                    ending: ending(status),
                    printed,
                    passed_later: false,
                },
            );
        }
    }

    fn read_closing_list(&mut self, at: usize, line: &'a str) {
        let entry = || regex!(r"^\s*(\d+) - (.+) \(([^()]+)\)(?:\s+[^()]*)?$").captures(line);
        match self
            .is_listing
            .then(entry)
            .flatten()
            .map(|found| found.extract())
        {
            Some((_, [number, name, status])) => {
                let Ok(number) = number.parse() else { return };
                let test = Test {
                    name,
                    at,
                    ending: ending(status),
                    printed: Printed::default(),
                    passed_later: false,
                };
                self.failed.entry(number).or_insert(test).passed_later = false;
            }
            None => self.is_listing = line == "The following tests FAILED:",
        }
    }

    fn finish(self) -> RunnerOutput {
        let named = self
            .failed
            .values()
            .filter(|test| !test.passed_later)
            .count();
        let mut output = sum_of_runs(self.failed.values().map(|test| {
            let output = targets::failures(test.name, test.at, &test.ending, &test.printed);
            if test.passed_later {
                targets::as_retried(output)
            } else {
                output
            }
        }));
        let unnamed = self
            .totals
            .map_or(0, |(failed, _)| failed.saturating_sub(named));
        output.counted = output.counted.saturating_add(unnamed);
        output.ran = self.totals.map(|(_, all)| all.saturating_sub(self.skipped));
        output.unfinished |= self.totals.is_none() && (named > 0 || !self.running.is_empty());
        output
    }
}

fn started(line: &str) -> Option<u32> {
    line.strip_prefix(' ')?
        .trim_start()
        .strip_prefix("Start ")?
        .split_once(": ")?
        .0
        .trim_start()
        .parse()
        .ok()
}

fn result(line: &str) -> Option<(u32, &str, &str)> {
    if !line.contains(" ...") {
        return None;
    }
    let result = regex!(r"^\s*(?:\d+/\d+ )?(?:Test|MemCheck) +#(\d+): (.+) \.{3,} *(.*)$");
    let (_, [number, name, status]) = result.captures(line)?.extract();
    Some((number.parse().ok()?, name, status))
}

fn totals(line: &str) -> Option<(usize, usize)> {
    let (_, rest) = line.split_once("% tests passed")?;
    let found = regex!(r"^(?:, (\d+) tests? failed)? out of (\d+)$").captures(rest)?;
    Some((
        found
            .get(1)
            .map_or(Some(0), |failed| failed.as_str().parse().ok())?,
        found[2].parse().ok()?,
    ))
}

fn ending(status: &str) -> Ending {
    let timed = regex!(r"^(.*?) *([\d.]+) sec$")
        .captures(status)
        .map(|found| found.extract());
    let [status, seconds] = timed.map_or([status, ""], |(_, parts)| parts);
    match status.replace("***", " ").replace("Exception:", "").trim() {
        "Failed" => Ending::Failed,
        "Timeout" if !seconds.is_empty() => Ending::timeout(seconds),
        words => Ending::Abnormal(words.to_owned()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FAILED: &str = "1/2 Test #1: cart ....***Failed    0.01 sec";

    #[test]
    fn a_runner_that_ran_after_ctest_keeps_its_failures() {
        let totals = "50% tests passed, 1 tests failed out of 2";
        let output = parse(&[
            FAILED,
            totals,
            "[ RUN      ] Tax.Rounds",
            "[  FAILED  ] Tax.Rounds (0 ms)",
        ]);
        assert_eq!(
            output
                .failed
                .iter()
                .map(|test| test.name.as_str())
                .collect::<Vec<_>>(),
            ["cart", "Tax.Rounds"]
        );
    }

    #[test]
    fn a_run_without_totals_is_unfinished_and_a_silent_failure_has_no_message() {
        let output = parse(&[FAILED, "    Start 2: tax"]);
        assert!(output.unfinished && output.failed[0].message.is_empty());
    }

    #[test]
    fn failures_that_only_the_totals_know_are_counted() {
        assert_eq!(
            parse(&[FAILED, "0% tests passed, 2 tests failed out of 2"]).counted,
            2
        );
    }
}
