//! Which repository the user means: the one that was named, or that the environment or git names.

use std::fmt;
use std::str::FromStr;

use url::Url;

use super::git;
use crate::github::{Host, Repo};

/// A repository, and its host where the spelling had one.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct RepoAddress {
    host: Option<String>,
    repo: Repo,
}

#[derive(Debug, thiserror::Error)]
#[error("give a repository as OWNER/NAME")]
pub(crate) struct NotARepository;

#[derive(Debug, thiserror::Error)]
pub(crate) enum AddressError {
    #[error("{0} does not name a repository: {NotARepository}.")]
    BadVariable(&'static str),
    #[error("No repository was named, and no git remote here names one. Pass --repo OWNER/NAME.")]
    NotNamed,
    #[error(
        "{repo} is on {named_host}, but the token is for {token_host}. If that is a GitHub \
         server, set GH_HOST={named_host} and a token for it."
    )]
    OtherHost {
        repo: Repo,
        named_host: String,
        token_host: String,
    },
}

/// `owner/name`, `host/owner/name`, or any address that git takes.
impl FromStr for RepoAddress {
    type Err = NotARepository;

    fn from_str(text: &str) -> Result<Self, NotARepository> {
        let (host, path) = split_host(text.trim().trim_end_matches('/'));
        let path = path.trim_start_matches('/').trim_end_matches(".git");
        let repo = Repo::parse(path).ok_or(NotARepository)?;
        Ok(Self { host, repo })
    }
}

fn split_host(text: &str) -> (Option<String>, String) {
    if let Ok(url) = Url::parse(text)
        && let Some(host) = url.host_str()
    {
        return (Some(host.to_owned()), url.path().to_owned());
    }
    // SSH's short form: `git@host:owner/name`.
    if let Some((login, path)) = text.split_once(':') {
        return (login.rsplit('@').next().map(str::to_owned), path.to_owned());
    }
    match text.split_once('/') {
        Some((host, path)) if path.contains('/') => (Some(host.to_owned()), path.to_owned()),
        _ => (None, text.to_owned()),
    }
}

impl RepoAddress {
    pub fn is(&self, repo: &Repo) -> bool {
        self.repo
            .to_string()
            .eq_ignore_ascii_case(&repo.to_string())
    }

    fn is_on(&self, host: &Host) -> bool {
        self.host.as_ref().is_none_or(|name| host.serves(name))
    }

    /// The repository, unless the address names another host than the token is for.
    pub fn on(self, host: &Host) -> Result<Repo, AddressError> {
        match self.host {
            Some(named_host) if !host.serves(&named_host) => Err(AddressError::OtherHost {
                repo: self.repo,
                named_host,
                token_host: host.name().to_owned(),
            }),
            _ => Ok(self.repo),
        }
    }
}

impl fmt::Display for RepoAddress {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.repo.fmt(formatter)
    }
}

/// The repositories of the git remotes, likeliest first.
pub(crate) fn remotes() -> Vec<RepoAddress> {
    let mut remotes = Vec::new();
    for address in git::remote_addresses() {
        let Ok(RepoAddress {
            host: Some(host),
            repo,
        }) = address.parse()
        else {
            continue;
        };
        // An alias from the SSH configuration, such as `github-work`, says nothing of the host.
        let is_alias = !host.contains('.') || host.starts_with("github.com-");
        let host = (!is_alias).then_some(host);
        remotes.push(RepoAddress { host, repo });
    }
    remotes
}

/// The repository that was named, or that the environment names.
pub(crate) fn stated(named: Option<RepoAddress>) -> Result<Option<RepoAddress>, AddressError> {
    if named.is_some() {
        return Ok(named);
    }
    for variable in ["GH_REPO", "GITHUB_REPOSITORY"] {
        let value = std::env::var(variable).unwrap_or_default();
        if !value.trim().is_empty() {
            let address = value
                .parse()
                .map_err(|_| AddressError::BadVariable(variable))?;
            return Ok(Some(address));
        }
    }
    Ok(None)
}

/// The stated repository, or else the one that the git remotes name.
pub(crate) fn find(named: Option<RepoAddress>, host: &Host) -> Result<Repo, AddressError> {
    if let Some(stated) = stated(named)? {
        return stated.on(host);
    }
    let likeliest = remotes()
        .into_iter()
        .min_by_key(|remote| !remote.is_on(host));
    likeliest.ok_or(AddressError::NotNamed)?.on(host)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_remote_is_understood() {
        for text in [
            "git@git.example:acme/shop.git",
            "ssh://git@git.example:22/acme/shop",
            "https://me:pw@git.example/acme/shop.git/",
            "git.example/acme/shop",
        ] {
            let remote: RepoAddress = text.parse().unwrap();
            assert_eq!(remote.host.as_deref(), Some("git.example"), "{text}");
            assert_eq!(remote.to_string(), "acme/shop", "{text}");
        }
    }

    #[test]
    fn a_name_that_could_leave_its_path_or_reach_a_shell_is_refused() {
        for text in ["acme/../x", "acme/shop; rm"] {
            assert!(text.parse::<RepoAddress>().is_err(), "{text}");
        }
    }
}
