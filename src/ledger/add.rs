//! Adds one job of another CI system, from its test reports.

use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::record::{Execution, Repository, Results};
use super::{Ledger, LedgerError};
use crate::extract::{FileReading, TestReport};
use crate::report::AddSummary;

/// One try of a job, as the caller describes it.
pub(crate) struct ExternalJob {
    pub repo: String,
    pub name: String,
    pub sha: String,
    pub attempt: u32,
    /// With a branch, the commit counts as pushed to it.
    pub branch: Option<String>,
    pub url: Option<String>,
}

#[derive(Debug, thiserror::Error)]
#[error("Nothing was added: {} is not a whole test report ({why}). Check the file.", path.display())]
pub(crate) struct NotAReport {
    path: PathBuf,
    why: String,
}

/// What the test reports of one job say together.
#[derive(Default)]
pub(crate) struct JobReports(TestReport);

impl JobReports {
    /// Refuses a log, and a damaged report that names no failure, which could pass for a green job.
    pub fn add(&mut self, path: &Path, reading: FileReading) -> Result<(), NotAReport> {
        let FileReading {
            findings,
            is_test_report,
            skipped,
            warnings,
        } = reading;
        if !is_test_report || (findings.unaccounted.is_some() && findings.tests.is_empty()) {
            let why = warnings.first().map_or("it is a log", String::as_str);
            return Err(NotAReport {
                path: path.to_owned(),
                why: why.to_owned(),
            });
        }
        self.0.absorb(TestReport {
            findings,
            skipped,
            warnings,
        });
        Ok(())
    }
}

impl Ledger {
    pub fn add_job(
        &mut self,
        job: ExternalJob,
        JobReports(mut report): JobReports,
    ) -> Result<AddSummary, LedgerError> {
        let now = Timestamp::now();
        // Some reporters leave out a file that fails to load, and all the files may have.
        if report.findings.tests_run == Some(0)
            && report.skipped.is_empty()
            && !report.findings.shows_a_failure()
        {
            let why = "the reports hold no test, so the job does not count as a pass";
            report.findings.unaccounted = Some(why.to_owned());
            report.warnings.push(why.to_owned());
        }
        let warnings = std::mem::take(&mut report.warnings);
        let failing_tests = report.findings.tests.len();
        let repository = self.repository(&job.repo)?.unwrap_or(Repository {
            repo: job.repo.clone(),
            ..Repository::default()
        });
        let execution = Execution {
            repo: job.repo,
            job: job.name,
            sha: job.sha,
            attempt: job.attempt,
            is_push: job.branch.is_some(),
            branch: job.branch.unwrap_or_default(),
            time: now,
            results: Results {
                url: job.url,
                ..Results::of(report, None)
            }
            .if_telling(),
            ..Execution::default()
        };
        let added = self.write(|writer| {
            writer.add_repository(&repository)?;
            writer.drop_old_added_events(&repository, now)?;
            writer.add_execution(&execution)
        })?;
        Ok(AddSummary {
            added,
            failing_tests,
            warnings,
        })
    }
}
