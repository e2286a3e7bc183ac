//! The flips of each day, as a bar chart.

use jiff::civil::Date;

use super::markup::{Html, all, markup};
use crate::report::Day;
use crate::text::count;

/// The chart is stretched to its box, so its labels are HTML beside it. Nothing for less than two days.
pub(super) fn trend(days: &[Day]) -> Option<Html> {
    let (first, last) = (
        days.iter().map(|day| day.date).min()?,
        days.iter().map(|day| day.date).max()?,
    );
    let column = |date: Date| date.duration_since(first).as_hours() / 24;
    let peak = days.iter().map(|day| day.flips).max()?;
    let bar = |day: &Day| {
        let height = (day.flips as f64 / peak.max(1) as f64 * 100.0)
            .max(2.0)
            .round();
        markup!(
            "<g transform='translate({})'><title>{}: {} in {}</title><rect class='day' width='1' height='100'/>\
             <rect class='{}' x='.12' y='{}' width='.76' height='{}'/></g>\n",
            column(day.date),
            day.date,
            count(day.flips, "flip"),
            count(day.runs, "run"),
            if day.flips == 0 { "calm" } else { "flips" },
            100.0 - height,
            height,
        )
    };
    let week = |number| {
        rate(
            days.iter()
                .filter(|day| (column(last) - column(day.date)) / 7 == number),
        )
    };
    let before = week(1)
        .map(|rate| format!(", and {rate} in the 7 before"))
        .unwrap_or_default();
    let summary =
        week(0).map(|rate| format!("{rate} flips per 100 runs in the 7 days to {last}{before}."));
    (first < last).then(|| {
        markup!(
            "<figure><figcaption><b>Flips per day</b> <span>{}</span></figcaption>\n<div class='chart'>\
             <div class='scale'><span>{}</span><span>0</span></div>\n\
             <svg viewBox='0 0 {} 100' preserveAspectRatio='none' role='img' aria-label='At most {} a day'>\n{}</svg>\n\
             <div class='dates'><span>{}</span><span>{}</span></div></div></figure>\n",
            summary.unwrap_or_default(),
            peak.max(1),
            column(last) + 1,
            count(peak, "flip"),
            all(days.iter().map(bar)),
            first,
            last,
        )
    })
}

/// Flips per 100 runs, so that a quiet week does not look like a cure.
fn rate<'a>(days: impl Iterator<Item = &'a Day>) -> Option<String> {
    let (flips, runs) = days.fold((0.0, 0.0), |(flips, runs), day| {
        (flips + day.flips as f64, runs + day.runs as f64)
    });
    (runs > 0.0).then(|| format!("{:.1}", flips / runs * 100.0))
}
