//! The ledger's collector: what the jobs and tests of a finished run did.
//!
//! `runs` lists runs, their jobs, and those that were rerun since. `results` reads uploaded test
//! reports, and a red job's log where they name no failure. A green job's log is never read, so
//! `muted` finds the failures that `mute` has hidden there.

mod muted;
mod results;
mod runs;

use tokio::sync::OnceCell;

pub(crate) use super::all_tries::RUNS_AT_ONCE;
use super::job_reader::JobReader;
use super::{CollectError, reading};
use crate::github::queries::pulls;
use crate::github::{Batch, GitHub, Repo};
use crate::repository::config::Checks;
use crate::repository::settings::{SettingsQuery, text_of};
use crate::repository::{flaky_list, owners};
pub(crate) use results::{Jobs, Observation, Observed};
pub(crate) use runs::PageOfRuns;

pub(crate) struct Observer<'a> {
    pub github: &'a GitHub,
    /// Under its current name.
    pub repo: Repo,
    pub default_branch: Option<String>,
    pub flaky_list: String,
    pub code_owners: String,
    checks: Checks,
    jobs: JobReader,
    has_artifacts: OnceCell<bool>,
}

impl<'a> Observer<'a> {
    pub async fn of(github: &'a GitHub, repo: &Repo) -> Result<Self, CollectError> {
        let mut batch = Batch::default();
        let settings = SettingsQuery::add_to(&mut batch, repo);
        let owners = owners::PATHS.map(|path| batch.add(pulls::file(repo, path)));
        let mut replies = github.send(batch).await;
        let settings = settings.take(github, &mut replies, None).await?;
        let mut files = owners.into_iter().map(|ticket| replies.take(ticket));
        let first = files.find(|file| !matches!(file, Ok(None)));
        let code_owners = text_of(github, &settings.repo, first.unwrap_or(Ok(None))).await;
        Ok(Self {
            github,
            jobs: JobReader::new(github, &settings),
            repo: settings.repo,
            default_branch: settings.default_branch,
            flaky_list: settings.flaky_list.map_err(reading(flaky_list::PATH))?,
            code_owners: code_owners.map_err(reading("CODEOWNERS"))?,
            checks: settings.config.checks,
            has_artifacts: OnceCell::new(),
        })
    }

    /// One request for the repository saves one for each run, where no workflow uploads anything.
    pub async fn has_artifacts(&self) -> bool {
        let ask = async || self.github.has_artifacts(&self.repo).await.unwrap_or(true);
        *self.has_artifacts.get_or_init(ask).await
    }
}
