//! What one command may take of a token's budget, which others share.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use super::limits::{Api, Claim, Limits};
use crate::github::GitHubError;

/// What is left for the token's other users.
#[derive(Clone, Copy, Default)]
pub(crate) enum Reserve {
    /// A tenth of the limit, and at most 100.
    #[default]
    Usual,
    /// For a command that runs every hour, and could always use more.
    Percent(u64),
}

impl Reserve {
    pub(super) fn of(self, api: Api, limit: u64) -> u64 {
        match (self, api) {
            (Self::Usual, _) => (limit / 10).min(100),
            (Self::Percent(share), Api::Rest) => (limit * share).div_ceil(100),
            // What a query costs is known only afterwards, and can be a dozen points.
            (Self::Percent(share), Api::GraphQl) => {
                (limit * share).div_ceil(100) + (limit / 20).min(50)
            }
        }
    }
}

pub(in crate::github) struct Spending {
    /// `None` refuses nothing: the command plans by what is spare, and reads what it must.
    reserve: Option<Reserve>,
    max_requests: AtomicUsize,
    requests: AtomicUsize,
    was_refused: AtomicBool,
}

impl Spending {
    pub fn keeping(reserve: Option<Reserve>) -> Self {
        Self {
            reserve,
            max_requests: AtomicUsize::new(usize::MAX),
            requests: AtomicUsize::new(0),
            was_refused: AtomicBool::new(false),
        }
    }

    pub fn cap(&self, max_requests: usize) {
        self.max_requests.fetch_min(max_requests, Ordering::Relaxed);
    }

    /// Counts a request that is about to be sent, or refuses it.
    pub(super) fn claim<'a>(
        &self,
        api: Api,
        limits: &'a Limits,
    ) -> Result<Option<Claim<'a>>, GitHubError> {
        let claim = self
            .reserve
            .map(|its| limits.claim_a_spare_request(api, its));
        let most = self.max_requests.load(Ordering::Relaxed);
        let one_more = |sent| (sent < most).then_some(sent + 1);
        if matches!(claim, Some(None))
            || self
                .requests
                .fetch_update(Ordering::Relaxed, Ordering::Relaxed, one_more)
                .is_err()
        {
            self.note_a_refusal();
            return Err(GitHubError::Reserved);
        }
        Ok(claim.flatten())
    }

    /// GitHub does not charge for a reply that says "not modified".
    pub(super) fn refund(&self) {
        self.requests.fetch_sub(1, Ordering::Relaxed);
    }

    pub fn requests(&self) -> usize {
        self.requests.load(Ordering::Relaxed)
    }

    /// How many more REST requests may be sent.
    pub fn spare(&self, limits: &Limits) -> usize {
        let under_the_cap = self
            .max_requests
            .load(Ordering::Relaxed)
            .saturating_sub(self.requests());
        under_the_cap.min(limits.spare_requests(self.reserve.unwrap_or_default()))
    }

    pub fn note_a_refusal(&self) {
        self.was_refused.store(true, Ordering::Relaxed);
    }

    pub fn was_refused(&self) -> bool {
        self.was_refused.load(Ordering::Relaxed)
    }
}
