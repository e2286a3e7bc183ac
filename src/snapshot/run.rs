//! A run, and what can be told of its jobs' tries.
//!
//! Each attempt of a run lists every job, also those that it did not run again. A *try* is a
//! listing that really ran, and a *copy* is one that did not.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Job, Outcome, PipelineId, RunId, RunKey, Sha};
use crate::extract::WorkflowStep;
use crate::repository::config::CheckNames;

/// A run of a pipeline, another app's check suite, or a commit's statuses.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Run {
    pub key: RunKey,
    pub source: Source,
    pub head_sha: Sha,
    /// `None` where the run was found by its commit.
    pub branch: Option<Branch>,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
    pub outcome: Outcome,
    pub url: Option<String>,
    /// Only the jobs that were asked for, copies included.
    pub jobs: Vec<Job>,
    pub listed: JobCoverage,
    /// Whether any job passed that is not ignored. Known for the subject's runs only.
    pub has_passes: bool,
    /// The names of the jobs that passed in its latest attempt. Known for the subject's runs only,
    /// and for those of earlier pushes where that matters.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub passed: BTreeSet<String>,
    /// The same for those that it skipped.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub skipped: BTreeSet<String>,
    /// The path of its workflow in the repository.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub workflow_file: Option<String>,
    /// The scripts in that file. Known for the subject's failing runs only.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub workflow_steps: Vec<WorkflowStep>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Source {
    Pipeline(PipelineRun),
    /// A run of a pipeline, of which only the checks could be read.
    UnreadPipeline,
    /// A check suite of the app with this name.
    App(String),
    Statuses,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct PipelineRun {
    pub pipeline: PipelineId,
    /// The pipeline's name.
    pub name: String,
    /// 0 outside GitHub Actions, where a run is all that one commit had of a pipeline.
    pub id: RunId,
    pub event: Event,
    /// The latest attempt, from 1.
    pub attempt: u32,
}

/// What started a run, in GitHub's words.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Event(pub String);

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Branch {
    pub name: String,
    pub home: Home,
}

/// The repository that a branch is in.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Home {
    ThisRepository,
    /// With its `owner/name`, unless it has been deleted.
    Fork(Option<String>),
}

/// Which of a run's jobs are surely in its list. Of the others, absence says nothing.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct JobCoverage {
    pub everything: bool,
    pub failures: bool,
    /// The latest attempt's red jobs, cancelled ones too.
    #[serde(default)]
    pub last_red: bool,
    /// More of its jobs are unfinished than are listed.
    #[serde(default)]
    pub has_more_unfinished: bool,
    /// More of its jobs passed or were skipped than are named.
    #[serde(default)]
    pub has_more_finished: bool,
    /// The names whose passes and skips are listed too.
    pub names: BTreeSet<String>,
}

impl Source {
    /// Stands for the name of an app that the token may not see.
    pub const PRIVATE_APP: &str = "(private)";
}

impl Event {
    /// Those for which a run [tests its branch](Self::tests_its_branch).
    pub const OF_A_BRANCH: [&str; 3] = ["push", "schedule", "workflow_dispatch"];

    /// Whether GitHub counts such a run among the checks of a pull request with that head.
    pub fn counts_for_a_pull(&self) -> bool {
        !matches!(
            self.0.as_str(),
            "workflow_dispatch"
                | "repository_dispatch"
                | "schedule"
                | "workflow_run"
                | "issue_comment"
        )
    }

    pub fn is_push(&self) -> bool {
        self.0 == "push"
    }

    pub fn is_manual(&self) -> bool {
        self.0 == "workflow_dispatch"
    }

    pub fn is_schedule(&self) -> bool {
        self.0 == "schedule"
    }

    pub fn is_merge_queue(&self) -> bool {
        self.0 == "merge_group"
    }

    /// Unlike `pull_request_target`, it starts only if the head merges cleanly.
    pub fn tests_a_merge(&self) -> bool {
        self.0 == "pull_request"
    }

    pub fn is_pull_request(&self) -> bool {
        self.0.starts_with("pull_request")
    }

    /// Whether the run tests the branch that it names. Others, such as a comment's, name the
    /// default branch and may check out anything.
    pub fn tests_its_branch(&self) -> bool {
        Self::OF_A_BRANCH.contains(&self.0.as_str())
    }
}

impl Branch {
    /// A branch of the repository itself.
    pub fn here(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            home: Home::ThisRepository,
        }
    }

    /// Its name, unless it is a fork's.
    pub fn name_here(&self) -> Option<&str> {
        match self.home {
            Home::ThisRepository => Some(&self.name),
            Home::Fork(_) => None,
        }
    }
}

impl Run {
    /// A run none of whose jobs is listed yet.
    pub fn new(
        key: RunKey,
        source: Source,
        head_sha: Sha,
        created_at: Timestamp,
        outcome: Outcome,
    ) -> Self {
        Self {
            key,
            source,
            head_sha,
            branch: None,
            created_at,
            updated_at: created_at,
            outcome,
            url: None,
            jobs: Vec::new(),
            listed: JobCoverage::default(),
            has_passes: false,
            passed: BTreeSet::new(),
            skipped: BTreeSet::new(),
            workflow_file: None,
            workflow_steps: Vec::new(),
        }
    }

    pub fn is(&self, other: &Self) -> bool {
        self.key == other.key
    }

    /// `None` for another app's checks and for statuses, which have no log and no history.
    pub fn pipeline_run(&self) -> Option<&PipelineRun> {
        match &self.source {
            Source::Pipeline(pipeline) => Some(pipeline),
            Source::UnreadPipeline | Source::App(_) | Source::Statuses => None,
        }
    }

    /// The same, for GitHub Actions alone.
    pub fn workflow_run(&self) -> Option<&PipelineRun> {
        let run = self.pipeline_run()?;
        run.pipeline.workflow().map(|_| run)
    }

    /// Whether it is of another CI system's pipeline. GitHub knows nothing of such a run.
    pub fn is_external(&self) -> bool {
        self.is_of_a_pipeline() && self.workflow_run().is_none()
    }

    pub fn id(&self) -> Option<RunId> {
        Some(self.workflow_run()?.id)
    }

    pub fn pipeline_id(&self) -> Option<&PipelineId> {
        Some(&self.pipeline_run()?.pipeline)
    }

    /// Whether the configuration's `names` take in this run's check `name`.
    pub fn is_named_in(&self, names: &CheckNames, name: &str) -> bool {
        names.contains(self.workflow_run().map(|its| its.name.as_str()), name)
    }

    pub fn is_of_a_pipeline(&self) -> bool {
        self.pipeline_run().is_some()
    }

    pub fn event(&self) -> Option<&Event> {
        Some(&self.pipeline_run()?.event)
    }

    /// The latest attempt.
    pub fn attempt(&self) -> u32 {
        self.pipeline_run().map_or(1, |pipeline| pipeline.attempt)
    }

    pub fn is_from_a_fork(&self) -> bool {
        let home = self.branch.as_ref().map(|branch| &branch.home);
        matches!(home, Some(Home::Fork(_)))
    }

    /// The repository's own branch, if the run tested one as it was pushed.
    pub fn tested_branch(&self) -> Option<&str> {
        if !self.event()?.tests_its_branch() {
            return None;
        }
        self.branch.as_ref()?.name_here()
    }

    /// Other runs, such as a comment's, may check out anything, and so are no evidence.
    pub fn tests_the_code_it_names(&self) -> bool {
        let is_of_a_pull =
            self.branch.is_some() && self.event().is_some_and(Event::is_pull_request);
        is_of_a_pull || self.tested_branch().is_some()
    }

    /// Sorts runs oldest first.
    pub fn order(&self) -> (Timestamp, Option<RunId>, &RunKey) {
        (self.created_at, self.id(), &self.key)
    }

    pub fn lists_all_failures(&self) -> bool {
        self.listed.everything || self.listed.failures
    }

    pub fn lists_all_tries_of(&self, name: &str) -> bool {
        self.listed.everything || self.listed.names.contains(name)
    }

    pub fn jobs_with_run(&self) -> impl Iterator<Item = (&Self, &Job)> {
        self.jobs.iter().map(move |job| (self, job))
    }

    pub fn is_in_latest_attempt(&self, job: &Job) -> bool {
        job.attempt == Some(self.attempt())
    }

    /// The listed jobs of the latest attempt, copies included.
    pub fn latest_jobs(&self) -> impl Iterator<Item = &Job> {
        self.jobs
            .iter()
            .filter(|job| self.is_in_latest_attempt(job))
    }

    /// The try that `job` is a copy of, or else `job` itself.
    pub fn original<'a>(&'a self, job: &'a Job) -> &'a Job {
        if self.attempt() == 1 {
            return job;
        }
        self.jobs
            .iter()
            .filter(|other| other.looks_like(job) && !self.is_in_latest_attempt(other))
            .min_by_key(|other| other.id)
            .unwrap_or(job)
    }

    fn is_a_try(&self, job: &Job) -> bool {
        self.original(job).is(job)
    }

    /// Oldest first.
    pub fn tries(&self) -> impl DoubleEndedIterator<Item = &Job> {
        self.jobs.iter().filter(|job| self.is_a_try(job))
    }

    pub fn tries_of<'a>(&'a self, name: &str) -> impl DoubleEndedIterator<Item = &'a Job> {
        self.jobs
            .iter()
            .filter(move |job| job.name == name && self.is_a_try(job))
    }

    /// The tries that failed by themselves, and were not cancelled.
    pub fn failed_tries(&self) -> impl Iterator<Item = &Job> {
        self.tries().filter(|job| job.outcome == Outcome::Failed)
    }

    /// Whether the tries of this name are surely one job. An attempt lists a job once, so more
    /// listings than attempts mean that two jobs share the name.
    pub fn is_one_job(&self, name: &str) -> bool {
        if !self.lists_all_tries_of(name) {
            return false;
        }
        let listings = self.jobs.iter().filter(|job| job.name == name).count();
        let attempts = self
            .jobs
            .iter()
            .filter(|job| job.name == name)
            .filter_map(|job| job.attempt);
        // The count alone misses two legs in an only attempt that came after an approval.
        let has_one_an_attempt =
            attempts.clone().count() == attempts.collect::<BTreeSet<_>>().len();
        !self.is_of_a_pipeline() || (listings <= self.attempt() as usize && has_one_an_attempt)
    }

    /// The other tries of this very job, oldest first. Two that ran at once are namesakes.
    pub fn other_tries_of<'a>(&'a self, job: &Job) -> Vec<&'a Job> {
        if !self.is_one_job(&job.name) {
            return Vec::new();
        }
        let tries = self.tries_of(&job.name);
        tries
            .filter(|other| !other.is(job) && !other.overlaps(job))
            .collect()
    }

    /// The newest other try of this very job that is green.
    pub fn green_try_of(&self, job: &Job) -> Option<&Job> {
        let mut tries = self.other_tries_of(job).into_iter();
        tries.rfind(|other| other.has_passed())
    }

    /// Works out `has_passes`, `passed` and `skipped`, for a run all of whose latest jobs are listed.
    pub fn sum_up_jobs(&mut self, ignored: &CheckNames) {
        let counts = |job: &Job| job.has_passed() && !self.is_named_in(ignored, &job.name);
        let has_passes = self.latest_jobs().any(counts);
        let passed = self.latest_jobs().filter(|job| job.has_passed());
        self.passed = passed.map(|job| job.name.clone()).collect();
        let skipped = self
            .latest_jobs()
            .filter(|job| job.outcome == Outcome::Skipped);
        self.skipped = skipped.map(|job| job.name.clone()).collect();
        self.has_passes = has_passes;
    }

    /// Adds the jobs that are not yet listed.
    pub fn add_jobs(&mut self, jobs: impl IntoIterator<Item = Job>) {
        for job in jobs {
            match self.jobs.iter_mut().find(|known| known.is(&job)) {
                Some(known) => known.attempt = known.attempt.or(job.attempt),
                None => self.jobs.push(job),
            }
        }
    }
}

/// Puts runs, and the jobs of each, oldest first.
pub(super) fn sort(runs: &mut [Run]) {
    runs.sort_by(|a, b| a.order().cmp(&b.order()));
    for run in runs {
        run.jobs.sort_by(|a, b| a.order().cmp(&b.order()));
    }
}
