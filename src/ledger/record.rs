//! What the ledger holds. These are also the lines of an export, so a new field needs a default.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::extract::{Fingerprint, TestFailure, TestReport, comparable_name, mask};
use crate::text::{digest, shorten};

const MAX_ERROR_BYTES: usize = 500;
const MAX_TRACE_FILES: usize = 8;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Repository {
    pub repo: String,
    pub default_branch: Option<String>,
    /// The text of `.github/flaky-tests.txt`.
    #[serde(default)]
    pub flaky_list: String,
    /// How long events are kept, where that is not the default.
    #[serde(default)]
    pub keep_days: Option<u32>,
}

/// A workflow run that has been folded in, up to this attempt.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct SyncedRun {
    pub repo: String,
    pub id: u64,
    pub attempt: u32,
    pub branch: String,
    pub time: Timestamp,
}

/// One try of one job that passed, or in which tests failed. Passes of single tests are not stored:
/// they follow.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Execution {
    pub repo: String,
    /// The workflow's id. Empty, like `run_id` and `job_id` are 0, for a report from another CI
    /// system.
    pub workflow: String,
    pub job: String,
    pub run_id: u64,
    pub sha: String,
    pub attempt: u32,
    pub job_id: u64,
    pub branch: String,
    /// It tested a commit of `branch` as that was pushed, so it has neighbours.
    pub is_push: bool,
    pub time: Timestamp,
    /// `None` for a green job with nothing more to say.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub results: Option<Results>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Results {
    pub url: Option<String>,
    pub seconds: u32,
    pub failures: Vec<Failure>,
    /// More may have failed, so the tests that are not named did not surely pass.
    pub is_partial: bool,
    pub tests_run: Option<usize>,
    /// Hashes of the skipped tests' names.
    pub skipped: BTreeSet<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Failure {
    /// Masked.
    pub name: String,
    pub file: Option<String>,
    pub scope: Option<String>,
    pub runner: String,
    pub error: String,
    pub fingerprint: Option<Fingerprint>,
    /// `None` in a record from before whole messages counted, whose `fingerprint` is of this kind.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub coarse_fingerprint: Option<Fingerprint>,
    /// Where it is known, `file` is from the repository's root.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub working_directory: Option<String>,
    pub trace_files: Vec<String>,
    pub passed_on_retry: bool,
}

/// The files that differ between two commits of the default branch.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Change {
    pub repo: String,
    pub from: String,
    pub to: String,
    /// `None` where there are more than GitHub lists, or the commits are gone.
    pub files: Option<Vec<String>>,
}

pub(super) fn name_hash(name: &str) -> String {
    digest([comparable_name(name).as_str()])
        .split_at(10)
        .0
        .to_owned()
}

impl Results {
    /// `None` where the report says nothing that a green job does not.
    pub fn of(
        TestReport {
            findings, skipped, ..
        }: TestReport,
        url: Option<String>,
        seconds: u32,
    ) -> Option<Self> {
        let is_partial = findings.unaccounted.is_some()
            || !findings.problems.is_empty()
            || findings
                .tests
                .iter()
                .any(|test| test.does_not_build || test.stands_for_a_file());
        let failed = findings
            .tests
            .into_iter()
            .filter(|test| !test.does_not_build)
            .map(|test| (test, false));
        let failures: Vec<Failure> = failed
            .chain(findings.retried.into_iter().map(|test| (test, true)))
            .map(Failure::of)
            .collect();
        let skipped: BTreeSet<String> = skipped.iter().map(|test| name_hash(&test.name)).collect();
        let says_something = is_partial || !failures.is_empty() || !skipped.is_empty();
        says_something.then_some(Self {
            url,
            seconds,
            failures,
            is_partial,
            tests_run: findings.tests_run,
            skipped,
        })
    }

    /// Adds what another report of the same try says. Adding the same again changes nothing.
    pub(super) fn absorb(&mut self, other: Self) {
        let new: Vec<Failure> = other
            .failures
            .into_iter()
            .filter(|failure| !self.failures.iter().any(|known| known.repeats(failure)))
            .collect();
        self.failures.extend(new);
        self.skipped.extend(other.skipped);
        self.is_partial |= other.is_partial;
        self.tests_run = self.tests_run.max(other.tests_run);
    }
}

impl Failure {
    fn of((mut test, passed_on_retry): (TestFailure, bool)) -> Self {
        test.trace_files.truncate(MAX_TRACE_FILES);
        let TestFailure {
            name,
            file,
            scope,
            runner,
            error,
            fingerprint,
            coarse_fingerprint,
            working_directory,
            trace_files,
            ..
        } = test;
        Self {
            name: mask(&name),
            file,
            scope,
            runner,
            error: shorten(&error, MAX_ERROR_BYTES),
            fingerprint,
            coarse_fingerprint,
            working_directory,
            trace_files,
            passed_on_retry,
        }
    }

    /// Whether the two are one record, though one may be from before whole messages counted.
    fn repeats(&self, other: &Self) -> bool {
        let is_older_form = |older: &Self, newer: &Self| {
            older.fingerprint.is_some()
                && older.fingerprint == newer.coarse_fingerprint
                && older.passed_on_retry == newer.passed_on_retry
        };
        self == other || is_older_form(self, other) || is_older_form(other, self)
    }
}
