//! Cuts runs to what was known of them at a moment. All that GitHub says of a run's past is its
//! jobs' listings and their times, so attempts are told apart by those.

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
    /// For a run that has every listing: leaves only its tries, oldest first, each with the attempt
    /// that ran it.
    pub fn drop_copies(&mut self) {
        self.jobs.sort_by(|a, b| a.order().cmp(&b.order()));
        let starts = self.starts_of_reruns();
        let first = starts
            .keys()
            .next()
            .map_or(self.attempt(), |second| second.saturating_sub(1));
        let originals: BTreeSet<_> = self.tries().map(|job| job.key.clone()).collect();
        let mut jobs = std::mem::take(&mut self.jobs);
        jobs.retain(|job| originals.contains(&job.key));
        jobs.shrink_to_fit();
        for job in &mut jobs {
            let rerun = starts
                .iter()
                .rfind(|(_, start)| **start <= self.start_of(job));
            job.attempt
                .get_or_insert(rerun.map_or(first, |(attempt, _)| *attempt));
        }
        self.jobs = jobs;
    }

    /// When each attempt began that ran a job again. Every attempt lists that job, as a try or as a
    /// copy, so the listings from a try on say how far it is from the latest attempt.
    fn starts_of_reruns(&self) -> BTreeMap<u32, Timestamp> {
        let mut by_name: BTreeMap<&String, Vec<&Job>> = BTreeMap::new();
        for job in &self.jobs {
            by_name.entry(&job.name).or_default().push(job);
        }
        let mut starts: BTreeMap<u32, Timestamp> = BTreeMap::new();
        // More listings than attempts are of two jobs with one name.
        for listings in by_name
            .values()
            .filter(|its| its.len() <= self.attempt() as usize)
        {
            for (attempt, pair) in (1..=self.attempt()).rev().zip(listings.windows(2).rev()) {
                let [earlier, later] = pair else { continue };
                let start = self.start_of(later);
                if !later.looks_like(earlier) && start >= self.end_of(earlier) {
                    let known = starts.entry(attempt).or_insert(start);
                    *known = start.min(*known);
                }
            }
        }
        starts
    }

    /// The tries that ran in one attempt. This and the rest need [`Self::drop_copies`] first.
    pub fn jobs_of_attempt(&self, attempt: Option<u32>) -> impl Iterator<Item = &Job> + Clone {
        self.jobs.iter().filter(move |job| job.attempt == attempt)
    }

    /// `None` while it is still going.
    pub fn end_of_attempt(&self, attempt: Option<u32>) -> Option<Timestamp> {
        if attempt == Some(self.attempt()) && !self.outcome.is_finished() {
            return None;
        }
        let end = self
            .jobs_of_attempt(attempt)
            .map(|job| self.end_of(job))
            .max()?;
        (end < Timestamp::MAX).then_some(end)
    }

    pub(super) fn cut_at(&mut self, moment: Timestamp) {
        let ends_later = |job: &Job| job.outcome.is_finished() && self.end_of(job) > moment;
        if self.updated_at <= moment && !self.jobs.iter().any(ends_later) {
            return;
        }
        // Without all its jobs, nothing shows that an attempt had ended.
        let mut has_ended = false;
        if self.listed.everything {
            let begun = self.jobs.iter().filter(|job| self.start_of(job) <= moment);
            let attempt = begun.filter_map(|job| job.attempt).max();
            has_ended = self
                .end_of_attempt(attempt)
                .is_some_and(|end| end <= moment);
            if let Source::Pipeline(run) = &mut self.source {
                run.attempt = attempt.unwrap_or(1);
            }
        }
        let mut jobs = std::mem::take(&mut self.jobs);
        jobs.retain(|job| self.start_of(job) <= moment);
        for job in jobs.iter_mut().filter(|job| self.end_of(job) > moment) {
            *job = while_running(job);
        }
        let times = jobs
            .iter()
            .flat_map(|job| job.completed_at.or(job.started_at));
        self.updated_at = times.max().unwrap_or(self.created_at);
        self.outcome = if has_ended {
            outcome_of(&jobs)
        } else {
            Outcome::Running
        };
        self.jobs = jobs;
    }

    /// Lets the last try of each name stand in the latest attempt, as its copy would.
    pub(super) fn carry_jobs_over(&mut self) {
        let last: BTreeMap<String, _> = self
            .jobs
            .iter()
            .map(|job| (job.name.clone(), job.attempt))
            .collect();
        let latest = self.attempt();
        for job in &mut self.jobs {
            if last.get(&job.name) == Some(&job.attempt) {
                job.attempt = Some(latest);
            }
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

/// Of a finished run with these tries, oldest first.
fn outcome_of(tries: &[Job]) -> Outcome {
    let last: BTreeMap<_, _> = tries.iter().map(|job| (&job.name, job)).collect();
    if last.values().any(|job| job.has_failed()) {
        Outcome::Failed
    } else if last.values().any(|job| job.outcome == Outcome::Cancelled) {
        Outcome::Cancelled
    } else {
        Outcome::Passed
    }
}

fn while_running(job: &Job) -> Job {
    Job {
        id: job.id,
        attempt: job.attempt,
        started_at: job.started_at,
        url: job.url.clone(),
        ..Job::new(job.key.clone(), job.name.clone(), Outcome::Running)
    }
}
