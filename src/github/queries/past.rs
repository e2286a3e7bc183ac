//! What shows how pull requests and files were at an earlier time.

use jiff::Timestamp;
use serde::Deserialize;

use super::pulls::{ChangedFiles, CommitOf, HEAD, Parents, PullHead};
use super::{Oid, PAGE_INFO, Page, after, in_commit, in_pull, in_repository, literal};
use crate::github::{Repo, Section};

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct UpdatedPull {
    #[serde(flatten)]
    pub head: PullHead,
    pub updated_at: Timestamp,
    /// The base's newest commit at the last push. Unlike the branch, it does not hold the merge.
    pub base_ref_oid: String,
    pub merge_commit: Option<Oid>,
}

/// A page of the pull requests in any state, most recently updated first.
pub(crate) fn updated_pulls(repo: &Repo, cursor: Option<&str>) -> Section<Page<UpdatedPull>> {
    let selection = format!(
        "pullRequests(first: 100{}, orderBy: {{field: UPDATED_AT, direction: DESC}}) \
         {{ {PAGE_INFO} nodes {{ {HEAD} updatedAt baseRefOid mergeCommit {{ oid }} }} }}",
        after(cursor)
    );
    Section::new(in_repository(repo, &selection), "/pullRequests", 5)
}

#[derive(Debug, Deserialize)]
pub(crate) struct PullContents {
    #[serde(flatten)]
    pub changes: ChangedFiles,
    pub commits: Page<CommitOf<Oid>>,
    pub first: Page<CommitOf<Parents>>,
}

pub(crate) fn contents_of_pull(repo: &Repo, number: u64) -> Section<PullContents> {
    let selection = "changedFiles files(first: 100) { nodes { path } } \
                     commits(last: 100) { nodes { commit { oid } } } \
                     first: commits(first: 1) { nodes { commit { parents(first: 1) { nodes { oid } } } } }";
    Section::new(in_pull(repo, number, selection), "/pullRequest", 4)
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Edit {
    pub oid: String,
    pub committed_date: Timestamp,
    pub associated_pull_requests: Option<Page<MergeTime>>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct MergeTime {
    pub merged_at: Option<Timestamp>,
}

/// The newest `count` commits up to `revision` that change `path`.
pub(crate) fn edits_of(
    repo: &Repo,
    revision: &str,
    path: &str,
    count: usize,
) -> Section<Page<Edit>> {
    let selection = format!(
        "history(first: {count}, path: {}) {{ nodes {{ oid committedDate \
         associatedPullRequests(first: 3) {{ nodes {{ mergedAt }} }} }} }}",
        literal(path)
    );
    Section::new(
        in_commit(repo, revision, &selection),
        "/object/history",
        count,
    )
}
