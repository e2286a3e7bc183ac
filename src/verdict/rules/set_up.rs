//! A job that failed before the change's code could matter is not the change's fault, though it
//! still blocks. This rule is not in the table: it amends every rule that blames the change.

use crate::report::Cause;
use crate::verdict::evidence::Evidence;
use crate::verdict::ruling::Ruling;

const NAME: &str = "set_up";
const REASON: &str =
    "The job failed while it was being set up, before this change's code could matter.";

pub(super) fn amend(evidence: &Evidence, ruling: Ruling) -> Ruling {
    let (job, files) = (
        evidence.failed_job.job,
        &evidence.failed_job.snapshot.subject.files,
    );
    let failed_in_set_up = job.findings().is_some_and(|its| its.failed_in_set_up);
    // Set-up actions read settings too, such as a toolchain's version.
    let leaves_ci_alone = files.complete && !evidence.failed_job.changed_files.has_ci_or_settings();
    if ruling.cause != Cause::Change
        || !failed_in_set_up
        || !leaves_ci_alone
        || evidence.change.touches()
    {
        return ruling;
    }
    Ruling {
        cause: Cause::Infrastructure,
        signals: ruling.signals,
        ..Ruling::unknown(NAME, REASON)
    }
}
