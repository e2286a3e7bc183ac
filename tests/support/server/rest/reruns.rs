//! Rerunning a run's failed jobs. They stay running until a test finishes them.

use serde_json::json;

use super::{Call, Response};
use crate::support::world::{DAY, running};

pub(super) fn failed_jobs(call: &mut Call) -> Option<Response> {
    let (suite, run) = call
        .world
        .runs()
        .find(|(_, run)| Some(run.id) == call.id())?;
    let failed = suite.latest().filter(|check| {
        matches!(
            check.job.conclusion,
            Some("failure" | "timed_out" | "cancelled")
        )
    });
    let jobs: Vec<_> = failed.map(|check| running(&check.job.name)).collect();
    let refusals = [
        (
            suite.conclusion().is_none(),
            "This workflow is already running",
        ),
        (
            suite.created_at() < call.world.time(30 * DAY),
            "Unable to retry this workflow run because it was created over a month ago",
        ),
        (jobs.is_empty(), "This workflow run cannot be retried"),
    ];
    if let Some((_, message)) = refusals.into_iter().find(|(applies, _)| *applies) {
        return Some(Response::error(403, message));
    }
    let id = run.id;
    call.world.run(id).rerun(jobs);
    Some(Response::json(201, &json!({})))
}
