//! Adding records. Each method that gives a `bool` says whether anything was new.

use jiff::Timestamp;
use rusqlite::params;

use super::retention::DEFAULT_KEEP_DAYS;
use super::{Result, Writer, json, read, select, to_json};
use crate::ledger::listing::Listing;
use crate::ledger::record::{Change, Execution, Repository, Results};

impl Writer<'_> {
    pub(super) fn execute(&self, sql: &str, values: impl rusqlite::Params) -> Result<bool> {
        Ok(self.0.prepare_cached(sql)?.execute(values)? > 0)
    }

    pub(in crate::ledger) fn set_repository(&self, repository: &Repository) -> Result<bool> {
        self.put_repository(
            "INSERT OR REPLACE INTO repositories VALUES (?, ?, ?, ?, ?, ?)",
            repository,
        )
    }

    /// What a sync has said of the repository is newer than an export or a default, so that stays.
    pub fn add_repository(&self, repository: &Repository) -> Result<bool> {
        let sql = "INSERT INTO repositories VALUES (?1, ?2, ?3, ?4, ?5, ?6)
                   ON CONFLICT DO UPDATE SET default_branch = ?2, flaky_list = ?3, code_owners = ?5, paths = ?6
                   WHERE default_branch IS NULL AND ?2 IS NOT NULL";
        let is_new = self.put_repository(sql, repository)?;
        // Or the next sync would drop the history that an export has brought.
        let sql = "UPDATE repositories SET keep_days = ?2 WHERE repo = ?1 AND coalesce(keep_days, ?3) < ?2";
        self.execute(
            sql,
            params![repository.repo, repository.keep_days, DEFAULT_KEEP_DAYS],
        )?;
        Ok(is_new)
    }

    fn put_repository(&self, sql: &str, its: &Repository) -> Result<bool> {
        let paths = to_json(Some(&its.paths))?;
        self.execute(
            sql,
            params![
                its.repo,
                its.default_branch,
                its.flaky_list,
                its.keep_days,
                its.code_owners,
                paths
            ],
        )
    }

    /// Changes the listing as it is now, which another sync may have added to. Gives the result.
    pub(in crate::ledger) fn update_listing(
        &self,
        repo: &str,
        change: impl FnOnce(&mut Listing),
    ) -> Result<Listing> {
        let mut listing = read::listing(&self.0, repo)?.unwrap_or_default();
        change(&mut listing);
        let sql = "INSERT INTO listings VALUES (?1, ?2, ?3, NULL) ON CONFLICT DO UPDATE SET periods = ?2, is_finished = ?3";
        self.execute(
            sql,
            params![repo, to_json(Some(&listing.periods))?, listing.is_finished],
        )?;
        Ok(listing)
    }

    pub(in crate::ledger) fn add_listing(&self, new: &Listing) -> Result<bool> {
        let before = read::listing(&self.0, &new.repo)?;
        self.update_listing(&new.repo, |listing| {
            listing.is_finished =
                new.is_finished && before.as_ref().is_none_or(|its| its.is_finished);
            new.periods.iter().for_each(|period| listing.add(*period));
        })?;
        Ok(read::listing(&self.0, &new.repo)? != before)
    }

    pub(in crate::ledger) fn set_synced_at(&self, repo: &str, time: Timestamp) -> Result<bool> {
        self.execute(
            "UPDATE listings SET synced_at = ?2 WHERE repo = ?1",
            params![repo, time.as_second()],
        )
    }

    pub(in crate::ledger) fn add_change(&self, change: &Change) -> Result<bool> {
        let files = to_json(change.files.as_ref())?;
        let sql = "INSERT OR IGNORE INTO changes VALUES (?, ?, ?, ?)";
        self.execute(sql, params![change.repo, change.from, change.to, files])
    }

    /// A job's reports may come one by one, or after the job itself, so they add up.
    pub fn add_execution(&self, execution: &Execution) -> Result<bool> {
        let Execution {
            repo,
            workflow,
            job,
            run_id,
            sha,
            attempt,
            job_id,
            branch,
            is_push,
            time,
            results,
        } = execution;
        let (time, text) = (time.as_second(), to_json(results.as_ref())?);
        let is_new = self.execute(
            "INSERT OR IGNORE INTO executions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            params![
                repo, workflow, job, run_id, sha, attempt, job_id, branch, is_push, time, text
            ],
        )?;
        let (Some(more), false) = (results, is_new) else {
            return Ok(is_new);
        };
        let this = "repo = ?1 AND workflow = ?2 AND job = ?3 AND run_id = ?4 AND sha = ?5 AND attempt = ?6 AND job_id = ?7";
        let sql = format!("SELECT results FROM executions WHERE {this}");
        let key = params![repo, workflow, job, run_id, sha, attempt, job_id];
        let stored: Option<Results> = select(&self.0, &sql, key, |row| json(row, 0))?
            .pop()
            .flatten();
        let mut all = stored.clone().unwrap_or_else(|| more.clone());
        all.absorb(more.clone());
        if stored.as_ref() == Some(&all) {
            return Ok(false);
        }
        let sql = format!("UPDATE executions SET results = ?8 WHERE {this}");
        self.execute(
            &sql,
            params![
                repo,
                workflow,
                job,
                run_id,
                sha,
                attempt,
                job_id,
                to_json(Some(&all))?
            ],
        )
    }
}
