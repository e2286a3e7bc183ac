//! A [`Snapshot`] to a [`Report`]. Pure: no I/O and no clock.
//!
//! Follow one failure through, in this order:
//!
//! 1. `checks` picks the red jobs that are the subject's checks now.
//! 2. `failure` splits each job into its failures: a failing test, an error, or something unread.
//! 3. `evidence` gathers what the rest of the snapshot says of each failure, and `change` weighs
//!    whether the change could have caused it.
//! 4. `rules` is the table. The first rule that applies gives the failure its `ruling`. A rule that
//!    clears needs a `proof`.
//! 5. `entry` lets a job's worst ruling decide its check. `followers` covers jobs that are red only
//!    because another is, and `reporters` checks that only list the tests of a job.
//! 6. `status`, `next_step`, `scan` and `gaps` sum the checks up, and `settings` notes a setting that
//!    just misses one. A pull request that is `closed` needs no step.
//!
//! `needs` runs the same rules on a snapshot that is still being collected, to say what to fetch.

mod change;
mod checks;
mod closed;
mod ending;
mod entry;
mod evidence;
mod failure;
mod followers;
mod gaps;
mod needs;
mod next_step;
mod proof;
mod reporters;
mod rules;
mod ruling;
mod scan;
mod settings;
mod status;
#[cfg(test)]
mod tests;

use crate::report::{Report, SCHEMA_VERSION};
use crate::snapshot::Snapshot;
use checks::Checks;
pub(crate) use checks::{failing_jobs, unfinished_checks};
pub(crate) use ending::was_only_interrupted;
pub(crate) use needs::{ChangeWanted, HistoryWanted, Need, change_wanted, log_could_matter, needs};
use proof::CiRan;
pub(crate) use proof::{may_hide_a_conflict, required_but_unreported, runs_to_compare};

/// The whole report. It is cut to size only when it is printed.
pub(crate) fn judge(snapshot: &Snapshot) -> Report {
    let checks = Checks::of(snapshot);
    let entries = entry::entries(snapshot, &checks);
    let ci_ran = CiRan::prove(snapshot);
    let status = status::of(snapshot, &checks, &entries, ci_ran.as_ref().ok());
    // While checks are running, the others may yet come.
    let not_run = ci_ran
        .err()
        .filter(|_| checks.pending.is_empty())
        .unwrap_or_default();
    let scan = scan::of(snapshot);
    let mut notes = scan::notes(snapshot, &entries, &scan);
    notes.extend(settings::notes(snapshot, &entries, &checks.pending));
    let pull = snapshot.subject.pull();
    let mut report = Report {
        schema_version: SCHEMA_VERSION,
        repo: snapshot.repository.name.clone(),
        pr_number: pull.number.0,
        url: pull.url.clone(),
        head_sha: snapshot.subject.head.to_string(),
        status,
        next_step: next_step::choose(snapshot, status, &entries, &not_run),
        summary: status::summary(&entries),
        notes,
        classifications: entries,
        omitted_checks: 0,
        omitted: Vec::new(),
        recovered: checks.recovered,
        pending: checks.pending,
        scan,
        gaps: [not_run, gaps::of(snapshot)].concat(),
    };
    if pull.is_closed {
        closed::need_nothing(&mut report);
    }
    report
}
