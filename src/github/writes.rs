//! Every write to GitHub. Each is sent once: after an unclear reply the caller must look before it sends again.

use http::Method;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::issues::{Comment, Issue};
use super::transport::{Api, Request};
use super::{GitHub, GitHubError, Repo};

impl GitHub {
    async fn write<T: DeserializeOwned>(
        &self,
        method: Method,
        path: String,
        body: Option<Value>,
    ) -> Result<T, GitHubError> {
        self.transport.limits.wait_for_turn_to_write().await;
        let request = Request {
            api: Api::Rest,
            method,
            url: self.transport.host.rest_url(&path),
            body: body.as_ref(),
            etag: None,
        };
        let reply = self.transport.send(&request).await?;
        if reply.redirect.is_some() {
            return Err(GitHubError::Rejected("it redirects to another host".to_owned()));
        }
        Ok(serde_json::from_slice(if reply.body.is_empty() { b"null" } else { &reply.body })?)
    }

    pub async fn create_comment(&self, repo: &Repo, issue: u64, body: &str) -> Result<Comment, GitHubError> {
        self.write(Method::POST, format!("/repos/{repo}/issues/{issue}/comments"), Some(json!({ "body": body }))).await
    }

    pub async fn edit_comment(&self, repo: &Repo, comment: u64, body: &str) -> Result<Comment, GitHubError> {
        self.write(Method::PATCH, format!("/repos/{repo}/issues/comments/{comment}"), Some(json!({ "body": body })))
            .await
    }

    pub async fn delete_comment(&self, repo: &Repo, comment: u64) -> Result<(), GitHubError> {
        self.write(Method::DELETE, format!("/repos/{repo}/issues/comments/{comment}"), None).await
    }

    pub async fn create_issue(
        &self,
        repo: &Repo,
        title: &str,
        body: &str,
        labels: &[&str],
    ) -> Result<Issue, GitHubError> {
        let mut issue = json!({ "title": title, "body": body });
        if !labels.is_empty() {
            issue["labels"] = labels.into();
        }
        self.write(Method::POST, format!("/repos/{repo}/issues"), Some(issue)).await
    }

    pub async fn edit_issue(&self, repo: &Repo, issue: u64, body: &str) -> Result<Issue, GitHubError> {
        self.write(Method::PATCH, format!("/repos/{repo}/issues/{issue}"), Some(json!({ "body": body }))).await
    }

    pub async fn close_issue(&self, repo: &Repo, issue: u64) -> Result<Issue, GitHubError> {
        self.write(Method::PATCH, format!("/repos/{repo}/issues/{issue}"), Some(json!({ "state": "closed" }))).await
    }

    /// Reruns a run's failed jobs, and those that depend on them.
    pub async fn rerun_failed_jobs(&self, repo: &Repo, run: u64) -> Result<(), GitHubError> {
        self.write::<Value>(
            Method::POST,
            format!("/repos/{repo}/actions/runs/{run}/rerun-failed-jobs"),
            Some(json!({})),
        )
        .await
        .map(drop)
    }
}
