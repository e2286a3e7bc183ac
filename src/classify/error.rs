//! The library's error.

use std::time::Duration;

use crate::collect::CollectError;
use crate::github::GitHubError;
use crate::repository::settings::SettingsError;
use crate::text::redact;

/// Why there is no report. Its text says what happened and what to do, and never holds the token.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
    retry_after: Option<Duration>,
}

/// What a program can do about an [`Error`] depends on its kind.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The host, the token, the repository's name or the number is malformed.
    InvalidInput,
    /// GitHub rejected the token, or it lacks a permission.
    Unauthorized,
    /// The repository does not exist, or the token cannot see it.
    RepositoryNotFound,
    /// The repository has no pull request of that number.
    PullRequestNotFound,
    /// The repository's configuration file has a mistake.
    Configuration,
    /// The token's rate limit is used up. See [`Error::retry_after`].
    RateLimited,
    /// GitHub could not be reached, or failed. Trying again later may help.
    Unavailable,
    /// GitHub did not accept a request. Trying again will not help.
    Rejected,
}

impl Error {
    pub(super) fn new(kind: ErrorKind, message: String) -> Self {
        Self {
            kind,
            message: redact(&message).into_owned(),
            retry_after: None,
        }
    }

    /// What kind of trouble it is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// How long a rate limit lasts, where GitHub says.
    pub fn retry_after(&self) -> Option<Duration> {
        self.retry_after
    }
}

impl From<CollectError> for Error {
    fn from(error: CollectError) -> Self {
        let kind = match &error {
            CollectError::NoPull(..) => ErrorKind::PullRequestNotFound,
            CollectError::Settings(SettingsError::NoRepository(_)) => ErrorKind::RepositoryNotFound,
            CollectError::Settings(SettingsError::BadConfig(_)) => ErrorKind::Configuration,
            other => other.github_error().map_or(ErrorKind::Rejected, kind_of),
        };
        let mut converted = Self::new(kind, error.to_string());
        if let Some(GitHubError::RateLimited { wait }) = error.github_error() {
            converted.retry_after = *wait;
        }
        converted
    }
}

fn kind_of(error: &GitHubError) -> ErrorKind {
    match error {
        GitHubError::BadToken | GitHubError::Forbidden(_) => ErrorKind::Unauthorized,
        GitHubError::RateLimited { .. } => ErrorKind::RateLimited,
        _ if error.is_transient() => ErrorKind::Unavailable,
        _ => ErrorKind::Rejected,
    }
}
