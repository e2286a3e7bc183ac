//! Which tests to quarantine or release, and the edits that do it.
//!
//! `choose` picks tests from the ledger's report, `locate` finds the files that may hold each,
//! `languages` says what to insert or remove, `edit` does that and proves that nothing else
//! changed, and `plan` puts that together with the `list`. All that is pure on `sources`: only
//! `working_tree` reads and writes files.

mod choose;
mod edit;
mod languages;
mod list;
mod locate;
mod marker;
mod plan;
mod source;
mod sources;
#[cfg(test)]
mod tests;
mod working_tree;

pub(crate) use choose::{ChoiceError, DEFAULT_THRESHOLD, check_known, choose, choose_to_release};
pub(crate) use list::is_listed;
pub(crate) use locate::files_to_read;
pub(crate) use plan::{Action, Mode, Options, Plan};
pub(crate) use sources::Sources;
pub(crate) use working_tree::WorkingTree;

/// Why a test cannot be skipped, or its marker cannot be removed.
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
    #[error("it runs other tests, which would all be skipped")]
    RunsASuite,
    #[error("other classes inherit it, and would skip it too")]
    Inherited,
    #[error("it is skipped already")]
    AlreadySkipped,
    #[error("{0}")]
    Other(&'static str),
}
