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
//!    just misses one. That is a `part`, and a branch may have several. A pull request that is
//!    `closed` needs no step.
//! 7. `culprit` says since when a branch has had a failure.
//!
//! `needs` runs the same rules on a snapshot that is still being collected, to say what to fetch, and
//! `untested` says which commits make up a commit's change.

mod change;
mod checks;
mod closed;
mod culprit;
mod ending;
mod entry;
mod evidence;
mod failure;
mod followers;
mod gaps;
mod needs;
mod next_step;
mod part;
mod proof;
mod reporters;
mod rules;
mod ruling;
mod scan;
mod settings;
mod status;
#[cfg(test)]
mod tests;
mod untested;

use crate::report::{self, Report, SCHEMA_VERSION};
use crate::snapshot::{Snapshot, Subject, SubjectKind};
pub(crate) use checks::{failing_jobs, unfinished_checks};
pub(crate) use culprit::{CulpritWanted, culprits_wanted};
pub(crate) use ending::was_only_interrupted;
pub(crate) use followers::failed_by_itself;
pub(crate) use needs::{
    ChangeWanted, HistoryWanted, Need, change_wanted, files_could_matter, log_could_matter, needs,
};
use part::Part;
pub(crate) use proof::{
    EARLIER_RUNS_OF_A_BRANCH, WholeJob, may_hide_a_conflict, required_but_unreported,
    runs_to_compare,
};
pub(crate) use untested::changed_since;

/// The whole report. It is cut to size only when it is printed.
pub(crate) fn judge(snapshot: &Snapshot) -> Report {
    let (whole, subject) = (Part::whole(snapshot), &snapshot.subject);
    let mut report = Report {
        schema_version: SCHEMA_VERSION,
        repo: snapshot.repository.name.clone(),
        subject: described(subject),
        pr_number: subject.pull().map_or(0, |pull| pull.number.0),
        url: match &subject.kind {
            SubjectKind::PullRequest(pull) => pull.url.clone(),
            SubjectKind::Commit(commit) => commit.url.clone(),
        },
        head_sha: subject.head.to_string(),
        status: whole.status,
        next_step: next_step::choose(snapshot, whole.status, &whole.entries, &whole.not_run),
        summary: status::summary(&whole.entries),
        notes: whole.notes,
        classifications: whole.entries,
        omitted_checks: 0,
        omitted: Vec::new(),
        recovered: whole.recovered,
        pending: whole.pending,
        scan: whole.scan,
        gaps: [whole.not_run, whole.gaps].concat(),
    };
    if subject.is_closed() {
        closed::need_nothing(&mut report);
    }
    report
}

fn described(subject: &Subject) -> report::Subject {
    match &subject.kind {
        SubjectKind::PullRequest(pull) => report::Subject {
            kind: report::SubjectKind::PullRequest,
            title: pull.title.clone(),
            branch: subject.branch.as_ref().map(|its| its.name.clone()),
            closed: pull.is_closed,
        },
        SubjectKind::Commit(commit) => report::Subject {
            kind: if commit.stands_for_its_branch {
                report::SubjectKind::Branch
            } else {
                report::SubjectKind::Commit
            },
            title: commit.title.clone(),
            branch: Some(subject.base_branch.clone()),
            closed: false,
        },
    }
}
