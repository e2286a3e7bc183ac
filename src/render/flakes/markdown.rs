//! The flake report in GitHub's Markdown.

use super::wording::{self, date};
use crate::render::escape::WebUrl;
use crate::render::escape::markdown::{cell, code, link, prose};
use crate::report::{BrokenTest, FlakeReport, FlakyTest, Incident};

const HEADER: &str =
    "| Test | Status | Recent runs | Record | Notes |\n| --- | --- | --- | --- | --- |";

/// The whole report.
pub(crate) fn markdown(report: &FlakeReport) -> String {
    let rows: Vec<_> = wording::listed(report).into_iter().map(row).collect();
    let legend = [wording::STRIP_LEGEND, wording::FLIP, wording::GUESSES].join(" ");
    let blocks = [
        Some(format!("## {}", wording::headline(report).1)),
        Some(prose(&wording::window(report))),
        (!rows.is_empty()).then(|| format!("{HEADER}\n{}\n\n{legend}", rows.join("\n"))),
        wording::omitted(report),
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
    let place = Some(wording::place(test)).filter(|place| !test.name.contains(place));
    let place = place
        .map(|place| format!("<br>{}", code(place)))
        .unwrap_or_default();
    let strip: String = test.recent.iter().copied().map(wording::symbol).collect();
    let notes: Vec<_> = wording::notes(test)
        .iter()
        .map(|(label, text)| format!("**{label}:** {}", prose(text)))
        .collect();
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
