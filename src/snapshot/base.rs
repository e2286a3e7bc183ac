//! The base branch's commits in order, and which of them a run tested.

use jiff::Timestamp;

use super::{Event, Job, Origin, PipelineId, Run, Sha, Snapshot};

/// The base's commits that have a run of one pipeline, oldest first. A subject that is a commit is
/// one of them.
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
        self.base_branch_of(self.runs_of(pipeline))
    }

    /// The same, with the runs from before the window.
    pub fn whole_base_branch(&self, pipeline: &PipelineId) -> BaseBranch<'_> {
        let mut runs = self.runs_of(pipeline);
        let older = self.history.older_runs.iter();
        runs.extend(older.filter(|run| run.pipeline_id() == Some(pipeline)));
        runs.sort_by_key(|run| run.order());
        self.base_branch_of(runs)
    }

    fn base_branch_of<'a>(&'a self, runs: Vec<&'a Run>) -> BaseBranch<'a> {
        let mut branch = BaseBranch {
            commits: Vec::new(),
            snapshot: self,
        };
        let mut own_runs = Vec::new();
        for run in runs {
            match self.origin_of(run) {
                Origin::Base => branch.add(run),
                Origin::Head if self.subject.is_a_commit() => own_runs.push(run),
                _ => {}
            }
        }
        branch.insert_the_subject(own_runs);
        branch
    }

    pub fn tested_base(&self, run: &Run) -> TestedBase {
        let known = if let Some(turn) = self.subject.queue_turn_at(&run.head_sha) {
            Some(turn.base.clone())
        } else if self.is_own(run)
            && (self.subject.is_a_commit() || run.event().is_some_and(Event::is_push))
        {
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

impl<'a> BaseBranch<'a> {
    fn add(&mut self, run: &'a Run) {
        let sha = &run.head_sha;
        match self.commits.iter_mut().rfind(|commit| commit.sha == sha) {
            Some(commit) => commit.runs.push(run),
            None => self.commits.push(BaseCommit {
                sha,
                runs: vec![run],
            }),
        }
    }

    /// It goes after its parent. Its first run may be older than that, and on another branch.
    fn insert_the_subject(&mut self, runs: Vec<&'a Run>) {
        let Some(first) = runs.first() else { return };
        let subject = &self.snapshot.subject;
        let mut ancestors = subject
            .branched_from
            .iter()
            .chain(subject.lineages.values().flatten());
        let before = ancestors
            .find_map(|sha| self.position_of(sha))
            .or_else(|| self.newest_before(first.created_at));
        let commit = BaseCommit {
            sha: &subject.head,
            runs,
        };
        self.commits.insert(before.map_or(0, |at| at + 1), commit);
    }

    /// `None` for a pull request.
    pub fn position_of_the_subject(&self) -> Option<usize> {
        let subject = &self.snapshot.subject;
        subject
            .commit()
            .and_then(|_| self.position_of(&subject.head))
    }

    /// The same for one job. Outside Actions each try can have a base of its own.
    pub fn position_tested_in(&self, run: &Run, job: &Job) -> Option<usize> {
        let is_the_subject = self.snapshot.subject.is_a_commit() && self.snapshot.is_own(run);
        let own_base = job.base_outside().filter(|_| !is_the_subject);
        let position = own_base.and_then(|sha| self.position_of(&sha));
        position.or_else(|| self.position_tested_by(run))
    }

    /// The position of the commit that `run` tested, or of its nearest ancestor that has a run.
    pub fn position_tested_by(&self, run: &Run) -> Option<usize> {
        if let Some(own) = self.position_of_the_subject()
            && self.snapshot.is_own(run)
        {
            return own.checked_sub(1);
        }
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
    /// The commit with only its runs for one event.
    pub fn only_for(&self, event: &Event) -> Self {
        let mut runs = self.runs.clone();
        runs.retain(|run| run.event() == Some(event));
        Self {
            sha: self.sha,
            runs,
        }
    }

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
