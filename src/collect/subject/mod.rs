//! Collects the subject: the pull request, and all that is known of its own failures.
//!
//! `overview` is the first wave, a single query. `checks` lists the runs of a judged commit.
//! `failures` is the second wave, with the `details` of each failing check and the rest of the
//! changed `files`. `merge_needs` reads what a merge needs, and `queue` looks for a failed turn in
//! the merge queue. `unproven` lists the jobs that show whether CI ran.

mod checks;
mod details;
mod failures;
mod files;
mod merge_needs;
mod overview;
mod queue;
mod unproven;
mod workflows;

use std::collections::BTreeSet;

use crate::snapshot::JobKey;
use files::MoreFiles;
use merge_needs::ProtectionSeen;
pub(super) use overview::overview;
pub(super) use queue::forget_a_reordered_turn;
pub(super) use unproven::UnprovenAsked;

/// What is remembered between waves, beside the snapshot.
pub(super) struct SubjectCollector {
    is_open: bool,
    is_an_administrator: bool,
    protection: ProtectionSeen,
    /// Where the changed files are that the first query did not give.
    more_files: Option<MoreFiles>,
    /// The checks whose details have been asked for.
    detailed: BTreeSet<JobKey>,
}
