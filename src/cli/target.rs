//! Which repository and which pull request the user means.

use super::{CliError, CliResult};
use crate::collect::reading;
use crate::github::queries::pulls;
use crate::github::{GitHub, Repo};
use crate::repository::address::{self, RepoAddress};
use crate::repository::git;

/// `<PR>` as it was typed.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct PullArgument {
    pub repo: Option<RepoAddress>,
    /// `None` for the checked-out branch's.
    pub number: Option<u64>,
}

#[derive(clap::Args)]
pub(super) struct RepoOption {
    /// The repository [default: GH_REPO, GITHUB_REPOSITORY, then the git remotes]
    #[arg(id = "repo", long, short = 'R', value_name = "OWNER/NAME")]
    pub named: Option<RepoAddress>,
}

pub(super) fn parse_pull(text: &str) -> Result<PullArgument, String> {
    // GraphQL's integers have 32 bits.
    let number = |digits: &str| {
        digits
            .parse::<i32>()
            .ok()
            .and_then(|number| u64::try_from(number).ok())
            .filter(|number| *number > 0)
    };
    let with_number = |repo, digits| {
        Some(PullArgument {
            repo,
            number: Some(number(digits)?),
        })
    };
    let text = text.trim();
    let parsed = if text == "current" {
        Some(PullArgument {
            repo: None,
            number: None,
        })
    } else if let Some((repo, rest)) = text.split_once("/pull/") {
        repo.parse::<RepoAddress>()
            .ok()
            .and_then(|repo| with_number(Some(repo), rest.split(['/', '?', '#']).next()?))
    } else if let Some((repo, digits)) = text.split_once('#').filter(|(repo, _)| !repo.is_empty()) {
        repo.parse::<RepoAddress>()
            .ok()
            .and_then(|repo| with_number(Some(repo), digits))
    } else {
        with_number(None, text.trim_start_matches('#'))
    };
    parsed.ok_or_else(|| {
        "give a command, or a pull request as 1234, owner/name#1234, its URL, or `current`"
            .to_owned()
    })
}

/// The pull request of the checked-out branch: an open one before a closed one.
pub(super) async fn current_pull(github: &GitHub, repo: &Repo) -> CliResult<u64> {
    let local = git::branch();
    let local = local.ok_or_else(|| {
        CliError::new("`current` needs a checked-out branch, and there is none here. Give the pull request's number.")
    })?;
    let tracked = git::tracked_ref(&local).unwrap_or_default();
    // `gh pr checkout` leaves this for a fork's branch.
    if let Some(number) = tracked
        .strip_prefix("refs/pull/")
        .and_then(|rest| rest.strip_suffix("/head")?.parse().ok())
    {
        return Ok(number);
    }
    // Many forks have a branch called `main` or `patch-1`, so the branch must be in a repository that we push to.
    let remotes: Vec<String> = address::remotes().iter().map(ToString::to_string).collect();
    let is_ours = |pull: &pulls::PullHead| {
        let from = pull
            .head_repository
            .as_ref()
            .map(|from| from.name_with_owner.as_str())
            .unwrap_or_default();
        !pull.is_cross_repository
            || remotes
                .iter()
                .any(|remote| remote.eq_ignore_ascii_case(from))
    };
    // A new branch often tracks the branch that it started from, whose own pull requests are not ours.
    let pushed_as = git::pushed_branch();
    for branch in std::iter::once(&local).chain(pushed_as.iter().filter(|pushed| **pushed != local))
    {
        let candidates = github
            .ask(pulls::from_branch(repo, branch))
            .await
            .map_err(reading("the branch's pull requests"))?;
        if let Some(pull) = candidates
            .nodes
            .into_iter()
            .filter(is_ours)
            .min_by_key(|pull| pull.state != "OPEN")
        {
            return Ok(pull.number);
        }
    }
    Err(CliError::new(format!(
        "{repo} has no pull request from the branch {local}. Open one, or give its number."
    )))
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
            let pull = parse_pull(text).unwrap();
            assert_eq!(pull.number, Some(12), "{text}");
            assert!(
                pull.repo
                    .is_none_or(|named| named.to_string() == "acme/shop"),
                "{text}"
            );
        }
        for bad in [
            "",
            "0",
            "-3",
            "twelve",
            "99999999999",
            "acme#12",
            "https://github.com/acme/shop/issues/12",
        ] {
            assert!(parse_pull(bad).is_err(), "{bad}");
        }
    }
}
