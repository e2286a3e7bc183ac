//! How fast to ask, when to pause, and how much of the token's budget is left.

use std::cmp::Reverse;
use std::num::NonZeroU32;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};
use http::HeaderMap;
use tokio::time::Instant;

use super::{Patience, Reserve};
use crate::github::GitHubError;

/// A burst and a minute at the steady rate add up to GitHub's 900 points a minute.
const BURST: NonZeroU32 = NonZeroU32::new(300).expect("300 is not zero");
const PER_SECOND: NonZeroU32 = NonZeroU32::new(10).expect("10 is not zero");
const SECONDS_A_DAY: u64 = 24 * 60 * 60;

/// REST and GraphQL have a budget each.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(in crate::github) enum Api {
    Rest,
    GraphQl,
}

pub(in crate::github) struct Limits {
    pace: DefaultDirectRateLimiter,
    /// GitHub asks for a second between writes.
    pace_of_writes: DefaultDirectRateLimiter,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// Each field is by [`Api`].
    paused_until: [Option<Instant>; 2],
    budget: [Option<Budget>; 2],
    /// The [`Claim`]s that are held.
    claims: [u64; 2],
    /// The time that the latest reply gave.
    clock: Option<jiff::Timestamp>,
}

/// A spare request, set aside until its reply has said what is left.
pub(super) struct Claim<'a>(&'a Limits, Api);

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        self.0.state().claims[self.1 as usize] -= 1;
    }
}

/// The greater of two is the later: it is of a later hour, or has less left.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Budget {
    reset: Option<u64>,
    remaining: Reverse<u64>,
    limit: u64,
}

impl Budget {
    fn new(remaining: u64, limit: u64, reset: Option<u64>) -> Self {
        let remaining = Reverse(remaining);
        Self {
            reset,
            remaining,
            limit,
        }
    }

    fn spare(self, api: Api, reserve: Reserve) -> u64 {
        self.remaining.0.saturating_sub(reserve.of(api, self.limit))
    }
}

fn number_in(headers: &HeaderMap, name: &str) -> Option<u64> {
    headers.get(name)?.to_str().ok()?.parse().ok()
}

fn seconds_until_reset(headers: &HeaderMap) -> Option<u64> {
    let now = u64::try_from(jiff::Timestamp::now().as_second()).unwrap_or(0);
    Some(number_in(headers, "x-ratelimit-reset")?.saturating_sub(now))
}

impl Limits {
    pub fn new() -> Self {
        Self {
            pace: RateLimiter::direct(Quota::per_second(PER_SECOND).allow_burst(BURST)),
            pace_of_writes: RateLimiter::direct(Quota::per_second(NonZeroU32::MIN)),
            state: Mutex::default(),
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn pause_left(&self, api: Api) -> Duration {
        let until = self.state().paused_until[api as usize];
        until.map_or(Duration::ZERO, |until| until - Instant::now())
    }

    /// Returns when a request may be sent, or at once if that is further off than patience allows.
    pub async fn wait_for_turn(&self, api: Api, patience: &Patience) -> Result<(), GitHubError> {
        loop {
            let (start, wait) = (Instant::now(), self.pause_left(api));
            if wait.is_zero() {
                break;
            }
            if wait > patience.left() {
                return Err(GitHubError::RateLimited { wait: Some(wait) });
            }
            tracing::debug!("waiting {wait:.1?} for a rate limit to lift");
            tokio::time::sleep(wait).await;
            patience.lose_time_since(start);
        }
        self.pace.until_ready().await;
        Ok(())
    }

    pub async fn wait_for_turn_to_write(&self) {
        self.pace_of_writes.until_ready().await;
    }

    /// Stops every request that the limit in these headers applies to, not only the one that met it.
    pub fn pause(&self, api: Api, headers: &HeaderMap, patience: &Patience) -> GitHubError {
        let remaining = number_in(headers, "x-ratelimit-remaining");
        let (seconds, paused) = match number_in(headers, "retry-after") {
            None if remaining == Some(0) => (seconds_until_reset(headers), vec![api]),
            retry_after => (retry_after, vec![Api::Rest, Api::GraphQl]),
        };
        let stated = seconds.map(|seconds| Duration::from_secs(seconds.clamp(1, SECONDS_A_DAY)));
        // Without a stated time GitHub asks for a minute, which is about all the patience there is.
        let most = patience.left().saturating_sub(Duration::from_secs(1));
        let until = Instant::now() + stated.unwrap_or(most.max(Duration::from_secs(2)));
        for api in paused {
            let slot = &mut self.state().paused_until[api as usize];
            *slot = Some(until).max(*slot);
        }
        GitHubError::RateLimited { wait: stated }
    }

    pub fn note_budget(&self, api: Api, headers: &HeaderMap) {
        if let Some(remaining) = number_in(headers, "x-ratelimit-remaining")
            && let Some(limit) = number_in(headers, "x-ratelimit-limit")
        {
            let budget = Budget::new(remaining, limit, number_in(headers, "x-ratelimit-reset"));
            // Replies overtake each other, so the last to arrive need not be the newest.
            let known = &mut self.state().budget[api as usize];
            *known = Some(budget).max(*known);
        }
    }

    pub fn note_the_time(&self, headers: &HeaderMap) {
        let date = headers
            .get(http::header::DATE)
            .and_then(|its| its.to_str().ok());
        if let Some(Ok(time)) = date.map(jiff::fmt::rfc2822::parse) {
            self.state().clock = Some(time.timestamp());
        }
    }

    pub fn clock(&self) -> Option<jiff::Timestamp> {
        self.state().clock
    }

    /// It holds until the next reply says what is left.
    pub fn assume_budget(&self, api: Api, remaining: u64, limit: u64) {
        self.state().budget[api as usize] = Some(Budget::new(remaining, limit, None));
    }

    /// `None` if the request, beside those under way, could come out of the reserve.
    pub(super) fn claim_a_spare_request(&self, api: Api, reserve: Reserve) -> Option<Claim<'_>> {
        let mut state = self.state();
        let (budget, claims) = (state.budget[api as usize], &mut state.claims[api as usize]);
        if budget.is_some_and(|its| its.spare(api, reserve) <= *claims) {
            return None;
        }
        *claims += 1;
        Some(Claim(self, api))
    }

    pub(super) fn spare_requests(&self, reserve: Reserve) -> usize {
        let spare =
            self.state().budget[Api::Rest as usize].map(|budget| budget.spare(Api::Rest, reserve));
        let spare = spare.and_then(|spare| usize::try_from(spare).ok());
        spare.unwrap_or(usize::MAX)
    }
}
