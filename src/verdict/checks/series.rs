//! The subject's runs of one pipeline for one event. The newest supersedes the others.

use std::collections::BTreeMap;

use crate::snapshot::{Event, Job, Outcome, PipelineId, Run, RunKey, Subject};
use crate::verdict::ending::Ending;

/// Runs that were skipped whole are left out, since a skip supersedes nothing.
pub(super) struct Series<'a> {
    pub newest: &'a Run,
    /// Oldest first.
    superseded: Vec<&'a Run>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum SeriesKey<'a> {
    /// Another app's suite, the statuses, or a run with inputs of its own: a series of one.
    Alone(&'a RunKey),
    /// With the branch, for a commit that was pushed to several. A job often depends on that.
    Pipeline(&'a PipelineId, &'a Event, Option<&'a str>),
}

impl<'a> Series<'a> {
    pub fn all(subject: &'a Subject) -> Vec<Self> {
        let mut by_key: BTreeMap<SeriesKey, Vec<&Run>> = BTreeMap::new();
        for run in &subject.runs {
            if !subject.counts(run)
                || run.outcome == Outcome::Skipped
                || was_cancelled_for_a_twin(subject, run)
            {
                continue;
            }
            let key = match run.pipeline_run() {
                Some(its) if !its.event.is_manual() || subject.is_a_branch() => {
                    let branch = run
                        .tested_branch()
                        .filter(|_| subject.is_a_commit() && !subject.is_a_branch());
                    SeriesKey::Pipeline(&its.pipeline, &its.event, branch)
                }
                _ => SeriesKey::Alone(&run.key),
            };
            by_key.entry(key).or_default().push(run);
        }
        by_key.into_values().filter_map(Self::of).collect()
    }

    fn of(mut runs: Vec<&'a Run>) -> Option<Self> {
        Some(Self {
            newest: runs.pop()?,
            superseded: runs,
        })
    }

    /// Oldest first.
    pub fn runs(&self) -> impl Iterator<Item = &'a Run> {
        self.superseded.iter().copied().chain([self.newest])
    }

    fn runs_after(&self, run: &Run) -> impl Iterator<Item = &'a Run> {
        self.runs().filter(|later| later.order() > run.order())
    }

    /// The newest run's red jobs, and the failures of older runs whose job no later run took up. A
    /// run that a new label started often skips the job, and a skip is not a pass.
    pub fn standing_failures(&self) -> Vec<(&'a Run, &'a Job)> {
        let mut standing: Vec<_> = red_tries(self.newest)
            .map(|job| (self.newest, job))
            .collect();
        for &run in &self.superseded {
            for job in red_tries(run).filter(|job| job.has_failed()) {
                let mut later = self.runs_after(run);
                if !later.any(|later| self.takes_up(later, &job.name)) {
                    standing.push((run, job));
                }
            }
        }
        standing
    }

    /// Whether `run` has a result of the job that replaces an older one, or is about to have one.
    fn takes_up(&self, run: &Run, name: &str) -> bool {
        let mut latest = run.latest_jobs().filter(|job| job.name == name);
        if run.tries_of(name).next_back().is_some_and(Job::has_passed) {
            true
        } else if run.is(self.newest) {
            !run.outcome.is_finished() || latest.any(|job| job.outcome != Outcome::Skipped)
        } else {
            latest.any(Job::has_failed)
        }
    }

    /// Whether it is known what the runs after `run` did with this job.
    pub fn lists_later_tries(&self, run: &Run, name: &str) -> bool {
        self.runs_after(run)
            .all(|later| later.lists_all_tries_of(name))
    }
}

/// For each red job of the latest attempt, the try that really ran.
pub(super) fn red_tries(run: &Run) -> impl Iterator<Item = &Job> {
    run.latest_jobs()
        .filter(|job| job.outcome.is_red())
        .map(|job| run.original(job))
}

/// A `push` and a `pull_request` run of one commit often share a concurrency group, and the later
/// one cancels the earlier.
fn was_cancelled_for_a_twin(subject: &Subject, run: &Run) -> bool {
    if !run.is_of_a_pipeline() || run.outcome != Outcome::Cancelled {
        return false;
    }
    let has_a_later_twin = subject.runs.iter().any(|other| {
        other.pipeline_id() == run.pipeline_id()
            && subject.counts(other)
            && other.head_sha == run.head_sha
            && other.order() > run.order()
            && other.outcome != Outcome::Skipped
    });
    has_a_later_twin && red_tries(run).all(|job| Ending::of(job) == Ending::Superseded)
}
