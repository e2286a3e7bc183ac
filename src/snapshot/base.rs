//! The base branch's commits in order, and which of them a run tested.

use jiff::Timestamp;

use super::{Job, Origin, Outcome, Run, Snapshot};

/// The base's commits that have a run of one workflow, oldest first.
pub(crate) struct BaseHistory<'a> {
    pub commits: Vec<BaseCommit<'a>>,
    snapshot: &'a Snapshot,
}

pub(crate) struct BaseCommit<'a> {
    pub sha: &'a str,
    pub runs: Vec<&'a Run>,
}

/// The commit of the base that a run merged the head into. No API field gives it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum TestedBase<'a> {
    Commit(&'a str),
    NewestBefore(Timestamp),
}

impl Snapshot {
    pub fn base_history(&self, workflow: u64) -> BaseHistory<'_> {
        let mut commits: Vec<BaseCommit> = Vec::new();
        for run in self
            .runs_of(workflow)
            .filter(|run| run.origin == Origin::Base)
        {
            match commits
                .iter_mut()
                .rfind(|commit| commit.sha == run.head_sha)
            {
                Some(commit) => commit.runs.push(run),
                None => commits.push(BaseCommit {
                    sha: &run.head_sha,
                    runs: vec![run],
                }),
            }
        }
        BaseHistory {
            commits,
            snapshot: self,
        }
    }

    pub fn tested_base<'a>(&'a self, run: &'a Run) -> TestedBase<'a> {
        let merges = run
            .jobs
            .iter()
            .filter_map(|job| job.findings()?.tested_merge.as_ref());
        let logged = merges
            .into_iter()
            .find(|merge| merge.head == run.head_sha)
            .map(|merge| merge.base.as_str());
        let is_own_push = run.origin.is_own() && run.event() == Some("push");
        let known = match &run.origin {
            Origin::Queue { base_sha } => Some(base_sha.as_str()),
            _ if is_own_push => self.pull.branched_from.as_deref(),
            _ => logged,
        };
        known.map_or(TestedBase::NewestBefore(run.created_at), TestedBase::Commit)
    }
}

impl BaseHistory<'_> {
    /// The position of the commit that `run` tested, or of its nearest ancestor that has a run.
    pub fn position_tested_by(&self, run: &Run) -> Option<usize> {
        let by_lineage = || {
            self.snapshot
                .lineages
                .get(&run.key)?
                .iter()
                .find_map(|sha| self.position_of(sha))
        };
        match self.snapshot.tested_base(run) {
            TestedBase::Commit(sha) => self
                .position_of(sha)
                .or_else(by_lineage)
                .or_else(|| self.newest_before(run.created_at)),
            TestedBase::NewestBefore(time) => self.newest_before(time),
        }
    }

    pub fn position_of(&self, sha: &str) -> Option<usize> {
        self.commits.iter().position(|commit| commit.sha == sha)
    }

    /// A push starts its run within seconds, so runs date commits better than their authors' clocks do.
    pub fn newest_before(&self, time: Timestamp) -> Option<usize> {
        self.commits
            .iter()
            .rposition(|commit| commit.runs.iter().any(|run| run.created_at <= time))
    }
}

impl<'a> BaseCommit<'a> {
    /// The failed tries of jobs that never passed in their run.
    pub fn standing_failures(&self) -> impl Iterator<Item = (&'a Run, &'a Job)> {
        self.runs.iter().flat_map(|&run| {
            run.failed_tries()
                .filter(|job| run.pass_of(job).is_none())
                .map(move |job| (run, job))
        })
    }

    /// The newest try of this job that ran to a result here.
    pub fn result_of(&self, name: &str) -> Option<&'a Job> {
        let mut tries = self.runs.iter().flat_map(|run| run.tries_of(name));
        tries.rfind(|job| matches!(job.outcome, Outcome::Passed | Outcome::Failed))
    }
}
