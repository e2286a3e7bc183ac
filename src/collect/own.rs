//! The second wave: all that is known of the pull request's own failing jobs.

use std::collections::{BTreeMap, BTreeSet};

use futures::join;

use super::jobs::Names;
use super::logs::JobKey;
use super::overview::STATUSES_KEY;
use super::{Collector, convert};
use crate::github::queries::{checks, pulls};
use crate::github::{Batch, GitHubError, Replies, Ticket, actions};
use crate::report::Gap;
use crate::snapshot::{Job, Log, Outcome, Run};
use crate::verdict::{failing_jobs, log_could_matter};

const CHECK_RUNS_A_SECTION: usize = 50;

type DetailTickets = (
    Ticket<Vec<Option<checks::CheckOutput>>>,
    Ticket<Vec<Option<checks::Requirement>>>,
);

impl Collector<'_> {
    /// Fetches only what is missing, so it can be called again when more runs are to be judged.
    pub(super) async fn read_own_failures(&mut self) {
        let undetailed = self.undetailed_checks();
        let mut batch = Batch::default();
        let details = self.ask_for_details(&mut batch, &undetailed);
        let names = self.names_tried_more_than_once();
        let tries = self.ask_for_tries(&mut batch, &names);
        let own_logs = self.unread_own_logs();
        let (mut replies, logs, listings, files, statuses) = join!(
            self.github.send(batch),
            self.fetch_logs(&own_logs),
            self.fetch_listings(),
            self.fetch_remaining_files(),
            self.fetch_status_history(),
        );
        self.detailed.extend(undetailed.into_keys());
        self.add_details(&mut replies, details);
        self.add_tries(&mut replies, tries, &names);
        self.add_logs(logs);
        self.add_listings(listings);
        self.add_remaining_files(files);
        self.add_status_history(statuses);
        self.snapshot.sort();
        // Only its annotations tell a job that timed out, whose log matters, from one that was cancelled.
        let logs = self.fetch_logs(&self.unread_own_logs()).await;
        self.add_logs(logs);
        self.add_test_reports(&own_logs).await;
    }

    /// Every red try of each failing job, since a rerun that failed differently is evidence too.
    fn own_tries(&self) -> impl Iterator<Item = (&Run, &Job)> {
        let tries = failing_jobs(&self.snapshot)
            .into_iter()
            .flat_map(|(run, job)| run.tries_of(&job.name).map(move |job| (run, job)));
        tries.filter(|(_, job)| job.outcome.is_red())
    }

    fn unread_own_logs(&self) -> BTreeSet<JobKey> {
        let is_wanted = |run: &Run, job: &Job| {
            run.workflow().is_some()
                && job.log == Log::NotFetched
                && log_could_matter(&self.snapshot, job)
        };
        self.own_tries()
            .filter(|(run, job)| is_wanted(run, job))
            .map(|(run, job)| JobKey::of(run, job))
            .collect()
    }

    /// Check runs' node ids, each with its run's key.
    fn undetailed_checks(&self) -> BTreeMap<String, String> {
        let checks = self
            .own_tries()
            .filter(|(run, _)| self.has_checks_api && run.key != STATUSES_KEY);
        checks
            .filter(|(_, job)| !self.detailed.contains(&job.node_id))
            .map(|(run, job)| (job.node_id.clone(), run.key.clone()))
            .collect()
    }

    fn ask_for_details(
        &self,
        batch: &mut Batch,
        checks: &BTreeMap<String, String>,
    ) -> Vec<DetailTickets> {
        let ids: Vec<String> = checks.keys().cloned().collect();
        let state = self.state_of(checks.values());
        // Branch protection can change at any time, and nothing says when, so this answer is trusted for a short while.
        let period = self.request.now.as_second() / 600;
        let ask = |ids: &[String]| {
            let outputs = batch.add(checks::outputs(ids).valid_while(state.clone()));
            (
                outputs,
                batch.add(
                    checks::requirements(ids, self.request.number)
                        .valid_while(Some(period.to_string())),
                ),
            )
        };
        ids.chunks(CHECK_RUNS_A_SECTION).map(ask).collect()
    }

    fn add_details(&mut self, replies: &mut Replies, tickets: Vec<DetailTickets>) {
        for (outputs, requirements) in tickets {
            match replies.take(outputs) {
                Ok(outputs) => outputs.into_iter().flatten().for_each(|output| {
                    if let Some(job) = self.check_mut(&output.id) {
                        convert::add_output(job, output);
                    }
                }),
                Err(error) => {
                    self.note_gap("the annotations of failed checks", &error, "checks: read")
                }
            }
            for requirement in replies
                .take(requirements)
                .unwrap_or_default()
                .into_iter()
                .flatten()
            {
                if let Some(job) = self.check_mut(&requirement.id) {
                    job.required = Some(requirement.is_required);
                }
            }
        }
    }

    fn check_mut(&mut self, node_id: &str) -> Option<&mut Job> {
        self.snapshot
            .runs
            .iter_mut()
            .flat_map(|run| &mut run.jobs)
            .find(|job| job.node_id == node_id)
    }

    /// The names that failed on this commit, for each run in which they may also have passed.
    fn names_tried_more_than_once(&self) -> Names {
        let judged: Vec<&Run> = self
            .snapshot
            .runs
            .iter()
            .filter(|run| run.origin.is_judged() && run.key != STATUSES_KEY)
            .collect();
        let mut names = Names::default();
        for run in &judged {
            let is_sibling = |other: &&&Run| {
                other.key == run.key
                    || run
                        .workflow()
                        .zip(other.workflow())
                        .is_some_and(|(a, b)| a.id == b.id)
            };
            let siblings: Vec<&Run> = judged.iter().filter(is_sibling).copied().collect();
            if siblings.len() > 1 || run.attempt() > 1 || run.workflow().is_none() {
                for job in run.failed_tries().chain(
                    run.jobs
                        .iter()
                        .filter(|job| job.is_latest && job.outcome.is_red()),
                ) {
                    siblings
                        .iter()
                        .for_each(|sibling| names.add(sibling, &job.name));
                }
            }
        }
        names
    }

    /// The further pages of changed files, and whether that was all.
    async fn fetch_remaining_files(&self) -> Option<Result<(Vec<String>, usize), GitHubError>> {
        let mut cursor = self
            .more_files
            .clone()
            .filter(|_| !failing_jobs(&self.snapshot).is_empty())?;
        let mut paths = Vec::new();
        loop {
            let section = pulls::files(&self.repo, self.request.number, Some(&cursor))
                .valid_while(self.pulls_state.clone());
            let changes = match self.github.ask(section).await {
                Ok(changes) => changes,
                Err(error) => return Some(Err(error)),
            };
            let (next, total) = (changes.files.next(), changes.changed_files);
            paths.extend(convert::files(changes).paths);
            match next {
                Some(next) => cursor = next,
                None => return Some(Ok((paths, total))),
            }
        }
    }

    fn add_remaining_files(&mut self, fetched: Option<Result<(Vec<String>, usize), GitHubError>>) {
        let Some(fetched) = fetched else { return };
        self.more_files = None;
        match fetched {
            Ok((paths, total)) => {
                let files = &mut self.snapshot.pull.files;
                files.paths.extend(paths);
                files.complete = files.paths.len() >= total;
                if !files.complete {
                    self.snapshot.gaps.push(Gap::new(
                        "some changed files",
                        "GitHub lists only the first 3,000",
                    ));
                }
            }
            Err(error) => self.note_gap("some changed files", &error, "pull-requests: read"),
        }
    }

    /// GraphQL has only each context's latest status, so an earlier pass on this commit needs REST.
    async fn fetch_status_history(&self) -> Option<Result<Vec<actions::Status>, GitHubError>> {
        failing_jobs(&self.snapshot)
            .iter()
            .find(|(run, _)| run.key == STATUSES_KEY && run.names_listed.is_empty())?;
        Some(
            self.github
                .status_history(&self.repo, &self.head.head_ref_oid)
                .await,
        )
    }

    fn add_status_history(&mut self, fetched: Option<Result<Vec<actions::Status>, GitHubError>>) {
        match (fetched, self.snapshot.run_mut(STATUSES_KEY)) {
            (Some(Ok(statuses)), Some(run)) => {
                let postings = statuses.into_iter().map(convert::job_of_earlier_status);
                run.add_jobs(postings.filter(|job| job.outcome != Outcome::Running));
                run.names_listed = run.jobs.iter().map(|job| job.name.clone()).collect();
            }
            (Some(Err(error)), _) => {
                self.note_gap("earlier commit statuses", &error, "statuses: read")
            }
            _ => {}
        }
    }
}
