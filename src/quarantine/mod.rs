//! Which tests to quarantine, and the edits that do it.
//!
//! `choose` picks tests from the ledger's report, `locate` finds the files that may hold each,
//! `languages` says what to insert, `source` inserts it and proves that nothing else changed, and
//! `plan` puts that together with the list. All that is pure on file contents: only `working_tree`
//! reads and writes files.

mod choose;
mod languages;
mod locate;
mod plan;
mod source;
#[cfg(test)]
mod tests;
mod working_tree;

pub(crate) use choose::{DEFAULT_THRESHOLD, choose};
pub(crate) use locate::files_to_read;
pub(crate) use plan::{Mode, Options, Plan, is_listed};
pub(crate) use working_tree::WorkingTree;

/// Why a test cannot be skipped.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
enum Refusal {
    #[error(
        "no test of this name is written out in its file, so the name may be generated or inherited"
    )]
    NotFound,
    #[error("more than one test has this name")]
    Ambiguous,
    #[error("it is one case of a test, and cannot be skipped alone")]
    OneCase,
    #[error("it is skipped already")]
    AlreadySkipped,
    #[error("{0}")]
    Other(&'static str),
}
