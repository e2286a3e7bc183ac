//! Collects what the verdict wants to know of the change: the repository's `layout`, and what the
//! `patches` hold. Neither is asked for unless it could change a verdict.

mod layout;
mod patches;

use std::collections::BTreeSet;

use futures::future::OptionFuture;
use futures::join;

use super::gap;
use crate::github::{GitHub, GitHubError, Repo};
use crate::snapshot::{Layout, Patches, PullNumber, Sha, Snapshot, Subject, SubjectKind};
use crate::verdict::{ChangeWanted, change_wanted};
use layout::Tree;
pub(super) use layout::{ListedTrees, SharedTree};

/// It holds no part of the snapshot, so that it can be answered beside other waves.
pub(super) struct ChangeQuestion {
    wanted: ChangeWanted,
    /// `None` for a commit whose change is not known.
    diff: Option<Diff>,
    head: Sha,
    files: Vec<String>,
    shared_tree: Option<SharedTree>,
}

/// Where the patches are.
#[derive(Debug)]
enum Diff {
    OfPull(PullNumber),
    Since(Sha),
}

/// What is `None` was not needed.
pub(super) struct FetchedChange {
    layout: Option<Result<Layout, GitHubError>>,
    patches: Option<Result<Patches, GitHubError>>,
    terms: BTreeSet<String>,
}

impl ChangeQuestion {
    pub fn of(snapshot: &Snapshot) -> Self {
        let subject = &snapshot.subject;
        Self {
            wanted: change_wanted(snapshot),
            diff: match &subject.kind {
                SubjectKind::PullRequest(pull) => Some(Diff::OfPull(pull.number)),
                SubjectKind::Commit(commit) => commit.changed_since.clone().map(Diff::Since),
            },
            head: subject.head.clone(),
            files: subject.files.paths.clone(),
            shared_tree: None,
        }
    }

    /// For a head that the pull request may have left behind, whose change starts at `base`.
    pub fn of_the_past(snapshot: &Snapshot, base: &Sha, shared_tree: Option<SharedTree>) -> Self {
        Self {
            diff: Some(Diff::Since(base.clone())),
            shared_tree,
            ..Self::of(snapshot)
        }
    }

    /// How many it usually takes.
    pub fn requests(&self) -> usize {
        usize::from(self.wanted.layout.is_some()) + usize::from(!self.wanted.terms.is_empty())
    }

    pub async fn fetch(&self, github: &GitHub, repo: &Repo) -> FetchedChange {
        let tests = self.wanted.layout.as_ref();
        let tree = Tree {
            head: &self.head,
            changed: &self.files,
            shared: self.shared_tree.as_ref(),
        };
        let layout = tests.map(|tests| layout::fetch(github, repo, tree, tests));
        let patches = (!self.wanted.terms.is_empty()).then(|| patches::fetch(github, repo, self));
        let (layout, patches) = join!(OptionFuture::from(layout), OptionFuture::from(patches));
        FetchedChange {
            layout,
            patches,
            terms: self.wanted.terms.clone(),
        }
    }
}

impl FetchedChange {
    pub fn add_to(self, subject: &mut Subject) {
        match self.layout {
            Some(Ok(layout)) => subject.layout = Some(layout),
            Some(Err(error)) => {
                let unread = gap("the repository's packages", &error, "contents: read");
                subject.gaps.push(unread);
            }
            None => {}
        }
        match self.patches {
            Some(Ok(patches)) => {
                subject
                    .patches
                    .unread_for
                    .retain(|term| !self.terms.contains(term));
                subject.patches.terms.extend(patches.terms);
                subject.patches.missing.extend(patches.missing);
            }
            Some(Err(error)) => {
                let unread = gap("the changed lines", &error, "pull-requests: read");
                subject.patches.unread_for.extend(self.terms);
                subject.gaps.push(unread);
            }
            None => {}
        }
    }
}
