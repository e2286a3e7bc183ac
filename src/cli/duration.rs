//! Lengths of time as people type them.

use jiff::{SignedDuration, Span, SpanRelativeTo};

/// `7d`, `36h`, `2w`, `1h30m` and the like. A day is 24 hours.
pub(super) fn parse(text: &str) -> Result<SignedDuration, String> {
    let duration = text
        .trim()
        .parse::<Span>()
        .and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()));
    let positive = duration.ok().filter(SignedDuration::is_positive);
    positive.ok_or_else(|| {
        "give a length of time above zero with its unit, such as 7d, 36h or 20m".to_owned()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn days_and_weeks_are_understood_and_a_bare_number_is_not() {
        assert_eq!(parse("2w"), Ok(SignedDuration::from_hours(14 * 24)));
        assert_eq!(parse("1h30m"), Ok(SignedDuration::from_mins(90)));
        for bad in ["7", "0d", "-1d", "soon", "1mo", ""] {
            assert!(parse(bad).is_err(), "{bad}");
        }
    }
}
