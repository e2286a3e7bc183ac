//! Folds runs into the ledger, as far as a share of the token's budget allows. What matters most
//! comes first, and the next sync takes up what is left.
//!
//! 1. `list` looks for reruns of the known runs, and then lists runs from the newest back. After each
//!    page, `open` reads its red and rerun runs. Once those are all in, the coverage is complete.
//! 2. `open` lists the jobs of the green runs.
//! 3. `files` compares the commits around lone failures, and finds the tests' files.
//! 4. `open` reads the test reports of the jobs that only passed.

mod files;
mod list;
mod open;
mod rows;

use jiff::{SignedDuration, Timestamp};

use super::record::Repository;
use super::store::Work;
use super::{Ledger, LedgerError};
use crate::collect::observe::Observer;
use crate::collect::{CollectError, reading};
use crate::github::{GitHub, GitHubError, Repo, Reserve};
use crate::report::SyncSummary;
use crate::text::count;

/// All of a repository's workflows share one token's budget.
const PERCENT_LEFT_FOR_OTHERS: u64 = 40;
/// What a ledger that has caught up may spend on green runs, for each hour since its last sync.
const REQUESTS_AN_HOUR: usize = 60;
const MAX_WARNINGS: usize = 50;

#[derive(Debug, thiserror::Error)]
pub(crate) enum SyncError {
    #[error(transparent)]
    Collect(#[from] CollectError),
    #[error(transparent)]
    Ledger(#[from] LedgerError),
}

pub(crate) struct SyncOptions {
    /// How far back runs are listed.
    pub period: SignedDuration,
    pub keep_days: Option<u32>,
    pub max_requests: Option<usize>,
}

/// One sync, under way.
struct Sync<'a> {
    observer: Observer<'a>,
    ledger: &'a mut Ledger,
    repository: Repository,
    now: Timestamp,
    summary: SyncSummary,
    progress: &'a dyn Fn(&str),
}

pub(crate) async fn sync(
    github: &GitHub,
    repo: &Repo,
    ledger: &mut Ledger,
    options: &SyncOptions,
    progress: &dyn Fn(&str),
) -> Result<SyncSummary, SyncError> {
    progress("Listing runs");
    github.learn_the_budget().await;
    let github = github.keeping(Reserve::Percent(PERCENT_LEFT_FOR_OTHERS));
    let github = &github.map_err(reading("from GitHub"))?;
    github.cap_requests(options.max_requests.unwrap_or(usize::MAX));
    let observer = match Observer::of(github, repo).await {
        Err(error) if error.github_error() == Some(&GitHubError::Reserved) => {
            return Ok(nothing_done(ledger, repo, github, options)?);
        }
        other => other?,
    };
    let name = observer.repo.to_string();
    let known = ledger.repository(&name)?.unwrap_or_default();
    let repository = Repository {
        repo: name.clone(),
        default_branch: observer.default_branch.clone(),
        flaky_list: observer.flaky_list.clone(),
        code_owners: observer.code_owners.clone(),
        keep_days: options.keep_days.or(known.keep_days),
        paths: known.paths,
    };
    let sync = Sync {
        now: github.clock().unwrap_or_else(Timestamp::now),
        summary: SyncSummary {
            repo: name,
            ..SyncSummary::default()
        },
        observer,
        ledger,
        repository,
        progress,
    };
    let summary = sync.run(options).await;
    github.cache().trim();
    summary
}

impl Sync<'_> {
    async fn run(mut self, options: &SyncOptions) -> Result<SyncSummary, SyncError> {
        let (github, repo) = (self.observer.github, self.repository.repo.clone());
        let allowance = self.allowance(options)?;
        self.ledger.write(|writer| {
            writer.set_repository(&self.repository)?;
            writer.update_listing(&repo, |listing| listing.is_finished = false)?;
            writer.set_synced_at(&repo, self.now)
        })?;
        let since = self
            .now
            .checked_sub(options.period)
            .unwrap_or(Timestamp::UNIX_EPOCH);
        // A shorter time that was chosen on purpose is no news beside the default period.
        if self.repository.keep_days.is_none() && since < self.repository.oldest_kept(self.now) {
            let days = self.repository.days_kept();
            let warning = format!(
                "Only {days} days are listed, since no more are kept. Give a longer --keep too."
            );
            self.summary.warnings.push(warning);
        }
        self.list_and_open_red_runs(since).await?;
        self.ledger
            .write(|writer| writer.drop_old_events(&self.repository, self.now))?;

        let was_cut_short = github.met_the_reserve();
        github.cap_requests(allowance);
        self.open_all(Work::OpenGreen).await?;
        let knows_the_files = !was_cut_short && self.add_files().await?;
        self.open_all(Work::ReadReports).await?;

        let mut summary = self.summary;
        summary.runs_remaining = self.ledger.count_runs_for(Work::OpenRed, &repo)?
            + self.ledger.count_runs_for(Work::OpenGreen, &repo)?;
        summary.runs_with_unread_reports = self.ledger.count_runs_for(Work::ReadReports, &repo)?;
        summary.coverage = self.ledger.coverage(&repo)?;
        summary.complete = summary.coverage.complete
            && knows_the_files
            && summary.runs_remaining + summary.runs_with_unread_reports == 0;
        summary.requests = github.requests_made();
        if summary.warnings.len() > MAX_WARNINGS {
            let more = summary.warnings.drain(MAX_WARNINGS..).count();
            summary
                .warnings
                .push(format!("And {}.", count(more, "more warning")));
        }
        if github.met_the_reserve() && summary.requests < allowance {
            summary.warnings.insert(0, why_it_stopped(github, options));
        }
        Ok(summary)
    }

    /// The requests after which only red runs are still read. A ledger that is behind, or that was
    /// given a number, takes what it can get.
    fn allowance(&self, options: &SyncOptions) -> Result<usize, LedgerError> {
        let repo = &self.repository.repo;
        let has_caught_up = options.max_requests.is_none() && self.ledger.coverage(repo)?.complete;
        let (Some(last), true) = (self.ledger.synced_at(repo)?, has_caught_up) else {
            return Ok(usize::MAX);
        };
        let hours = usize::try_from(self.now.duration_since(last).as_hours()).unwrap_or(0);
        Ok(REQUESTS_AN_HOUR.saturating_mul(hours.max(1)))
    }

    fn must_stop(&self) -> bool {
        let github = self.observer.github;
        github.met_the_reserve() || !github.has_patience()
    }

    /// Running out of requests is said once, at the end.
    fn leave(&mut self, what: &str, error: &GitHubError, permission: &str) {
        if *error != GitHubError::Reserved {
            let why = error.needing(permission);
            self.summary
                .warnings
                .push(format!("{what} left for the next sync: {why}."));
        }
    }
}

/// Not even the repository's settings could be afforded, so newer runs may be missing.
fn nothing_done(
    ledger: &mut Ledger,
    repo: &Repo,
    github: &GitHub,
    options: &SyncOptions,
) -> Result<SyncSummary, LedgerError> {
    let repository = Repository {
        repo: repo.to_string(),
        ..Repository::default()
    };
    ledger.write(|writer| {
        writer.add_repository(&repository)?;
        writer.update_listing(&repository.repo, |listing| listing.is_finished = false)
    })?;
    Ok(SyncSummary {
        coverage: ledger.coverage(&repository.repo)?,
        repo: repository.repo,
        requests: github.requests_made(),
        warnings: vec![why_it_stopped(github, options)],
        ..SyncSummary::default()
    })
}

fn why_it_stopped(github: &GitHub, options: &SyncOptions) -> String {
    let why = if options
        .max_requests
        .is_some_and(|most| github.requests_made() >= most)
    {
        "It has made the requests that --max-requests allows.".to_owned()
    } else {
        format!("It leaves {PERCENT_LEFT_FOR_OTHERS}% of the token's API budget for others.")
    };
    format!("{why} The next sync goes on from here.")
}
