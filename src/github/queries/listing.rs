//! The pull requests that `list` shows.

use serde::Deserialize;

use super::pulls::{Login, Named};
use super::{PAGE_INFO, Page, after, in_pull, in_repository, literal};
use crate::github::{Repo, Section};

const LISTED: &str = "number title url headRefOid author { login }";

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Listed {
    pub number: u64,
    pub title: Option<String>,
    pub url: String,
    pub head_ref_oid: String,
    /// `None` once the account is deleted.
    pub author: Option<Login>,
    /// It has an author, who could not be read.
    #[serde(default)]
    pub author_failed: bool,
    /// Only of one that was asked for by its number.
    pub labels: Option<Page<Named>>,
}

/// A page of the open pull requests, most recently updated first.
pub(crate) fn open(
    repo: &Repo,
    label: Option<&str>,
    cursor: Option<&str>,
) -> Section<Page<Listed>> {
    let labels = label.map(|label| format!(", labels: {}", literal([label])));
    let selection = format!(
        "pullRequests(states: [OPEN]{}, first: 100{}, orderBy: {{field: UPDATED_AT, direction: DESC}}) \
         {{ {PAGE_INFO} nodes {{ {LISTED} }} }}",
        labels.unwrap_or_default(),
        after(cursor)
    );
    Section::new(in_repository(repo, &selection), "/pullRequests", 5)
}

pub(crate) fn named(repo: &Repo, number: u64) -> Section<Listed> {
    let selection = format!("{LISTED} labels(first: 100) {{ nodes {{ name }} }}");
    Section::new(in_pull(repo, number, &selection), "/pullRequest", 1)
}
