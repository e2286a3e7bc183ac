//! The runs that have been listed, and what is left to do on them.

use jiff::Timestamp;
use rusqlite::{Row, params};

use super::{Ledger, Result, Writer, json, select, time, to_json};
use crate::ledger::record::{ListedRun, SyncedRun};

/// What a sync may still do on a run. `SyncedRun` has the same tests, for one that is in hand.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::ledger) enum Work {
    /// Read a red or rerun run.
    OpenRed,
    /// List a green run's jobs.
    OpenGreen,
    /// Read the reports of jobs that only passed.
    ReadReports,
    /// See whether a red or unfinished run has been rerun or has finished.
    RecheckRed,
    RecheckGreen,
}

const MAY_BE_RED: &str = r#"(latest_attempt > 1 OR outcome IN ('"failed"', '"timed_out"', '"cancelled"', '"failed_to_start"'))"#;
const UNFINISHED: &str = r#"outcome IN ('"running"', '"awaiting_approval"')"#;

impl Work {
    fn condition(self) -> String {
        let unopened = format!("latest_attempt > attempt AND NOT {UNFINISHED}");
        match self {
            Self::OpenRed => format!("{unopened} AND {MAY_BE_RED}"),
            Self::OpenGreen => format!("{unopened} AND NOT {MAY_BE_RED}"),
            Self::ReadReports => {
                format!("has_unread_reports AND latest_attempt = attempt AND NOT {UNFINISHED}")
            }
            Self::RecheckRed => format!("({MAY_BE_RED} OR {UNFINISHED})"),
            Self::RecheckGreen => r#"latest_attempt = 1 AND outcome = '"passed"'"#.to_owned(),
        }
    }
}

impl Ledger {
    pub(in crate::ledger) fn runs(&self, repo: &str) -> Result<Vec<SyncedRun>> {
        select(
            &self.connection,
            "SELECT * FROM runs WHERE repo = ?1 ORDER BY id",
            [repo],
            run,
        )
    }

    pub(in crate::ledger) fn has_runs(&self, repo: &str) -> Result<bool> {
        let sql = "SELECT EXISTS (SELECT 1 FROM runs WHERE repo = ?1)";
        Ok(self.connection.query_row(sql, [repo], |row| row.get(0))?)
    }

    /// The newest `limit` that began after `time`, and are older than the `last` one that was given.
    pub(in crate::ledger) fn runs_for(
        &self,
        work: Work,
        repo: &str,
        (after, last): (Timestamp, Option<&SyncedRun>),
        limit: usize,
    ) -> Result<Vec<SyncedRun>> {
        let sql = format!(
            "SELECT * FROM runs INDEXED BY runs_by_time WHERE repo = ?1 AND time > ?2 AND (time, id) < (?3, ?4) AND {}
             ORDER BY time DESC, id DESC LIMIT ?5",
            work.condition()
        );
        let (time, id) = last.map_or((Timestamp::MAX, 0), |its| (its.time, its.id));
        select(
            &self.connection,
            &sql,
            params![repo, after.as_second(), time.as_second(), id, limit],
            run,
        )
    }

    pub(in crate::ledger) fn count_runs_for(&self, work: Work, repo: &str) -> Result<usize> {
        let sql = format!(
            "SELECT count(*) FROM runs WHERE repo = ?1 AND {}",
            work.condition()
        );
        Ok(self.connection.query_row(&sql, [repo], |row| row.get(0))?)
    }
}

impl Writer<'_> {
    /// Keeps whichever is further on, of what is stored and of `new`. Says whether anything changed.
    pub(in crate::ledger) fn add_run(&self, new: &SyncedRun) -> Result<bool> {
        let sql = "SELECT * FROM runs WHERE repo = ?1 AND id = ?2";
        let stored = select(&self.0, sql, params![new.repo, new.id], run)?.pop();
        let all = stored
            .as_ref()
            .map_or_else(|| new.clone(), |its| joined(its, new));
        if stored.as_ref() == Some(&all) {
            return Ok(false);
        }
        let listed = all.listed.as_ref();
        self.execute(
            "INSERT OR REPLACE INTO runs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            params![
                all.repo,
                all.id,
                all.attempt,
                all.branch,
                all.time.as_second(),
                all.has_failed,
                all.has_unread_reports,
                listed.map(|its| &its.suite),
                listed.map(|its| its.workflow),
                listed.map(|its| &its.event),
                listed.map(|its| &its.sha),
                listed.map(|its| its.is_of_a_fork),
                listed.map(|its| its.attempt),
                to_json(listed.map(|its| &its.outcome))?,
                listed.map(|its| its.updated_at.as_second()),
                listed.map(|its| &its.name),
            ],
        )
    }
}

fn joined(stored: &SyncedRun, new: &SyncedRun) -> SyncedRun {
    let progress = |run: &SyncedRun| {
        let listed = run.listed.as_ref();
        listed.map(|its| (its.attempt, its.outcome.is_finished(), its.updated_at))
    };
    let newer = if progress(new) >= progress(stored) {
        new
    } else {
        stored
    };
    let has_unread_reports = match new.attempt.cmp(&stored.attempt) {
        std::cmp::Ordering::Less => stored.has_unread_reports,
        std::cmp::Ordering::Equal => stored.has_unread_reports && new.has_unread_reports,
        std::cmp::Ordering::Greater => stored.has_unread_reports || new.has_unread_reports,
    };
    SyncedRun {
        attempt: stored.attempt.max(new.attempt),
        has_failed: stored.has_failed || new.has_failed,
        has_unread_reports,
        listed: newer.listed.clone(),
        ..stored.clone()
    }
}

fn run(row: &Row) -> rusqlite::Result<SyncedRun> {
    let listed = match json(row, 13)? {
        Some(outcome) => Some(ListedRun {
            suite: row.get(7)?,
            workflow: row.get(8)?,
            event: row.get(9)?,
            sha: row.get(10)?,
            is_of_a_fork: row.get(11)?,
            attempt: row.get(12)?,
            outcome,
            updated_at: time(row, 14)?,
            name: row.get(15)?,
        }),
        None => None,
    };
    Ok(SyncedRun {
        repo: row.get(0)?,
        id: row.get(1)?,
        attempt: row.get(2)?,
        branch: row.get(3)?,
        time: time(row, 4)?,
        has_failed: row.get(5)?,
        has_unread_reports: row.get(6)?,
        listed,
    })
}
