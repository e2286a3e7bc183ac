//! A pull request is red: is it the author's fault?
//!
//! A [`Client`] reads a pull request's checks and their logs from GitHub, and gives a
//! [`Report`](report::Report): for each failing check whether it is flaky or real, the evidence, and
//! the next step. It is the report that the `ci-flake-classifier` command prints as JSON.
//!
//! ```
//! use ci_flake_classifier::{Client, Error, Options};
//!
//! async fn blockers(token: &str) -> Result<Vec<String>, Error> {
//!     let client = Client::new("github.com", token)?;
//!     let report = client.classify("acme/shop", 1234, &Options::default()).await?;
//!     let blocking = report.classifications.into_iter().filter(|check| check.blocks_merge);
//!     Ok(blocking.map(|check| format!("{}: {}", check.check_name, check.reason)).collect())
//! }
//! # // A malformed token is refused before anything is sent.
//! # let runtime = tokio::runtime::Runtime::new().unwrap();
//! # let error = runtime.block_on(runtime.spawn(blockers("two words"))).unwrap().unwrap_err();
//! # assert_eq!(error.kind(), ci_flake_classifier::ErrorKind::InvalidInput);
//! ```
//!
//! A report without blockers is not yet green: look at its [`status`](report::Report::status).
//! Requests and rules are logged through `tracing`, at the debug level.

mod backtest;
mod classify;
pub mod cli;
mod collect;
mod demo;
mod disk;
mod doctor;
mod extract;
mod github;
mod ledger;
mod mute;
mod providers;
mod publish;
mod quarantine;
mod render;
mod repeat;
pub mod report;
mod repository;
mod snapshot;
mod statistics;
mod text;
mod time;
mod verdict;

pub use classify::{Client, Error, ErrorKind, Options};
