//! The table in `wordings.toml`, which says what each field means.

use std::sync::{LazyLock, OnceLock};

use regex::bytes::{Captures, Regex, RegexSet};
use serde::Deserialize;

#[derive(Deserialize)]
struct Table {
    runner: Vec<Runner>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Runner {
    pub name: String,
    pub commands: Vec<String>,
    pub exit_code_for_none_found: Option<i32>,
    pub lines: Vec<Wording>,
}

#[derive(Deserialize)]
pub(super) struct Wording {
    pub means: Meaning,
    #[serde(default)]
    pub named: bool,
    pattern: String,
    #[cfg(test)]
    pub example: String,
    #[serde(skip)]
    compiled: OnceLock<Regex>,
}

/// Of the reasons why no test ran, the more telling come first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Meaning {
    NotInstalled,
    NoCommand,
    Configuration,
    Usage,
    Missing,
    Listed,
    Cached,
    NoneFound,
    Skipped,
    Ran,
    Count,
    TestPassed,
    TestSkipped,
    PackagePassed,
}

pub(super) static RUNNERS: LazyLock<Vec<Runner>> = LazyLock::new(|| {
    let table: Table = toml::from_str(include_str!("wordings.toml")).expect("the table is valid");
    table.runner
});

static WORDINGS: LazyLock<Vec<(&Runner, &Wording)>> = LazyLock::new(|| {
    RUNNERS
        .iter()
        .flat_map(|runner| runner.lines.iter().map(move |wording| (runner, wording)))
        .collect()
});

static ANY_WORDING: LazyLock<RegexSet> = LazyLock::new(|| {
    RegexSet::new(WORDINGS.iter().map(|(_, wording)| wording.anchored()))
        .expect("the table's patterns are valid")
});

impl Wording {
    fn anchored(&self) -> String {
        format!("(?-u)^(?:{})", self.pattern)
    }

    pub fn captures<'a>(&self, line: &'a [u8]) -> Option<Captures<'a>> {
        let compile = || Regex::new(&self.anchored()).expect("the table's patterns are valid");
        self.compiled.get_or_init(compile).captures(line)
    }
}

/// The wordings that `line` starts with, in the table's order.
pub(super) fn matching(line: &[u8]) -> Vec<(&'static Runner, &'static Wording)> {
    if !ANY_WORDING.is_match(line) {
        return Vec::new();
    }
    let numbers = ANY_WORDING.matches(line).into_iter();
    numbers
        .filter_map(|number| WORDINGS.get(number).copied())
        .collect()
}
