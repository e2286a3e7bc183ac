//! What `repeat` found. It is also stored in triage files, so a new field needs a default.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The runs of one check, and what they show.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Evidence {
    pub check_id: String,
    /// Empty for runs that were made elsewhere.
    #[serde(default)]
    pub command: Vec<String>,
    /// The folder given with `--cwd`, from the top of the checkout.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub working_directory: Option<String>,
    /// Null outside a git repository.
    pub commit: Option<String>,
    /// A hash of the uncommitted changes to tracked files, if there were any.
    #[serde(default)]
    pub edits: Option<String>,
    pub disposition: Disposition,
    /// What it means, in a few sentences.
    #[serde(default)]
    pub summary: String,
    pub passes: usize,
    pub failures: usize,
    /// Null where the evidence is insufficient.
    #[serde(default)]
    pub failure_rate: Option<FailureRate>,
    /// A signal ended the runs early.
    #[serde(default)]
    pub interrupted: bool,
    /// The tests that failed, those that did so most often first.
    #[serde(default)]
    pub tests: Vec<TestTally>,
    pub runs: Vec<CommandRun>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Disposition {
    /// At least one pass and one failure.
    DeferredNondeterministic,
    /// Two or more runs, all failing.
    DeterministicFailure,
    /// Two or more runs, all passing. It does not mean fixed.
    NotReproduced,
    /// Fewer than two runs, a run that ran no test, or the code changed between them.
    InsufficientEvidence,
}

/// With 95% confidence.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct FailureRate {
    pub observed: f64,
    pub at_least: f64,
    pub at_most: f64,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
// The published schema and the errors about a damaged triage file call it `Run`.
#[serde(rename = "Run", expecting = "struct Run")]
pub(crate) struct CommandRun {
    pub passed: bool,
    /// Null after a timeout or a signal.
    pub exit_code: Option<i32>,
    pub timed_out: bool,
    pub duration_seconds: f64,
    pub stdout_tail: String,
    pub stderr_tail: String,
    pub failed_tests: Vec<FailedTest>,
    /// The commit or a tracked file had changed by its end.
    pub tree_changed: bool,
    /// Why the runner ran no test. Such a run is neither a pass nor a failure.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ran_no_test: Option<String>,
}

/// What `repeat --brief` prints. Fields mean what they do in [`Evidence`], and long ones are cut.
#[derive(Debug, Serialize)]
pub(crate) struct BriefEvidence {
    pub check_id: String,
    pub disposition: Disposition,
    pub summary: String,
    pub passes: usize,
    pub failures: usize,
    pub interrupted: bool,
    pub tests: Vec<TestTally>,
    /// How many other tests failed.
    pub more_tests: usize,
    /// The run that ran no test, or else the first that failed.
    pub failing_run: Option<RunEnd>,
}

#[derive(Debug, Serialize)]
pub(crate) struct RunEnd {
    pub exit_code: Option<i32>,
    pub timed_out: bool,
    pub stdout_tail: String,
    pub stderr_tail: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct FailedTest {
    /// With what changes from run to run masked.
    pub name: String,
    pub file: Option<String>,
    /// The error's first line.
    pub error: String,
    /// What `--brief` gives as the error. It is not stored, since the run's output is.
    #[serde(skip)]
    pub error_lines: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct TestTally {
    #[serde(flatten)]
    pub test: FailedTest,
    /// The runs in which it failed.
    pub failures: usize,
    pub runs: usize,
    /// It failed in every run.
    pub always_fails: bool,
}
