//! The error's own lines name transient trouble, and nothing speaks against it.

use super::{Rule, WhyNot, require, require_readable};
use crate::report::{Cause, SignalKind, Strength};
use crate::verdict::evidence::{ClearingBy, Evidence};
use crate::verdict::ruling::{Ruling, signal};

pub(super) const RULE: Rule = Rule {
    name: "symptom",
    apply,
};

const REASON: &str = "The error looks transient, but no history confirms that.";

fn apply(evidence: &Evidence) -> Result<Ruling, WhyNot> {
    require_readable(evidence)?;
    let symptom = evidence.failure.symptom();
    let symptom = symptom.ok_or("its error names no transient trouble")?;
    require(evidence, ClearingBy::Symptom)?;
    let (trouble, jobs) = (&symptom.description, [evidence.failed_job.job]);
    let ruling = Ruling::suspected(RULE.name, Cause::FlakyTest, REASON);
    Ok(ruling.with(signal(
        SignalKind::Symptom,
        Strength::Moderate,
        trouble,
        jobs,
    )))
}
