//! A type for each kind of id, so that one cannot be passed for another.

use std::fmt;

use serde::{Deserialize, Serialize};

macro_rules! id {
    ($(#[$attribute:meta])* $name:ident($inner:ty)) => {
        $(#[$attribute])*
        #[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub(crate) struct $name(pub $inner);

        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                self.0.fmt(formatter)
            }
        }
    };
}

id! {
    /// A commit.
    Sha(String)
}
id! {
    /// Tells a run from every other in a snapshot. On GitHub it is the check suite's node id.
    RunKey(String)
}
id! {
    /// Tells a job from every other in a snapshot. On GitHub it is the node id.
    JobKey(String)
}
id! {
    /// The number in a run's address.
    #[derive(Copy)]
    RunId(u64)
}
id! {
    /// The number in a job's address.
    #[derive(Copy)]
    JobId(u64)
}
id! {
    /// A pull request's number.
    #[derive(Copy)]
    PullNumber(u64)
}

/// A pipeline is what runs again for each commit, and so has a history.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum PipelineId {
    /// A workflow of GitHub Actions, by its id.
    Actions(u64),
    /// A pipeline of another CI system, by its provider and its name there.
    External(String),
}

impl PipelineId {
    pub fn workflow(&self) -> Option<u64> {
        match self {
            Self::Actions(workflow) => Some(*workflow),
            Self::External(_) => None,
        }
    }
}

impl PullNumber {
    /// `None` for a number that no pull request can have. GraphQL's integers have 32 bits.
    pub fn new(number: u64) -> Option<Self> {
        matches!(i32::try_from(number), Ok(1..)).then_some(Self(number))
    }
}

impl RunKey {
    /// Statuses belong to no suite, so those of a commit are gathered in a run of our own.
    pub fn of_statuses(commit: &Sha) -> Self {
        Self(format!("statuses of {commit}"))
    }
}
