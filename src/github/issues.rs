//! Reads of issues, of comments, and of pull requests by their branch.

use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{GitHub, GitHubError, PAGE_SIZE, Repo};

/// A listing that is cut short could hide the very thing that must not be made twice, so past this it is an error.
const MAX_PAGES: usize = 100;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Comment {
    pub id: u64,
    pub body: Option<String>,
    pub user: Option<User>,
    pub html_url: String,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct User {
    pub login: String,
}

impl User {
    /// REST calls an app `name[bot]`, and GraphQL sometimes just `name`.
    pub fn is(&self, viewer: &str) -> bool {
        self.login == viewer || self.login.strip_suffix("[bot]") == Some(viewer)
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Pull {
    pub number: u64,
    pub state: String,
    pub head: PullHead,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct PullHead {
    pub sha: String,
}

/// An issue, or a pull request as the listing of issues shows it.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Issue {
    pub number: u64,
    pub state: String,
    pub body: Option<String>,
    pub user: Option<User>,
    pub html_url: String,
    pub closed_at: Option<Timestamp>,
    /// Only a pull request has this.
    pub pull_request: Option<Merge>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Merge {
    merged_at: Option<Timestamp>,
}

impl Issue {
    pub fn is_open(&self) -> bool {
        self.state == "open"
    }

    pub fn text(&self) -> &str {
        self.body.as_deref().unwrap_or_default()
    }

    pub fn merged_at(&self) -> Option<Timestamp> {
        self.pull_request.as_ref()?.merged_at
    }
}

#[derive(Default, Clone, Copy)]
pub(crate) struct IssueFilter<'a> {
    pub only_open: bool,
    pub creator: Option<&'a str>,
    pub label: Option<&'a str>,
    pub updated_since: Option<Timestamp>,
}

pub(super) fn query_value(text: &str) -> String {
    url::form_urlencoded::byte_serialize(text.as_bytes()).collect()
}

impl GitHub {
    /// Every item of a listing that gives no total. `path` ends in `?` or `&`.
    pub(super) async fn all_pages<T: Serialize + DeserializeOwned>(
        &self,
        path: &str,
    ) -> Result<Vec<T>, GitHubError> {
        let mut items = Vec::new();
        for number in 1..=MAX_PAGES {
            items.extend(
                self.get::<Vec<T>>(&format!("{path}per_page={PAGE_SIZE}&page={number}"))
                    .await?,
            );
            if items.len() < number * PAGE_SIZE {
                return Ok(items);
            }
        }
        Err(GitHubError::Rejected(format!(
            "the listing has over {} items",
            MAX_PAGES * PAGE_SIZE
        )))
    }

    /// Oldest first.
    pub async fn comments(&self, repo: &Repo, issue: u64) -> Result<Vec<Comment>, GitHubError> {
        self.all_pages(&format!("/repos/{repo}/issues/{issue}/comments?"))
            .await
    }

    /// Issues and pull requests, oldest first.
    pub async fn issues(
        &self,
        repo: &Repo,
        filter: IssueFilter<'_>,
    ) -> Result<Vec<Issue>, GitHubError> {
        let state = if filter.only_open { "open" } else { "all" };
        let since = filter.updated_since.map(|time| format!("{time:.0}"));
        let mut path = format!("/repos/{repo}/issues?state={state}&direction=asc&");
        for (name, value) in [
            ("creator", filter.creator),
            ("labels", filter.label),
            ("since", since.as_deref()),
        ] {
            path.extend(value.map(|value| format!("{name}={}&", query_value(value))));
        }
        self.all_pages(&path).await
    }

    /// The pull requests from one owner's branch, newest first.
    pub async fn pulls_from(
        &self,
        repo: &Repo,
        owner: &str,
        branch: &str,
    ) -> Result<Vec<Pull>, GitHubError> {
        self.all_pages(&format!(
            "/repos/{repo}/pulls?state=all&head={}&",
            query_value(&format!("{owner}:{branch}"))
        ))
        .await
    }
}
