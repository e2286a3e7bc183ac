//! One job's tries in order, and the tests that have failed in any job.

use std::collections::HashMap;
use std::ops::Range;

use crate::extract::comparable_name;
use crate::ledger::record::{Execution, Failure, Results, name_hash};
use crate::text::is_same_file;

pub(super) struct Test {
    pub name: String,
    pub file: Option<String>,
    pub scope: Option<String>,
    pub runner: String,
    pub hash: String,
    /// The positions of the series in which it has failed.
    pub series: Vec<usize>,
}

#[derive(Default)]
pub(super) struct Tests {
    pub all: Vec<Test>,
    by_name: HashMap<String, Vec<usize>>,
    /// Masking a name takes a dozen regexes, and most names come up again and again.
    comparable: HashMap<String, String>,
}

impl Tests {
    /// A log and a report spell a test's place differently, and some of its failures name none.
    fn position_of(&mut self, failure: &Failure, series: usize) -> usize {
        let agree = |a: &Option<String>, b: &Option<String>| {
            a.as_ref().zip(b.as_ref()).map(|(a, b)| is_same_file(a, b))
        };
        let name = self
            .comparable
            .entry(failure.name.clone())
            .or_insert_with(|| comparable_name(&failure.name));
        let namesakes = self.by_name.entry(name.clone()).or_default();
        let is_it = |test: &Test| {
            agree(&test.scope, &failure.scope)
                .or(agree(&test.file, &failure.file))
                .unwrap_or(true)
        };
        let position = namesakes
            .iter()
            .copied()
            .find(|&at| is_it(&self.all[at]))
            .unwrap_or_else(|| {
                let (name, runner) = (failure.name.clone(), failure.runner.clone());
                namesakes.push(self.all.len());
                self.all.push(Test {
                    hash: name_hash(&name),
                    name,
                    file: None,
                    scope: None,
                    runner,
                    series: Vec::new(),
                });
                self.all.len() - 1
            });
        let test = &mut self.all[position];
        for (known, seen) in [
            (&mut test.file, &failure.file),
            (&mut test.scope, &failure.scope),
        ] {
            if seen.as_ref().map(String::len) > known.as_ref().map(String::len) {
                known.clone_from(seen);
            }
        }
        if test.series.last() != Some(&series) {
            test.series.push(series);
        }
        position
    }
}

pub(super) struct Try {
    pub execution: Execution,
    /// Each failing test's position, and that of its failure in the results. Sorted.
    pub failures: Vec<(usize, usize)>,
    pub is_incident: bool,
}

/// What a test did in one try.
pub(super) enum Seen<'a> {
    Passed,
    Failed(&'a Failure),
    /// It was skipped, or may not have run.
    Nothing,
}

impl Try {
    pub fn results(&self) -> Option<&Results> {
        self.execution.results.as_ref()
    }

    pub fn url(&self) -> Option<String> {
        self.results()?.url.clone()
    }

    /// `tests_run` is the size of a run that surely reached the test.
    pub fn seen(&self, position: usize, test: &Test, tests_run: Option<usize>) -> Seen<'_> {
        let Some(results) = self.results() else {
            return Seen::Passed;
        };
        if self.is_incident {
            return Seen::Nothing;
        }
        if let Ok(found) = self
            .failures
            .binary_search_by_key(&position, |(test, _)| *test)
        {
            return Seen::Failed(&results.failures[self.failures[found].1]);
        }
        // A runner that stops at its first failure runs fewer tests.
        let is_shorter = results
            .tests_run
            .zip(tests_run)
            .is_some_and(|(this, whole)| this < whole);
        let lasting = || {
            results
                .failures
                .iter()
                .filter(|failure| !failure.passed_on_retry)
        };
        // Another runner is another step, and a failed step ends the job.
        let is_other_step = lasting().all(|failure| failure.runner != test.runner);
        let may_have_stopped = (is_shorter || is_other_step) && lasting().next().is_some();
        if results.is_partial || may_have_stopped || results.skipped.contains(&test.hash) {
            Seen::Nothing
        } else {
            Seen::Passed
        }
    }
}

/// The tries of one job on the same code: the attempts of a run.
pub(super) struct Build {
    pub tries: Range<usize>,
    /// It tested a commit of the default branch.
    pub is_on_default: bool,
}

pub(super) struct Series {
    pub tries: Vec<Try>,
    /// Oldest first.
    pub builds: Vec<Build>,
}

impl Series {
    /// `executions` come a job after another, and within a job a build after another.
    pub fn all(
        executions: Vec<Execution>,
        default_branch: Option<&str>,
        tests: &mut Tests,
    ) -> Vec<Self> {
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
                    tries: Vec::new(),
                    builds: Vec::new(),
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
            let at = series.tries.len();
            // A ledger that only other CI systems feed was never told its default branch.
            let is_default = default_branch.map_or(
                matches!(execution.branch.as_str(), "main" | "master"),
                |branch| branch == execution.branch,
            );
            match series.builds.last_mut().filter(|_| is_same_build) {
                Some(build) => build.tries.end = at + 1,
                None => series.builds.push(Build {
                    tries: at..at + 1,
                    is_on_default: execution.is_push && is_default,
                }),
            }
            series.tries.push(Try {
                execution,
                failures,
                is_incident: false,
            });
        }
        for Self { tries, builds } in &mut all {
            builds.sort_by_key(|build| tries[build.tries.start].execution.time);
        }
        all
    }
}
