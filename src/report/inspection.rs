//! What one log or test report says, as `inspect` prints it.

use schemars::JsonSchema;
use serde::Serialize;

/// What failed in one log or test report.
#[derive(Debug, Serialize, JsonSchema)]
pub(crate) struct Inspection {
    /// The version of this format.
    pub schema_version: u32,
    /// The file that was read.
    pub path: String,
    pub failure: FailureKind,
    /// The tests that failed in the end.
    pub failing_tests: Vec<InspectedTest>,
    /// The tests that failed and then passed on the runner's own retry.
    pub retried_tests: Vec<InspectedTest>,
    /// The errors that are not tests.
    pub errors: Vec<InspectedError>,
    /// The transient trouble that the failures' own lines name.
    pub symptoms: Vec<InspectedSymptom>,
    /// False if more may have failed than is listed. `warnings` says why.
    pub complete: bool,
    pub warnings: Vec<String>,
    /// At most 20 lines that show the failure.
    pub excerpt: String,
}

/// The first of these that applies.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum FailureKind {
    /// A test failed, whatever the cause.
    Tests,
    /// A compiler, linter, formatter, audit or resolver names a problem.
    Build,
    /// The network, the disk, the memory, the runner or a time limit.
    Infrastructure,
    /// Any other failure, or a file that could not be read.
    Other,
    /// Nothing failed.
    None,
}

#[derive(Debug, Serialize, JsonSchema)]
pub(crate) struct InspectedTest {
    pub name: String,
    pub file: Option<String>,
    pub line: Option<u32>,
    pub error: String,
    pub runner: String,
    /// Equal for the same failure in another log. It may change between releases.
    pub fingerprint: Option<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub(crate) struct InspectedError {
    pub kind: FailureKind,
    /// The id of the pattern that recognised it.
    pub pattern: Option<String>,
    pub file: Option<String>,
    pub line: Option<u32>,
    pub error: String,
    /// Equal for the same failure in another log. It may change between releases.
    pub fingerprint: Option<String>,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
pub(crate) struct InspectedSymptom {
    pub id: String,
    pub description: String,
}
