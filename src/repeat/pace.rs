//! How often the runs so far are stored. Each time rewrites the whole file, so doing it after every
//! one of 10,000 short runs would take far longer than the runs.

use std::time::{Duration, Instant};

/// Storing may take this long before it is held back at all.
const ALLOWANCE: Duration = Duration::from_secs(1);
/// Beyond that, it may take one part in this many of the time.
const PARTS: u32 = 10;

pub(super) struct Pace {
    started: Instant,
    spent: Duration,
}

impl Pace {
    pub fn start() -> Self {
        Self {
            started: Instant::now(),
            spent: Duration::ZERO,
        }
    }

    /// How long the next storing has to wait.
    pub fn wait(&self) -> Duration {
        (self.spent.saturating_sub(ALLOWANCE) * PARTS).saturating_sub(self.started.elapsed())
    }

    pub fn time(&mut self, store: impl FnOnce()) {
        let before = Instant::now();
        store();
        self.spent += before.elapsed();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn storing_waits_only_once_it_has_been_costly() {
        let after = |spent| {
            Pace {
                spent,
                ..Pace::start()
            }
            .wait()
        };

        assert!(after(ALLOWANCE).is_zero());
        assert!(after(Duration::from_secs(3600)) > Duration::from_secs(3600));
    }
}
