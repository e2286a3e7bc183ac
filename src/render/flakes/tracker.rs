//! The tracking issue. It holds nothing that changes without news, since every change is an edit.

use jiff::civil::Date;

use super::markdown::short_url;
use super::{cost, coverage, wording};
use crate::render::escape::markdown::{cell, code, link};
use crate::render::escape::plain;
use crate::report::{FlakeReport, FlakyTest};
use crate::text::{count, shorten};

/// GitHub takes 65,536 characters. These are bytes, and what they leave is for the frame around
/// them.
const ROOM_FOR_TABLE: usize = 44_000;
const ROOM_FOR_EACH_LIST: usize = 9_000;
const FIELD_BYTES: usize = 300;
const HEADER: &str = "| Test | File | Score | Since | Pull request | Time lost | Owners |\n| --- | --- | --- | --- | --- | --- | --- |";

/// A quarantined test, and how it came to be one.
pub(crate) struct TrackedTest<'a> {
    pub test: &'a FlakyTest,
    pub since: Option<Date>,
    pub pull: Option<u64>,
    /// The shell command that runs it alone many times, where its runner has one.
    pub repeat_line: Option<String>,
}

pub(crate) fn tracker(report: &FlakeReport, tests: &[TrackedTest]) -> String {
    let mut tests: Vec<&TrackedTest> = tests.iter().collect();
    // The report's order moves with the scores.
    tests.sort_by_key(|tracked| (&tracked.test.name, &tracked.test.file));
    let mut blocks = Vec::new();
    blocks.extend(coverage::alert(report));
    blocks.push(if tests.is_empty() {
        "No test is quarantined.".to_owned()
    } else {
        let rows = within(
            ROOM_FOR_TABLE,
            tests.iter().map(|tracked| row(tracked)).collect(),
        );
        format!("## Quarantined ({})\n\n{HEADER}\n{rows}", tests.len())
    });
    blocks.extend(list(
        &tests,
        "Candidates for release",
        "These have passed 20 times running. `ci-flake-classifier quarantine --release --pr` proposes to release them.",
        |test| test.release_candidate,
    ));
    blocks.extend(list(
        &tests,
        "Due for review",
        "These have been skipped for 30 days, so a recovery cannot be seen. Try each, and release it or fix it.",
        is_due_for_review,
    ));
    blocks.push(
        "<sub>ci-flake-classifier rewrites this issue in place, so edits to it are lost.</sub>"
            .to_owned(),
    );
    blocks.join("\n\n") + "\n"
}

/// The section of the tests that `belongs` picks, if there are any.
fn list(
    tests: &[&TrackedTest],
    title: &str,
    advice: &str,
    belongs: fn(&FlakyTest) -> bool,
) -> Option<String> {
    let items: Vec<String> = tests
        .iter()
        .filter(|tracked| belongs(tracked.test))
        .map(|tracked| item(tracked))
        .collect();
    if items.is_empty() {
        return None;
    }
    let number = items.len();
    let items = within(ROOM_FOR_EACH_LIST, items);
    Some(format!("## {title} ({number})\n\n{advice}\n\n{items}"))
}

fn is_due_for_review(test: &FlakyTest) -> bool {
    test.quarantine
        .as_ref()
        .is_some_and(|entry| entry.due_for_review)
}

pub(super) fn short_code(text: &str) -> String {
    code(&shorten(&plain(text), FIELD_BYTES))
}

fn row(
    TrackedTest {
        test, since, pull, ..
    }: &TrackedTest,
) -> String {
    let is_skipped = test.quarantine.as_ref().is_some_and(|entry| entry.skipped);
    let source = test.source_url.as_deref().and_then(short_url);
    let cells = [
        Some(short_code(&test.name) + if is_skipped { " (skipped)" } else { "" }),
        test.file
            .as_deref()
            .map(|file| link(&short_code(file), source)),
        Some(format!("{:.2}", test.score)),
        since.map(|date| date.to_string()),
        pull.map(|number| format!("#{number}")),
        (test.minutes_lost > 0).then(|| cost::duration(test.minutes_lost)),
        wording::owners(test).as_deref().map(short_code),
    ];
    format!(
        "| {} |",
        cells
            .map(|text| cell(text.as_deref().unwrap_or("—")))
            .join(" | ")
    )
}

fn item(
    TrackedTest {
        test, repeat_line, ..
    }: &TrackedTest,
) -> String {
    let mut item = format!("- {}", short_code(&test.name));
    if let Some(file) = &test.file {
        item += &format!(" in {}", short_code(file));
    }
    if let Some(line) = repeat_line
        && is_due_for_review(test)
        && line.len() <= 2 * FIELD_BYTES
    {
        item += &format!(": remove its skip marker, then try {}", code(line));
    }
    item
}

/// The first of `lines` that fit, and a count of the rest.
pub(super) fn within(room: usize, mut lines: Vec<String>) -> String {
    let (total, mut size) = (lines.len(), 0);
    lines.retain(|line| {
        size += line.len() + 1;
        size <= room
    });
    if lines.len() < total {
        lines.push(format!(
            "\n_{} not shown. See `ledger report`._",
            count(total - lines.len(), "more test")
        ));
    }
    lines.join("\n")
}
