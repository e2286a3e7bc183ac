//! The runner, a download or the disk failed.

use super::{Rule, WhyNot};
use crate::report::{Action, Cause, MAX_TRIES, SignalKind, Strength};
use crate::snapshot::{Job, Origin, Outcome, Run};
use crate::verdict::evidence::{Evidence, FailedJob};
use crate::verdict::failure::Failure;
use crate::verdict::ruling::{Ruling, signal};

pub(super) const RULE: Rule = Rule {
    name: "infrastructure",
    apply,
};

/// What the change could have caused gets one rerun.
const TRIES_IN_DOUBT: usize = 2;

fn apply(evidence: &Evidence) -> Result<Ruling, WhyNot> {
    let (failed_job, failure) = (evidence.failed_job, &evidence.failure);
    if !failure.is_infrastructure() {
        return Err("the runner, a download or the disk did not fail");
    }
    if evidence.change.touches() {
        return Err("the change touches what failed");
    }
    let max_tries = if evidence.is_in_doubt() {
        TRIES_IN_DOUBT
    } else {
        MAX_TRIES
    };
    let ruling = match times_running(failed_job) {
        _ if let Some(unseen) = evidence.unseen_of_the_change() => doubted(format!(
            "The infrastructure failed, but {unseen}, so the change may be causing it."
        )),
        Some(times) if times < max_tries => Ruling::suspected(
            RULE.name,
            Cause::Infrastructure,
            "The infrastructure failed, not the code.",
        ),
        // By now it may well be the change that fills the disk or names a dead host.
        Some(times) => doubted(format!(
            "The infrastructure has failed {times} times running, so the change may be causing it."
        )),
        None => doubted("The infrastructure failed, and the earlier tries could not be listed."),
    };
    let (trouble, jobs) = (trouble(failure), [failed_job.job]);
    Ok(ruling.with(signal(
        SignalKind::Symptom,
        Strength::Moderate,
        trouble,
        jobs,
    )))
}

fn doubted(reason: impl Into<String>) -> Ruling {
    Ruling {
        cause: Cause::Infrastructure,
        action: Action::Rerun,
        ..Ruling::unknown(RULE.name, reason)
    }
}

fn trouble<'a>(failure: &Failure<'a>) -> &'a str {
    match (failure, failure.symptom()) {
        (Failure::Machine(words), _) => words,
        (_, Some(symptom)) => &symptom.description,
        (_, None) => "a download or the machine failed",
    }
}

/// How many of the job's last tries ended in this way or could not be read, back through attempts,
/// runs and pushes. `None` if they could not all be listed.
fn times_running(failed_job: &FailedJob) -> Option<usize> {
    let earlier = failed_job.other_runs.iter().copied().rev();
    let earlier = earlier.filter(|run| is_an_earlier_run(failed_job, run));
    let mut times = 0;
    for run in std::iter::once(failed_job.run).chain(earlier) {
        if !run.lists_all_failures() {
            return None;
        }
        let is_current = run.is(failed_job.run);
        if run.outcome == Outcome::Passed && !is_current {
            return Some(times);
        }
        let red_tries: Vec<&Job> = run
            .tries_of(&failed_job.job.name)
            .filter(|job| job.outcome.is_red())
            .filter(|job| is_current || job.outcome != Outcome::Cancelled)
            .collect();
        let newest_first = red_tries.iter().rev();
        let streak = newest_first
            .take_while(|job| may_be_infrastructure(job))
            .count();
        times += streak;
        if streak == 0 || streak < red_tries.len() {
            return Some(times);
        }
    }
    (!failed_job.snapshot.subject.pushes_unseen).then_some(times)
}

fn is_an_earlier_run(failed_job: &FailedJob, run: &Run) -> bool {
    let came_before = match failed_job.snapshot.origin_of(run) {
        Origin::EarlierPush => true,
        Origin::Head | Origin::Queue => run.order() < failed_job.run.order(),
        Origin::Base | Origin::DefaultBranch | Origin::Other => false,
    };
    came_before && run.event() == failed_job.run.event() && run.outcome != Outcome::Skipped
}

fn may_be_infrastructure(job: &Job) -> bool {
    job.findings().is_none() || Failure::all_in(job).iter().any(Failure::is_infrastructure)
}
