//! How the base that a run tested fares, and whether it fails in the same way.

use super::Index;
use crate::snapshot::{BaseCommit, BaseHistory, Job, Listing, Log, Outcome, Run, Snapshot};
use crate::verdict::failure::Failure;

/// How many commits without a result of the job are passed over, as cancelled and path-filtered runs leave them.
pub(super) const REACH: usize = 5;
/// How many of the base's newest commits are looked at for a fix.
const NEWEST: usize = 3;

/// The base as one job sees it.
#[derive(Default)]
pub(in crate::verdict) struct BaseView<'a> {
    pub history: Option<BaseHistory<'a>>,
    /// The failures of the tested commit, back to its nearest ancestor with a result of the job.
    tested: Vec<&'a Job>,
    /// The failures of the commits just before and after those.
    around: Vec<&'a Job>,
    /// The newest later commit with a result of the job: that result, and the commit's failures.
    newest: Option<(&'a Job, Vec<&'a Job>)>,
    /// The runs whose jobs must be listed for all this to be known.
    pub runs_that_matter: Vec<&'a Run>,
    pub is_listed: bool,
    job: Option<&'a Job>,
    /// The job has no result on or near the tested base.
    pub lacks_the_job: bool,
}

pub(in crate::verdict) enum Standing<'a> {
    /// The base does not fail in this way.
    Clean,
    FailedOnce(&'a Job),
    Broken {
        failure: &'a Job,
        again: &'a Job,
    },
    /// What might have shown it was not read.
    Unread,
}

fn failures_in<'a, 'c>(commits: impl IntoIterator<Item = &'c BaseCommit<'a>>) -> Vec<&'a Job>
where
    'a: 'c,
{
    commits
        .into_iter()
        .flat_map(BaseCommit::standing_failures)
        .map(|(_, job)| job)
        .collect()
}

/// The commits up to the first with a result of the job, or failing that, up to the first that finished at all.
fn up_to_a_result<'a, 'c>(
    commits: impl Iterator<Item = &'c BaseCommit<'a>>,
    name: &str,
) -> Vec<&'c BaseCommit<'a>> {
    let mut near: Vec<_> = commits.take(REACH).collect();
    let has_finished = |commit: &&BaseCommit| {
        commit
            .runs
            .iter()
            .any(|run| matches!(run.outcome, Outcome::Passed | Outcome::Failed))
    };
    let last = near
        .iter()
        .position(|commit| commit.result_of(name).is_some())
        .or_else(|| near.iter().position(has_finished));
    near.truncate(last.map_or(REACH, |position| position + 1));
    near
}

impl<'a> BaseView<'a> {
    pub fn new(snapshot: &'a Snapshot, run: &'a Run, job: &'a Job) -> Self {
        let Some(workflow) = run.workflow() else {
            return Self {
                is_listed: true,
                ..Self::default()
            };
        };
        let history = snapshot.base_history(workflow.id);
        let name = job.name.as_str();
        let (up_to_tested, later) = history.commits.split_at(
            history
                .position_tested_by(run)
                .map_or(0, |position| position + 1),
        );
        let tested = up_to_a_result(up_to_tested.iter().rev(), name);
        let before = up_to_a_result(up_to_tested.iter().rev().skip(tested.len()), name);
        let after = up_to_a_result(later.iter(), name);
        let newest = later
            .iter()
            .rev()
            .take(NEWEST)
            .find_map(|commit| Some((commit.result_of(name)?, failures_in([commit]))));

        let near = up_to_tested
            .iter()
            .rev()
            .take(2 * REACH)
            .chain(later.iter().take(REACH))
            .chain(later.iter().rev().take(NEWEST));
        let runs_that_matter: Vec<&Run> = near
            .flat_map(|commit| commit.runs.iter().copied())
            .collect();
        let is_listed = matches!(
            snapshot.listings.get(&workflow.id),
            Some(Listing::Complete | Listing::Truncated)
        ) && runs_that_matter
            .iter()
            .all(|run| run.failures_listed && run.names_listed.contains(name));
        Self {
            lacks_the_job: is_listed
                && runs_that_matter.iter().all(|run| {
                    run.tries_of(name)
                        .all(|job| job.outcome == Outcome::Skipped)
                }),
            tested: failures_in(tested),
            around: failures_in(before.into_iter().chain(after)),
            newest,
            runs_that_matter,
            is_listed,
            job: Some(job),
            history: Some(history),
        }
    }

    /// The base's failed jobs whose logs could block, or name the base as the cause.
    pub fn logs_that_matter(&self) -> Vec<&'a Job> {
        if self.tested.is_empty() {
            return Vec::new();
        }
        let newest = self.newest.iter().flat_map(|(_, failures)| failures);
        self.tested
            .iter()
            .chain(&self.around)
            .chain(newest)
            .copied()
            .collect()
    }

    pub fn standing_of(&self, failure: &Failure, index: &Index) -> Standing<'a> {
        // A second copy of the base's one warning is the change's own.
        let ours = self
            .job
            .filter(|_| failure.is_build_error())
            .map_or(1, |job| index.times_in(job, failure.fingerprint()))
            .max(1);
        let shows_it = |job: &&&Job| index.times_in(job, failure.fingerprint()) >= ours;
        // Another job that has no log at all is a lost runner.
        let is_ours = |job: &Job| self.job.is_some_and(|ours| ours.name == job.name);
        let is_unread =
            |job: &&Job| job.findings().is_none() && (job.log != Log::Missing || is_ours(job));
        let any_unread = |jobs: &[&Job]| jobs.iter().any(is_unread);
        let Some(&first) = self.tested.iter().find(shows_it) else {
            return if self.is_listed && !any_unread(&self.tested) {
                Standing::Clean
            } else {
                Standing::Unread
            };
        };
        let its_reruns = self
            .tested
            .iter()
            .filter(|job| job.name == first.name && job.id != first.id);
        match its_reruns.chain(&self.around).find(shows_it) {
            Some(again) => Standing::Broken {
                failure: first,
                again,
            },
            None if !self.is_listed || any_unread(&self.tested) || any_unread(&self.around) => {
                Standing::Unread
            }
            None => Standing::FailedOnce(first),
        }
    }

    /// The job's newest result on the base, if it shows that `failure` is gone.
    pub fn fix_of(&self, failure: &Failure, index: &Index) -> Option<&'a Job> {
        let (result, failures) = self.newest.as_ref()?;
        let still_fails = failures
            .iter()
            .any(|job| index.times_in(job, failure.fingerprint()) > 0);
        // A job that now fails earlier, at a download or the compiler, never reached the test.
        let fails_other_tests = result
            .findings()
            .is_some_and(|findings| !findings.tests.is_empty() && findings.unaccounted.is_none());
        (!still_fails && (result.outcome == Outcome::Passed || fails_other_tests)).then_some(result)
    }
}
