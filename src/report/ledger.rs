//! What the commands that add to the ledger did.

use serde::Serialize;

use super::Coverage;

/// What `ledger sync` did.
#[derive(Debug, Default, Serialize)]
pub(crate) struct SyncSummary {
    pub repo: String,
    pub runs_synced: usize,
    /// Listed, and left for the next sync.
    pub runs_remaining: usize,
    /// Runs whose green jobs may have test reports that are left for the next sync.
    pub runs_with_unread_reports: usize,
    /// Nothing at all is left.
    pub complete: bool,
    /// Whether every red and rerun run has been read.
    pub coverage: Coverage,
    /// Without those that GitHub does not charge for.
    pub requests: usize,
    pub warnings: Vec<String>,
}

/// What `ledger add` did.
#[derive(Debug, Serialize)]
pub(crate) struct AddSummary {
    /// False if the ledger had all of it already.
    pub added: bool,
    pub failing_tests: usize,
    pub warnings: Vec<String>,
}

/// What `ledger import` did.
#[derive(Debug, Serialize)]
pub(crate) struct ImportSummary {
    pub new_records: usize,
}
