//! The runner, a download or the disk failed.

use crate::report::{Action, Cause, Classification, Confidence, SignalKind, Strength};
use crate::snapshot::{Job, Origin, Outcome, Run};
use crate::verdict::case::{Case, Trial};
use crate::verdict::failure::Failure;
use crate::verdict::ruling::Ruling;

/// By then it may well be the change that fills the disk or names a dead host.
const TIMES_TO_DOUBT: usize = 3;

pub(super) fn rule(trial: &Trial) -> Option<Ruling> {
    let trouble = match &trial.failure {
        failure if !failure.is_infrastructure() => return None,
        Failure::Machine(words) => (*words).to_owned(),
        failure => failure
            .symptom()
            .map_or("a download or the machine failed".to_owned(), |symptom| {
                symptom.description.clone()
            }),
    };
    let case = trial.case;
    let ruling = match times_running(case) {
        Some(times) if times < TIMES_TO_DOUBT => {
            let reason = "The infrastructure failed, not the code.";
            Ruling::new(
                Classification::SuspectedFlaky,
                Confidence::Moderate,
                Cause::Infrastructure,
                Action::Rerun,
                reason,
            )
        }
        times => {
            let reason = times.map_or(
                "The infrastructure failed, and the earlier tries could not be listed.".to_owned(),
                |times| {
                    format!("The infrastructure has failed {times} times running, so the change may be causing it.")
                },
            );
            Ruling::new(
                Classification::Unknown,
                Confidence::Low,
                Cause::Infrastructure,
                Action::Rerun,
                reason,
            )
        }
    };
    Some(ruling.with(SignalKind::Symptom, Strength::Moderate, trouble, [case.job]))
}

/// The tries of this job, back through attempts, runs and pushes, that ended in this way or could not be read.
fn times_running(case: &Case) -> Option<usize> {
    let may_be_infrastructure = |job: &&Job| {
        job.findings().is_none() || Failure::all_in(job).iter().any(Failure::is_infrastructure)
    };
    let came_before = |run: &&Run| {
        let is_earlier = run.origin == Origin::EarlierPush
            || (run.origin.is_judged() && run.order() < case.run.order());
        is_earlier && run.event() == case.run.event() && run.outcome != Outcome::Skipped
    };
    let mut runs: Vec<_> = case.other_runs().filter(came_before).collect();
    runs.push(case.run);
    let mut times = 0;
    for run in runs.into_iter().rev() {
        if !run.failures_listed {
            return None;
        }
        let is_current = run.key == case.run.key;
        let is_try =
            |job: &&Job| job.outcome.is_red() && (is_current || job.outcome != Outcome::Cancelled);
        let tries: Vec<&Job> = run.tries_of(&case.job.name).filter(is_try).collect();
        let streak = tries
            .iter()
            .rev()
            .copied()
            .take_while(may_be_infrastructure)
            .count();
        if run.outcome == Outcome::Passed && !is_current {
            return Some(times);
        }
        times += streak;
        if streak == 0 || streak < tries.len() {
            return Some(times);
        }
    }
    (!case.snapshot.pushes_unseen).then_some(times)
}
