//! Commits, and what came before them.

use serde::Deserialize;

use super::pulls::Login;
use super::{Oid, Page, in_commit, literal};
use crate::github::{Repo, Section};

/// Enough for the commits of a breakage, and for those that a merge brought.
const CHANGES_OF_A_FILE: usize = 20;

const COMMIT: &str =
    "oid url messageHeadline author { name user { login } } parents(first: 1) { nodes { oid } }";
const PULLS: &str =
    "associatedPullRequests(first: 3) { nodes { number merged mergeCommit { oid } } }";

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Commit {
    pub oid: String,
    pub url: String,
    pub message_headline: String,
    pub author: Option<Author>,
    pub parents: Page<Oid>,
}

#[derive(Debug, Deserialize)]
pub(crate) struct Author {
    pub name: Option<String>,
    /// `None` where the address belongs to no account.
    pub user: Option<Login>,
}

/// `revision` is the start of a SHA, or a ref.
pub(crate) fn commit(repo: &Repo, revision: &str) -> Section<Option<Commit>> {
    Section::new(in_commit(repo, revision, COMMIT), "/object", 1)
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct WithPulls<T> {
    #[serde(flatten)]
    pub commit: T,
    pub associated_pull_requests: Option<Page<MergedPull>>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct MergedPull {
    pub number: u64,
    pub merged: bool,
    pub merge_commit: Option<Oid>,
}

/// A commit and its ancestors, `count` in all.
pub(crate) fn ancestry(repo: &Repo, sha: &str, count: usize) -> Section<Page<WithPulls<Commit>>> {
    let selection = format!("history(first: {count}) {{ nodes {{ {COMMIT} {PULLS} }} }}");
    Section::new(in_commit(repo, sha, &selection), "/object/history", count)
}

/// The newest commits up to `sha` that change `path`.
pub(crate) fn changes_of(repo: &Repo, sha: &str, path: &str) -> Section<Page<WithPulls<Oid>>> {
    let selection = format!(
        "history(first: {CHANGES_OF_A_FILE}, path: {}) {{ nodes {{ oid {PULLS} }} }}",
        literal(path)
    );
    Section::new(
        in_commit(repo, sha, &selection),
        "/object/history",
        CHANGES_OF_A_FILE,
    )
}
