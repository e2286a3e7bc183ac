//! Runs, their jobs, and what can be told of a job's tries.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::or_earliest;
use crate::extract::Findings;

/// A workflow run, another app's check suite, or a commit's statuses.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Run {
    /// The check suite's node id.
    pub key: String,
    pub source: Source,
    pub origin: Origin,
    pub head_sha: String,
    pub created_at: Timestamp,
    pub outcome: Outcome,
    pub url: Option<String>,
    /// Only the jobs that were asked for. A job is listed once for each attempt, whether it ran again or was copied.
    pub jobs: Vec<Job>,
    /// `jobs` holds every failure.
    pub failures_listed: bool,
    /// The names for which `jobs` also holds the passes and skips.
    pub names_listed: BTreeSet<String>,
    /// Whether any job passed. Known for the head only.
    pub has_passes: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Source {
    Actions(Workflow),
    App(String),
    #[default]
    Statuses,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Workflow {
    pub id: u64,
    pub name: String,
    pub run_id: u64,
    pub event: String,
    pub attempt: u32,
}

/// Whose code a run tested.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Origin {
    #[default]
    Head,
    /// The head's last turn in the merge queue, on top of this commit.
    Queue {
        base_sha: String,
    },
    EarlierPush,
    Base,
    /// The default branch, where it is not the base.
    DefaultBranch,
    Other {
        branch: String,
        fork: Option<String>,
    },
}

impl Origin {
    /// Whether the run is one of the pull request's checks.
    pub fn is_judged(&self) -> bool {
        matches!(self, Self::Head | Self::Queue { .. })
    }

    pub fn is_own(&self) -> bool {
        self.is_judged() || *self == Self::EarlierPush
    }

    pub fn is_fork(&self) -> bool {
        matches!(self, Self::Other { fork: Some(_), .. })
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Outcome {
    #[default]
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
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Job {
    /// 0 for a commit status, which has none.
    pub id: u64,
    pub node_id: String,
    pub name: String,
    pub outcome: Outcome,
    pub started_at: Option<Timestamp>,
    pub completed_at: Option<Timestamp>,
    pub url: Option<String>,
    /// It is in the run's latest attempt. Known for the head only.
    pub is_latest: bool,
    pub required: Option<bool>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub annotations: Vec<Annotation>,
    /// What an external check says of itself.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub summary: String,
    pub log: Log,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Annotation {
    pub message: String,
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

impl Job {
    pub fn findings(&self) -> Option<&Findings> {
        match &self.log {
            Log::Read(findings) => Some(findings),
            Log::NotFetched | Log::Missing | Log::Unreadable(_) => None,
        }
    }

    pub(crate) fn order(&self) -> (Timestamp, u64, &str) {
        (or_earliest(self.started_at), self.id, &self.name)
    }

    /// A rerun lists the jobs that it did not run under new ids, with their old times.
    fn has_times_of(&self, other: &Self) -> bool {
        self.name == other.name
            && (self.started_at, self.completed_at, self.outcome)
                == (other.started_at, other.completed_at, other.outcome)
    }
}

/// Whether two jobs are legs of one matrix, as far as their names tell.
pub(crate) fn same_family(first: &str, second: &str) -> bool {
    // A matrix's values follow in brackets, unless the workflow names its shards itself, as in "e2e 3/4".
    fn stem(name: &str) -> impl Iterator<Item = char> {
        name.split(" (")
            .next()
            .unwrap_or(name)
            .chars()
            .filter(|c| !c.is_ascii_digit())
    }
    stem(first).eq(stem(second))
}

impl Run {
    pub fn workflow(&self) -> Option<&Workflow> {
        match &self.source {
            Source::Actions(workflow) => Some(workflow),
            Source::App(_) | Source::Statuses => None,
        }
    }

    pub fn event(&self) -> Option<&str> {
        self.workflow().map(|workflow| workflow.event.as_str())
    }

    pub fn attempt(&self) -> u32 {
        self.workflow().map_or(1, |workflow| workflow.attempt)
    }

    pub(crate) fn order(&self) -> (Timestamp, u64, &str) {
        (
            self.created_at,
            self.workflow().map_or(0, |workflow| workflow.run_id),
            &self.key,
        )
    }

    /// The job that really ran, where `job` is a copy of it.
    pub fn original<'a>(&'a self, job: &'a Job) -> &'a Job {
        if self.attempt() == 1 {
            return job;
        }
        let earlier = self
            .jobs
            .iter()
            .filter(|other| !other.is_latest && other.has_times_of(job));
        earlier
            .chain([job])
            .min_by_key(|other| (other.is_latest, other.id))
            .unwrap_or(job)
    }

    /// The jobs that really ran, oldest first.
    pub fn tries(&self) -> impl DoubleEndedIterator<Item = &Job> {
        self.jobs
            .iter()
            .filter(|job| std::ptr::eq(self.original(job), *job))
    }

    pub fn tries_of<'a>(&'a self, name: &str) -> impl DoubleEndedIterator<Item = &'a Job> {
        self.jobs
            .iter()
            .filter(move |job| job.name == name && std::ptr::eq(self.original(job), *job))
    }

    /// The tries that failed by themselves, and were not cancelled.
    pub fn failed_tries(&self) -> impl Iterator<Item = &Job> {
        self.tries().filter(|job| job.outcome == Outcome::Failed)
    }

    /// Whether the tries of this name are surely one job. An attempt lists a job once, so more listings than
    /// attempts mean that two jobs share the name, and one's pass says nothing of the other.
    pub fn is_one_job(&self, name: &str) -> bool {
        let listings = self.jobs.iter().filter(|job| job.name == name).count();
        self.names_listed.contains(name)
            && self
                .workflow()
                .is_none_or(|workflow| listings <= workflow.attempt as usize)
    }

    /// Another try of this very job that passed.
    pub fn pass_of(&self, job: &Job) -> Option<&Job> {
        self.tries_of(&job.name)
            .rfind(|other| other.outcome == Outcome::Passed)
            .filter(|_| self.is_one_job(&job.name))
    }

    /// Adds jobs that are not yet listed.
    pub fn add_jobs(&mut self, jobs: impl IntoIterator<Item = Job>) {
        for job in jobs {
            if !self
                .jobs
                .iter()
                .any(|known| known.id == job.id && known.node_id == job.node_id)
            {
                self.jobs.push(job);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::same_family;

    #[test]
    fn numbered_shards_are_one_matrix_however_they_are_named() {
        assert!(
            same_family("unit (cart)", "unit (orders)") && same_family("e2e 1/12", "e2e 10/12")
        );
        assert!(!same_family("unit (20)", "lint (20)"));
    }
}
