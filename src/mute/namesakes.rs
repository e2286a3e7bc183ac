//! Does a failure's line also match a test that passed? Then it may be meant for that one.
//!
//! The extractor names only failures. A verbose runner marks each pass. A quiet one names the files
//! or packages that it ran, and their source is searched. A find can only keep the exit code.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use super::list::{List, matches_two};
use crate::extract::{Findings, TestFailure, comparable_name};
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

    /// `line` is the one that names `test`.
    pub fn check(
        &self,
        test: &TestFailure,
        line: &str,
        findings: &Findings,
        list: &List,
    ) -> Result<(), String> {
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
        let Some(own_file) = own_file else {
            return Ok(());
        };
        let files = self.files.iter().map(|file| list.locate(Path::new(file)));
        for file in files.chain(go_files(test, findings, list)) {
            if !own_file.ends_with(&format!("/{file}"))
                && file != own_file
                && list.names(line, &test.name, Some(&file))
                && defines(&list.source(&file), &test.name)
            {
                return Err(matches_two(line, test, &format!("one in {file}")));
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

/// The file in a line of progress of pytest, Jest or Vitest.
fn file_that_ran(line: &str) -> Option<&str> {
    let progress = regex!(concat!(
        r"^(\S+\.py) [.FEsxX]+(?: |$)",
        r"|^ *(?:PASS|FAIL|✓|❯) +(\S+\.[cm]?[jt]sx?)(?: \(|$)",
    ));
    let found = progress.captures(line)?;
    found.get(1).or(found.get(2)).map(|file| file.as_str())
}

/// The test files of the other Go packages that ran.
fn go_files(test: &TestFailure, findings: &Findings, list: &List) -> Vec<String> {
    let failed = findings.tests.iter().filter_map(|its| its.scope.as_ref());
    let packages: BTreeSet<&String> = failed.chain(&findings.passed_packages).collect();
    packages
        .into_iter()
        .filter(|package| Some(*package) != test.scope.as_ref())
        .filter_map(|package| fs::read_dir(list.folder_of_package(package)?).ok())
        .flat_map(|entries| entries.flatten())
        .map(|entry| list.locate(&entry.path()))
        .filter(|file| file.ends_with("_test.go"))
        .collect()
}

/// Whether `source` declares each part of a test's name: as a function, a class or a string.
fn defines(source: &str, name: &str) -> bool {
    let quotes = |part: &str| {
        ['"', '\'', '`']
            .iter()
            .any(|quote| source.contains(&format!("({quote}{part}{quote}")))
    };
    let function = name.split(['[', '/']).next().unwrap_or(name);
    let declares = |part: &str| {
        // A method of a class is not the function of that name.
        let def = if function == part { "\ndef" } else { " def" };
        let forms = [
            format!("{def} {part}("),
            format!("async def {part}("),
            format!("class {part}("),
            format!("class {part}:"),
            format!("func {part}("),
        ];
        source.starts_with(forms[0].trim_start()) || forms.iter().any(|its| source.contains(its))
    };
    function.split("::").all(declares) || name.split(" > ").all(quotes)
}
