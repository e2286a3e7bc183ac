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

    /// Whether this run quarantines the test.
    pub fn is_new(&self) -> bool {
        matches!(
            self.outcome,
            QuarantineOutcome::Skipped | QuarantineOutcome::Listed
        )
    }
}
