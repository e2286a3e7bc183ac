//! The base branch's commits in order, and which of them a run tested.

use jiff::Timestamp;

use super::{Event, Job, Origin, PipelineId, Run, Sha, Snapshot};

/// The base's commits that have a run of one pipeline, oldest first.
pub(crate) struct BaseBranch<'a> {
    pub commits: Vec<BaseCommit<'a>>,
    snapshot: &'a Snapshot,
}

pub(crate) struct BaseCommit<'a> {
    pub sha: &'a Sha,
    pub runs: Vec<&'a Run>,
}

/// The commit of the base that a run merged its head into. No API field gives it.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum TestedBase {
    Commit(Sha),
    /// Nothing names it, so it is taken to be the newest commit when the run began.
    NewestBefore(Timestamp),
}

impl Snapshot {
    pub fn base_branch(&self, pipeline: &PipelineId) -> BaseBranch<'_> {
        let mut commits: Vec<BaseCommit> = Vec::new();
        for run in self.runs_of(pipeline) {
            if self.origin_of(run) != Origin::Base {
                continue;
            }
            let sha = &run.head_sha;
            match commits.iter_mut().rfind(|commit| commit.sha == sha) {
                Some(commit) => commit.runs.push(run),
                None => commits.push(BaseCommit {
                    sha,
                    runs: vec![run],
                }),
            }
        }
        BaseBranch {
            commits,
            snapshot: self,
        }
    }

    pub fn tested_base(&self, run: &Run) -> TestedBase {
        let known = if let Some(turn) = self.subject.queue_turn_at(&run.head_sha) {
            Some(turn.base.clone())
        } else if self.is_own(run) && run.event().is_some_and(Event::is_push) {
            self.subject.branched_from.clone()
        } else {
            base_in_logs(run)
        };
        known.map_or(TestedBase::NewestBefore(run.created_at), TestedBase::Commit)
    }
}

/// The checkout step prints the merge that it made.
fn base_in_logs(run: &Run) -> Option<Sha> {
    run.jobs
        .iter()
        .filter_map(|job| job.findings()?.tested_merge.as_ref())
        .find(|merge| merge.head == run.head_sha.0)
        .map(|merge| Sha(merge.base.clone()))
}

impl BaseBranch<'_> {
    /// The position of the commit that `run` tested, or of its nearest ancestor that has a run.
    pub fn position_tested_by(&self, run: &Run) -> Option<usize> {
        match self.snapshot.tested_base(run) {
            TestedBase::Commit(sha) => self
                .position_of(&sha)
                .or_else(|| self.nearest_in_lineage_of(run))
                .or_else(|| self.newest_before(run.created_at)),
            TestedBase::NewestBefore(time) => self.newest_before(time),
        }
    }

    fn nearest_in_lineage_of(&self, run: &Run) -> Option<usize> {
        let lineage = self.snapshot.subject.lineages.get(&run.key)?;
        lineage.iter().find_map(|sha| self.position_of(sha))
    }

    pub fn position_of(&self, sha: &Sha) -> Option<usize> {
        self.commits.iter().position(|commit| commit.sha == sha)
    }

    /// A push starts its run within seconds, so runs date commits better than authors' clocks do.
    pub fn newest_before(&self, time: Timestamp) -> Option<usize> {
        self.commits
            .iter()
            .rposition(|commit| commit.runs.iter().any(|run| run.created_at <= time))
    }
}

impl<'a> BaseCommit<'a> {
    /// The failed tries of jobs that never passed in their run.
    pub fn lasting_failures(&self) -> Vec<&'a Job> {
        let mut failures = Vec::new();
        for run in &self.runs {
            failures.extend(
                run.failed_tries()
                    .filter(|job| run.green_try_of(job).is_none()),
            );
        }
        failures
    }

    /// The newest try of this job that passed or failed here.
    pub fn result_of(&self, name: &str) -> Option<&'a Job> {
        let mut tries = self.runs.iter().flat_map(|run| run.tries_of(name));
        tries.rfind(|job| job.outcome.is_a_result())
    }
}
