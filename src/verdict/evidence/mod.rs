//! What the rest of the snapshot says about a failure.
//!
//! A [`FailedJob`] is one red job, with what all its failures are judged against. [`Evidence`] is
//! one of those failures, with what several rules need to know of it: how the `base` fares, and the
//! `counter_signals` against clearing it. `sightings` finds a failure in other logs, and `places`
//! says whether those count.

mod base;
mod counter_signals;
mod failed_job;
mod places;
mod sightings;

use super::failure::Failure;
pub(super) use base::OnBase;
pub(super) use counter_signals::{ClearingBy, CounterSignals};
pub(super) use failed_job::FailedJob;
pub(super) use places::{Place, SeenElsewhere, independent_pair, is_part_of_a_breakage};
pub(super) use sightings::{Sighting, Sightings};

pub(super) struct Evidence<'a> {
    pub failed: &'a FailedJob<'a>,
    pub failure: Failure<'a>,
    pub on_base: OnBase<'a>,
    pub counter_signals: CounterSignals,
}

impl<'a> Evidence<'a> {
    /// One for each failure of the job.
    pub fn all_of(failed: &'a FailedJob<'a>) -> Vec<Self> {
        let failures = Failure::all_in(failed.job).into_iter();
        failures.map(|failure| Self::of(failed, failure)).collect()
    }

    fn of(failed: &'a FailedJob<'a>, failure: Failure<'a>) -> Self {
        let on_base = failed.base.compare(&failure, failed.sightings);
        Self {
            counter_signals: CounterSignals::against(failed, &failure, &on_base),
            failed,
            failure,
            on_base,
        }
    }

    /// Where the same failure was seen on other changes, oldest first.
    pub fn seen_elsewhere(&self) -> Vec<SeenElsewhere<'a>> {
        let sightings = self.failed.sightings.of(self.failure.fingerprint());
        let mut elsewhere = Vec::new();
        for &sighting in sightings {
            if let Some(place) = Place::of(self.failed.snapshot, sighting.run) {
                elsewhere.push(SeenElsewhere { place, sighting });
            }
        }
        elsewhere
    }
}
