//! The base that the run tested fails in the same way, and keeps doing so.

use super::{Rule, WhyNot, require_readable};
use crate::report::{Action, Cause, Confidence, SignalKind};
use crate::snapshot::Job;
use crate::verdict::evidence::{Evidence, OnBase};
use crate::verdict::ruling::{Ruling, context};

pub(super) const RULE: Rule = Rule {
    name: "broken_base",
    apply,
};

fn apply(evidence: &Evidence) -> Result<Ruling, WhyNot> {
    require_readable(evidence)?;
    match evidence.on_base {
        OnBase::Broken { failure, again } => Ok(ruling(evidence, &[failure, again])),
        OnBase::FailedOnce(_) => Err("the tested base failed in this way only once"),
        OnBase::Absent => Err("the tested base does not fail in this way"),
        OnBase::Unread => Err("the base's failures could not all be read"),
    }
}

/// A rerun tests the same merge commit again, so only an update picks up a fix of the base. Prow and
/// Jenkins merge anew.
pub(super) fn ruling(evidence: &Evidence, on_base: &[&Job]) -> Ruling {
    let failed_job = evidence.failed_job;
    let branch = &failed_job.snapshot.subject.base_branch;
    let fix = failed_job
        .base
        .fix_of(&evidence.failure, failed_job.sightings);
    let is_a_commit = failed_job.snapshot.subject.is_a_commit();
    let job = failed_job.job;
    let merges_anew = job.retests_on_newest_base() && job.base_outside().is_some();
    let (action, reason) = match fix {
        _ if is_a_commit => (
            Action::Fix,
            format!("It is older than this commit: {branch} already failed in this way."),
        ),
        Some(_) if merges_anew => (
            Action::Rerun,
            format!("It came from {branch}, which has been fixed since. A rerun picks that up."),
        ),
        Some(_) => (
            Action::UpdateBranch,
            format!("It came from {branch}, which has been fixed since."),
        ),
        None => (
            Action::WaitForBase,
            format!("It comes from {branch}, which has not been seen to pass since."),
        ),
    };
    let ruling = Ruling {
        cause: Cause::BaseBranch,
        action,
        ..Ruling::genuine(RULE.name, Confidence::High, reason)
    };
    let detail = if is_a_commit {
        "the job's last run before this commit failed in the same way".to_owned()
    } else {
        format!("{branch} failed in the same way at the commit that was tested")
    };
    let jobs = on_base.iter().copied().chain(fix);
    ruling.with(context(SignalKind::BaseFails, detail, jobs))
}
