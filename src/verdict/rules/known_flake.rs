//! The very same failure has come and gone on other code.

use crate::report::{Action, Cause, Classification, Confidence, SignalKind, Strength};
use crate::snapshot::{Job, Outcome};
use crate::text::count;
use crate::verdict::case::Trial;
use crate::verdict::evidence::{Place, Sighting, independent_pair, is_part_of_a_breakage};
use crate::verdict::ruling::Ruling;

type Seen<'a> = (Place<'a>, Sighting<'a>);

pub(super) fn rule(trial: &Trial) -> Option<Ruling> {
    let (case, snapshot) = (trial.case, trial.case.snapshot);
    let sightings = case
        .index
        .sightings(trial.failure.fingerprint())
        .iter()
        .filter(|_| trial.failure.is_readable());
    let mut seen: Vec<Seen> = sightings
        .filter_map(|seen| Some((Place::of(snapshot, seen.run)?, *seen)))
        .collect();
    seen.dedup_by_key(|(_, seen)| seen.job.id);
    let (proof, jobs) =
        failed_then_passed(trial, &seen).or_else(|| failed_in_two_places(trial, &seen))?;

    let read = snapshot
        .runs
        .iter()
        .filter(|run| !run.origin.is_own())
        .flat_map(|run| &run.jobs)
        .filter_map(Job::findings)
        .count();
    let (logs, runs) = (
        count(read, "log"),
        count(case.runs_elsewhere().count(), "other run"),
    );
    let detail = format!(
        "the same failure is in {} of {logs} read from {runs}; {proof}",
        seen.len()
    );
    let is_deep = snapshot.deep && trial.failure.test().is_some();
    let (kind, strength) = if is_deep {
        (SignalKind::TestRecurrence, Strength::VeryHigh)
    } else {
        (SignalKind::CheckRecurrence, Strength::High)
    };
    let reason = "It is a known flake: the same failure comes and goes on other changes.";
    Some(
        Ruling::new(
            Classification::Flaky,
            Confidence::High,
            Cause::FlakyTest,
            Action::Rerun,
            reason,
        )
        .with(kind, strength, detail, jobs),
    )
}

fn failed_then_passed<'a>(trial: &Trial, seen: &[Seen<'a>]) -> Option<(String, Vec<&'a Job>)> {
    seen.iter()
        .rev()
        .filter(|_| trial.objections.allow_a_pass_elsewhere())
        .find_map(|(place, seen)| {
            if seen.was_retried {
                return Some((format!("passed on a retry in {place}"), vec![seen.job]));
            }
            // A pass that came first says only that something broke in between.
            let pass = seen
                .run
                .pass_of(seen.job)
                .filter(|pass| pass.started_at > seen.job.started_at)?;
            Some((
                format!("passed on a rerun in {place}"),
                vec![seen.job, pass],
            ))
        })
}

fn failed_in_two_places<'a>(
    trial: &Trial<'a>,
    seen: &[Seen<'a>],
) -> Option<(String, Vec<&'a Job>)> {
    let case = trial.case;
    let history = case
        .base
        .history
        .as_ref()
        .filter(|_| trial.objections.allow_recurrence())?;
    let sporadic = seen
        .iter()
        .filter(|(_, seen)| !is_part_of_a_breakage(history, case.index, &trial.failure, *seen));
    let [first, second] = independent_pair(case.snapshot, &trial.failure, sporadic.copied())?;
    // Without a later pass, two failures are just as well the start of an outage.
    let tries = case
        .runs_elsewhere()
        .filter(|run| !run.origin.is_fork())
        .flat_map(|run| run.tries_of(&case.job.name));
    let pass = tries
        .filter(|job| job.outcome == Outcome::Passed && job.started_at > first.1.job.started_at)
        .last()?;
    Some((
        format!(
            "failed in {} and {}, and the job has passed since",
            first.0, second.0
        ),
        vec![first.1.job, second.1.job, pass],
    ))
}
