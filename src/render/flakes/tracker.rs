//! The tracking issue. It holds nothing that changes without news, since every change is an edit.

use jiff::civil::Date;

use crate::render::escape::markdown::{cell, code};
use crate::render::escape::plain;
use crate::report::FlakyTest;
use crate::text::{count, shorten};

/// GitHub takes 65,536 characters. These are bytes, and what they leave is for the frame around them.
const ROOM_FOR_TABLE: usize = 44_000;
const ROOM_FOR_EACH_LIST: usize = 9_000;
const FIELD_BYTES: usize = 300;
const HEADER: &str =
    "| Test | File | Score | Since | Pull request |\n| --- | --- | --- | --- | --- |";

/// A quarantined test, and how it came to be one.
pub(crate) struct TrackedTest<'a> {
    pub test: &'a FlakyTest,
    pub since: Option<Date>,
    pub pull: Option<u64>,
}

pub(crate) fn tracker(tests: &[TrackedTest]) -> String {
    let mut tests: Vec<&TrackedTest> = tests.iter().collect();
    // The report's order moves with the scores.
    tests.sort_by_key(|tracked| (&tracked.test.name, &tracked.test.file));
    let mut blocks = vec![if tests.is_empty() {
        "No test is quarantined.".to_owned()
    } else {
        let rows = within(
            ROOM_FOR_TABLE,
            tests.iter().map(|tracked| row(tracked)).collect(),
        );
        format!("## Quarantined ({})\n\n{HEADER}\n{rows}", tests.len())
    }];
    let list = |title: &str, advice: &str, belongs: fn(&FlakyTest) -> bool| {
        let items: Vec<String> = tests
            .iter()
            .filter(|tracked| belongs(tracked.test))
            .map(|tracked| item(tracked.test))
            .collect();
        let number = items.len();
        (number > 0).then(|| {
            format!(
                "## {title} ({number})\n\n{advice}\n\n{}",
                within(ROOM_FOR_EACH_LIST, items)
            )
        })
    };
    blocks.extend(list(
        "Candidates for release",
        "These have passed 20 times running. To release one, remove its line from `.github/flaky-tests.txt`.",
        |test| test.release_candidate,
    ));
    blocks.extend(list(
        "Due for review",
        "These have been skipped for 30 days, so a recovery cannot be seen. Try each, and release it or fix it.",
        |test| test.quarantine.as_ref().is_some_and(|entry| entry.due_for_review),
    ));
    blocks.push(
        "<sub>ci-flake-classifier rewrites this issue in place, so edits to it are lost.</sub>"
            .to_owned(),
    );
    blocks.join("\n\n") + "\n"
}

pub(super) fn short_code(text: &str) -> String {
    code(&shorten(&plain(text), FIELD_BYTES))
}

fn row(TrackedTest { test, since, pull }: &TrackedTest) -> String {
    let is_skipped = test.quarantine.as_ref().is_some_and(|entry| entry.skipped);
    let cells = [
        Some(short_code(&test.name) + if is_skipped { " (skipped)" } else { "" }),
        test.file.as_deref().map(short_code),
        Some(format!("{:.2}", test.score)),
        since.map(|date| date.to_string()),
        pull.map(|number| format!("#{number}")),
    ];
    format!(
        "| {} |",
        cells
            .map(|text| cell(text.as_deref().unwrap_or("—")))
            .join(" | ")
    )
}

fn item(test: &FlakyTest) -> String {
    let file = test
        .file
        .as_deref()
        .map(|file| format!(" in {}", short_code(file)));
    let is_due = test
        .quarantine
        .as_ref()
        .is_some_and(|entry| entry.due_for_review);
    let (name, runner) = (
        test.name.as_str(),
        test.runner.as_deref().unwrap_or_default(),
    );
    let command = crate::extract::reproduce(crate::extract::TestToRun {
        runner,
        name,
        file: test.file.as_deref(),
        scope: test.scope.as_deref(),
    });
    let line = command
        .map(|command| crate::text::repeat_line(&command))
        .filter(|line| is_due && line.len() <= 2 * FIELD_BYTES);
    let trial = line.map(|line| format!(": remove its skip marker, then try {}", code(&line)));
    format!(
        "- {}{}{}",
        short_code(name),
        file.unwrap_or_default(),
        trial.unwrap_or_default()
    )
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
