//! The only code that speaks HTTP to GitHub. It knows nothing of verdicts.
//!
//! `transport` sends one request politely: paced, timed, retried, and with the token going to one host alone. `graphql`
//! batches the independent `queries` into few requests, `actions` reads what only REST offers, and `cache` keeps what
//! cannot change or can be revalidated.

pub(crate) mod actions;
mod cache;
mod error;
pub(crate) mod git_data;
mod graphql;
mod host;
pub(crate) mod issues;
pub(crate) mod queries;
mod run_listing;
mod sinks;
mod transport;
mod writes;

use std::sync::Arc;

pub(crate) use cache::Cache;
pub(crate) use error::GitHubError;
pub(crate) use graphql::{Batch, Replies, Section, Ticket};
pub(crate) use host::{Host, HostError, Repo, Token};
pub(crate) use sinks::LogSink;
use transport::Transport;

/// A connection to one GitHub host. Clones share their pacing, patience and cache.
#[derive(Clone)]
pub(crate) struct GitHub {
    transport: Arc<Transport>,
    cache: Arc<Cache>,
}

impl GitHub {
    /// Must be called inside a tokio runtime.
    pub fn connect(host: Host, token: &Token, cache: Cache) -> Result<Self, GitHubError> {
        Ok(Self {
            transport: Arc::new(Transport::new(host, token)?),
            cache: Arc::new(cache),
        })
    }

    pub fn host(&self) -> &Host {
        &self.transport.host
    }

    pub fn cache(&self) -> &Cache {
        &self.cache
    }

    /// Whether faults have left enough time to go on.
    pub fn has_patience(&self) -> bool {
        self.transport.limits.patience_left() > std::time::Duration::from_secs(5)
    }

    /// Forgets the time lost to faults, for a command that asks again and again.
    pub fn renew_patience(&self) {
        self.transport.limits.renew_patience();
    }

    /// How many more REST requests may be spent on history, which leaves a reserve for the repository's other users.
    pub fn spare_requests(&self) -> usize {
        self.transport.limits.spare_requests()
    }
}
