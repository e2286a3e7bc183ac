//! The words that a report uses for states, classes, causes and actions.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Where a pull request stands: the first of these that applies.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Status {
    /// A failure is real, or could not be cleared.
    Blocking,
    /// A workflow waits for a maintainer's approval.
    AwaitingApproval,
    /// Checks are still running.
    Pending,
    /// A check is held for a rerun, an external one failed, or some have not run or could not be
    /// seen.
    Unverified,
    /// Checks failed, and all were cleared.
    NotBlocking,
    /// Every check passed.
    Passing,
    /// No check ran on this commit.
    NoChecks,
}

/// What kind of failure it is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Classification {
    /// It passed on the same code, here or elsewhere.
    Flaky,
    /// It looks transient. With the counter-signal `within_reach`, it is held for a rerun.
    SuspectedFlaky,
    /// A check from outside GitHub Actions, whose log was not seen.
    ExternalUnknown,
    /// A real failure.
    Genuine,
    /// A compiler, linter, formatter, audit or resolver names the problem.
    Deterministic,
    /// It could not be judged, so it blocks.
    Unknown,
}

impl Classification {
    /// Whether a failure of this class should stop a merge.
    pub fn blocks_merge(self) -> bool {
        matches!(self, Self::Genuine | Self::Deterministic | Self::Unknown)
    }
}

/// How sure a verdict is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Confidence {
    /// A tool names the problem.
    Certain,
    /// A strong signal, or a failure that is tied to the change.
    High,
    /// A symptom alone, or only no sign of a flake.
    Moderate,
    /// Little could be read, or the check is held.
    Low,
}

/// Where a failure comes from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Cause {
    /// The pull request.
    Change,
    /// The base branch, which fails in the same way.
    BaseBranch,
    /// Something outside the repository that breaks every change, such as a new advisory.
    Environment,
    /// A test that comes and goes.
    FlakyTest,
    /// The runner, a download or the disk.
    Infrastructure,
    /// Another job of the run, which this one only follows.
    AnotherJob,
    /// A CI system other than GitHub Actions.
    External,
    /// It could not be told.
    Unknown,
}

/// What to do.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Action {
    /// Fix the change.
    Fix,
    /// Rerun the failed jobs.
    Rerun,
    /// Merge or rebase on the base branch, which has been fixed. A rerun would test the old base again.
    UpdateBranch,
    /// Wait until the base branch is fixed.
    WaitForBase,
    /// Fix it in a pull request of its own, since every change is affected.
    FixSeparately,
    /// Look at the failure on the other CI system.
    CheckExternal,
    /// Read the job's page: the evidence does not decide.
    Investigate,
    /// Wait for the checks to finish. Only in `next_step`.
    Wait,
    /// Ask someone with write access to approve or rerun. Only in `next_step`.
    AskMaintainer,
    /// Nothing.
    None,
    /// Merge or rebase on the base branch, and resolve the conflicts. Only in `next_step`.
    ResolveConflicts,
    /// A value of a later release, in a report that was read.
    #[schemars(skip)]
    Other,
}

/// A kind of evidence about a failure.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum SignalKind {
    /// The same test failed elsewhere, found by `--deep`.
    TestRecurrence,
    /// The same check failed elsewhere.
    CheckRecurrence,
    /// It passed on this same commit.
    RerunDetected,
    /// The test is on the repository's list of flaky tests.
    Quarantined,
    /// The error names transient trouble.
    Symptom,
    /// The check runs outside GitHub Actions.
    ExternalCi,
    /// The log names no failing test.
    NoTestsExtracted,
    /// The base branch fails in the same way.
    BaseFails,
    /// The job does not run on the base branch, so the two could not be compared.
    NotRunOnBase,
    /// Unrelated changes fail in the same way, and nothing has passed since.
    BrokenEverywhere,
    /// The job only follows another job.
    FollowsJob,
    /// A value of a later release, in a report that was read.
    #[schemars(skip)]
    Other,
}

/// How far a signal goes towards clearing a failure.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Strength {
    /// Shown for information. It clears nothing.
    None,
    /// Enough for `suspected_flaky`.
    Moderate,
    /// Enough for `flaky`.
    High,
    /// Enough for `flaky`, from every log in the window.
    VeryHigh,
}

/// A kind of evidence against clearing a failure.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum CounterSignalKind {
    /// The pull request changes the test's file, a file in its trace, or a line that holds the
    /// host, port, image or selector of its error.
    TouchesChange,
    /// The failure repeats on this pull request.
    RepeatsHere,
    /// Five or more tests fail at once.
    ManyFailures,
    /// The tested base failed in the same way, once.
    BaseFailedOnce,
    /// More failed than could be read.
    UnaccountedFailures,
    /// Something that could have blocked it was not seen.
    MissingEvidence,
    /// The change could have caused it. On a `suspected_flaky` check this means that it is held.
    WithinReach,
    /// A value of a later release, in a report that was read.
    #[schemars(skip)]
    Other,
}
