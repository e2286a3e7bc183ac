//! What is known of a job that ran on another CI system, whose address can be followed.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{Job, Sha};
use crate::text::regex;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Outside {
    /// As a report has it, such as `azure`.
    pub provider: String,
    /// As a sentence has it, such as "Azure Pipelines".
    pub title: String,
    /// The provider's record must name it.
    pub commit: Sha,
    /// The base's commit that was tested with it, where anything but the log says.
    pub tested_base: Option<Sha>,
    /// The build that merged the commit with its base, unless it was tested alone.
    pub merged_by: Option<String>,
    /// A rerun makes a new merge, and so picks up a fix of the base.
    pub retests_on_newest_base: bool,
    /// For a check of a whole build: the provider's ids of the jobs that have red checks of their own.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub jobs_with_checks: BTreeSet<String>,
    pub stop: Option<Stop>,
    pub rerun: HowToRerun,
}

/// Why a job did not end by itself.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Stop {
    MachineLost,
    AnotherJobFailed,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct HowToRerun {
    /// A comment on the pull request.
    pub comment: Option<String>,
    /// Each as its words.
    pub commands: Vec<Vec<String>>,
}

impl Job {
    /// For a job of another CI system, the base that this very try tested.
    pub fn base_outside(&self) -> Option<Sha> {
        let outside = self.outside.as_ref()?;
        let merge = self.findings().and_then(|its| its.tested_merge.as_ref());
        let merge = merge.filter(|merge| merge.head == outside.commit.0);
        let in_the_log = merge.map(|merge| Sha(merge.base.clone()));
        in_the_log.or_else(|| outside.tested_base.clone())
    }

    pub fn retests_on_newest_base(&self) -> bool {
        let outside = self.outside.as_ref();
        outside.is_some_and(|its| its.retests_on_newest_base)
    }

    /// Whether two builds made the merges that these tries tested, each perhaps with another base.
    pub fn was_merged_apart_from(&self, other: &Self) -> bool {
        let [ours, theirs] = [self, other].map(|job| job.outside.as_ref()?.merged_by.as_ref());
        ours != theirs
    }

    /// Prow tests on the base's newest commit, and its status says which.
    pub fn base_in_status(&self) -> Option<&str> {
        let (_, rest) = self.summary.split_once("BaseSHA:")?;
        rest.split_whitespace().next()
    }

    /// Prow reports an override and a skip as success.
    pub fn says_it_did_not_run(&self) -> bool {
        regex!(
            r"(?i)\boverrid|\bbypass|\bwaived|\bblocked\b|\bmanually\b|\bskip|\bnot (?:required|run|needed|affected)|\bretired\b|\bcancell?ed\b|\bignored\b"
        )
        .is_match(&self.summary)
    }
}
