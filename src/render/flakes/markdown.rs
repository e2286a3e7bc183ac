//! The flake report in GitHub's Markdown.

use super::wording::{self, date};
use super::{cost, coverage};
use crate::render::escape::markdown::{cell, code, link, prose};
use crate::render::escape::{WebUrl, plain};
use crate::report::{BrokenTest, FlakeReport, FlakyJob, FlakyTest, Incident};
use crate::text::shorten;

const HEADER: &str =
    "| Test | Status | Recent runs | Record | Notes |\n| --- | --- | --- | --- | --- |";
const JOBS_SHOWN: usize = 10;
// With these the list of jobs takes at most 25 kB of a digest, even where escaping triples it.
const JOB_FIELD_BYTES: usize = 200;
const URL_BYTES: usize = 500;

/// The whole report.
pub(crate) fn markdown(report: &FlakeReport) -> String {
    let rows: Vec<_> = wording::listed(report).into_iter().map(row).collect();
    let legend = [wording::STRIP_LEGEND, wording::FLIP, wording::GUESSES].join(" ");
    let blocks = [
        Some(format!("## {}", wording::headline(report).1)),
        coverage::alert(report),
        cost::summary(report),
        Some(prose(&wording::window(report))),
        (!rows.is_empty()).then(|| format!("{HEADER}\n{}\n\n{legend}", rows.join("\n"))),
        wording::omitted(report),
        jobs(report),
        list(
            "Broken",
            wording::BROKEN,
            report.broken.iter().map(broken_test).collect(),
        ),
        list(
            "Incidents",
            wording::INCIDENTS,
            report.incidents.iter().map(incident).collect(),
        ),
    ];
    blocks
        .into_iter()
        .flatten()
        .collect::<Vec<_>>()
        .join("\n\n")
        + "\n"
}

fn row(test: &FlakyTest) -> String {
    let source = WebUrl::of(&test.source_url);
    let place = wording::place(test);
    let place = if !test.name.contains(place) {
        format!("<br>{}", link(&code(place), source))
    } else if source.is_some() {
        format!("<br>{}", link("source", source))
    } else {
        String::new()
    };
    let strip: String = test.recent.iter().copied().map(wording::symbol).collect();
    let mut notes = Vec::new();
    notes.extend(wording::owners(test).map(|owners| format!("**Owners:** {}", code(&owners))));
    for (label, text) in wording::notes(test) {
        notes.push(format!("**{label}:** {}", prose(&text)));
    }
    let cells = [
        link(&code(&test.name), wording::links(test).next()) + &place,
        wording::status_name(test).to_owned(),
        if strip.is_empty() {
            strip
        } else {
            code(&strip)
        },
        wording::figures(test),
        notes.join("<br>"),
    ];
    format!("| {} |", cells.map(|text| cell(&text)).join(" | "))
}

/// The section on the jobs that flip, if any do.
pub(super) fn jobs(report: &FlakeReport) -> Option<String> {
    let shown = cost::jobs(report).into_iter().take(JOBS_SHOWN);
    let mut items: Vec<String> = shown.map(job).collect();
    items.extend(cost::jobs_left_out(report, JOBS_SHOWN).map(|text| format!("\n{text}")));
    list("Jobs", cost::JOBS, items)
}

fn job(job: &FlakyJob) -> String {
    let name = code(&shorten(&plain(&job.name), JOB_FIELD_BYTES));
    let name = link(&name, job.url.as_deref().and_then(short_url));
    let mut item = format!("- Job {name}: {}", cost::job_figures(job));
    if let Some(symptoms) = cost::symptoms(job) {
        item += &format!(" · {}", prose(&shorten(&plain(&symptoms), JOB_FIELD_BYTES)));
    }
    item
}

/// An address that is short enough for an issue's body to hold many.
pub(super) fn short_url(text: &str) -> Option<WebUrl> {
    WebUrl::parse(text).filter(|url| url.to_string().len() <= URL_BYTES)
}

fn list(title: &str, explanation: &str, items: Vec<String>) -> Option<String> {
    (!items.is_empty()).then(|| format!("### {title}\n\n{explanation}\n\n{}", items.join("\n")))
}

fn broken_test(test: &BrokenTest) -> String {
    let file = test
        .file
        .as_deref()
        .map(|file| format!(" in {}", code(file)))
        .unwrap_or_default();
    format!(
        "- Since {}: {}{file}",
        date(test.since),
        link(&code(&test.name), WebUrl::of(&test.url))
    )
}

fn incident(incident: &Incident) -> String {
    let job = link(
        &code(wording::incident_job(incident)),
        WebUrl::of(&incident.url),
    );
    format!("- {} in {job}", wording::incident_size(incident))
}
