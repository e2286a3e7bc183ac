//! The words without which a part of a log says nothing about a failure.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind, packed};

/// Few and at least three bytes long, so that the search runs on SIMD. Every runner prints one of
/// them when it starts, reports a failure and sums up.
#[rustfmt::skip]
const TROUBLE: &[&str] = &[
    "##[section", "##[", "FAIL", "Fail", "fail", "rror", "ERR", "r\0o\0r", "panic", "xception", "fatal", "FATAL", "not ok", "ssert",
    "●", "✕", "✗", "✖", "✘", "passed", "passing", "unning", "Tests", "lak", "imed out", "illed", "RUN", "Merge ",
    "=== ", "--- PASS", "(retry ", "(Attempt ", "TRY ", "ok  \t", "Doc-tests", " across ", "Finished)", "START [", " OK ]",
    "..F", "F..", "..E", "E..", "❌", "× ", "@@ -", "ismatch", "out of date",
    "Sanitizer", "data race", "Segmentation", "dumped)", "Node.js v", "ejection", "xpected minimum", "Bail out", "Scenario",
    " [E]", "=> ./", ") test ", "s = F", "⨯", "TAP version", "Test Suite ", "Test run ", "Executed ", "Loaded suite", "| PASS |",
];

/// Where words are many, calling the SIMD search directly saves a quarter of the time. `None` on a
/// processor without it.
static SIMD_FINDER: LazyLock<Option<packed::Searcher>> = LazyLock::new(|| {
    let mut config = packed::Config::new();
    config.heuristic_pattern_limits(false);
    config.builder().extend(TROUBLE).build()
});

static PLAIN_FINDER: LazyLock<AhoCorasick> = LazyLock::new(|| {
    AhoCorasick::builder()
        .match_kind(MatchKind::LeftmostFirst)
        .build(TROUBLE)
        .expect("a few short literals always build")
});

pub(in crate::extract) fn any_in(bytes: &[u8]) -> bool {
    match &*SIMD_FINDER {
        Some(finder) => finder.find(bytes).is_some(),
        None => PLAIN_FINDER.is_match(bytes),
    }
}

/// In order, and none overlaps another.
pub(super) fn all_in(bytes: &[u8]) -> Vec<Range<usize>> {
    match &*SIMD_FINDER {
        Some(finder) => finder.find_iter(bytes).map(|it| it.range()).collect(),
        None => PLAIN_FINDER.find_iter(bytes).map(|it| it.range()).collect(),
    }
}
