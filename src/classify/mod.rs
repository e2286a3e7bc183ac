//! The main use case: from what the user named to the snapshot that its verdict is made from.
//!
//! `target` is what the user typed, and `find` gives the subject that it means. `wait` collects it, and again while checks
//! are running. `supplied` adds logs that GitHub does not have. `cli/classify.rs` calls these
//! and then `verdict::judge`. For a Rust program, `client` collects and judges a numbered pull
//! request in one call, with its `options` and its `error`.

mod client;
mod error;
mod find;
pub(crate) mod list;
mod options;
mod supplied;
mod target;
mod wait;

use std::path::Path;

use crate::collect::{CollectError, Progress, Scope};
use crate::github::{GitHub, Repo};
use crate::ledger::{Analysis, Ledger, LedgerError, View};
use crate::snapshot::{LedgerRecords, Snapshot};
pub use client::Client;
pub use error::{Error, ErrorKind};
pub(crate) use find::TargetError;
pub use options::Options;
pub(crate) use supplied::{SuppliedFile, add_supplied_files};
pub(crate) use target::{NamedTarget, Target, is_a_branch_name, parse_sha};
pub(crate) use wait::Wait;

#[derive(Debug, thiserror::Error)]
pub(crate) enum ClassifyError {
    #[error(transparent)]
    Target(#[from] TargetError),
    #[error(transparent)]
    Collect(#[from] CollectError),
}

/// Finds the target's subject, and reads all that a verdict on it needs.
pub(crate) async fn gather(
    github: &GitHub,
    repo: &Repo,
    target: &Target,
    scope: &Scope,
    wait: Wait,
    progress: Progress<'_>,
) -> Result<Snapshot, ClassifyError> {
    let subject = target.find(github, repo).await?;
    let named_run = match target {
        Target::Run(id, _) => Some(*id),
        _ => None,
    };
    Ok(wait
        .collect(github, repo, &subject, named_run, scope, progress)
        .await?)
}

/// The failures of `repo` that the ledger at `path` holds.
pub(crate) fn ledger_records(path: &Path, repo: &str) -> Result<LedgerRecords, LedgerError> {
    let ledger = Ledger::open(path)?;
    let Some(repository) = ledger.repository(repo)? else {
        return Ok(LedgerRecords::new());
    };
    Ok(Analysis::of(&ledger, repository, View::all())?.recorded_failures())
}
