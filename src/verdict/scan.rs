//! How much was looked at, and what the reader should know about that.

use std::collections::BTreeSet;

use crate::report::{Cause, CheckVerdict, Classification, Confidence, Scan};
use crate::snapshot::{Extent, Log, Origin, Run, Snapshot};
use crate::text::{count, shorten};

/// Below this many runs in the window, a flake has had little chance to show.
const THIN_HISTORY: usize = 20;
const WIDER_WINDOW_DAYS: u32 = 30;
const MAX_NAMES: usize = 3;
const MAX_NAME_BYTES: usize = 60;

const EJECTED: &str =
    "The merge queue ejected this pull request, so its failed merge_group run is judged too.";
const TRUNCATED: &str = "The window holds more runs than GitHub lists, so only the newest 1,000 \
                         of a workflow were taken.";
const NEWEST_PULLS: &str = "For checks outside GitHub Actions, only the window's newest commits and \
                            pull requests were taken.";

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
        logs_unread: logs_unread(snapshot, &elsewhere),
        runs_scanned: elsewhere.len(),
        truncated: history.has_a_listing_that_is(Extent::Truncated),
    }
}

fn logs_unread(snapshot: &Snapshot, elsewhere: &[&Run]) -> usize {
    let trusted = elsewhere.iter().filter(|run| snapshot.history.trusts(run));
    let failed = trusted.flat_map(|run| run.failed_tries());
    failed.filter(|job| job.log == Log::NotFetched).count()
}

pub(super) fn notes(snapshot: &Snapshot, entries: &[CheckVerdict], scan: &Scan) -> Vec<String> {
    let mut notes = Vec::new();
    if was_ejected(snapshot) {
        notes.push(EJECTED.to_owned());
    }
    notes.extend(uncounted_runs(snapshot));
    for (pipeline, extent) in &snapshot.history.listings {
        let note = pipeline.workflow().map_or(NEWEST_PULLS, |_| TRUNCATED);
        if *extent == Extent::Truncated && !notes.iter().any(|its| its == note) {
            notes.push(note.to_owned());
        }
    }
    notes.extend(logs_left_unread(entries, scan));
    notes.extend(thin_history(snapshot, entries, scan));
    notes
}

fn uncounted_runs(snapshot: &Snapshot) -> Option<String> {
    let subject = &snapshot.subject;
    let uncounted = subject
        .runs
        .iter()
        .filter(|run| !subject.counts(run))
        .count();
    // A branch's commit leaves out whatever has a newer run.
    if uncounted == 0 || subject.is_a_branch() {
        return None;
    }
    let runs = count(uncounted, "run");
    Some(if subject.is_a_commit() {
        format!(
            "Left out: {runs} that a comment, another workflow or the like started, and that may not test this commit. Name one with --run to have it judged."
        )
    } else {
        format!(
            "Left out, as on GitHub: {runs} of this commit that a person, a schedule or another workflow started."
        )
    })
}

/// Says which of a branch's results are not its head's.
pub(super) fn older_commits(snapshot: &Snapshot) -> Option<String> {
    let mut names = Vec::new();
    for Snapshot { subject, .. } in &snapshot.older_commits {
        let counted = subject.runs.iter().filter(|run| subject.counts(run));
        for run in counted.filter_map(Run::pipeline_run) {
            let name = shorten(&run.name, MAX_NAME_BYTES);
            names.push(format!("{name} ({}) at {:.7}", run.event.0, subject.head));
        }
    }
    names.dedup();
    let more = names.split_off(names.len().min(MAX_NAMES)).len();
    names.extend((more > 0).then(|| format!("and {more} more")));
    (!names.is_empty()).then(|| {
        format!(
            "Judged on an older commit than the head: {}.",
            names.join(", ")
        )
    })
}

fn was_ejected(snapshot: &Snapshot) -> bool {
    let mut runs = snapshot.subject.runs.iter();
    runs.any(|run| snapshot.origin_of(run) == Origin::Queue && run.outcome.is_red())
}

/// Said where a verdict rests on having found no sign of a flake.
fn logs_left_unread(entries: &[CheckVerdict], scan: &Scan) -> Option<String> {
    let rests_on_finding_nothing = entries.iter().any(|entry| {
        entry.classification == Classification::Genuine
            && entry.cause == Cause::Change
            && entry.confidence != Confidence::High
    });
    if !rests_on_finding_nothing || scan.logs_unread == 0 {
        return None;
    }
    let flag = if scan.deep {
        "a higher --max-logs"
    } else {
        "--deep"
    };
    Some(format!(
        "{} of other changes went unread, and may show a flake. Try {flag}.",
        count(scan.logs_unread, "failed log")
    ))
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
