//! The share of runs that flakes turned red, as a bar for each day or week.

use std::collections::BTreeMap;

use jiff::ToSpan;
use jiff::civil::Date;
use jiff::tz::Offset;

use crate::render::flakes::cost;
use crate::report::{Day, FlakeReport};
use crate::text::count;

/// The tops of the scale for a share, in percent.
const SCALES: [f64; 7] = [1.0, 2.0, 5.0, 10.0, 25.0, 50.0, 100.0];
/// With fewer runs a day, a day's share is mostly 0% or 100%, so the bars are weeks.
const FEW_RUNS_A_DAY: usize = 10;
/// Three bars of a week each.
const FEWEST_DAYS_FOR_WEEKS: i64 = 21;

/// The chart is stretched to its box, so its labels are HTML beside it.
pub(super) struct Trend {
    pub title: &'static str,
    /// What a bar stands for: "day" or "week".
    pub period: &'static str,
    pub summary: String,
    pub first: Date,
    pub last: Date,
    /// One for each period from the first to the last, with or without a bar.
    pub columns: i64,
    /// How many of them, from the first on, have runs that were not read.
    pub unread_columns: i64,
    pub top_of_scale: String,
    pub bars: Vec<Bar>,
}

pub(super) struct Bar {
    pub column: i64,
    /// The period in words.
    pub title: String,
    /// Its class in the style sheet.
    pub class: &'static str,
    /// Out of 100, and never too low to be seen.
    pub height: f64,
}

/// What a bar's height stands for.
#[derive(Clone, Copy)]
enum Measure {
    ShareOfRuns,
    /// For a report that has no totals.
    Flips,
}

impl Trend {
    /// `None` for less than two days.
    pub fn of(report: &FlakeReport) -> Option<Self> {
        let days = &report.trend;
        let first = days.iter().map(|day| day.date).min()?;
        let last = days.iter().map(|day| day.date).max()?;
        if first == last {
            return None;
        }
        let measure = if days.iter().any(|day| day.totals.runs > 0) {
            Measure::ShareOfRuns
        } else {
            Measure::Flips
        };
        let span = days_between(first, last) + 1;
        let runs: usize = days.iter().map(|day| day.runs).sum();
        let is_weekly = span >= FEWEST_DAYS_FOR_WEEKS && runs < FEW_RUNS_A_DAY * days.len();
        let (period, length) = if is_weekly { ("week", 7) } else { ("day", 1) };
        // Periods are counted back from the last day, so that only the oldest can be short.
        let columns = (span - 1) / length + 1;
        let column_of = |date: Date| columns - 1 - days_between(date, last) / length;
        let mut periods: BTreeMap<i64, Vec<&Day>> = BTreeMap::new();
        for day in days {
            periods.entry(column_of(day.date)).or_default().push(day);
        }
        let peak = periods
            .values()
            .map(|days| measure.of(days))
            .fold(1.0, f64::max);
        let (top, top_of_scale) = measure.scale(peak);
        let last_unread = last_unread_day(report, last);
        let unread_columns = last_unread
            .filter(|&day| day >= first)
            .map_or(0, |day| column_of(day) + 1);
        let mut bars = Vec::new();
        for (column, days) in periods {
            let end = last.saturating_sub(((columns - 1 - column) * length).days());
            let when = if is_weekly {
                format!("The 7 days to {end}")
            } else {
                end.to_string()
            };
            let (value, is_read) = (measure.of(&days), column >= unread_columns);
            let caveat = if is_read {
                ""
            } else {
                ", with some runs not read"
            };
            bars.push(Bar {
                column,
                title: format!("{when}: {}{caveat}", measure.describe(&days)),
                class: match (value > 0.0, is_read) {
                    (true, _) => "flips",
                    (false, true) => "calm",
                    (false, false) => "unknown",
                },
                height: (value / top * 100.0).clamp(2.0, 100.0).round(),
            });
        }
        Some(Self {
            title: measure.title(),
            period,
            summary: summary(days, measure, last, last_unread),
            first,
            last,
            columns,
            unread_columns,
            top_of_scale,
            bars,
        })
    }
}

impl Measure {
    fn title(self) -> &'static str {
        match self {
            Self::ShareOfRuns => "Runs that flakes turned red",
            Self::Flips => "Flips",
        }
    }

    fn of(self, days: &[&Day]) -> f64 {
        match self {
            Self::ShareOfRuns => {
                let (red, runs) = red_of_all(days);
                red as f64 / runs.max(1) as f64 * 100.0
            }
            Self::Flips => days.iter().map(|day| day.flips as f64).sum(),
        }
    }

    /// The top of a scale that holds `peak`, and its label.
    fn scale(self, peak: f64) -> (f64, String) {
        match self {
            Self::ShareOfRuns => {
                let top = SCALES.into_iter().find(|&top| top >= peak).unwrap_or(100.0);
                (top, format!("{top}%"))
            }
            Self::Flips => (peak, peak.to_string()),
        }
    }

    /// "4.1% of runs (4 of 98), 96 min lost". The runs are given, so that a quiet week does not
    /// look like a cure.
    fn describe(self, days: &[&Day]) -> String {
        match self {
            Self::ShareOfRuns => {
                let (red, runs) = red_of_all(days);
                let lost = cost::lost(days.iter().map(|day| day.totals.minutes_lost).sum());
                let lost = lost.map(|lost| format!(", {lost}")).unwrap_or_default();
                format!(
                    "{} of runs ({red} of {runs}){lost}",
                    cost::percent(red, runs)
                )
            }
            Self::Flips => {
                let flips = count(days.iter().map(|day| day.flips).sum(), "flip");
                let runs = count(days.iter().map(|day| day.runs).sum(), "run");
                format!("{flips} in {runs}")
            }
        }
    }
}

/// The runs that flakes turned red, and all runs.
fn red_of_all(days: &[&Day]) -> (usize, usize) {
    let red = days.iter().map(|day| day.totals.runs_red_by_flakes).sum();
    (red, days.iter().map(|day| day.totals.runs).sum())
}

fn last_unread_day(report: &FlakeReport, last: Date) -> Option<Date> {
    if report.coverage.complete {
        return None;
    }
    let since = report.coverage.complete_since;
    Some(since.map_or(last, |time| Offset::UTC.to_datetime(time).date().min(last)))
}

fn days_between(earlier: Date, later: Date) -> i64 {
    later.duration_since(earlier).as_hours() / 24
}

/// The last week beside the one before. A week with unread runs is left out, since it would look
/// better than it was.
fn summary(days: &[Day], measure: Measure, last: Date, last_unread: Option<Date>) -> String {
    let mut sentences = Vec::new();
    let labels = [format!("The 7 days to {last}"), "The 7 before".to_owned()];
    for (label, weeks_ago) in labels.into_iter().zip(0_i64..) {
        let start = last.saturating_sub((weeks_ago * 7 + 6).days());
        let week: Vec<&Day> = days
            .iter()
            .filter(|day| days_between(day.date, last) / 7 == weeks_ago)
            .collect();
        if !week.is_empty() && last_unread.is_none_or(|unread| start > unread) {
            sentences.push(format!("{label}: {}.", measure.describe(&week)));
        }
    }
    sentences.join(" ")
}
