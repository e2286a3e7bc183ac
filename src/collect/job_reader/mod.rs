//! Reads what a job left behind: its log, and the test reports among its run's artifacts.
//!
//! [`JobReader`] streams one download into the extractor, for verdicts and for the ledger alike.
//! `uploads` says which job uploaded an artifact. `logs` and `reports` put what was read into a
//! snapshot, and cache it. `provider` reads a job of another CI system.

mod logs;
mod provider;
mod reports;
pub(super) mod uploads;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::extract::{
    JobLog, MAX_LOG_MB, MAX_ZIP_MB, Patterns, Scanner, TestReport, read_artifact,
};
use crate::github::actions::Artifact;
use crate::github::{GitHub, GitHubError, LogSink, Repo};
use crate::providers::Providers;
use crate::repository::settings::Settings;
use crate::snapshot::JobId;
pub(super) use logs::FetchedLogs;
pub(super) use provider::Reports;

/// Clones share what they know of the largest log.
#[derive(Clone)]
pub(super) struct JobReader {
    github: GitHub,
    repo: Repo,
    providers: Providers,
    patterns: Patterns,
    /// The repository's own symptoms, as text. Findings depend on them, so cache keys hold them.
    symptoms: Arc<str>,
    largest_log: Arc<AtomicUsize>,
}

pub(super) struct ScannedLog {
    pub log: JobLog,
    pub bytes: usize,
}

impl JobReader {
    pub fn new(github: &GitHub, settings: &Settings) -> Self {
        Self {
            github: github.clone(),
            repo: settings.repo.clone(),
            providers: Providers::none(),
            patterns: settings.patterns.clone(),
            symptoms: format!("{:?}", settings.config.symptoms).into(),
            largest_log: Arc::default(),
        }
    }

    pub fn follow_addresses_with(&mut self, providers: Providers) {
        self.providers = providers;
    }

    pub fn providers(&self) -> &Providers {
        &self.providers
    }

    pub async fn scan_log(&self, job: JobId) -> Result<ScannedLog, GitHubError> {
        let new_sink = || LogSink::new(Scanner::new(&self.patterns), Scanner::feed);
        let download = self.github.job_log(&self.repo, job.0, MAX_LOG_MB, new_sink);
        let sink = download.await?;
        Ok(ScannedLog {
            bytes: sink.size,
            log: sink.reader.finish_job(),
        })
    }

    /// The reports in an artifact. One that holds none gives an empty report, and one that cannot
    /// be opened is unaccounted, with a warning.
    pub async fn read_reports(&self, artifact: &Artifact) -> Result<TestReport, GitHubError> {
        let _turn = self.github.turn_for_a_zip().await;
        let download = self.github.artifact(&self.repo, artifact, MAX_ZIP_MB);
        let Some(reading) = read_artifact(download.await?.as_slice(), &self.patterns) else {
            return Ok(TestReport::default());
        };
        Ok(TestReport {
            findings: reading.findings,
            skipped: reading.skipped,
            warnings: reading.warnings,
        })
    }

    /// The size in bytes of the largest log so far.
    pub fn largest_log(&self) -> usize {
        self.largest_log.load(Ordering::Relaxed)
    }

    pub fn cache_key(&self, kind: &str, id: u64) -> String {
        let (repo, symptoms) = (&self.repo, &self.symptoms);
        format!("findings of {kind} {id} in {repo} with {symptoms}")
    }
}
