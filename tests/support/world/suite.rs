//! Check suites: a workflow run with its attempts, or another app's check runs.

use jiff::{SignedDuration, Timestamp};

use super::commit::sha_of;
use super::{CommitBuilder, Job, Line, Pull, World};
use crate::support::log;

const START_DELAY: SignedDuration = SignedDuration::from_secs(5);
const JOB_TIME: SignedDuration = SignedDuration::from_secs(40);
const BETWEEN_ATTEMPTS: SignedDuration = SignedDuration::from_mins(1);

pub struct Suite {
    pub id: u64,
    pub sha: String,
    pub app: String,
    /// A workflow's token may not see which app it is.
    pub is_of_a_private_app: bool,
    /// `None` for an app other than Actions.
    pub run: Option<Run>,
    /// When each attempt began.
    pub attempts: Vec<Timestamp>,
    /// Those of every attempt.
    pub check_runs: Vec<CheckRun>,
    commit: usize,
    /// An attempt and its conclusion, where that does not follow from its jobs.
    told_conclusion: Option<(usize, &'static str)>,
}

pub struct Run {
    pub id: u64,
    pub workflow_id: u64,
    pub workflow: String,
    pub event: &'static str,
    /// Whether REST gives its `check_suite_node_id`, which is optional.
    pub names_its_suite: bool,
    pub(super) tested_base: Option<String>,
}

pub struct CheckRun {
    pub id: u64,
    /// The attempt that lists it, from 1.
    pub attempt: usize,
    /// The attempt that ran it, which for a copy is an earlier one.
    ran_in: usize,
    pub job: Job,
}

impl CheckRun {
    pub fn is_copy(&self) -> bool {
        self.ran_in != self.attempt
    }

    pub fn node_id(&self) -> String {
        format!("CR_{}", self.id)
    }

    pub fn status(&self) -> &'static str {
        if self.job.conclusion.is_some() && !self.job.is_stuck {
            "completed"
        } else {
            "in_progress"
        }
    }

    pub fn started_at(&self, suite: &Suite) -> Timestamp {
        suite.attempts[self.ran_in - 1] + self.job.delay
    }

    pub fn completed_at(&self, suite: &Suite) -> Option<Timestamp> {
        (self.status() == "completed").then(|| self.started_at(suite) + JOB_TIME)
    }

    pub fn url(&self, world: &World, suite: &Suite) -> String {
        match &suite.run {
            Some(_) if self.job.is_a_report => world.link(&format!("runs/{}", self.id)),
            Some(run) => world.link(&format!("actions/runs/{}/job/{}", run.id, self.id)),
            None => format!("https://ci.example/builds/{}", self.id),
        }
    }
}

impl Suite {
    pub fn node_id(&self) -> String {
        format!("CS_{}", self.id)
    }

    pub fn latest(&self) -> impl Iterator<Item = &CheckRun> {
        self.listed_in(self.attempts.len())
    }

    fn listed_in(&self, attempt: usize) -> impl Iterator<Item = &CheckRun> {
        self.check_runs
            .iter()
            .filter(move |check| check.attempt == attempt)
    }

    pub fn status(&self) -> &'static str {
        match self.conclusion() {
            Some(_) => "completed",
            None if self.check_runs.is_empty() => "queued",
            None => "in_progress",
        }
    }

    pub fn conclusion(&self) -> Option<&'static str> {
        self.conclusion_of(self.attempts.len())
    }

    /// A reporter's check has no part in it.
    pub fn conclusion_of(&self, attempt: usize) -> Option<&'static str> {
        if let Some((its_attempt, conclusion)) = self.told_conclusion
            && its_attempt == attempt
        {
            return Some(conclusion);
        }
        let conclusions: Vec<_> = self
            .listed_in(attempt)
            .filter(|check| !check.job.is_a_report)
            .map(|check| check.job.conclusion)
            .collect::<Option<_>>()?;
        let worst_first = [
            "failure",
            "timed_out",
            "action_required",
            "cancelled",
            "success",
            "neutral",
            "skipped",
        ];
        worst_first
            .into_iter()
            .find(|conclusion| conclusions.contains(conclusion))
    }

    pub fn created_at(&self) -> Timestamp {
        self.attempts[0]
    }

    pub fn last_started_at(&self) -> Timestamp {
        self.attempts[self.attempts.len() - 1]
    }

    pub fn updated_at(&self) -> Timestamp {
        self.last_started_at()
            + if self.conclusion().is_some() {
                JOB_TIME
            } else {
                SignedDuration::ZERO
            }
    }

    /// The pull request that was pushed to.
    pub fn pull<'w>(&self, world: &'w World) -> Option<&'w Pull> {
        let Line::Pull(number) = world.commits[self.commit].line else {
            return None;
        };
        world.find_pull(number)
    }

    pub fn branch(&self, world: &World) -> Option<String> {
        let commit = &world.commits[self.commit];
        Some(match &commit.line {
            Line::Branch(name) => name.clone(),
            Line::Pull(number) => world.find_pull(*number)?.branch.clone(),
            Line::Queue(number) => {
                format!(
                    "gh-readonly-queue/{}/pr-{number}-{}",
                    world.find_pull(*number)?.base,
                    world.parent(commit)?.sha
                )
            }
        })
    }

    /// Checkout's step. Every attempt tests the merge that the first one did.
    pub fn checkout(&self, world: &World) -> String {
        let base = self
            .run
            .as_ref()
            .filter(|run| run.event == "pull_request")
            .and_then(|run| {
                let newest = || {
                    Some(
                        world
                            .tip_before(&self.pull(world)?.base, self.created_at())?
                            .sha
                            .clone(),
                    )
                };
                run.tested_base.clone().or_else(newest)
            });
        match base {
            Some(base) => log::checkout(
                &sha_of(&format!("{}{base}", self.sha)),
                &format!("Merge {} into {base}", self.sha),
            ),
            None => log::checkout(&self.sha, "Change the shop"),
        }
    }
}

impl World {
    pub fn runs(&self) -> impl Iterator<Item = (&Suite, &Run)> {
        self.suites
            .iter()
            .filter_map(|suite| Some((suite, suite.run.as_ref()?)))
    }

    pub fn find_check_run(&self, id: u64) -> Option<(&Suite, &CheckRun)> {
        self.suites
            .iter()
            .find_map(|suite| Some((suite, suite.check_runs.iter().find(|check| check.id == id)?)))
    }
}

pub struct SuiteBuilder<'w> {
    pub(super) world: &'w mut World,
    pub(super) index: usize,
}

impl<'w> SuiteBuilder<'w> {
    pub(super) fn add(on: CommitBuilder<'w>, app: &str, run: Option<Run>) -> Self {
        let (
            sha,
            CommitBuilder {
                world,
                index: commit,
            },
        ) = (on.sha(), on);
        let (id, app) = (world.new_id(), app.to_owned());
        let (attempts, check_runs) = (Vec::new(), Vec::new());
        world.suites.push(Suite {
            id,
            sha,
            app,
            run,
            attempts,
            check_runs,
            commit,
            is_of_a_private_app: false,
            told_conclusion: None,
        });
        Self {
            index: world.suites.len() - 1,
            world,
        }
    }

    fn suite(&mut self) -> &mut Suite {
        &mut self.world.suites[self.index]
    }

    fn run(&mut self) -> &mut Run {
        self.suite()
            .run
            .as_mut()
            .expect("the suite is a workflow's")
    }

    /// Adds an attempt that runs `jobs`. Like GitHub, it lists the others again under new ids, with their old times
    /// and without their annotations.
    pub fn rerun(mut self, jobs: impl IntoIterator<Item = Job>) -> Self {
        let suite = &self.world.suites[self.index];
        let first_start = self.world.commits[suite.commit].time + START_DELAY;
        let start = suite
            .attempts
            .last()
            .map_or(first_start, |last| *last + BETWEEN_ATTEMPTS);
        let attempt = suite.attempts.len() + 1;
        let mut listed: Vec<(usize, Job)> = jobs.into_iter().map(|job| (attempt, job)).collect();
        let not_rerun = suite
            .latest()
            .filter(|old| listed.iter().all(|(_, job)| job.name != old.job.name));
        let copies: Vec<_> = not_rerun
            .map(|old| {
                (
                    old.ran_in,
                    Job {
                        annotations: Vec::new(),
                        ..old.job.clone()
                    },
                )
            })
            .collect();
        listed.extend(copies);
        self.suite().attempts.push(start);
        for (ran_in, job) in listed {
            let id = self.world.new_id();
            self.suite().check_runs.push(CheckRun {
                id,
                attempt,
                ran_in,
                job,
            });
        }
        self
    }

    /// Ends the running job of this name.
    pub fn finish(mut self, job: Job) -> Self {
        let running = self
            .suite()
            .check_runs
            .iter_mut()
            .rfind(|check| check.job.name == job.name);
        running.expect("the job exists").job = job;
        self
    }

    /// Moves the start of the latest attempt.
    pub fn at(mut self, minutes_ago: i64) -> Self {
        let time = self.world.time(minutes_ago);
        *self
            .suite()
            .attempts
            .last_mut()
            .expect("a suite has an attempt") = time;
        self
    }

    pub fn event(mut self, event: &'static str) -> Self {
        self.run().event = event;
        self
    }

    /// Merges the head into this commit, and not into the newest that the base had.
    pub fn tested_base(mut self, sha: &str) -> Self {
        self.run().tested_base = Some(sha.to_owned());
        self
    }

    /// Gives the latest attempt this conclusion, whatever its jobs did.
    pub fn concluded(mut self, conclusion: &'static str) -> Self {
        let suite = self.suite();
        suite.told_conclusion = Some((suite.attempts.len(), conclusion));
        self
    }

    pub fn failed_to_start(self) -> Self {
        self.concluded("startup_failure")
    }

    /// The wait is an attempt of its own, so the approval is a [`Self::rerun`].
    pub fn awaiting_approval(self) -> Self {
        self.concluded("action_required")
    }

    pub fn private(mut self) -> Self {
        self.suite().is_of_a_private_app = true;
        self
    }

    pub fn without_a_suite_id(mut self) -> Self {
        self.run().names_its_suite = false;
        self
    }

    pub fn id(&mut self) -> u64 {
        self.run().id
    }

    pub fn sha(&self) -> String {
        self.world.suites[self.index].sha.clone()
    }

    /// The id under which the latest attempt lists a job.
    pub fn job_id(&self, name: &str) -> u64 {
        self.world.suites[self.index]
            .latest()
            .find(|check| check.job.name == name)
            .expect("the job exists")
            .id
    }
}
