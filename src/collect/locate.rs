//! From a workflow run or a commit to its pull request. GitHub itself lists none for a fork's.

use super::{CollectError, reading};
use crate::github::queries::pulls;
use crate::github::{GitHub, GitHubError, Repo};
use crate::text::regex;

pub(crate) async fn pull_of_run(
    github: &GitHub,
    repo: &Repo,
    id: u64,
) -> Result<u64, CollectError> {
    let run = match github.run(repo, id).await {
        Err(GitHubError::NotFound) => return Err(CollectError::NoRun(repo.clone(), id)),
        other => other.map_err(reading("the workflow run"))?,
    };
    let none = || CollectError::NoPullFor(format!("Run {id}, of the event {},", run.event));
    let branch = run.head_branch.as_deref().ok_or_else(none)?;
    // A fork can give its branch any name, so only the event proves a queue.
    if run.event == "merge_group" {
        return regex!(r"/pr-(\d+)-[0-9a-f]+$")
            .captures(branch)
            .and_then(|found| found[1].parse().ok())
            .ok_or_else(none);
    }
    let (owner, _) = run
        .head_repository
        .as_ref()
        .and_then(|from| from.full_name.split_once('/'))
        .ok_or_else(none)?;
    let candidates = github
        .pulls_from(repo, owner, branch)
        .await
        .map_err(reading("the run's pull request"))?;
    // The branch may have moved on since a pull request's run. A push to it is the pull request's only at its head.
    let possible = candidates
        .iter()
        .filter(|pull| pull.head.sha == run.head_sha || run.event.starts_with("pull_request"));
    possible
        .min_by_key(|pull| (pull.head.sha != run.head_sha, pull.state != "open"))
        .map(|pull| pull.number)
        .ok_or_else(none)
}

pub(crate) async fn pull_of_commit(
    github: &GitHub,
    repo: &Repo,
    sha: &str,
) -> Result<u64, CollectError> {
    let open = github
        .ask(pulls::recently_updated(repo))
        .await
        .map_err(reading("the open pull requests"))?;
    let found = open
        .nodes
        .iter()
        .find(|pull| pull.head_ref_oid.starts_with(sha));
    found
        .map(|pull| pull.number)
        .ok_or_else(|| CollectError::NoPullFor(format!("Commit {sha}, as a head,")))
}
