//! What one commit of the base says of a failure.

use crate::snapshot::{BaseCommit, Event, Job, JobId, Log, Outcome, Run, RunKey, same_matrix};
use crate::verdict::failure::Failure;
use crate::verdict::proof::WholeJob;

#[derive(Debug, PartialEq)]
pub(super) enum Standing {
    /// It fails in this way.
    Red,
    /// It does so in a scheduled or manual run, and had passed before.
    TurnedRed,
    /// The job ran, and did not fail in this way.
    Green,
    /// The job did not run, stopped too early, or left no log.
    Untested,
    /// The job's tries in these runs would tell.
    Unlisted(Vec<RunKey>),
    /// These logs would tell.
    Unread(Vec<JobId>),
}

impl Standing {
    /// `name` is that of the job, and `event` is what started the run in which it has the failure.
    /// Runs for other events may test other things, so they count only where there is none for that.
    pub fn of(all: &BaseCommit, name: &str, event: &Event, failure: &Failure) -> Self {
        let alike = all.only_for(event);
        let commit = if alike.runs.is_empty() { all } else { &alike };
        let unlisted = all.runs.iter().filter(|run| may_hide_a_try(run, name));
        let unlisted: Vec<RunKey> = unlisted.map(|run| run.key.clone()).collect();
        if !unlisted.is_empty() {
            return Self::Unlisted(unlisted);
        }
        let failed = commit.lasting_failures();
        let red = match failure.fingerprint() {
            Some(_) => failed.iter().copied().rfind(|job| shows(job, failure)),
            // Nothing can be compared with it, so any failure of the job counts.
            None => tries(commit, name)
                .next_back()
                .filter(|job| job.has_failed()),
        };
        if let Some(red) = red {
            let passes = |commit| tries(commit, &red.name).filter(|job| job.has_passed());
            let is_a_repeat = event.is_schedule() || event.is_manual();
            return if passes(commit).any(|pass| pass.started_at > red.started_at) {
                Self::Green
            } else if is_a_repeat && passes(all).any(|pass| pass.started_at < red.started_at) {
                Self::TurnedRed
            } else {
                Self::Red
            };
        }
        if let Some(logs) = unread_logs(&failed, name).filter(|_| failure.fingerprint().is_some()) {
            return Self::Unread(logs);
        }
        match commit.result_of(name) {
            Some(job) if job.has_passed() || got_past(job, failure) => Self::Green,
            _ => Self::Untested,
        }
    }
}

/// Whether the job's log has this very failure.
pub(super) fn shows(job: &Job, failure: &Failure) -> bool {
    let mut failures = Failure::in_log(job).into_iter();
    failures.any(|its| its.fingerprint().is_some() && its.fingerprint() == failure.fingerprint())
}

fn tries<'a>(commit: &BaseCommit<'a>, name: &str) -> impl DoubleEndedIterator<Item = &'a Job> {
    commit.runs.iter().flat_map(move |run| run.tries_of(name))
}

fn may_hide_a_try(run: &Run, name: &str) -> bool {
    let has_its_only_try = run.attempt() == 1 && run.tries_of(name).next().is_some();
    let has_no_jobs = matches!(run.outcome, Outcome::Skipped | Outcome::FailedToStart);
    !run.lists_all_tries_of(name) && !has_its_only_try && !has_no_jobs
}

/// The job's own, or else those of its matrix, since tests move between shards.
fn unread_logs(failed: &[&Job], name: &str) -> Option<Vec<JobId>> {
    let unread = |is_wanted: &dyn Fn(&str) -> bool| -> Vec<JobId> {
        let jobs = failed.iter().filter(|job| job.log == Log::NotFetched);
        jobs.filter(|job| is_wanted(&job.name))
            .filter_map(|job| job.id)
            .collect()
    };
    [
        unread(&|its| its == name),
        unread(&|its| same_matrix(its, name)),
    ]
    .into_iter()
    .find(|logs| !logs.is_empty())
}

/// Whether a job that failed in another way came far enough to have failed in this one.
fn got_past(job: &Job, failure: &Failure) -> bool {
    let others = Failure::all_in(job);
    let shows_how_far = |other: &Failure| match failure.test() {
        // The same test can fail sooner, with another error.
        Some(test) => other
            .test()
            .is_some_and(|its| its.name != test.name && !its.does_not_build),
        None => other.fingerprint().is_some() && !other.is_infrastructure(),
    };
    WholeJob::prove(job).is_ok() && others.iter().all(shows_how_far)
}
