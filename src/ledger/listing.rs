//! The sync's cursor: the periods whose runs have all been listed.
//!
//! Each sync lists from now back to what is known. One that is cut short leaves a hole, which the
//! next fills. A period ends at a run's time, so the time of a sync leaves no trace.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Listing {
    pub repo: String,
    /// Newest first. None touches another.
    pub periods: Vec<Period>,
    /// The last sync listed all that it was asked to, and found the runs that were rerun.
    pub is_finished: bool,
}

/// Of the runs that began at `from` itself, some may be missing.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Period {
    pub from: Timestamp,
    pub to: Timestamp,
}

impl Listing {
    pub fn add(&mut self, mut new: Period) {
        let touches = |its: &Period, new: &Period| its.from <= new.to && new.from <= its.to;
        while let Some(at) = self.periods.iter().position(|its| touches(its, &new)) {
            let joined = self.periods.remove(at);
            new = Period {
                from: new.from.min(joined.from),
                to: new.to.max(joined.to),
            };
        }
        let at = self.periods.partition_point(|its| its.to > new.to);
        self.periods.insert(at, new);
    }

    pub fn forget_before(&mut self, time: Timestamp) {
        self.periods.retain(|its| its.to >= time);
        for period in &mut self.periods {
            period.from = period.from.max(time);
        }
    }

    /// The newest that ends before `time`, or before now.
    pub fn period_before(&self, time: Option<Timestamp>) -> Option<Period> {
        let mut periods = self.periods.iter().copied();
        periods.find(|its| time.is_none_or(|time| its.to < time))
    }

    /// How far back the runs from `time` are listed without a hole.
    pub fn start_of_the_period_with(&self, time: Timestamp) -> Timestamp {
        let mut periods = self.periods.iter();
        periods
            .find(|its| its.from <= time && time <= its.to)
            .map_or(time, |its| its.from)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn period(from: i64, to: i64) -> Period {
        let [from, to] = [from, to].map(|second| Timestamp::from_second(second).unwrap());
        Period { from, to }
    }

    #[test]
    fn a_hole_stays_until_a_period_joins_both_its_sides() {
        let mut listing = Listing::default();
        for new in [period(10, 20), period(50, 60), period(40, 50)] {
            listing.add(new);
        }
        assert_eq!(listing.periods, [period(40, 60), period(10, 20)]);

        listing.add(period(20, 40));

        assert_eq!(listing.periods, [period(10, 60)]);
    }
}
