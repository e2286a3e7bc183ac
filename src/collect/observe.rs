//! For the ledger: what the tests of a finished run did. It reads JUnit artifacts, and a red job's log where they name
//! no failure. A green job's log is never read.

use std::collections::HashMap;

use futures::future::{join, try_join_all};
use jiff::Timestamp;

use super::artifacts::{is_named_like_reports, uploader};
use super::listing::BRANCH_EVENTS;
use super::{CollectError, convert, reading};
use crate::extract::{MAX_ZIP_MB, Patterns, Scanner, TestReport, read_artifact};
use crate::github::actions::{self, Artifact};
use crate::github::queries::pulls;
use crate::github::{Batch, GitHub, GitHubError, LogSink, Repo};
use crate::repository::config::{self, Config, ConfigError};
use crate::repository::flaky_list;
use crate::snapshot::{Job, Origin, Outcome};

/// An artifact that only shares a word with its job is most likely a build, if it is larger than this.
const SMALL_ARTIFACT_BYTES: u64 = 1 << 20;

pub(crate) struct Observer<'a> {
    pub github: &'a GitHub,
    /// Under its current name.
    pub repo: Repo,
    pub default_branch: Option<String>,
    pub flaky_list: String,
    config: Config,
    patterns: Patterns,
    has_artifacts: tokio::sync::OnceCell<bool>,
    zips_in_memory: tokio::sync::Semaphore,
}

/// One try of a job that passed, or in which tests failed.
pub(crate) struct Observation {
    pub job: Job,
    pub attempt: u32,
    pub report: TestReport,
}

/// What will never be readable is a warning. Any other error leaves the run for later.
fn is_lasting(error: &GitHubError) -> bool {
    matches!(
        error,
        GitHubError::Expired | GitHubError::NotFound | GitHubError::TooLarge(_)
    )
}

impl<'a> Observer<'a> {
    pub async fn of(github: &'a GitHub, repo: &Repo) -> Result<Self, CollectError> {
        let mut batch = Batch::default();
        let repository = batch.add(pulls::repository(repo));
        let config = batch.add(pulls::file(repo, config::PATH));
        let list = batch.add(pulls::file(repo, flaky_list::PATH));
        let mut replies = github.send(batch).await;
        let repository = match replies.take(repository) {
            Err(GitHubError::NotFound) => return Err(CollectError::NoRepository(repo.clone())),
            other => other.map_err(reading("the repository"))?,
        };
        let config = replies.take(config).map_err(reading("the configuration"))?;
        let config = config
            .map(|file| Config::parse_file(file.text.as_deref()))
            .transpose()?
            .unwrap_or_default();
        Ok(Self {
            github,
            repo: Repo::parse(&repository.name_with_owner).unwrap_or_else(|| repo.clone()),
            default_branch: repository.default_branch_ref.map(|branch| branch.name),
            flaky_list: replies
                .take(list)
                .map_err(reading(flaky_list::PATH))?
                .and_then(|file| file.text)
                .unwrap_or_default(),
            patterns: config.patterns().map_err(ConfigError::from)?,
            config,
            has_artifacts: tokio::sync::OnceCell::new(),
            zips_in_memory: tokio::sync::Semaphore::new(8),
        })
    }

    /// Those of the default branch and of the repository's own pull requests, oldest first, since their logs expire
    /// first. A fork chooses its own output.
    pub async fn finished_runs(&self, since: Timestamp) -> Result<Vec<actions::Run>, GitHubError> {
        let mut runs = self.github.all_runs(&self.repo, since).await?;
        runs.retain(|run| {
            let is_default = run.head_branch == self.default_branch
                && BRANCH_EVENTS.contains(&run.event.as_str());
            run.status.as_deref() == Some("completed")
                && run.created_at >= since
                && run
                    .head_repository
                    .as_ref()
                    .is_some_and(|from| from.full_name == self.repo.to_string())
                && (is_default || run.event == "pull_request")
        });
        runs.sort_by_key(|run| (run.created_at, run.id));
        runs.dedup_by_key(|run| run.id);
        Ok(runs)
    }

    /// The tries that ran after attempt `after`, and warnings.
    pub async fn observe(
        &self,
        listed: &actions::Run,
        after: u32,
    ) -> Result<(Vec<Observation>, Vec<String>), GitHubError> {
        let (jobs, artifacts) = join(
            self.github.jobs(&self.repo, listed.id),
            self.artifacts(listed.id),
        )
        .await;
        let (mut jobs, artifacts) = (jobs?.items, artifacts?);
        let mut run = convert::run_of_listing(listed, Origin::Base).run;
        // A rerun that began since the listing is for the next sync.
        jobs.retain(|job| job.run_attempt.unwrap_or(1) <= run.attempt());
        let attempts: HashMap<u64, u32> = jobs
            .iter()
            .map(|job| (job.id, job.run_attempt.unwrap_or(1)))
            .collect();
        run.jobs = jobs
            .into_iter()
            .map(|job| convert::job_of_listing(job, &run))
            .collect();
        run.names_listed = run.jobs.iter().map(|job| job.name.clone()).collect();

        let tries: Vec<&Job> = run.tries().collect();
        let uploads: Vec<(&Artifact, &Job)> = artifacts
            .iter()
            .filter_map(|artifact| Some((artifact, uploader(tries.iter().copied(), artifact)?)))
            .collect();
        let counts = |job: &&Job| {
            matches!(job.outcome, Outcome::Passed | Outcome::Failed)
                && run.is_one_job(&job.name)
                && !self.config.checks.ignore.contains(&job.name)
        };
        let new = tries.iter().copied().filter(counts).filter_map(|job| {
            Some((
                job,
                *attempts.get(&job.id).filter(|attempt| **attempt > after)?,
            ))
        });
        let read = async |(job, attempt): (&Job, u32)| {
            let its = uploads
                .iter()
                .filter(|(_, uploader)| uploader.id == job.id)
                .map(|(artifact, _)| *artifact);
            let worth_reading = its.filter(|artifact| {
                is_named_like_reports(artifact) || artifact.size_in_bytes <= SMALL_ARTIFACT_BYTES
            });
            Ok::<_, GitHubError>(Observation {
                job: job.clone(),
                attempt,
                report: self.read_job(job, worth_reading).await?,
            })
        };
        let mut observations = try_join_all(new.map(read)).await?;
        let warnings = observations
            .iter_mut()
            .flat_map(|seen| std::mem::take(&mut seen.report.warnings))
            .collect();
        observations.retain(|Observation { job, report, .. }| {
            job.outcome == Outcome::Passed
                || !report.findings.tests.is_empty()
                || !report.findings.retried.is_empty()
        });
        Ok((observations, warnings))
    }

    /// One request for the repository saves one for each run, where no workflow uploads anything.
    async fn artifacts(&self, run: u64) -> Result<Vec<Artifact>, GitHubError> {
        let ask = async || self.github.has_artifacts(&self.repo).await.unwrap_or(true);
        if !*self.has_artifacts.get_or_init(ask).await {
            return Ok(Vec::new());
        }
        Ok(self.github.artifacts(&self.repo, run).await?.items)
    }

    async fn read_job(
        &self,
        job: &Job,
        artifacts: impl Iterator<Item = &Artifact>,
    ) -> Result<TestReport, GitHubError> {
        let mut all = TestReport::default();
        for artifact in artifacts {
            let mut report = self.read_reports(artifact).await?;
            report
                .warnings
                .iter_mut()
                .for_each(|why| *why = format!("the artifact {}: {why}", artifact.name));
            all.absorb(TestReport {
                passed: Vec::new(),
                ..report
            });
        }
        if job.outcome == Outcome::Failed
            && (all.findings.tests.is_empty() || all.findings.unaccounted.is_some())
        {
            let reported = std::mem::take(&mut all.findings);
            match self
                .github
                .job_log(&self.repo, job.id, || {
                    LogSink::new(Scanner::new(&self.patterns), Scanner::feed)
                })
                .await
            {
                Ok(sink) => all.findings = sink.reader.finish(),
                Err(error) if is_lasting(&error) => {
                    all.warnings
                        .push(format!("the log of {}: {error}", job.name));
                    all.findings.unaccounted = Some(error.to_string());
                }
                Err(error) => return Err(error),
            }
            all.findings.add_test_report(reported);
        }
        Ok(all)
    }

    async fn read_reports(&self, artifact: &Artifact) -> Result<TestReport, GitHubError> {
        let _turn = self.zips_in_memory.acquire().await;
        let unreadable = |why: String| TestReport {
            warnings: vec![why],
            ..TestReport::default()
        };
        match self.github.artifact(&self.repo, artifact, MAX_ZIP_MB).await {
            Ok(zip) => Ok(read_artifact(&zip, &self.patterns).map_or_else(
                |error| unreadable(error.to_string()),
                Option::unwrap_or_default,
            )),
            Err(error) if is_lasting(&error) => Ok(unreadable(error.to_string())),
            Err(error) => Err(error),
        }
    }
}
