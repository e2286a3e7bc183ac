//! The only code that speaks HTTP to GitHub. It knows nothing of verdicts, or of what a log means.
//!
//! A [`Connection`] holds a host and a token, and opens a [`GitHub`] for each command. `transport`
//! sends one request politely: paced, timed, retried, and with the token going to one host alone.
//! `graphql` batches the independent `queries` into few requests. `actions`, `issues` and
//! `git_data` read what only REST offers, and `writes` holds every write. `cache` keeps what cannot
//! change or can be revalidated, after `masking` has taken the credentials out of it. `shared` lets
//! several verdicts of one command share their reads.

pub(crate) mod actions;
mod attempts;
pub(crate) mod branch_runs;
mod budget;
mod cache;
pub(crate) mod changes;
mod error;
mod field_errors;
pub(crate) mod git_data;
mod graphql;
mod host;
pub(crate) mod issues;
mod masking;
pub(crate) mod queries;
mod run_listing;
mod shared;
mod sinks;
#[cfg(test)]
mod tests;
mod transport;
mod writes;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use tokio::sync::{Semaphore, SemaphorePermit};

pub(crate) use cache::Cache;
pub(crate) use error::GitHubError;
pub(crate) use graphql::{Batch, Replies, Section, Ticket};
pub(crate) use host::{Host, HostError, Repo, Token};
pub(crate) use shared::SharedReads;
pub(crate) use sinks::LogSink;
pub(crate) use transport::Reserve;
use transport::{Link, Transport};

/// The most items that REST gives on a page.
const PAGE_SIZE: usize = 100;
/// Bounds the memory that artifacts take.
const MAX_ZIPS_AT_ONCE: usize = 6;

/// One host and one token. All commands on it share their pace, their budget and their cache.
#[derive(Clone)]
pub(crate) struct Connection {
    link: Arc<Link>,
    cache: Arc<Cache>,
}

/// One command's use of a [`Connection`], with its own allowance of time for faults.
#[derive(Clone)]
pub(crate) struct GitHub {
    transport: Arc<Transport>,
    /// The server has said that its schema has no `runAttempt`.
    lacks_run_attempt: Arc<AtomicBool>,
    cache: Arc<Cache>,
    zips: Arc<Semaphore>,
    /// `None` for a handle that reads alone.
    shared: Option<SharedReads>,
}

impl Connection {
    /// Sends nothing, and needs no runtime.
    pub fn new(host: Host, token: Token) -> Result<Self, GitHubError> {
        Ok(Self {
            link: Arc::new(Link::new(host, token)?),
            cache: Arc::default(),
        })
    }

    pub fn with_cache(self, cache: Cache) -> Self {
        Self {
            cache: Arc::new(cache),
            ..self
        }
    }

    pub fn host(&self) -> &Host {
        &self.link.host
    }

    /// Must be called inside a tokio runtime.
    pub fn open(&self) -> Result<GitHub, GitHubError> {
        Ok(GitHub {
            transport: Arc::new(Transport::new(self.link.clone())?),
            lacks_run_attempt: Arc::default(),
            cache: self.cache.clone(),
            zips: Arc::new(Semaphore::new(MAX_ZIPS_AT_ONCE)),
            shared: None,
        })
    }
}

impl GitHub {
    pub fn host(&self) -> &Host {
        &self.transport.link.host
    }

    /// GitHub's time at its latest reply, which is right where this machine's clock is not.
    pub fn clock(&self) -> Option<jiff::Timestamp> {
        self.transport.link.limits.clock()
    }

    pub fn cache(&self) -> &Cache {
        &self.cache
    }

    /// To be held for as long as an artifact is in memory.
    pub async fn turn_for_a_zip(&self) -> Option<SemaphorePermit<'_>> {
        self.zips.acquire().await.ok()
    }

    /// Whether faults have left enough time to go on.
    pub fn has_patience(&self) -> bool {
        self.transport.patience.left() > Duration::from_secs(5)
    }

    /// Forgets the time lost to faults, for a command that starts again from the beginning.
    pub fn renew_patience(&self) {
        self.transport.patience.renew();
    }
}
