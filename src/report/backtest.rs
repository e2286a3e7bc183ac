//! What `backtest` prints.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Classification, Gap};

/// The version of the backtest's format that this release writes.
pub(crate) const BACKTEST_SCHEMA_VERSION: u32 = 1;

/// How often the verdict would have been right on a repository's own history.
#[derive(Debug, Serialize, JsonSchema)]
pub(crate) struct Backtest {
    /// The version of this format.
    pub schema_version: u32,
    /// The repository, as `owner/name`.
    pub repo: String,
    /// The start of the period. It is later than `--since` asked where `--limit` was reached.
    #[schemars(with = "String")]
    pub from: Timestamp,
    /// The end of the period.
    #[schemars(with = "String")]
    pub to: Timestamp,
    /// Whether `--deep` was given.
    pub deep: bool,
    /// False where it had to stop. Running it again goes on from the cache.
    pub complete: bool,
    /// The failures that passed in a later attempt. More cleared is better.
    pub flakes: Rate,
    /// The failures that lasted, or that a fix ended. Fewer cleared is better.
    pub real: Rate,
    /// The failures of which nothing later tells. Those that were cleared may be real too.
    pub unsettled: Rate,
    /// `real` and `unsettled` together: the rate if none of the unsettled was a flake.
    pub real_and_unsettled: Rate,
    /// Whether to let the bot rerun, and what would help.
    pub advice: String,
    /// The rules that cleared a real failure or blocked a flake, worst first.
    pub rules_that_erred: Vec<RuleErrors>,
    /// The flakes that were blocked most often.
    pub missed_flakes: Vec<MissedFlake>,
    /// How many of the blocked flakes more history might have cleared.
    pub more_history: MoreHistory,
    /// What `publish rerun` would have saved and cost.
    pub reruns: Reruns,
    /// Newest first.
    pub cases: Vec<Case>,
    /// What could not be seen.
    pub gaps: Vec<Gap>,
}

/// How many failures of one outcome were cleared.
#[derive(Debug, Clone, Copy, Serialize, JsonSchema)]
pub(crate) struct Rate {
    /// All of them.
    pub total: usize,
    /// Those that were `flaky` or `suspected_flaky`.
    pub cleared: usize,
    /// Those of `cleared` that were held for a rerun, and so not shown green.
    pub held: usize,
    /// Wilson's 95% interval of `cleared` over `total`. Null when `total` is 0.
    pub interval: Option<[f64; 2]>,
}

/// What one rule got wrong.
#[derive(Debug, Serialize, JsonSchema)]
pub(crate) struct RuleErrors {
    /// As the manual names it.
    pub rule: String,
    /// The real failures that it cleared or held.
    pub real_cleared: usize,
    /// The flakes that it blocked.
    pub flakes_blocked: usize,
}

/// A flake that was blocked.
#[derive(Debug, Serialize, JsonSchema)]
pub(crate) struct MissedFlake {
    /// The test, or else the check. Untrusted text.
    pub name: String,
    /// The first line of its newest error. Untrusted text.
    pub error: String,
    /// How often it was blocked.
    pub times: usize,
    /// The newest such job.
    pub url: Option<String>,
    /// A regex for `[[symptoms]]` in the configuration. It would have cleared or held this flake, and
    /// matches no real failure of the backtest. Null where none would help. Untrusted text.
    pub symptom: Option<String>,
}

/// Blocked flakes that had already flaked in the same way on another pull request.
#[derive(Debug, Default, Serialize, JsonSchema)]
pub(crate) struct MoreHistory {
    /// Those where that was inside the window, in a log that only `--deep` would have read.
    pub deep: usize,
    /// Those where that was before the window.
    pub wider_window: usize,
}

/// The runs that would have been rerun at once, in minutes.
#[derive(Debug, Default, Serialize, JsonSchema)]
pub(crate) struct Reruns {
    /// How many runs.
    pub runs: usize,
    /// The waiting between a flake and the rerun that a person started.
    pub waiting_minutes_saved: u64,
    /// The jobs that had passed, and that people ran again with a flake.
    pub ci_minutes_saved: u64,
    /// One rerun of each real failure.
    pub ci_minutes_wasted: u64,
    /// One rerun of each unsettled failure, which may or may not have passed.
    pub ci_minutes_unsettled: u64,
}

/// The first failed try of one job of one run.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub(crate) struct Case {
    /// The pull request.
    pub pr_number: u64,
    /// The workflow run.
    pub run_id: u64,
    /// The job.
    pub job_id: u64,
    /// The check's name. Untrusted text.
    pub check_name: String,
    /// The job's page.
    pub url: Option<String>,
    /// When its attempt ended. Nothing later was seen.
    #[schemars(with = "String")]
    pub failed_at: Timestamp,
    /// The verdict at that moment.
    pub classification: Classification,
    /// Whether it was held for a rerun.
    pub held: bool,
    /// The rule that decided.
    pub rule: String,
    /// What happened next.
    pub outcome: CaseOutcome,
    /// What shows that, in a few words.
    pub why: String,
}

/// What happened after a failure. The verdict has no part in it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum CaseOutcome {
    /// The job passed in a later attempt of that run.
    Flake,
    /// It failed in the same way three tries running, or a change to a file that it names ended it.
    Real,
    /// Anything else.
    Unsettled,
}

impl Case {
    pub fn is_cleared(&self) -> bool {
        matches!(
            self.classification,
            Classification::Flaky | Classification::SuspectedFlaky
        )
    }

    pub fn is_a_missed_flake(&self) -> bool {
        self.outcome == CaseOutcome::Flake && !self.is_cleared()
    }

    pub fn is_a_cleared_real_failure(&self) -> bool {
        self.outcome == CaseOutcome::Real && self.is_cleared()
    }
}
