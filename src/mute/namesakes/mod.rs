//! Does a failure's line also match another test? Then it may be meant for that one.
//!
//! The extractor names only failures. A verbose runner marks each pass. For the others, `checkout`
//! searches the test files, with `definitions` to read each. A find can only keep the exit code.

mod checkout;
mod definitions;

use std::collections::BTreeSet;
use std::path::Path;

use super::list::{List, matches_two};
use crate::extract::{TestFailure, comparable_name};
use crate::text::regex;

const MAX_PASSES: usize = 10_000;
const MAX_FILES: usize = 50_000;
const MAX_NAME_BYTES: usize = 1_000;

pub(super) struct Passes {
    /// The list's lines as they compare, to pick the passes that are worth keeping.
    listed: Vec<String>,
    /// The name and the file of each.
    marked: BTreeSet<(String, Option<String>)>,
    /// The test files that ran.
    files: BTreeSet<String>,
}

impl Passes {
    pub fn of_tests_in(list: Option<&List>) -> Self {
        let lines = list.into_iter().flat_map(List::lines);
        Self {
            listed: lines.map(comparable_name).collect(),
            marked: BTreeSet::new(),
            files: BTreeSet::new(),
        }
    }

    pub fn read(&mut self, lines: &str) {
        for line in lines.lines().filter(|line| line.len() <= MAX_NAME_BYTES) {
            if let Some((name, file)) = marked_pass(line) {
                let comparable = comparable_name(name);
                let is_listed = self.listed.iter().any(|its| its.ends_with(&comparable));
                if is_listed && self.marked.len() < MAX_PASSES {
                    self.marked.insert((name.into(), file.map(str::to_owned)));
                }
            } else if let Some(file) = file_that_ran(line)
                && self.files.len() < MAX_FILES
            {
                self.files.insert(file.to_owned());
            }
        }
    }

    /// Each of `tests` comes with the line that names it.
    pub fn check(&self, tests: &[(&TestFailure, &str)], list: &List) -> Result<(), String> {
        for (test, line) in tests {
            self.check_marked(test, line, list)?;
        }
        checkout::check(tests, &self.files, list)
    }

    fn check_marked(&self, test: &TestFailure, line: &str, list: &List) -> Result<(), String> {
        let own_file = list.file_of(test);
        for (name, file) in &self.marked {
            let file = file.as_ref().map(|file| list.locate(Path::new(file)));
            let is_itself = *name == test.name && file.is_some() && file == own_file;
            if !is_itself && list.names(line, name, file.as_deref()) {
                let place = file.map(|file| format!(" ({file})")).unwrap_or_default();
                let other = format!("{name}{place}, which passed");
                return Err(matches_two(line, test, &other));
            }
        }
        Ok(())
    }
}

/// The name and the file of a test that `line` says passed.
fn marked_pass(line: &str) -> Option<(&str, Option<&str>)> {
    let marks = [
        regex!(r"^(?<file>\S+\.py)::(?<name>.+?) PASSED\b"),
        regex!(r"^(?:\[gw\d+\] \[ *\d+%\] )?PASSED (?<file>\S+\.py)::(?<name>.+?) *$"),
        regex!(r"^ *✓ +(?<file>\S+\.[cm]?[jt]sx?) > (?<name>.+?)(?: \d+m?s)?$"),
        regex!(r"^ *--- PASS: (?<name>\S+) \("),
        regex!(r"^test (?<name>\S+) \.\.\. ok$"),
        regex!(r"^ +PASS \[.*?\] (?:\(.*?\) )?\S+ (?<name>\S+)$"),
    ];
    let found = marks.iter().find_map(|mark| mark.captures(line))?;
    let file = found.name("file").map(|file| file.as_str());
    Some((found.name("name")?.as_str(), file))
}

/// The file in a line of progress of pytest, Jest or Vitest. A project's name may come first.
fn file_that_ran(line: &str) -> Option<&str> {
    let progress = regex!(concat!(
        r"^(\S+\.py) [.FEsxX]+(?: |$)",
        r"|^ *(?:PASS|FAIL|✓|❯) +(?:\S+ +)*?(\S+\.[cm]?[jt]sx?)(?: \(|$)",
    ));
    let found = progress.captures(line)?;
    found.get(1).or(found.get(2)).map(|file| file.as_str())
}
