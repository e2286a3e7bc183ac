//! Reads of branches, trees and files, for changing a repository without a checkout.

use base64::Engine;
use serde::{Deserialize, Serialize};

use super::{GitHub, GitHubError, Repo};

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Object {
    pub sha: String,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Tree {
    pub sha: String,
    #[serde(rename = "tree")]
    pub entries: Vec<TreeEntry>,
    #[serde(default)]
    pub truncated: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct TreeEntry {
    pub path: String,
    pub mode: String,
    #[serde(rename = "type")]
    pub kind: String,
    pub sha: String,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Ref {
    object: Object,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Branch {
    protection: Protection,
}

#[derive(Serialize, Deserialize)]
struct Protection {
    required_status_checks: Option<Required>,
}

#[derive(Serialize, Deserialize)]
struct Required {
    contexts: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Commit {
    tree: Object,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Blob {
    content: String,
}

impl TreeEntry {
    /// Not a folder, a link or a submodule.
    pub fn is_file(&self) -> bool {
        self.mode.starts_with("100")
    }
}

pub(super) fn ref_path(branch: &str) -> String {
    branch
        .split('/')
        .map(super::issues::query_value)
        .fold("heads".to_owned(), |path, part| format!("{path}/{part}"))
}

impl GitHub {
    /// The branch's commit, if the branch exists.
    pub async fn branch_head(
        &self,
        repo: &Repo,
        branch: &str,
    ) -> Result<Option<String>, GitHubError> {
        match self
            .get(&format!("/repos/{repo}/git/ref/{}", ref_path(branch)))
            .await
        {
            Ok(Ref { object }) => Ok(Some(object.sha)),
            Err(GitHubError::NotFound) => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// The checks that the branch's protection requires. Unlike GraphQL, this tells an
    /// administrator too.
    pub async fn protected_by(
        &self,
        repo: &Repo,
        branch: &str,
    ) -> Result<Vec<String>, GitHubError> {
        let name = ref_path(branch);
        let name = name.strip_prefix("heads/").unwrap_or(&name);
        let Branch { protection } = self.get(&format!("/repos/{repo}/branches/{name}")).await?;
        Ok(protection
            .required_status_checks
            .map(|its| its.contexts)
            .unwrap_or_default())
    }

    /// Every file of a commit.
    pub async fn tree(&self, repo: &Repo, commit: &str) -> Result<Tree, GitHubError> {
        let Commit { tree } = self
            .get(&format!("/repos/{repo}/git/commits/{commit}"))
            .await?;
        let tree: Tree = self
            .get(&format!("/repos/{repo}/git/trees/{}?recursive=1", tree.sha))
            .await?;
        // A file that is missing from the listing would be taken for new, and overwritten.
        if tree.truncated {
            Err(GitHubError::Rejected(
                "the repository has more files than GitHub lists; use --apply in a checkout"
                    .to_owned(),
            ))
        } else {
            Ok(tree)
        }
    }

    /// A file can hold anything, so it is not cached.
    pub async fn blob(&self, repo: &Repo, sha: &str) -> Result<Vec<u8>, GitHubError> {
        let path = format!("/repos/{repo}/git/blobs/{sha}");
        let Blob { content } = self.get_uncached(path).await?;
        base64::prelude::BASE64_STANDARD
            .decode(content.replace('\n', ""))
            .map_err(|error| GitHubError::Broken(error.to_string()))
    }
}
