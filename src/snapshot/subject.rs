//! What is judged: a change, and the runs that tested it.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Branch, PullNumber, Run, RunKey, Sha, run};
use crate::report::Gap;
use crate::text::is_same_file;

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

impl Files {
    /// The changed file that `logged` means.
    pub fn find(&self, logged: &str) -> Option<&str> {
        let mut paths = self.paths.iter().map(String::as_str);
        paths.find(|changed| is_same_file(changed, logged))
    }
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
