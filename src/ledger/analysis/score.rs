//! How bad a flake is, from 0 to 1.

use crate::statistics::{Z_ONE_SIDED_90, interval, rounded};

/// Fewer runs than this count as this many, so that one flip in two runs is not a rate of a half.
pub(super) const RECENT_RUNS: usize = 20;
const WEIGHT_OF_THE_FAILURE_RATE: f64 = 0.25;

/// The lowest rate that `flips` in `runs` makes plausible: the lower end of Wilson's interval.
fn lowest_rate(flips: usize, runs: usize) -> f64 {
    interval(flips, runs.max(RECENT_RUNS), Z_ONE_SIDED_90).0
}

/// `flipped` says of each run, oldest first, whether the test flipped in it. The worse of the
/// recent and the whole record counts, the failure rate only scales that, and the root spreads the
/// low rates that matter over the scale.
pub(super) fn score(flipped: &[bool], failure_rate: f64) -> f64 {
    let rate_in =
        |runs: &[bool]| lowest_rate(runs.iter().filter(|flipped| **flipped).count(), runs.len());
    let rate = rate_in(flipped).max(rate_in(
        &flipped[flipped.len().saturating_sub(RECENT_RUNS)..],
    ));
    let score = (rate * (1.0 - WEIGHT_OF_THE_FAILURE_RATE * (1.0 - failure_rate))).sqrt();
    if flipped.contains(&true) {
        rounded(score).max(0.001)
    } else {
        0.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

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
