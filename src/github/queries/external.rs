//! The checks that other CI systems have posted. GitHub lists them only commit by commit.

use jiff::Timestamp;
use serde::Deserialize;

use super::checks::{App, CommitStatuses, Contexts, Suite, statuses};
use super::pulls::{CommitOf, HEAD, Parents, PullHead};
use super::{Oid, Page, after, in_commit, in_pull, in_repository};
use crate::github::{Repo, Section};

/// Without the total, which GitHub would have to walk a whole history for.
const MORE: &str = "pageInfo { hasNextPage endCursor }";
const NEWEST_FIRST: &str = "orderBy: {field: UPDATED_AT, direction: DESC}";
const OWN_COMMITS: usize = 10;
const PULLS_A_PAGE: usize = 50;
const COMMITS_OF_A_PULL: usize = 5;

/// What is asked of each commit beside its statuses.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Suites {
    Wanted,
    NotWanted,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct CheckedCommit {
    pub oid: String,
    pub committed_date: Timestamp,
    pub parents: Page<Oid>,
    pub status: Option<Contexts>,
    pub check_suites: Option<Page<Suite>>,
}

fn checked_commit(suites: Suites) -> String {
    let suites = match suites {
        Suites::Wanted => {
            "checkSuites(first: 50) { totalCount nodes { id status conclusion createdAt updatedAt app { name slug } commit { oid } } }"
        }
        Suites::NotWanted => "",
    };
    format!(
        "oid committedDate parents(first: 2) {{ nodes {{ oid }} }} {} {suites}",
        statuses(None)
    )
}

/// A page of a revision and its ancestors.
pub(crate) fn ancestors(
    repo: &Repo,
    revision: &str,
    (count, cursor): (usize, Option<&str>),
    suites: Suites,
) -> Section<Option<Page<CheckedCommit>>> {
    let selection = format!(
        "history(first: {count}{}) {{ {MORE} nodes {{ {} }} }}",
        after(cursor),
        checked_commit(suites)
    );
    Section::new(
        in_commit(repo, revision, &selection),
        "/object/history",
        count,
    )
}

pub(crate) fn last_commits(
    repo: &Repo,
    number: u64,
    suites: Suites,
) -> Section<Page<CommitOf<CheckedCommit>>> {
    let selection = format!(
        "commits(last: {OWN_COMMITS}) {{ nodes {{ commit {{ {} }} }} }}",
        checked_commit(suites)
    );
    Section::new(
        in_pull(repo, number, &selection),
        "/pullRequest/commits",
        OWN_COMMITS,
    )
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct CheckedPull {
    #[serde(flatten)]
    pub head: PullHead,
    pub updated_at: Timestamp,
    pub commits: Page<CommitOf<CheckedCommit>>,
    pub first: Page<CommitOf<Parents>>,
}

/// A page of the pull requests in any state, most recently updated first.
pub(crate) fn checked_pulls(
    repo: &Repo,
    cursor: Option<&str>,
    suites: Suites,
) -> Section<Page<CheckedPull>> {
    let selection = format!(
        "pullRequests(first: {PULLS_A_PAGE}{}, {NEWEST_FIRST}) {{ {MORE} nodes {{ {HEAD} updatedAt \
         commits(last: {COMMITS_OF_A_PULL}) {{ nodes {{ commit {{ {} }} }} }} \
         first: commits(first: 1) {{ nodes {{ commit {{ parents(first: 1) {{ nodes {{ oid }} }} }} }} }} }} }}",
        after(cursor),
        checked_commit(suites)
    );
    Section::new(
        in_repository(repo, &selection),
        "/pullRequests",
        PULLS_A_PAGE * COMMITS_OF_A_PULL,
    )
}

#[derive(Debug, Deserialize)]
pub(crate) struct SampledPull {
    pub commits: Page<CommitOf<SampledCommit>>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct SampledCommit {
    #[serde(flatten)]
    pub statuses: CommitStatuses,
    pub check_suites: Option<Page<SampledSuite>>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct SampledSuite {
    pub app: Option<App>,
    pub check_runs: Page<SampledCheck>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct SampledCheck {
    pub details_url: Option<String>,
}

/// Enough of a few heads' checks to tell which CI systems the repository uses.
pub(crate) fn sample(repo: &Repo) -> Section<Page<SampledPull>> {
    let selection = format!(
        "pullRequests(first: 10, {NEWEST_FIRST}) {{ nodes {{ commits(last: 1) {{ nodes {{ commit {{ {} \
         checkSuites(first: 30) {{ nodes {{ app {{ name slug }} checkRuns(first: 1) {{ nodes {{ detailsUrl }} }} }} }} }} }} }} }} }}",
        statuses(None)
    );
    Section::new(in_repository(repo, &selection), "/pullRequests", 30)
}
