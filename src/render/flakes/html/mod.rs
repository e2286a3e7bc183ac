//! The dashboard: one file that loads nothing, and whose policy lets no script run but its own.

mod entries;
mod markup;
mod trend;

use self::markup::{Html, all, markup};
use super::wording;
use crate::report::FlakeReport;

const STYLE: &str = include_str!("dashboard.css");
const SCRIPT: &str = include_str!("dashboard.js");
/// From `openssl dgst -sha256 -binary dashboard.js | base64`. The browser test fails when it is out of date.
const SCRIPT_HASH: &str = "HW2naVAzAOoqvDVYOmHBm1v1Ccvv5Pewn6Lar9/yFvw=";

/// Whether a list starts open.
#[derive(Clone, Copy, PartialEq)]
enum Fold {
    Open,
    Closed,
}

/// The whole page.
pub(crate) fn html(report: &FlakeReport) -> String {
    let page = markup!(
        r#"<!doctype html>
<html lang='en'>
<head>
<meta charset='utf-8'>
<meta http-equiv='Content-Security-Policy' content="default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{}'; base-uri 'none'; form-action 'none'">
<meta name='viewport' content='width=device-width, initial-scale=1'>
<meta name='referrer' content='no-referrer'>
<title>Flaky tests in {}</title>
<style>{}</style>
</head>
<body>
<header><p>{}</p><h1>{}</h1></header>
<main>
{}<div class='tools'>
<input id='filter' type='search' placeholder='Filter by test, file, job or error' aria-label='Filter' autocomplete='off' hidden>
<span id='matches' role='status'></span>
<p class='legend'>Runs, oldest first: <i></i> passed <i class='fail'></i> failed <i class='flip'></i> flipped</p>
</div>
{}</main>
<footer>{}<p>{} {} Dates are in UTC.</p></footer>
<script>{}</script>
</body>
</html>
"#,
        SCRIPT_HASH,
        &report.repo,
        Html(STYLE.to_owned()),
        wording::window(report),
        wording::headline(report).1,
        all(trend::trend(&report.trend)),
        lists(report),
        all(wording::omitted(report).map(|text| markup!("<p>{}</p>", text))),
        wording::FLIP,
        wording::GUESSES,
        Html(SCRIPT.to_owned()),
    );
    page.0
}

fn lists(report: &FlakeReport) -> Html {
    let tests = wording::listed(report);
    let with_status = |title: &str, about, fold| {
        let tests = tests
            .iter()
            .filter(|test| wording::status_name(test).eq_ignore_ascii_case(title));
        list(
            title,
            about,
            fold,
            tests.map(|test| entries::test(test)).collect(),
        )
    };
    all([
        with_status("New", "First flipped in the last 24 hours.", Fold::Open),
        with_status("Active", "Worst first.", Fold::Open),
        list(
            "Broken",
            wording::BROKEN,
            Fold::Open,
            report.broken.iter().map(entries::broken_test).collect(),
        ),
        list(
            "Incidents",
            wording::INCIDENTS,
            Fold::Open,
            report.incidents.iter().map(entries::incident).collect(),
        ),
        with_status("Watching", "Failed, without a flip.", Fold::Closed),
        with_status(
            "Quarantined",
            "Named in .github/flaky-tests.txt.",
            Fold::Closed,
        ),
        with_status("Fixed", "Passing, with no flip for 30 days.", Fold::Closed),
    ])
}

fn list(title: &str, about: &str, fold: Fold, rows: Vec<Html>) -> Html {
    if rows.is_empty() {
        return Html::default();
    }
    markup!(
        "<details id='{}' {}><summary><h2>{}</h2> <span class='count'>{}</span> <span class='about'>{}</span></summary>\n\
         <ul>\n{}</ul></details>\n",
        title.to_lowercase(),
        if fold == Fold::Open { "open" } else { "" },
        title,
        rows.len(),
        about,
        all(rows),
    )
}
