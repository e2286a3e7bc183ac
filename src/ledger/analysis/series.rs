//! One job's tries in order, and the tests that have failed in any job.

use std::collections::HashMap;
use std::ops::Range;

use crate::extract::{RedTry, comparable_name};
use crate::ledger::record::{Execution, Failure, Results, name_hash};
use crate::text::is_same_file;

pub(super) struct Test {
    pub name: String,
    pub file: Option<String>,
    pub scope: Option<String>,
    /// `file` is known to be from the repository's root.
    has_whole_path: bool,
    pub runner: String,
    pub hash: String,
    /// The positions of the series in which it has failed.
    pub series: Vec<usize>,
}

impl Test {
    /// The scopes decide where both are known, and then the files. A place that is unknown fits.
    fn may_be_at_place_of(&self, failure: &Failure) -> bool {
        if self.has_whole_path && failure.working_directory.is_some() {
            return self.file == failure.file;
        }
        match (&self.scope, &failure.scope, &self.file, &failure.file) {
            (Some(ours), Some(its), _, _) | (_, _, Some(ours), Some(its)) => {
                is_same_file(ours, its)
            }
            _ => true,
        }
    }
}

#[derive(Default)]
pub(super) struct Tests {
    pub all: Vec<Test>,
    by_name: HashMap<String, Vec<usize>>,
    /// Masking a name takes a dozen regexes, and most names come up again and again.
    comparable: HashMap<String, String>,
}

impl Tests {
    /// They come first, so that a path from some folder joins the right one of two namesakes.
    fn add_those_with_whole_paths(&mut self, executions: &[Execution]) {
        let jobs = executions.chunk_by(|a, b| (&a.workflow, &a.job) == (&b.workflow, &b.job));
        for (series, tries) in jobs.enumerate() {
            let results = tries.iter().flat_map(|execution| &execution.results);
            for failure in results.flat_map(|results| &results.failures) {
                if failure.working_directory.is_some() {
                    self.position_of(failure, series);
                }
            }
        }
    }

    /// A log and a report spell a test's place differently, and some of its failures name none.
    fn position_of(&mut self, failure: &Failure, series: usize) -> usize {
        let name = self
            .comparable
            .entry(failure.name.clone())
            .or_insert_with(|| comparable_name(&failure.name));
        let namesakes = self.by_name.entry(name.clone()).or_default();
        let position = best_fit(&self.all, namesakes, failure, series).unwrap_or_else(|| {
            let (name, runner) = (failure.name.clone(), failure.runner.clone());
            namesakes.push(self.all.len());
            self.all.push(Test {
                hash: name_hash(&name),
                name,
                file: failure.file.clone(),
                scope: None,
                has_whole_path: failure.working_directory.is_some(),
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
            if !test.has_whole_path
                && seen.as_ref().map(String::len) > known.as_ref().map(String::len)
            {
                known.clone_from(seen);
            }
        }
        if let Err(at) = test.series.binary_search(&series) {
            test.series.insert(at, series);
        }
        position
    }
}

/// The test among `namesakes` that a failure is of. Where several fit, it is the one that has
/// failed in this job. No guess is made between tests that are known to be in different folders.
fn best_fit(all: &[Test], namesakes: &[usize], failure: &Failure, series: usize) -> Option<usize> {
    let mut fitting = namesakes.to_vec();
    fitting.retain(|&at| all[at].may_be_at_place_of(failure));
    if fitting.iter().any(|&at| all[at].series.contains(&series)) {
        fitting.retain(|&at| all[at].series.contains(&series));
    }
    if fitting.iter().filter(|&&at| all[at].has_whole_path).count() > 1 {
        fitting.retain(|&at| !all[at].has_whole_path);
    }
    fitting.first().copied()
}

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
        let Some(results) = self.results() else {
            return true;
        };
        if self.is_incident
            || self.failure_of(position).is_some()
            || results.skipped.contains(&test.hash)
        {
            return false;
        }
        let mut failing_runners = results
            .failures
            .iter()
            .filter(|failure| !failure.passed_on_retry)
            .map(|failure| failure.runner.as_str())
            .peekable();
        if failing_runners.peek().is_none() {
            return !results.is_partial;
        }
        let red = RedTry {
            failed_only_in_tests: !results.is_partial,
            tests_run: results.tests_run,
            failing_runners,
        };
        red.passed_test_of(&test.runner, tests_run)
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
    /// The oldest try in which the test at `position` failed.
    pub fn first_failure_of(&self, position: usize) -> Option<&Try> {
        self.builds
            .iter()
            .flat_map(|build| &self.tries[build.tries.clone()])
            .find(|tried| tried.failure_of(position).is_some())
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
            match series.builds.last_mut() {
                Some(build) if is_same_build => build.tries.end = at + 1,
                _ => series.builds.push(Build {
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
