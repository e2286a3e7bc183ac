//! Nothing could be read. In doubt it blocks.

use crate::report::{Action, Cause, Classification, Confidence};
use crate::verdict::case::Trial;
use crate::verdict::ending::Ending;
use crate::verdict::failure::Failure;
use crate::verdict::ruling::Ruling;

pub(super) fn ruling(trial: &Trial) -> Ruling {
    let why = match &trial.failure {
        Failure::Unreadable(why) => why,
        _ => "a step ran out of time or memory, which a change and a busy machine both cause",
    };
    // There is nothing to investigate in a job that others cut short. It only has to run.
    let was_cut_short = matches!(
        Ending::of(trial.case.job),
        Ending::FailFast | Ending::Superseded
    );
    let action = if was_cut_short {
        Action::Rerun
    } else {
        Action::Investigate
    };
    Ruling::new(
        Classification::Unknown,
        Confidence::Low,
        Cause::Unknown,
        action,
        format!("It cannot be judged: {why}."),
    )
}
