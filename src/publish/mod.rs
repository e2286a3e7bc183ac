//! The only code that changes anything on GitHub. It reads reports, and never logs.
//!
//! A write whose reply is lost may have happened. So each publisher is a round that looks at
//! GitHub, decides, and writes, and after an unclear write the whole round is repeated, never the
//! write alone.
//!
//! `validate` checks a report before anything acts on it. `comment` and `rerun` act on a pull
//! request's report. `digest`, `tracker`, `quarantine` and `slack` act on the ledger's, and
//! `issues` finds and rewrites the issues that are ours.

mod comment;
mod digest;
mod issues;
mod kept_evidence;
mod quarantine;
mod rerun;
mod slack;
mod tracker;
mod validate;

use std::time::Duration;

use crate::github::{GitHub, GitHubError, Repo};
use crate::repository::address::RepoAddress;
pub(crate) use slack::slack;
pub(crate) use validate::{ValidFlakeReport, ValidReport};

const PAUSES_BETWEEN_ROUNDS: [Duration; 2] = [Duration::from_millis(500), Duration::from_secs(2)];

pub(crate) struct Publisher<'a> {
    pub github: &'a GitHub,
    pub repo: &'a Repo,
    /// Look and decide, but write nothing.
    pub dry_run: bool,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum PublishError {
    #[error("The report cannot be published: {0}. Make it again with this release.")]
    Invalid(String),
    #[error(
        "The report is of {found}, not of {meant}. Pass --repo {found} if that is what you mean."
    )]
    OtherRepository { found: String, meant: String },
    #[error(
        "The branch was pushed, but workflows may not open pull requests here. Turn on \"Allow GitHub Actions to create \
         and approve pull requests\" under Settings, Actions, General, or use an app's or a person's token."
    )]
    MayNotOpenPulls,
    #[error("Could not read {what}, so nothing was written: {source}. {}", source.advice())]
    Read {
        what: &'static str,
        source: GitHubError,
    },
    #[error(
        "A write may or may not have happened: its reply was unclear, and then {what} could not be read: {source}. It is safe to publish again."
    )]
    Unconfirmed {
        what: &'static str,
        source: GitHubError,
    },
    #[error("Could not {what}: {source}. {}", advice_for_write(source, permission))]
    Write {
        what: &'static str,
        permission: &'static str,
        source: GitHubError,
    },
}

/// A report must not be able to aim a token at another repository than the caller has stated.
pub(crate) fn check_repository(
    of_report: &Repo,
    stated: Option<&RepoAddress>,
) -> Result<(), PublishError> {
    match stated {
        Some(meant) if !meant.is(of_report) => Err(PublishError::OtherRepository {
            found: of_report.to_string(),
            meant: meant.to_string(),
        }),
        _ => Ok(()),
    }
}

fn advice_for_write(error: &GitHubError, permission: &str) -> String {
    match error {
        GitHubError::Forbidden(_) | GitHubError::NotFound => format!(
            "The token needs the permission `{permission}`. In a fork's `pull_request` workflow it is read-only, so publish from `workflow_run`."
        ),
        other => other.advice().to_owned(),
    }
}

pub(crate) fn reading(what: &'static str) -> impl Fn(GitHubError) -> PublishError {
    move |source| PublishError::Read { what, source }
}

pub(crate) fn writing(
    what: &'static str,
    permission: &'static str,
) -> impl Fn(GitHubError) -> PublishError {
    move |source| PublishError::Write {
        what,
        permission,
        source,
    }
}

/// Runs `round` until it ends without an unclear write. It is told whether there has been one.
async fn until_clear<T>(
    round: impl AsyncFn(bool) -> Result<T, PublishError>,
) -> Result<T, PublishError> {
    let mut pauses = PAUSES_BETWEEN_ROUNDS.into_iter();
    let mut has_written = false;
    loop {
        let outcome = match round(has_written).await {
            Err(PublishError::Read { what, source }) if has_written => {
                Err(PublishError::Unconfirmed { what, source })
            }
            other => other,
        };
        let is_unclear =
            matches!(&outcome, Err(PublishError::Write { source, .. }) if source.is_transient());
        if !is_unclear {
            return outcome;
        }
        let Some(pause) = pauses.next() else {
            return outcome;
        };
        tokio::time::sleep(pause).await;
        has_written = true;
    }
}
