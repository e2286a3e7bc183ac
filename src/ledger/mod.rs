//! Long-term history of tests, which outlives GitHub's logs.
//!
//! `store` keeps what was observed, a `record` for each try of each job, and nothing derived. `analysis` works out
//! flips, scores and statuses from those each time, so the order in which runs were synced cannot matter.

mod analysis;
mod export;
mod record;
mod store;
mod sync;

pub(crate) use analysis::{Analysis, View};
pub(crate) use record::{Execution, Repository, Results};
pub(crate) use store::{Ledger, LedgerError};
pub(crate) use sync::sync;
