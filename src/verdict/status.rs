//! Where the subject stands, all its checks taken together.

use super::checks::Checks;
use crate::report::{CheckVerdict, Classification, Status, Summary};
use crate::snapshot::Snapshot;

pub(super) fn of(snapshot: &Snapshot, checks: &Checks, entries: &[CheckVerdict]) -> Status {
    let has_external = count(entries, Classification::ExternalUnknown) > 0;
    if entries.iter().any(|entry| entry.blocks_merge) {
        Status::Blocking
    } else if checks.awaits_approval {
        Status::AwaitingApproval
    } else if !checks.pending.is_empty() {
        Status::Pending
    } else if snapshot.subject.checks_unseen || has_external {
        Status::Unverified
    } else if !entries.is_empty() {
        Status::NotBlocking
    } else if checks.any_passed {
        Status::Passing
    } else {
        Status::NoChecks
    }
}

pub(super) fn summary(entries: &[CheckVerdict]) -> Summary {
    Summary {
        total_failures: entries.len(),
        flaky: count(entries, Classification::Flaky),
        suspected_flaky: count(entries, Classification::SuspectedFlaky),
        external_unknown: count(entries, Classification::ExternalUnknown),
        genuine: count(entries, Classification::Genuine),
        deterministic: count(entries, Classification::Deterministic),
        unknown: count(entries, Classification::Unknown),
    }
}

fn count(entries: &[CheckVerdict], class: Classification) -> usize {
    entries
        .iter()
        .filter(|entry| entry.classification == class)
        .count()
}
