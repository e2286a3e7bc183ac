//! The ledger's answer, as it is printed in JSON. Like the report, it is only ever added to.

use jiff::Timestamp;
use jiff::civil::Date;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The version of the flake report's format that this release writes.
pub(crate) const FLAKE_SCHEMA_VERSION: u32 = 1;

/// Which tests waste the team's time, and whether they are getting better.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct FlakeReport {
    /// The version of this format.
    pub schema_version: u32,
    /// The repository, as `owner/name`.
    pub repo: String,
    /// The branch that was asked for, or else the default branch, where it is known.
    #[serde(default)]
    pub branch: Option<String>,
    /// The runs in the window.
    pub runs_reviewed: usize,
    /// The start of the window.
    #[schemars(with = "String")]
    pub from: Timestamp,
    /// The end of the window.
    #[schemars(with = "String")]
    pub to: Timestamp,
    /// Worst first, by score and by minutes lost.
    pub tests: Vec<FlakyTest>,
    /// Tests that `--top` left out.
    #[serde(default)]
    pub omitted_tests: usize,
    /// Tests that are failing on the default branch now. They are not flakes.
    #[serde(default)]
    pub broken: Vec<BrokenTest>,
    /// Jobs in which many tests flipped at once. They are outages, and count for no test.
    #[serde(default)]
    pub incidents: Vec<Incident>,
    /// One entry for each day with a run, oldest first.
    #[serde(default)]
    pub trend: Vec<Day>,
    /// How much of the window has been read.
    #[serde(default)]
    pub coverage: Coverage,
    /// What flakes have cost in the window.
    #[serde(default)]
    pub totals: Totals,
    /// The jobs that failed and then passed in one run, with or without a named test. Costliest first.
    #[serde(default)]
    pub jobs: Vec<FlakyJob>,
}

/// How much of a repository's history the ledger has read.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Coverage {
    /// Every red and rerun run up to the last sync has been read. While it is false, flaky tests may be missing.
    pub complete: bool,
    /// Every red and rerun run after this time has been read. Null where no sync has said.
    #[schemars(with = "Option<String>")]
    pub complete_since: Option<Timestamp>,
}

/// A report of an earlier release did not say, and was shown as complete.
impl Default for Coverage {
    fn default() -> Self {
        Self {
            complete: true,
            complete_since: None,
        }
    }
}

/// What flakes have cost, forks and the merge queue included.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Totals {
    /// All runs that were listed.
    pub runs: usize,
    /// Those with any failed attempt.
    pub red_runs: usize,
    /// Those of `red_runs` in which nothing but flakes failed.
    pub runs_red_by_flakes: usize,
    /// The time of the jobs that flakes failed.
    pub minutes_lost: u64,
}

/// A job that failed and then passed in one run.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct FlakyJob {
    /// The job's name. Untrusted text.
    pub name: String,
    /// The runs in which it failed and then passed.
    pub flips: usize,
    /// Those of `flips` in which no failing test is named.
    pub flips_without_a_test: usize,
    /// The time of those failed tries.
    pub minutes_lost: u64,
    /// The transient trouble that their logs name, such as "a reset connection", commonest first.
    pub symptoms: Vec<String>,
    /// The newest such try.
    pub url: Option<String>,
}

/// One test's record.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct FlakyTest {
    /// The full name, with what changes from run to run masked.
    pub name: String,
    /// The test's file, as near to a path in the repository as CI's output allows.
    pub file: Option<String>,
    /// What tells equal names apart where the file does not: a Go package, a test binary.
    pub scope: Option<String>,
    /// The test runner.
    pub runner: Option<String>,
    /// The jobs in which it has failed.
    pub jobs: Vec<String>,
    /// Where it stands.
    pub status: TestStatus,
    /// Its first flip is under 24 hours old.
    pub is_new: bool,
    /// From 0 to 1, and 0 without a flip.
    pub score: f64,
    /// The times that it failed and passed on the same code.
    pub flips: usize,
    /// The times that it failed.
    pub failures: usize,
    /// The times that it failed or passed, from its first failure in each job on.
    pub observations: usize,
    /// Over the last 20 observations.
    pub failure_rate: f64,
    /// Its first failure. Null for a listed test that has not been seen to fail.
    #[schemars(with = "Option<String>")]
    pub first_seen: Option<Timestamp>,
    /// Its last failure.
    #[schemars(with = "Option<String>")]
    pub last_seen: Option<Timestamp>,
    /// The time of the jobs that its flips failed, shared with the other tests that failed in them.
    pub minutes_lost: u64,
    /// The newest jobs in which it failed, flips first.
    pub urls: Vec<String>,
    /// Its most frequent error. Untrusted text.
    pub error: String,
    /// A guess from the error's wording, which says so when there is none.
    pub likely_cause: String,
    /// What usually helps with that cause.
    pub suggested_fix: String,
    /// It is quarantined, still runs, and has passed 20 times running.
    pub release_candidate: bool,
    /// Its entry in `.github/flaky-tests.txt`.
    pub quarantine: Option<Quarantine>,
    /// Its last 40 runs, oldest first.
    pub recent: Vec<RunResult>,
    /// Its owners, by CODEOWNERS on the default branch. Untrusted text: show them, and do not mention them.
    pub owners: Vec<String>,
    /// Its file on the default branch, where that was found.
    pub source_url: Option<String>,
    /// How its name was printed in its flips, or else in its failures, before masking: the newest five
    /// that differ. Empty where only the masked name was recorded. Untrusted text.
    pub printed_names: Vec<String>,
    /// It has passed 20 times running since it last failed, so it is not proposed for quarantine.
    pub has_recovered: bool,
}

/// Where a test stands.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum TestStatus {
    /// It has failed, without a flip.
    #[default]
    Watching,
    /// It flips.
    Active,
    /// It is named in `.github/flaky-tests.txt`.
    Quarantined,
    /// It has not flipped for 30 days, and was seen to pass in them.
    Fixed,
}

/// What a test did in one run of one job, over all attempts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum RunResult {
    /// It passed.
    Pass,
    /// It failed, and that is no flip.
    Fail,
    /// It failed, and passed on the same code.
    Flip,
}

/// A test's entry in `.github/flaky-tests.txt`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Quarantine {
    /// The entry's own words. Untrusted text.
    pub reason: String,
    /// The date in them.
    #[schemars(with = "Option<String>")]
    pub since: Option<Date>,
    /// The test does not run, so its recovery cannot be seen.
    pub skipped: bool,
    /// It has been skipped for 30 days.
    pub due_for_review: bool,
}

/// A test that is failing on the default branch.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct BrokenTest {
    /// The full name.
    pub name: String,
    /// The test's file.
    #[serde(default)]
    pub file: Option<String>,
    /// The first of its unbroken failures.
    #[schemars(with = "String")]
    pub since: Timestamp,
    /// The newest job in which it failed.
    #[serde(default)]
    pub url: Option<String>,
}

/// Many tests flipping in one job.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Incident {
    /// The job's page.
    pub url: Option<String>,
    /// How many tests flipped.
    pub tests: usize,
    /// The job's name.
    #[serde(default)]
    pub job: String,
    /// When it started.
    #[serde(default)]
    #[schemars(with = "Option<String>")]
    pub at: Option<Timestamp>,
}

/// One day, in UTC.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Day {
    /// The date.
    #[schemars(with = "String")]
    pub date: Date,
    /// The runs that started on it.
    pub runs: usize,
    /// The flips of all tests.
    pub flips: usize,
    /// What flakes cost in the runs that started on it.
    #[serde(default)]
    pub totals: Totals,
}
