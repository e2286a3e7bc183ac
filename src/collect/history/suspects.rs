//! The commits at the start of each breakage, and which of them change the files that it names.

use std::collections::BTreeSet;

use crate::collect::{Remote, convert, gap};
use crate::github::Batch;
use crate::github::queries::Oid;
use crate::github::queries::commits::{self, WithPulls};
use crate::snapshot::{Sha, Snapshot};
use crate::verdict::{CulpritWanted, culprits_wanted};

/// Nearly always the first is enough. The second is for a nightly run.
const COMMITS_ASKED_FOR: [usize; 2] = [10, 100];

pub(super) async fn read(
    remote: &Remote<'_>,
    snapshot: &mut Snapshot,
    mut wanted: Vec<CulpritWanted>,
) {
    let mut files = BTreeSet::new();
    for culprit in &wanted {
        if let Some(red) = &culprit.suspects_up_to {
            files.extend(culprit.files.iter().map(|file| (red.clone(), file.clone())));
        }
    }
    for count in COMMITS_ASKED_FOR {
        let reds: BTreeSet<Sha> = wanted
            .into_iter()
            .filter_map(|its| its.suspects_up_to)
            .collect();
        if reds.is_empty() {
            return;
        }
        read_once(remote, snapshot, &reds, count, std::mem::take(&mut files)).await;
        wanted = culprits_wanted(snapshot);
    }
}

async fn read_once(
    remote: &Remote<'_>,
    snapshot: &mut Snapshot,
    reds: &BTreeSet<Sha>,
    count: usize,
    files: BTreeSet<(Sha, String)>,
) {
    let (repo, version) = (&remote.repo, &remote.pulls_version);
    let mut batch = Batch::default();
    let (mut ancestries, mut changes) = (Vec::new(), Vec::new());
    for red in reds {
        let section = commits::ancestry(repo, &red.0, count);
        ancestries.push(batch.add(section.valid_while(version.clone())));
    }
    for (red, file) in files {
        let section = commits::changes_of(repo, &red.0, &file);
        changes.push((file, batch.add(section.valid_while(version.clone()))));
    }
    let mut replies = remote.github.send(batch).await;

    let history = &mut snapshot.history;
    for ticket in ancestries {
        match replies.take(ticket) {
            Ok(page) => history
                .commits
                .extend(page.nodes.into_iter().map(convert::known_commit)),
            Err(error) => {
                let what = "the commits that may have broken the branch";
                history.gaps.push(gap(what, &error, "contents: read"));
            }
        }
    }
    for (file, ticket) in changes {
        // Without an answer the suspects are only in another order.
        if let Ok(page) = replies.take(ticket) {
            let shas = page.nodes.into_iter().flat_map(with_its_merge);
            history.changers.entry(file).or_default().extend(shas);
        }
    }
}

/// A file's history has the commit that changed it, and the branch has the merge that brought that.
fn with_its_merge(change: WithPulls<Oid>) -> Vec<Sha> {
    let pulls = change
        .associated_pull_requests
        .into_iter()
        .flat_map(|page| page.nodes);
    let merges = pulls
        .filter(|pull| pull.merged)
        .filter_map(|pull| pull.merge_commit);
    merges
        .chain([change.commit])
        .map(|its| Sha(its.oid))
        .collect()
}
