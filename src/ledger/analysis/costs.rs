//! What flakes have cost: the runs that they turned red, and the jobs that failed and then passed.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use jiff::Timestamp;

use super::View;
use super::series::{Series, Try};
use crate::ledger::record::Execution;
use crate::report::{FlakyJob, Totals};

const MAX_SYMPTOMS: usize = 5;

/// A workflow run, or all that another CI system reported of one commit.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum RunName {
    Workflow(u64),
    Commit(String),
}

pub(super) struct CountedRun {
    pub name: RunName,
    pub time: Timestamp,
    pub is_red: bool,
    pub is_of_a_fork: bool,
}

/// For each try, by the positions of its series and of itself: how many of its failures are flips.
pub(super) type Flipped = HashMap<(usize, usize), usize>;

#[derive(Default)]
struct RedTries {
    seconds_lost: u64,
    has_a_flake: bool,
    has_another_failure: bool,
}

#[derive(Default)]
struct JobCost<'a> {
    flips: usize,
    flips_without_a_test: usize,
    seconds: u64,
    symptoms: BTreeMap<&'a String, usize>,
    newest: Option<&'a Try>,
}

pub(super) struct Costs<'a> {
    by_run: HashMap<RunName, RedTries>,
    by_job: BTreeMap<&'a String, JobCost<'a>>,
}

impl RunName {
    fn of(execution: &Execution) -> Self {
        match execution.run_id {
            0 => Self::Commit(execution.sha.clone()),
            id => Self::Workflow(id),
        }
    }
}

impl<'a> Costs<'a> {
    pub fn of(all: &'a [Series], flipped: &Flipped, view: &View) -> Self {
        let mut costs = Self {
            by_run: HashMap::new(),
            by_job: BTreeMap::new(),
        };
        for (position, series) in all.iter().enumerate() {
            for build in &series.builds {
                let tries = &series.tries[build.tries.clone()];
                let last_pass = tries.iter().rposition(|tried| !tried.has_failed());
                for (at, tried) in tries.iter().enumerate().filter(|(_, its)| its.has_failed()) {
                    let flips = flipped.get(&(position, build.tries.start + at)).copied();
                    costs.add_red_try(
                        tried,
                        Some(at) < last_pass || failed_only_in_flips(tried, flips),
                    );
                }
                let before_the_pass = tries[..last_pass.unwrap_or(0)].iter();
                let failed: Vec<&Try> =
                    before_the_pass.filter(|tried| tried.has_failed()).collect();
                if view.covers(build.time) {
                    costs.add_flip_of_a_job(&failed);
                }
            }
        }
        costs
    }

    fn add_red_try(&mut self, tried: &Try, is_a_flake: bool) {
        let run = self
            .by_run
            .entry(RunName::of(&tried.execution))
            .or_default();
        run.has_a_flake |= is_a_flake;
        run.has_another_failure |= !is_a_flake;
        if is_a_flake {
            run.seconds_lost += seconds_of(tried);
        }
    }

    fn add_flip_of_a_job(&mut self, failed: &[&'a Try]) {
        let Some(&last) = failed.last() else { return };
        let job = self.by_job.entry(&last.execution.job).or_default();
        let results = || failed.iter().filter_map(|tried| tried.results());
        job.flips += 1;
        job.flips_without_a_test += usize::from(
            results()
                .flat_map(|its| &its.failures)
                .all(|its| !its.fails_its_job()),
        );
        job.seconds += failed.iter().map(|tried| seconds_of(tried)).sum::<u64>();
        for symptom in results()
            .flat_map(|its| &its.symptoms)
            .collect::<HashSet<_>>()
        {
            *job.symptoms.entry(symptom).or_default() += 1;
        }
        if job
            .newest
            .is_none_or(|its| its.execution.time < last.execution.time)
        {
            job.newest = Some(last);
        }
    }

    pub fn totals<'r>(&self, runs: impl IntoIterator<Item = &'r CountedRun>) -> Totals {
        let (mut totals, mut seconds) = (Totals::default(), 0);
        for run in runs {
            let red = self.by_run.get(&run.name);
            totals.runs += 1;
            totals.red_runs += usize::from(run.is_red || red.is_some());
            totals.runs_red_by_flakes +=
                usize::from(red.is_some_and(|its| its.has_a_flake && !its.has_another_failure));
            seconds += red.map_or(0, |its| its.seconds_lost);
        }
        Totals {
            minutes_lost: seconds.div_ceil(60),
            ..totals
        }
    }

    /// Costliest first.
    pub fn jobs(&self) -> Vec<FlakyJob> {
        let mut jobs = Vec::new();
        for (name, cost) in &self.by_job {
            let mut symptoms: Vec<_> = cost.symptoms.iter().collect();
            symptoms.sort_by_key(|(_, times)| Reverse(**times));
            jobs.push(FlakyJob {
                name: (*name).clone(),
                flips: cost.flips,
                flips_without_a_test: cost.flips_without_a_test,
                minutes_lost: cost.seconds.div_ceil(60),
                symptoms: symptoms
                    .iter()
                    .take(MAX_SYMPTOMS)
                    .map(|(words, _)| (**words).clone())
                    .collect(),
                url: cost.newest.and_then(Try::url),
            });
        }
        jobs.sort_by_key(|job| Reverse((job.minutes_lost, job.flips)));
        jobs
    }
}

/// As where a test failed alone between two passing commits, and nobody reran the job.
fn failed_only_in_flips(tried: &Try, flips: Option<usize>) -> bool {
    flips == Some(tried.failures.len()) && tried.results().is_some_and(|its| !its.is_partial)
}

fn seconds_of(tried: &Try) -> u64 {
    tried.results().map_or(0, |its| its.seconds.into())
}
