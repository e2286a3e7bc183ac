//! The SQLite file. Every change is one transaction that can be repeated, so a kill or a second
//! writer costs nothing.
//!
//! `read` and `write` hold the SQL, `runs` that of the runs and of what is left to do on them, and
//! `retention` what is dropped.

mod read;
mod retention;
mod runs;
mod write;

use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use etcetera::BaseStrategy;
use jiff::Timestamp;
use rusqlite::types::Type;
use rusqlite::{Connection, Row, Transaction, TransactionBehavior};
use serde::de::DeserializeOwned;

pub(crate) use retention::whole_days;
pub(super) use runs::Work;

/// "FLAK", in the file's header.
const APPLICATION_ID: i32 = 0x464C_414B;
/// The file's version is the number of these that it has had. Never edit one that has been
/// released.
const MIGRATIONS: [&str; 2] = [include_str!("schema_1.sql"), include_str!("schema_2.sql")];
const WAIT_FOR_OTHER_WRITERS: Duration = Duration::from_secs(60);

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

    /// Until this is dropped, every read sees the ledger as the first one did.
    pub(super) fn freeze(&self) -> Result<Transaction<'_>> {
        Ok(self.connection.unchecked_transaction()?)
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
}

pub(crate) struct Writer<'a>(Transaction<'a>);

fn select<T>(
    connection: &Connection,
    sql: &str,
    values: impl rusqlite::Params,
    read: impl Fn(&Row) -> rusqlite::Result<T>,
) -> Result<Vec<T>> {
    let mut statement = connection.prepare_cached(sql)?;
    let rows = statement.query_map(values, read)?;
    Ok(rows.collect::<rusqlite::Result<_>>()?)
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
