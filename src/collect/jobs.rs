//! The third wave: which jobs failed in other runs, and where the failing jobs passed.

use std::collections::{BTreeMap, BTreeSet};

use futures::future::join_all;

use super::listing::BRANCH_EVENTS;
use super::{Collector, convert};
use crate::github::queries::checks::{self, SuiteRuns};
use crate::github::{Batch, GitHubError, Replies, Ticket};
use crate::report::Gap;
use crate::snapshot::{Listing, Origin, Outcome, Run, TestedBase};
use crate::verdict::{HistoryWanted, Question, failing_jobs, open_questions};

/// Small sections let a query that times out be split.
const SUITES_A_SECTION: usize = 25;
/// Failed jobs listed for a run whose failures could block, and for any other.
const FAILURES_THAT_BLOCK: usize = 100;
const FAILURES_ELSEWHERE: usize = 30;
/// The newest runs in which a job's pass is looked for: of any result, and green.
const NEWEST_RUNS: usize = 5;
const NEWEST_GREEN_RUNS: usize = 2;
/// Without the Checks API each run costs a request.
const MAX_RUNS_BY_REST: usize = 40;

/// For each job's name, the keys of the runs in which all its tries are wanted.
#[derive(Default)]
pub(super) struct Names(BTreeMap<String, BTreeSet<String>>);

impl Names {
    pub fn add(&mut self, run: &Run, name: &str) {
        if !run.names_listed.contains(name) {
            self.0
                .entry(name.to_owned())
                .or_default()
                .insert(run.key.clone());
        }
    }
}

pub(super) type TriesTickets = Vec<(String, Ticket<Vec<Option<SuiteRuns>>>)>;

impl Collector<'_> {
    pub(super) async fn list_jobs_elsewhere(&mut self) {
        self.find_bases_outside_the_window().await;
        let questions = open_questions(&self.snapshot);
        let mut names = Names::default();
        for question in &questions {
            question
                .base_runs
                .iter()
                .copied()
                .chain(self.newest_runs(question))
                .for_each(|run| names.add(run, &question.job.name));
        }
        let (blocking, elsewhere) = self.runs_with_unlisted_failures(&questions);
        let forks: Vec<String> = elsewhere
            .iter()
            .filter(|run| run.origin.is_fork())
            .map(|run| run.key.clone())
            .collect();
        let [blocking, elsewhere] = [blocking, elsewhere].map(|runs| {
            runs.into_iter()
                .map(|run| run.key.clone())
                .collect::<Vec<_>>()
        });
        if !self.has_checks_api {
            let wanted = blocking
                .iter()
                .chain(names.0.values().flatten())
                .chain(elsewhere.iter().rev());
            self.list_some_jobs_by_rest(wanted.cloned().collect()).await;
            self.mark_names_listed_by_rest(&names);
            return self.snapshot.sort();
        }

        let mut batch = Batch::default();
        let tries = self.ask_for_tries(&mut batch, &names);
        let chunks = |keys: &'_ [String]| {
            keys.chunks(SUITES_A_SECTION)
                .map(<[String]>::to_vec)
                .collect::<Vec<_>>()
        };
        let limited = [
            (blocking, FAILURES_THAT_BLOCK),
            (elsewhere, FAILURES_ELSEWHERE),
        ];
        let sections = limited
            .iter()
            .flat_map(|(keys, limit)| chunks(keys).into_iter().map(|keys| (keys, *limit)));
        let failures: Vec<_> = sections
            .map(|(keys, limit)| {
                batch.add(checks::failures(&keys, limit).valid_while(self.state_of(&keys)))
            })
            .collect();
        let merged: Vec<_> = chunks(&forks)
            .iter()
            .map(|keys| batch.add(checks::merged_heads(keys).valid_while(self.pulls_state.clone())))
            .collect();
        let mut replies = self.github.send(batch).await;

        self.add_tries(&mut replies, tries, &names);
        for ticket in failures {
            self.add_suite_runs(
                replies.take(ticket),
                "the failed jobs of some other runs",
                |run| run.failures_listed = true,
            );
        }
        for suite in merged
            .into_iter()
            .flat_map(|ticket| replies.take(ticket).unwrap_or_default())
            .flatten()
        {
            let sha = self
                .snapshot
                .run_mut(&suite.id)
                .map(|run| run.head_sha.clone());
            if suite
                .commit
                .associated_pull_requests
                .nodes
                .iter()
                .any(|pull| pull.merged && Some(&pull.head_ref_oid) == sha.as_ref())
            {
                self.snapshot.merged_fork_runs.insert(suite.id);
            }
        }
        self.snapshot.sort();
    }

    /// Where a pass of the job would show that it has not been failing ever since.
    fn newest_runs<'s>(&'s self, question: &Question) -> Vec<&'s Run> {
        let workflow = question
            .run
            .workflow()
            .filter(|_| question.history > HistoryWanted::Nothing);
        let runs = workflow
            .into_iter()
            .flat_map(|workflow| self.snapshot.runs_of(workflow.id));
        let mut trusted: Vec<&Run> = runs
            .filter(|run| !run.origin.is_own() && !run.origin.is_fork())
            .collect();
        trusted.retain(|run| matches!(run.outcome, Outcome::Passed | Outcome::Failed));
        let green = trusted
            .iter()
            .rev()
            .filter(|run| run.outcome == Outcome::Passed)
            .take(NEWEST_GREEN_RUNS);
        trusted
            .iter()
            .rev()
            .take(NEWEST_RUNS)
            .chain(green)
            .copied()
            .collect()
    }

    /// Those whose failures could block, and those whose failures could only clear.
    fn runs_with_unlisted_failures(&self, questions: &[Question]) -> (Vec<&Run>, Vec<&Run>) {
        let is_wanted = |run: &&Run| {
            let workflow = run.workflow().map(|workflow| workflow.id);
            let mut asking = questions
                .iter()
                .filter(|question| question.run.workflow().map(|its| its.id) == workflow);
            match run.origin {
                Origin::Other { .. } | Origin::DefaultBranch => {
                    (run.outcome == Outcome::Failed || run.attempt() > 1)
                        && asking.any(|question| question.history > HistoryWanted::Nothing)
                }
                _ => asking.next().is_some(),
            }
        };
        let unlisted = self
            .snapshot
            .runs
            .iter()
            .filter(|run| !run.failures_listed)
            .filter(is_wanted);
        unlisted.partition(|run| run.origin.is_own() || run.origin == Origin::Base)
    }

    pub(super) fn ask_for_tries(&self, batch: &mut Batch, names: &Names) -> TriesTickets {
        let mut tickets = Vec::new();
        for (name, runs) in names.0.iter().filter(|_| self.has_checks_api) {
            for keys in runs
                .iter()
                .cloned()
                .collect::<Vec<_>>()
                .chunks(SUITES_A_SECTION)
            {
                tickets.push((
                    name.clone(),
                    batch.add(checks::tries(keys, name).valid_while(self.state_of(keys))),
                ));
            }
        }
        tickets
    }

    pub(super) fn add_tries(
        &mut self,
        replies: &mut Replies,
        tickets: TriesTickets,
        names: &Names,
    ) {
        self.mark_names_listed_by_rest(names);
        for (name, ticket) in tickets {
            self.add_suite_runs(
                replies.take(ticket),
                "where the failing jobs passed",
                |run| {
                    run.names_listed.insert(name.clone());
                },
            );
        }
    }

    /// Adds jobs to their runs, and calls `mark_whole` on each run whose list was not cut short.
    fn add_suite_runs(
        &mut self,
        answer: Result<Vec<Option<SuiteRuns>>, GitHubError>,
        what: &str,
        mark_whole: impl Fn(&mut Run),
    ) {
        let suites = match answer {
            Ok(suites) => suites,
            Err(error) => return self.note_gap(what, &error, "checks: read"),
        };
        for suite in suites.into_iter().flatten() {
            let Some(run) = self.snapshot.run_mut(&suite.id) else {
                continue;
            };
            if suite.check_runs.is_whole() {
                mark_whole(run);
            }
            run.add_jobs(
                suite
                    .check_runs
                    .nodes
                    .into_iter()
                    .map(|check| convert::job_of_check(check, false)),
            );
        }
    }

    /// The base's runs near a tested commit that the listing lacks: one older than the window, or path-filtered.
    async fn find_bases_outside_the_window(&mut self) {
        let mut batch = Batch::default();
        let mut tickets = BTreeMap::new();
        for (run, _) in failing_jobs(&self.snapshot) {
            let Some(workflow) = run.workflow().filter(|_| !tickets.contains_key(&run.key)) else {
                continue;
            };
            let history = self.snapshot.base_history(workflow.id);
            let section = match self.snapshot.tested_base(run) {
                // The window's first commit has no listed commit before it.
                TestedBase::Commit(sha) if history.position_of(sha).unwrap_or(0) == 0 => {
                    checks::lineage(&self.repo, sha, None)
                }
                TestedBase::NewestBefore(time) if history.newest_before(time).unwrap_or(0) == 0 => {
                    checks::lineage(
                        &self.repo,
                        &format!("refs/heads/{}", self.head.base_ref_name),
                        Some(time),
                    )
                }
                _ => continue,
            };
            tickets.insert(run.key.clone(), (workflow.id, batch.add(section)));
        }
        let mut replies = self.github.send(batch).await;
        for (key, (workflow, ticket)) in tickets {
            match replies.take(ticket) {
                Ok(commits) => self.add_lineage(
                    key,
                    workflow,
                    commits.map(|page| page.nodes).unwrap_or_default(),
                ),
                // Without the Checks API, a base inside the window is still known from the listing.
                Err(_) if !self.has_checks_api && self.base_is_listed(&key, workflow) => {}
                Err(error) => {
                    self.note_gap("the runs of the tested base", &error, "checks: read");
                    self.snapshot.listings.insert(workflow, Listing::Failed);
                }
            }
        }
        self.snapshot.sort();
    }

    fn base_is_listed(&self, key: &str, workflow: u64) -> bool {
        let run = self.snapshot.runs.iter().find(|run| run.key == key);
        run.is_some_and(|run| {
            self.snapshot
                .base_history(workflow)
                .position_tested_by(run)
                .is_some()
                || self.head.created_at >= self.since()
        })
    }

    fn add_lineage(&mut self, key: String, workflow: u64, commits: Vec<checks::CommitSuites>) {
        for suite in commits.iter().flat_map(|commit| &commit.check_suites.nodes) {
            let run = suite.workflow_run.as_ref();
            if run.is_some_and(|run| {
                run.workflow.database_id == workflow && BRANCH_EVENTS.contains(&run.event.as_str())
            }) {
                self.add_run(convert::run_of_suite(suite, Origin::Base));
            }
        }
        self.snapshot
            .lineages
            .insert(key, commits.into_iter().map(|commit| commit.oid).collect());
    }

    async fn list_some_jobs_by_rest(&mut self, mut keys: Vec<String>) {
        let mut seen = BTreeSet::new();
        keys.retain(|key| !self.listed_by_rest.contains(key) && seen.insert(key.clone()));
        let affordable = MAX_RUNS_BY_REST.min(self.github.spare_requests());
        if keys.len() > affordable {
            self.snapshot.gaps.push(Gap::new(
                "the jobs of older runs",
                "without the Checks API each run costs a request",
            ));
            keys.truncate(affordable);
        }
        if let Err(error) = self.list_jobs_by_rest(&keys).await {
            self.note_gap("the jobs of some other runs", &error, "actions: read");
        }
    }

    /// Lists every job of these runs through the Actions API. The error is that of one that could not be listed.
    pub(super) async fn list_jobs_by_rest(&mut self, keys: &[String]) -> Result<(), GitHubError> {
        let wanted = self
            .snapshot
            .runs
            .iter()
            .filter(|run| keys.contains(&run.key));
        let runs: Vec<(String, u64)> = wanted
            .filter_map(|run| Some((run.key.clone(), run.workflow()?.run_id)))
            .collect();
        let listings = join_all(runs.iter().map(|(_, id)| self.github.jobs(&self.repo, *id))).await;
        let mut outcome = Ok(());
        for ((key, _), listed) in runs.into_iter().zip(listings) {
            match (listed, self.snapshot.run_mut(&key)) {
                (Ok(listed), Some(run)) if !listed.is_truncated => {
                    run.jobs = listed
                        .items
                        .into_iter()
                        .map(|job| convert::job_of_listing(job, run))
                        .collect();
                    run.has_passes = run.jobs.iter().any(|job| job.outcome == Outcome::Passed);
                    run.names_listed = run.jobs.iter().map(|job| job.name.clone()).collect();
                    run.failures_listed = true;
                    self.listed_by_rest.insert(key);
                }
                (listed, _) => {
                    outcome = Err(listed
                        .err()
                        .unwrap_or(GitHubError::Rejected("a run has too many jobs".to_owned())))
                }
            }
        }
        outcome
    }

    /// A run whose every job is listed also says that it has no job of some name.
    fn mark_names_listed_by_rest(&mut self, names: &Names) {
        for (name, keys) in &names.0 {
            for run in self
                .snapshot
                .runs
                .iter_mut()
                .filter(|run| keys.contains(&run.key) && self.listed_by_rest.contains(&run.key))
            {
                run.names_listed.insert(name.clone());
            }
        }
    }
}
