//! The flaky list as it was. Today's names the very tests that went on to flake.

use jiff::Timestamp;

use crate::collect::gap;
use crate::github::queries::past::{self, Edit};
use crate::github::queries::pulls;
use crate::github::{Batch, GitHub, GitHubError, Repo};
use crate::report::Gap;
use crate::repository::flaky_list::{FlakyList, PATH};
use crate::repository::settings::Settings;
use crate::snapshot::Archive;

const MAX_EDITS: usize = 50;

/// Gives the gap that is left. Where no list is known, none is used, which clears less.
pub(super) async fn add(
    github: &GitHub,
    settings: &Settings,
    archive: &mut Archive,
    since: Timestamp,
) -> Option<Gap> {
    if settings.flaky_list.as_ref().is_ok_and(String::is_empty) {
        return None;
    }
    let what = format!("{PATH} as it was");
    match versions(github, &settings.repo, since).await {
        Ok((lists, is_all)) => {
            archive.flaky_lists = lists;
            let why =
                "not all of its history is known, and no list was used before the part that is";
            (!is_all).then(|| Gap::new(what, why))
        }
        Err(error) => Some(gap(what, &error, "contents: read")),
    }
}

/// Oldest first, and whether that is all that were in force from `since` on.
async fn versions(
    github: &GitHub,
    repo: &Repo,
    since: Timestamp,
) -> Result<(Vec<(Timestamp, FlakyList)>, bool), GitHubError> {
    let edits = github
        .ask(past::edits_of(repo, "HEAD", PATH, MAX_EDITS))
        .await?
        .nodes;
    let mut is_all = (1..MAX_EDITS).contains(&edits.len());
    let (mut batch, mut tickets) = (Batch::default(), Vec::new());
    for edit in &edits {
        tickets.push((
            landed_at(edit),
            batch.add(pulls::file_at(repo, &edit.oid, PATH)),
        ));
        if landed_at(edit) <= since {
            is_all = true;
            break;
        }
    }
    let mut replies = github.send(batch).await;
    let mut lists = Vec::new();
    for (time, ticket) in tickets.into_iter().rev() {
        let text = replies.take(ticket)?.and_then(|file| file.text);
        lists.push((time, FlakyList::parse(&text.unwrap_or_default())));
    }
    lists.sort_by_key(|(time, _)| *time);
    Ok((lists, is_all))
}

/// A commit can be much older than the merge that brought it.
fn landed_at(edit: &Edit) -> Timestamp {
    let pulls = edit
        .associated_pull_requests
        .iter()
        .flat_map(|page| &page.nodes);
    let merged_at = pulls.filter_map(|pull| pull.merged_at).min();
    merged_at.map_or(edit.committed_date, |time| time.max(edit.committed_date))
}
