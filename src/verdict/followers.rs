//! A *follower* is red only because another job is: it was cancelled for that job's failure, it is
//! a gate that mirrors the rest, or it is a test reporter's check. A job that failed by itself is a
//! *root*.

use super::ending::Ending;
use super::reporters::is_a_report;
use crate::snapshot::{Event, Job, Run, Snapshot};

/// Its name alone never says so, but the configuration may.
pub(super) fn is_follower(snapshot: &Snapshot, run: &Run, job: &Job) -> bool {
    was_cancelled(run, job)
        || is_a_report(job)
        || job.findings().is_some_and(|its| its.mirrors_other_jobs)
        || run.is_named_in(&snapshot.config().checks.gates, &job.name)
}

/// Whether a red job is a root that nobody stopped.
pub(crate) fn failed_by_itself(snapshot: &Snapshot, run: &Run, job: &Job) -> bool {
    let ending = Ending::of(job);
    (ending.is_its_own() || ending == Ending::NoRunner) && !is_follower(snapshot, run, job)
}

/// Whether another job's failure cancelled it: by fail-fast, or because a run in the merge queue
/// stops at its first failure.
pub(super) fn was_cancelled(run: &Run, job: &Job) -> bool {
    match Ending::of(job) {
        Ending::FailFast => true,
        Ending::Cancelled | Ending::Superseded => {
            run.event().is_some_and(Event::is_merge_queue) && run.failed_tries().next().is_some()
        }
        _ => false,
    }
}
