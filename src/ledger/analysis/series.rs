//! One job's tries in order.

use std::collections::HashMap;
use std::ops::Range;

use jiff::Timestamp;

use super::identity::{Test, Tests};
use super::passes::{PassIndex, Passes};
use crate::extract::RedTry;
use crate::ledger::record::{Execution, Failure, Results};

pub(super) struct Try {
    pub execution: Execution,
    /// Each failing test's position, and that of its failure in the results. Sorted.
    pub failures: Vec<(usize, usize)>,
    pub is_incident: bool,
}

impl Try {
    pub fn results(&self) -> Option<&Results> {
        self.execution.results.as_ref()
    }

    pub fn tests_run(&self) -> Option<usize> {
        self.results()?.tests_run
    }

    pub fn url(&self) -> Option<String> {
        self.results()?.url.clone()
    }

    /// How the test at `position` failed, if it did. An incident counts for no test.
    pub fn failure_of(&self, position: usize) -> Option<&Failure> {
        if self.is_incident {
            return None;
        }
        let found = self
            .failures
            .binary_search_by_key(&position, |(test, _)| *test)
            .ok()?;
        self.results()?.failures.get(self.failures[found].1)
    }

    /// Whether the test surely ran and passed. `tests_run` is the total of a try that reached it.
    pub fn has_passed(&self, position: usize, test: &Test, tests_run: Option<usize>) -> bool {
        let was_skipped = self
            .results()
            .is_some_and(|its| its.skipped.contains(&test.hash));
        let passes_it = match self.passes() {
            Passes::All => true,
            Passes::Those(runner, total) => runner == test.runner && Some(total) == tests_run,
            Passes::None => false,
        };
        passes_it && !was_skipped && self.failure_of(position).is_none()
    }

    /// Which of the tests that it does not name have passed in it.
    pub fn passes(&self) -> Passes<'_> {
        let Some(results) = self.results() else {
            return Passes::All;
        };
        let failing = results
            .failures
            .iter()
            .filter(|failure| failure.fails_its_job());
        let failing_runners = failing.map(|failure| failure.runner.as_str());
        let runner = failing_runners.clone().next();
        let red = RedTry {
            failed_only_in_tests: !results.is_partial,
            tests_run: results.tests_run,
            failing_runners,
        };
        match (runner, results.tests_run) {
            _ if self.is_incident => Passes::None,
            (None, _) if !results.is_partial => Passes::All,
            (Some(runner), Some(total)) if red.passed_test_of(runner, Some(total)) => {
                Passes::Those(runner, total)
            }
            _ => Passes::None,
        }
    }

    /// Whether the job did.
    pub fn has_failed(&self) -> bool {
        self.results().is_some_and(Results::has_failed)
    }
}

/// The tries of one job on the same code: the attempts of a run.
pub(super) struct Build {
    pub tries: Range<usize>,
    pub time: Timestamp,
    /// It tested a commit of the default branch.
    pub is_on_default: bool,
}

#[derive(Default)]
pub(super) struct Series {
    pub workflow: String,
    pub tries: Vec<Try>,
    /// Oldest first.
    pub builds: Vec<Build>,
    /// These hold positions in `builds`, in order. With them a test's way through the series costs
    /// what it failed and skipped, and not every build.
    pub builds_on_default: Vec<usize>,
    pub builds_failing: HashMap<usize, Vec<usize>>,
    pub builds_skipping: HashMap<String, Vec<usize>>,
    /// Empty until the incidents are known.
    pub passes: PassIndex,
}

impl Series {
    pub fn tries_of(&self, build: usize) -> &[Try] {
        &self.tries[self.builds[build].tries.clone()]
    }

    /// The position of the first build from `time` on.
    pub fn first_build_from(&self, time: Timestamp) -> usize {
        self.builds.partition_point(|build| build.time < time)
    }

    fn sort_and_index(&mut self) {
        self.builds.sort_by_key(|build| build.time);
        let add = |builds: &mut Vec<usize>, build| {
            if builds.last() != Some(&build) {
                builds.push(build);
            }
        };
        for (at, build) in self.builds.iter().enumerate() {
            if build.is_on_default {
                self.builds_on_default.push(at);
            }
            for tried in &self.tries[build.tries.clone()] {
                for (test, _) in &tried.failures {
                    add(self.builds_failing.entry(*test).or_default(), at);
                }
                // Of all that a job skips, only the tests that have failed in it are asked about.
                for hash in tried.results().iter().flat_map(|its| &its.skipped) {
                    if let Some(builds) = self.builds_skipping.get_mut(hash) {
                        add(builds, at);
                    }
                }
            }
        }
    }

    /// `executions` come a job after another, and within a job a build after another.
    pub fn all(
        executions: Vec<Execution>,
        default_branch: Option<&str>,
        tests: &mut Tests,
    ) -> Vec<Self> {
        tests.add_those_with_whole_paths(&executions);
        let mut all: Vec<Self> = Vec::new();
        for execution in executions {
            let previous = all
                .last()
                .and_then(|series| series.tries.last())
                .map(|tried| &tried.execution);
            let previous = previous.filter(|last| {
                (&last.workflow, &last.job) == (&execution.workflow, &execution.job)
            });
            let is_same_build = previous
                .is_some_and(|last| (last.run_id, &last.sha) == (execution.run_id, &execution.sha));
            if previous.is_none() {
                all.push(Self {
                    workflow: execution.workflow.clone(),
                    ..Self::default()
                });
            }
            let position = all.len() - 1;
            let named = execution
                .results
                .iter()
                .flat_map(|results| &results.failures)
                .enumerate();
            let mut failures: Vec<_> = named
                .map(|(at, failure)| (tests.position_of(failure, position), at))
                .collect();
            failures.sort_unstable();
            failures.dedup_by_key(|(test, _)| *test);
            let series = &mut all[position];
            for (test, _) in &failures {
                series
                    .builds_skipping
                    .entry(tests.all[*test].hash.clone())
                    .or_default();
            }
            let at = series.tries.len();
            // A ledger that only other CI systems feed was never told its default branch.
            let is_default = default_branch.map_or(
                matches!(execution.branch.as_str(), "main" | "master"),
                |branch| branch == execution.branch,
            );
            match series.builds.last_mut() {
                Some(build) if is_same_build => build.tries.end = at + 1,
                _ => series.builds.push(Build {
                    tries: at..at + 1,
                    time: execution.time,
                    is_on_default: execution.is_push && is_default,
                }),
            }
            series.tries.push(Try {
                execution,
                failures,
                is_incident: false,
            });
        }
        all.iter_mut().for_each(Self::sort_and_index);
        all
    }
}
