//! Everything that was seen of a pull request, as plain data. A verdict depends on nothing else.
//!
//! Users save snapshots, so a new field needs a default.

mod base;
pub(crate) mod builder;
mod run;

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::extract::Fingerprint;
use crate::report::Gap;
use crate::repository::config::Config;
use crate::repository::flaky_list::FlakyList;
pub(crate) use base::{BaseCommit, BaseHistory, TestedBase};
pub(crate) use run::{Annotation, Job, Log, Origin, Outcome, Run, Source, Workflow, same_family};

pub(crate) const SCHEMA_VERSION: u32 = 1;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Snapshot {
    pub schema_version: u32,
    /// `owner/name`.
    pub repo: String,
    /// `None` for github.com.
    pub host: Option<String>,
    pub window_days: u32,
    pub deep: bool,
    pub config: Config,
    pub pull: Pull,
    pub runs: Vec<Run>,
    /// How much of each failing workflow's window was listed, by the workflow's id.
    pub listings: BTreeMap<u64, Listing>,
    /// The other pull requests whose failures were read.
    pub others: Vec<OtherPull>,
    /// For each run whose tested base has no run in the window: that commit and its nearest ancestors.
    pub lineages: BTreeMap<String, Vec<String>>,
    /// Some of the head's checks could not be listed, so it cannot be called green.
    pub checks_unseen: bool,
    /// The runs of earlier pushes could not be listed, so a failure may have repeated unseen.
    pub pushes_unseen: bool,
    /// The keys of forks' runs on a head that was merged. A fork chooses its own log text, so no others are evidence.
    pub merged_fork_runs: BTreeSet<String>,
    /// From the default branch.
    #[serde(default)]
    pub flaky_list: FlakyList,
    /// Where the ledger has seen the pull request's failures, on other changes.
    #[serde(default)]
    pub recorded: BTreeMap<Fingerprint, Vec<Recorded>>,
    pub gaps: Vec<Gap>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Pull {
    pub number: u64,
    pub url: Option<String>,
    pub author: Option<String>,
    pub head_sha: String,
    /// `None` for a fork's.
    #[serde(default)]
    pub branch: Option<String>,
    pub base_branch: String,
    /// The base's commit that the branch started from, which is what a `push` run tests.
    pub branched_from: Option<String>,
    pub commits: BTreeSet<String>,
    pub files: Files,
    /// Whether the caller may rerun jobs, where GitHub says.
    pub may_rerun: Option<bool>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Files {
    pub paths: Vec<String>,
    /// `paths` holds every changed file.
    pub complete: bool,
}

impl Files {
    /// The changed file that `logged` means.
    pub fn find(&self, logged: &str) -> Option<&str> {
        self.paths
            .iter()
            .map(String::as_str)
            .find(|changed| crate::text::is_same_file(changed, logged))
    }
}

/// A failure that the ledger holds.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Recorded {
    pub job_id: u64,
    pub sha: String,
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

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct OtherPull {
    pub number: u64,
    pub author: Option<String>,
    pub commits: BTreeSet<String>,
    pub files: Files,
    /// The base's commit that it was merged as.
    pub merged_as: Option<String>,
    /// The keys of its runs that count as evidence: all, or for a fork only those of its merged head.
    pub runs: BTreeSet<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Listing {
    Complete,
    /// The window holds more runs than GitHub lists. The newest were taken.
    Truncated,
    /// Some runs could not be listed, and the base's may be among them.
    Failed,
}

impl Snapshot {
    /// The runs of one workflow, wherever they ran.
    pub fn runs_of(&self, workflow: u64) -> impl Iterator<Item = &Run> {
        self.runs
            .iter()
            .filter(move |run| run.workflow().is_some_and(|its| its.id == workflow))
    }

    pub fn pull_of(&self, run: &Run) -> Option<&OtherPull> {
        self.others.iter().find(|pull| pull.runs.contains(&run.key))
    }

    /// Takes from the ledger what bears on the failures that have been read. Our own commits and branch are no evidence.
    pub fn consult_ledger(&mut self, ledger: &BTreeMap<Fingerprint, Vec<Recorded>>) {
        let own: Vec<&Run> = self.runs.iter().filter(|run| run.origin.is_own()).collect();
        let is_elsewhere = |record: &&Recorded| {
            !self.pull.commits.contains(&record.sha)
                && own.iter().all(|run| run.head_sha != record.sha)
                && Some(&record.branch) != self.pull.branch.as_ref()
        };
        let tests = own
            .iter()
            .flat_map(|run| &run.jobs)
            .filter_map(Job::findings)
            .flat_map(|findings| &findings.tests);
        let known = tests.filter_map(|test| ledger.get_key_value(test.fingerprint.as_ref()?));
        let elsewhere = known.map(|(fingerprint, records)| {
            (
                fingerprint.clone(),
                records
                    .iter()
                    .filter(is_elsewhere)
                    .cloned()
                    .collect::<Vec<_>>(),
            )
        });
        let found: Vec<_> = elsewhere
            .filter(|(_, records)| !records.is_empty())
            .collect();
        self.recorded.extend(found);
    }

    pub fn run_mut(&mut self, key: &str) -> Option<&mut Run> {
        self.runs.iter_mut().find(|run| run.key == key)
    }

    /// Puts every list in one order, so that the order of replies leaves no trace.
    pub fn sort(&mut self) {
        self.runs.sort_by(|a, b| a.order().cmp(&b.order()));
        for run in &mut self.runs {
            run.jobs.sort_by(|a, b| a.order().cmp(&b.order()));
        }
        self.others.sort_by_key(|pull| pull.number);
        self.pull.files.paths.sort();
        self.gaps.sort();
        self.gaps.dedup();
    }
}

/// A time that sorts before every real one.
fn or_earliest(time: Option<Timestamp>) -> Timestamp {
    time.unwrap_or(Timestamp::MIN)
}

#[cfg(test)]
mod tests {
    use super::Files;

    #[test]
    fn a_logged_path_matches_on_whole_components() {
        let files = Files {
            paths: vec!["web/src/cart.ts".into()],
            complete: true,
        };
        for logged in ["src/cart.ts", "/app/web/src/cart.ts", "../src/cart.ts"] {
            assert_eq!(files.find(logged), Some("web/src/cart.ts"));
        }
        assert_eq!(files.find("art.ts"), None);
        assert_eq!(files.find("api/src/cart.ts"), None);
    }
}
