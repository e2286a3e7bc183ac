//! The ledger has seen the very same failure come and go, and no fix of it since.

use super::{Rule, WhyNot, require};
use crate::report::{Signal, SignalKind, Strength};
use crate::snapshot::{Flip, Recorded};
use crate::text::count;
use crate::verdict::evidence::{ClearingBy, Evidence};
use crate::verdict::ruling::Ruling;

pub(super) const RULE: Rule = Rule {
    name: "recorded_flake",
    apply,
};

/// One lone failure on the base may be a bug that its next commit fixed.
const LONE_FAILURES_NEEDED: usize = 2;
const MAX_URLS: usize = 3;
const REASON: &str = "It is a known flake: the same failure comes and goes in the ledger.";

fn apply(evidence: &Evidence) -> Result<Ruling, WhyNot> {
    let snapshot = evidence.failed_job.snapshot;
    let test = evidence.failure.test().ok_or("it is not a test")?;
    let records = snapshot.recorded_elsewhere(test);
    let flips: Vec<&Recorded> = records
        .iter()
        .copied()
        .filter(|record| record.flip.is_some())
        .collect();
    if flips.iter().any(|its| its.flip == Some(Flip::SameCode)) {
        require(evidence, ClearingBy::PassElsewhere)?;
    } else if flips.len() >= LONE_FAILURES_NEEDED {
        require(evidence, ClearingBy::Recurrence)?;
    } else {
        return Err("no ledger has seen it come and go");
    }
    let detail = format!(
        "the ledger has seen it fail {}, and then pass {}",
        count(records.len(), "time"),
        count(flips.len(), "time")
    );
    let newest_urls = flips.iter().rev().filter_map(|record| record.url.clone());
    Ok(Ruling::flaky(RULE.name, REASON).with(Signal {
        kind: SignalKind::TestRecurrence,
        strength: Strength::VeryHigh,
        detail,
        urls: newest_urls.take(MAX_URLS).collect(),
    }))
}
