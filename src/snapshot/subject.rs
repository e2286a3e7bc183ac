//! What is judged: a change, and the runs that tested it.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Branch, Event, Layout, Patches, PullNumber, Run, RunKey, Sha, run};
use crate::report::Gap;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Subject {
    pub kind: SubjectKind,
    pub author: Option<String>,
    pub head: Sha,
    /// A pull request's own branch.
    pub branch: Option<Branch>,
    /// The branch that a pull request is for, or that a commit is on.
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
    Commit(Commit),
}

/// A commit that is judged by itself. Its base is its first parent.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Commit {
    pub title: String,
    pub url: Option<String>,
    /// It was asked for as the state of its branch.
    pub stands_for_its_branch: bool,
    /// Its runs that are not among its checks.
    pub left_out: BTreeSet<RunKey>,
    /// Where its `files` start from. That is further back than its parent if a failing job did not
    /// pass there.
    pub changed_since: Option<Sha>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct PullRequest {
    pub number: PullNumber,
    #[serde(default)]
    pub title: String,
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

    pub fn pull(&self) -> Option<&PullRequest> {
        match &self.kind {
            SubjectKind::PullRequest(pull) => Some(pull),
            SubjectKind::Commit(_) => None,
        }
    }

    pub fn commit(&self) -> Option<&Commit> {
        match &self.kind {
            SubjectKind::PullRequest(_) => None,
            SubjectKind::Commit(commit) => Some(commit),
        }
    }

    pub fn is_a_commit(&self) -> bool {
        self.commit().is_some()
    }

    pub fn is_a_branch(&self) -> bool {
        self.commit().is_some_and(|its| its.stands_for_its_branch)
    }

    pub fn is_closed(&self) -> bool {
        self.pull().is_some_and(|its| its.is_closed)
    }

    /// "pull request" or "commit".
    pub fn noun(&self) -> &'static str {
        match self.kind {
            SubjectKind::PullRequest(_) => "pull request",
            SubjectKind::Commit(_) => "commit",
        }
    }

    /// What its `files` were changed by, as a sentence has it.
    pub fn maker_of_the_change(&self) -> String {
        match self.commit().and_then(|its| its.changed_since.as_ref()) {
            Some(since) if Some(since) != self.branched_from.as_ref() => {
                format!("a commit since {since:.7}")
            }
            _ => format!("the {}", self.noun()),
        }
    }

    /// Whether `run` can pass or block it. On a pull request, one that was started by hand or by a
    /// schedule cannot.
    pub fn counts(&self, run: &Run) -> bool {
        match &self.kind {
            SubjectKind::PullRequest(_) => run.event().is_none_or(Event::counts_for_a_pull),
            SubjectKind::Commit(commit) => !commit.left_out.contains(&run.key),
        }
    }

    pub fn merge_needs(&self) -> Option<&MergeNeeds> {
        self.pull()?.merge.as_ref()
    }

    pub fn merge_needs_mut(&mut self) -> Option<&mut MergeNeeds> {
        match &mut self.kind {
            SubjectKind::PullRequest(pull) => pull.merge.as_mut(),
            SubjectKind::Commit(_) => None,
        }
    }

    pub fn has_a_conflict(&self) -> bool {
        self.merge_needs()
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
