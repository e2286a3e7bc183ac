//! Decides what to fetch next, and builds the [`Snapshot`].
//!
//! Fetching goes in fixed waves, each a set of concurrent requests chosen from the snapshot so far, so that the order
//! of replies and the contents of the cache leave no trace:
//!
//! 1. `overview`: the pull request, its configuration, files and checks, in one query.
//! 2. `own`: the failing jobs' logs and annotations, beside the `listing` of each failing workflow's runs.
//! 3. `jobs`: which jobs failed in those runs, and how the base fared.
//! 4. `history`: the logs that could still change a verdict, and whose pull requests they are.

mod artifacts;
mod convert;
mod history;
mod jobs;
mod listing;
mod locate;
mod logs;
pub(crate) mod observe;
mod overview;
mod own;
mod selection;
mod watch;

use std::collections::{BTreeMap, BTreeSet};

use jiff::{SignedDuration, Timestamp};

use crate::extract::{Fingerprint, Patterns};
use crate::github::queries::pulls::PullHead;
use crate::github::{GitHub, GitHubError, Repo};
use crate::report::Gap;
use crate::repository::config::{self, Config, ConfigError};
use crate::snapshot::{Recorded, Snapshot};
use crate::verdict::failing_jobs;
pub(crate) use locate::{pull_of_commit, pull_of_run};
pub(crate) use watch::{Wait, watch};

pub(crate) struct Request {
    pub repo: Repo,
    pub number: u64,
    pub now: Timestamp,
    pub window: SignedDuration,
    pub deep: bool,
    /// The most logs of other changes to read.
    pub max_logs: usize,
    /// Used in place of the repository's own.
    pub config: Option<Config>,
    /// The failures that a ledger holds.
    pub recorded: BTreeMap<Fingerprint, Vec<Recorded>>,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum CollectError {
    #[error("The repository {0} was not found. Check its name, and that the token can see it.")]
    NoRepository(Repo),
    #[error("{0} has no pull request #{1}. Check the number; an issue's will not do.")]
    NoPull(Repo, u64),
    #[error("{0} has no workflow run {1}. Check the id; a job's will not do.")]
    NoRun(Repo, u64),
    #[error(
        "{0} belongs to no pull request, so there is nothing to classify. Give a pull request's number."
    )]
    NoPullFor(String),
    #[error("{path} on the default branch has a mistake. Mend it there, or pass --config FILE.\n{0}", path = config::PATH)]
    Config(#[from] ConfigError),
    #[error("Could not read {what}: {source}. {}", source.advice())]
    GitHub {
        what: &'static str,
        source: GitHubError,
    },
}

/// Names what a failed read was for.
pub(crate) fn reading(what: &'static str) -> impl Fn(GitHubError) -> CollectError {
    move |source| CollectError::GitHub { what, source }
}

struct Collector<'a> {
    github: &'a GitHub,
    request: &'a Request,
    /// Under its current name.
    repo: Repo,
    head: PullHead,
    default_branch: Option<String>,
    patterns: Patterns,
    snapshot: Snapshot,
    /// The cursor of the changed files that the first query had no room for.
    more_files: Option<String>,
    /// For each finished run, a value that changes if its jobs do.
    run_states: BTreeMap<String, String>,
    /// A value that changes if any pull request does.
    pulls_state: Option<String>,
    /// False for a token that may not read check runs. Jobs then come from the Actions API, a request a run.
    has_checks_api: bool,
    /// The runs whose every job the Actions API has listed.
    listed_by_rest: BTreeSet<String>,
    uses_merge_queue: bool,
    /// In bytes.
    largest_log: usize,
    /// Bounds the memory that artifacts take.
    zips_in_memory: tokio::sync::Semaphore,
    /// The check runs whose annotations have been asked for.
    detailed: BTreeSet<String>,
}

/// Reads all that a verdict on the pull request needs. `progress` is told what each wave is for.
async fn collect(
    github: &GitHub,
    request: &Request,
    progress: &dyn Fn(&str),
) -> Result<Snapshot, CollectError> {
    progress("Reading the pull request");
    let mut collector = Collector::with_overview(github, request).await?;
    progress("Reading the failed jobs");
    let known_to_fail = failing_jobs(&collector.snapshot).len();
    collector.read_own_failures().await;
    // That wave can show that a superseded run's failure still stands.
    if collector.look_in_merge_queue().await
        || failing_jobs(&collector.snapshot).len() > known_to_fail
    {
        collector.read_own_failures().await;
    }
    collector.snapshot.consult_ledger(&request.recorded);
    progress("Listing failures on the base and on other pull requests");
    collector.list_jobs_elsewhere().await;
    collector.read_history(progress).await;
    collector.snapshot.sort();
    github.cache().trim();
    Ok(collector.snapshot)
}

impl Collector<'_> {
    fn since(&self) -> Timestamp {
        self.request
            .now
            .checked_sub(self.request.window)
            .unwrap_or(Timestamp::UNIX_EPOCH)
            .max(Timestamp::UNIX_EPOCH)
    }

    fn note_gap(&mut self, what: impl Into<String>, error: &GitHubError, permission: &str) {
        self.snapshot
            .gaps
            .push(Gap::new(what, error.needing(permission)));
    }

    /// What lets an answer about these runs be cached. `None` while any is still going.
    fn state_of<'k>(&self, keys: impl IntoIterator<Item = &'k String>) -> Option<String> {
        let states: Option<Vec<&str>> = keys
            .into_iter()
            .map(|key| self.run_states.get(key).map(String::as_str))
            .collect();
        states.map(crate::text::digest)
    }
}
