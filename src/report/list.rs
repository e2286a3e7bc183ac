//! What `list` prints.

use schemars::JsonSchema;
use serde::Serialize;

use super::{Gap, NextStep, Status, Summary};

/// The version of the list's format that this release writes.
pub(crate) const LIST_SCHEMA_VERSION: u32 = 1;

/// Where each of several pull requests stands.
#[derive(Debug, Serialize, JsonSchema)]
pub(crate) struct PullList {
    /// The version of this format.
    pub schema_version: u32,
    /// The repository, as `owner/name`.
    pub repo: String,
    /// What could not be seen, and for which pull requests.
    pub gaps: Vec<Gap>,
    /// Most recently updated first, or in the order in which they were named.
    pub pulls: Vec<ListedPull>,
    /// Only those of an author or with a label were wanted.
    #[serde(skip)]
    pub is_filtered: bool,
    /// The limit left some out.
    #[serde(skip)]
    pub has_more: bool,
}

/// One pull request, with the verdict that it gets alone.
#[derive(Debug, Serialize, JsonSchema)]
pub(crate) struct ListedPull {
    /// The pull request's number.
    pub pr_number: u64,
    /// Its title. Null if it could not be read. Untrusted text.
    pub title: Option<String>,
    /// Its author's login. Null for a deleted account, or if it could not be read. Untrusted text.
    pub author: Option<String>,
    /// Its page. Null if it could not be read.
    pub url: Option<String>,
    /// The commit whose checks were judged. Null if it could not be read.
    pub head_sha: Option<String>,
    /// Where it stands: `unverified` if it could not be judged.
    pub status: Status,
    /// The one thing to do now.
    pub next_step: NextStep,
    /// How many failing checks there are of each class. Null if it could not be judged.
    pub summary: Option<Summary>,
    /// Why it could not be judged, and what to do about that. Absent if it was judged.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// What its verdict did not see. JSON has these in the list's `gaps`.
    #[serde(skip)]
    pub gaps: Vec<Gap>,
}
