//! Repositories and pull requests.

use serde::Deserialize;

use super::{Oid, PAGE_INFO, Page, after, in_commit, in_pull, in_repository, literal};
use crate::github::{Repo, Section};

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Repository {
    pub name_with_owner: String,
    /// `None` for an app's token.
    pub viewer_permission: Option<String>,
    pub default_branch_ref: Option<Named>,
}

#[derive(Debug, Deserialize)]
pub(crate) struct Named {
    pub name: String,
}

pub(crate) fn repository(repo: &Repo) -> Section<Repository> {
    Section::new(
        in_repository(
            repo,
            "nameWithOwner viewerPermission defaultBranchRef { name }",
        ),
        "",
        1,
    )
}

#[derive(Debug, Deserialize)]
pub(crate) struct Blob {
    pub oid: String,
    /// `None` for a binary file.
    pub text: Option<String>,
}

/// A file on the default branch, if it exists.
pub(crate) fn file(repo: &Repo, path: &str) -> Section<Option<Blob>> {
    file_at(repo, "HEAD", path)
}

pub(crate) fn file_at(repo: &Repo, commit: &str, path: &str) -> Section<Option<Blob>> {
    let selection = format!(
        "object(expression: {}) {{ ... on Blob {{ oid text }} }}",
        literal(format!("{commit}:{path}"))
    );
    Section::new(in_repository(repo, &selection), "/object", 1)
}

/// A value that changes whenever any pull request of the repository does.
pub(crate) fn last_update(repo: &Repo) -> Section<serde_json::Value> {
    let selection = "pullRequests(first: 1, orderBy: {field: UPDATED_AT, direction: DESC}) { nodes { number updatedAt headRefOid } }";
    Section::new(in_repository(repo, selection), "/pullRequests/nodes", 1)
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct PullHead {
    pub number: u64,
    pub url: String,
    /// `OPEN`, `CLOSED` or `MERGED`.
    pub state: String,
    pub created_at: jiff::Timestamp,
    pub closed_at: Option<jiff::Timestamp>,
    pub author: Option<Login>,
    pub base_ref_name: String,
    pub head_ref_name: String,
    pub head_ref_oid: String,
    pub is_cross_repository: bool,
    pub head_repository: Option<FullName>,
}

#[derive(Debug, Deserialize)]
pub(crate) struct Login {
    pub login: String,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct FullName {
    pub name_with_owner: String,
}

pub(super) const HEAD: &str = "number url state createdAt closedAt author { login } baseRefName headRefName headRefOid \
                    isCrossRepository headRepository { nameWithOwner }";

#[derive(Debug, Deserialize)]
pub(crate) struct OwnPull {
    #[serde(flatten)]
    pub head: PullHead,
    /// `MERGEABLE`, `CONFLICTING`, or `UNKNOWN` until GitHub has worked it out.
    pub mergeable: String,
    pub title: String,
    pub commits: Page<CommitOf<Oid>>,
    pub first: Page<CommitOf<Parents>>,
}

#[derive(Debug, Deserialize)]
pub(crate) struct CommitOf<T> {
    pub commit: T,
}

#[derive(Debug, Deserialize)]
pub(crate) struct Parents {
    pub parents: Page<Oid>,
}

pub(crate) fn pull(repo: &Repo, number: u64) -> Section<OwnPull> {
    let commits = "commits(last: 100) { nodes { commit { oid } } } \
                   first: commits(first: 1) { nodes { commit { parents(first: 1) { nodes { oid } } } } }";
    Section::new(
        in_pull(repo, number, &format!("{HEAD} title mergeable {commits}")),
        "/pullRequest",
        5,
    )
}

#[derive(Debug, Deserialize)]
pub(crate) struct FilePath {
    pub path: String,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ChangedFiles {
    /// All of them, also past the 3,000 that GitHub lists.
    pub changed_files: usize,
    /// `None`, beside a count of 0, where the diff is too large.
    pub files: Option<Page<FilePath>>,
}

pub(crate) fn files(repo: &Repo, number: u64, cursor: Option<&str>) -> Section<ChangedFiles> {
    let selection = format!(
        "changedFiles files(first: 100{}) {{ {PAGE_INFO} nodes {{ path }} }}",
        after(cursor)
    );
    Section::new(in_pull(repo, number, &selection), "/pullRequest", 5)
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct OtherPull {
    #[serde(flatten)]
    pub head: PullHead,
    #[serde(flatten)]
    pub changes: ChangedFiles,
    pub commits: Page<CommitOf<Oid>>,
    pub merge_commit: Option<Oid>,
}

fn other_pull() -> String {
    format!(
        "nodes {{ {HEAD} mergeCommit {{ oid }} changedFiles files(first: 100) {{ nodes {{ path }} }} \
         commits(first: 100) {{ nodes {{ commit {{ oid }} }} }} }}"
    )
}

fn of_branch(branch: &str, count: usize) -> String {
    format!(
        "pullRequests(headRefName: {}, first: {count}, orderBy: {{field: CREATED_AT, direction: DESC}})",
        literal(branch)
    )
}

/// The newest pull requests from a branch of this name, in any fork. A force-push hides a commit's own.
pub(crate) fn with_changes_from_branch(repo: &Repo, branch: &str) -> Section<Page<OtherPull>> {
    Section::new(
        in_repository(
            repo,
            &format!("{} {{ {} }}", of_branch(branch, 3), other_pull()),
        ),
        "/pullRequests",
        4,
    )
}

pub(crate) fn with_changes_of_commit(repo: &Repo, sha: &str) -> Section<Page<OtherPull>> {
    let selection = format!("associatedPullRequests(first: 3) {{ {} }}", other_pull());
    Section::new(
        in_commit(repo, sha, &selection),
        "/object/associatedPullRequests",
        4,
    )
}

pub(crate) fn from_branch(repo: &Repo, branch: &str) -> Section<Page<PullHead>> {
    Section::new(
        in_repository(
            repo,
            &format!("{} {{ nodes {{ {HEAD} }} }}", of_branch(branch, 100)),
        ),
        "/pullRequests",
        5,
    )
}

pub(crate) fn head(repo: &Repo, number: u64) -> Section<PullHead> {
    Section::new(in_pull(repo, number, HEAD), "/pullRequest", 1)
}

pub(crate) fn mergeable(repo: &Repo, number: u64) -> Section<String> {
    Section::new(
        in_pull(repo, number, "mergeable"),
        "/pullRequest/mergeable",
        1,
    )
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct OpenPull {
    pub number: u64,
    pub head_ref_oid: String,
}

/// A page of the open pull requests, newest first.
pub(crate) fn open(repo: &Repo, cursor: Option<&str>) -> Section<Page<OpenPull>> {
    let selection = format!(
        "pullRequests(states: [OPEN], first: 100{}, orderBy: {{field: CREATED_AT, direction: DESC}}) \
         {{ {PAGE_INFO} nodes {{ number headRefOid }} }}",
        after(cursor)
    );
    Section::new(in_repository(repo, &selection), "/pullRequests", 5)
}

/// Whose token it is. REST's `/user` refuses a workflow's token.
pub(crate) fn viewer() -> Section<String> {
    Section::new("viewer { login }".to_owned(), "/login", 1)
}
