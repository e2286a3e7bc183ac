//! A [`Snapshot`] to a [`Report`]. Pure: no I/O and no clock.
//!
//! `checks` picks the jobs to judge. Each becomes a `case` with one or more `failure`s, and each failure gets the first
//! ruling that applies in `rules`, from what `evidence` finds. The worst ruling decides the check (`entry`), and the
//! checks together decide the status and the `next_step`.

mod case;
mod checks;
mod ending;
mod entry;
mod evidence;
mod failure;
mod fit;
mod followers;
mod gaps;
mod next_step;
mod questions;
mod rules;
mod ruling;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use crate::report::{CheckVerdict, Classification, Report, SCHEMA_VERSION, Scan, Status, Summary};
use crate::snapshot::{Listing, Origin, Snapshot};
use crate::text::count;
use checks::Checks;
pub(crate) use checks::{failing_jobs, unfinished_checks};
pub(crate) use questions::{HistoryWanted, Question, log_could_matter, open_questions};

/// Below this many runs in the window, a flake has had little chance to show.
const THIN_HISTORY: usize = 20;
const WIDER_WINDOW_DAYS: u32 = 30;

pub(crate) fn judge(snapshot: &Snapshot) -> Report {
    let checks = Checks::of(snapshot);
    let classifications = entry::entries(snapshot, &checks);
    let status = status(snapshot, &checks, &classifications);
    let scan = scan(snapshot);
    fit::within_size_limit(Report {
        schema_version: SCHEMA_VERSION,
        repo: snapshot.repo.clone(),
        pr_number: snapshot.pull.number,
        url: snapshot.pull.url.clone(),
        head_sha: snapshot.pull.head_sha.clone(),
        status,
        next_step: next_step::choose(snapshot, status, &classifications),
        summary: summary(&classifications),
        notes: notes(snapshot, &classifications, &scan),
        classifications,
        omitted_checks: 0,
        recovered: checks.recovered,
        pending: checks.pending,
        scan,
        gaps: gaps::of(snapshot),
    })
}

fn status(snapshot: &Snapshot, checks: &Checks, entries: &[CheckVerdict]) -> Status {
    let is_unverified =
        |entry: &CheckVerdict| entry.classification == Classification::ExternalUnknown;
    let first_that_applies = [
        (
            entries.iter().any(|entry| entry.blocks_merge),
            Status::Blocking,
        ),
        (checks.awaits_approval, Status::AwaitingApproval),
        (!checks.pending.is_empty(), Status::Pending),
        (
            snapshot.checks_unseen || entries.iter().any(is_unverified),
            Status::Unverified,
        ),
        (!entries.is_empty(), Status::NotBlocking),
        (checks.any_passed, Status::Passing),
    ];
    first_that_applies
        .into_iter()
        .find_map(|(applies, status)| applies.then_some(status))
        .unwrap_or(Status::NoChecks)
}

fn summary(entries: &[CheckVerdict]) -> Summary {
    let of = |class| {
        entries
            .iter()
            .filter(|entry| entry.classification == class)
            .count()
    };
    Summary {
        total_failures: entries.len(),
        flaky: of(Classification::Flaky),
        suspected_flaky: of(Classification::SuspectedFlaky),
        external_unknown: of(Classification::ExternalUnknown),
        genuine: of(Classification::Genuine),
        deterministic: of(Classification::Deterministic),
        unknown: of(Classification::Unknown),
    }
}

fn scan(snapshot: &Snapshot) -> Scan {
    let elsewhere = || snapshot.runs.iter().filter(|run| !run.origin.is_own());
    let branches: BTreeSet<_> = elsewhere()
        .map(|run| &run.origin)
        .filter(|origin| matches!(origin, Origin::Other { .. }))
        .collect();
    Scan {
        prs_scanned: branches.len(),
        window_days: snapshot.window_days,
        deep: snapshot.deep,
        logs_read: snapshot
            .runs
            .iter()
            .flat_map(|run| &run.jobs)
            .filter(|job| job.findings().is_some())
            .count(),
        runs_scanned: elsewhere().count(),
        truncated: snapshot
            .listings
            .values()
            .any(|listing| *listing == Listing::Truncated),
    }
}

fn notes(snapshot: &Snapshot, entries: &[CheckVerdict], scan: &Scan) -> Vec<String> {
    let mut notes = Vec::new();
    if snapshot
        .runs
        .iter()
        .any(|run| matches!(run.origin, Origin::Queue { .. }) && run.outcome.is_red())
    {
        notes
            .push("The merge queue ejected this pull request, so its failed merge_group run is judged too.".to_owned());
    }
    if scan.truncated {
        notes.push(
            "The window holds more runs than GitHub lists, so only the newest 1,000 of a workflow were taken."
                .to_owned(),
        );
    }
    let history_could_help = entries.iter().any(|entry| {
        matches!(
            entry.classification,
            Classification::Genuine | Classification::SuspectedFlaky
        )
    });
    let was_listed = snapshot
        .listings
        .values()
        .any(|listing| *listing == Listing::Complete);
    if history_could_help && was_listed && scan.runs_scanned < THIN_HISTORY {
        let advice = if scan.window_days < WIDER_WINDOW_DAYS {
            format!(" Try --since {WIDER_WINDOW_DAYS}d.")
        } else {
            String::new()
        };
        notes.push(format!(
            "History is thin: {} in {}.{advice}",
            count(scan.runs_scanned, "other run"),
            count(scan.window_days as usize, "day")
        ));
    }
    notes
}
