//! The dashboard: one file that loads nothing, and whose policy lets no script run but its own.
//!
//! The markup is `templates/dashboard.html`, beside its style and its script. The types here, in
//! `rows` and in `trend` are all that it sees. They hold the report's strings only as [`Text`], and
//! its addresses only as checked web addresses.

mod rows;
mod trend;

use std::fmt;

use askama::Template;

use self::rows::Row;
use self::trend::Trend;
use super::wording;
use crate::render::escape::plain;
use crate::report::{FlakeReport, FlakyTest, RunResult};

const STYLE: &str = include_str!("../../../../templates/dashboard.css");
const SCRIPT: &str = include_str!("../../../../templates/dashboard.js");
/// From `openssl dgst -sha256 -binary dashboard.js | base64`. The browser test fails when it is out
/// of date.
const SCRIPT_HASH: &str = "HW2naVAzAOoqvDVYOmHBm1v1Ccvv5Pewn6Lar9/yFvw=";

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
    trend: Option<Trend>,
    lists: [List<'a>; 7],
    omitted: Option<String>,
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
        trend: Trend::of(&report.trend),
        lists: lists(report),
        omitted: wording::omitted(report),
    };
    // askama drops the line break at the end of a template.
    format!("{dashboard}\n")
}

fn lists(report: &FlakeReport) -> [List<'_>; 7] {
    let tests = wording::listed(report);
    [
        List::of_status(
            "New",
            "First flipped in the last 24 hours.",
            Fold::Open,
            &tests,
        ),
        List::of_status("Active", "Worst first.", Fold::Open, &tests),
        List {
            title: "Broken",
            about: wording::BROKEN,
            fold: Fold::Open,
            rows: report.broken.iter().map(Row::of_broken_test).collect(),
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
        List::of_status(
            "Fixed",
            "Passing, with no flip for 30 days.",
            Fold::Closed,
            &tests,
        ),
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
