//! How the base that a run tested fares, and whether it fails in the same way.

use super::Sightings;
use super::failed_job::may_hide_a_failure;
use crate::snapshot::{BaseBranch, BaseCommit, Extent, Job, Outcome, Run, Snapshot, same_matrix};
use crate::verdict::failure::Failure;

/// How many commits are searched for a result of the job. Cancelled and path-filtered runs leave
/// commits without one.
pub(super) const COMMITS_SEARCHED: usize = 5;
/// How many of the base's newest commits are looked at for a fix.
const COMMITS_SEARCHED_FOR_A_FIX: usize = 3;

/// What the base's runs say about one job.
pub(in crate::verdict) struct BaseResults<'a> {
    job: &'a Job,
    /// `None` for a check from outside a pipeline, which has no base to compare with.
    pub branch: Option<BaseBranch<'a>>,
    /// The failures of the tested commit, back to its nearest ancestor with a result of the job.
    tested: Vec<&'a Job>,
    /// The failures of the commits just before and after those.
    neighbours: Vec<&'a Job>,
    newest: Option<NewestResult<'a>>,
    /// For a commit: the failures of the job's matrix on the next one.
    pub successors: Vec<&'a Job>,
    /// The runs whose jobs must be listed for all this to be known.
    pub runs_that_matter: Vec<&'a Run>,
    /// They are listed.
    pub is_listed: bool,
    /// The job has no result on or near the tested base.
    pub lacks_the_job: bool,
}

/// The newest commit after the tested one that has a result of the job.
struct NewestResult<'a> {
    result: &'a Job,
    failures: Vec<&'a Job>,
}

/// Whether the tested base has a failure too.
pub(in crate::verdict) enum OnBase<'a> {
    Absent,
    FailedOnce(&'a Job),
    /// It failed there, and again in a rerun or on a neighbouring commit.
    Broken {
        failure: &'a Job,
        again: &'a Job,
    },
    /// What might have shown it was not read.
    Unread,
}

impl<'a> BaseResults<'a> {
    pub fn new(snapshot: &'a Snapshot, run: &'a Run, job: &'a Job) -> Self {
        let Some(pipeline) = run.pipeline_id() else {
            return Self::without_a_base(job);
        };
        let name = job.name.as_str();
        let branch = snapshot.base_branch(pipeline);
        let tested_count = branch.position_tested_in(run, job).map_or(0, |at| at + 1);
        let (up_to_tested, later) = branch.commits.split_at(tested_count);
        let backwards = up_to_tested.iter().rev();
        let newest_commits = later.iter().rev().take(COMMITS_SEARCHED_FOR_A_FIX);

        let tested = up_to_a_result(backwards.clone(), job);
        let before = up_to_a_result(backwards.clone().skip(tested.len()), job);
        let after = up_to_a_result(later.iter(), job);
        // A subject that is a commit is itself the first of the later ones.
        let mut successors = Vec::new();
        if branch.position_of_the_subject().is_some() {
            successors = failures_of(&up_to_a_result(later.iter().skip(1), job));
            successors.retain(|other| same_matrix(&other.name, name));
        }
        let newest = newest_commits.clone().find_map(|commit| {
            Some(NewestResult {
                result: commit.result_of(name)?,
                failures: commit.lasting_failures(),
            })
        });

        let runs_that_matter: Vec<&Run> = backwards
            .take(2 * COMMITS_SEARCHED)
            .chain(later.iter().take(COMMITS_SEARCHED))
            .chain(newest_commits)
            .flat_map(|commit| commit.runs.iter().copied())
            .collect();
        let extent = snapshot.history.extent_of(pipeline);
        let is_listed = matches!(extent, Some(Extent::Complete | Extent::Truncated))
            && runs_that_matter
                .iter()
                .all(|run| run.lists_all_failures() && run.lists_all_tries_of(name));
        let was_never_run = runs_that_matter
            .iter()
            .flat_map(|run| run.tries_of(name))
            .all(|job| job.outcome == Outcome::Skipped);
        Self {
            job,
            tested: failures_of(&tested),
            neighbours: failures_of(&[before, after].concat()),
            newest,
            successors,
            runs_that_matter,
            is_listed,
            lacks_the_job: is_listed && was_never_run,
            branch: Some(branch),
        }
    }

    fn without_a_base(job: &'a Job) -> Self {
        Self {
            job,
            branch: None,
            tested: Vec::new(),
            neighbours: Vec::new(),
            newest: None,
            successors: Vec::new(),
            runs_that_matter: Vec::new(),
            is_listed: true,
            lacks_the_job: false,
        }
    }

    /// The base's failed jobs whose logs could block, or name the base as the cause.
    pub fn logs_that_matter(&self) -> Vec<&'a Job> {
        if self.tested.is_empty() {
            return Vec::new();
        }
        let newest = self.newest.iter().flat_map(|newest| &newest.failures);
        let jobs = self.tested.iter().chain(&self.neighbours).chain(newest);
        jobs.copied().collect()
    }

    pub fn compare(&self, failure: &Failure, sightings: &Sightings) -> OnBase<'a> {
        let on_tested = self.jobs_with(failure, &self.tested, sightings);
        let Some(&first) = on_tested.first() else {
            return if self.were_all_read(&self.tested) {
                OnBase::Absent
            } else {
                OnBase::Unread
            };
        };
        let its_rerun = on_tested.iter().skip(1).find(|job| job.name == first.name);
        let on_neighbours = self.jobs_with(failure, &self.neighbours, sightings);
        if let Some(&again) = its_rerun.or(on_neighbours.first()) {
            OnBase::Broken {
                failure: first,
                again,
            }
        } else if self.were_all_read(&self.tested) && self.were_all_read(&self.neighbours) {
            OnBase::FailedOnce(first)
        } else {
            OnBase::Unread
        }
    }

    /// Those of `jobs` that have the failure.
    fn jobs_with(&self, failure: &Failure, jobs: &[&'a Job], seen: &Sightings) -> Vec<&'a Job> {
        let fingerprint = failure.fingerprint();
        // Where the base has a warning once and the change twice, the second is the change's own.
        let needed = if failure.is_build_error() {
            seen.times_in(self.job, fingerprint).max(1)
        } else {
            1
        };
        let jobs = jobs.iter().copied();
        jobs.filter(|job| seen.times_in(job, fingerprint) >= needed)
            .collect()
    }

    fn were_all_read(&self, jobs: &[&Job]) -> bool {
        self.is_listed && !jobs.iter().any(|job| may_hide_a_failure(job, self.job))
    }

    /// The job's newest result on the base, if it shows that `failure` is gone.
    pub fn fix_of(&self, failure: &Failure, sightings: &Sightings) -> Option<&'a Job> {
        let NewestResult { result, failures } = self.newest.as_ref()?;
        let still_fails = failures
            .iter()
            .any(|job| sightings.times_in(job, failure.fingerprint()) > 0);
        // A job that now fails earlier, at a download or the compiler, never reached the test.
        let fails_other_tests = result
            .findings()
            .is_some_and(|findings| !findings.tests.is_empty() && findings.unaccounted.is_none());
        (!still_fails && (result.has_passed() || fails_other_tests)).then_some(result)
    }
}

fn failures_of<'a>(commits: &[&BaseCommit<'a>]) -> Vec<&'a Job> {
    commits
        .iter()
        .flat_map(|commit| commit.lasting_failures())
        .collect()
}

/// The commits up to the first with a result of the job, or else the first with any result.
fn up_to_a_result<'a, 'c>(
    commits: impl Iterator<Item = &'c BaseCommit<'a>>,
    job: &Job,
) -> Vec<&'c BaseCommit<'a>> {
    let mut near: Vec<&BaseCommit> = commits.take(COMMITS_SEARCHED).collect();
    let with_the_job = near.iter().position(|commit| {
        commit
            .result_of(&job.name)
            .is_some_and(|its| !stopped_before(its, job))
    });
    let with_any_result = near
        .iter()
        .position(|commit| commit.runs.iter().any(|run| run.outcome.is_a_result()));
    if let Some(last) = with_the_job.or(with_any_result) {
        near.truncate(last + 1);
    }
    near
}

/// Whether `theirs` failed before it came to the point at which `ours` does, and so says nothing.
fn stopped_before(theirs: &Job, ours: &Job) -> bool {
    let names_a_test = |job: &Job| job.findings().map(|its| !its.tests.is_empty());
    let ran_no_test = names_a_test(theirs) == Some(false) && names_a_test(ours) == Some(true);
    let only_broke_down =
        Failure::is_all_infrastructure(theirs) && !Failure::is_all_infrastructure(ours);
    !theirs.has_passed() && (ran_no_test || only_broke_down)
}
