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
    pub failed_job: &'a FailedJob<'a>,
    pub failure: Failure<'a>,
    pub on_base: OnBase<'a>,
    pub counter_signals: CounterSignals,
}

impl<'a> Evidence<'a> {
    /// One for each failure of the job.
    pub fn all_of(failed_job: &'a FailedJob<'a>) -> Vec<Self> {
        let failures = Failure::all_in(failed_job.job).into_iter();
        failures
            .map(|failure| Self::of(failed_job, failure))
            .collect()
    }

    fn of(failed_job: &'a FailedJob<'a>, failure: Failure<'a>) -> Self {
        let on_base = failed_job.base.compare(&failure, failed_job.sightings);
        Self {
            counter_signals: CounterSignals::against(failed_job, &failure, &on_base),
            failed_job,
            failure,
            on_base,
        }
    }

    /// Where the same failure was seen on other changes, oldest first.
    pub fn seen_elsewhere(&self) -> Vec<SeenElsewhere<'a>> {
        let sightings = self.failed_job.sightings.of(self.failure.fingerprint());
        let mut elsewhere = Vec::new();
        for &sighting in sightings {
            if let Some(place) = Place::of(self.failed_job.snapshot, sighting.run) {
                elsewhere.push(SeenElsewhere { place, sighting });
            }
        }
        elsewhere
    }
}
