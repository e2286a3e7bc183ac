//! `.github/flaky-tests.txt`: the tests that the maintainers know to be flaky, as `test<TAB>reason` lines.

use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use crate::extract::comparable_name;
use crate::text::regex;

pub(crate) const PATH: &str = ".github/flaky-tests.txt";
/// In a reason, it says that the test is skipped in its source too.
pub(crate) const SKIPPED: &str = "(skipped)";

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
        let lines = text
            .trim_start_matches('\u{feff}')
            .split(['\n', '\r'])
            .map(str::trim);
        let entries = lines
            .filter(|line| !line.is_empty() && !line.starts_with('#'))
            .map(|line| {
                let (test, reason) = line.split_once('\t').unwrap_or((line, ""));
                Entry {
                    test: test.trim().to_owned(),
                    reason: reason.trim().to_owned(),
                }
            });
        Self(entries.collect())
    }

    pub fn entry_of(&self, name: &str, file: Option<&str>) -> Option<&Entry> {
        self.0
            .iter()
            .find(|entry| names_test(&entry.test, name, file))
    }
}

/// Whether `given` is the test's whole name, alone or after its file. A part of a name is another test's.
pub(crate) fn names_test(given: &str, name: &str, file: Option<&str>) -> bool {
    let is_its_file = |path: &str| file.is_some_and(|file| crate::text::is_same_file(path, file));
    let after_a_file = ["::", " > "]
        .into_iter()
        .filter_map(|separator| given.split_once(separator))
        .filter(|(path, _)| is_its_file(path));
    let name = comparable_name(name);
    std::iter::once(given)
        .chain(after_a_file.map(|(_, rest)| rest))
        .any(|given| comparable_name(given) == name)
}

impl Entry {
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
}
