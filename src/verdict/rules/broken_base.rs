//! The base that the run tested fails in the same way, and keeps doing so.

use crate::report::{Action, Cause, Classification, Confidence, SignalKind, Strength};
use crate::snapshot::Job;
use crate::verdict::case::Trial;
use crate::verdict::evidence::Standing;
use crate::verdict::ruling::Ruling;

pub(super) fn rule(trial: &Trial) -> Option<Ruling> {
    let Standing::Broken { failure, again } = trial.on_base else {
        return None;
    };
    let ruling = Ruling::new(
        Classification::Genuine,
        Confidence::High,
        Cause::BaseBranch,
        Action::WaitForBase,
        "",
    );
    trial
        .failure
        .is_readable()
        .then(|| blame(trial, ruling, &[failure, again]))
}

/// Lays a failure at the base's door. A rerun tests the same merge commit, so only an update picks up a fix.
pub(super) fn blame(trial: &Trial, ruling: Ruling, on_base: &[&Job]) -> Ruling {
    let branch = &trial.case.snapshot.pull.base_branch;
    let fix = trial.case.base.fix_of(&trial.failure, trial.case.index);
    let (action, reason) = match fix {
        Some(_) => (
            Action::UpdateBranch,
            format!("It came from {branch}, which has been fixed since."),
        ),
        None => (
            Action::WaitForBase,
            format!("It comes from {branch}, which has not been seen to pass since."),
        ),
    };
    let detail = format!("{branch} failed in the same way at the commit that was tested");
    let ruling = Ruling {
        cause: Cause::BaseBranch,
        action,
        reason,
        ..ruling
    };
    ruling.with(
        SignalKind::BaseFails,
        Strength::None,
        detail,
        on_base.iter().copied().chain(fix),
    )
}
