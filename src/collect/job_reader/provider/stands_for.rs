//! Which of a build's jobs a check stands for, and what their results add up to. Pure.

use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};

use crate::extract::Findings;
use crate::providers::{Address, Build, BuildJob, JobResult};
use crate::snapshot::{HowToRerun, Job, Log, Outcome, Stop};

/// The most logs that are read for one check of a whole build.
const MAX_JOBS: usize = 10;
/// The provider's clock and GitHub's may differ by this much.
const CLOCK_SLACK: SignedDuration = SignedDuration::from_secs(10);

pub(super) struct StandsFor<'a> {
    /// Empty for a whole build whose red jobs all have checks of their own.
    pub jobs: Vec<&'a BuildJob>,
    /// Why more may have failed than these.
    pub unseen: Option<&'static str>,
    /// A job that it stands for, or a retry of one, has not ended.
    pub is_running: bool,
    /// A retry has failed since the check was posted.
    pub has_failed_again: bool,
    another_job_failed: bool,
}

impl<'a> StandsFor<'a> {
    /// The error says why the build does not show what the check reported.
    pub fn of(
        address: &Address,
        build: &'a Build,
        check: &Job,
        jobs_with_checks: &BTreeSet<String>,
    ) -> Result<Self, &'static str> {
        let standing = standing_at(build, check.completed_at.unwrap_or(Timestamp::MAX));
        let mut its = Self {
            jobs: Vec::new(),
            unseen: None,
            is_running: false,
            has_failed_again: false,
            another_job_failed: standing.iter().any(|job| has_failed(job)),
        };
        match &address.job {
            Some(id) => its.jobs.extend(build.jobs.iter().find(|job| job.id == *id)),
            // Of a green build, only the jobs that were tried again show anything.
            None if check.has_passed() => {
                its.jobs = standing;
                its.jobs.retain(|job| is_a_retry(build, job));
            }
            None => {
                if standing
                    .iter()
                    .any(|job| job.result == JobResult::Unfinished)
                {
                    its.unseen = Some("some jobs of its build are still running");
                    its.is_running = true;
                }
                its.jobs = standing;
                its.jobs.retain(|job| is_red(job));
            }
        }
        let agrees = |job: &&BuildJob| match check.has_passed() {
            true => job.result == JobResult::Passed,
            false => is_red(job),
        };
        if its.jobs.is_empty() || !its.jobs.iter().all(agrees) {
            return Err("the build at its address does not show that result");
        }
        for job in its.jobs.iter().filter(|job| job.retried_in.is_some()) {
            let last = last_try_of(build, job);
            its.is_running |= last.result == JobResult::Unfinished;
            its.has_failed_again |= last.id != job.id && is_red(last);
        }
        if address.job.is_none() {
            its.jobs.retain(|job| !jobs_with_checks.contains(&job.id));
        }
        if its.jobs.len() > MAX_JOBS {
            its.jobs.sort_by_key(|job| !has_failed(job));
            its.jobs.truncate(MAX_JOBS);
            its.unseen = Some("its build has too many red jobs to read them all");
        }
        Ok(its)
    }

    fn any(&self, result: JobResult) -> bool {
        self.jobs.iter().any(|job| job.result == result)
    }

    /// GitHub is told "failure" of all these.
    pub fn outcome(&self) -> Option<Outcome> {
        if self.any(JobResult::TimedOut) {
            Some(Outcome::TimedOut)
        } else if self.any(JobResult::Failed) || self.any(JobResult::Lost) {
            Some(Outcome::Failed)
        } else {
            self.any(JobResult::Cancelled).then_some(Outcome::Cancelled)
        }
    }

    pub fn stop(&self) -> Option<Stop> {
        match self.outcome()? {
            Outcome::Cancelled => self.another_job_failed.then_some(Stop::AnotherJobFailed),
            Outcome::Failed if !self.any(JobResult::Failed) => Some(Stop::MachineLost),
            _ => None,
        }
    }

    pub fn how_to_rerun(&self) -> HowToRerun {
        let comment = self.jobs.iter().find_map(|job| job.rerun_comment);
        let commands = self.jobs.iter().map(|job| job.rerun_command.clone());
        HowToRerun {
            comment: comment.map(str::to_owned),
            commands: commands.filter(|words| !words.is_empty()).collect(),
        }
    }

    /// The check's log, from the findings of those of its jobs that have any.
    pub fn log(&self, mut findings: Vec<Findings>) -> Log {
        if findings.is_empty() {
            if self.stop() == Some(Stop::MachineLost) && self.unseen.is_none() {
                return Log::Missing;
            }
            findings.push(Findings {
                reaches_its_end: true,
                mirrors_other_jobs: self.jobs.is_empty(),
                ..Findings::default()
            });
        }
        let mut all = Findings::of_several_jobs(findings);
        // A build that only mirrors other checks has no failure of its own. It counts as pending.
        if let Some(why) = self.unseen.filter(|_| !all.mirrors_other_jobs) {
            all.unaccounted = Some(why.to_owned());
        }
        Log::Read(Box::new(all))
    }
}

/// A name that the job's retries share, and no other job of the build has.
pub(super) fn lasting_name(build: &Build, job: &BuildJob) -> String {
    let last_tries = build.jobs.iter().filter(|its| its.retried_in.is_none());
    if last_tries.filter(|its| its.name == job.name).count() > 1 {
        return format!("{} {}", job.name, first_try_of(build, job).id);
    }
    job.name.clone()
}

fn first_try_of<'a>(build: &'a Build, job: &'a BuildJob) -> &'a BuildJob {
    follow_tries(build, job, |job, other| {
        other.retried_in.as_ref() == Some(&job.id)
    })
}

fn last_try_of<'a>(build: &'a Build, job: &'a BuildJob) -> &'a BuildJob {
    follow_tries(build, job, |job, other| {
        job.retried_in.as_ref() == Some(&other.id)
    })
}

fn follow_tries<'a>(
    build: &'a Build,
    job: &'a BuildJob,
    leads_to: fn(&BuildJob, &BuildJob) -> bool,
) -> &'a BuildJob {
    let next = |job: &&'a BuildJob| build.jobs.iter().find(|other| leads_to(job, other));
    // A record's retries could form a circle.
    let tries = std::iter::successors(Some(job), next).take(build.jobs.len());
    tries.last().unwrap_or(job)
}

fn has_failed(job: &BuildJob) -> bool {
    matches!(
        job.result,
        JobResult::Failed | JobResult::Lost | JobResult::TimedOut
    )
}

fn is_red(job: &BuildJob) -> bool {
    has_failed(job) || job.result == JobResult::Cancelled
}

fn is_a_retry(build: &Build, job: &BuildJob) -> bool {
    let mut all = build.jobs.iter();
    all.any(|earlier| earlier.retried_in.as_ref() == Some(&job.id))
}

/// Of each job, the last try that had finished by `time`, or else the first.
fn standing_at(build: &Build, time: Timestamp) -> Vec<&BuildJob> {
    let time = time.checked_add(CLOCK_SLACK).unwrap_or(time);
    let has_finished = |job: &BuildJob| job.finished_at.is_some_and(|end| end <= time);
    let mut standing = Vec::new();
    for job in &build.jobs {
        let mut all = build.jobs.iter();
        let retry = job
            .retried_in
            .as_ref()
            .and_then(|id| all.find(|its| its.id == *id));
        let has_begun = has_finished(job) || !is_a_retry(build, job);
        if has_begun && !retry.is_some_and(has_finished) {
            standing.push(job);
        }
    }
    standing
}
