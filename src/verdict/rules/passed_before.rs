//! A scheduled run fails on a commit that passed before. The pass does not clear it, since the world
//! may have changed in between, and the commit is not to blame. This rule is not in the table: it
//! amends every rule that blames the code, and `symptom`.

use super::symptom;
use crate::report::{Cause, Confidence, SignalKind};
use crate::verdict::evidence::Evidence;
use crate::verdict::ruling::{Ruling, context};

const NAME: &str = "passed_before";
const REASON: &str = "This commit passed before, so either something outside the repository has \
                      changed or it is a flake that was not seen yet.";

pub(super) fn amend(evidence: &Evidence, ruling: Ruling) -> Ruling {
    let blames_the_code = matches!(ruling.cause, Cause::Change | Cause::BaseBranch);
    if !blames_the_code && ruling.rule != symptom::RULE.name {
        return ruling;
    }
    let Some(pass) = evidence.failed_job.pass_before_its_schedule() else {
        return ruling;
    };
    let ruling = Ruling {
        cause: Cause::Environment,
        ..Ruling::genuine(NAME, Confidence::Moderate, REASON)
    };
    let detail = "the job passed on this commit in an earlier run";
    ruling.with(context(SignalKind::RerunDetected, detail, [pass]))
}
