//! What the ledger holds of a repository, apart from its runs.

use jiff::Timestamp;
use rusqlite::{Connection, Row};

use super::{Ledger, LedgerError, Result, json, select, time};
use crate::ledger::listing::Listing;
use crate::ledger::record::{Change, Execution, Repository};

const IN_ORDER: &str = "ORDER BY workflow, job, run_id, sha, attempt, job_id";

impl Ledger {
    pub fn repositories(&self) -> Result<Vec<Repository>> {
        select(
            &self.connection,
            "SELECT * FROM repositories ORDER BY repo",
            [],
            |row| {
                Ok(Repository {
                    repo: row.get(0)?,
                    default_branch: row.get(1)?,
                    flaky_list: row.get(2)?,
                    keep_days: row.get(3)?,
                    code_owners: row.get(4)?,
                    paths: json(row, 5)?.unwrap_or_default(),
                })
            },
        )
    }

    pub fn repository(&self, repo: &str) -> Result<Option<Repository>> {
        let mut known = self.repositories()?.into_iter();
        Ok(known.find(|known| known.repo.eq_ignore_ascii_case(repo)))
    }

    /// `None` until a sync of this release has begun.
    pub(in crate::ledger) fn listing(&self, repo: &str) -> Result<Option<Listing>> {
        listing(&self.connection, repo)
    }

    pub(in crate::ledger) fn synced_at(&self, repo: &str) -> Result<Option<Timestamp>> {
        let sql = "SELECT synced_at FROM listings WHERE repo = ?1 AND synced_at IS NOT NULL";
        Ok(select(&self.connection, sql, [repo], |row| time(row, 0))?.pop())
    }

    pub(in crate::ledger) fn changes(&self, repo: &str) -> Result<Vec<Change>> {
        let sql = "SELECT * FROM changes WHERE repo = ?1 ORDER BY from_sha, to_sha";
        select(&self.connection, sql, [repo], |row| {
            Ok(Change {
                repo: repo.to_owned(),
                from: row.get(1)?,
                to: row.get(2)?,
                files: json(row, 3)?,
            })
        })
    }

    /// The tries of the jobs that have ever failed, or had a test fail, a job after another. Other
    /// jobs say nothing of any flake.
    pub(in crate::ledger) fn executions_of_failing_jobs(
        &self,
        repo: &str,
    ) -> Result<Vec<Execution>> {
        let sql = format!(
            "SELECT * FROM executions WHERE repo = ?1 AND (workflow, job) IN (
                 SELECT workflow, job FROM executions
                 WHERE repo = ?1 AND (instr(results, '\"failures\":[{{') OR instr(results, '\"ended\":')))
             {IN_ORDER}"
        );
        select(&self.connection, &sql, [repo], execution)
    }

    /// There can be millions, so they are not collected.
    pub(in crate::ledger) fn for_each_execution<E: From<LedgerError>>(
        &self,
        repo: &str,
        mut visit: impl FnMut(Execution) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        let sql = format!("SELECT * FROM executions WHERE repo = ?1 {IN_ORDER}");
        let mut statement = self.connection.prepare(&sql).map_err(LedgerError::from)?;
        for row in statement
            .query_map([repo], execution)
            .map_err(LedgerError::from)?
        {
            visit(row.map_err(LedgerError::from)?)?;
        }
        Ok(())
    }

    /// One for each commit that another CI system reported on: its SHA, its branch and its time.
    pub(in crate::ledger) fn added_commits(
        &self,
        repo: &str,
    ) -> Result<Vec<(String, String, Timestamp)>> {
        let sql = "SELECT sha, branch, min(time) FROM executions WHERE repo = ?1 AND workflow = '' GROUP BY sha";
        select(&self.connection, sql, [repo], |row| {
            Ok((row.get(0)?, row.get(1)?, time(row, 2)?))
        })
    }
}

pub(super) fn listing(connection: &Connection, repo: &str) -> Result<Option<Listing>> {
    let mut rows = select(
        connection,
        "SELECT * FROM listings WHERE repo = ?1",
        [repo],
        |row| {
            Ok(Listing {
                repo: row.get(0)?,
                periods: json(row, 1)?.unwrap_or_default(),
                is_finished: row.get(2)?,
            })
        },
    )?;
    Ok(rows.pop())
}

fn execution(row: &Row) -> rusqlite::Result<Execution> {
    Ok(Execution {
        repo: row.get(0)?,
        workflow: row.get(1)?,
        job: row.get(2)?,
        run_id: row.get(3)?,
        sha: row.get(4)?,
        attempt: row.get(5)?,
        job_id: row.get(6)?,
        branch: row.get(7)?,
        is_push: row.get(8)?,
        time: time(row, 9)?,
        results: json(row, 10)?,
    })
}
