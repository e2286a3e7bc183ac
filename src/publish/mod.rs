//! The only code that changes anything on GitHub. It reads reports, and never logs.
//!
//! A write whose reply is lost may have happened. So each publisher is a round that looks at GitHub, decides, and
//! writes, and after an unclear write the whole round is repeated, never the write alone.

mod comment;
mod digest;
mod issues;
mod quarantine;
mod rerun;
mod slack;
mod tracker;
mod validate;

use std::time::Duration;

use serde::Serialize;

use crate::github::{GitHub, GitHubError, Repo};
pub(crate) use slack::slack;
pub(crate) use tracker::test_marker;
pub(crate) use validate::{ValidFlakeReport, ValidReport};

const PAUSES_BETWEEN_ROUNDS: [Duration; 2] = [Duration::from_millis(500), Duration::from_secs(2)];

pub(crate) struct Publisher<'a> {
    pub github: &'a GitHub,
    pub repo: &'a Repo,
    /// Look and decide, but write nothing.
    pub dry_run: bool,
}

/// What was done about one comment, run or issue, or in a dry run what would be.
#[derive(Debug, Serialize)]
pub(crate) struct Publication {
    pub outcome: Outcome,
    /// What and why, in one sentence.
    pub detail: String,
    pub url: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run_id: Option<u64>,
    /// In a dry run, the text that would be written.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub body: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Outcome {
    Created,
    Updated,
    Rerun,
    Unchanged,
    Skipped,
    Refused,
}

impl Outcome {
    pub fn is_a_change(self) -> bool {
        matches!(self, Self::Created | Self::Updated | Self::Rerun)
    }
}

impl Publication {
    pub fn new(outcome: Outcome, detail: impl Into<String>, url: Option<String>) -> Self {
        Self {
            outcome,
            detail: detail.into(),
            url,
            run_id: None,
            body: None,
        }
    }

    pub fn skipped(why: impl Into<String>) -> Self {
        Self::new(Outcome::Skipped, why, None)
    }

    /// A dry run's answer.
    pub fn planned(outcome: Outcome, detail: impl Into<String>, body: &str) -> Self {
        Self {
            body: Some(body.to_owned()),
            ..Self::new(outcome, detail, None)
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum PublishError {
    #[error("The report cannot be published: {0}. Make it again with this release.")]
    Invalid(String),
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
        let Some(pause) = pauses.next().filter(|_| is_unclear) else {
            return outcome;
        };
        tokio::time::sleep(pause).await;
        has_written = true;
    }
}
