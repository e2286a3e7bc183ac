//! What a few observations say of a rate.

/// The z of a 95% interval, and of a one-sided 90% bound.
pub(crate) const Z_95: f64 = 1.96;
pub(crate) const Z_ONE_SIDED_90: f64 = 1.2816;
const DOUBT: f64 = 0.05;

/// Wilson's interval for `events` in `trials`, which stays honest near 0 and 1 and with few trials.
pub(crate) fn interval(events: usize, trials: usize, z: f64) -> (f64, f64) {
    let trials = trials.max(1) as f64;
    let rate = events as f64 / trials;
    let middle = rate + z * z / (2.0 * trials);
    let spread = z * (rate * (1.0 - rate) / trials + z * z / (4.0 * trials * trials)).sqrt();
    let scale = 1.0 + z * z / trials;
    (
        ((middle - spread) / scale).max(0.0),
        ((middle + spread) / scale).min(1.0),
    )
}

/// The highest failure rate that would still give this many passes running one time in twenty.
pub(crate) fn highest_rate_despite(passes: usize) -> f64 {
    1.0 - DOUBT.powf(1.0 / passes.max(1) as f64)
}

/// The passes running that rule out a failure rate of `rate`, with 95% confidence.
pub(crate) fn passes_to_rule_out(rate: f64) -> u64 {
    (DOUBT.ln() / (1.0 - rate).ln()).ceil() as u64
}

pub(crate) fn chance_of_missing(rate: f64, runs: usize) -> f64 {
    (1.0 - rate).powf(runs as f64)
}

pub(crate) fn rounded(number: f64) -> f64 {
    (number * 1000.0).round() / 1000.0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_figures_agree_with_the_textbook() {
        assert_eq!(rounded(chance_of_missing(0.1, 10)), 0.349);
        assert_eq!(rounded(highest_rate_despite(10)), 0.259);
        assert_eq!([0.1, 0.05, 0.01].map(passes_to_rule_out), [29, 59, 299]);
        let (low, high) = interval(3, 10, Z_95);
        assert_eq!((rounded(low), rounded(high)), (0.108, 0.603));
    }
}
