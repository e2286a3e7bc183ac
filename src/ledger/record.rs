//! What the ledger holds. These are also the lines of an export, so a new field needs a default.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::extract::{Fingerprint, Muted, TestFailure, TestReport, comparable_name, mask};
use crate::snapshot::Outcome;
use crate::text::{digest, regex, shorten};

const MAX_ERROR_BYTES: usize = 500;
const MAX_TRACE_FILES: usize = 8;
const OF_A_FORK: &str = "fork ";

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
    /// The text of CODEOWNERS.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub code_owners: String,
    /// For each test's file as CI prints it, its path in the repository. `None` if no one file fits.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub paths: BTreeMap<String, Option<String>>,
}

/// A workflow run that has been listed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct SyncedRun {
    pub repo: String,
    pub id: u64,
    /// Its jobs have been read up to this attempt, which is 0 for a run that was not opened.
    pub attempt: u32,
    pub branch: String,
    pub time: Timestamp,
    /// A job of it failed in an attempt that was read.
    #[serde(default, skip_serializing_if = "is_false")]
    pub has_failed: bool,
    /// Jobs of it that only passed may have uploaded reports, which have not been read.
    #[serde(default, skip_serializing_if = "is_false")]
    pub has_unread_reports: bool,
    /// `None` in a record of version 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub listed: Option<ListedRun>,
}

/// What GitHub last said of a run, which is enough to open it later.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct ListedRun {
    pub suite: String,
    pub workflow: u64,
    /// The workflow's, by which the configuration may name its jobs.
    pub name: String,
    pub event: String,
    pub sha: String,
    pub is_of_a_fork: bool,
    pub attempt: u32,
    pub outcome: Outcome,
    /// It only tells a server without attempts when to look again, so it is not exported.
    #[serde(skip)]
    pub updated_at: Timestamp,
}

fn is_false(value: &bool) -> bool {
    !value
}

/// One try of one job that passed or failed. Passes of single tests are not stored: they follow.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Execution {
    pub repo: String,
    /// The workflow's id. Empty, like `run_id` and `job_id` are 0, for a report from another CI
    /// system. For a fork's run it starts with "fork", so that its passes count for no test.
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
    /// How the job ended, where `failures` would suggest otherwise.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ended: Option<Outcome>,
    /// The transient trouble that its errors name.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub symptoms: BTreeSet<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Failure {
    /// Masked.
    pub name: String,
    /// Before masking, where that differs. A record of version 1 does not say.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub printed_name: Option<String>,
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
    /// `mute` kept it from failing the job.
    #[serde(skip_serializing_if = "is_false")]
    pub was_muted: bool,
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

impl ListedRun {
    /// The `workflow` of its executions. Not the name: two workflows may share one, and `run-name`
    /// gives each run its own.
    pub fn series(&self) -> String {
        let owner = if self.is_of_a_fork { OF_A_FORK } else { "" };
        format!("{owner}{}", self.workflow)
    }
}

impl Execution {
    pub fn is_of_a_fork(&self) -> bool {
        self.workflow.starts_with(OF_A_FORK)
    }
}

impl SyncedRun {
    /// Whether a flip or a failure may be in it. A run of version 1 has been read anyway.
    pub fn may_be_red(&self) -> bool {
        self.listed
            .as_ref()
            .is_some_and(|its| its.attempt > 1 || its.outcome.is_red())
    }

    /// It has finished, and its latest attempt has not been read.
    pub fn is_unopened(&self) -> bool {
        self.listed
            .as_ref()
            .is_some_and(|its| its.outcome.is_finished() && its.attempt > self.attempt)
    }
}

impl Results {
    pub fn of(report: TestReport, muted: Option<Muted>) -> Self {
        let TestReport {
            findings, skipped, ..
        } = report;
        let is_partial = findings.unaccounted.is_some()
            || !findings.problems.is_empty()
            || findings
                .tests
                .iter()
                .any(|test| test.does_not_build || test.stands_for_a_file())
            || muted.as_ref().is_some_and(|its| its.is_partial);
        let of_tests = findings.tests.iter().map(|test| &test.symptom);
        let symptoms = of_tests.chain(findings.problems.iter().map(|its| &its.symptom));
        let symptoms = symptoms
            .flatten()
            .map(|its| its.description.clone())
            .collect();
        let muted = muted.into_iter().flat_map(|its| its.tests);
        let muted = muted.map(|test| Failure {
            was_muted: true,
            ..Failure::of(test)
        });
        let failed = findings
            .tests
            .into_iter()
            .filter(|test| !test.does_not_build);
        let retried = findings.retried.into_iter();
        let retried = retried.map(|test| Failure {
            passed_on_retry: true,
            ..Failure::of(test)
        });
        Self {
            failures: muted
                .chain(failed.map(Failure::of))
                .chain(retried)
                .collect(),
            is_partial,
            tests_run: findings.tests_run,
            skipped: skipped.iter().map(|test| name_hash(&test.name)).collect(),
            symptoms,
            ..Self::default()
        }
    }

    pub fn of_a_job_that(mut self, outcome: Outcome) -> Self {
        if self.has_failed() != outcome.is_red() {
            self.ended = Some(outcome);
            self.is_partial |= outcome.is_red();
        }
        self
    }

    /// `None` where they say nothing that a green job does not.
    pub fn if_telling(self) -> Option<Self> {
        (self.is_partial || !self.failures.is_empty() || !self.skipped.is_empty()).then_some(self)
    }

    /// Whether the job did.
    pub fn has_failed(&self) -> bool {
        match self.ended {
            Some(outcome) => outcome.is_red(),
            None => self.failures.iter().any(Failure::fails_its_job),
        }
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
        self.symptoms.extend(other.symptoms);
        self.ended = self.ended.or(other.ended);
        self.is_partial |= other.is_partial;
        self.tests_run = self.tests_run.max(other.tests_run);
    }
}

impl Failure {
    pub fn fails_its_job(&self) -> bool {
        !self.passed_on_retry && !self.was_muted
    }

    /// `None` where only its masked name is known.
    pub fn name_as_printed(&self) -> Option<&str> {
        let is_masked = regex!(r"<(?:uuid|tmp|time|address|port|pointer|thread|seed|duration|n)>")
            .is_match(&self.name);
        match &self.printed_name {
            Some(printed) => Some(printed),
            None => (!is_masked).then_some(&self.name),
        }
    }

    fn of(mut test: TestFailure) -> Self {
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
        let masked = mask(&name);
        Self {
            printed_name: (masked != name || masked.contains('<')).then_some(name),
            name: masked,
            file,
            scope,
            runner,
            error: shorten(&error, MAX_ERROR_BYTES),
            fingerprint,
            coarse_fingerprint,
            working_directory,
            trace_files,
            ..Self::default()
        }
    }

    /// Whether the two are one record, though one may be from before whole messages counted.
    fn repeats(&self, other: &Self) -> bool {
        let is_older_form = |older: &Self, newer: &Self| {
            older.fingerprint.is_some()
                && older.fingerprint == newer.coarse_fingerprint
                && older.passed_on_retry == newer.passed_on_retry
        };
        let unnamed = |its: &Self| Self {
            printed_name: None,
            ..its.clone()
        };
        let is_unnamed_form =
            |older: &Self, newer: &Self| older.name == newer.name && *older == unnamed(newer);
        self == other
            || is_unnamed_form(self, other)
            || is_unnamed_form(other, self)
            || is_older_form(self, other)
            || is_older_form(other, self)
    }
}
