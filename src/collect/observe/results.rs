//! What the tests of a run's jobs did.

use std::collections::BTreeSet;

use futures::future::try_join_all;

use super::{Observer, muted};
use crate::collect::job_reader::uploads::{is_named_like_reports, uploader};
use crate::extract::{Muted, NO_END, TestReport};
use crate::github::GitHubError;
use crate::github::actions::Artifact;
use crate::snapshot::{Job, JobId, Run};

/// An artifact that only shares a word with its job is most likely a build, if it is larger.
const SMALL_ARTIFACT_BYTES: u64 = 1 << 20;

/// Which of a run's jobs have their reports read.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Jobs {
    /// Those that failed in any attempt, in their tries after this one. The others count as passes.
    ThatFailed { after: u32 },
    /// The others. Their reports show a runner's own retries, and skipped tests.
    ThatOnlyPassed,
}

/// One try of a job that passed or failed.
pub(crate) struct Observation {
    pub job: Job,
    pub report: TestReport,
    pub muted: Option<Muted>,
}

#[derive(Default)]
pub(crate) struct Observed {
    pub tries: Vec<Observation>,
    /// Jobs that only passed may have reports that were not read.
    pub has_unread_reports: bool,
    pub warnings: Vec<String>,
}

impl Observer<'_> {
    /// `run` has its jobs. A fork chooses its own output, so of its runs nothing more is read.
    pub async fn observe(&self, run: &Run, which: Jobs) -> Result<Observed, GitHubError> {
        let failed = run.jobs.iter().filter(|job| job.has_failed());
        let failed: BTreeSet<&String> = failed.map(|job| &job.name).collect();
        let mut tries: Vec<&Job> = run
            .jobs
            .iter()
            .filter(|job| self.is_observed(run, job))
            .collect();
        match which {
            Jobs::ThatFailed { after } => tries.retain(|job| job.attempt > Some(after)),
            Jobs::ThatOnlyPassed => tries.retain(|job| !failed.contains(&job.name)),
        }
        if run.is_from_a_fork() {
            tries.retain(|job| failed.contains(&job.name));
            let tries = tries.into_iter().map(unread).collect();
            return Ok(Observed {
                tries,
                ..Observed::default()
            });
        }
        let (to_read, others): (Vec<&Job>, Vec<&Job>) = tries
            .into_iter()
            .partition(|job| which == Jobs::ThatOnlyPassed || failed.contains(&job.name));
        let mut observed = self.read_jobs(run, &to_read).await?;
        observed.has_unread_reports = !others.is_empty() && self.has_artifacts().await;
        observed.tries.extend(others.into_iter().map(unread));
        // A gate fails and passes with the jobs that it waits for.
        observed
            .tries
            .retain(|its| !its.report.findings.mirrors_other_jobs);
        Ok(observed)
    }

    fn is_observed(&self, run: &Run, job: &Job) -> bool {
        (job.has_passed() || job.has_failed())
            && run.is_one_job(&job.name)
            && !run.is_named_in(&self.checks.ignore, &job.name)
            && !run.is_named_in(&self.checks.gates, &job.name)
    }

    async fn read_jobs(&self, run: &Run, jobs: &[&Job]) -> Result<Observed, GitHubError> {
        let artifacts = match run.id() {
            Some(id) if !jobs.is_empty() && self.has_artifacts().await => {
                self.github.artifacts(&self.repo, id.0).await?.items
            }
            _ => Vec::new(),
        };
        let all_tries: Vec<&Job> = run.jobs.iter().collect();
        let uploads: Vec<(&Job, &Artifact)> = artifacts
            .iter()
            .filter(|its| is_named_like_reports(its) || its.size_in_bytes <= SMALL_ARTIFACT_BYTES)
            .filter_map(|artifact| Some((uploader(&all_tries, artifact)?, artifact)))
            .collect();
        let mut requests = Vec::new();
        for job in jobs {
            let its_own = uploads.iter().filter(|(uploader, _)| uploader.is(job));
            requests.push(self.read_job(job, its_own.map(|(_, its)| *its).collect()));
        }
        let mut observed = Observed {
            tries: try_join_all(requests).await?,
            ..Observed::default()
        };
        for observation in &mut observed.tries {
            observed.warnings.append(&mut observation.report.warnings);
        }
        Ok(observed)
    }

    async fn read_job(
        &self,
        job: &Job,
        artifacts: Vec<&Artifact>,
    ) -> Result<Observation, GitHubError> {
        // A run that takes more requests than one sync may make must still get further each time.
        let (cache, key) = (
            self.github.cache(),
            self.jobs
                .cache_key("tests of job", job.id.map_or(0, |id| id.0)),
        );
        if let Some(report) = cache.get(&key) {
            return Ok(Observation {
                report,
                ..unread(job)
            });
        }
        let mut report = TestReport::default();
        for artifact in artifacts {
            report.absorb(self.read_reports(artifact).await?);
        }
        let names_the_failures =
            !report.findings.tests.is_empty() && report.findings.unaccounted.is_none();
        if let (Some(id), true) = (job.id, job.has_failed() && !names_the_failures) {
            self.add_log(id, &job.name, &mut report).await?;
        }
        if job.has_failed() {
            cache.put(&key, &report);
        }
        Ok(Observation {
            report,
            ..unread(job)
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

    async fn add_log(
        &self,
        job: JobId,
        name: &str,
        report: &mut TestReport,
    ) -> Result<(), GitHubError> {
        let reported = std::mem::take(&mut report.findings);
        match self.jobs.scan_log(job).await {
            Ok(scanned) => {
                // A step that may fail still shows a flaky test, so every step counts here.
                report.findings = scanned.log.findings(&[]);
                if !report.findings.reaches_its_end {
                    report.findings.unaccounted = Some(NO_END.to_owned());
                }
            }
            Err(error) if is_lasting(&error) => {
                report.warnings.push(format!("the log of {name}: {error}"));
                report.findings.unaccounted = Some(error.to_string());
            }
            Err(error) => return Err(error),
        }
        report.findings.add_test_report(reported);
        Ok(())
    }
}

fn unread(job: &Job) -> Observation {
    Observation {
        job: job.clone(),
        report: TestReport::default(),
        muted: muted::in_job(job),
    }
}

/// What will never be readable is a warning. Any other error leaves the run for the next sync.
fn is_lasting(error: &GitHubError) -> bool {
    matches!(
        error,
        GitHubError::Expired | GitHubError::NotFound | GitHubError::TooLarge(_)
    )
}
