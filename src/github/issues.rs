//! Reads of comments, and of pull requests by their branch.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{GitHub, GitHubError, Repo};

const PAGE_SIZE: usize = 100;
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

pub(super) fn query_value(text: &str) -> String {
    url::form_urlencoded::byte_serialize(text.as_bytes()).collect()
}

impl GitHub {
    /// Every item of a listing that gives no total. `path` ends in `?` or `&`.
    pub(super) async fn all_pages<T: Serialize + DeserializeOwned>(&self, path: &str) -> Result<Vec<T>, GitHubError> {
        let mut items = Vec::new();
        for number in 1..=MAX_PAGES {
            items.extend(self.get::<Vec<T>>(&format!("{path}per_page={PAGE_SIZE}&page={number}")).await?);
            if items.len() < number * PAGE_SIZE {
                return Ok(items);
            }
        }
        Err(GitHubError::Rejected(format!("the listing has over {} items", MAX_PAGES * PAGE_SIZE)))
    }

    /// Oldest first.
    pub async fn comments(&self, repo: &Repo, issue: u64) -> Result<Vec<Comment>, GitHubError> {
        self.all_pages(&format!("/repos/{repo}/issues/{issue}/comments?")).await
    }

    /// The pull requests from one owner's branch, newest first.
    pub async fn pulls_from(&self, repo: &Repo, owner: &str, branch: &str) -> Result<Vec<Pull>, GitHubError> {
        self.all_pages(&format!("/repos/{repo}/pulls?state=all&head={}&", query_value(&format!("{owner}:{branch}"))))
            .await
    }
}
