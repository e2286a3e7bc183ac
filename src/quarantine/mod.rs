//! Which tests to quarantine or release, and the edits that do it.
//!
//! `choose` picks tests from the ledger's report, `locate` finds the files that may hold each,
//! `languages` says what to insert or remove, `edit` does that and proves that nothing else
//! changed, and `plan` puts that together with the `list`. `namesakes` and `release` keep a line
//! and its marker to one test. All that is pure on `sources`: only `working_tree` reads and writes
//! files.

mod choose;
mod edit;
mod languages;
mod list;
mod locate;
mod marker;
mod namesakes;
mod plan;
mod release;
mod source;
mod sources;
#[cfg(test)]
mod tests;
mod working_tree;

pub(crate) use choose::{ChoiceError, DEFAULT_THRESHOLD, check_known, choose, choose_to_release};
pub(crate) use list::is_listed;
pub(crate) use locate::files_to_read;
pub(crate) use plan::{Action, Mode, Options, Plan, Upgrade};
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
    #[error("{0} imports it, and would skip it too")]
    Imported(String),
    #[error("its file is compiled more than once, and each copy would be skipped")]
    CompiledTwice,
    #[error("{0} may have a test of this name too, and CI's output does not say which failed")]
    MayBeIn(String),
    #[error(
        "a test of this name is skipped in {0}, and would be left without a line in the list. Give that test a line of its own, as FILE::NAME, or release it"
    )]
    SkippedNamesake(String),
    #[error(
        "its marker was not found, and the files have more markers than the list accounts for. If the test was renamed, correct its line. Otherwise delete the line by hand"
    )]
    MayBeRenamed,
    #[error("it is skipped already")]
    AlreadySkipped,
    #[error("{0}")]
    Other(&'static str),
}
