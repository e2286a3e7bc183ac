//! Lists every job of many runs, in few queries.

use futures::future::try_join_all;

use super::{convert, version_of};
use crate::github::queries::checks;
use crate::github::{Batch, GitHub, GitHubError, Repo};
use crate::snapshot::Run;

/// One query's worth, which bounds the replies that are in memory.
pub(crate) const RUNS_AT_ONCE: usize = 125;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Answers {
    Cached,
    /// For a caller that keeps them itself.
    Uncached,
}

/// Gives each run its tries, and the state that goes with them. A run that was deleted, or has more
/// jobs than GitHub lists, is left without `listed.everything`.
pub(super) async fn list_all_tries(
    github: &GitHub,
    repo: &Repo,
    runs: &mut [&mut Run],
    answers: Answers,
) -> Result<(), GitHubError> {
    add_by_checks_api(github, runs, answers).await?;
    let unlisted = runs.iter_mut().filter(|run| !run.listed.everything);
    try_join_all(unlisted.map(|run| add_by_actions_api(github, repo, run))).await?;
    runs.iter_mut().for_each(|run| run.drop_copies());
    Ok(())
}

pub(super) async fn add_by_checks_api(
    github: &GitHub,
    runs: &mut [&mut Run],
    answers: Answers,
) -> Result<(), GitHubError> {
    let mut unfinished: Vec<(&mut Run, Option<String>)> =
        runs.iter_mut().map(|run| (&mut **run, None)).collect();
    while !unfinished.is_empty() {
        let (mut batch, mut tickets) = (Batch::default(), Vec::new());
        for (run, cursor) in std::mem::take(&mut unfinished) {
            let version = (answers == Answers::Cached)
                .then(|| version_of([&*run]))
                .flatten();
            let section = checks::all_jobs(&run.key.0, cursor.as_deref());
            tickets.push((batch.add(section.valid_while(version)), run));
        }
        let mut replies = github.send(batch).await;
        for (ticket, run) in tickets {
            let suite = match replies.take(ticket) {
                Ok(Some(suite)) => suite,
                Ok(None) | Err(GitHubError::Forbidden(_) | GitHubError::NotFound) => continue,
                Err(error) => return Err(error),
            };
            // A rerun may have begun since the run was listed.
            convert::set_state(run, &suite.state);
            let next = suite.check_runs.next();
            // An approval is an attempt without jobs, and two jobs of one name are then no rerun.
            let ran_only_once = suite.latest.total_count == suite.check_runs.total_count;
            for check in suite.check_runs.nodes {
                run.jobs.push(match ran_only_once {
                    true => convert::job_of_latest_check(check, run),
                    false => convert::job_of_check(check, run),
                });
            }
            match next {
                Some(cursor) => unfinished.push((run, Some(cursor))),
                None => run.listed.everything = true,
            }
        }
    }
    Ok(())
}

/// For a token that may not read check runs.
async fn add_by_actions_api(
    github: &GitHub,
    repo: &Repo,
    run: &mut Run,
) -> Result<(), GitHubError> {
    run.jobs.clear();
    let Some(id) = run.id() else { return Ok(()) };
    let listed = match github.jobs(repo, id.0).await {
        Err(GitHubError::NotFound) => return Ok(()),
        other => other?,
    };
    if !listed.is_truncated {
        let latest = Some(run.attempt());
        let jobs = listed.items.into_iter().map(convert::job_of_listing);
        run.jobs = jobs.filter(|job| job.attempt <= latest).collect();
        run.listed.everything = true;
    }
    Ok(())
}
