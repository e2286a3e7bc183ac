//! One job of a run, or one check or status from outside a pipeline.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::{JobId, JobKey, Outside};
use crate::extract::{Findings, Fingerprint, ListedStep};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Job {
    pub key: JobKey,
    /// `None` for a commit status. A job of another CI system has a number of our own.
    pub id: Option<JobId>,
    pub name: String,
    pub outcome: Outcome,
    /// The attempt of its run that lists it. GraphQL tells only the latest from the others, so
    /// this can be `None`, though never for a red or unfinished job of the subject's latest.
    pub attempt: Option<u32>,
    pub started_at: Option<Timestamp>,
    pub completed_at: Option<Timestamp>,
    pub url: Option<String>,
    /// Whether a merge requires it, where that was asked.
    pub required: Option<bool>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub annotations: Vec<Annotation>,
    /// They were read, and there are no more.
    #[serde(default)]
    pub has_all_annotations: bool,
    /// What an external check says of itself.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub summary: String,
    /// The steps that ran, where the job is red and they were asked for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<ListedStep>,
    pub log: Log,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outside: Option<Box<Outside>>,
}

/// How a job or a run stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Outcome {
    Running,
    AwaitingApproval,
    Passed,
    /// Skipped or neutral: neither a failure nor a pass.
    Skipped,
    Failed,
    TimedOut,
    Cancelled,
    FailedToStart,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Annotation {
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub title: String,
    /// A notice or a warning.
    #[serde(default)]
    pub is_only_advice: bool,
    pub message: String,
    /// `None` for the runner's own annotations.
    pub path: Option<String>,
    pub line: Option<u32>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Log {
    #[default]
    NotFetched,
    /// GitHub has none, as after a lost runner.
    Missing,
    /// With the reason.
    Unreadable(String),
    Read(Box<Findings>),
}

impl Outcome {
    pub fn is_red(self) -> bool {
        matches!(
            self,
            Self::Failed | Self::TimedOut | Self::Cancelled | Self::FailedToStart
        )
    }

    pub fn is_finished(self) -> bool {
        !matches!(self, Self::Running | Self::AwaitingApproval)
    }

    /// Whether it ran to its end, and so says something of the code.
    pub fn is_a_result(self) -> bool {
        matches!(self, Self::Passed | Self::Failed)
    }
}

impl Job {
    /// A job of which nothing more is known yet.
    pub fn new(key: JobKey, name: String, outcome: Outcome) -> Self {
        Self {
            key,
            id: None,
            name,
            outcome,
            attempt: None,
            started_at: None,
            completed_at: None,
            url: None,
            required: None,
            annotations: Vec::new(),
            has_all_annotations: false,
            summary: String::new(),
            steps: Vec::new(),
            log: Log::NotFetched,
            outside: None,
        }
    }

    pub fn is(&self, other: &Self) -> bool {
        self.key == other.key
    }

    pub fn has_passed(&self) -> bool {
        self.outcome == Outcome::Passed
    }

    /// Failed or timed out. A cancelled job has not.
    pub fn has_failed(&self) -> bool {
        matches!(self.outcome, Outcome::Failed | Outcome::TimedOut)
    }

    pub fn findings(&self) -> Option<&Findings> {
        match &self.log {
            Log::Read(findings) => Some(findings),
            Log::NotFetched | Log::Missing | Log::Unreadable(_) => None,
        }
    }

    /// Of all that failed in the end, as far as its log was read.
    pub fn fingerprints(&self) -> impl Iterator<Item = &Fingerprint> {
        self.findings().into_iter().flat_map(|findings| {
            let of_tests = findings.tests.iter().flat_map(|its| &its.fingerprint);
            of_tests.chain(findings.problems.iter().flat_map(|its| &its.fingerprint))
        })
    }

    /// Sorts jobs oldest first.
    pub fn order(&self) -> (Option<Timestamp>, Option<JobId>, &str) {
        (self.started_at, self.id, &self.name)
    }

    pub fn duration(&self) -> Option<SignedDuration> {
        Some(self.completed_at?.duration_since(self.started_at?))
    }

    /// Whether the two are known to have run at the same time.
    pub(super) fn overlaps(&self, other: &Self) -> bool {
        let began_before_the_end = |first: &Self, second: &Self| {
            let times = first.started_at.zip(second.completed_at);
            times.is_some_and(|(start, end)| start < end)
        };
        began_before_the_end(self, other) && began_before_the_end(other, self)
    }

    /// A rerun lists the jobs that it did not run under new ids, with their old times.
    pub(super) fn looks_like(&self, other: &Self) -> bool {
        self.started_at == other.started_at
            && self.completed_at == other.completed_at
            && self.outcome == other.outcome
            && self.name == other.name
    }
}

/// Whether two jobs are legs of one matrix, as far as their names tell.
pub(crate) fn same_matrix(first: &str, second: &str) -> bool {
    matrix_name(first).eq(matrix_name(second))
}

/// A leg's values follow in brackets, unless the workflow numbers its shards, as in "e2e 3/4".
fn matrix_name(leg: &str) -> impl Iterator<Item = char> {
    let before_values = leg.split(" (").next().unwrap_or(leg);
    before_values.chars().filter(|c| !c.is_ascii_digit())
}

#[cfg(test)]
mod tests {
    use super::same_matrix;

    #[test]
    fn numbered_shards_are_one_matrix_however_they_are_named() {
        assert!(same_matrix("unit (cart)", "unit (orders)"));
        assert!(same_matrix("e2e 1/12", "e2e 10/12"));
        assert!(!same_matrix("unit (20)", "lint (20)"));
    }
}
