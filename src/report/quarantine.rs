//! What `quarantine` did, or would do.

use serde::Serialize;

use super::{FlakyTest, Publication};

#[derive(Debug, Serialize)]
pub(crate) struct QuarantineSummary {
    pub tests: Vec<QuarantineDecision>,
    /// A unified diff, as `git apply` takes it.
    pub diff: String,
    /// The working tree was edited.
    pub applied: bool,
    /// With `--pr`, what was done about the pull request.
    pub pull_request: Option<Publication>,
    /// It is about releasing tests, and not about quarantining them.
    pub release: bool,
    /// The ledger has read every red run.
    pub complete: bool,
    /// Says so, where it has not.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub warning: Option<&'static str>,
}

impl QuarantineSummary {
    pub const INCOMPLETE: &str = "The ledger is incomplete: some runs have not been read, so tests and failures may be missing. Sync it again.";
}

/// What is done about one test.
#[derive(Debug, Clone, Serialize)]
pub(crate) struct QuarantineDecision {
    pub name: String,
    pub file: Option<String>,
    pub outcome: QuarantineOutcome,
    pub reason: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum QuarantineOutcome {
    Skipped,
    Listed,
    AlreadyQuarantined,
    Postponed,
    Refused,
    Released,
    NotQuarantined,
}

impl QuarantineDecision {
    pub fn new(test: &FlakyTest, outcome: QuarantineOutcome, reason: Option<String>) -> Self {
        Self {
            name: test.name.clone(),
            file: test.file.clone(),
            outcome,
            reason,
        }
    }

    /// With the path of the file that was found to hold it.
    pub fn in_file(self, path: String) -> Self {
        Self {
            file: Some(path),
            ..self
        }
    }

    /// Whether this run quarantines or releases the test.
    pub fn is_new(&self) -> bool {
        matches!(
            self.outcome,
            QuarantineOutcome::Skipped | QuarantineOutcome::Listed | QuarantineOutcome::Released
        )
    }
}
