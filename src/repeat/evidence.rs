//! What the runs of one check add up to. Pure.

use std::collections::{BTreeMap, BTreeSet};

use super::Checkout;
use super::brief::first_error_lines;
use super::tail::{masked, masked_command};
use crate::extract::{TestFailure, mask};
use crate::report::{CommandRun, Disposition, Evidence, FailedTest, FailureRate, TestTally};
use crate::statistics::{self, Z_95, rounded};
use crate::text::{count, first_line, shorten};

/// The flake that most people have in mind, against which a row of passes is measured.
const TYPICAL_RATE: f64 = 0.1;

impl From<TestFailure> for FailedTest {
    fn from(test: TestFailure) -> Self {
        Self {
            name: mask(&masked(&test.name)),
            file: test.file,
            error: shorten(&masked(first_line(&test.error)), 300),
            error_lines: first_error_lines(&masked(&test.error)),
        }
    }
}

impl CommandRun {
    /// One that was made elsewhere.
    pub fn recorded(passed: bool) -> Self {
        Self {
            passed,
            exit_code: Some(i32::from(!passed)),
            ..Self::default()
        }
    }

    fn really_passed(&self) -> bool {
        self.exit_code == Some(0) && !self.timed_out && self.ran_no_test.is_none()
    }

    /// Its result says nothing, so neither do the runs that it is one of.
    pub fn voids_the_evidence(&self) -> bool {
        self.tree_changed || self.ran_no_test.is_some()
    }
}

/// The disposition, the passes and the failures, from the exit codes up.
fn add_up(runs: &[CommandRun]) -> (Disposition, usize, usize) {
    let passes = runs.iter().filter(|run| run.really_passed()).count();
    let judged = runs.iter().filter(|run| run.ran_no_test.is_none()).count();
    let failures = judged - passes;
    let disposition = match (passes, failures) {
        _ if runs.len() < 2 || runs.iter().any(CommandRun::voids_the_evidence) => {
            Disposition::InsufficientEvidence
        }
        (0, _) => Disposition::DeterministicFailure,
        (_, 0) => Disposition::NotReproduced,
        _ => Disposition::DeferredNondeterministic,
    };
    (disposition, passes, failures)
}

impl Evidence {
    /// `rate_to_rule_out` is the failure rate that a row of passes is measured against.
    pub fn new(
        check_id: &str,
        command: &[String],
        checkout: &Checkout,
        runs: Vec<CommandRun>,
        rate_to_rule_out: f64,
    ) -> Self {
        let (disposition, passes, failures) = add_up(&runs);
        let (at_least, at_most) = match disposition {
            Disposition::NotReproduced => (0.0, statistics::highest_rate_despite(passes)),
            _ => statistics::interval(failures, runs.len(), Z_95),
        };
        let [observed, at_least, at_most] = [
            failures as f64 / runs.len().max(1) as f64,
            at_least,
            at_most,
        ]
        .map(rounded);
        let mut evidence = Self {
            check_id: check_id.to_owned(),
            command: masked_command(command),
            working_directory: None,
            commit: checkout.commit.clone(),
            edits: checkout.edits.clone(),
            disposition,
            summary: String::new(),
            passes,
            failures,
            failure_rate: (disposition != Disposition::InsufficientEvidence).then_some(
                FailureRate {
                    observed,
                    at_least,
                    at_most,
                },
            ),
            interrupted: false,
            tests: tally(&runs),
            runs,
        };
        evidence.summary = evidence.describe(rate_to_rule_out) + &evidence.describe_tests();
        evidence
    }

    /// The id of a command that was given none.
    pub fn id_of(command: &[String]) -> String {
        masked_command(command).join(" ")
    }

    /// What in the stored entry of `id` does not follow from its exit codes.
    pub fn faults(&self, id: &str) -> Vec<&'static str> {
        let (disposition, passes, failures) = add_up(&self.runs);
        let checks = [
            (self.check_id != id, "it is the evidence of another check"),
            (
                self.runs
                    .iter()
                    .any(|run| run.passed != run.really_passed()),
                "a run's `passed` contradicts its exit code",
            ),
            (
                (self.passes, self.failures) != (passes, failures),
                "its counts are not those of its runs",
            ),
            (
                self.disposition != disposition,
                "its disposition does not follow from its runs",
            ),
            (
                self.tests != tally(&self.runs),
                "its tests are not those of its runs",
            ),
        ];
        checks
            .into_iter()
            .filter_map(|(is_faulty, fault)| is_faulty.then_some(fault))
            .collect()
    }

    fn describe(&self, rate_to_rule_out: f64) -> String {
        let runs = self.runs.len();
        if let Some(reason) = self.runs.iter().find_map(|run| run.ran_no_test.as_ref()) {
            return format!(
                "Run {runs} ran no test, so it is neither a pass nor a failure: {reason}"
            );
        }
        match (&self.failure_rate, self.disposition) {
            (None, _) if self.runs.iter().any(|run| run.tree_changed) => {
                "The evidence is void: a tracked file or the commit changed during the runs."
                    .to_owned()
            }
            (None, _) => format!(
                "{} can show nothing. Make at least two.",
                count(runs, "run")
            ),
            (Some(rate), Disposition::NotReproduced) => format!(
                "All {runs} runs passed, which does not rule out a flake. A failure rate of up to {} is still plausible, \
                 and a one-in-ten flake would be missed {} of the time. It takes {} passes to rule out a rate of {}.",
                percent(rate.at_most),
                percent(statistics::chance_of_missing(TYPICAL_RATE, runs)),
                statistics::passes_to_rule_out(rate_to_rule_out),
                percent(rate_to_rule_out),
            ),
            (Some(_), Disposition::DeterministicFailure) => {
                format!("All {runs} runs failed, so it is broken, not flaky.")
            }
            (Some(rate), _) => format!(
                "{} of {runs} runs failed: a rate of {} (95% interval {} to {}).",
                self.failures,
                percent(rate.observed),
                percent(rate.at_least),
                percent(rate.at_most)
            ),
        }
    }

    fn describe_tests(&self) -> String {
        let (always, sometimes): (Vec<_>, Vec<_>) =
            self.tests.iter().partition(|tally| tally.always_fails);
        let names = |tallies: &[&TestTally]| match tallies {
            [one] => shorten(&one.test.name, 120),
            several => count(several.len(), "test"),
        };
        if always.is_empty() || sometimes.is_empty() || self.failure_rate.is_none() {
            return String::new();
        }
        format!(
            " {} failed every time, while {} came and went.",
            names(&always),
            names(&sometimes)
        )
    }
}

fn percent(rate: f64) -> String {
    let decimals = if rate > 0.0 && rate < 0.01 { 2 } else { 0 };
    format!("{:.decimals$}%", rate * 100.0)
}

fn tally(runs: &[CommandRun]) -> Vec<TestTally> {
    let mut failed_in: BTreeMap<_, (&FailedTest, BTreeSet<usize>)> = BTreeMap::new();
    for (number, test) in runs
        .iter()
        .enumerate()
        .flat_map(|(number, run)| run.failed_tests.iter().map(move |test| (number, test)))
    {
        failed_in
            .entry((&test.name, &test.file))
            .or_insert((test, BTreeSet::new()))
            .1
            .insert(number);
    }
    let tally = |(test, failed): (&FailedTest, BTreeSet<usize>)| TestTally {
        test: test.clone(),
        failures: failed.len(),
        runs: runs.len(),
        always_fails: failed.len() == runs.len(),
    };
    let mut tallies: Vec<TestTally> = failed_in.into_values().map(tally).collect();
    tallies.sort_by_key(|tally| std::cmp::Reverse(tally.failures));
    tallies
}
