//! The body of the pull request that proposes quarantines.

use super::tracker::{short_code, within};
use crate::render::escape::WebUrl;
use crate::render::escape::markdown::{cell, link, prose};
use crate::report::FlakyTest;
use crate::text::shorten;

/// What it leaves of 65,536 characters is for the frame and a hidden line for each test.
const ROOM_FOR_TABLE: usize = 40_000;
const HEADER: &str = "| Test | Score | Flips | Minutes lost | Likely cause | Failures |\n| --- | --- | --- | --- | --- | --- |";

pub(crate) fn proposal(tests: &[&FlakyTest], tracker: Option<u64>) -> String {
    let tracked = tracker
        .map(|number| format!(" They are tracked in #{number}."))
        .unwrap_or_default();
    format!(
        "These tests have failed and then passed on the same code. Merging this quarantines them.{tracked}\n\n\
         {HEADER}\n{}\n\n\
         No test or assertion is deleted. `.github/flaky-tests.txt` says which are skipped and which keep \
         running. To bring one back, remove its line there, and its skip marker if it has one.\n\n\
         While this is open, later runs add commits to it and rewrite this text. If it is closed unmerged, these tests \
         are not proposed again for 30 days.\n",
        within(ROOM_FOR_TABLE, tests.iter().map(|test| row(test)).collect()),
    )
}

fn row(test: &FlakyTest) -> String {
    let file = test
        .file
        .as_deref()
        .map(|file| format!(" in {}", short_code(file)))
        .unwrap_or_default();
    let urls = test
        .urls
        .iter()
        .filter_map(|url| WebUrl::parse(url))
        .take(3)
        .zip(1..);
    let cells = [
        short_code(&test.name) + &file,
        format!("{:.2}", test.score),
        format!("{} in {} observations", test.flips, test.observations),
        test.minutes_lost.to_string(),
        prose(&shorten(&test.likely_cause, 200)),
        urls.map(|(url, number)| link(&number.to_string(), Some(url)))
            .collect::<Vec<_>>()
            .join(", "),
    ];
    format!("| {} |", cells.map(|text| cell(&text)).join(" | "))
}
