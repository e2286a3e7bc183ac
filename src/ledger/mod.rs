//! Long-term history of tests, which outlives GitHub's logs.
//!
//! `store` keeps what was observed, a `record` for each try of each job, and nothing derived.
//! `analysis` works out flips, scores and statuses from those each time, so the order in which runs
//! were synced cannot matter. Records come from `sync`, which reads GitHub Actions, from `add`,
//! which takes the reports of any CI system, and from an `export`. `listing` is where
//! the next sync goes on, and gives the `coverage`. `select` picks the repository
//! and the tests that a command is asked about.

mod add;
mod analysis;
mod coverage;
mod export;
mod listing;
mod record;
mod select;
mod store;
mod sync;

pub(crate) use add::{ExternalJob, JobReports};
pub(crate) use analysis::{Analysis, View};
pub(crate) use select::{keep_named, keep_worst};
pub(crate) use store::{Ledger, LedgerError, whole_days};
pub(crate) use sync::{SyncOptions, sync};
