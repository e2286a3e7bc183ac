//! What is judged: a change, and the runs that tested it.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Branch, Layout, Patches, PullNumber, Run, RunKey, Sha, run};
use crate::report::Gap;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Subject {
    pub kind: SubjectKind,
    pub author: Option<String>,
    pub head: Sha,
    /// The branch whose head it is.
    pub branch: Option<Branch>,
    pub base_branch: String,
    /// The base's commit that the change started from, which is what a `push` run tests.
    pub branched_from: Option<Sha>,
    /// The change's own commits.
    pub commits: BTreeSet<Sha>,
    pub files: Files,
    /// `None` where it was not needed, or could not be read.
    #[serde(default)]
    pub layout: Option<Layout>,
    #[serde(default)]
    pub patches: Patches,
    /// The head's last turn in the merge queue, if it failed.
    pub queue_turn: Option<QueueTurn>,
    /// The runs of the head and of that turn.
    pub runs: Vec<Run>,
    /// For each run whose tested base has no run in the window: that commit and its nearest
    /// ancestors, newest first.
    pub lineages: BTreeMap<RunKey, Vec<Sha>>,
    /// Some of the head's checks could not be listed, so it cannot be called green.
    pub checks_unseen: bool,
    /// The runs of earlier pushes could not be listed, so a failure may have repeated unseen.
    pub pushes_unseen: bool,
    pub gaps: Vec<Gap>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum SubjectKind {
    PullRequest(PullRequest),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct PullRequest {
    pub number: PullNumber,
    pub url: Option<String>,
    pub opened_at: Timestamp,
    /// It was closed or merged.
    #[serde(default)]
    pub is_closed: bool,
    /// `None` where it was not recorded, and for a closed pull request, which will not be merged.
    #[serde(default)]
    pub merge: Option<MergeNeeds>,
}

/// What stands between an open pull request and its merge, apart from its checks' results.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct MergeNeeds {
    /// `None` until GitHub has worked it out.
    pub has_a_conflict: Option<bool>,
    /// The names of the checks that the base branch requires.
    pub required: BTreeSet<String>,
    /// Why there may be more of those.
    pub required_unseen: Option<String>,
}

/// The merge queue put the head on top of `base`, and tested the result as `commit`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct QueueTurn {
    pub commit: Sha,
    pub base: Sha,
}

/// The files that a change edits.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Files {
    pub paths: Vec<String>,
    /// `paths` holds every one.
    pub complete: bool,
}

impl Subject {
    /// A subject of which nothing more is known yet.
    pub fn new(kind: SubjectKind, head: Sha, base_branch: String) -> Self {
        Self {
            kind,
            author: None,
            head,
            branch: None,
            base_branch,
            branched_from: None,
            commits: BTreeSet::new(),
            files: Files::default(),
            layout: None,
            patches: Patches::default(),
            queue_turn: None,
            runs: Vec::new(),
            lineages: BTreeMap::new(),
            checks_unseen: false,
            pushes_unseen: false,
            gaps: Vec::new(),
        }
    }

    pub fn pull(&self) -> &PullRequest {
        let SubjectKind::PullRequest(pull) = &self.kind;
        pull
    }

    pub fn merge_needs_mut(&mut self) -> Option<&mut MergeNeeds> {
        let SubjectKind::PullRequest(pull) = &mut self.kind;
        pull.merge.as_mut()
    }

    pub fn has_a_conflict(&self) -> bool {
        self.pull()
            .merge
            .as_ref()
            .is_some_and(|its| its.has_a_conflict == Some(true))
    }

    /// The turn in the merge queue that tested `commit`.
    pub fn queue_turn_at(&self, commit: &Sha) -> Option<&QueueTurn> {
        let turn = self.queue_turn.as_ref()?;
        (turn.commit == *commit).then_some(turn)
    }

    /// Whether the runs of `commit` are the subject's checks.
    pub fn is_judged_at(&self, commit: &Sha) -> bool {
        *commit == self.head || self.queue_turn_at(commit).is_some()
    }

    /// Adds a run, unless it is known already.
    pub fn add_run(&mut self, run: Run) {
        if !self.runs.iter().any(|known| known.is(&run)) {
            self.runs.push(run);
        }
    }

    pub(super) fn sort(&mut self) {
        run::sort(&mut self.runs);
        self.files.paths.sort();
        self.gaps.sort();
        self.gaps.dedup();
    }
}
