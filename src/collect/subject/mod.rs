//! Collects the subject: a pull request or a commit, and all that is known of its own failures.
//!
//! `overview` is a pull request's first wave, a single query, and `commit` is a commit's. `branch`
//! finds the commits that hold a branch's `newest_runs`. `checks` lists the runs of a judged commit.
//! `failures` is the second wave, with the `details` of each failing check and the rest of the
//! changed `files`. `merge_needs` reads what a merge needs, and `queue` looks for a failed turn in
//! the merge queue. `unproven` lists the jobs that show whether CI ran.

mod branch;
mod checks;
mod commit;
mod details;
mod failures;
mod files;
mod merge_needs;
mod newest_runs;
mod overview;
mod queue;
mod unproven;
mod workflows;

use std::collections::BTreeSet;

use super::Remote;
use crate::snapshot::{JobKey, RunId, Snapshot};
pub(super) use branch::branch_overviews;
pub(super) use commit::{commit_overview, read_the_diff};
use files::MoreFiles;
use merge_needs::ProtectionSeen;
pub(super) use overview::{overview, repository_of};
pub(super) use queue::forget_a_reordered_turn;
pub(super) use unproven::UnprovenAsked;

/// What the first wave gives.
pub(super) struct Started<'a> {
    pub remote: Remote<'a>,
    pub collector: SubjectCollector,
    pub snapshot: Snapshot,
}

/// What is remembered between waves, beside the snapshot.
pub(super) struct SubjectCollector {
    is_open: bool,
    is_an_administrator: bool,
    protection: ProtectionSeen,
    /// Where the changed files are that the first query did not give.
    more_files: Option<MoreFiles>,
    /// The checks whose details have been asked for.
    detailed: BTreeSet<JobKey>,
    /// A branch's runs that were cancelled, and have a newer one. Only their jobs tell why.
    maybe_superseded: BTreeSet<RunId>,
}

impl SubjectCollector {
    /// For a subject whose runs are known, and of whose merge nothing is asked.
    pub fn of_the_past() -> Self {
        Self {
            is_open: false,
            is_an_administrator: false,
            protection: ProtectionSeen::Whole,
            more_files: None,
            detailed: BTreeSet::new(),
            maybe_superseded: BTreeSet::new(),
        }
    }
}
