//! The bodies of the pull requests that propose quarantines and releases.

use super::tracker::{short_code, within};
use super::wording::has_guess;
use crate::render::escape::WebUrl;
use crate::render::escape::markdown::{cell, link, prose};
use crate::report::{FlakyTest, QuarantineSummary};
use crate::text::shorten;

/// What it leaves of 65,536 characters is for the frame and a hidden line for each test.
const ROOM_FOR_TABLE: usize = 40_000;
const HEADER: &str = "| Test | Score | Flips | Minutes lost | Likely cause | Failures |\n| --- | --- | --- | --- | --- | --- |";

pub(crate) fn proposal(tests: &[&FlakyTest], tracker: Option<u64>, is_complete: bool) -> String {
    let tracked = tracker
        .map(|number| format!(" They are tracked in #{number}."))
        .unwrap_or_default();
    format!(
        "{}These tests have failed and then passed on the same code. Merging this quarantines them.{tracked}\n\n\
         {HEADER}\n{}\n\n\
         No test or assertion is deleted. `.github/flaky-tests.txt` says which are skipped and which keep \
         running. To bring one back, run `ci-flake-classifier quarantine --release --test NAME --pr`.\n\n\
         While this is open, later runs add commits to it and rewrite this text. If it is closed unmerged, these tests \
         are not proposed again for 30 days.\n",
        warning(is_complete),
        within(ROOM_FOR_TABLE, tests.iter().map(|test| row(test)).collect()),
    )
}

pub(crate) fn release(tests: &[&FlakyTest], is_complete: bool) -> String {
    format!(
        "{}Merging this takes these tests out of quarantine: they run again, and their failures count.\n\n\
         {}\n\n\
         It removes their lines from `.github/flaky-tests.txt`, and the skip markers that this tool added.\n\n\
         While this is open, later runs add commits to it and rewrite this text. If it is closed unmerged, these tests \
         are not proposed for release again for 30 days.\n",
        warning(is_complete),
        within(
            ROOM_FOR_TABLE,
            tests.iter().map(|test| released(test)).collect()
        ),
    )
}

fn warning(is_complete: bool) -> String {
    if is_complete {
        return String::new();
    }
    format!("**{}**\n\n", QuarantineSummary::INCOMPLETE)
}

fn released(test: &FlakyTest) -> String {
    let why = if test.release_candidate {
        "has passed 20 times running"
    } else {
        "was asked for by name, and has not been seen to recover"
    };
    format!("- {} {why}.", short_code(&test.name))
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
    let cause = if has_guess(test) {
        prose(&shorten(&test.likely_cause, 200))
    } else {
        String::new()
    };
    let cells = [
        short_code(&test.name) + &file,
        format!("{:.2}", test.score),
        format!("{} in {} observations", test.flips, test.observations),
        test.minutes_lost.to_string(),
        cause,
        urls.map(|(url, number)| link(&number.to_string(), Some(url)))
            .collect::<Vec<_>>()
            .join(", "),
    ];
    format!("| {} |", cells.map(|text| cell(&text)).join(" | "))
}
