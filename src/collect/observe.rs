//! For the ledger: what the tests of a finished run did.
//!
//! It reads uploaded test reports, and a red job's log where they name no failure. A green job's log is
//! never read.

use futures::future::{join, try_join_all};
use jiff::Timestamp;
use tokio::sync::OnceCell;

use super::job_reader::JobReader;
use super::job_reader::uploads::{is_named_like_reports, uploader};
use super::{CollectError, convert, reading};
use crate::extract::{NO_END, TestReport};
use crate::github::actions::{self, Artifact};
use crate::github::{Batch, GitHub, GitHubError, Repo};
use crate::repository::config::CheckNames;
use crate::repository::flaky_list;
use crate::repository::settings::SettingsQuery;
use crate::snapshot::{Job, Outcome, Run};

/// An artifact that only shares a word with its job is most likely a build, if it is larger.
const SMALL_ARTIFACT_BYTES: u64 = 1 << 20;

pub(crate) struct Observer<'a> {
    pub github: &'a GitHub,
    /// Under its current name.
    pub repo: Repo,
    pub default_branch: Option<String>,
    pub flaky_list: String,
    ignored: CheckNames,
    jobs: JobReader,
    has_artifacts: OnceCell<bool>,
}

/// One try of a job that passed, or in which tests failed.
pub(crate) struct Observation {
    pub job: Job,
    pub report: TestReport,
}

impl<'a> Observer<'a> {
    pub async fn of(github: &'a GitHub, repo: &Repo) -> Result<Self, CollectError> {
        let mut batch = Batch::default();
        let settings = SettingsQuery::add_to(&mut batch, repo);
        let mut replies = github.send(batch).await;
        let settings = settings.take(github, &mut replies, None).await?;
        Ok(Self {
            github,
            jobs: JobReader::new(github, &settings),
            repo: settings.repo,
            default_branch: settings.default_branch,
            flaky_list: settings.flaky_list.map_err(reading(flaky_list::PATH))?,
            ignored: settings.config.checks.ignore,
            has_artifacts: OnceCell::new(),
        })
    }

    /// Oldest first, since their logs expire first.
    pub async fn finished_runs(&self, since: Timestamp) -> Result<Vec<actions::Run>, GitHubError> {
        let mut runs = self.github.all_runs(&self.repo, since).await?;
        runs.retain(|run| run.created_at >= since && self.counts(run));
        runs.sort_by_key(|run| (run.created_at, run.id));
        runs.dedup_by_key(|run| run.id);
        Ok(runs)
    }

    /// Finished runs of the default branch and of the repository's own pull requests count. A fork
    /// chooses its own output.
    fn counts(&self, listed: &actions::Run) -> bool {
        let run = convert::run_of_listing(listed, &self.repo);
        let tests_the_default =
            run.tested_branch().is_some() && run.tested_branch() == self.default_branch.as_deref();
        listed.is_finished()
            && !run.is_from_a_fork()
            && (tests_the_default || listed.event == "pull_request")
    }

    /// The tries that ran after attempt `after`, and warnings.
    pub async fn observe(
        &self,
        listed: &actions::Run,
        after: u32,
    ) -> Result<(Vec<Observation>, Vec<String>), GitHubError> {
        let (run, artifacts) = join(self.run_with_jobs(listed), self.artifacts(listed.id)).await;
        let (run, artifacts) = (run?, artifacts?);
        let tries: Vec<&Job> = run.tries().collect();
        let uploads: Vec<(&Job, &Artifact)> = artifacts
            .iter()
            .filter(|its| is_named_like_reports(its) || its.size_in_bytes <= SMALL_ARTIFACT_BYTES)
            .filter_map(|artifact| Some((uploader(&tries, artifact)?, artifact)))
            .collect();
        let mut requests = Vec::new();
        for &job in &tries {
            let is_wanted = job.attempt > Some(after)
                && job.outcome.is_a_result()
                && run.is_one_job(&job.name)
                && !run.is_named_in(&self.ignored, &job.name);
            if is_wanted {
                let its_own = uploads.iter().filter(|(uploader, _)| uploader.is(job));
                requests.push(self.read_job(job, its_own.map(|(_, its)| *its).collect()));
            }
        }
        let mut observations = try_join_all(requests).await?;
        let mut warnings = Vec::new();
        for observation in &mut observations {
            warnings.append(&mut observation.report.warnings);
        }
        observations.retain(|Observation { job, report }| {
            let findings = &report.findings;
            job.has_passed() || !findings.tests.is_empty() || !findings.retried.is_empty()
        });
        Ok((observations, warnings))
    }

    async fn run_with_jobs(&self, listed: &actions::Run) -> Result<Run, GitHubError> {
        let mut run = convert::run_of_listing(listed, &self.repo);
        let jobs = self.github.jobs(&self.repo, listed.id).await?.items;
        run.jobs = jobs.into_iter().map(convert::job_of_listing).collect();
        // A rerun that began since the listing is for the next sync.
        let latest = Some(run.attempt());
        run.jobs.retain(|job| job.attempt <= latest);
        run.listed.everything = true;
        Ok(run)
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
        artifacts: Vec<&Artifact>,
    ) -> Result<Observation, GitHubError> {
        let mut report = TestReport::default();
        for artifact in artifacts {
            report.absorb(self.read_reports(artifact).await?);
        }
        let names_the_failures =
            !report.findings.tests.is_empty() && report.findings.unaccounted.is_none();
        if job.outcome == Outcome::Failed && !names_the_failures {
            self.add_log(job, &mut report).await?;
        }
        Ok(Observation {
            job: job.clone(),
            report,
        })
    }

    async fn read_reports(&self, artifact: &Artifact) -> Result<TestReport, GitHubError> {
        let mut report = match self.jobs.read_reports(artifact).await {
            Ok(report) => report,
            Err(error) if is_lasting(&error) => TestReport {
                warnings: vec![error.to_string()],
                ..TestReport::default()
            },
            Err(error) => return Err(error),
        };
        for why in &mut report.warnings {
            *why = format!("the artifact {}: {why}", artifact.name);
        }
        Ok(report)
    }

    async fn add_log(&self, job: &Job, report: &mut TestReport) -> Result<(), GitHubError> {
        let Some(id) = job.id else { return Ok(()) };
        let reported = std::mem::take(&mut report.findings);
        match self.jobs.scan_log(id).await {
            Ok(scanned) => {
                // A step that may fail still shows a flaky test, so every step counts here.
                report.findings = scanned.log.findings(&[]);
                if !report.findings.reaches_its_end {
                    report.findings.unaccounted = Some(NO_END.to_owned());
                }
            }
            Err(error) if is_lasting(&error) => {
                let warning = format!("the log of {}: {error}", job.name);
                report.warnings.push(warning);
                report.findings.unaccounted = Some(error.to_string());
            }
            Err(error) => return Err(error),
        }
        report.findings.add_test_report(reported);
        Ok(())
    }
}

/// What will never be readable is a warning. Any other error leaves the run for the next sync.
fn is_lasting(error: &GitHubError) -> bool {
    matches!(
        error,
        GitHubError::Expired | GitHubError::NotFound | GitHubError::TooLarge(_)
    )
}
