//! Another attempt of the run was green, but GitHub has no log of it, so nothing shows that it ran
//! the tests. That counts for no more than a rerun elsewhere, whose log is not read either.

use super::{Rule, WhyNot, require};
use crate::report::{Cause, SignalKind, Strength};
use crate::verdict::evidence::{ClearingBy, Evidence};
use crate::verdict::proof::Pass;
use crate::verdict::ruling::{Ruling, signal};

pub(super) const RULE: Rule = Rule {
    name: "green_without_a_log",
    apply,
};

const REASON: &str = "The job was green in another try on this commit, but that try has no log.";

fn apply(evidence: &Evidence) -> Result<Ruling, WhyNot> {
    evidence.failure.test().ok_or("it is not a test")?;
    let pass = Pass::without_a_log(evidence.failed_job).ok_or("no green try lacks its log")?;
    require(evidence, ClearingBy::PassElsewhere)?;
    let seen = signal(
        SignalKind::RerunDetected,
        Strength::Moderate,
        pass.words(),
        [pass.job()],
    );
    Ok(Ruling::suspected(RULE.name, Cause::FlakyTest, REASON).with(seen))
}
