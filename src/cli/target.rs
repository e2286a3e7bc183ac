//! Which repository and which pull request the user means.

use std::process::{Command, Stdio};

use url::Url;

use super::{CliError, CliResult};
use crate::collect::reading;
use crate::github::queries::pulls;
use crate::github::{GitHub, Host, Repo};

/// `<PR>` as it was typed.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct PullArgument {
    pub repo: Option<RepoArgument>,
    /// `None` for the checked-out branch's.
    pub number: Option<u64>,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) struct RepoArgument {
    host: Option<String>,
    repo: Repo,
}

#[derive(clap::Args)]
pub(super) struct RepoOption {
    /// The repository [default: GH_REPO, GITHUB_REPOSITORY, then the git remotes]
    #[arg(id = "repo", long, short = 'R', value_name = "OWNER/NAME", value_parser = parse_repo)]
    pub named: Option<RepoArgument>,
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
        parse_repo(repo)
            .ok()
            .and_then(|repo| with_number(Some(repo), rest.split(['/', '?', '#']).next()?))
    } else if let Some((repo, digits)) = text.split_once('#').filter(|(repo, _)| !repo.is_empty()) {
        parse_repo(repo)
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

/// `owner/name`, `host/owner/name`, or any address that git takes.
pub(super) fn parse_repo(text: &str) -> Result<RepoArgument, String> {
    let text = text.trim().trim_end_matches('/');
    let (host, path) = match (
        Url::parse(text).ok().filter(Url::has_host),
        text.split_once(':'),
    ) {
        (Some(url), _) => (
            url.host_str().map(str::to_owned),
            url.path().trim_start_matches('/').to_owned(),
        ),
        (None, Some((login, path))) => (
            login.rsplit('@').next().map(str::to_owned),
            path.trim_start_matches('/').to_owned(),
        ),
        (None, None) => match text.split_once('/').filter(|(_, path)| path.contains('/')) {
            Some((host, path)) => (Some(host.to_owned()), path.to_owned()),
            None => (None, text.to_owned()),
        },
    };
    let repo =
        Repo::parse(path.trim_end_matches(".git")).ok_or("give a repository as OWNER/NAME")?;
    Ok(RepoArgument { host, repo })
}

fn git(arguments: &[&str]) -> Option<String> {
    let output = Command::new("git")
        .args(arguments)
        .stdin(Stdio::null())
        .output()
        .ok()?;
    output
        .status
        .success()
        .then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

/// The top of the git working tree that we are in.
pub(super) fn working_tree() -> Option<std::path::PathBuf> {
    git(&["rev-parse", "--show-toplevel"]).map(Into::into)
}

/// The files that git tracks or would track, from the top.
pub(super) fn files_of_working_tree(top: &std::path::Path) -> Option<Vec<String>> {
    let listed = git(&[
        "-C",
        top.to_str()?,
        "ls-files",
        "-z",
        "--cached",
        "--others",
        "--exclude-standard",
    ])?;
    Some(listed.split_terminator('\0').map(str::to_owned).collect())
}

/// The host is left out where it is an alias from the SSH configuration, such as `github-work`.
fn remote(name: &str) -> Option<RepoArgument> {
    let mut remote = parse_repo(&git(&["remote", "get-url", "--", name])?).ok()?;
    let host = remote.host.take()?;
    remote.host = Some(host).filter(|host| host.contains('.') && !host.starts_with("github.com-"));
    Some(remote)
}

impl RepoArgument {
    pub fn is(&self, repo: &Repo) -> bool {
        self.repo
            .to_string()
            .eq_ignore_ascii_case(&repo.to_string())
    }
}

impl std::fmt::Display for RepoArgument {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.repo.fmt(formatter)
    }
}

/// The repository that was named, or that the environment names.
pub(super) fn stated_repo(named: Option<RepoArgument>) -> CliResult<Option<RepoArgument>> {
    let in_variable =
        |name: &str| {
            let value = std::env::var(name)
                .ok()
                .filter(|value| !value.trim().is_empty())?;
            Some(parse_repo(&value).map_err(|cure| {
                CliError::new(format!("{name} does not name a repository: {cure}."))
            }))
        };
    named
        .map(Ok)
        .or_else(|| in_variable("GH_REPO"))
        .or_else(|| in_variable("GITHUB_REPOSITORY"))
        .transpose()
}

/// The stated repository, or else the one that the git remotes name.
pub(super) fn find_repo(named: Option<RepoArgument>, host: &Host) -> CliResult<Repo> {
    let is_served = |found: &RepoArgument| found.host.as_ref().is_none_or(|name| host.serves(name));
    let in_remotes = || {
        let mut names: Vec<String> = git(&["remote"])?.lines().map(str::to_owned).collect();
        names.sort_by_key(|name| (name != "upstream", name != "origin"));
        names
            .iter()
            .filter_map(|name| remote(name))
            .min_by_key(|found| !is_served(found))
    };
    let found = stated_repo(named)?.or_else(in_remotes);
    let found = found.ok_or_else(|| {
        CliError::new(
            "No repository was named, and no git remote here names one. Pass --repo OWNER/NAME.",
        )
    })?;
    match &found.host {
        Some(other) if !is_served(&found) => Err(CliError::new(format!(
            "{} is on {other}, but the token is for {}. If that is a GitHub server, set GH_HOST={other} and a token for it.",
            found.repo,
            host.name()
        ))),
        _ => Ok(found.repo),
    }
}

/// The pull request of the checked-out branch: an open one before a closed one.
pub(super) async fn current_pull(github: &GitHub, repo: &Repo) -> CliResult<u64> {
    let local = git(&["symbolic-ref", "--quiet", "--short", "HEAD"]);
    let local = local.ok_or_else(|| {
        CliError::new("`current` needs a checked-out branch, and there is none here. Give the pull request's number.")
    })?;
    let tracked = git(&["config", &format!("branch.{local}.merge")]).unwrap_or_default();
    // `gh pr checkout` leaves this for a fork's branch.
    if let Some(number) = tracked
        .strip_prefix("refs/pull/")
        .and_then(|rest| rest.strip_suffix("/head")?.parse().ok())
    {
        return Ok(number);
    }
    // Many forks have a branch called `main` or `patch-1`, so the branch must be in a repository that we push to.
    let remotes: Vec<String> = git(&["remote"])
        .unwrap_or_default()
        .lines()
        .filter_map(remote)
        .map(|found| found.repo.to_string())
        .collect();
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
    let pushed_as = git(&["rev-parse", "--abbrev-ref", "@{push}"])
        .and_then(|pushed| Some(pushed.split_once('/')?.1.to_owned()));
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
                    .is_none_or(|named| named.repo.to_string() == "acme/shop"),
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

    #[test]
    fn every_spelling_of_a_remote_is_understood() {
        for text in [
            "git@git.example:acme/shop.git",
            "ssh://git@git.example:22/acme/shop",
            "https://me:pw@git.example/acme/shop.git/",
        ] {
            let remote = parse_repo(text).unwrap();
            assert_eq!(
                (remote.host.as_deref(), remote.repo.to_string()),
                (Some("git.example"), "acme/shop".into()),
                "{text}"
            );
        }
        assert!(parse_repo("acme/../x").is_err() && parse_repo("acme/shop; rm").is_err());
    }
}
