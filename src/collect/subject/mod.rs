//! Collects the subject: the pull request, and all that is known of its own failures.
//!
//! `overview` is the first wave, a single query. `checks` lists the runs of a judged commit.
//! `failures` is the second wave, with the `details` of each failing check and the rest of the
//! changed `files`. `queue` looks for a failed turn in the merge queue.

mod checks;
mod details;
mod failures;
mod files;
mod overview;
mod queue;

use std::collections::BTreeSet;

use crate::snapshot::JobKey;
pub(super) use checks::list_jobs_that_were_red;
pub(super) use overview::overview;

/// What is remembered between waves, beside the snapshot.
pub(super) struct SubjectCollector {
    is_open: bool,
    /// The cursor of the changed files that the first query had no room for.
    more_files: Option<String>,
    /// The checks whose details have been asked for.
    detailed: BTreeSet<JobKey>,
}
