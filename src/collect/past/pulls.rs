//! The pull requests that had a red run. A run does not name its pull request once that is merged,
//! or if it is a fork's, so they are matched by branch and time.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};

use crate::collect::convert;
use crate::github::queries::past::{self, PullContents, UpdatedPull};
use crate::github::{Batch, GitHub, GitHubError, Repo};
use crate::snapshot::{Branch, Files, PastPull, PullNumber, Run, Sha};

/// A run can start well after the push that updated its pull request.
const LONGEST_DELAY: SignedDuration = SignedDuration::from_hours(24);

pub(super) async fn with_failures(
    github: &GitHub,
    repo: &Repo,
    runs: &[Run],
    since: Timestamp,
) -> Result<Vec<PastPull>, GitHubError> {
    let mut red_runs: BTreeMap<&Branch, Vec<&Run>> = BTreeMap::new();
    for run in runs {
        if let (Some(branch), true) = (&run.branch, run.jobs.iter().any(|job| job.outcome.is_red()))
        {
            red_runs.entry(branch).or_default().push(run);
        }
    }
    if red_runs.is_empty() {
        return Ok(Vec::new());
    }
    let (mut batch, mut asked) = (Batch::default(), BTreeMap::new());
    for listed in updated_since(github, repo, since - LONGEST_DELAY).await? {
        let pull = without_contents(&listed, repo);
        let mut on_its_branch = red_runs.get(&pull.branch).into_iter().flatten();
        if on_its_branch.any(|run| pull.has(run)) && !asked.contains_key(&pull.number) {
            let version = format!("{} {}", pull.head, listed.updated_at);
            let section = past::contents_of_pull(repo, pull.number.0).valid_while(Some(version));
            asked.insert(pull.number, (pull, batch.add(section)));
        }
    }
    let mut replies = github.send(batch).await;
    let asked = asked.into_values();
    asked
        .map(|(pull, ticket)| Ok(with_contents(pull, replies.take(ticket)?)))
        .collect()
}

async fn updated_since(
    github: &GitHub,
    repo: &Repo,
    since: Timestamp,
) -> Result<Vec<UpdatedPull>, GitHubError> {
    let (mut pulls, mut cursor) = (Vec::new(), None::<String>);
    loop {
        let page = github
            .ask(past::updated_pulls(repo, cursor.as_deref()))
            .await?;
        cursor = page.next();
        pulls.extend(page.nodes);
        if cursor.is_none() || pulls.last().is_none_or(|pull| pull.updated_at < since) {
            return Ok(pulls);
        }
    }
}

fn without_contents(listed: &UpdatedPull, repo: &Repo) -> PastPull {
    let head = &listed.head;
    PastPull {
        number: PullNumber(head.number),
        author: head.author.as_ref().map(|author| author.login.clone()),
        branch: convert::branch_of_pull(head, repo),
        base_branch: head.base_ref_name.clone(),
        base: Sha(listed.base_ref_oid.clone()),
        opened_at: head.created_at,
        closed_at: head.closed_at,
        merged_as: listed.merge_commit.as_ref().map(|its| Sha(its.oid.clone())),
        head: Sha(head.head_ref_oid.clone()),
        commits: Vec::new(),
        branched_from: None,
        files: Files::default(),
    }
}

fn with_contents(pull: PastPull, contents: PullContents) -> PastPull {
    let first = contents.first.nodes.first();
    let parent = first.and_then(|first| first.commit.parents.nodes.first());
    let commits = contents.commits.nodes.into_iter();
    PastPull {
        branched_from: parent.map(|parent| Sha(parent.oid.clone())),
        commits: commits.map(|node| Sha(node.commit.oid)).collect(),
        files: convert::files(contents.changes),
        ..pull
    }
}
