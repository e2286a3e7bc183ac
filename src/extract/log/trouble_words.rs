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
    "Sanitizer", "data race", "DATA RACE", "Segmentation", "dumped)", "Node.js v", "ejection", "xpected minimum", "Bail out", "Scenario",
    " [E]", "=> ./", ") test ", "s = F", "⨯", "TAP version", "Test Suite ", "Test run ", "Executed ", "Loaded suite", "| PASS |",
    "o tests ran", "o tests found", "o test files found", "NO TESTS", "deselected in",
];

/// The search tells words apart by as many bytes as its shortest word has, up to four. So the
/// shortest have a search of their own, and the others raise far fewer false alarms.
static FINDERS: LazyLock<[Finder; 2]> = LazyLock::new(|| {
    let (short, long) = TROUBLE.iter().copied().partition(|word| word.len() < 4);
    [Finder::new(long), Finder::new(short)]
});

enum Finder {
    /// Where words are many, calling the SIMD search directly saves a quarter of the time.
    Simd(packed::Searcher),
    Plain(AhoCorasick),
}

impl Finder {
    fn new(words: Vec<&str>) -> Self {
        let mut config = packed::Config::new();
        config.heuristic_pattern_limits(false);
        if let Some(finder) = config.builder().extend(&words).build() {
            return Self::Simd(finder);
        }
        let mut builder = AhoCorasick::builder();
        let finder = builder.match_kind(MatchKind::LeftmostFirst).build(words);
        Self::Plain(finder.expect("a few short literals always build"))
    }

    fn is_match(&self, bytes: &[u8]) -> bool {
        match self {
            Self::Simd(finder) => finder.find(bytes).is_some(),
            Self::Plain(finder) => finder.is_match(bytes),
        }
    }

    fn add_all(&self, bytes: &[u8], words: &mut Vec<Range<usize>>) {
        match self {
            Self::Simd(finder) => words.extend(finder.find_iter(bytes).map(|it| it.range())),
            Self::Plain(finder) => words.extend(finder.find_iter(bytes).map(|it| it.range())),
        }
    }
}

pub(in crate::extract) fn any_in(bytes: &[u8]) -> bool {
    FINDERS.iter().any(|finder| finder.is_match(bytes))
}

/// In order. Words that overlap are joined.
pub(super) fn all_in(bytes: &[u8]) -> Vec<Range<usize>> {
    let mut words = Vec::new();
    for finder in &*FINDERS {
        finder.add_all(bytes, &mut words);
    }
    words.sort_by_key(|word| word.start);
    words.dedup_by(|later, earlier| {
        let overlaps = later.start < earlier.end;
        if overlaps {
            earlier.end = earlier.end.max(later.end);
        }
        overlaps
    });
    words
}
