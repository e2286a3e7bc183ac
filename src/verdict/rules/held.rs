//! A failure that would be cleared, but that the change could have caused, is held for a rerun. A
//! flake needs that rerun anyway. This rule is not in the table: it amends every rule that clears.

use super::passed_here;
use crate::report::{Classification, Confidence};
use crate::verdict::evidence::Evidence;
use crate::verdict::ruling::Ruling;

const NAME: &str = "held";

pub(super) fn amend(evidence: &Evidence, ruling: Ruling) -> Ruling {
    let looks = match ruling.classification {
        Classification::Flaky if ruling.rule == passed_here::RULE.name => return ruling,
        Classification::Flaky => "Looks like a known flake",
        Classification::SuspectedFlaky => "Looks transient",
        _ => return ruling,
    };
    if !evidence.is_in_doubt() {
        return ruling;
    }
    Ruling {
        rule: NAME,
        classification: Classification::SuspectedFlaky,
        confidence: Confidence::Low,
        reason: format!("{looks}, but this change could cause it: one rerun will tell."),
        is_held: true,
        ..ruling
    }
}
