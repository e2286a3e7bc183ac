//! Streams jobs' logs into the extractor, and caches what it finds.

use std::collections::BTreeSet;

use futures::future::join_all;

use super::Collector;
use crate::extract::{Patterns, Scanner};
use crate::github::{GitHub, GitHubError, LogSink, Repo};
use crate::snapshot::{Job, Log, Run};

/// GitHub starts even an empty log with this.
const BYTE_ORDER_MARK: &str = "\u{feff}";

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct JobKey {
    pub run: String,
    pub id: u64,
}

/// With its size in bytes.
type SizedLog = (Log, usize);

impl JobKey {
    pub fn of(run: &Run, job: &Job) -> Self {
        Self {
            run: run.key.clone(),
            id: job.id,
        }
    }
}

impl Collector<'_> {
    /// Each log is a task of its own, so that scanning uses every core.
    pub(super) async fn fetch_logs(&self, jobs: &BTreeSet<JobKey>) -> Vec<(JobKey, SizedLog)> {
        let tasks = jobs.iter().map(|job| {
            let cache_key = self.findings_key("job", job.id);
            tokio::spawn(read_log(
                self.github.clone(),
                self.repo.clone(),
                job.id,
                self.patterns.clone(),
                cache_key,
            ))
        });
        let logs = join_all(tasks).await.into_iter().map(|task| {
            task.unwrap_or_else(|_| (Log::Unreadable("the reader failed on it".to_owned()), 0))
        });
        jobs.iter().cloned().zip(logs).collect()
    }

    pub(super) fn add_logs(&mut self, logs: Vec<(JobKey, SizedLog)>) {
        for (key, (log, bytes)) in logs {
            self.largest_log = self.largest_log.max(bytes);
            if let Some(job) = self.job_mut(&key) {
                job.log = log;
            }
        }
    }

    pub(super) fn job_mut(&mut self, key: &JobKey) -> Option<&mut Job> {
        self.snapshot
            .run_mut(&key.run)?
            .jobs
            .iter_mut()
            .find(|job| job.id == key.id)
    }

    /// Findings depend on the repository's own symptoms too.
    pub(super) fn findings_key(&self, kind: &str, id: u64) -> String {
        format!(
            "findings of {kind} {id} in {} with {:?}",
            self.repo, self.snapshot.config.symptoms
        )
    }
}

/// A missing, empty or unfinished log and a fault are not cached: a log can appear late, and a fault can pass.
async fn read_log(
    github: GitHub,
    repo: Repo,
    job: u64,
    patterns: Patterns,
    cache_key: String,
) -> SizedLog {
    if let Some(log) = github.cache().get(&cache_key) {
        return log;
    }
    let log = match github
        .job_log(&repo, job, || {
            LogSink::new(Scanner::new(&patterns), Scanner::feed)
        })
        .await
    {
        Ok(sink) if sink.size <= BYTE_ORDER_MARK.len() => return (Log::Missing, 0),
        Ok(sink) if !sink.has_an_ending() => {
            return (Log::Read(Box::new(sink.reader.finish())), sink.size);
        }
        Ok(sink) => (Log::Read(Box::new(sink.reader.finish())), sink.size),
        Err(error @ GitHubError::Expired) => (Log::Unreadable(error.to_string()), 0),
        Err(GitHubError::NotFound) => return (Log::Missing, 0),
        Err(error) => return (Log::Unreadable(error.needing("actions: read")), 0),
    };
    github.cache().put(&cache_key, &log);
    log
}
