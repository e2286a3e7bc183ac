//! Jobs' logs, into a snapshot.

use std::collections::BTreeSet;
use std::sync::atomic::Ordering;

use futures::future::join_all;

use super::JobReader;
use crate::github::GitHubError;
use crate::snapshot::{Job, JobId, JobKey, Log, Snapshot};

/// GitHub starts even an empty log with this.
const BYTE_ORDER_MARK: &str = "\u{feff}";

pub(in crate::collect) struct FetchedLogs(Vec<(JobKey, Log)>);

impl FetchedLogs {
    /// Gives each job its log, and says which jobs those were.
    pub fn add_to(self, snapshot: &mut Snapshot) -> BTreeSet<JobKey> {
        let mut keys = BTreeSet::new();
        for (key, log) in self.0 {
            if let Some(job) = snapshot.job_mut(&key) {
                job.log = log;
            }
            keys.insert(key);
        }
        keys
    }
}

impl JobReader {
    /// Each log is a task of its own, so that scanning uses every core.
    pub async fn fetch_logs(&self, jobs: &[&Job]) -> FetchedLogs {
        let (mut keys, mut tasks) = (Vec::new(), Vec::new());
        for job in jobs {
            if let Some(id) = job.id
                && !keys.contains(&job.key)
            {
                keys.push(job.key.clone());
                tasks.push(tokio::spawn(self.clone().log(id)));
            }
        }
        let logs = join_all(tasks).await.into_iter().map(|task| {
            task.unwrap_or_else(|_| Log::Unreadable("the reader failed on it".to_owned()))
        });
        FetchedLogs(keys.into_iter().zip(logs).collect())
    }

    async fn log(self, job: JobId) -> Log {
        let (log, bytes) = self.sized_log(job).await;
        self.largest_log.fetch_max(bytes, Ordering::Relaxed);
        log
    }

    /// Only what cannot change is cached: a log can appear or grow late, and a fault can pass.
    async fn sized_log(&self, job: JobId) -> (Log, usize) {
        let (cache, key) = (self.github.cache(), self.cache_key("job", job.0));
        if let Some(cached) = cache.get(&key) {
            tracing::debug!("the log of job {job} is in the cache");
            return cached;
        }
        let (log, bytes, is_final) = match self.scan_log(job).await {
            Ok(log) if log.bytes <= BYTE_ORDER_MARK.len() => (Log::Missing, 0, false),
            Ok(log) => (
                Log::Read(Box::new(log.findings)),
                log.bytes,
                log.has_an_ending,
            ),
            Err(GitHubError::NotFound) => (Log::Missing, 0, false),
            Err(error @ GitHubError::Expired) => (Log::Unreadable(error.to_string()), 0, true),
            Err(error) => (Log::Unreadable(error.needing("actions: read")), 0, false),
        };
        if is_final {
            cache.put(&key, &(&log, bytes));
        }
        (log, bytes)
    }
}
