//! The edits for a set of tests. One that is refused does not hold the others back.

use std::collections::BTreeMap;

use jiff::civil::Date;
use serde::Serialize;

use super::languages::{self, Target};
use super::source::{only, with_test_skipped};
use super::{Refusal, choose, locate};
use crate::report::FlakyTest;
use crate::repository::flaky_list::{self, FlakyList};

const LIST_HEADER: &str = "# Quarantined tests: the test's name, a tab, and the reason.\n";

#[derive(Debug, Clone, Copy, PartialEq, clap::ValueEnum)]
pub(crate) enum Mode {
    /// Add the framework's skip marker, and list the test
    Skip,
    /// Only list the test, so that it keeps running
    List,
}

#[derive(Clone, Copy)]
pub(crate) struct Options {
    pub mode: Mode,
    pub today: Date,
    /// The tracking issue's number.
    pub tracker: Option<u64>,
    pub max_tests: usize,
}

#[derive(Debug, Clone, Serialize)]
pub(crate) struct Decision {
    pub name: String,
    pub file: Option<String>,
    pub outcome: Outcome,
    pub reason: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Outcome {
    Skipped,
    Listed,
    AlreadyQuarantined,
    Postponed,
    Refused,
}

#[derive(Debug, Clone)]
pub(crate) struct Edit {
    pub path: String,
    /// `None` for a new file.
    pub before: Option<Vec<u8>>,
    pub after: Vec<u8>,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Plan {
    pub decisions: Vec<Decision>,
    /// The list comes last, so that a failure halfway never lists a test that was not skipped.
    pub edits: Vec<Edit>,
}

impl Decision {
    pub fn new(test: &FlakyTest, outcome: Outcome, reason: Option<String>) -> Self {
        Self {
            name: test.name.clone(),
            file: test.file.clone(),
            outcome,
            reason,
        }
    }

    pub fn is_new(&self) -> bool {
        matches!(self.outcome, Outcome::Skipped | Outcome::Listed)
    }
}

impl Plan {
    /// `all` is every test of the ledger, and `files` holds what [`files_to_read`](super::files_to_read) asked for.
    pub fn new(
        chosen: &[&FlakyTest],
        all: &[FlakyTest],
        files: &BTreeMap<String, Vec<u8>>,
        options: Options,
    ) -> Self {
        let see = options
            .tracker
            .map_or(flaky_list::PATH.to_owned(), |number| format!("#{number}"));
        let note = format!("FLAKY: quarantined {}, see {see}", options.today);
        let mut edited = files.clone();
        let mut list = edited
            .remove(flaky_list::PATH)
            .unwrap_or_else(|| LIST_HEADER.into());
        let mut plan = Self::default();
        for test in chosen {
            let listed_as = listed_name(test, all);
            let is_listed = FlakyList::parse(&String::from_utf8_lossy(&list))
                .entry_of(&test.name, test.file.as_deref())
                .is_some();
            let decision = if is_listed {
                Decision::new(test, Outcome::AlreadyQuarantined, None)
            } else if listed_as.contains(char::is_control)
                || listed_as.starts_with('#')
                || list.contains(&0)
            {
                Decision::new(
                    test,
                    Outcome::Refused,
                    Some(format!(
                        "its name cannot be written as a line of {}",
                        flaky_list::PATH
                    )),
                )
            } else if plan.quarantined() >= options.max_tests {
                Decision::new(
                    test,
                    Outcome::Postponed,
                    Some(format!("a run adds at most {} tests", options.max_tests)),
                )
            } else if options.mode == Mode::List {
                Decision::new(test, Outcome::Listed, None)
            } else {
                skip(test, &note, &mut edited)
            };
            if decision.is_new() {
                let skipped = if decision.outcome == Outcome::Skipped {
                    format!(" {}", flaky_list::SKIPPED)
                } else {
                    String::new()
                };
                append_line(&mut list, &format!("{listed_as}\t{note}{skipped}"));
            }
            plan.decisions.push(decision);
        }
        let list = (plan.quarantined() > 0).then(|| (flaky_list::PATH.to_owned(), list));
        let changed = edited
            .into_iter()
            .chain(list)
            .filter(|(path, after)| files.get(path) != Some(after));
        plan.edits = changed
            .map(|(path, after)| Edit {
                before: files.get(&path).cloned(),
                path,
                after,
            })
            .collect();
        plan
    }

    pub fn quarantined(&self) -> usize {
        self.decisions
            .iter()
            .filter(|decision| decision.is_new())
            .count()
    }

    /// A unified diff, as `git apply` takes it.
    pub fn diff(&self) -> String {
        let one = |Edit {
                       path,
                       before,
                       after,
                   }: &Edit| {
            let (old, new) = (
                String::from_utf8_lossy(before.as_deref().unwrap_or_default()),
                String::from_utf8_lossy(after),
            );
            let from = if before.is_some() {
                format!("a/{path}")
            } else {
                "/dev/null".to_owned()
            };
            similar::TextDiff::from_lines(old.as_ref(), new.as_ref())
                .unified_diff()
                .header(&from, &format!("b/{path}"))
                .to_string()
        };
        self.edits.iter().map(one).collect()
    }
}

/// With its file where the name alone would quarantine a namesake too, or read as a comment.
fn listed_name(test: &FlakyTest, all: &[FlakyTest]) -> String {
    let has_a_namesake = all
        .iter()
        .any(|other| other.name == test.name && other.file != test.file);
    if has_a_namesake || test.name.starts_with('#') {
        choose::with_file(test)
    } else {
        test.name.clone()
    }
}

fn append_line(list: &mut Vec<u8>, line: &str) {
    let newline = if list.windows(2).any(|pair| pair == b"\r\n") {
        "\r\n"
    } else {
        "\n"
    };
    let unfinished = if list.last().is_some_and(|last| *last != b'\n') {
        newline
    } else {
        ""
    };
    list.extend_from_slice(format!("{unfinished}{line}{newline}").as_bytes());
}

/// Of the files that the log's path may mean, exactly one must hold the test.
fn skip(test: &FlakyTest, note: &str, files: &mut BTreeMap<String, Vec<u8>>) -> Decision {
    let attempt = |path: &String| {
        let target = Target {
            name: &test.name,
            path,
            note,
        };
        (path.clone(), with_test_skipped(&files[path], &target))
    };
    let attempts: Vec<_> = locate::candidates(test, files.keys())
        .into_iter()
        .map(attempt)
        .collect();
    let found = match test.file.as_deref() {
        None => Err(Refusal::Other("CI's output does not name its file")),
        Some(file) if languages::of(file).is_none() => {
            Err(Refusal::Other("its language is not supported"))
        }
        Some(_) if attempts.is_empty() => Err(Refusal::Other(
            "its file is not in the repository, or its path fits too many",
        )),
        Some(_) => only(
            attempts
                .into_iter()
                .filter(|(_, edited)| edited.as_ref().err() != Some(&Refusal::NotFound)),
        ),
    };
    match found.and_then(|(path, edited)| Ok((path, edited?))) {
        Ok((path, edited)) => {
            files.insert(path.clone(), edited);
            Decision {
                file: Some(path),
                ..Decision::new(test, Outcome::Skipped, None)
            }
        }
        Err(refusal) => Decision::new(test, Outcome::Refused, Some(refusal.to_string())),
    }
}
