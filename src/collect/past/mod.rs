//! The backtest's collector.
//!
//! `runs`, `pulls` and `flaky_lists` list the repository's past into an [`Archive`], once. For each
//! moment in it, `replay` reads what a verdict would have read then. `afterwards` reads what shows
//! how a failure ended.

mod afterwards;
mod flaky_lists;
mod pulls;
mod replay;
mod runs;

use jiff::Timestamp;

use super::change::ListedTrees;
use super::external::SystemsInUse;
use super::subject::repository_of;
use super::{CollectError, Progress, Remote, Scope, announce, gap, reading};
use crate::github::queries::external;
use crate::github::{Batch, GitHub, GitHubError, Repo, SharedReads};
use crate::report::Gap;
use crate::repository::settings::{Settings, SettingsQuery};
use crate::snapshot::Archive;

/// A repository's past, and the means to read more of it.
pub(crate) struct Past<'a> {
    pub archive: Archive,
    /// The runs from here on were listed with the whole window before them.
    pub since: Timestamp,
    pub gaps: Vec<Gap>,
    reads: SharedReads,
    settings: Settings,
    scope: &'a Scope,
    /// No older run is in the archive.
    listed_since: Timestamp,
    trees: ListedTrees,
}

impl<'a> Past<'a> {
    /// Lists the runs from `since` on, or the newest of them that hold `enough` failures.
    pub async fn list(
        github: &GitHub,
        repo: &Repo,
        scope: &'a Scope,
        (since, enough): (Timestamp, usize),
        progress: Progress<'_>,
    ) -> Result<Self, CollectError> {
        let reads = SharedReads::start(github).await;
        let reads = reads.map_err(reading("from GitHub"))?;
        let github = &reads.open_alone().map_err(reading("from GitHub"))?;
        let mut batch = Batch::default();
        let settings = SettingsQuery::add_to(&mut batch, repo);
        let sample = batch.add(external::sample(repo));
        let mut replies = github.send(batch).await;
        let settings = settings
            .take(github, &mut replies, scope.config.as_ref())
            .await?;
        let repo = &settings.repo;

        announce(progress, "Listing the runs");
        let listed = runs::list(github, repo, (since, enough), scope.window).await;
        let runs::Listing {
            mut runs,
            since,
            listed_since,
        } = listed.map_err(reading("the runs"))?;
        announce(
            progress,
            "Listing the jobs of red runs, and their pull requests",
        );
        let jobs = runs::add_jobs(github, repo, &mut runs).await;
        jobs.map_err(reading("the jobs of red runs"))?;
        let mut gaps = Vec::new();
        match (replies.take(sample), &settings.default_branch) {
            (Ok(sample), Some(branch)) => {
                if let Some(systems) = SystemsInUse::in_sample(sample, &scope.providers) {
                    let remote = remote(github, &settings, scope);
                    let listed = Box::pin(systems.runs(&remote, branch, listed_since)).await;
                    let (outside, unlisted) =
                        listed.map_err(reading("the checks of other CI systems"))?;
                    runs.extend(outside);
                    gaps.extend(unlisted);
                }
            }
            (Ok(_), None) => {}
            (Err(error), _) => gaps.push(gap(
                "the checks of other CI systems",
                &error,
                "statuses: read",
            )),
        }
        let pulls = pulls::with_failures(github, repo, &runs, listed_since).await;
        let pulls = pulls.map_err(reading("the pull requests"))?;

        let mut archive = Archive::new(repository_of(github, &settings), runs, pulls);
        gaps.extend(flaky_lists::add(github, &settings, &mut archive, since).await);
        Ok(Self {
            archive,
            since,
            gaps,
            reads,
            settings,
            scope,
            listed_since,
            trees: ListedTrees::default(),
        })
    }

    /// A handle for all that one moment needs.
    pub fn open(&self) -> Result<GitHub, GitHubError> {
        self.reads.open()
    }

    /// Frees what only the moments so far needed.
    pub fn free_memory(&self) {
        self.reads.forget_patches();
    }

    fn remote<'g>(&self, github: &'g GitHub) -> Remote<'g> {
        remote(github, &self.settings, self.scope)
    }
}

fn remote<'g>(github: &'g GitHub, settings: &Settings, scope: &Scope) -> Remote<'g> {
    let mut remote = Remote::new(github, settings, None);
    remote.jobs.follow_addresses_with(scope.providers.fresh());
    remote
}
