//! A new advisory or toolchain breaks every change at once. It still blocks, but it is not this author's to fix.

use crate::report::{Action, Cause, SignalKind, Strength};
use crate::snapshot::Outcome;
use crate::verdict::case::Trial;
use crate::verdict::evidence::{Place, independent_pair};
use crate::verdict::ruling::Ruling;

/// `ruling`, with the environment as its cause if unrelated changes fail identically and nothing has passed since.
pub(super) fn reassign(trial: &Trial, ruling: Ruling) -> Ruling {
    let (case, snapshot) = (trial.case, trial.case.snapshot);
    if trial.objections.touched_file.is_some() || !snapshot.pull.files.complete {
        return ruling;
    }
    let tries = case
        .other_runs()
        .flat_map(|run| run.tries_of(&case.job.name));
    let last_job_pass = tries
        .filter(|job| job.outcome == Outcome::Passed)
        .filter_map(|job| job.started_at)
        .max();
    // A green run whose jobs were not listed may have passed the job.
    let unlisted = case
        .other_runs()
        .filter(|run| run.outcome == Outcome::Passed && !run.names_listed.contains(&case.job.name));
    let last_pass = unlisted.map(|run| run.created_at).max().max(last_job_pass);
    let since = case
        .index
        .sightings(trial.failure.fingerprint())
        .iter()
        .filter(|seen| !seen.was_retried && seen.job.started_at > last_pass);
    let placed = since.filter_map(|seen| Some((Place::of(snapshot, seen.run)?, *seen)));
    let Some([first, second]) = independent_pair(snapshot, &trial.failure, placed) else {
        return ruling;
    };
    let reason =
        "Unrelated changes fail in the same way, so something outside the repository has changed."
            .to_owned();
    let detail = format!(
        "{} and {} fail identically, and the job has not passed since",
        first.0, second.0
    );
    let ruling = Ruling {
        cause: Cause::Environment,
        action: Action::FixSeparately,
        reason,
        ..ruling
    };
    ruling.with(
        SignalKind::BrokenEverywhere,
        Strength::None,
        detail,
        [first.1.job, second.1.job],
    )
}
