//! Ties runs to their pull requests. GitHub's own link is empty for forks and after a merge.

use std::collections::{BTreeMap, BTreeSet};

use crate::collect::{Remote, convert, gap};
use crate::github::queries::{Page, pulls};
use crate::github::{Batch, Replies, Ticket};
use crate::snapshot::{Branch, Origin, OtherPull, PullNumber, Run, RunKey, Sha, Snapshot};

/// For each run, the question that gives the pull requests that it may belong to.
pub(super) struct PullsAsked(BTreeMap<RunKey, Ticket<Page<pulls::OtherPull>>>);

impl PullsAsked {
    pub fn new(remote: &Remote, batch: &mut Batch, snapshot: &Snapshot, runs: &[&Run]) -> Self {
        let mut tickets = BTreeMap::new();
        for run in runs {
            let is_known =
                tickets.contains_key(&run.key) || snapshot.history.pull_of(run).is_some();
            if is_known || snapshot.origin_of(run) != Origin::Other {
                continue;
            }
            let section = match run.branch.as_ref().and_then(Branch::name_here) {
                Some(branch) => pulls::with_changes_from_branch(&remote.repo, branch),
                None => pulls::with_changes_of_commit(&remote.repo, &run.head_sha.0),
            };
            let ticket = batch.add(section.valid_while(remote.pulls_version.clone()));
            tickets.insert(run.key.clone(), ticket);
        }
        Self(tickets)
    }

    pub fn add_to(self, snapshot: &mut Snapshot, replies: &mut Replies) {
        for (key, ticket) in self.0 {
            match replies.take(ticket) {
                Ok(candidates) => add_pull(snapshot, key, candidates.nodes),
                Err(error) => {
                    let what = "the pull requests of some other runs";
                    let unread = gap(what, &error, "pull-requests: read");
                    snapshot.history.gaps.push(unread);
                }
            }
        }
    }
}

fn add_pull(snapshot: &mut Snapshot, key: RunKey, candidates: Vec<pulls::OtherPull>) {
    let Some(run) = snapshot.run(&key) else {
        return;
    };
    let Some(pull) = candidates.into_iter().find(|pull| is_pull_of(pull, run)) else {
        return;
    };
    let number = PullNumber(pull.head.number);
    if snapshot
        .subject
        .pull()
        .is_some_and(|own| own.number == number)
    {
        return;
    }
    let pulls = &mut snapshot.history.pulls;
    if let Some(known) = pulls.iter_mut().find(|known| known.number == number) {
        known.runs.insert(key);
        return;
    }
    let commits = pull.commits.nodes.into_iter();
    pulls.push(OtherPull {
        number,
        author: pull.head.author.map(|author| author.login),
        commits: commits.map(|node| Sha(node.commit.oid)).collect(),
        files: convert::files(pull.changes),
        merged_as: pull.merge_commit.map(|commit| Sha(commit.oid)),
        runs: BTreeSet::from([key]),
    });
}

/// Of a fork, only the head that was merged counts.
fn is_pull_of(pull: &pulls::OtherPull, run: &Run) -> bool {
    let (head, sha) = (&pull.head, &run.head_sha.0);
    if run.is_from_a_fork() {
        return head.state == "MERGED" && head.head_ref_oid == *sha;
    }
    let was_open = head.created_at <= run.created_at
        && head.closed_at.is_none_or(|closed| closed >= run.created_at);
    let holds_the_commit = pull.commits.nodes.iter().any(|its| its.commit.oid == *sha);
    !head.is_cross_repository && (holds_the_commit || was_open)
}
