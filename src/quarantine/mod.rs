//! Which tests to quarantine, and the edits that do it. Pure on file contents.
//!
//! `choose` picks tests from the ledger's report, `locate` finds the files that may hold each, `languages` says what to
//! insert, `source` inserts it and proves that nothing else changed, and `plan` puts that together with the list.

mod choose;
mod languages;
mod locate;
mod plan;
mod source;
#[cfg(test)]
mod tests;

pub(crate) use choose::{DEFAULT_THRESHOLD, by_name, by_score};
pub(crate) use locate::files_to_read;
pub(crate) use plan::{Decision, Mode, Options, Outcome, Plan};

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
