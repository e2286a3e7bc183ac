//! The same code passed: the only proof of a flake that needs no other change.

use super::{Rule, WhyNot};
use crate::report::{Cause, SignalKind, Strength};
use crate::snapshot::Log;
use crate::verdict::ending::Ending;
use crate::verdict::evidence::{Evidence, FailedJob};
use crate::verdict::followers::was_cancelled;
use crate::verdict::proof::Pass;
use crate::verdict::reporters::is_a_report;
use crate::verdict::ruling::{Ruling, signal};

pub(super) const RULE: Rule = Rule {
    name: "passed_here",
    apply,
};

fn apply(evidence: &Evidence) -> Result<Ruling, WhyNot> {
    let FailedJob { run, job, .. } = evidence.failed_job;
    // No pass clears a build error, such as a new advisory's.
    let ending = Ending::of(job);
    let is_unread = match &job.log {
        Log::NotFetched | Log::Unreadable(_) => true,
        Log::Read(findings) => !findings.reaches_its_end && ending != Ending::RunnerLost,
        Log::Missing => ending != Ending::RunnerLost,
    };
    // The log of a job that a person or a newer run stopped is never asked for.
    let is_expected = ending.is_its_own() || was_cancelled(run, job);
    if is_unread && is_expected && (run.is_of_a_pipeline() || job.outside.is_some()) {
        return Err("its log was not read whole, and may hold a build error");
    }
    if is_a_report(job) {
        return Err("a reporter's check may be about other tests each time");
    }
    let pass = Pass::here(evidence.failed_job, &evidence.failure);
    let pass = pass.ok_or("it has not passed on this commit")?;
    let mut ruling = Ruling::flaky(RULE.name, "It has passed on this same commit.");
    if evidence.failure.is_infrastructure() {
        ruling.cause = Cause::Infrastructure;
    }
    Ok(ruling.with(signal(
        SignalKind::RerunDetected,
        Strength::High,
        pass.words(),
        [pass.job()],
    )))
}
