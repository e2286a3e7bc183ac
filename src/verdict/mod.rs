//! A [`Snapshot`] to a [`Report`]. Pure: no I/O and no clock.
//!
//! Follow one failure through, in this order:
//!
//! 1. `checks` picks the red jobs that are the subject's checks now.
//! 2. `failure` splits each job into its failures: a failing test, an error, or something unread.
//! 3. `evidence` gathers what the rest of the snapshot says of each failure.
//! 4. `rules` is the table. The first rule that applies gives the failure its `ruling`.
//! 5. `entry` lets a job's worst ruling decide its check. `followers` covers jobs that are red only
//!    because another is.
//! 6. `status`, `next_step`, `scan` and `gaps` sum the checks up.
//!
//! `needs` runs the same rules on a snapshot that is still being collected, to say what to fetch.

mod checks;
mod ending;
mod entry;
mod evidence;
mod failure;
mod followers;
mod gaps;
mod needs;
mod next_step;
mod rules;
mod ruling;
mod scan;
mod status;
#[cfg(test)]
mod tests;

use crate::report::{Report, SCHEMA_VERSION};
use crate::snapshot::Snapshot;
use checks::Checks;
pub(crate) use checks::{failing_jobs, unfinished_checks};
pub(crate) use needs::{HistoryWanted, Need, log_could_matter, needs};

/// The whole report. It is cut to size only when it is printed.
pub(crate) fn judge(snapshot: &Snapshot) -> Report {
    let checks = Checks::of(snapshot);
    let entries = entry::entries(snapshot, &checks);
    let status = status::of(snapshot, &checks, &entries);
    let scan = scan::of(snapshot);
    let pull = snapshot.subject.pull();
    Report {
        schema_version: SCHEMA_VERSION,
        repo: snapshot.repository.name.clone(),
        pr_number: pull.number.0,
        url: pull.url.clone(),
        head_sha: snapshot.subject.head.to_string(),
        status,
        next_step: next_step::choose(snapshot, status, &entries),
        summary: status::summary(&entries),
        notes: scan::notes(snapshot, &entries, &scan),
        classifications: entries,
        omitted_checks: 0,
        omitted: Vec::new(),
        recovered: checks.recovered,
        pending: checks.pending,
        scan,
        gaps: gaps::of(snapshot),
    }
}
