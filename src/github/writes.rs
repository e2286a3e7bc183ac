//! Every write to GitHub. Each is sent once: after an unclear reply the caller must look before it sends again.

use base64::prelude::{BASE64_STANDARD, Engine};
use http::Method;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::git_data::{Object, ref_path};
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
        self.transport.link.limits.wait_for_turn_to_write().await;
        let request = Request {
            api: Api::Rest,
            method,
            url: self.host().rest_url(&path),
            body: body.as_ref(),
            etag: None,
        };
        let reply = self.transport.send(&request).await?;
        if reply.redirect.is_some() {
            return Err(GitHubError::Rejected(
                "it redirects to another host".to_owned(),
            ));
        }
        Ok(serde_json::from_slice(if reply.body.is_empty() {
            b"null"
        } else {
            &reply.body
        })?)
    }

    pub async fn create_comment(
        &self,
        repo: &Repo,
        issue: u64,
        body: &str,
    ) -> Result<Comment, GitHubError> {
        self.write(
            Method::POST,
            format!("/repos/{repo}/issues/{issue}/comments"),
            Some(json!({ "body": body })),
        )
        .await
    }

    pub async fn edit_comment(
        &self,
        repo: &Repo,
        comment: u64,
        body: &str,
    ) -> Result<Comment, GitHubError> {
        self.write(
            Method::PATCH,
            format!("/repos/{repo}/issues/comments/{comment}"),
            Some(json!({ "body": body })),
        )
        .await
    }

    pub async fn delete_comment(&self, repo: &Repo, comment: u64) -> Result<(), GitHubError> {
        self.write(
            Method::DELETE,
            format!("/repos/{repo}/issues/comments/{comment}"),
            None,
        )
        .await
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
        self.write(Method::POST, format!("/repos/{repo}/issues"), Some(issue))
            .await
    }

    pub async fn edit_issue(
        &self,
        repo: &Repo,
        issue: u64,
        body: &str,
    ) -> Result<Issue, GitHubError> {
        self.write(
            Method::PATCH,
            format!("/repos/{repo}/issues/{issue}"),
            Some(json!({ "body": body })),
        )
        .await
    }

    pub async fn close_issue(&self, repo: &Repo, issue: u64) -> Result<Issue, GitHubError> {
        self.write(
            Method::PATCH,
            format!("/repos/{repo}/issues/{issue}"),
            Some(json!({ "state": "closed" })),
        )
        .await
    }

    pub async fn add_label(&self, repo: &Repo, issue: u64, label: &str) -> Result<(), GitHubError> {
        self.write::<Value>(
            Method::POST,
            format!("/repos/{repo}/issues/{issue}/labels"),
            Some(json!({ "labels": [label] })),
        )
        .await
        .map(drop)
    }

    pub async fn create_pull(
        &self,
        repo: &Repo,
        (head, base): (&str, &str),
        title: &str,
        body: &str,
    ) -> Result<Issue, GitHubError> {
        self.write(
            Method::POST,
            format!("/repos/{repo}/pulls"),
            Some(json!({ "head": head, "base": base, "title": title, "body": body })),
        )
        .await
    }

    pub async fn edit_pull(
        &self,
        repo: &Repo,
        pull: u64,
        title: &str,
        body: &str,
    ) -> Result<Issue, GitHubError> {
        self.write(
            Method::PATCH,
            format!("/repos/{repo}/pulls/{pull}"),
            Some(json!({ "title": title, "body": body })),
        )
        .await
    }

    /// A commit that no branch has yet, of the parent's tree with `files` replaced: each a path, a mode and contents.
    pub async fn create_commit(
        &self,
        repo: &Repo,
        (parent, tree): (&str, &str),
        files: &[(&str, &str, &[u8])],
        message: &str,
    ) -> Result<String, GitHubError> {
        let mut entries = Vec::new();
        for (path, mode, bytes) in files {
            let mut entry = json!({ "path": path, "mode": mode, "type": "blob" });
            match std::str::from_utf8(bytes) {
                Ok(text) => entry["content"] = text.into(),
                Err(_) => entry["sha"] = self.create_blob(repo, bytes).await?.into(),
            }
            entries.push(entry);
        }
        // Without `base_tree`, the commit would delete every other file.
        let body = Some(json!({ "base_tree": tree, "tree": entries }));
        let tree: Object = self
            .write(Method::POST, format!("/repos/{repo}/git/trees"), body)
            .await?;
        let body = Some(json!({ "message": message, "tree": tree.sha, "parents": [parent] }));
        let commit: Object = self
            .write(Method::POST, format!("/repos/{repo}/git/commits"), body)
            .await?;
        Ok(commit.sha)
    }

    async fn create_blob(&self, repo: &Repo, bytes: &[u8]) -> Result<String, GitHubError> {
        let body = Some(json!({ "content": BASE64_STANDARD.encode(bytes), "encoding": "base64" }));
        let blob: Object = self
            .write(Method::POST, format!("/repos/{repo}/git/blobs"), body)
            .await?;
        Ok(blob.sha)
    }

    /// Never by force, so what somebody pushed in the meantime makes it fail and is kept.
    pub async fn move_branch(
        &self,
        repo: &Repo,
        branch: &str,
        commit: &str,
        is_new: bool,
    ) -> Result<(), GitHubError> {
        let (method, path, body) = if is_new {
            (
                Method::POST,
                format!("/repos/{repo}/git/refs"),
                json!({ "ref": format!("refs/heads/{branch}"), "sha": commit }),
            )
        } else {
            (
                Method::PATCH,
                format!("/repos/{repo}/git/refs/{}", ref_path(branch)),
                json!({ "sha": commit, "force": false }),
            )
        };
        self.write::<Value>(method, path, Some(body))
            .await
            .map(drop)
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
