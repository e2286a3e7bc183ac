//! Everything that was seen, as plain data. A verdict depends on nothing else.
//!
//! A [`Snapshot`] has two halves. The [`Subject`] is what is judged: a change, and the runs that
//! tested it. The [`History`] is what else happened in the repository, and does not say whose
//! each run is: `origin` works that out for a subject. Both hold [`Run`]s of [`Job`]s. `base`
//! puts the base branch's runs in order. An [`Archive`] holds the runs of many subjects, and gives
//! the snapshot of an earlier moment, which `as_of` cuts to what was known then.
//!
//! Users save snapshots, so a new field needs a default. `stored` opens those of older releases.

mod archive;
mod as_of;
mod base;
pub(crate) mod builder;
mod change;
mod history;
mod ids;
mod job;
mod origin;
mod outside;
mod run;
mod stored;
mod subject;

use serde::{Deserialize, Serialize};

use crate::repository::config::Config;
use crate::repository::flaky_list::FlakyList;
pub(crate) use archive::{Archive, Moment, PastPull};
pub(crate) use base::{BaseBranch, BaseCommit, TestedBase};
pub(crate) use change::{Layout, Patches};
pub(crate) use history::{Extent, Flip, History, KnownCommit, LedgerRecords, OtherPull, Recorded};
pub(crate) use ids::{JobId, JobKey, PipelineId, PullNumber, RunId, RunKey, Sha};
pub(crate) use job::{Annotation, Job, Log, Outcome, same_matrix};
pub(crate) use origin::Origin;
pub(crate) use outside::{HowToRerun, JobsRead, Outside, Stop};
pub(crate) use run::{Branch, Event, Home, JobCoverage, PipelineRun, Run, Source};
pub(crate) use stored::parse_stored;
pub(crate) use subject::{Commit, Files, MergeNeeds, PullRequest, QueueTurn, Subject, SubjectKind};

pub(crate) const SCHEMA_VERSION: u32 = 2;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Snapshot {
    pub schema_version: u32,
    pub repository: Repository,
    pub subject: Subject,
    pub history: History,
    /// A branch's newest runs can be of several commits. The subject is its head, and these are the
    /// others, newest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub older_commits: Vec<Snapshot>,
}

/// What the repository says of itself.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Repository {
    /// `owner/name`.
    pub name: String,
    /// `None` for github.com.
    pub host: Option<String>,
    pub default_branch: Option<String>,
    /// Whether the caller may rerun jobs, where GitHub says.
    pub may_rerun: Option<bool>,
    pub config: Config,
    pub flaky_list: FlakyList,
}

impl Snapshot {
    pub fn new(repository: Repository, subject: Subject, history: History) -> Self {
        Self {
            schema_version: SCHEMA_VERSION,
            repository,
            subject,
            history,
            older_commits: Vec::new(),
        }
    }

    /// This snapshot, and those of a branch's older commits.
    pub fn parts(&self) -> impl Iterator<Item = &Self> {
        std::iter::once(self).chain(&self.older_commits)
    }

    pub fn set_config(&mut self, config: &Config) {
        self.repository.config = config.clone();
        for older in &mut self.older_commits {
            older.set_config(config);
        }
    }

    pub fn config(&self) -> &Config {
        &self.repository.config
    }

    /// The subject's runs and the history's, oldest first.
    pub fn runs(&self) -> Vec<&Run> {
        // Where the history has a run of a judged commit, the subject has a fuller copy.
        let elsewhere = self.history.runs.iter();
        let elsewhere = elsewhere.filter(|run| !self.subject.is_judged_at(&run.head_sha));
        let mut runs: Vec<&Run> = elsewhere.chain(&self.subject.runs).collect();
        runs.sort_by_key(|run| run.order());
        runs
    }

    /// The runs of one pipeline, oldest first.
    pub fn runs_of(&self, pipeline: &PipelineId) -> Vec<&Run> {
        let mut runs = self.runs();
        runs.retain(|run| run.pipeline_id() == Some(pipeline));
        runs
    }

    /// Every listed job, with its run.
    pub fn jobs(&self) -> impl Iterator<Item = (&Run, &Job)> {
        self.runs().into_iter().flat_map(Run::jobs_with_run)
    }

    pub fn run(&self, key: &RunKey) -> Option<&Run> {
        let history = self.history.runs.iter().chain(&self.history.older_runs);
        let mut runs = self.subject.runs.iter().chain(history);
        runs.find(|run| run.key == *key)
    }

    fn runs_mut(&mut self) -> impl Iterator<Item = &mut Run> {
        let history = self.history.runs.iter_mut();
        let history = history.chain(&mut self.history.older_runs);
        self.subject.runs.iter_mut().chain(history)
    }

    pub fn run_mut(&mut self, key: &RunKey) -> Option<&mut Run> {
        self.runs_mut().find(|run| run.key == *key)
    }

    pub fn job_mut(&mut self, key: &JobKey) -> Option<&mut Job> {
        let mut jobs = self.runs_mut().flat_map(|run| &mut run.jobs);
        jobs.find(|job| job.key == *key)
    }

    /// Puts every list in one order, so that the order of replies leaves no trace.
    pub fn sort(&mut self) {
        self.subject.sort();
        self.history.sort();
    }
}
