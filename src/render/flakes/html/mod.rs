//! The dashboard: one file that loads nothing, and whose policy lets no script run but its own.
//!
//! The markup is `templates/dashboard.html`, beside its style and its script. The types here, in
//! `rows` and in `trend` are all that it sees. They hold the report's strings only as [`Text`], and
//! its addresses only as checked web addresses.

mod rows;
mod trend;

use std::collections::HashMap;
use std::fmt;

use askama::Template;

use self::rows::Row;
use self::trend::Trend;
use super::{cost, coverage_warning, wording};
use crate::render::escape::plain;
use crate::report::{FlakeReport, FlakyTest, RunResult, Totals};
use crate::text::count;

const STYLE: &str = include_str!("../../../../templates/dashboard.css");
const SCRIPT: &str = include_str!("../../../../templates/dashboard.js");
/// From `openssl dgst -sha256 -binary dashboard.js | base64`. The browser test fails when it is out
/// of date.
const SCRIPT_HASH: &str = "99KuVuo1RRLze3X5OMus2qHYG5Nm0pTxynCLHc77qr4=";

/// Whether a list starts open.
#[derive(Clone, Copy, PartialEq)]
enum Fold {
    Open,
    Closed,
}

#[derive(Template)]
#[template(path = "dashboard.html")]
struct Dashboard<'a> {
    repo: Text,
    window: Text,
    headline: Text,
    warning: Option<String>,
    figures: Vec<Figure>,
    trend: Option<Trend>,
    /// Some test shows its recent runs, so they need a legend.
    has_strips: bool,
    lists: [List<'a>; 8],
    omitted: Option<String>,
}

/// One of the large numbers that the page leads with.
struct Figure {
    value: String,
    label: &'static str,
    detail: String,
}

/// It is left out if it has no rows.
struct List<'a> {
    title: &'static str,
    about: &'static str,
    fold: Fold,
    rows: Vec<Row<'a>>,
}

/// Text from the report, without control characters or credentials. The template escapes its
/// markup.
struct Text(String);

impl Text {
    fn new(untrusted: &str) -> Self {
        Self(plain(untrusted))
    }
}

impl fmt::Display for Text {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

/// The whole page.
pub(crate) fn html(report: &FlakeReport) -> String {
    let dashboard = Dashboard {
        repo: Text::new(&report.repo),
        window: Text::new(&wording::window(report)),
        headline: Text::new(&wording::headline(report).1),
        warning: coverage_warning(report).map(|text| text.replace('`', "\"")),
        figures: figures(report),
        trend: Trend::of(report),
        has_strips: report.tests.iter().any(|test| !test.recent.is_empty()),
        lists: lists(report),
        omitted: wording::omitted(report),
    };
    // askama drops the line break at the end of a template.
    format!("{dashboard}\n")
}

fn figures(report: &FlakeReport) -> Vec<Figure> {
    let Some(totals) = cost::totals(report) else {
        return Vec::new();
    };
    let red = totals.runs_red_by_flakes;
    if !report.coverage.complete {
        return lower_bounds(totals);
    }
    let mut figures = vec![
        Figure {
            value: cost::percent(red, totals.runs),
            label: "of runs turned red by flakes",
            detail: format!("{red} of {}", count(totals.runs, "run")),
        },
        Figure {
            value: cost::duration(totals.minutes_lost),
            label: "of CI lost",
            detail: "in jobs that flakes failed".to_owned(),
        },
    ];
    if totals.red_runs > 0 {
        figures.push(Figure {
            value: cost::percent(red, totals.red_runs),
            label: "of red runs were only flakes",
            detail: format!("{red} of {}", count(totals.red_runs, "red run")),
        });
    }
    figures
}

/// Counts alone, since a share of runs that are not all read would be far too low.
fn lower_bounds(totals: Totals) -> Vec<Figure> {
    let counts = [
        (
            count(totals.runs_red_by_flakes, "run"),
            "or more turned red by flakes",
        ),
        (cost::duration(totals.minutes_lost), "or more of CI lost"),
    ];
    let mut figures = Vec::new();
    for (value, label) in counts {
        let detail = "in what has been read so far".to_owned();
        figures.push(Figure {
            value,
            label,
            detail,
        });
    }
    figures
}

fn broken_rows(report: &FlakeReport) -> Vec<Row<'_>> {
    let tests = report.tests.iter();
    let records: HashMap<_, _> = tests.map(|test| ((&test.name, &test.file), test)).collect();
    let broken = report.broken.iter();
    broken
        .map(|test| Row::of_broken_test(test, records.get(&(&test.name, &test.file)).copied()))
        .collect()
}

fn lists(report: &FlakeReport) -> [List<'_>; 8] {
    let tests = wording::listed(report);
    let about_fixed = if report.coverage.complete {
        "Passing, with no flip for 30 days."
    } else {
        "No flip for 30 days, in the runs read so far."
    };
    [
        List::of_status(
            "New",
            "First flipped in the last 24 hours.",
            Fold::Open,
            &tests,
        ),
        List::of_status(
            "Active",
            "Failed and passed on the same code.",
            Fold::Open,
            &tests,
        ),
        List {
            title: "Jobs",
            about: cost::JOBS,
            fold: Fold::Open,
            rows: cost::jobs(report).into_iter().map(Row::of_job).collect(),
        },
        List {
            title: "Broken",
            about: wording::BROKEN,
            fold: Fold::Open,
            rows: broken_rows(report),
        },
        List {
            title: "Incidents",
            about: wording::INCIDENTS,
            fold: Fold::Open,
            rows: report.incidents.iter().map(Row::of_incident).collect(),
        },
        List::of_status("Watching", "Failed, without a flip.", Fold::Closed, &tests),
        List::of_status(
            "Quarantined",
            "Named in .github/flaky-tests.txt.",
            Fold::Closed,
            &tests,
        ),
        List::of_status("Fixed", about_fixed, Fold::Closed, &tests),
    ]
}

impl<'a> List<'a> {
    /// Those of `tests` whose status is called `title`.
    fn of_status(
        title: &'static str,
        about: &'static str,
        fold: Fold,
        tests: &[&'a FlakyTest],
    ) -> Self {
        let rows = tests
            .iter()
            .filter(|test| wording::status_name(test).eq_ignore_ascii_case(title))
            .map(|test| Row::of_test(test))
            .collect();
        Self {
            title,
            about,
            fold,
            rows,
        }
    }
}
