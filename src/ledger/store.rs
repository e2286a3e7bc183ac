//! The SQLite file. Every change is one transaction that can be repeated, so a kill or a second
//! writer costs nothing.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use etcetera::BaseStrategy;
use jiff::{SignedDuration, Timestamp};
use rusqlite::types::Type;
use rusqlite::{Connection, OptionalExtension, Row, Transaction, TransactionBehavior, params};
use serde::de::DeserializeOwned;

use super::record::{Change, Execution, Repository, Results, SyncedRun};

/// "FLAK", in the file's header.
const APPLICATION_ID: i32 = 0x464C_414B;
/// The file's version is the number of these that it has had. Never edit one that has been
/// released.
const MIGRATIONS: [&str; 1] = [include_str!("schema_1.sql")];
const WAIT_FOR_OTHER_WRITERS: Duration = Duration::from_secs(60);
const DEFAULT_KEEP_DAYS: u32 = 90;

#[derive(Debug, thiserror::Error)]
pub(crate) enum LedgerError {
    #[error("The home folder is not known. Pass --ledger FILE.")]
    NoHome,
    #[error("There is no ledger at {}. Make one with `ci-flake-classifier ledger sync`.", .0.display())]
    Missing(PathBuf),
    #[error("{} is not a ledger, and was left as it is. Name another file with --ledger.", .0.display())]
    NotALedger(PathBuf),
    #[error("{path} is from a newer release (version {1}), and was left as it is. Upgrade ci-flake-classifier.", path = .0.display())]
    Newer(PathBuf, i64),
    #[error("Could not open {path}: {1}. Check the path and its permissions.", path = .0.display())]
    Io(PathBuf, std::io::Error),
    #[error(
        "The ledger could not be used: {0}. If the file is damaged, import an export into a new one."
    )]
    Sqlite(#[from] rusqlite::Error),
    #[error("Nothing was imported: line {line} {why}.")]
    Import { line: usize, why: String },
}

type Result<T> = std::result::Result<T, LedgerError>;

pub(crate) struct Ledger {
    connection: Connection,
}

impl Ledger {
    /// Where the user's ledger is, unless another is named.
    pub fn default_path() -> Result<PathBuf> {
        let folders = etcetera::choose_base_strategy().map_err(|_| LedgerError::NoHome)?;
        Ok(folders
            .data_dir()
            .join(env!("CARGO_PKG_NAME"))
            .join("ledger.sqlite"))
    }

    pub fn open(path: &Path) -> Result<Self> {
        if !path.exists() {
            return Err(LedgerError::Missing(path.to_owned()));
        }
        Self::open_or_create(path)
    }

    pub fn open_or_create(path: &Path) -> Result<Self> {
        let io = |error| LedgerError::Io(path.to_owned(), error);
        if path.exists() {
            let mut header = Vec::new();
            std::fs::File::open(path)
                .and_then(|file| file.take(16).read_to_end(&mut header))
                .map_err(io)?;
            if !header.is_empty() && header != b"SQLite format 3\0" {
                return Err(LedgerError::NotALedger(path.to_owned()));
            }
        } else if let Some(folder) = path.parent() {
            std::fs::create_dir_all(folder).map_err(io)?;
        }
        // The default journal keeps the ledger one file, which is what a workflow's cache or
        // artifact carries.
        let mut connection = Connection::open(path)?;
        connection.busy_timeout(WAIT_FOR_OTHER_WRITERS)?;
        if version(&*connection.transaction()?, path)? < MIGRATIONS.len() {
            // The version is read again under the write lock, since another process may be creating
            // the file too.
            let transaction =
                connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            for migration in &MIGRATIONS[version(&transaction, path)?..] {
                transaction.execute_batch(migration)?;
            }
            transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
            transaction.pragma_update(None, "user_version", MIGRATIONS.len() as i64)?;
            transaction.commit()?;
        }
        Ok(Self { connection })
    }

    /// Applies all of `change`, or none of it.
    pub fn write<T>(&mut self, change: impl FnOnce(&Writer) -> Result<T>) -> Result<T> {
        let writer = Writer(
            self.connection
                .transaction_with_behavior(TransactionBehavior::Immediate)?,
        );
        let outcome = change(&writer)?;
        writer.0.commit()?;
        Ok(outcome)
    }

    fn select<T>(
        &self,
        sql: &str,
        repo: &str,
        read: impl Fn(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        Ok(self
            .connection
            .prepare(sql)?
            .query_map([repo], read)?
            .collect::<rusqlite::Result<_>>()?)
    }

    pub fn repositories(&self) -> Result<Vec<Repository>> {
        let read = |row: &Row| {
            Ok(Repository {
                repo: row.get(0)?,
                default_branch: row.get(1)?,
                flaky_list: row.get(2)?,
                keep_days: row.get(3)?,
            })
        };
        self.select(
            "SELECT * FROM repositories WHERE repo >= ?1 ORDER BY repo",
            "",
            read,
        )
    }

    pub fn repository(&self, repo: &str) -> Result<Option<Repository>> {
        Ok(self
            .repositories()?
            .into_iter()
            .find(|known| known.repo.eq_ignore_ascii_case(repo)))
    }

    pub(super) fn runs(&self, repo: &str) -> Result<Vec<SyncedRun>> {
        self.select(
            "SELECT * FROM runs WHERE repo = ?1 ORDER BY id",
            repo,
            |row| {
                Ok(SyncedRun {
                    repo: repo.to_owned(),
                    id: row.get(1)?,
                    attempt: row.get(2)?,
                    branch: row.get(3)?,
                    time: time(row, 4)?,
                })
            },
        )
    }

    pub(super) fn changes(&self, repo: &str) -> Result<Vec<Change>> {
        self.select(
            "SELECT * FROM changes WHERE repo = ?1 ORDER BY from_sha, to_sha",
            repo,
            |row| {
                Ok(Change {
                    repo: repo.to_owned(),
                    from: row.get(1)?,
                    to: row.get(2)?,
                    files: json(row, 3)?,
                })
            },
        )
    }

    /// The tries of the jobs in which a test has ever failed, a job after another. Other jobs say
    /// nothing of any test.
    pub(super) fn executions(&self, repo: &str) -> Result<Vec<Execution>> {
        let sql = "SELECT * FROM executions WHERE repo = ?1 AND (workflow, job) IN (
                       SELECT workflow, job FROM executions WHERE repo = ?1 AND instr(results, '\"failures\":[{'))
                   ORDER BY workflow, job, run_id, sha, attempt, job_id";
        self.select(sql, repo, |row| {
            Ok(Execution {
                repo: repo.to_owned(),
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
        })
    }

    /// One for each commit that another CI system reported on, with its branch and its time.
    pub(super) fn added_commits(&self, repo: &str) -> Result<Vec<(String, Timestamp)>> {
        let sql = "SELECT branch, min(time) FROM executions WHERE repo = ?1 AND workflow = '' GROUP BY sha";
        self.select(sql, repo, |row| Ok((row.get(0)?, time(row, 1)?)))
    }
}

/// 0 for an empty file.
fn version(connection: &Connection, path: &Path) -> Result<usize> {
    let number = |sql| connection.query_row(sql, [], |row| row.get::<_, i64>(0));
    let found = (
        number("PRAGMA application_id")?,
        number("PRAGMA user_version")?,
        number("SELECT count(*) FROM sqlite_schema")?,
    );
    match found {
        (0, 0, 0) => Ok(0),
        (id, ..) if id != i64::from(APPLICATION_ID) => {
            Err(LedgerError::NotALedger(path.to_owned()))
        }
        (_, version, _) => usize::try_from(version)
            .ok()
            .filter(|known| *known <= MIGRATIONS.len())
            .ok_or(LedgerError::Newer(path.to_owned(), version)),
    }
}

fn time(row: &Row, column: usize) -> rusqlite::Result<Timestamp> {
    Timestamp::from_second(row.get(column)?).map_err(|error| {
        rusqlite::Error::FromSqlConversionFailure(column, Type::Integer, error.into())
    })
}

fn json<T: DeserializeOwned>(row: &Row, column: usize) -> rusqlite::Result<Option<T>> {
    let parsed = row
        .get_ref(column)?
        .as_str_or_null()?
        .map(serde_json::from_str)
        .transpose();
    parsed.map_err(|error| {
        rusqlite::Error::FromSqlConversionFailure(column, Type::Text, error.into())
    })
}

fn to_json(value: Option<&impl serde::Serialize>) -> rusqlite::Result<Option<String>> {
    value
        .map(serde_json::to_string)
        .transpose()
        .map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))
}

/// A time to keep events for, as the ledger stores it: rounded up, and at least one day.
pub(crate) fn whole_days(keep: SignedDuration) -> u32 {
    let days = keep.as_hours().unsigned_abs().div_ceil(24).max(1);
    u32::try_from(days).unwrap_or(u32::MAX)
}

impl Repository {
    /// Events before this time are dropped.
    pub fn oldest_kept(&self, now: Timestamp) -> Timestamp {
        let kept =
            SignedDuration::from_hours(24 * i64::from(self.keep_days.unwrap_or(DEFAULT_KEEP_DAYS)));
        now.checked_sub(kept).unwrap_or(Timestamp::MIN)
    }
}

pub(crate) struct Writer<'a>(Transaction<'a>);

impl Writer<'_> {
    fn execute(&self, sql: &str, values: impl rusqlite::Params) -> Result<bool> {
        Ok(self.0.prepare_cached(sql)?.execute(values)? > 0)
    }

    pub(super) fn set_repository(
        &self,
        Repository {
            repo,
            default_branch,
            flaky_list,
            keep_days,
        }: &Repository,
    ) -> Result<bool> {
        self.execute(
            "INSERT OR REPLACE INTO repositories VALUES (?, ?, ?, ?)",
            params![repo, default_branch, flaky_list, keep_days],
        )
    }

    /// What a sync has said of the repository is newer than an export or a default, so that stays.
    pub fn add_repository(
        &self,
        Repository {
            repo,
            default_branch,
            flaky_list,
            keep_days,
        }: &Repository,
    ) -> Result<bool> {
        let sql = "INSERT INTO repositories VALUES (?1, ?2, ?3, ?4)
                   ON CONFLICT DO UPDATE SET default_branch = ?2, flaky_list = ?3 WHERE default_branch IS NULL AND ?2 IS NOT NULL";
        self.execute(sql, params![repo, default_branch, flaky_list, keep_days])
    }

    pub(super) fn add_run(
        &self,
        SyncedRun {
            repo,
            id,
            attempt,
            branch,
            time,
        }: &SyncedRun,
    ) -> Result<bool> {
        let sql = "INSERT INTO runs VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO UPDATE SET attempt = ?3 WHERE attempt < ?3";
        self.execute(sql, params![repo, id, attempt, branch, time.as_second()])
    }

    pub(super) fn add_change(
        &self,
        Change {
            repo,
            from,
            to,
            files,
        }: &Change,
    ) -> Result<bool> {
        self.execute(
            "INSERT OR IGNORE INTO changes VALUES (?, ?, ?, ?)",
            params![repo, from, to, to_json(files.as_ref())?],
        )
    }

    /// Says whether anything was new. A job of another CI system may send its reports one by one,
    /// so those add up.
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
        let values = params![
            repo,
            workflow,
            job,
            run_id,
            sha,
            attempt,
            job_id,
            branch,
            is_push,
            time.as_second(),
            to_json(results.as_ref())?
        ];
        let is_new = self.execute(
            "INSERT OR IGNORE INTO executions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            values,
        )?;
        if is_new || *run_id != 0 {
            return Ok(is_new);
        }
        let Some(more) = results.clone() else {
            return Ok(false);
        };
        let this =
            "repo = ?1 AND workflow = ?2 AND job = ?3 AND run_id = 0 AND sha = ?4 AND attempt = ?5";
        let stored = self.0.query_row(
            &format!("SELECT results FROM executions WHERE {this}"),
            params![repo, workflow, job, sha, attempt],
            |row| json(row, 0),
        );
        let mut all: Results = stored.optional()?.flatten().unwrap_or_else(|| more.clone());
        all.absorb(more);
        let sql = format!("UPDATE executions SET results = ?6 WHERE {this} AND results IS NOT ?6");
        self.execute(
            &sql,
            params![repo, workflow, job, sha, attempt, to_json(Some(&all))?],
        )
    }

    pub fn drop_old_events(&self, repository: &Repository, now: Timestamp) -> Result<()> {
        let values = params![repository.repo, repository.oldest_kept(now).as_second()];
        self.execute("DELETE FROM runs WHERE repo = ?1 AND time < ?2", values)?;
        if self.execute(
            "DELETE FROM executions WHERE repo = ?1 AND time < ?2",
            values,
        )? {
            self.execute(
                "DELETE FROM changes WHERE repo = ?1 AND from_sha NOT IN (SELECT sha FROM executions WHERE repo = ?1)",
                [&repository.repo],
            )?;
        }
        Ok(())
    }
}
