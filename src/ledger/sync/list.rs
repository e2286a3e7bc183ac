//! Finds the runs that are new or were rerun, no further than their red ones can be read.

use jiff::{SignedDuration, Timestamp};

use super::{Sync, SyncError, rows};
use crate::collect::observe::PageOfRuns;
use crate::collect::reading;
use crate::github::GitHubError;
use crate::ledger::LedgerError;
use crate::ledger::listing::{Listing, Period};
use crate::ledger::record::SyncedRun;
use crate::ledger::store::Work;
use crate::snapshot::Run;

/// A run can show in the listing some time after newer ones.
const OVERLAP: SignedDuration = SignedDuration::from_mins(10);
/// GitHub reruns nothing older.
const RERUN_LIMIT: SignedDuration = SignedDuration::from_hours(31 * 24);
/// A query rechecks this many.
const RECHECKS_A_REQUEST: usize = 500;
const MOST_RED_RECHECKED: usize = 10_000;
/// A green run is seldom rerun.
const MOST_GREEN_RECHECKED: usize = 2_000;

/// Where the listing goes on.
#[derive(Clone, Copy)]
struct Cursor {
    /// `None` for now.
    until: Option<Timestamp>,
    /// More than 1 only where a whole page of runs began in one second.
    page: usize,
}

impl Sync<'_> {
    pub(super) async fn list_and_open_red_runs(
        &mut self,
        since: Timestamp,
    ) -> Result<(), SyncError> {
        let repo = self.repository.repo.clone();
        let knows_the_reruns = self.recheck().await?;
        let oldest_kept = self
            .repository
            .oldest_kept(self.now)
            .max(Timestamp::UNIX_EPOCH);
        let mut listing = self.ledger.listing(&repo)?.unwrap_or_default();
        let (mut cursor, mut last_opened) = (
            Cursor {
                until: None,
                page: 1,
            },
            None,
        );
        while !self.must_stop() {
            // A hole is filled however old it is, or the ledger could never be complete.
            let known = listing.period_before(cursor.until);
            let start = known.map_or(since, |its| its.to - OVERLAP).max(oldest_kept);
            if known.is_none() && cursor.until.is_some_and(|until| until < start) {
                return Ok(self.finish_listing(knows_the_reruns, last_opened).await?);
            }
            let start = start.min(cursor.until.unwrap_or(Timestamp::MAX));
            let page = match self
                .observer
                .page_of_runs((start, cursor.until), cursor.page)
                .await
            {
                Ok(page) => page,
                Err(error) if cursor.until.is_none() && error != GitHubError::Reserved => {
                    return Err(reading("the runs")(error).into());
                }
                Err(error) => {
                    self.leave("The older runs are", &error, "actions: read");
                    break;
                }
            };
            let period = period_of(&page, cursor, known);
            listing = self.add_page(&page.runs, period)?;
            let (Some(period), false) = (period, page.is_the_last && known.is_none()) else {
                return Ok(self.finish_listing(knows_the_reruns, last_opened).await?);
            };
            let until = listing.start_of_the_period_with(period.from);
            cursor = cursor.moved_to(until);
            last_opened = self.open(Work::OpenRed, until, last_opened).await?;
        }
        // A fault of the listing need not keep the runs that are known from being read.
        self.open(Work::OpenRed, Timestamp::MIN, last_opened)
            .await?;
        Ok(())
    }

    async fn finish_listing(
        &mut self,
        knows_the_reruns: bool,
        last_opened: Option<SyncedRun>,
    ) -> Result<(), LedgerError> {
        let repo = &self.repository.repo;
        let finish = |listing: &mut Listing| listing.is_finished = knows_the_reruns;
        self.ledger
            .write(|writer| writer.update_listing(repo, finish))?;
        self.open(Work::OpenRed, Timestamp::MIN, last_opened)
            .await
            .map(drop)
    }

    /// The runs and the cursor are stored together, so a kill leaves no run out.
    fn add_page(&mut self, runs: &[Run], period: Option<Period>) -> Result<Listing, LedgerError> {
        let repo = &self.repository.repo;
        self.ledger.write(|writer| {
            for row in runs.iter().filter_map(|run| rows::of_listed(repo, run)) {
                writer.add_run(&row)?;
            }
            writer.update_listing(repo, |listing| {
                period.into_iter().for_each(|its| listing.add(its))
            })
        })
    }

    /// Says whether it could tell which known runs have been rerun, or have finished.
    async fn recheck(&mut self) -> Result<bool, LedgerError> {
        let repo = &self.repository.repo;
        // A small allowance must not all go on this.
        let requests = (self.observer.github.spare_requests() / 4).max(1);
        let most = requests.saturating_mul(RECHECKS_A_REQUEST);
        let newest = (self.now - RERUN_LIMIT, None);
        let mut known =
            self.ledger
                .runs_for(Work::RecheckRed, repo, newest, most.min(MOST_RED_RECHECKED))?;
        let room = (most - known.len()).min(MOST_GREEN_RECHECKED);
        known.extend(
            self.ledger
                .runs_for(Work::RecheckGreen, repo, newest, room)?,
        );
        match self
            .observer
            .changed(known.iter().filter_map(rows::run_of).collect())
            .await
        {
            Ok(changed) => self.add_page(&changed, None).map(|_| true),
            Err(error) => {
                self.leave("The reruns of known runs are", &error, "checks: read");
                Ok(false)
            }
        }
    }
}

impl Cursor {
    fn moved_to(self, until: Timestamp) -> Self {
        let page = if self.until == Some(until) {
            self.page + 1
        } else {
            1
        };
        Self {
            until: Some(until),
            page,
        }
    }
}

/// What a page adds to the listing. A last page reaches the `known` period below it.
fn period_of(page: &PageOfRuns, cursor: Cursor, known: Option<Period>) -> Option<Period> {
    let (oldest, newest) = page.span.unzip();
    let reached = known.filter(|_| page.is_the_last).map(|its| its.to);
    let to = cursor.until.or(newest).or(reached)?;
    let from = reached.or(oldest).unwrap_or(to);
    Some(Period {
        from: from.min(to),
        to: to.max(from),
    })
}
