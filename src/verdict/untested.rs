//! How far back a commit's change reaches. A push of several commits has one run, and a nightly run
//! tests a whole day's, so its own diff is often not all that could have broken a job.

use super::change::ChangedFiles;
use super::checks::failing_jobs;
use super::evidence::{FailedJob, Sightings};
use crate::snapshot::{BaseCommit, Event, Sha, Snapshot};

/// The oldest of the commits at which a failing job last ran. `None` if that is not known of one.
pub(crate) fn changed_since(snapshot: &Snapshot) -> Option<Sha> {
    let (sightings, changed) = (Sightings::default(), ChangedFiles::of(&snapshot.subject));
    let mut last_runs = Vec::new();
    for (run, job) in failing_jobs(snapshot) {
        let failed_job = FailedJob::new(snapshot, &sightings, &changed, run, job);
        let Some(branch) = &failed_job.base.branch else {
            continue;
        };
        if failed_job.pass_before_its_schedule().is_some() {
            continue;
        }
        let before = &branch.commits[..branch.position_of_the_subject().unwrap_or(0)];
        let has_a_run_like_it = |commit: &&BaseCommit| {
            let mut others = commit.runs.iter();
            others.any(|other| other.event() == run.event() && other.outcome.is_a_result())
        };
        let last = before
            .iter()
            .rfind(|commit| commit.result_of(&job.name).is_some())
            .or_else(|| before.iter().rfind(has_a_run_like_it));
        match last {
            Some(commit) => last_runs.extend(commit.runs.first().copied()),
            // A push's first run may be that of a new workflow.
            None if run.event().is_some_and(Event::is_push) => {}
            None => return None,
        }
    }
    let oldest = last_runs.into_iter().min_by_key(|run| run.order());
    let oldest = oldest.map(|run| &run.head_sha);
    oldest.or(snapshot.subject.branched_from.as_ref()).cloned()
}
