//! The table with a row for each failing check.

use super::check::{check_label, linked_name};
use crate::render::escape::WebUrl;
use crate::render::escape::markdown::{cell, link};
use crate::render::wording::{Bearing, Evidence, confidence_name, evidence};
use crate::report::{Cause, CheckVerdict};

const HEADER: &str = "| Check | Classification | Confidence | Signals |\n| --- | --- | --- | --- |";
const EMPTY: &str = "—";

/// Nothing if no check failed.
pub(super) fn table(checks: &[CheckVerdict]) -> Option<String> {
    let rows: Vec<_> = checks.iter().map(row).collect();
    (!rows.is_empty()).then(|| format!("{HEADER}\n{}", rows.join("\n")))
}

fn row(check: &CheckVerdict) -> String {
    let (name, class) = (cell(&linked_name(check)), check_label(check));
    // A follower's confidence is that of its root.
    let confidence = confidence_name(check).filter(|_| check.cause != Cause::AnotherJob);
    format!(
        "| {name} | {class} | {} | {} |",
        confidence.unwrap_or(EMPTY),
        signals(check)
    )
}

/// Each kind of signal once: the grounds, those for a flake, those against, and then context.
fn signals(check: &CheckVerdict) -> String {
    let evidence = evidence(check);
    let with = |bearing| linked(evidence.iter().filter(|item| item.bearing == bearing));
    let groups = [
        with(Bearing::Grounds),
        with(Bearing::Flaky),
        with(Bearing::Against).map(|names| format!("against a flake: {names}")),
        with(Bearing::Context).map(|names| format!("_context: {names}_")),
    ];
    let groups: Vec<_> = groups.into_iter().flatten().collect();
    if groups.is_empty() {
        EMPTY.to_owned()
    } else {
        groups.join("; ")
    }
}

fn linked<'a>(evidence: impl Iterator<Item = &'a Evidence<'a>>) -> Option<String> {
    let mut seen = std::collections::HashSet::new();
    let links: Vec<_> = evidence
        .filter(|item| seen.insert(item.name))
        .map(|item| {
            link(
                item.name,
                item.urls.iter().find_map(|url| WebUrl::parse(url)),
            )
        })
        .collect();
    (!links.is_empty()).then(|| links.join(", "))
}
