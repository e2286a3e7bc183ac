//! The patches of a change, and the paths of a commit's files. Patches are source, and may hold
//! anything, so nothing here is cached.

use futures::future::try_join_all;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::git_data::Tree;
use super::transport::Request;
use super::{GitHub, GitHubError, PAGE_SIZE, Repo};

/// GitHub lists 3,000 files.
const MAX_PAGES_OF_FILES: usize = 30;
/// A comparison lists no more files.
pub(crate) const MAX_COMPARED_FILES: usize = 300;
/// Starts the key of a shared read of patches.
pub(super) const PATCHES: &str = "patches at";

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct FilePatch {
    pub filename: String,
    status: String,
    changes: u64,
    patch: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct PatchesBetween {
    #[serde(default)]
    files: Vec<FilePatch>,
}

impl FilePatch {
    /// `None` for a file that is binary, or whose diff is too large for GitHub to show.
    pub fn text(&self) -> Option<&str> {
        let was_only_moved = self.status == "renamed" && self.changes == 0;
        self.patch.as_deref().or(was_only_moved.then_some(""))
    }
}

impl GitHub {
    /// The patches of the pull request's first `files` files.
    pub async fn patches(
        &self,
        repo: &Repo,
        pull: u64,
        files: usize,
    ) -> Result<Vec<FilePatch>, GitHubError> {
        let pages =
            (1..=files.div_ceil(PAGE_SIZE)).map(|page| self.page_of_patches(repo, pull, page));
        Ok(try_join_all(pages).await?.into_iter().flatten().collect())
    }

    /// The patches of the first 300 files that differ between two commits.
    pub async fn patches_between(
        &self,
        repo: &Repo,
        from: &str,
        to: &str,
    ) -> Result<Vec<FilePatch>, GitHubError> {
        let [from, to] = [from, to].map(super::issues::query_value);
        let path = format!("/repos/{repo}/compare/{from}...{to}");
        let key = format!("{PATCHES} {path}");
        let read = async { Ok(self.get_uncached::<PatchesBetween>(path).await?.files) };
        self.once(&key, Box::pin(read)).await
    }

    /// The paths of a pull request's files, for a diff that is too large for GraphQL, and whether
    /// that is all of them.
    pub async fn changed_paths(
        &self,
        repo: &Repo,
        pull: u64,
    ) -> Result<(Vec<String>, bool), GitHubError> {
        let mut paths = Vec::new();
        for page in 1..=MAX_PAGES_OF_FILES {
            let files = self.page_of_patches(repo, pull, page).await?;
            let is_the_last = files.len() < PAGE_SIZE;
            paths.extend(files.into_iter().map(|file| file.filename));
            if is_the_last {
                // A diff that is too large is not empty, so no file at all is no answer.
                let is_all = !paths.is_empty();
                return Ok((paths, is_all));
            }
        }
        Ok((paths, false))
    }

    async fn page_of_patches(
        &self,
        repo: &Repo,
        pull: u64,
        page: usize,
    ) -> Result<Vec<FilePatch>, GitHubError> {
        let path = format!("/repos/{repo}/pulls/{pull}/files?per_page={PAGE_SIZE}&page={page}");
        self.get_uncached(path).await
    }

    /// The path of every file of a commit.
    pub async fn paths(&self, repo: &Repo, commit: &str) -> Result<Vec<String>, GitHubError> {
        let path = format!("/repos/{repo}/git/trees/{commit}?recursive=1");
        let tree: Tree = self.get_uncached(path).await?;
        if tree.truncated {
            let why = "the repository has more files than GitHub lists";
            return Err(GitHubError::Rejected(why.to_owned()));
        }
        let files = tree.entries.into_iter().filter(|entry| entry.is_file());
        Ok(files.map(|file| file.path).collect())
    }

    pub(super) async fn get_uncached<T: DeserializeOwned>(
        &self,
        path: String,
    ) -> Result<T, GitHubError> {
        let request = Request::get(self.host().rest_url(&path));
        let read = || async {
            let reply = self.transport.send(&request).await?;
            Ok(serde_json::from_slice(&reply.body)?)
        };
        self.transport.retrying(read).await
    }
}
