//! How much was looked at, and what the reader should know about that.

use std::collections::BTreeSet;

use crate::report::{CheckVerdict, Classification, Scan};
use crate::snapshot::{Extent, Origin, Snapshot};
use crate::text::count;

/// Below this many runs in the window, a flake has had little chance to show.
const THIN_HISTORY: usize = 20;
const WIDER_WINDOW_DAYS: u32 = 30;

const EJECTED: &str =
    "The merge queue ejected this pull request, so its failed merge_group run is judged too.";
const TRUNCATED: &str = "The window holds more runs than GitHub lists, so only the newest 1,000 \
                         of a workflow were taken.";

pub(super) fn of(snapshot: &Snapshot) -> Scan {
    let history = &snapshot.history;
    let mut elsewhere = snapshot.runs();
    elsewhere.retain(|run| !snapshot.is_own(run));
    let other_branches: BTreeSet<_> = elsewhere
        .iter()
        .filter(|run| snapshot.origin_of(run) == Origin::Other)
        .map(|run| &run.branch)
        .collect();
    Scan {
        prs_scanned: other_branches.len(),
        window_days: history.window_days,
        deep: history.deep,
        logs_read: snapshot
            .jobs()
            .filter_map(|(_, job)| job.findings())
            .count(),
        runs_scanned: elsewhere.len(),
        truncated: history.has_a_listing_that_is(Extent::Truncated),
    }
}

pub(super) fn notes(snapshot: &Snapshot, entries: &[CheckVerdict], scan: &Scan) -> Vec<String> {
    let mut notes = Vec::new();
    if was_ejected(snapshot) {
        notes.push(EJECTED.to_owned());
    }
    if scan.truncated {
        notes.push(TRUNCATED.to_owned());
    }
    notes.extend(thin_history(snapshot, entries, scan));
    notes
}

fn was_ejected(snapshot: &Snapshot) -> bool {
    let mut runs = snapshot.subject.runs.iter();
    runs.any(|run| snapshot.origin_of(run) == Origin::Queue && run.outcome.is_red())
}

fn thin_history(snapshot: &Snapshot, entries: &[CheckVerdict], scan: &Scan) -> Option<String> {
    let history_could_help = entries.iter().any(|entry| {
        matches!(
            entry.classification,
            Classification::Genuine | Classification::SuspectedFlaky
        )
    });
    let was_listed = snapshot.history.has_a_listing_that_is(Extent::Complete);
    if !history_could_help || !was_listed || scan.runs_scanned >= THIN_HISTORY {
        return None;
    }
    let runs = count(scan.runs_scanned, "other run");
    let days = count(scan.window_days as usize, "day");
    let mut note = format!("History is thin: {runs} in {days}.");
    if scan.window_days < WIDER_WINDOW_DAYS {
        note += &format!(" Try --since {WIDER_WINDOW_DAYS}d.");
    }
    Some(note)
}
