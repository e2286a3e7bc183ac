//! What the rest of the snapshot says about a failure.
//!
//! A [`FailedJob`] is one red job, with what all its failures are judged against. [`Evidence`] is
//! one of those failures, with what several rules need to know of it: how close the change comes, how
//! the `base` fares, and the `counter_signals` against clearing it. `sightings` finds a failure in other logs, and `places`
//! says whether those count.

mod base;
mod counter_signals;
mod failed_job;
mod places;
mod sightings;

use super::change::{Closeness, Site, terms_in};
use super::failure::Failure;
use super::proof::SameFailure;
pub(super) use base::OnBase;
pub(super) use counter_signals::{ClearingBy, CounterSignals};
pub(super) use failed_job::FailedJob;
pub(super) use places::{Place, independent_pair, is_part_of_a_breakage};
pub(super) use sightings::{Sighting, Sightings};

pub(super) struct Evidence<'a> {
    pub failed_job: &'a FailedJob<'a>,
    pub failure: Failure<'a>,
    pub site: Site,
    pub change: Closeness<'a>,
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

    pub fn of(failed_job: &'a FailedJob<'a>, failure: Failure<'a>) -> Self {
        let site = Site::of(&failure, failed_job.snapshot.subject.layout.as_ref());
        let mut evidence = Self {
            change: Closeness::of(failed_job, &failure, &site),
            on_base: failed_job.base.compare(&failure, failed_job.sightings),
            counter_signals: CounterSignals::default(),
            failed_job,
            failure,
            site,
        };
        evidence.counter_signals = CounterSignals::against(&evidence);
        evidence
    }

    /// Where the same failure was seen on other changes, oldest first.
    pub fn seen_elsewhere(&self) -> Vec<SameFailure<'a>> {
        SameFailure::find_all(
            self.failed_job.snapshot,
            self.failed_job.sightings,
            &self.failure,
        )
    }

    /// What was not seen of the change that could have shown it to touch the failure.
    pub fn unseen_of_the_change(&self) -> Option<&'static str> {
        let subject = &self.failed_job.snapshot.subject;
        let unread_for = &subject.patches.unread_for;
        self.failure.error()?;
        if !subject.files.complete {
            Some("not all the changed files could be listed")
        } else if !unread_for.is_empty() && !terms_in(&self.failure).is_disjoint(unread_for) {
            Some("the changed lines could not be read")
        } else {
            None
        }
    }

    /// Whether the change touches it, whatever else is yet found out.
    pub fn is_surely_touched(&self) -> bool {
        match self.change {
            Closeness::Touches(file) => {
                let has_the_layout = self.failed_job.snapshot.subject.layout.is_some();
                has_the_layout || !self.site.may_be_a_namesake_of(file)
            }
            _ => self.change.touches(),
        }
    }

    /// Whether the change could have caused it, so that only a rerun can clear it.
    pub fn is_in_doubt(&self) -> bool {
        self.failed_job.snapshot.config().change.hold && self.change.casts_doubt_on(&self.failure)
    }
}
