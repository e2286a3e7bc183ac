//! Decides what to fetch next, and builds the [`Snapshot`].
//!
//! `subject` collects what is judged, `change` what its diff holds, and `history` what else
//! happened. They read logs and
//! artifacts through `job_reader`, and `convert` GitHub's shapes to the snapshot's. `external`
//! makes runs of the checks of other CI systems. `observe` is the ledger's collector, and `past` the backtest's.
//!
//! Fetching goes in fixed waves. Each is a set of concurrent requests that are chosen from the
//! snapshot so far, and whose replies are added in a fixed order. So the order of replies and the
//! contents of the cache leave no trace.
//!
//! 1. The subject, the repository's settings and the head's checks, in one query.
//! 2. The failing jobs' logs and annotations, beside the window's runs of their pipelines.
//! 3. Which jobs failed in those runs. A base that is older than the window is looked up first.
//! 4. The logs that could still change a verdict, and whose they are. This wave may repeat.
//! 5. For a failure that the base has: the search for the commit that brought it.
//!
//! The layout, the patches and the jobs that show whether CI ran are read beside waves 3 and 4. A
//! branch takes two waves to find its commits, and each of those then goes the way of a commit.

mod all_tries;
mod change;
mod convert;
mod external;
mod history;
mod job_reader;
pub(crate) mod observe;
pub(crate) mod past;
mod subject;
mod tries;

use futures::future::join_all;
use futures::join;
use jiff::SignedDuration;

use crate::github::{Batch, GitHub, GitHubError, Repo};
use crate::providers::Providers;
use crate::report::Gap;
use crate::repository::config::Config;
use crate::repository::settings::{Settings, SettingsError};
use crate::snapshot::{LedgerRecords, PullNumber, Run, RunId, Snapshot};
use crate::verdict::failing_jobs;
use change::ChangeQuestion;
use history::HistoryCollector;
use job_reader::JobReader;
use subject::{Started, SubjectCollector, UnprovenAsked};

/// How much to look at.
#[derive(Debug, Clone)]
pub(crate) struct Scope {
    pub window: SignedDuration,
    pub deep: bool,
    /// The most logs of other changes to read.
    pub max_logs: usize,
    /// Nobody asked for that many, so fewer are read where other requests or large logs cost more.
    pub is_a_spot_check: bool,
    /// Used in place of the repository's own.
    pub config: Option<Config>,
    pub ledger: LedgerRecords,
    pub providers: Providers,
}

/// What is to be collected.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum SubjectId {
    Pull(PullNumber),
    /// With the start of its SHA, and the run by which it was named.
    Commit(String, Option<RunId>),
    /// `None` for the default branch.
    Branch(Option<String>),
}

/// Is told, in a few words, what each wave is for.
pub(crate) type Progress<'a> = &'a (dyn Fn(&str) + Sync);

#[derive(Debug, thiserror::Error)]
pub(crate) enum CollectError {
    #[error(transparent)]
    Settings(#[from] SettingsError),
    #[error("{0} has no pull request #{1}. Check the number; an issue's will not do.")]
    NoPull(Repo, PullNumber),
    #[error("{0} has no commit {1}. Check the SHA, give more of it, or push the commit.")]
    NoCommit(Repo, String),
    #[error("{0} has no branch {1}. Check its name, or push it.")]
    NoBranch(Repo, String),
    #[error(
        "No workflow has run on the branch {0} for a push, a schedule or a manual start. If it has \
         a pull request, name that, or give the branch's name without --branch."
    )]
    NoRuns(String),
    #[error("Could not read {what}: {source}. {}", source.advice())]
    GitHub {
        what: &'static str,
        source: GitHubError,
    },
}

impl CollectError {
    /// Why GitHub did not answer, where that is the trouble.
    pub fn github_error(&self) -> Option<&GitHubError> {
        match self {
            Self::GitHub { source, .. }
            | Self::Settings(
                SettingsError::Repository(source) | SettingsError::UnreadConfig(source),
            ) => Some(source),
            _ => None,
        }
    }
}

/// Names what a failed read was for.
pub(crate) fn reading(what: &'static str) -> impl Fn(GitHubError) -> CollectError {
    move |source| CollectError::GitHub { what, source }
}

/// The repository as both collectors reach it.
struct Remote<'a> {
    github: &'a GitHub,
    /// Under its current name.
    repo: Repo,
    jobs: JobReader,
    /// False for a token that may not read check runs. Jobs then come from the Actions API, at a
    /// request a run.
    has_checks_api: bool,
    /// Changes when any pull request does, so answers about them can be cached until then.
    pulls_version: Option<String>,
}

impl<'a> Remote<'a> {
    fn new(
        github: &'a GitHub,
        settings: &Settings,
        last_update: Option<serde_json::Value>,
    ) -> Self {
        Self {
            github,
            repo: settings.repo.clone(),
            jobs: JobReader::new(github, settings),
            has_checks_api: true,
            pulls_version: last_update.map(|its| its.to_string()),
        }
    }
}

/// Reads all that a verdict on the subject needs.
pub(crate) async fn collect(
    github: &GitHub,
    repo: &Repo,
    subject: &SubjectId,
    scope: &Scope,
    progress: Progress<'_>,
) -> Result<Snapshot, CollectError> {
    announce(progress, "Reading the checks");
    // The waves' futures are boxed, or in a debug build they overflow a task's stack.
    let (first, older) = Box::pin(start(github, repo, subject, scope)).await?;
    let finish = |started| Box::pin(finish(started, scope, progress));
    let (mut snapshot, older) = join!(finish(first), join_all(older.into_iter().map(finish)));
    snapshot.older_commits = older;
    github.cache().trim();
    Ok(snapshot)
}

/// The first wave of the subject, and those of a branch's older commits.
async fn start<'a>(
    github: &'a GitHub,
    repo: &Repo,
    subject: &SubjectId,
    scope: &Scope,
) -> Result<(Started<'a>, Vec<Started<'a>>), CollectError> {
    let only = match subject {
        SubjectId::Pull(number) => subject::overview(github, repo, *number, scope).await?,
        SubjectId::Commit(sha, run) => {
            subject::commit_overview(github, repo, sha, *run, scope).await?
        }
        SubjectId::Branch(name) => {
            return subject::branch_overviews(github, repo, name.as_deref(), scope).await;
        }
    };
    Ok((only, Vec::new()))
}

/// The waves after the first.
async fn finish(started: Started<'_>, scope: &Scope, progress: Progress<'_>) -> Snapshot {
    let Started {
        mut remote,
        collector: mut subject,
        mut snapshot,
    } = started;
    let github = remote.github;
    remote.jobs.follow_addresses_with(scope.providers.fresh());
    let mut history = HistoryCollector::start(scope, &mut snapshot.history);

    announce(progress, "Reading the failed jobs");
    let known_to_fail = failing_jobs(&snapshot).len();
    read_failures(&remote, &mut subject, &mut history, &mut snapshot).await;
    // A red head rarely enters a queue, so it is looked for only where the listings show one.
    let may_be_queued = history.saw_a_merge_queue || !has_a_failing_pipeline(&snapshot);
    let was_ejected = may_be_queued && subject.add_queue_turn(&mut remote, &mut snapshot).await;
    // The wave can also show that a superseded run's failure still stands.
    if was_ejected || failing_jobs(&snapshot).len() > known_to_fail {
        read_failures(&remote, &mut subject, &mut history, &mut snapshot).await;
    }
    subject::forget_a_reordered_turn(&remote, &mut snapshot);
    subject.leave_out_superseded_runs(&remote, &mut snapshot.subject);
    Box::pin(external::add_runs(&remote, &mut snapshot, scope)).await;
    snapshot.consult_ledger(&scope.ledger);

    announce(
        progress,
        "Listing failures on the base and on other pull requests",
    );
    // A commit's change goes back to where its failing jobs last passed, so those are listed first.
    let is_a_commit = snapshot.subject.is_a_commit();
    if is_a_commit {
        history.list_jobs(&remote, &mut snapshot).await;
        subject::read_the_diff(&remote, &mut snapshot).await;
    }
    let question = ChangeQuestion::of(&snapshot);
    if scope.is_a_spot_check {
        history.read_fewer_logs(&remote, question.requests());
    }
    let mut batch = Batch::default();
    let unproven = UnprovenAsked::new(&remote, &mut batch, &snapshot);
    let (change, mut replies, ()) = join!(
        question.fetch(github, &remote.repo),
        github.send(batch),
        async {
            if !is_a_commit {
                history.list_jobs(&remote, &mut snapshot).await;
            }
            history.read_logs(&remote, &mut snapshot, progress).await;
        }
    );
    change.add_to(&mut snapshot.subject);
    unproven.add_to(&mut snapshot, &mut replies);
    snapshot.sort();
    history
        .find_culprits(&remote, &mut snapshot, progress)
        .await;
    snapshot.sort();
    snapshot
}

/// Reads what failures that were added to the snapshot afterwards need to know of the change.
pub(crate) async fn weigh_the_change(github: &GitHub, snapshot: &mut Snapshot) {
    if let Some(repo) = Repo::parse(&snapshot.repository.name) {
        let change = ChangeQuestion::of(snapshot).fetch(github, &repo).await;
        change.add_to(&mut snapshot.subject);
        snapshot.sort();
    }
}

/// The first wave alone: the subject and its checks, without logs or history.
pub(crate) async fn glance(
    github: &GitHub,
    repo: &Repo,
    subject: &SubjectId,
    scope: &Scope,
) -> Result<Snapshot, CollectError> {
    let (mut first, older) = Box::pin(start(github, repo, subject, scope)).await?;
    first.snapshot.older_commits = older.into_iter().map(|its| its.snapshot).collect();
    Ok(first.snapshot)
}

/// The second wave: the subject's failing jobs, beside the runs of their pipelines. It fetches only
/// what is missing, so it can be repeated when more runs are to be judged.
async fn read_failures(
    remote: &Remote<'_>,
    subject: &mut SubjectCollector,
    history: &mut HistoryCollector,
    snapshot: &mut Snapshot,
) {
    let (failures, merge_needs, listings) = join!(
        subject.fetch_failures(remote, snapshot),
        subject.fetch_merge_needs(remote, snapshot),
        history.fetch_listings(remote, snapshot),
    );
    history.add_listings(snapshot, listings);
    subject.add_failures(remote, snapshot, failures).await;
    merge_needs.add_to(&mut snapshot.subject);
}

fn has_a_failing_pipeline(snapshot: &Snapshot) -> bool {
    let failing = failing_jobs(snapshot);
    failing.iter().any(|(run, _)| run.is_of_a_pipeline())
}

fn announce(progress: Progress, wave: &str) {
    tracing::debug!("{wave}");
    progress(wave);
}

/// Says that `what` was not seen, and which permission was needed if GitHub refused.
fn gap(what: impl Into<String>, error: &GitHubError, permission: &str) -> Gap {
    Gap::new(what, error.needing(permission))
}

/// Changes when a job of these runs does, so an answer about them can be cached until then. `None`
/// while any is still going.
fn version_of<'a>(runs: impl IntoIterator<Item = &'a Run>) -> Option<String> {
    let mut versions = Vec::new();
    for run in runs {
        if !run.outcome.is_finished() {
            return None;
        }
        let (attempt, outcome) = (run.attempt(), run.outcome);
        versions.push(format!("{attempt} {outcome:?} {}", run.updated_at));
    }
    Some(crate::text::digest(versions.iter().map(String::as_str)))
}
