//! A compiler, linter, formatter, audit or resolver names the problem. No history clears that.

use super::{broken_base, broken_everywhere};
use crate::report::{Action, Cause, Classification, Confidence};
use crate::verdict::case::Trial;
use crate::verdict::evidence::Standing;
use crate::verdict::ruling::Ruling;

pub(super) fn rule(trial: &Trial) -> Option<Ruling> {
    let failure = &trial.failure;
    let is_configured = trial
        .case
        .snapshot
        .config
        .checks
        .deterministic
        .contains(&trial.case.job.name);
    let reason = match failure.files().next() {
        Some(file) if failure.is_build_error() => {
            format!("A build or static check names a problem in {file}.")
        }
        None if failure.is_build_error() => "A build or static check names the problem.".to_owned(),
        _ if is_configured && failure.is_readable() && !failure.is_infrastructure() => {
            "The repository's configuration says that this check is never flaky.".to_owned()
        }
        _ => return None,
    };
    let ruling = Ruling::new(
        Classification::Deterministic,
        Confidence::Certain,
        Cause::Change,
        Action::Fix,
        reason,
    );
    Some(match trial.on_base {
        // A compiler needs no second opinion.
        Standing::FailedOnce(on_base)
        | Standing::Broken {
            failure: on_base, ..
        } => broken_base::blame(trial, ruling, &[on_base]),
        Standing::Clean | Standing::Unread => broken_everywhere::reassign(trial, ruling),
    })
}
