//! Jobs' logs, into a snapshot.

use std::collections::BTreeSet;
use std::sync::atomic::Ordering;

use futures::future::join_all;
use serde::{Deserialize, Serialize};

use super::provider::{Reading, Reports};
use super::{JobReader, ScannedLog};
use crate::extract::JobLog;
use crate::github::GitHubError;
use crate::snapshot::{Job, JobId, JobKey, Log, Snapshot};

/// GitHub starts even an empty log with this.
const BYTE_ORDER_MARK: &str = "\u{feff}";

pub(in crate::collect) struct FetchedLogs(Vec<(JobKey, Fetched)>);

/// A [`Log`] whose steps are still apart.
#[derive(Serialize, Deserialize)]
enum Fetched {
    Missing,
    Unreadable(String),
    Read(Box<JobLog>),
    Outside(Box<Reading>),
}

impl FetchedLogs {
    /// Gives each job its log, and says which jobs those were. A job's steps decide what counts in
    /// its log, so they are added first.
    pub fn add_to(self, snapshot: &mut Snapshot) -> BTreeSet<JobKey> {
        let mut keys = BTreeSet::new();
        for (key, log) in self.0 {
            if let Some(job) = snapshot.job_mut(&key) {
                log.give_to(job);
            }
            keys.insert(key);
        }
        keys
    }

    /// The same for jobs outside a snapshot.
    pub fn add_to_jobs(self, jobs: &mut [&mut Job]) {
        for (key, log) in self.0 {
            if let Some(job) = jobs.iter_mut().find(|job| job.key == key) {
                log.give_to(job);
            }
        }
    }
}

impl Fetched {
    fn give_to(self, job: &mut Job) {
        job.log = match self {
            Self::Outside(reading) => return reading.give_to(job),
            Self::Missing => Log::Missing,
            Self::Unreadable(why) => Log::Unreadable(why),
            Self::Read(log) => Log::Read(Box::new(log.findings(&job.steps))),
        };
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
                tasks.push(match job.outside {
                    Some(_) => tokio::spawn(self.clone().log_outside((*job).clone())),
                    None => tokio::spawn(self.clone().log(id)),
                });
            }
        }
        let logs = join_all(tasks).await.into_iter().map(|task| {
            task.unwrap_or_else(|_| Fetched::Unreadable("the reader failed on it".to_owned()))
        });
        FetchedLogs(keys.into_iter().zip(logs).collect())
    }

    async fn log_outside(self, job: Job) -> Fetched {
        match self.follow(job, Reports::IfTheLogIsVague).await {
            Ok(reading) => Fetched::Outside(Box::new(reading)),
            Err(why) => Fetched::Unreadable(why),
        }
    }

    async fn log(self, job: JobId) -> Fetched {
        let key = self.cache_key("job", job.0);
        let read = Box::pin(self.sized_log(job, &key));
        match self.github.once(&key, read).await {
            Ok((log, bytes)) => {
                self.largest_log.fetch_max(bytes, Ordering::Relaxed);
                log
            }
            Err(GitHubError::NotFound) => Fetched::Missing,
            Err(error) => Fetched::Unreadable(error.needing("actions: read")),
        }
    }

    /// Only what cannot change is cached: a log can appear or grow late, and a fault can pass.
    async fn sized_log(&self, job: JobId, key: &str) -> Result<(Fetched, usize), GitHubError> {
        let cache = self.github.cache();
        if let Some(cached) = cache.get(key) {
            tracing::debug!("the log of job {job} is in the cache");
            return Ok(cached);
        }
        let (log, bytes, is_final) = match self.scan_log(job).await {
            Ok(scanned) if scanned.bytes <= BYTE_ORDER_MARK.len() => (Fetched::Missing, 0, false),
            Ok(ScannedLog { log, bytes }) => {
                let is_final = log.reaches_its_end();
                (Fetched::Read(Box::new(log)), bytes, is_final)
            }
            Err(error @ GitHubError::Expired) => (Fetched::Unreadable(error.to_string()), 0, true),
            Err(error) => return Err(error),
        };
        if is_final {
            cache.put(key, &(&log, bytes));
        }
        Ok((log, bytes))
    }
}
