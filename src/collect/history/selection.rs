//! Which logs of other changes are most likely to settle a verdict. Pure.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, VecDeque};

use crate::snapshot::{Branch, Job, JobId, Log, Origin, Outcome, Run, Sha, Snapshot, same_matrix};
use crate::verdict::{HistoryWanted, Need, failing_jobs};

/// Up to `limit` unread logs. The needs take turns to pick their best.
pub(super) fn best_logs(snapshot: &Snapshot, needs: &[Need], limit: usize) -> Vec<JobId> {
    let gates = gate_names(snapshot, needs);
    let mut turns: VecDeque<_> = needs
        .iter()
        .map(|need| ranked_logs(snapshot, need, &gates).into_iter())
        .collect();
    let mut chosen = Vec::new();
    while chosen.len() < limit
        && let Some(mut logs) = turns.pop_front()
    {
        if let Some(log) = logs.find(|log| !chosen.contains(log)) {
            chosen.push(log);
            turns.push_back(logs);
        }
    }
    chosen
}

/// The jobs that only mirror others here. Their logs elsewhere hold nothing either.
fn gate_names<'a>(snapshot: &'a Snapshot, needs: &[Need]) -> BTreeSet<&'a str> {
    failing_jobs(snapshot)
        .into_iter()
        .filter(|(_, job)| job.findings().is_some_and(|its| its.mirrors_other_jobs))
        .map(|(_, job)| job.name.as_str())
        .filter(|name| needs.iter().all(|need| need.job.name != *name))
        .collect()
}

/// Best first: what the ledger points to, then the job's own matrix, and one log of each change
/// before a second of any.
fn ranked_logs(snapshot: &Snapshot, need: &Need, gates: &BTreeSet<&str>) -> Vec<JobId> {
    let name = need.job.name.as_str();
    let mut tries = useful_tries(snapshot, need, gates);
    tries.sort_by_cached_key(|(run, job)| {
        Reverse((Promise::of(snapshot, run, job, name), job.order()))
    });
    let in_the_ledger = jobs_in_the_ledger(snapshot, need.job);
    let mut logs_of_change: BTreeMap<_, usize> = BTreeMap::new();
    let mut ranked = Vec::new();
    for (run, job) in tries {
        let earlier_logs = logs_of_change.entry(change_of(snapshot, run)).or_default();
        if let (Log::NotFetched, Some(id)) = (&job.log, job.id) {
            let is_likely = (in_the_ledger.contains(&id), same_matrix(&job.name, name));
            ranked.push(((Reverse(is_likely), *earlier_logs), id));
        }
        *earlier_logs += 1;
    }
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.into_iter().map(|(_, id)| id).collect()
}

/// The failed tries of other changes that could show what `need` asks.
fn useful_tries<'a>(
    snapshot: &'a Snapshot,
    need: &Need,
    gates: &BTreeSet<&str>,
) -> Vec<(&'a Run, &'a Job)> {
    let (Some(pipeline), true) = (need.run.pipeline_id(), need.wants_history()) else {
        return Vec::new();
    };
    let name = need.job.name.as_str();
    let mut runs = snapshot.runs_of(pipeline);
    let seeks_an_outage = need.history == HistoryWanted::AnOutage;
    if seeks_an_outage {
        let with_a_pass = runs
            .iter()
            .filter(|run| run.tries_of(name).any(Job::has_passed));
        let last_pass = with_a_pass.map(|run| run.created_at).max();
        runs.retain(|run| Some(run.created_at) > last_pass);
    }
    runs.retain(|run| !snapshot.is_own(run) && snapshot.history.trusts(run));
    let configured_gates = &snapshot.config().checks.gates;
    let mut tries = Vec::new();
    for run in runs {
        for job in run.failed_tries() {
            let is_a_gate =
                gates.contains(job.name.as_str()) || run.is_named_in(configured_gates, &job.name);
            if !is_a_gate && (!seeks_an_outage || same_matrix(&job.name, name)) {
                tries.push((run, job));
            }
        }
    }
    tries
}

/// The ledger knows which logs hold this very failure, though not whether they are independent.
fn jobs_in_the_ledger(snapshot: &Snapshot, job: &Job) -> BTreeSet<JobId> {
    let tests = job.findings().into_iter().flat_map(|its| &its.tests);
    tests
        .flat_map(|test| snapshot.recorded_elsewhere(test))
        .filter_map(|record| record.job_id)
        .collect()
}

/// All runs of somebody's branch are one change. On the base, each commit is one.
fn change_of<'a>(snapshot: &Snapshot, run: &'a Run) -> (Option<&'a Branch>, Option<&'a Sha>) {
    match snapshot.origin_of(run) {
        Origin::Other => (run.branch.as_ref(), None),
        _ => (run.branch.as_ref(), Some(&run.head_sha)),
    }
}

/// How likely a try's log is to settle a verdict. Greater is better, and the first field counts most.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Promise {
    /// A linter's log cannot hold a test's failure.
    is_same_matrix: bool,
    may_have_passed_later: bool,
    /// A real failure usually takes the other legs of its matrix with it.
    failed_alone: bool,
    is_on_a_shared_branch: bool,
    is_same_job: bool,
}

impl Promise {
    fn of(snapshot: &Snapshot, run: &Run, job: &Job, name: &str) -> Self {
        let listings = run.jobs.iter().filter(|other| other.name == job.name);
        let failed_listings = listings
            .filter(|its| its.outcome == Outcome::Failed)
            .count();
        let mut other_legs = run.failed_tries().filter(|other| other.name != job.name);
        Self {
            failed_alone: !other_legs.any(|other| same_matrix(&other.name, &job.name)),
            is_same_matrix: same_matrix(&job.name, name),
            // Every attempt lists the job, so with fewer failures than attempts one did not fail.
            may_have_passed_later: failed_listings < run.attempt() as usize,
            is_on_a_shared_branch: snapshot.origin_of(run) != Origin::Other,
            is_same_job: job.name == name,
        }
    }
}
