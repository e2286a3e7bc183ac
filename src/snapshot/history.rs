//! What else happened in the repository, the subject's earlier pushes included.
//!
//! A subject decides which parts are fetched, but what is stored is true for any subject.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{Files, JobId, PipelineId, PullNumber, Run, RunKey, Sha, run};
use crate::extract::Fingerprint;
use crate::report::Gap;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct History {
    /// How far back runs were listed, rounded up.
    pub window_days: u32,
    /// Whether every useful log was wanted, and not only the most promising.
    pub deep: bool,
    pub runs: Vec<Run>,
    /// How much of each pipeline's window was listed.
    pub listings: Vec<(PipelineId, Extent)>,
    /// The pull requests whose failures were read.
    pub pulls: Vec<OtherPull>,
    /// Forks' runs on a head that was merged. A fork chooses its own log text, so no other run of
    /// a fork is evidence.
    pub merged_fork_runs: BTreeSet<RunKey>,
    pub ledger: LedgerRecords,
    pub gaps: Vec<Gap>,
    /// The base's runs from before the window. They only show since when it is broken.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub older_runs: Vec<Run>,
    /// The commits that may have broken the base.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub commits: BTreeMap<Sha, KnownCommit>,
    /// For some files that failures name, commits that change them.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub changers: BTreeMap<String, BTreeSet<Sha>>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct KnownCommit {
    /// Its first.
    pub parent: Option<Sha>,
    pub title: String,
    /// A login, or else the name in the commit.
    pub author: String,
    /// The pull request that brought it.
    pub pull: Option<PullNumber>,
}

/// How much of a pipeline's window was listed.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Extent {
    Complete,
    /// The window holds more runs than GitHub lists. The newest were taken.
    Truncated,
    /// Some runs could not be listed, and the base's may be among them.
    Failed,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct OtherPull {
    pub number: PullNumber,
    pub author: Option<String>,
    pub commits: BTreeSet<Sha>,
    pub files: Files,
    /// The base's commit that it was merged as.
    pub merged_as: Option<Sha>,
    /// Its runs that count as evidence: all, or for a fork only those of its merged head.
    pub runs: BTreeSet<RunKey>,
}

/// Where a ledger has seen each failure.
pub(crate) type LedgerRecords = BTreeMap<Fingerprint, Vec<Recorded>>;

/// A failure that the ledger holds.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Recorded {
    /// `None` for a report from another CI system.
    pub job_id: Option<JobId>,
    pub sha: Sha,
    pub branch: String,
    pub url: Option<String>,
    pub flip: Option<Flip>,
}

/// What shows that a failure was not the code's.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Flip {
    /// It passed in another attempt, or on the runner's own retry.
    SameCode,
    /// It passed on the default branch's commits before and after, and neither changed its files.
    BetweenPasses,
}

impl History {
    /// `None` for a pipeline whose runs have not been asked for.
    pub fn extent_of(&self, pipeline: &PipelineId) -> Option<Extent> {
        let (_, extent) = self.listings.iter().find(|(id, _)| id == pipeline)?;
        Some(*extent)
    }

    pub fn set_extent(&mut self, pipeline: &PipelineId, extent: Extent) {
        self.listings.retain(|(id, _)| id != pipeline);
        self.listings.push((pipeline.clone(), extent));
    }

    pub fn has_a_listing_that_is(&self, extent: Extent) -> bool {
        self.listings.iter().any(|(_, its)| *its == extent)
    }

    pub fn pull_of(&self, run: &Run) -> Option<&OtherPull> {
        self.pulls.iter().find(|pull| pull.runs.contains(&run.key))
    }

    /// Whether the run's log was written by code that a maintainer wrote or accepted.
    pub fn trusts(&self, run: &Run) -> bool {
        !run.is_from_a_fork() || self.merged_fork_runs.contains(&run.key)
    }

    /// Adds a run, unless it is known already.
    pub fn add_run(&mut self, run: Run) {
        if !self.runs.iter().any(|known| known.is(&run)) {
            self.runs.push(run);
        }
    }

    pub(super) fn sort(&mut self) {
        run::sort(&mut self.runs);
        run::sort(&mut self.older_runs);
        self.listings.sort_by(|(a, _), (b, _)| a.cmp(b));
        self.pulls.sort_by_key(|pull| pull.number);
        self.gaps.sort();
        self.gaps.dedup();
    }
}
