//! Where the subject stands, all its checks taken together.

use super::checks::Checks;
use super::proof::CiRan;
use crate::report::{CheckVerdict, Classification, Status, Summary};
use crate::snapshot::Snapshot;

pub(super) fn of(
    snapshot: &Snapshot,
    checks: &Checks,
    entries: &[CheckVerdict],
    ci_ran: Option<&CiRan>,
) -> Status {
    let is_open = |entry: &CheckVerdict| {
        entry.classification == Classification::ExternalUnknown || entry.is_held()
    };
    if entries.iter().any(|entry| entry.blocks_merge) {
        Status::Blocking
    } else if checks.awaits_approval {
        Status::AwaitingApproval
    } else if !checks.pending.is_empty() {
        Status::Pending
    } else if snapshot.subject.checks_unseen || entries.iter().any(is_open) {
        Status::Unverified
    } else if entries.is_empty() && !checks.any_passed {
        Status::NoChecks
    } else {
        ci_ran.map_or(Status::Unverified, |proof| green(proof, entries))
    }
}

fn green(_: &CiRan, entries: &[CheckVerdict]) -> Status {
    if entries.is_empty() {
        Status::Passing
    } else {
        Status::NotBlocking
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
        held: entries.iter().filter(|entry| entry.is_held()).count(),
    }
}

fn count(entries: &[CheckVerdict], class: Classification) -> usize {
    entries
        .iter()
        .filter(|entry| entry.classification == class)
        .count()
}
