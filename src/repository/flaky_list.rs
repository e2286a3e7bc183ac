//! `.github/flaky-tests.txt`: the tests that the maintainers know to be flaky, as `test<TAB>reason` lines.
//! Two or more spaces do for the tab, since editors replace it.

use std::collections::{BTreeSet, HashMap};

use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use crate::extract::comparable_name;
use crate::text::{is_same_file, regex};

pub(crate) const PATH: &str = ".github/flaky-tests.txt";
/// In a reason, it says that the test is skipped in its source too.
pub(crate) const SKIPPED: &str = "(skipped)";
/// What every skip marker of ours says, in every release.
pub(crate) const OUR_WORDS: &str = "FLAKY: quarantined";
/// What may stand between a file and a name.
const SEPARATORS: [&str; 2] = ["::", " > "];

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct FlakyList(pub Vec<Entry>);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Entry {
    /// The full name, with `FILE::` before it where two files have tests of that name.
    pub test: String,
    pub reason: String,
}

impl FlakyList {
    pub fn parse(text: &str) -> Self {
        let lines = text.trim_start_matches('\u{feff}').split(['\n', '\r']);
        let entries = lines
            .map(str::trim_start)
            .filter(|line| !line.is_empty() && !line.starts_with('#'))
            .map(|line| {
                let parts = line.split_once('\t').or_else(|| line.split_once("  "));
                let (test, reason) = parts.unwrap_or((line, ""));
                Entry {
                    test: test.trim().to_owned(),
                    reason: reason.trim().to_owned(),
                }
            });
        Self(entries.collect())
    }

    pub fn entry_of(&self, name: &str, file: Option<&str>) -> Option<&Entry> {
        if self.0.is_empty() {
            return None;
        }
        let comparable = comparable_name(name);
        self.0
            .iter()
            .find(|entry| entry.names(name, &comparable, file))
    }

    /// For looking many tests up.
    pub fn index(&self) -> Index<'_> {
        let mut positions: HashMap<String, BTreeSet<usize>> = HashMap::new();
        for (at, entry) in self.0.iter().enumerate() {
            let after_a_file = SEPARATORS
                .into_iter()
                .filter_map(|its| Some(entry.test.split_once(its)?.1));
            for name in after_a_file.chain([entry.test.as_str()]) {
                positions
                    .entry(comparable_name(name))
                    .or_default()
                    .insert(at);
            }
        }
        Index {
            list: self,
            positions,
        }
    }

    /// For a test that is not listed, an entry that was likely meant for it: one in another letter
    /// case, in quotes, with its reason first, or with that after a single space, a comma or the like.
    pub fn entry_that_misses(&self, name: &str, file: Option<&str>) -> Option<&Entry> {
        if self.entry_of(name, file).is_some() {
            return None;
        }
        let name = name.to_lowercase();
        self.0.iter().find(|entry| {
            let line = entry.test.to_lowercase();
            let Some((before, after)) = line.split_once(&name) else {
                return entry.reason.to_lowercase() == name;
            };
            let before = before.trim_matches(['"', '\'', '`', '-', '*', ' ']);
            let after = after.trim_start_matches(['"', '\'', '`']);
            let is_its_file =
                |path| file.is_some_and(|its| is_same_file(path, &its.to_lowercase()));
            let has_a_reason_after = entry.reason.is_empty()
                && after.starts_with([' ', ',', ';', ':', '|'])
                && !after.starts_with("::");
            (before.is_empty() || before.strip_suffix("::").is_some_and(is_its_file))
                && (after.is_empty() || has_a_reason_after)
        })
    }
}

/// Whether `given` is the test's whole name, alone or after its file. A part of a name is another test's.
pub(crate) fn names_test(given: &str, name: &str, file: Option<&str>) -> bool {
    names_comparable(given, &comparable_name(name), file)
}

fn names_comparable(given: &str, name: &str, file: Option<&str>) -> bool {
    let is_its_file = |path: &str| file.is_some_and(|file| is_same_file(path, file));
    let after_a_file = SEPARATORS
        .into_iter()
        .filter_map(|separator| given.split_once(separator))
        .filter(|(path, _)| is_its_file(path));
    std::iter::once(given)
        .chain(after_a_file.map(|(_, rest)| rest))
        .any(|given| comparable_name(given) == name)
}

pub(crate) struct Index<'a> {
    list: &'a FlakyList,
    /// By each name that an entry may mean.
    positions: HashMap<String, BTreeSet<usize>>,
}

impl<'a> Index<'a> {
    /// Every entry that names the test, in the list's order.
    pub fn entries_of(&self, name: &str, file: Option<&str>) -> Vec<&'a Entry> {
        let comparable = comparable_name(name);
        let positions = self.positions.get(&comparable).into_iter().flatten();
        let mut entries: Vec<&Entry> = match name.contains("  ") {
            true => self.list.0.iter().collect(),
            false => positions.map(|&at| &self.list.0[at]).collect(),
        };
        entries.retain(|entry| entry.names(name, &comparable, file));
        entries
    }
}

impl Entry {
    fn names(&self, name: &str, comparable: &str, file: Option<&str>) -> bool {
        // The spaces may be the name's own, on a line without a reason.
        let is_the_whole_line = name.contains("  ")
            && name.strip_prefix(&self.test).map(str::trim) == Some(&self.reason);
        is_the_whole_line || names_comparable(&self.test, comparable, file)
    }

    pub fn date(&self) -> Option<Date> {
        regex!(r"\d{4}-\d\d-\d\d")
            .find(&self.reason)?
            .as_str()
            .parse()
            .ok()
    }

    pub fn is_skipped(&self) -> bool {
        self.reason.contains(SKIPPED)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_names_exactly_one_test() {
        let list = FlakyList::parse(
            "\u{feff}# why\r\ntest_a\tsince 2026-01-02 (skipped)\r\n\r\nweb/b.ts::cart > adds\n",
        );
        let entry = list.entry_of("test_a", None).unwrap();
        assert!(entry.is_skipped() && entry.date() == Some(jiff::civil::date(2026, 1, 2)));
        assert!(list.entry_of("cart > adds", Some("web/b.ts")).is_some());
        for (name, file) in [
            ("test_a_b", "a.py"),
            ("Cart::test_a", "a.py"),
            ("cart > adds", "web/c.ts"),
            ("# why", "a.py"),
        ] {
            assert_eq!(list.entry_of(name, Some(file)), None, "{name}");
        }
    }

    #[test]
    fn two_or_more_spaces_do_for_the_tab() {
        let list = FlakyList::parse("cart adds    slow since 2026-01-02\na  b\treason\nc  d\n");
        assert!(list.entry_of("cart adds", None).unwrap().date().is_some());
        assert!(list.entry_of("a  b", None).is_some() && list.entry_of("a", None).is_none());
        assert!(list.entry_of("c  d", None).is_some());
    }

    #[test]
    fn a_line_that_nearly_names_a_test_is_found() {
        let misses = |line: &str| {
            let list = FlakyList::parse(line);
            list.entry_that_misses("test_a", Some("a.py")).is_some()
        };
        for line in [
            "test_a is slow",
            "test_a,slow",
            "slow\ttest_a",
            "TEST_A\tslow",
            "- `test_a`",
            "a.py::test_a # slow",
        ] {
            assert!(misses(line), "{line}");
        }
        for line in [
            "test_a",
            "test_a_b slow",
            "test_a twice\tslow",
            "b.py::test_a",
            "test_a is slow\ntest_a",
        ] {
            assert!(!misses(line), "{line}");
        }
    }
}
