//! What `triage validate` and `triage gate` answer.

use serde::Serialize;

/// Whether the triage file follows from the exit codes in it.
#[derive(Debug, Serialize)]
pub(crate) struct TriageValidation {
    pub valid: bool,
    pub faults: Vec<String>,
}

/// Whether a reviewer's verdict stands as green (`valid`), as a deferral, or not at all.
#[derive(Debug, Serialize)]
pub(crate) struct GateDecision {
    pub valid: bool,
    pub deferred: bool,
    pub non_green_outcome: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}
