//! How fast we may ask Buildkite, and how much time a host that fails may cost.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::time::Instant;

pub(super) const BUILDKITE_REQUESTS_A_MINUTE: usize = 50;
const MINUTE: Duration = Duration::from_secs(60);
const ALLOWANCE: Duration = Duration::from_secs(30);
/// A host gets a new allowance this long after its last fault.
const MEMORY: Duration = Duration::from_secs(90);

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Buildkite counts in windows of a minute, which a bucket of tokens with a burst would overrun.
#[derive(Default)]
pub(super) struct Pace {
    sent: VecDeque<Instant>,
    paused_until: Option<Instant>,
}

impl Pace {
    /// Counts a request if it may be sent now.
    pub fn take_turn(&mut self, now: Instant) -> bool {
        self.sent
            .retain(|sent| now.saturating_duration_since(*sent) < MINUTE);
        let is_paused = self.paused_until.is_some_and(|until| now < until);
        if is_paused || self.sent.len() >= BUILDKITE_REQUESTS_A_MINUTE {
            return false;
        }
        self.sent.push_back(now);
        true
    }

    pub fn pause(&mut self, now: Instant, wait: Duration) {
        self.paused_until = Some(now + wait.min(MINUTE));
    }
}

/// The time that one host's faults have cost.
#[derive(Default)]
pub(super) struct Patience {
    lost: Duration,
    last_loss: Option<Instant>,
}

impl Patience {
    pub fn left(&mut self, now: Instant) -> Duration {
        if self.last_loss.is_some_and(|last| now > last + MEMORY) {
            *self = Self::default();
        }
        ALLOWANCE.saturating_sub(self.lost)
    }

    pub fn lose(&mut self, start: Instant, end: Instant) {
        // Requests that suffer side by side lose the same seconds once.
        let start = self.last_loss.map_or(start, |last| last.max(start));
        self.lost += end.saturating_duration_since(start);
        self.last_loss = Some(end.max(start));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECOND: Duration = Duration::from_secs(1);

    #[test]
    fn no_minute_holds_more_than_fifty_requests() {
        let (mut pace, start) = (Pace::default(), Instant::now());
        let turns = (0..120).filter(|at| pace.take_turn(start + *at * SECOND / 2));
        assert_eq!(turns.count(), 50);
        assert!(pace.take_turn(start + 61 * SECOND));
    }

    #[test]
    fn a_dead_host_uses_up_its_allowance_and_later_gets_another() {
        let (mut patience, start) = (Patience::default(), Instant::now());
        patience.lose(start, start + 15 * SECOND);
        patience.lose(start + 5 * SECOND, start + 20 * SECOND);
        assert_eq!(patience.left(start + 20 * SECOND), 10 * SECOND);
        patience.lose(start + 20 * SECOND, start + 30 * SECOND);
        assert_eq!(patience.left(start + 60 * SECOND), Duration::ZERO);
        assert_eq!(patience.left(start + 130 * SECOND), ALLOWANCE);
    }
}
