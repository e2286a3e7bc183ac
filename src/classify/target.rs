//! From what the user named to its pull request.

use std::str::FromStr;

use crate::collect::{CollectError, reading};
use crate::github::queries::pulls::{self, PullHead};
use crate::github::{GitHub, GitHubError, Repo, actions};
use crate::repository::address::{self, RepoAddress};
use crate::repository::git;
use crate::snapshot::{PullNumber, RunId};
use crate::text::regex;

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Target {
    Pull(PullNumber),
    /// The pull request of the checked-out branch.
    Current,
    Run(RunId),
    /// The start of a head's SHA, in lower case.
    Commit(String),
}

/// A target as it was typed, which may name its repository too.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct NamedTarget {
    pub repo: Option<RepoAddress>,
    pub target: Target,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum TargetError {
    #[error("{0} has no workflow run {1}. Check the id; a job's will not do.")]
    NoRun(Repo, RunId),
    #[error(
        "{0} belongs to no pull request, so there is nothing to classify. Give a pull request's \
         number."
    )]
    NoPullFor(String),
    #[error(
        "`current` needs a checked-out branch, and there is none here. Give the pull request's \
         number."
    )]
    NoBranch,
    #[error("{0} has no pull request from the branch {1}. Open one, or give its number.")]
    NoPullFromBranch(Repo, String),
    #[error(transparent)]
    Read(#[from] CollectError),
}

impl FromStr for NamedTarget {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Self::parse(text.trim()).ok_or(
            "give a command, or a pull request as 1234, owner/name#1234, its URL, or `current`",
        )
    }
}

impl NamedTarget {
    fn parse(text: &str) -> Option<Self> {
        if text == "current" {
            return Some(Self {
                repo: None,
                target: Target::Current,
            });
        }
        let (repo, digits) = match text.split_once("/pull/") {
            Some((repo, rest)) => (Some(repo), rest.split(['/', '?', '#']).next()?),
            None => match text.split_once('#') {
                Some((repo, digits)) if !repo.is_empty() => (Some(repo), digits),
                _ => (None, text.trim_start_matches('#')),
            },
        };
        Some(Self {
            repo: repo.map(str::parse).transpose().ok()?,
            target: Target::Pull(PullNumber::new(digits.parse().ok()?)?),
        })
    }
}

impl Target {
    /// For `current`, says so if the commit that was `judged` is not the one that is checked out.
    pub fn note_on_the_checkout(&self, judged: &str) -> Option<String> {
        if *self != Self::Current {
            return None;
        }
        let local = git::head_commit().filter(|local| local != judged)?;
        Some(format!(
            "This is about {judged:.7}, the pull request's head, and the local commit is {local:.7}. \
             Push or pull, and classify again."
        ))
    }

    pub(super) async fn find(
        &self,
        github: &GitHub,
        repo: &Repo,
    ) -> Result<PullNumber, TargetError> {
        match self {
            Self::Pull(number) => Ok(*number),
            Self::Current => pull_of_checkout(github, repo).await,
            Self::Run(id) => pull_of_run(github, repo, *id).await,
            Self::Commit(sha) => pull_of_commit(github, repo, sha).await,
        }
    }
}

/// GitHub itself lists no pull request for a fork's run.
async fn pull_of_run(github: &GitHub, repo: &Repo, id: RunId) -> Result<PullNumber, TargetError> {
    let run = match github.run(repo, id.0).await {
        Err(GitHubError::NotFound) => return Err(TargetError::NoRun(repo.clone(), id)),
        other => other.map_err(reading("the workflow run"))?,
    };
    // A fork can give its branch any name, so only the event proves a queue.
    let number = if run.event == "merge_group" {
        run.head_branch.as_deref().and_then(pull_in_queue_branch)
    } else {
        let found = pull_from_branch_of(github, repo, &run).await;
        found.map_err(reading("the run's pull request"))?
    };
    number.ok_or_else(|| TargetError::NoPullFor(format!("Run {id}, of the event {},", run.event)))
}

fn pull_in_queue_branch(branch: &str) -> Option<PullNumber> {
    let found = regex!(r"/pr-(\d+)-[0-9a-f]+$").captures(branch)?;
    PullNumber::new(found[1].parse().ok()?)
}

async fn pull_from_branch_of(
    github: &GitHub,
    repo: &Repo,
    run: &actions::Run,
) -> Result<Option<PullNumber>, GitHubError> {
    let from = run.head_repository.as_ref();
    let owner = from.and_then(|from| from.full_name.split('/').next());
    let (Some(owner), Some(branch)) = (owner, &run.head_branch) else {
        return Ok(None);
    };
    let candidates = github.pulls_from(repo, owner, branch).await?;
    // The branch may have moved on since a pull request's run. A push to it is the pull request's
    // only at its head.
    let likeliest = candidates
        .iter()
        .filter(|pull| pull.head.sha == run.head_sha || run.event.starts_with("pull_request"))
        .min_by_key(|pull| (pull.head.sha != run.head_sha, pull.state != "open"));
    Ok(likeliest.map(|pull| PullNumber(pull.number)))
}

async fn pull_of_commit(
    github: &GitHub,
    repo: &Repo,
    sha: &str,
) -> Result<PullNumber, TargetError> {
    // GitHub's own lookup by commit misses a fork's.
    let mut cursor = None::<String>;
    loop {
        let open = github.ask(pulls::open(repo, cursor.as_deref())).await;
        let open = open.map_err(reading("the open pull requests"))?;
        let sha_in_lower_case = sha.to_lowercase();
        let mut pulls = open.nodes.iter();
        if let Some(pull) = pulls.find(|pull| pull.head_ref_oid.starts_with(&sha_in_lower_case)) {
            return Ok(PullNumber(pull.number));
        }
        cursor = open.next();
        if cursor.is_none() {
            return Err(TargetError::NoPullFor(format!("Commit {sha}, as a head,")));
        }
    }
}

/// An open pull request comes before a closed one.
async fn pull_of_checkout(github: &GitHub, repo: &Repo) -> Result<PullNumber, TargetError> {
    let local = git::branch().ok_or(TargetError::NoBranch)?;
    if let Some(number) = pull_tracked_by(&local) {
        return Ok(number);
    }
    // A new branch often tracks the one that it started from, so the name that it is pushed under
    // is asked for, and not the tracked one.
    let mut names = vec![local.clone()];
    names.extend(git::pushed_branch());
    names.dedup();
    let remotes = address::remotes();
    for name in names {
        let candidates = github.ask(pulls::from_branch(repo, &name)).await;
        let candidates = candidates.map_err(reading("the branch's pull requests"))?;
        let ours = candidates.nodes.iter().filter(|its| is_ours(its, &remotes));
        if let Some(pull) = ours.min_by_key(|pull| pull.state != "OPEN") {
            return Ok(PullNumber(pull.number));
        }
    }
    Err(TargetError::NoPullFromBranch(repo.clone(), local))
}

/// `gh pr checkout` has a fork's branch track the pull request's own ref.
fn pull_tracked_by(branch: &str) -> Option<PullNumber> {
    let tracked = git::tracked_ref(branch)?;
    let digits = tracked.strip_prefix("refs/pull/")?.strip_suffix("/head")?;
    PullNumber::new(digits.parse().ok()?)
}

/// Many forks have a branch called `main` or `patch-1`, so the fork must be one of our remotes.
fn is_ours(pull: &PullHead, remotes: &[RepoAddress]) -> bool {
    let from = pull.head_repository.as_ref();
    let fork = from.and_then(|from| Repo::parse(&from.name_with_owner));
    !pull.is_cross_repository || fork.is_some_and(|fork| remotes.iter().any(|its| its.is(&fork)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_pull_request_is_understood() {
        for text in [
            "12",
            "#12",
            "acme/shop#12",
            "https://github.com/acme/shop/pull/12/files?w=1",
            "github.com/acme/shop/pull/12#top",
        ] {
            let NamedTarget { repo, target } = text.parse().unwrap();
            assert_eq!(target, Target::Pull(PullNumber(12)), "{text}");
            assert!(
                repo.is_none_or(|it| it.to_string() == "acme/shop"),
                "{text}"
            );
        }
    }

    #[test]
    fn what_names_no_pull_request_is_refused() {
        let issue = "https://github.com/acme/shop/issues/12";
        for text in ["", "0", "-3", "twelve", "99999999999", "acme#12", issue] {
            assert!(text.parse::<NamedTarget>().is_err(), "{text}");
        }
    }
}
