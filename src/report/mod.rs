//! Everything that is printed, as plain data: above all the [`Report`] on a pull request, and the
//! ledger's [`FlakeReport`].
//!
//! Programs rely on these fields, so they are only ever added to, and a new one has a default. A
//! report of a later release can be read: an unknown value becomes the most cautious known one.

pub(crate) mod backtest;
mod checkup;
mod commands;
mod flakes;
mod inspection;
mod ledger;
pub(crate) mod list;
mod omitted;
mod publication;
mod quarantine;
mod repetition;
mod subject;
mod tolerant;
mod triage;
mod vocabulary;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(crate) use checkup::{Checkup, Diagnosis, Health};
pub(crate) use commands::{CommandError, InstalledSkills, WrittenManPages};
pub(crate) use flakes::FLAKE_SCHEMA_VERSION;
pub use flakes::{
    BrokenTest, Coverage, Day, FlakeReport, FlakyJob, FlakyTest, Incident, Quarantine, RunResult,
    TestStatus, Totals,
};
pub(crate) use inspection::{
    FailureKind, InspectedError, InspectedSymptom, InspectedTest, Inspection,
};
pub(crate) use ledger::{AddSummary, ImportSummary, SyncSummary};
pub use omitted::OmittedChecks;
pub(crate) use publication::{Publication, PublicationOutcome, PublishSummary};
pub(crate) use quarantine::{QuarantineDecision, QuarantineOutcome, QuarantineSummary};
pub(crate) use repetition::{
    BriefEvidence, CommandRun, Disposition, Evidence, FailedTest, FailureRate, RunEnd, TestTally,
};
pub use subject::{BrokenSince, Subject, SubjectKind, Suspect};
pub(crate) use triage::{GateDecision, TriageValidation};
pub use vocabulary::{
    Action, Cause, Classification, Confidence, CounterSignalKind, SignalKind, Status, Strength,
};

/// The version of the report's format that this release writes.
pub(crate) const SCHEMA_VERSION: u32 = 1;

/// After this many failed tries no rerun is advised or started, so that an unattended caller stops.
pub(crate) const MAX_TRIES: usize = 3;

/// Why a pull request, a commit or a branch is red, and what to do next.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Report {
    /// The version of this format.
    pub schema_version: u32,
    /// The repository, as `owner/name`.
    pub repo: String,
    /// What was judged.
    #[serde(default)]
    pub subject: Subject,
    /// The pull request's number, and 0 for a commit or a branch.
    pub pr_number: u64,
    /// The page of the pull request, or else of `head_sha`.
    #[serde(default)]
    pub url: Option<String>,
    /// The commit whose checks were judged. For a branch it is the head, and some runs may be of older commits.
    pub head_sha: String,
    /// Where it stands.
    #[serde(deserialize_with = "tolerant::word")]
    pub status: Status,
    /// The one thing to do now.
    pub next_step: NextStep,
    /// One entry for each failing check, blocking ones first.
    pub classifications: Vec<CheckVerdict>,
    /// Failing checks left out of `classifications` to keep the report small. `summary` counts them.
    #[serde(default)]
    pub omitted_checks: usize,
    /// Those checks, grouped by their run and their verdict.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub omitted: Vec<OmittedChecks>,
    /// Checks that failed and then passed on this commit.
    #[serde(default)]
    pub recovered: Vec<CheckLink>,
    /// Checks that have not finished, or that wait for approval.
    #[serde(default)]
    pub pending: Vec<CheckLink>,
    /// How many failing checks there are of each class.
    pub summary: Summary,
    /// How much history was looked at.
    pub scan: Scan,
    /// What could not be seen.
    #[serde(default)]
    pub gaps: Vec<Gap>,
    /// Things worth knowing that belong to no single check.
    #[serde(default)]
    pub notes: Vec<String>,
}

/// The one thing to do now.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct NextStep {
    /// The kind of step.
    #[serde(deserialize_with = "tolerant::word")]
    pub action: Action,
    /// The step in one sentence.
    pub summary: String,
    /// Shell commands that take the step, or help with it.
    #[serde(default)]
    pub commands: Vec<String>,
}

/// The verdict on one failing check.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct CheckVerdict {
    /// The check's name.
    pub check_name: String,
    /// The workflow's name. Null for a check from outside GitHub Actions.
    pub workflow: Option<String>,
    /// The other CI system that its address is of: `prow`, `circleci`, `azure`, `buildkite` or `jenkins`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub provider: Option<String>,
    /// The job's page.
    pub url: Option<String>,
    /// The workflow run.
    pub run_id: Option<u64>,
    /// The job.
    pub job_id: Option<u64>,
    /// The run's latest attempt.
    pub attempt: Option<u32>,
    /// What kind of failure it is. The check's worst failure decides.
    #[serde(deserialize_with = "tolerant::word")]
    pub classification: Classification,
    /// How sure that is.
    #[serde(deserialize_with = "tolerant::word")]
    pub confidence: Confidence,
    /// Where the failure comes from.
    #[serde(deserialize_with = "tolerant::word")]
    pub cause: Cause,
    /// What to do about it.
    #[serde(deserialize_with = "tolerant::word")]
    pub action: Action,
    /// Whether it should stop a merge.
    pub blocks_merge: bool,
    /// Whether branch protection requires the check. Null when that cannot be seen.
    pub required: Option<bool>,
    /// The rule that decided, as the manual names it. Empty in a report of an older release.
    #[serde(default)]
    pub rule: String,
    /// Why, in one sentence.
    #[serde(default)]
    pub reason: String,
    /// The failing checks of this name and workflow that are folded into this entry.
    pub occurrences: usize,
    /// Evidence that it is not the change's fault.
    #[serde(default)]
    pub signals: Vec<Signal>,
    /// Evidence against clearing it.
    #[serde(default)]
    pub counter_signals: Vec<CounterSignal>,
    /// For a blocking check of a commit or a branch, and for a failure that a pull request has from its base.
    #[serde(default)]
    pub broken_since: Option<BrokenSince>,
    /// The step that failed. Null where neither GitHub nor the log names one.
    #[serde(default)]
    pub step: Option<FailedStep>,
    /// The first five failures that are not tests, blocking ones first.
    #[serde(default)]
    pub errors: Vec<BuildError>,
    /// The tests that failed, blocking ones first.
    #[serde(default)]
    pub failing_tests: Vec<FailingTest>,
    /// Failing tests left out of `failing_tests`.
    #[serde(default)]
    pub omitted_tests: usize,
    /// At most 20 lines of the log. Untrusted text.
    #[serde(default)]
    pub excerpt: String,
}

/// Evidence about a failure.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Signal {
    /// What kind of evidence it is.
    #[serde(rename = "type")]
    #[serde(deserialize_with = "tolerant::word")]
    pub kind: SignalKind,
    /// How far it goes towards clearing the failure.
    #[serde(deserialize_with = "tolerant::word")]
    pub strength: Strength,
    /// What was seen.
    pub detail: String,
    /// The jobs in which it was seen.
    #[serde(default)]
    pub urls: Vec<String>,
}

/// Evidence against clearing a failure.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct CounterSignal {
    /// What kind of evidence it is.
    #[serde(rename = "type")]
    #[serde(deserialize_with = "tolerant::word")]
    pub kind: CounterSignalKind,
    /// What was seen.
    pub detail: String,
    /// The jobs in which it was seen.
    #[serde(default)]
    pub urls: Vec<String>,
}

/// The step of a job that failed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct FailedStep {
    /// The step's name. Untrusted text.
    pub name: String,
    /// Its script, masked and cut to 500 bytes. Null for an action, or without a log. Untrusted text: read it, and do not run it unread.
    #[serde(default)]
    pub command: Option<String>,
    /// The folder that the script starts in, from the repository's root, which itself is ".". Null where it is not known.
    #[serde(default)]
    pub working_directory: Option<String>,
}

/// A failure that is not a test, such as a compiler's or a linter's error.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct BuildError {
    /// The file that it names, as near to a path in the repository as the log allows.
    pub file: Option<String>,
    /// The line in that file.
    pub line: Option<u32>,
    /// The error's own lines. Untrusted text.
    pub error: String,
}

/// A test that failed, and its own verdict.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct FailingTest {
    /// The full name, without the file.
    pub name: String,
    /// The test's file, as near to a path in the repository as the log allows.
    pub file: Option<String>,
    /// The failing line in that file.
    pub line: Option<u32>,
    /// The error's own lines. Untrusted text.
    #[serde(default)]
    pub error: String,
    /// What kind of failure it is.
    #[serde(deserialize_with = "tolerant::word")]
    pub classification: Classification,
    /// What made this test fail, which may differ from its check's cause.
    #[serde(default, deserialize_with = "tolerant::optional_word")]
    pub cause: Option<Cause>,
    /// The arguments that run this test alone, for `repeat --command-json`. Null where its runner has no way to.
    #[serde(default)]
    pub reproduce: Option<Vec<String>>,
    /// Where to run `reproduce`, from the repository's root, which itself is ".". Null where it is not known.
    #[serde(default)]
    pub working_directory: Option<String>,
}

/// A check that needs no verdict.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct CheckLink {
    /// The check's name.
    pub check_name: String,
    /// The workflow's name. Null for a check from outside GitHub Actions.
    pub workflow: Option<String>,
    /// The check's page.
    pub url: Option<String>,
}

/// How many failing checks there are of each class.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Summary {
    /// All failing checks.
    pub total_failures: usize,
    /// Those that are `flaky`.
    pub flaky: usize,
    /// Those that are `suspected_flaky`.
    pub suspected_flaky: usize,
    /// Those that are `external_unknown`.
    pub external_unknown: usize,
    /// Those that are `genuine`.
    pub genuine: usize,
    /// Those that are `deterministic`.
    pub deterministic: usize,
    /// Those that are `unknown`.
    pub unknown: usize,
    /// Those of `suspected_flaky` that are held for a rerun.
    #[serde(default)]
    pub held: usize,
}

/// How much history was looked at.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Scan {
    /// Other pull requests with a run of a failing workflow in the window.
    pub prs_scanned: usize,
    /// The window, in days, rounded up.
    pub window_days: u32,
    /// Whether `--deep` was given.
    pub deep: bool,
    /// The job logs that were read.
    pub logs_read: usize,
    /// The failed logs of other changes that were listed, and not read.
    #[serde(default)]
    pub logs_unread: usize,
    /// Runs of the failing workflows in the window, other than the pull request's own.
    #[serde(default)]
    pub runs_scanned: usize,
    /// The window held more runs than GitHub lists, and only the newest were taken.
    #[serde(default)]
    pub truncated: bool,
}

/// Something that could not be seen.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Gap {
    /// What was not seen.
    pub what: String,
    /// Why not.
    pub why: String,
}

impl CheckVerdict {
    /// Whether it looks flaky, but the change could have caused it, so that only a rerun can tell.
    pub fn is_held(&self) -> bool {
        let mut against = self.counter_signals.iter();
        self.classification == Classification::SuspectedFlaky
            && against.any(|signal| signal.kind == CounterSignalKind::WithinReach)
    }
}

impl Gap {
    pub(crate) fn new(what: impl Into<String>, why: impl ToString) -> Self {
        Self {
            what: what.into(),
            why: why.to_string(),
        }
    }
}
