//! What only REST offers: runs by date, jobs without the Checks API, a status's history, and logs.

use futures::future::join_all;
use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::changes::MAX_COMPARED_FILES;
use super::masking::{masked, masked_if_any};
use super::sinks::{Sink, ZipSink};
use super::transport::Request;
use super::{GitHub, GitHubError, PAGE_SIZE, Repo};

/// GitHub lists no more than 1,000 runs for any filter.
const MAX_PAGES: usize = 10;
const MAX_LISTED: usize = PAGE_SIZE * MAX_PAGES;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Run {
    pub id: u64,
    pub name: Option<String>,
    pub workflow_id: u64,
    pub check_suite_node_id: Option<String>,
    pub event: String,
    pub status: Option<String>,
    pub conclusion: Option<String>,
    pub run_attempt: Option<u32>,
    pub head_sha: String,
    pub head_branch: Option<String>,
    /// `None` once a fork is deleted.
    pub head_repository: Option<FullName>,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
    pub html_url: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct FullName {
    pub full_name: String,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Job {
    pub id: u64,
    pub node_id: String,
    pub name: String,
    pub status: String,
    pub conclusion: Option<String>,
    pub run_attempt: Option<u32>,
    pub started_at: Option<Timestamp>,
    pub completed_at: Option<Timestamp>,
    pub html_url: Option<String>,
    pub steps: Option<Vec<Step>>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct JobOfRun {
    run_id: u64,
}

/// GraphQL gives the same fields, with the conclusion in upper case.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Step {
    #[serde(deserialize_with = "masked")]
    pub name: String,
    pub conclusion: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Status {
    pub node_id: String,
    pub context: String,
    pub state: String,
    #[serde(default, deserialize_with = "masked_if_any")]
    pub description: Option<String>,
    #[serde(default, deserialize_with = "masked_if_any")]
    pub target_url: Option<String>,
    pub created_at: Timestamp,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Artifact {
    pub id: u64,
    pub name: String,
    pub size_in_bytes: u64,
    pub expired: bool,
    pub created_at: Option<Timestamp>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Comparison {
    files: Option<Vec<ChangedFile>>,
}

#[derive(Serialize, Deserialize)]
struct ChangedFile {
    filename: String,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Meta {
    installed_version: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct RateLimit {
    resources: Budgets,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Budgets {
    pub core: Budget,
    pub graphql: Option<Budget>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Budget {
    pub limit: u64,
    pub remaining: u64,
    /// In seconds since the epoch.
    pub reset: i64,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Counted<T> {
    pub total_count: usize,
    #[serde(
        alias = "workflow_runs",
        alias = "jobs",
        alias = "artifacts",
        alias = "workflows"
    )]
    pub items: Vec<T>,
}

/// The items of a listing, newest first.
pub(crate) struct Listed<T> {
    pub items: Vec<T>,
    /// There are more than GitHub lists.
    pub is_truncated: bool,
}

impl<T> Listed<T> {
    pub fn map<U>(self, convert: impl Fn(T) -> U) -> Listed<U> {
        Listed {
            items: self.items.into_iter().map(convert).collect(),
            is_truncated: self.is_truncated,
        }
    }
}

impl Run {
    /// The latest attempt.
    pub fn attempt(&self) -> u32 {
        self.run_attempt.unwrap_or(1)
    }

    pub fn is_finished(&self) -> bool {
        self.status.as_deref() == Some("completed")
    }
}

pub(super) fn start_of_hour(time: Timestamp) -> Timestamp {
    Timestamp::from_second(time.as_second() / 3600 * 3600).unwrap_or(time)
}

/// Rounded down to the hour, so that the address stays the same long enough for its ETag to be of use.
pub(super) fn created_since(time: Timestamp) -> String {
    format!(
        "created=%3E%3D{}&exclude_pull_requests=true",
        start_of_hour(time)
    )
}

impl GitHub {
    /// A conditional read: GitHub does not charge for a reply that says "not modified".
    pub(super) async fn get<T: Serialize + DeserializeOwned>(
        &self,
        path: &str,
    ) -> Result<T, GitHubError> {
        self.once(path, Box::pin(self.get_alone(path))).await
    }

    async fn get_alone<T: Serialize + DeserializeOwned>(
        &self,
        path: &str,
    ) -> Result<T, GitHubError> {
        let url = self.host().rest_url(path);
        let (etag, cached) = self.cache.get::<(String, T)>(&url).unzip();
        let request = Request {
            etag: etag.as_deref(),
            ..Request::get(url.clone())
        };
        let read = || async {
            let reply = self.transport.send(&request).await?;
            if reply.status == http::StatusCode::NOT_MODIFIED {
                return Ok(None);
            }
            let value: T = serde_json::from_slice(&reply.body)?;
            if let Some(etag) = reply
                .headers
                .get(http::header::ETAG)
                .and_then(|etag| etag.to_str().ok())
            {
                self.cache.put(&url, &(etag, &value));
            }
            Ok(Some(value))
        };
        self.transport
            .retrying(read)
            .await?
            .or(cached)
            .ok_or(GitHubError::Server(304))
    }

    pub(super) async fn page<T: Serialize + DeserializeOwned>(
        &self,
        path: &str,
        number: usize,
    ) -> Result<Counted<T>, GitHubError> {
        let separator = if path.contains('?') { '&' } else { '?' };
        self.get(&format!(
            "{path}{separator}per_page={PAGE_SIZE}&page={number}"
        ))
        .await
    }

    /// The first page says how many there are, so the others can be read at once.
    pub(super) async fn remaining_pages<T: Serialize + DeserializeOwned>(
        &self,
        path: &str,
        first: Counted<T>,
    ) -> Result<Listed<T>, GitHubError> {
        let Counted {
            total_count,
            mut items,
        } = first;
        let numbers = 2..=total_count.div_ceil(PAGE_SIZE).min(MAX_PAGES);
        for later in join_all(numbers.map(|number| self.page(path, number))).await {
            items.extend(later?.items);
        }
        Ok(Listed {
            items,
            is_truncated: total_count > MAX_LISTED,
        })
    }

    async fn list<T: Serialize + DeserializeOwned>(
        &self,
        path: &str,
    ) -> Result<Listed<T>, GitHubError> {
        self.remaining_pages(path, self.page(path, 1).await?).await
    }

    pub async fn merge_queue_runs(
        &self,
        repo: &Repo,
        since: Timestamp,
    ) -> Result<Listed<Run>, GitHubError> {
        self.list(&format!(
            "/repos/{repo}/actions/runs?event=merge_group&{}",
            created_since(since)
        ))
        .await
    }

    pub async fn commit_runs(&self, repo: &Repo, sha: &str) -> Result<Listed<Run>, GitHubError> {
        self.list(&format!(
            "/repos/{repo}/actions/runs?head_sha={sha}&exclude_pull_requests=true"
        ))
        .await
    }

    pub async fn run(&self, repo: &Repo, id: u64) -> Result<Run, GitHubError> {
        self.get(&format!(
            "/repos/{repo}/actions/runs/{id}?exclude_pull_requests=true"
        ))
        .await
    }

    /// Newest first.
    pub async fn newest_runs(&self, repo: &Repo) -> Result<Vec<Run>, GitHubError> {
        let path = format!("/repos/{repo}/actions/runs?per_page=30&exclude_pull_requests=true");
        Ok(self.get::<Counted<Run>>(&path).await?.items)
    }

    pub async fn budgets(&self) -> Result<Budgets, GitHubError> {
        Ok(self.get::<RateLimit>("/rate_limit").await?.resources)
    }

    /// `None` unless the host is an Enterprise Server.
    pub async fn enterprise_version(&self) -> Result<Option<String>, GitHubError> {
        Ok(self.get::<Meta>("/meta").await?.installed_version)
    }

    /// The id of a job's run.
    pub async fn run_of_job(&self, repo: &Repo, job: u64) -> Result<u64, GitHubError> {
        let path = format!("/repos/{repo}/actions/jobs/{job}");
        Ok(self.get::<JobOfRun>(&path).await?.run_id)
    }

    /// The jobs of every attempt.
    pub async fn jobs(&self, repo: &Repo, run: u64) -> Result<Listed<Job>, GitHubError> {
        self.list(&format!("/repos/{repo}/actions/runs/{run}/jobs?filter=all"))
            .await
    }

    pub async fn artifacts(&self, repo: &Repo, run: u64) -> Result<Listed<Artifact>, GitHubError> {
        self.list(&format!("/repos/{repo}/actions/runs/{run}/artifacts"))
            .await
    }

    pub async fn has_artifacts(&self, repo: &Repo) -> Result<bool, GitHubError> {
        Ok(self
            .get::<Counted<Artifact>>(&format!("/repos/{repo}/actions/artifacts?per_page=1"))
            .await?
            .total_count
            > 0)
    }

    /// An artifact's zip, in memory.
    pub async fn artifact(
        &self,
        repo: &Repo,
        artifact: &Artifact,
        max_megabytes: u64,
    ) -> Result<Vec<u8>, GitHubError> {
        if artifact.expired {
            return Err(GitHubError::Expired);
        }
        if artifact.size_in_bytes > max_megabytes << 20 {
            return Err(GitHubError::TooLarge(max_megabytes));
        }
        let url = self.host().rest_url(&format!(
            "/repos/{repo}/actions/artifacts/{}/zip",
            artifact.id
        ));
        let new_sink = || ZipSink {
            bytes: Vec::new(),
            listed_size: artifact.size_in_bytes,
        };
        Ok(self
            .transport
            .download(&url, max_megabytes, new_sink)
            .await?
            .bytes)
    }

    /// The files that differ between two commits. `None` if GitHub does not list them all, or a commit is gone.
    pub async fn files_between(
        &self,
        repo: &Repo,
        from: &str,
        to: &str,
    ) -> Result<Option<Vec<String>>, GitHubError> {
        let [from, to] = [from, to].map(super::issues::query_value);
        match self
            .get(&format!("/repos/{repo}/compare/{from}...{to}"))
            .await
        {
            Ok(Comparison { files: Some(files) }) if files.len() < MAX_COMPARED_FILES => {
                Ok(Some(files.into_iter().map(|file| file.filename).collect()))
            }
            Ok(_) | Err(GitHubError::NotFound | GitHubError::TooLarge(_)) => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// A commit's statuses, newest first, earlier postings of a context included.
    pub async fn status_history(&self, repo: &Repo, sha: &str) -> Result<Vec<Status>, GitHubError> {
        let first = format!("/repos/{repo}/commits/{sha}/statuses?per_page={PAGE_SIZE}");
        let mut statuses: Vec<Status> = self.get(&first).await?;
        for page in 1..=MAX_PAGES {
            if statuses.len() < page * PAGE_SIZE {
                return Ok(statuses);
            }
            let more: Vec<Status> = self.get(&format!("{first}&page={}", page + 1)).await?;
            statuses.extend(more);
        }
        Err(GitHubError::Rejected("the commit has too many".to_owned()))
    }

    /// Streams a job's log into a sink. A try that fails halfway starts again with a new one.
    pub async fn job_log<S: Sink>(
        &self,
        repo: &Repo,
        job: u64,
        max_megabytes: u64,
        new_sink: impl Fn() -> S,
    ) -> Result<S, GitHubError> {
        let url = self
            .host()
            .rest_url(&format!("/repos/{repo}/actions/jobs/{job}/logs"));
        self.transport.download(&url, max_megabytes, new_sink).await
    }
}
