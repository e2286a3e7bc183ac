//! How far back a commit's change reaches. A push of several commits has one run, and a nightly run
//! tests a whole day's, so its own diff is often not all that could have broken a job.

use super::change::ChangedFiles;
use super::checks::failing_jobs;
use super::evidence::{FailedJob, Sightings};
use crate::snapshot::{BaseCommit, Outcome, Sha, Snapshot};

/// The oldest of the commits at which a failing job last passed. One that failed in between may have
/// stopped before it tested anything. `None` if that is not known of one.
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
        let has_passed = |commit: &&BaseCommit| match commit.result_of(&job.name) {
            Some(result) => result.has_passed(),
            // Only the jobs of the nearest commits are listed.
            None => commit.runs.iter().any(|other| {
                other.event() == run.event()
                    && other.outcome == Outcome::Passed
                    && !other.lists_all_tries_of(&job.name)
            }),
        };
        last_runs.extend(before.iter().rfind(has_passed)?.runs.first().copied());
    }
    let oldest = last_runs.into_iter().min_by_key(|run| run.order());
    let oldest = oldest.map(|run| &run.head_sha);
    oldest.or(snapshot.subject.branched_from.as_ref()).cloned()
}
