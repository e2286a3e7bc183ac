//! No rule of the table applies, because nothing could be read. In doubt it blocks.

use crate::report::Action;
use crate::verdict::ending::Ending;
use crate::verdict::evidence::Evidence;
use crate::verdict::failure::Failure;
use crate::verdict::ruling::Ruling;

const NAME: &str = "unreadable";

pub(super) fn ruling(evidence: &Evidence) -> Ruling {
    let why = match &evidence.failure {
        Failure::Unreadable(why) => why,
        _ => "a step ran out of time or memory, which a change and a busy machine both cause",
    };
    let mut ruling = Ruling::unknown(NAME, format!("It cannot be judged: {why}."));
    // There is nothing to investigate in a job that others stopped. It only has to run.
    if Ending::of(evidence.failed_job.job).is_anothers_doing() {
        ruling.action = Action::Rerun;
    }
    ruling
}
