//! What a report that was cut to size still says of the checks that it leaves out.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Action, Cause, CheckVerdict, Classification, tolerant};

/// Failing checks of one run that have the same verdict, and were left out for size.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct OmittedChecks {
    /// The workflow's name. Null for checks from outside GitHub Actions.
    pub workflow: Option<String>,
    /// The workflow run.
    pub run_id: Option<u64>,
    /// The run's latest attempt.
    pub attempt: Option<u32>,
    /// What kind of failure they are.
    #[serde(deserialize_with = "tolerant::word")]
    pub classification: Classification,
    /// Where the failures come from.
    #[serde(deserialize_with = "tolerant::word")]
    pub cause: Cause,
    /// What to do about them.
    #[serde(deserialize_with = "tolerant::word")]
    pub action: Action,
    /// How many entries these would have been.
    pub checks: usize,
    /// The sum of those entries' `occurrences`.
    pub occurrences: usize,
}

impl OmittedChecks {
    pub(crate) fn of(entry: &CheckVerdict) -> Self {
        Self {
            workflow: entry.workflow.clone(),
            run_id: entry.run_id,
            attempt: entry.attempt,
            classification: entry.classification,
            cause: entry.cause,
            action: entry.action,
            checks: 1,
            occurrences: entry.occurrences,
        }
    }

    pub(crate) fn is_like(&self, other: &Self) -> bool {
        self.run_id == other.run_id
            && self.classification == other.classification
            && self.cause == other.cause
            && self.action == other.action
    }
}
