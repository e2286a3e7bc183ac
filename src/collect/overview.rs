//! The first wave: the pull request, the repository's configuration, and the checks of the head.

use std::collections::{BTreeMap, BTreeSet};

use super::convert::{self, DatedRun};
use super::{CollectError, Collector, Request, reading};
use crate::github::queries::checks::{self, Attempts, CheckRun, CommitStatuses, JudgedSuite};
use crate::github::queries::{Page, pulls};
use crate::github::{Batch, GitHub, GitHubError, Repo};
use crate::repository::config::{self, Config, ConfigError};
use crate::repository::flaky_list::{self, FlakyList};
use crate::snapshot::{Origin, Outcome, Pull, Run, SCHEMA_VERSION, Snapshot};

pub(super) const STATUSES_KEY: &str = "statuses";
const SECONDS_A_DAY: u64 = 24 * 60 * 60;

impl<'a> Collector<'a> {
    pub(super) async fn with_overview(
        github: &'a GitHub,
        request: &'a Request,
    ) -> Result<Self, CollectError> {
        let (repo, number) = (&request.repo, request.number);
        let mut batch = Batch::default();
        let repository = batch.add(pulls::repository(repo));
        let pull = batch.add(pulls::pull(repo, number));
        let config = batch.add(pulls::file(repo, config::PATH));
        let list = batch.add(pulls::file(repo, flaky_list::PATH));
        let files = batch.add(pulls::files(repo, number, None));
        let last_update = batch.add(pulls::last_update(repo));
        let suites = batch.add(checks::suites_of_head(repo, number));
        let statuses = batch.add(checks::statuses_of_head(repo, number));
        let pushes = batch.add(checks::suites_of_pushes(repo, number));
        let mut replies = github.send(batch).await;

        let or_missing = |missing: CollectError, what| {
            move |error| {
                if error == GitHubError::NotFound {
                    missing
                } else {
                    reading(what)(error)
                }
            }
        };
        let repository = replies.take(repository).map_err(or_missing(
            CollectError::NoRepository(repo.clone()),
            "the repository",
        ))?;
        let pull = replies.take(pull).map_err(or_missing(
            CollectError::NoPull(repo.clone(), number),
            "the pull request",
        ))?;
        // The configuration may say that a check is never flaky, so no verdict is given without it.
        let config = match &request.config {
            Some(config) => config.clone(),
            None => {
                let file = replies.take(config).map_err(reading("the configuration"))?;
                file.map(|file| Config::parse_file(file.text.as_deref()))
                    .transpose()?
                    .unwrap_or_default()
            }
        };
        let repo = Repo::parse(&repository.name_with_owner).unwrap_or_else(|| repo.clone());
        let lists_the_head = pull
            .commits
            .nodes
            .last()
            .is_some_and(|last| last.commit.oid == pull.head.head_ref_oid);
        let may_rerun = repository
            .viewer_permission
            .map(|permission| !matches!(permission.as_str(), "READ" | "TRIAGE"));
        let mut collector = Self {
            github,
            request,
            patterns: config.patterns().map_err(ConfigError::from)?,
            snapshot: Snapshot {
                schema_version: SCHEMA_VERSION,
                repo: repo.to_string(),
                host: github.host().enterprise_name().map(str::to_owned),
                window_days: u32::try_from(
                    request
                        .window
                        .unsigned_abs()
                        .as_secs()
                        .div_ceil(SECONDS_A_DAY),
                )
                .unwrap_or(u32::MAX),
                deep: request.deep,
                config,
                pull: describe(&pull, may_rerun),
                ..Snapshot::default()
            },
            repo,
            head: pull.head,
            default_branch: repository.default_branch_ref.map(|branch| branch.name),
            more_files: None,
            run_states: BTreeMap::new(),
            pulls_state: replies
                .take(last_update)
                .ok()
                .map(|update| update.to_string()),
            has_checks_api: true,
            listed_by_rest: BTreeSet::new(),
            uses_merge_queue: false,
            largest_log: 0,
            zips_in_memory: tokio::sync::Semaphore::new(6),
            detailed: BTreeSet::new(),
        };
        match replies.take(list) {
            Ok(file) => {
                collector.snapshot.flaky_list =
                    FlakyList::parse(&file.and_then(|file| file.text).unwrap_or_default())
            }
            Err(error) => collector.note_gap(flaky_list::PATH, &error, "contents: read"),
        }
        match replies.take(files) {
            Ok(changes) => {
                (collector.more_files, collector.snapshot.pull.files) =
                    (changes.files.next(), convert::files(changes))
            }
            Err(error) => collector.note_gap("the changed files", &error, "pull-requests: read"),
        }
        let head_sha = collector.head.head_ref_oid.clone();
        let suites = replies
            .take(suites)
            .map(|suites| suites.filter(|_| lists_the_head));
        collector
            .add_judged_runs(&head_sha, Origin::Head, suites)
            .await
            .map_err(reading("the pull request's checks"))?;
        let statuses = match replies.take(statuses) {
            Ok(_) if !lists_the_head => {
                github
                    .ask(checks::statuses_of_commit(
                        &collector.repo,
                        number,
                        &head_sha,
                    ))
                    .await
            }
            listed => listed,
        };
        collector.add_statuses(statuses);
        match replies.take(pushes) {
            Ok(pushes) => {
                let suites = pushes
                    .nodes
                    .iter()
                    .flat_map(|push| &push.commit.check_suites.nodes);
                let earlier = suites
                    .filter(|suite| suite.workflow_run.is_some() && suite.commit.oid != head_sha);
                earlier.for_each(|suite| {
                    collector.add_run(convert::run_of_suite(suite, Origin::EarlierPush))
                });
            }
            Err(_) => collector.snapshot.pushes_unseen = true,
        }
        collector.snapshot.sort();
        Ok(collector)
    }

    /// Adds a run, unless it is known already.
    pub(super) fn add_run(&mut self, DatedRun { run, state }: DatedRun) {
        if self.snapshot.run_mut(&run.key).is_none() {
            self.run_states
                .extend(state.map(|state| (run.key.clone(), state)));
            self.snapshot.runs.push(run);
        }
    }

    /// Adds every run of a commit with its red and unfinished jobs, from `first_page` on if that has been read.
    pub(super) async fn add_judged_runs(
        &mut self,
        sha: &str,
        origin: Origin,
        first_page: Result<Option<Page<JudgedSuite>>, GitHubError>,
    ) -> Result<(), GitHubError> {
        match async { self.judged_runs(sha, &origin, first_page?).await }.await {
            Ok(runs) => runs.into_iter().for_each(|run| self.add_run(run)),
            Err(error) => {
                self.has_checks_api = false;
                self.snapshot.checks_unseen = true;
                self.note_gap(
                    "other apps' checks, and the annotations of jobs",
                    &error,
                    "checks: read",
                );
                self.add_judged_runs_by_rest(sha, origin).await?;
            }
        }
        Ok(())
    }

    async fn judged_runs(
        &self,
        sha: &str,
        origin: &Origin,
        first_page: Option<Page<JudgedSuite>>,
    ) -> Result<Vec<DatedRun>, GitHubError> {
        let mut page = match first_page {
            Some(page) => page,
            None => {
                self.github
                    .ask(checks::suites_of_commit(&self.repo, sha, None))
                    .await?
            }
        };
        let mut runs = Vec::new();
        loop {
            let next = page.next();
            for JudgedSuite {
                suite,
                red,
                latest_red,
                unfinished,
                passed,
            } in page.nodes
            {
                let mut dated = convert::run_of_suite(&suite, origin.clone());
                let latest = self
                    .all_red_runs(&suite.id, Attempts::Latest, latest_red)
                    .await?;
                dated.run.add_jobs(
                    latest
                        .into_iter()
                        .chain(unfinished.nodes)
                        .map(|check| convert::job_of_check(check, true)),
                );
                let earlier = self.all_red_runs(&suite.id, Attempts::All, red).await?;
                dated.run.add_jobs(
                    earlier
                        .into_iter()
                        .map(|check| convert::job_of_check(check, false)),
                );
                (dated.run.failures_listed, dated.run.has_passes) = (true, passed.total_count > 0);
                runs.push(dated);
            }
            let Some(cursor) = next else { return Ok(runs) };
            page = self
                .github
                .ask(checks::suites_of_commit(&self.repo, sha, Some(&cursor)))
                .await?;
        }
    }

    async fn all_red_runs(
        &self,
        suite: &str,
        attempts: Attempts,
        mut page: Page<CheckRun>,
    ) -> Result<Vec<CheckRun>, GitHubError> {
        let mut checks = Vec::new();
        loop {
            let next = page.next();
            checks.extend(page.nodes);
            let Some(cursor) = next else {
                return Ok(checks);
            };
            page = self
                .github
                .ask(checks::more_red_runs(suite, attempts, &cursor))
                .await?;
        }
    }

    async fn add_judged_runs_by_rest(
        &mut self,
        sha: &str,
        origin: Origin,
    ) -> Result<(), GitHubError> {
        let listed = self.github.commit_runs(&self.repo, sha).await?.items;
        listed
            .iter()
            .for_each(|run| self.add_run(convert::run_of_listing(run, origin.clone())));
        let keys: Vec<String> = listed
            .into_iter()
            .map(|run| run.check_suite_node_id)
            .collect();
        self.list_jobs_by_rest(&keys).await
    }

    fn add_statuses(&mut self, statuses: Result<Option<CommitStatuses>, GitHubError>) {
        let contexts = match statuses {
            Ok(statuses) => statuses
                .and_then(|commit| commit.status)
                .map(|status| status.contexts)
                .unwrap_or_default(),
            Err(error) => {
                self.snapshot.checks_unseen = true;
                return self.note_gap("commit statuses", &error, "statuses: read");
            }
        };
        let jobs: Vec<_> = contexts.into_iter().map(convert::job_of_status).collect();
        if !jobs.is_empty() {
            let has_passes = jobs.iter().any(|job| job.outcome == Outcome::Passed);
            let (key, head_sha) = (STATUSES_KEY.to_owned(), self.head.head_ref_oid.clone());
            self.snapshot.runs.push(Run {
                key,
                head_sha,
                jobs,
                has_passes,
                failures_listed: true,
                ..Run::default()
            });
        }
    }
}

fn describe(pull: &pulls::OwnPull, may_rerun: Option<bool>) -> Pull {
    let first_parent = pull
        .first
        .nodes
        .first()
        .and_then(|first| first.commit.parents.nodes.first());
    Pull {
        number: pull.head.number,
        url: Some(pull.head.url.clone()),
        author: pull.head.author.as_ref().map(|author| author.login.clone()),
        head_sha: pull.head.head_ref_oid.clone(),
        branch: (!pull.head.is_cross_repository).then(|| pull.head.head_ref_name.clone()),
        base_branch: pull.head.base_ref_name.clone(),
        branched_from: first_parent.map(|parent| parent.oid.clone()),
        commits: pull
            .commits
            .nodes
            .iter()
            .map(|node| node.commit.oid.clone())
            .collect(),
        files: Default::default(),
        may_rerun,
    }
}
