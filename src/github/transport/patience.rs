//! How much time a command may lose to faults and rate limits.
//!
//! A short command must answer within a minute, with gaps if need be. A long one must not give up
//! over faults that it met long ago. So only the time that was lost lately counts.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::time::Instant;

const ALLOWANCE: Duration = Duration::from_secs(54);
/// A loss is forgotten this long after it ended.
const MEMORY: Duration = Duration::from_secs(90);
const MIN_SILENCE: Duration = Duration::from_secs(1);
const MAX_SILENCE: Duration = Duration::from_secs(20);

/// The losses, oldest first.
#[derive(Default)]
pub(in crate::github) struct Patience(Mutex<VecDeque<Loss>>);

struct Loss {
    end: Instant,
    length: Duration,
}

impl Patience {
    fn losses(&self) -> MutexGuard<'_, VecDeque<Loss>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn left(&self) -> Duration {
        self.left_at(Instant::now())
    }

    fn left_at(&self, now: Instant) -> Duration {
        let mut losses = self.losses();
        losses.retain(|loss| now.saturating_duration_since(loss.end) < MEMORY);
        ALLOWANCE.saturating_sub(losses.iter().map(|loss| loss.length).sum())
    }

    /// How long a request may be silent.
    pub fn silence(&self) -> Duration {
        self.left().clamp(MIN_SILENCE, MAX_SILENCE)
    }

    pub fn lose_time_since(&self, start: Instant) {
        self.lose(start, Instant::now());
    }

    fn lose(&self, start: Instant, end: Instant) {
        let mut losses = self.losses();
        // Requests that suffer side by side lose the same seconds once.
        let start = losses.back().map_or(start, |last| last.end.max(start));
        let length = end.saturating_duration_since(start);
        losses.push_back(Loss { end, length });
    }

    pub fn renew(&self) {
        self.losses().clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECOND: Duration = Duration::from_secs(1);

    #[test]
    fn a_minute_of_faults_uses_it_up_and_overlaps_count_once() {
        let (patience, start) = (Patience::default(), Instant::now());
        patience.lose(start, start + 20 * SECOND);
        patience.lose(start + 10 * SECOND, start + 30 * SECOND);
        assert_eq!(patience.left_at(start + 30 * SECOND), 24 * SECOND);
        patience.lose(start + 30 * SECOND, start + 54 * SECOND);
        assert_eq!(patience.left_at(start + 60 * SECOND), Duration::ZERO);
    }

    #[test]
    fn an_hour_with_a_fault_every_half_minute_never_uses_it_up() {
        let (patience, start) = (Patience::default(), Instant::now());
        for fault in 0..120 {
            let at = start + 30 * fault * SECOND;
            patience.lose(at, at + 5 * SECOND);
            assert!(patience.left_at(at + 5 * SECOND) > 30 * SECOND);
        }
    }
}
