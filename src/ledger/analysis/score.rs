//! How bad a flake is, from 0 to 1.

use crate::statistics::{Z_ONE_SIDED_90, interval, rounded};

/// Fewer runs than this count as this many, so that one flip in two runs is not a rate of a half.
pub(super) const RECENT_RUNS: usize = 20;
const WEIGHT_OF_THE_FAILURE_RATE: f64 = 0.25;

/// The lowest rate that `flips` in `runs` makes plausible: the lower end of Wilson's interval.
fn lowest_rate(flips: usize, runs: usize) -> f64 {
    interval(flips, runs.max(RECENT_RUNS), Z_ONE_SIDED_90).0
}

/// `recent` says of the last runs whether the test flipped in them. The worse of that and the whole
/// record counts, the failure rate only scales it, and the root spreads the low rates that matter
/// over the scale.
pub(super) fn score((flips, runs): (usize, usize), recent: &[bool], failure_rate: f64) -> f64 {
    let recent_flips = recent.iter().filter(|flipped| **flipped).count();
    let rate = lowest_rate(flips, runs.max(flips)).max(lowest_rate(recent_flips, recent.len()));
    let score = (rate * (1.0 - WEIGHT_OF_THE_FAILURE_RATE * (1.0 - failure_rate))).sqrt();
    if flips > 0 {
        rounded(score).max(0.001)
    } else {
        0.0
    }
}

/// What a report is ordered by. Of two equally flaky tests the costlier comes first, and four times
/// the minutes make up for half the score.
pub(super) fn rank(score: f64, minutes_lost: u64) -> f64 {
    score * (1.0 + minutes_lost as f64).sqrt()
}

#[cfg(test)]
mod tests {
    use super::RECENT_RUNS;

    fn score(flipped: &[bool], failure_rate: f64) -> f64 {
        let flips = flipped.iter().filter(|its| **its).count();
        let recent = &flipped[flipped.len().saturating_sub(RECENT_RUNS)..];
        super::score((flips, flipped.len()), recent, failure_rate)
    }

    fn ending_in(flips: usize, runs: usize) -> Vec<bool> {
        (0..runs).map(|run| run + flips >= runs).collect()
    }

    #[test]
    fn three_recent_flips_outweigh_two_at_any_failure_rate() {
        for runs in [3, 20, 500] {
            assert!(score(&ending_in(3, runs), 0.0) > score(&ending_in(2, runs), 1.0));
            assert_eq!(score(&ending_in(0, runs), 1.0), 0.0);
        }
    }

    #[test]
    fn the_same_rate_scores_higher_on_more_evidence() {
        let every_fifth = |runs: usize| (0..runs).map(|run| run % 5 == 0).collect::<Vec<_>>();
        assert!(score(&every_fifth(5), 0.2) < score(&every_fifth(20), 0.2));
        assert!(score(&every_fifth(20), 0.2) < score(&every_fifth(200), 0.2));
        assert!(score(&ending_in(500, 500), 1.0) <= 1.0);
    }
}
