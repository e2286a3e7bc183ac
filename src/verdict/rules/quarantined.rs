//! The maintainers have listed the test as flaky, and this is how it usually fails.

use super::{Rule, WhyNot, require};
use crate::report::{SignalKind, Strength};
use crate::repository::flaky_list::PATH;
use crate::verdict::evidence::{ClearingBy, Evidence};
use crate::verdict::ruling::{Ruling, signal};

pub(super) const RULE: Rule = Rule {
    name: "quarantined",
    apply,
};

const REASON: &str = "It is a quarantined test's usual failure.";

fn apply(evidence: &Evidence) -> Result<Ruling, WhyNot> {
    let snapshot = evidence.failed_job.snapshot;
    let test = evidence.failure.test().ok_or("it is not a test")?;
    let list = &snapshot.repository.flaky_list;
    list.entry_of(&test.name, test.file.as_deref())
        .ok_or("the test is not on the flaky list")?;
    require(evidence, ClearingBy::Recurrence)?;

    // A listed test can still catch a real bug.
    let elsewhere = evidence.seen_elsewhere();
    let recorded = snapshot.recorded_elsewhere(test);
    let grounds = if !elsewhere.is_empty() || !recorded.is_empty() {
        "it has failed in this same way before"
    } else if test.symptom.is_some() {
        require(evidence, ClearingBy::Symptom)?;
        "its error looks transient"
    } else {
        return Err("the test is listed, but has not been seen to fail in this way");
    };
    let detail = format!("the test is listed in {PATH}, and {grounds}");
    let jobs = elsewhere.iter().map(|seen| seen.sighting().job);
    let listed = signal(SignalKind::Quarantined, Strength::High, detail, jobs);
    Ok(Ruling::flaky(RULE.name, REASON).with(listed))
}
