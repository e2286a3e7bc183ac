//! The very same failure has come and gone on other code.

use super::{Rule, WhyNot, require, require_readable};
use crate::report::{SignalKind, Strength};
use crate::snapshot::Job;
use crate::text::count;
use crate::verdict::evidence::{ClearingBy, Evidence, independent_pair, is_part_of_a_breakage};
use crate::verdict::proof::{Pass, SameFailure};
use crate::verdict::ruling::{Ruling, signal};

pub(super) const RULE: Rule = Rule {
    name: "known_flake",
    apply,
};

const REASON: &str = "It is a known flake: the same failure comes and goes on other changes.";

/// What shows that the failure comes and goes.
struct Grounds<'a> {
    words: String,
    jobs: Vec<&'a Job>,
}

fn apply(evidence: &Evidence) -> Result<Ruling, WhyNot> {
    require_readable(evidence)?;
    let mut seen = evidence.seen_elsewhere();
    seen.dedup_by(|a, b| a.sighting().job.is(b.sighting().job));
    if seen.is_empty() {
        return Err("no log that was read of another change has the same failure");
    }
    require(evidence, ClearingBy::PassElsewhere)?;
    let grounds = match seen.iter().rev().find_map(failed_then_passed) {
        Some(grounds) => grounds,
        None => failed_in_two_places(evidence, &seen)?,
    };

    let snapshot = evidence.failed_job.snapshot;
    let jobs = count(seen.len(), "other job");
    let detail = format!("also seen in {jobs}; {}", grounds.words);
    let (kind, strength) = if snapshot.history.deep && evidence.failure.test().is_some() {
        (SignalKind::TestRecurrence, Strength::VeryHigh)
    } else {
        (SignalKind::CheckRecurrence, Strength::High)
    };
    Ok(Ruling::flaky(RULE.name, REASON).with(signal(kind, strength, detail, grounds.jobs)))
}

fn failed_then_passed<'a>(seen: &SameFailure<'a>) -> Option<Grounds<'a>> {
    let pass = Pass::after(seen.sighting())?;
    Some(Grounds {
        words: format!("{} in {}", pass.words(), seen.place()),
        jobs: vec![seen.sighting().job, pass.job()],
    })
}

fn failed_in_two_places<'a>(
    evidence: &Evidence<'a>,
    seen: &[SameFailure<'a>],
) -> Result<Grounds<'a>, WhyNot> {
    require(evidence, ClearingBy::Recurrence)?;
    let failed_job = evidence.failed_job;
    let base = failed_job.base.branch.as_ref();
    let base = base.ok_or("an external check has no history")?;
    let mut sporadic = seen.to_vec();
    sporadic.retain(|seen| !is_part_of_a_breakage(base, evidence, seen.sighting()));
    let last_seen = sporadic
        .iter()
        .filter_map(|seen| seen.sighting().job.started_at)
        .max();
    let [first, second] = independent_pair(evidence, sporadic)
        .ok_or("it never passed on a rerun, and was not seen in two independent places")?;
    // Without a later pass, two failures are just as well the start of an outage.
    let mut passes = Vec::new();
    for run in failed_job
        .runs_elsewhere()
        .filter(|run| !run.is_from_a_fork())
    {
        let tries = run.tries_of(&failed_job.job.name);
        let later = tries.filter(|job| job.started_at > first.sighting().job.started_at);
        passes.extend(later.filter(|job| job.has_passed()).map(|job| (run, job)));
    }
    let &(last_run, pass) = passes
        .last()
        .ok_or("the job has not passed since it failed elsewhere")?;
    // Where the base never runs the job, only other changes show that the base was not broken. One
    // of them may be its fix.
    let came_back = passes.iter().any(|(_, job)| job.started_at < last_seen);
    let passed_on_two = passes.iter().any(|(run, _)| run.branch != last_run.branch);
    if failed_job.base.lacks_the_job && !(came_back && passed_on_two) {
        return Err("the base does not run the job, and may have been broken");
    }
    Ok(Grounds {
        words: format!(
            "failed in {} and {}, and the job has passed since",
            first.place(),
            second.place()
        ),
        jobs: vec![first.sighting().job, second.sighting().job, pass],
    })
}
