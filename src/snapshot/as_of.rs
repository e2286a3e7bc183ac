//! Cuts runs to what was known of them at a moment. All that GitHub says of a run's past is its
//! jobs' times, so attempts are told apart by those.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;

use super::{Job, Outcome, Run, Snapshot, Source};

impl Snapshot {
    /// Takes out everything that happened after `moment`.
    pub fn cut_at(&mut self, moment: Timestamp) {
        let history = &mut self.history;
        for runs in [
            &mut self.subject.runs,
            &mut history.runs,
            &mut history.older_runs,
        ] {
            runs.retain(|run| run.created_at <= moment);
            for run in runs {
                run.cut_at(moment);
            }
        }
    }
}

impl Run {
    /// Leaves only its tries, oldest first, and counts only the attempts that ran a job.
    pub fn drop_copies(&mut self) {
        let originals: BTreeSet<_> = self.tries().map(|job| job.key.clone()).collect();
        self.jobs.retain(|job| originals.contains(&job.key));
        self.jobs.shrink_to_fit();
        self.jobs.sort_by(|a, b| a.order().cmp(&b.order()));
        self.set_attempts();
    }

    /// Its jobs by the attempt that ran them. They must be tries, oldest first.
    pub fn attempts(&self) -> Vec<Vec<&Job>> {
        let mut attempts: Vec<Vec<&Job>> = vec![Vec::new()];
        let mut busy_until = Timestamp::MIN;
        for job in &self.jobs {
            // A run is rerun only once all its jobs have ended, and an attempt runs a job once.
            let mut current = attempts.last().into_iter().flatten();
            let runs_again =
                self.start_of(job) >= busy_until && current.any(|its| its.name == job.name);
            if runs_again && attempts.len() < self.attempt() as usize {
                attempts.push(Vec::new());
            }
            if let Some(current) = attempts.last_mut() {
                current.push(job);
            }
            busy_until = busy_until.max(self.end_of(job));
        }
        attempts
    }

    /// When the attempt that ran `job` ended. `None` while it is still going.
    pub fn end_of_the_attempt_of(&self, job: &Job) -> Option<Timestamp> {
        let mut attempts = self.attempts();
        let is_the_last = attempts.last()?.iter().any(|its| its.is(job));
        if is_the_last && !self.outcome.is_finished() {
            return None;
        }
        attempts.retain(|jobs| jobs.iter().any(|its| its.is(job)));
        let end = attempts.first()?.iter().map(|its| self.end_of(its)).max()?;
        (end < Timestamp::MAX).then_some(end)
    }

    pub(super) fn cut_at(&mut self, moment: Timestamp) {
        let ends_later = |job: &Job| job.outcome.is_finished() && self.end_of(job) > moment;
        if self.updated_at <= moment && !self.jobs.iter().any(ends_later) {
            return;
        }
        if self.attempt() > 1 {
            self.drop_copies();
        }
        let outcome = self.outcome_at(moment);
        let mut jobs = std::mem::take(&mut self.jobs);
        jobs.retain(|job| self.start_of(job) <= moment);
        for job in jobs.iter_mut().filter(|job| self.end_of(job) > moment) {
            *job = while_running(job);
        }
        let times = jobs
            .iter()
            .flat_map(|job| job.completed_at.or(job.started_at));
        self.updated_at = times.max().unwrap_or(self.created_at);
        (self.jobs, self.outcome) = (jobs, outcome);
        self.set_attempts();
    }

    fn outcome_at(&self, moment: Timestamp) -> Outcome {
        let mut attempts = self.attempts();
        let listed = attempts.len();
        attempts.retain(|jobs| jobs.iter().any(|job| self.start_of(job) <= moment));
        // Where not all its jobs are listed, only a later attempt shows that this one had ended.
        let has_ended = (attempts.len() < listed
            || self.outcome.is_finished() && self.listed.everything)
            && attempts
                .last()
                .is_some_and(|jobs| jobs.iter().all(|job| self.end_of(job) <= moment));
        if !has_ended {
            return Outcome::Running;
        }
        let tries = attempts.iter().flatten();
        let last: BTreeMap<_, _> = tries.map(|job| (&job.name, job.outcome)).collect();
        let has = |outcome: Outcome| last.values().any(|its| *its == outcome);
        if has(Outcome::Failed) || has(Outcome::TimedOut) {
            Outcome::Failed
        } else if has(Outcome::Cancelled) {
            Outcome::Cancelled
        } else {
            Outcome::Passed
        }
    }

    /// Gives each try its attempt. The last of a name stands in the latest, as its copy would.
    fn set_attempts(&mut self) {
        let attempts = self.attempts();
        let last_of_a_name: BTreeMap<&String, usize> = (1..)
            .zip(&attempts)
            .flat_map(|(number, jobs)| jobs.iter().map(move |job| (&job.name, number)))
            .collect();
        let latest = attempts.len();
        let mut numbers = Vec::new();
        for (number, jobs) in (1..).zip(&attempts) {
            for job in jobs {
                let is_the_last = last_of_a_name.get(&job.name) == Some(&number);
                numbers.push(if is_the_last { latest } else { number });
            }
        }
        for (job, number) in self.jobs.iter_mut().zip(numbers) {
            job.attempt = u32::try_from(number).ok();
        }
        if let Source::Pipeline(run) = &mut self.source {
            run.attempt = u32::try_from(latest).unwrap_or(run.attempt);
        }
    }

    fn start_of(&self, job: &Job) -> Timestamp {
        job.started_at
            .or(job.completed_at)
            .unwrap_or(self.created_at)
    }

    fn end_of(&self, job: &Job) -> Timestamp {
        if !job.outcome.is_finished() {
            return Timestamp::MAX;
        }
        job.completed_at.unwrap_or_else(|| self.start_of(job))
    }
}

fn while_running(job: &Job) -> Job {
    Job {
        id: job.id,
        started_at: job.started_at,
        url: job.url.clone(),
        ..Job::new(job.key.clone(), job.name.clone(), Outcome::Running)
    }
}
