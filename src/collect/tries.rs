//! Lists more of a run's jobs. A run can have hundreds, so only those that matter are asked for.

use std::collections::{BTreeMap, BTreeSet};

use futures::future::join_all;

use super::{Remote, convert, gap, version_of};
use crate::github::queries::checks::{self, SuiteRuns};
use crate::github::{Batch, GitHubError, Replies, Ticket};
use crate::report::Gap;
use crate::snapshot::{JobCoverage, Run, RunKey, Snapshot};

/// Small sections let a query that times out be split.
pub(super) const RUNS_A_SECTION: usize = 25;

pub(super) type JobsOfRuns = Vec<Option<SuiteRuns>>;

/// For each job's name, the runs in which all its tries are wanted.
#[derive(Default)]
pub(super) struct TriesWanted<'a>(BTreeMap<&'a str, BTreeMap<&'a RunKey, &'a Run>>);

/// The questions for [`TriesWanted`], each with the name that it is about.
pub(super) struct TriesAsked(Vec<(String, Ticket<JobsOfRuns>)>);

impl<'a> TriesWanted<'a> {
    pub fn add(&mut self, run: &'a Run, name: &'a str) {
        if !run.lists_all_tries_of(name) && !run.is_external() {
            self.0.entry(name).or_default().insert(&run.key, run);
        }
    }

    pub fn runs(&self) -> impl Iterator<Item = &'a Run> {
        self.0.values().flat_map(BTreeMap::values).copied()
    }

    pub fn ask(&self, remote: &Remote, batch: &mut Batch) -> TriesAsked {
        let mut tickets = Vec::new();
        if !remote.has_checks_api {
            return TriesAsked(tickets);
        }
        for (&name, runs) in &self.0 {
            let runs: Vec<&Run> = runs.values().copied().collect();
            for runs in runs.chunks(RUNS_A_SECTION) {
                let version = version_of(runs.iter().copied());
                let section = checks::tries(&suite_ids(runs), name).valid_while(version);
                tickets.push((name.to_owned(), batch.add(section)));
            }
        }
        TriesAsked(tickets)
    }
}

impl TriesAsked {
    /// Adds the answers, and gives the gaps that are left.
    pub fn add_to(self, snapshot: &mut Snapshot, replies: &mut Replies) -> Vec<Gap> {
        let mut gaps = Vec::new();
        for (name, ticket) in self.0 {
            match replies.take(ticket) {
                Ok(answer) => add_jobs(snapshot, answer, |listed| {
                    listed.names.insert(name.clone());
                }),
                Err(error) => {
                    gaps.push(gap("where the failing jobs passed", &error, "checks: read"))
                }
            }
        }
        gaps
    }
}

pub(super) fn suite_ids(runs: &[&Run]) -> Vec<String> {
    runs.iter().map(|run| run.key.to_string()).collect()
}

/// Adds jobs to their runs, and calls `mark_listed` for each run whose list was not cut short.
pub(super) fn add_jobs(
    snapshot: &mut Snapshot,
    answer: JobsOfRuns,
    mark_listed: impl Fn(&mut JobCoverage),
) {
    for SuiteRuns {
        id,
        check_runs,
        latest,
    } in answer.into_iter().flatten()
    {
        let Some(run) = snapshot.run_mut(&RunKey(id)) else {
            continue;
        };
        if check_runs.is_whole() {
            mark_listed(&mut run.listed);
        }
        let latest: Vec<_> = latest.into_iter().flat_map(|page| page.nodes).collect();
        let mut jobs = Vec::new();
        for check in check_runs.nodes {
            jobs.push(if latest.iter().any(|its| its.id == check.id) {
                convert::job_of_latest_check(check, run)
            } else {
                convert::job_of_check(check, run)
            });
        }
        run.add_jobs(jobs);
    }
}

/// Lists every job of these runs through the Actions API, at a request a run. The error is that of
/// one run that could not be listed.
pub(super) async fn list_by_rest(
    remote: &Remote<'_>,
    snapshot: &mut Snapshot,
    keys: &BTreeSet<RunKey>,
) -> Result<(), GitHubError> {
    let mut requests = Vec::new();
    for key in keys {
        if let Some(id) = snapshot.run(key).and_then(Run::id) {
            requests.push(async move { (key, remote.github.jobs(&remote.repo, id.0).await) });
        }
    }
    let ignored = snapshot.config().checks.ignore.clone();
    let mut outcome = Ok(());
    for (key, listed) in join_all(requests).await {
        match (listed, snapshot.run_mut(key)) {
            (Ok(listed), Some(run)) if !listed.is_truncated => {
                let jobs = listed.items.into_iter();
                run.jobs = jobs.map(convert::job_of_listing).collect();
                run.sum_up_jobs(&ignored);
                run.listed.everything = true;
            }
            (Ok(_), _) => outcome = Err(GitHubError::Rejected("a run has too many jobs".into())),
            (Err(error), _) => outcome = Err(error),
        }
    }
    outcome
}
