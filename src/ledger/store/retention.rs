//! Dropping old events. A clock can be wrong by years, so it never decides that alone.

use jiff::{SignedDuration, Timestamp};
use rusqlite::params;

use super::{Result, Writer, read, select, time};
use crate::ledger::record::Repository;

pub(super) const DEFAULT_KEEP_DAYS: u32 = 90;

/// A time to keep events for, as the ledger stores it: rounded up. `None` if it is under a day.
pub(crate) fn whole_days(keep: SignedDuration) -> Option<u32> {
    let hours = keep.as_hours().unsigned_abs();
    (hours >= 24).then(|| u32::try_from(hours.div_ceil(24)).unwrap_or(u32::MAX))
}

impl Repository {
    pub fn days_kept(&self) -> u32 {
        self.keep_days.unwrap_or(DEFAULT_KEEP_DAYS)
    }

    /// Events before this time may be dropped.
    pub fn oldest_kept(&self, now: Timestamp) -> Timestamp {
        let kept = SignedDuration::from_hours(24 * i64::from(self.days_kept()));
        now.checked_sub(kept).unwrap_or(Timestamp::MIN)
    }
}

impl Writer<'_> {
    /// For a sync. Age is counted from the newest run, whose time is GitHub's.
    pub fn drop_old_events(&self, repository: &Repository, now: Timestamp) -> Result<()> {
        let sql = "SELECT time FROM runs WHERE repo = ?1 ORDER BY time DESC LIMIT 1";
        match select(&self.0, sql, [&repository.repo], |row| time(row, 0))?.pop() {
            Some(newest) => {
                self.drop_before(&repository.repo, repository.oldest_kept(now.min(newest)))
            }
            None => Ok(()),
        }
    }

    /// For `add`, whose times are this machine's. Only days that have an event count towards an
    /// age, so a leap of the clock costs one day at most.
    pub fn drop_old_added_events(&self, repository: &Repository, now: Timestamp) -> Result<()> {
        let sql = "SELECT DISTINCT time / 86400 * 86400 AS day FROM executions WHERE repo = ?1
                   ORDER BY day DESC LIMIT 1 OFFSET ?2";
        let values = params![repository.repo, repository.days_kept()];
        match select(&self.0, sql, values, |row| time(row, 0))?.pop() {
            Some(day) => self.drop_before(&repository.repo, day.min(repository.oldest_kept(now))),
            None => Ok(()),
        }
    }

    fn drop_before(&self, repo: &str, time: Timestamp) -> Result<()> {
        let values = params![repo, time.as_second()];
        self.execute("DELETE FROM runs WHERE repo = ?1 AND time < ?2", values)?;
        if self.execute(
            "DELETE FROM executions WHERE repo = ?1 AND time < ?2",
            values,
        )? {
            let sql = "DELETE FROM changes WHERE repo = ?1 AND from_sha NOT IN (SELECT sha FROM executions WHERE repo = ?1)";
            self.execute(sql, [repo])?;
        }
        if read::listing(&self.0, repo)?.is_some() {
            self.update_listing(repo, |listing| listing.forget_before(time))?;
        }
        Ok(())
    }
}
