//! What a report is about, and since when it has been broken.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::tolerant;

/// What was judged.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Subject {
    /// Whether it is a pull request, a commit or a branch.
    #[serde(deserialize_with = "tolerant::word")]
    pub kind: SubjectKind,
    /// The pull request's title, or the first line of the message of `head_sha`. Untrusted text.
    #[serde(default)]
    pub title: String,
    /// The pull request's own branch, the one that the commit is on, or the branch itself. Untrusted text.
    #[serde(default)]
    pub branch: Option<String>,
    /// It is a pull request that was closed or merged.
    #[serde(default)]
    pub closed: bool,
}

/// The kinds of thing that can be judged.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum SubjectKind {
    /// The checks of a pull request's head.
    #[default]
    PullRequest,
    /// The checks of one commit.
    Commit,
    /// The newest finished run of each workflow and event on a branch.
    Branch,
    /// A kind of a later release. Nothing is published for it.
    #[schemars(skip)]
    Other,
}

/// Since when a branch has failed in one way, and which commits may have brought that.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct BrokenSince {
    /// The newest commit before the breakage at which the job ran and did not fail this way. Null if none was seen.
    pub last_green_sha: Option<String>,
    /// The oldest commit of the breakage that was seen.
    pub first_red_sha: String,
    /// At most 10 of the commits after the first, up to and with the second. Those that change a file that the failure names come first, and then the newest. Empty without a `last_green_sha`.
    #[serde(default)]
    pub suspects: Vec<Suspect>,
    /// Whether `suspects` holds every commit that may have brought it.
    #[serde(default)]
    pub complete: bool,
    /// The first later commit at which the job ran and did not fail this way.
    pub fixed_by_sha: Option<String>,
}

/// A commit that may have broken a branch.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Suspect {
    /// The commit.
    pub sha: String,
    /// The first line of its message. Untrusted text.
    pub title: String,
    /// Its author's login, or else the name in the commit. Untrusted text.
    pub author: String,
    /// The pull request that brought it.
    pub pr_number: Option<u64>,
}
