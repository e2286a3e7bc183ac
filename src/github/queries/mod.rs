//! The GraphQL selections, each beside the shape of its answer.
//!
//! The shapes are our own and small: enums stay strings, so that one new value does not fail a whole page.

pub(crate) mod checks;
pub(crate) mod commits;
pub(crate) mod external;
pub(crate) mod listing;
pub(crate) mod past;
pub(crate) mod pulls;
pub(crate) mod required;

use serde::Deserialize;

use super::Repo;
use super::graphql::literal;

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Page<T> {
    #[serde(default)]
    pub total_count: usize,
    pub nodes: Vec<T>,
    #[serde(default)]
    page_info: PageInfo,
}

#[derive(Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct PageInfo {
    has_next_page: bool,
    end_cursor: Option<String>,
}

impl<T> Page<T> {
    /// The cursor of the next page, if there is one.
    pub fn next(&self) -> Option<String> {
        if !self.page_info.has_next_page {
            return None;
        }
        self.page_info.end_cursor.clone()
    }

    pub fn is_whole(&self) -> bool {
        self.nodes.len() >= self.total_count
    }
}

#[derive(Debug, Deserialize)]
pub(crate) struct Oid {
    pub oid: String,
}

const PAGE_INFO: &str = "totalCount pageInfo { hasNextPage endCursor }";

fn in_repository(repo: &Repo, selection: &str) -> String {
    format!(
        "repository(owner: {}, name: {}) {{ {selection} }}",
        literal(&repo.owner),
        literal(&repo.name)
    )
}

fn in_pull(repo: &Repo, number: u64, selection: &str) -> String {
    in_repository(
        repo,
        &format!("pullRequest(number: {number}) {{ {selection} }}"),
    )
}

fn in_commit(repo: &Repo, revision: &str, selection: &str) -> String {
    in_repository(
        repo,
        &format!(
            "object(expression: {}) {{ ... on Commit {{ {selection} }} }}",
            literal(revision)
        ),
    )
}

fn in_nodes(ids: &[String], kind: &str, selection: &str) -> String {
    format!(
        "nodes(ids: {}) {{ ... on {kind} {{ id {selection} }} }}",
        literal(ids)
    )
}

fn after(cursor: Option<&str>) -> String {
    cursor
        .map(|cursor| format!(", after: {}", literal(cursor)))
        .unwrap_or_default()
}
