//! How fast to ask, when to pause, and when to give up.

use std::cmp::Reverse;
use std::num::NonZeroU32;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};
use http::HeaderMap;
use tokio::time::Instant;

use crate::github::GitHubError;

/// A burst and a minute at the steady rate add up to GitHub's 900 points a minute.
const BURST: NonZeroU32 = NonZeroU32::new(300).expect("300 is not zero");
const PER_SECOND: NonZeroU32 = NonZeroU32::new(10).expect("10 is not zero");
/// All the time that one command may lose to faults and rate limits, so that it answers within a minute.
const PATIENCE: Duration = Duration::from_secs(54);
const MAX_SILENCE: Duration = Duration::from_secs(20);
/// Requests that are left for others: a workflow's token shares its budget with the whole repository.
const RESERVE: u64 = 100;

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
    paused_until: [Option<Instant>; 2],
    lost: Duration,
    /// Requests that suffer side by side lose the same seconds once.
    lost_until: Option<Instant>,
    budget: Option<Budget>,
}

/// The greater of two is the later: it is of a later hour, or has less left.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Budget {
    reset: Option<u64>,
    spare: Reverse<u64>,
}

fn number_in(headers: &HeaderMap, name: &str) -> Option<u64> {
    headers.get(name)?.to_str().ok()?.parse().ok()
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

    pub fn patience_left(&self) -> Duration {
        PATIENCE.saturating_sub(self.state().lost)
    }

    pub fn renew_patience(&self) {
        self.state().lost = Duration::ZERO;
    }

    /// How long a request may be silent.
    pub fn silence(&self) -> Duration {
        self.patience_left()
            .clamp(Duration::from_secs(1), MAX_SILENCE)
    }

    /// Counts the time from `start` until now as lost.
    pub fn lose_time_since(&self, start: Instant) {
        let (mut state, now) = (self.state(), Instant::now());
        let uncounted_from = state.lost_until.map_or(start, |counted| counted.max(start));
        state.lost += now.saturating_duration_since(uncounted_from);
        state.lost_until = Some(now);
    }

    /// Returns when a request may be sent, or at once if that is further off than patience allows.
    pub async fn wait_for_turn(&self, api: Api) -> Result<(), GitHubError> {
        loop {
            let now = Instant::now();
            let Some(until) = self.state().paused_until[api as usize].filter(|until| *until > now)
            else {
                break;
            };
            if until - now > self.patience_left() {
                return Err(GitHubError::RateLimited {
                    wait: Some(until - now),
                });
            }
            tokio::time::sleep_until(until).await;
            self.lose_time_since(now);
        }
        self.pace.until_ready().await;
        Ok(())
    }

    pub async fn wait_for_turn_to_write(&self) {
        self.pace_of_writes.until_ready().await;
    }

    /// Stops every request that the limit in these headers applies to, not only the one that met it.
    pub fn pause(&self, api: Api, headers: &HeaderMap) -> GitHubError {
        const DAY: u64 = 24 * 60 * 60;
        let retry_after = number_in(headers, "retry-after");
        let is_budget_spent =
            retry_after.is_none() && number_in(headers, "x-ratelimit-remaining") == Some(0);
        let now = u64::try_from(jiff::Timestamp::now().as_second()).unwrap_or(0);
        let reset = number_in(headers, "x-ratelimit-reset")
            .filter(|_| is_budget_spent)
            .map(|reset| reset.saturating_sub(now));
        let stated = retry_after
            .or(reset)
            .map(|seconds| Duration::from_secs(seconds.clamp(1, DAY)));
        // Without a stated time GitHub asks for a minute, which is about all the patience there is.
        let wait = stated.unwrap_or_else(|| {
            self.patience_left()
                .saturating_sub(Duration::from_secs(1))
                .max(Duration::from_secs(2))
        });
        let until = Some(Instant::now() + wait);
        for paused in [Api::Rest, Api::GraphQl]
            .into_iter()
            .filter(|each| *each == api || !is_budget_spent)
        {
            let slot = &mut self.state().paused_until[paused as usize];
            *slot = until.max(*slot);
        }
        GitHubError::RateLimited { wait: stated }
    }

    pub fn note_budget(&self, api: Api, headers: &HeaderMap) {
        let budget = number_in(headers, "x-ratelimit-remaining")
            .zip(number_in(headers, "x-ratelimit-limit"));
        if let (Api::Rest, Some((remaining, limit))) = (api, budget) {
            let spare = Reverse(remaining.saturating_sub(RESERVE.min(limit / 10)));
            // Replies overtake each other, so the last to arrive need not be the newest.
            let known = &mut self.state().budget;
            *known = Some(Budget {
                reset: number_in(headers, "x-ratelimit-reset"),
                spare,
            })
            .max(*known);
        }
    }

    pub fn spare_requests(&self) -> usize {
        self.state()
            .budget
            .and_then(|budget| usize::try_from(budget.spare.0).ok())
            .unwrap_or(usize::MAX)
    }
}
