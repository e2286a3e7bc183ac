//! A *follower* is red only because another job is: fail-fast cancelled it, or it is a gate that
//! mirrors the rest. A job that failed by itself is a *root*.

use super::ending::Ending;
use crate::snapshot::{Job, Run, Snapshot};

/// Its name alone never says so, but the configuration may.
pub(super) fn is_follower(snapshot: &Snapshot, run: &Run, job: &Job) -> bool {
    was_cancelled(job)
        || job.findings().is_some_and(|its| its.mirrors_other_jobs)
        || run.is_named_in(&snapshot.config().checks.gates, &job.name)
}

pub(super) fn was_cancelled(job: &Job) -> bool {
    Ending::of(job) == Ending::FailFast
}
