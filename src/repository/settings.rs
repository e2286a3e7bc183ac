//! The one loader of a repository's name, configuration and flaky list.
//!
//! The files are read from the default branch, so that a pull request cannot excuse itself.

use super::config::{self, Config, ConfigError};
use super::flaky_list;
use crate::extract::Patterns;
use crate::github::queries::pulls::{self, Blob, Repository};
use crate::github::{Batch, GitHub, GitHubError, Replies, Repo, Ticket};
use crate::text::decode;

/// What every command that reads CI needs to know of the repository.
pub(crate) struct Settings {
    /// Under its current name.
    pub repo: Repo,
    pub default_branch: Option<String>,
    /// Whether the token may rerun jobs, where GitHub says.
    pub may_rerun: Option<bool>,
    pub is_an_administrator: bool,
    pub config: Config,
    /// The built-in patterns and the configuration's.
    pub patterns: Patterns,
    /// The flaky list's text. Each command decides whether it can do without.
    pub flaky_list: Result<String, GitHubError>,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum SettingsError {
    #[error("The repository {0} was not found. Check its name, and that the token can see it.")]
    NoRepository(Repo),
    #[error("Could not read the repository: {}. {}", .0, .0.advice())]
    Repository(GitHubError),
    #[error("Could not read the configuration: {}. {}", .0, .0.advice())]
    UnreadConfig(GitHubError),
    #[error(
        "{path} on the default branch has a mistake. Mend it there, or pass --config FILE.\n{0}",
        path = config::PATH
    )]
    BadConfig(#[from] ConfigError),
}

/// The questions for [`Settings`]. They travel in the caller's batch, and cost no request.
pub(crate) struct SettingsQuery {
    repo: Repo,
    repository: Ticket<Repository>,
    config: Ticket<Option<Blob>>,
    flaky_list: Ticket<Option<Blob>>,
}

impl SettingsQuery {
    pub fn add_to(batch: &mut Batch, repo: &Repo) -> Self {
        Self {
            repo: repo.clone(),
            repository: batch.add(pulls::repository(repo)),
            config: batch.add(pulls::file(repo, config::PATH)),
            flaky_list: batch.add(pulls::file(repo, flaky_list::PATH)),
        }
    }

    /// A configuration that is `supplied` takes the place of the repository's own.
    pub async fn take(
        self,
        github: &GitHub,
        replies: &mut Replies,
        supplied: Option<&Config>,
    ) -> Result<Settings, SettingsError> {
        let repository = match replies.take(self.repository) {
            Ok(repository) => repository,
            Err(GitHubError::NotFound) => return Err(SettingsError::NoRepository(self.repo)),
            Err(error) => return Err(SettingsError::Repository(error)),
        };
        let repo = Repo::parse(&repository.name_with_owner).unwrap_or(self.repo);
        // The configuration may say that a check is never flaky, so nothing is judged without it.
        let config = match supplied {
            Some(config) => config.clone(),
            None => {
                let text = text_of(github, &repo, replies.take(self.config)).await;
                Config::parse(&text.map_err(SettingsError::UnreadConfig)?)?
            }
        };
        let flaky_list = text_of(github, &repo, replies.take(self.flaky_list)).await;
        Ok(Settings {
            repo,
            default_branch: repository.default_branch_ref.map(|branch| branch.name),
            is_an_administrator: repository.viewer_permission.as_deref() == Some("ADMIN"),
            may_rerun: repository
                .viewer_permission
                .map(|permission| !matches!(permission.as_str(), "READ" | "TRIAGE")),
            patterns: config.patterns().map_err(ConfigError::from)?,
            config,
            flaky_list,
        })
    }
}

/// Empty where there is no such file.
pub(crate) async fn text_of(
    github: &GitHub,
    repo: &Repo,
    reply: Result<Option<Blob>, GitHubError>,
) -> Result<String, GitHubError> {
    let Some(file) = reply? else {
        return Ok(String::new());
    };
    match file.text {
        Some(text) => Ok(text),
        // GraphQL gives no text for a file that it takes for binary, as it may one in UTF-16.
        None => Ok(decode(&github.blob(repo, &file.oid).await?).into_owned()),
    }
}
