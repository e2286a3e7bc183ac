//! What is known of a job that ran on another CI system, whose address can be followed.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{Job, Outcome, Sha};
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
    /// If its log names no merge, it tested the head alone.
    pub may_skip_the_merge: bool,
    /// A rerun makes a new merge, and so picks up a fix of the base.
    pub retests_on_newest_base: bool,
    /// For a check of a whole build: the provider's ids of the jobs that have red checks of their own.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub jobs_with_checks: BTreeSet<String>,
    pub jobs_read: JobsRead,
    /// Its build has jobs or retries whose result the check does not have yet.
    pub has_more_to_come: bool,
    /// Why its address could not be followed.
    pub why_unread: Option<String>,
    pub stop: Option<Stop>,
    pub rerun: HowToRerun,
}

/// The provider's jobs that a check's findings come from, by name. Each has the parallel machines
/// that were read, or none for all of them.
pub(crate) type JobsRead = BTreeMap<String, BTreeSet<u64>>;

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

    /// Whether this try's log was read, for all the jobs and machines that `failed` has findings of.
    /// One check may stand for several, and for other ones in each try.
    pub fn shows_the_jobs_of(&self, failed: &Self) -> bool {
        let Some((ours, theirs)) = self.outside.as_ref().zip(failed.outside.as_ref()) else {
            return true;
        };
        let has_read = |(name, wanted): (&String, &BTreeSet<u64>)| {
            let read = ours.jobs_read.get(name);
            read.is_some_and(|read| {
                read.is_empty() || (!wanted.is_empty() && wanted.is_subset(read))
            })
        };
        self.findings().is_some() && theirs.jobs_read.iter().all(has_read)
    }

    /// Prow tests on the base's newest commit, and its status says which.
    pub fn base_in_status(&self) -> Option<&str> {
        let (_, rest) = self.summary.split_once("BaseSHA:")?;
        rest.split_whitespace().next()
    }

    /// A status that was posted in place of a result.
    pub fn was_passed_over(&self) -> bool {
        self.outcome == Outcome::Skipped && self.says_it_did_not_run()
    }

    pub fn was_overridden(&self) -> bool {
        self.summary.starts_with("Overridden by ")
    }

    /// Prow reports an override and a skip as success.
    pub fn says_it_did_not_run(&self) -> bool {
        regex!(
            r"(?i)\boverrid|\bbypass|\bwaived|\bblocked\b|\bmanually\b|\bskip|\bnot (?:required|run|needed|affected)|\bretired\b|\bcancell?ed\b|\bignored\b"
        )
        .is_match(&self.summary)
    }
}
