//! The runner, a download or the disk failed.

use super::{Rule, WhyNot};
use crate::report::{Action, Cause, MAX_TRIES, SignalKind, Strength};
use crate::snapshot::{Job, Log, Origin, Outcome, Run};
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
    let streak = streak(failed_job);
    // A try that left no log lost its runner, which is not failing in the same way again.
    let with_a_log = streak
        .iter()
        .flatten()
        .filter(|job| job.log != Log::Missing);
    let has_had_its_rerun = evidence.is_in_doubt() && with_a_log.count() >= TRIES_IN_DOUBT;
    let ruling = match streak.as_ref().map(Vec::len) {
        _ if let Some(unseen) = evidence.unseen_of_the_change() => doubted(format!(
            "The infrastructure failed, but {unseen}, so the change may be causing it."
        )),
        Some(times) if times < MAX_TRIES && !has_had_its_rerun => Ruling::suspected(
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

/// The job's last tries that ended in this way or could not be read, back through attempts,
/// runs, and pushes or commits. `None` if they could not all be listed.
fn streak<'a>(failed_job: &FailedJob<'a>) -> Option<Vec<&'a Job>> {
    let earlier = failed_job.other_runs.iter().copied().rev();
    let earlier = earlier.filter(|run| is_an_earlier_run(failed_job, run));
    let mut tries = Vec::new();
    for run in std::iter::once(failed_job.run).chain(earlier) {
        if !run.lists_all_failures() {
            return None;
        }
        let is_current = run.is(failed_job.run);
        if run.outcome == Outcome::Passed && !is_current {
            return Some(tries);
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
        tries.extend(red_tries.iter().rev().take(streak));
        if streak == 0 || streak < red_tries.len() {
            return Some(tries);
        }
    }
    (!failed_job.snapshot.subject.pushes_unseen).then_some(tries)
}

fn is_an_earlier_run(failed_job: &FailedJob, run: &Run) -> bool {
    let came_before = match failed_job.snapshot.origin_of(run) {
        Origin::EarlierPush => true,
        Origin::Head | Origin::Queue => run.order() < failed_job.run.order(),
        Origin::Base => {
            failed_job.snapshot.subject.is_a_commit() && run.order() < failed_job.run.order()
        }
        Origin::DefaultBranch | Origin::Other => false,
    };
    came_before && run.event() == failed_job.run.event() && run.outcome != Outcome::Skipped
}

fn may_be_infrastructure(job: &Job) -> bool {
    job.findings().is_none() || Failure::all_in(job).iter().any(Failure::is_infrastructure)
}
