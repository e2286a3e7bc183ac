//! What the commands that add to the ledger did.

use serde::Serialize;

/// What `ledger sync` did.
#[derive(Debug, Default, Serialize)]
pub(crate) struct SyncSummary {
    pub repo: String,
    pub runs_synced: usize,
    /// Left for the next sync.
    pub runs_remaining: usize,
    pub complete: bool,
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
