//! What a log says went wrong. Findings are saved in snapshots, so a new field needs a default.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{ShownStep, identity};

/// Everything read from one job's log.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Findings {
    /// Tests that failed in the end.
    pub tests: Vec<TestFailure>,
    /// Tests that failed, and then passed on the runner's own retry.
    pub retried: Vec<TestFailure>,
    /// Errors that are not tests.
    pub problems: Vec<Problem>,
    /// The steps that those tests and problems come from.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<ShownStep>,
    /// Why `tests` may not be all that failed.
    pub unaccounted: Option<String>,
    /// The log goes on to the job's end, so nothing can have failed after it. Version 1 of the
    /// snapshot took that for granted.
    #[serde(default = "taken_for_granted")]
    pub reaches_its_end: bool,
    /// Only steps failed that come before the repository's code: set-up, a checkout, a cache.
    pub failed_in_set_up: bool,
    /// The names of the tests that failed in a step with `continue-on-error`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tolerated_tests: Vec<String>,
    /// Where a step failed and nothing explains it, the lines that could say why.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub error_lines: Vec<String>,
    /// How many tests the runners' totals say that they ran, where all of them say.
    pub tests_run: Option<usize>,
    /// The test runners that ran, whether or not a test failed.
    pub runners: BTreeSet<String>,
    /// The Go packages whose tests ran and passed.
    pub passed_packages: BTreeSet<String>,
    pub excerpt: String,
    /// The merge that the job checked out.
    pub tested_merge: Option<Merge>,
    /// The failing step only passed on the results of other jobs.
    pub mirrors_other_jobs: bool,
}

impl Findings {
    pub fn may_have_failed_in_tests(&self) -> bool {
        !self.tests.is_empty() || self.unaccounted.is_some()
    }
}

fn taken_for_granted() -> bool {
    true
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct TestFailure {
    pub runner: String,
    /// The full name as printed, without the file.
    pub name: String,
    pub file: Option<String>,
    pub line: Option<u32>,
    /// What tells equal names apart where the runner gives no file: a Go package, a test binary.
    pub scope: Option<String>,
    /// The folder that the runner ran in, from the repository's root, where the log says. The root
    /// itself is "". With it, `file` and `trace_files` are from the root too.
    pub working_directory: Option<String>,
    /// `file` as the runner printed it, where that is not from the root.
    pub printed_file: Option<String>,
    /// The name of the test that starts this one, where the runner can select only that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub enclosing_test: Option<String>,
    /// The Go tests around this one that printed something themselves. `t.Log` and `t.Error` print
    /// alike, so they may have failed too.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub parents_with_output: Vec<String>,
    /// The start of the message.
    pub error: String,
    /// Equal for the same whole message, in whichever test.
    pub error_digest: Option<String>,
    /// The project's own files in the stack trace.
    pub trace_files: Vec<String>,
    pub symptom: Option<Symptom>,
    /// The test's file could not be compiled or loaded, for a reason that a rerun will not change.
    pub does_not_build: bool,
    /// `None` where the log gave no error to recognise it by, or only a part of one.
    pub fingerprint: Option<Fingerprint>,
    /// What ledgers and snapshots from before whole messages counted call this failure. `None` in
    /// those themselves, where `fingerprint` is of that kind.
    pub coarse_fingerprint: Option<Fingerprint>,
}

impl TestFailure {
    /// The file as the runner itself names it.
    pub fn file_as_printed(&self) -> Option<&str> {
        self.printed_file.as_deref().or(self.file.as_deref())
    }

    /// Whether a whole file failed to load, so that none of its tests ran.
    pub fn stands_for_a_file(&self) -> bool {
        self.file_as_printed()
            .is_some_and(|file| self.name.ends_with(file))
    }

    /// The same for one test in every run, whatever its error.
    pub fn id(&self) -> String {
        let place = self
            .scope
            .as_deref()
            .or(self.file.as_deref())
            .unwrap_or_default();
        format!("{place}\t{}", identity::mask(&self.name))
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Problem {
    pub kind: ProblemKind,
    /// The id of the pattern that recognised it.
    pub pattern: Option<String>,
    pub error: String,
    pub file: Option<String>,
    pub line: Option<u32>,
    /// The project's own files in its stack trace.
    #[serde(default)]
    pub trace_files: Vec<String>,
    pub symptom: Option<Symptom>,
    /// `None` for a wrapper line such as "exit code 1", which unrelated failures share.
    pub fingerprint: Option<Fingerprint>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum ProblemKind {
    /// A compiler, linter, formatter, audit or resolver names a problem that is not the network's.
    Build,
    /// The runner, a download or the disk failed.
    Infrastructure,
    /// The step ran out of time or memory, which a change can cause as well as a machine.
    Exhausted,
    /// Any other error.
    Other,
}

/// Transient trouble named on an error's own lines.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Symptom {
    pub id: String,
    /// A noun phrase, such as "a reset connection".
    pub description: String,
    /// The machine failed, whatever was running on it: a full disk, a lost runner.
    #[serde(default)]
    pub of_the_machine: bool,
}

/// Equal for two failures that differ only in ports, durations, ids and line numbers.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct Fingerprint(pub String);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Merge {
    pub head: String,
    pub base: String,
}
