//! What would narrow each breakage down.

use jiff::Timestamp;

use super::Breakage;
use crate::snapshot::{JobId, PipelineId, RunKey, Sha, Snapshot};
use crate::verdict::change::ChangedFiles;
use crate::verdict::checks::failing_jobs;
use crate::verdict::entry::judge_failures;
use crate::verdict::evidence::{FailedJob, Sightings};
use crate::verdict::failure::Failure;
use crate::verdict::followers::is_follower;

/// Of the files that a failure names, those whose changes are looked up.
const MAX_FILES: usize = 4;

pub(crate) struct CulpritWanted {
    pub pipeline: PipelineId,
    pub job: String,
    /// The runs in which the job's tries are to be listed.
    pub unlisted: Vec<RunKey>,
    pub logs: Vec<JobId>,
    /// The breakage goes on past the oldest run that is listed.
    pub needs_older_runs: bool,
    /// When it was seen. Any run after that may show its fix.
    pub seen_at: Timestamp,
    /// The first red commit, if the commits up to it are not all known.
    pub suspects_up_to: Option<Sha>,
    pub files: Vec<String>,
}

pub(crate) fn culprits_wanted(snapshot: &Snapshot) -> Vec<CulpritWanted> {
    let sightings = Sightings::in_snapshot(snapshot);
    let changed = ChangedFiles::of(&snapshot.subject);
    let mut wanted = Vec::new();
    for (run, job) in failing_jobs(snapshot) {
        if !is_follower(snapshot, run, job) {
            let failed_job = FailedJob::new(snapshot, &sightings, &changed, run, job);
            wanted.extend(wanted_for(&failed_job));
        }
    }
    wanted
}

fn wanted_for<'a>(failed_job: &'a FailedJob<'a>) -> Option<CulpritWanted> {
    let failures = judge_failures(failed_job, Failure::all_in(failed_job.job));
    let worst = failures.first()?;
    let breakage = Breakage::of(&worst.evidence, &worst.ruling)?;
    let (start, end) = (&breakage.start, &breakage.end);
    let (_, has_all_suspects) = breakage.suspects(&failed_job.snapshot.history);
    let files = worst.evidence.site.files.iter().take(MAX_FILES);
    Some(CulpritWanted {
        pipeline: failed_job.run.pipeline_id()?.clone(),
        job: breakage.job.to_owned(),
        unlisted: [start.unlisted.as_slice(), &end.unlisted].concat(),
        logs: [start.next_logs(), end.next_logs()].concat(),
        needs_older_runs: start.runs_out(),
        seen_at: breakage.seen_at,
        suspects_up_to: (start.green.is_some() && !has_all_suspects).then(|| start.red.clone()),
        files: files.cloned().collect(),
    })
}
