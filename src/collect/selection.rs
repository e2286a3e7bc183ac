//! Which logs of other changes are most likely to settle a verdict. Pure.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::logs::JobKey;
use crate::snapshot::{Job, Log, Origin, Outcome, Run, Snapshot, same_family};
use crate::verdict::{HistoryWanted, Question, failing_jobs};

/// Up to `limit` unread logs, shared evenly among the questions.
pub(super) fn history_logs(
    snapshot: &Snapshot,
    questions: &[Question],
    limit: usize,
) -> Vec<JobKey> {
    let is_asked_about = |name: &str| questions.iter().any(|question| question.job.name == name);
    let gates = failing_jobs(snapshot).into_iter().filter(|(_, job)| {
        job.findings()
            .is_some_and(|findings| findings.mirrors_other_jobs)
    });
    let gates: BTreeSet<&str> = gates
        .map(|(_, job)| job.name.as_str())
        .filter(|name| !is_asked_about(name))
        .collect();
    let mut queues: Vec<_> = questions
        .iter()
        .map(|question| candidates(snapshot, question, &gates).into_iter())
        .collect();
    let mut chosen = Vec::new();
    while !queues.is_empty() {
        queues.retain_mut(|queue| {
            let next = queue
                .find(|key| !chosen.contains(key))
                .filter(|_| chosen.len() < limit);
            next.map(|key| chosen.push(key)).is_some()
        });
    }
    chosen
}

/// Best first: one log of each place before a second of any.
fn candidates(snapshot: &Snapshot, question: &Question, gates: &BTreeSet<&str>) -> Vec<JobKey> {
    let Some(workflow) = question
        .run
        .workflow()
        .filter(|_| question.history > HistoryWanted::Nothing)
    else {
        return Vec::new();
    };
    let name = question.job.name.as_str();
    let wants_a_flake = question.history == HistoryWanted::AFlake;
    let passes_the_job = |run: &&Run| run.tries_of(name).any(|job| job.outcome == Outcome::Passed);
    let last_pass = snapshot
        .runs_of(workflow.id)
        .filter(passes_the_job)
        .map(|run| run.created_at)
        .max();
    let is_evidence = |run: &&Run| {
        !run.origin.is_own()
            && (!run.origin.is_fork() || snapshot.merged_fork_runs.contains(&run.key))
            && (wants_a_flake || Some(run.created_at) > last_pass)
    };
    let is_useful = |job: &&Job| {
        let is_a_gate =
            gates.contains(job.name.as_str()) || snapshot.config.checks.gates.contains(&job.name);
        !is_a_gate && (wants_a_flake || same_family(&job.name, name))
    };
    let runs = snapshot.runs_of(workflow.id).filter(is_evidence);
    let mut tries: Vec<(&Run, &Job)> = runs
        .flat_map(|run| {
            run.failed_tries()
                .filter(is_useful)
                .map(move |job| (run, job))
        })
        .collect();
    tries.sort_by_cached_key(|(run, job)| (promise(run, job, name), Reverse(job.order())));

    let mut taken_from: BTreeMap<(&Origin, Option<&str>), usize> = BTreeMap::new();
    // The ledger knows which logs hold this very failure, though not whether their changes are independent.
    let tests = question
        .job
        .findings()
        .into_iter()
        .flat_map(|findings| &findings.tests);
    let records = tests
        .filter_map(|test| snapshot.recorded.get(test.fingerprint.as_ref()?))
        .flatten();
    let in_the_ledger: BTreeSet<u64> = records.map(|record| record.job_id).collect();
    let mut ranked = Vec::new();
    for (run, job) in tries {
        let commit =
            Some(run.head_sha.as_str()).filter(|_| !matches!(run.origin, Origin::Other { .. }));
        let earlier_from_its_place = taken_from.entry((&run.origin, commit)).or_default();
        if job.log == Log::NotFetched {
            ranked.push((
                (
                    !in_the_ledger.contains(&job.id),
                    !same_family(&job.name, name),
                    *earlier_from_its_place,
                ),
                JobKey::of(run, job),
            ));
        }
        *earlier_from_its_place += 1;
    }
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.into_iter().map(|(_, key)| key).collect()
}

/// Least first. A linter's log cannot hold a test's failure, so the job's own matrix goes before everything else.
fn promise(run: &Run, job: &Job, name: &str) -> (bool, bool, bool, bool) {
    // Every attempt lists the job, so fewer failed listings than attempts mean that one did not fail.
    let failed_listings = run
        .jobs
        .iter()
        .filter(|other| other.name == job.name && other.outcome == Outcome::Failed)
        .count();
    let may_have_passed = failed_listings < run.attempt() as usize;
    (
        !same_family(&job.name, name),
        !may_have_passed,
        matches!(run.origin, Origin::Other { .. }),
        job.name != name,
    )
}
