//! The flips of each day, as a bar chart.

use jiff::civil::Date;

use crate::report::Day;
use crate::text::count;

/// The chart is stretched to its box, so its labels are HTML beside it.
pub(super) struct Trend {
    pub summary: String,
    pub first: Date,
    pub last: Date,
    /// One for each day from the first to the last, with or without a bar.
    pub columns: i64,
    pub top_of_scale: usize,
    /// The worst day's flips, as in "3 flips".
    pub peak: String,
    pub bars: Vec<Bar>,
}

pub(super) struct Bar {
    pub column: i64,
    pub title: String,
    pub has_flips: bool,
    /// Out of 100, and never too low to be seen.
    pub height: f64,
}

impl Trend {
    /// `None` for less than two days.
    pub fn of(days: &[Day]) -> Option<Self> {
        let first = days.iter().map(|day| day.date).min()?;
        let last = days.iter().map(|day| day.date).max()?;
        if first == last {
            return None;
        }
        let peak = days.iter().map(|day| day.flips).max()?;
        let top_of_scale = peak.max(1);
        Some(Self {
            summary: summary(days, last).unwrap_or_default(),
            first,
            last,
            columns: days_between(first, last) + 1,
            top_of_scale,
            peak: count(peak, "flip"),
            bars: days
                .iter()
                .map(|day| Bar::of(day, first, top_of_scale))
                .collect(),
        })
    }
}

impl Bar {
    fn of(day: &Day, first: Date, top_of_scale: usize) -> Self {
        let (flips, runs) = (count(day.flips, "flip"), count(day.runs, "run"));
        let percent = day.flips as f64 / top_of_scale as f64 * 100.0;
        Self {
            column: days_between(first, day.date),
            title: format!("{}: {flips} in {runs}", day.date),
            has_flips: day.flips > 0,
            height: percent.max(2.0).round(),
        }
    }
}

fn days_between(earlier: Date, later: Date) -> i64 {
    later.duration_since(earlier).as_hours() / 24
}

fn summary(days: &[Day], last: Date) -> Option<String> {
    let rate = rate_of_week(days, last, 0)?;
    let before = rate_of_week(days, last, 1)
        .map(|rate| format!(", and {rate:.1} in the 7 before"))
        .unwrap_or_default();
    Some(format!(
        "{rate:.1} flips per 100 runs in the 7 days to {last}{before}."
    ))
}

/// Flips per 100 runs, so that a quiet week does not look like a cure.
fn rate_of_week(days: &[Day], last: Date, weeks_ago: i64) -> Option<f64> {
    let (flips, runs) = days
        .iter()
        .filter(|day| days_between(day.date, last) / 7 == weeks_ago)
        .fold((0.0, 0.0), |(flips, runs), day| {
            (flips + day.flips as f64, runs + day.runs as f64)
        });
    (runs > 0.0).then(|| flips / runs * 100.0)
}
