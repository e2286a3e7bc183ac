//! The edits for a set of tests. One that is refused does not hold the others back.

use std::collections::BTreeMap;

use jiff::civil::Date;
use jiff::tz::Offset;

use super::languages::{self, Target};
use super::source::{only, with_test_skipped};
use super::{Refusal, choose, locate};
use crate::report::{
    FlakeReport, FlakyTest, Publication, QuarantineDecision, QuarantineOutcome, QuarantineSummary,
};
use crate::repository::flaky_list::{self, FlakyList};
use crate::text::decode;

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

impl Options {
    /// For any number of tests, on the day that the report ends.
    pub fn new(report: &FlakeReport, mode: Mode, tracker: Option<u64>) -> Self {
        Self {
            mode,
            today: Offset::UTC.to_datetime(report.to).date(),
            tracker,
            max_tests: usize::MAX,
        }
    }

    /// The reason that a skip marker and an entry of the list give.
    fn note(&self) -> String {
        let see = self
            .tracker
            .map_or(flaky_list::PATH.to_owned(), |number| format!("#{number}"));
        format!("FLAKY: quarantined {}, see {see}", self.today)
    }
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
    pub decisions: Vec<QuarantineDecision>,
    /// The list comes last, so that a failure halfway never lists a test that was not skipped.
    pub edits: Vec<Edit>,
}

impl Plan {
    /// `all` is every test of the ledger, and `files` holds what
    /// [`files_to_read`](super::locate::files_to_read) asked for.
    pub fn new(
        chosen: &[&FlakyTest],
        all: &[FlakyTest],
        files: &BTreeMap<String, Vec<u8>>,
        options: Options,
    ) -> Self {
        let note = options.note();
        let mut edited = files.clone();
        let mut list = edited
            .remove(flaky_list::PATH)
            .unwrap_or_else(|| LIST_HEADER.into());
        let mut plan = Self::default();
        for test in chosen {
            let listed_as = listed_name(test, all);
            let decision = if is_listed(&FlakyList::parse(&decode(&list)), test) {
                QuarantineDecision::new(test, QuarantineOutcome::AlreadyQuarantined, None)
            } else if !can_append(&list, &listed_as) {
                QuarantineDecision::new(
                    test,
                    QuarantineOutcome::Refused,
                    Some(format!(
                        "its name cannot be written as a line of {}",
                        flaky_list::PATH
                    )),
                )
            } else if plan.quarantined() >= options.max_tests {
                QuarantineDecision::new(
                    test,
                    QuarantineOutcome::Postponed,
                    Some(format!("a run adds at most {} tests", options.max_tests)),
                )
            } else if options.mode == Mode::List {
                QuarantineDecision::new(test, QuarantineOutcome::Listed, None)
            } else {
                skip(test, &note, &mut edited)
            };
            if decision.is_new() {
                let skipped = if decision.outcome == QuarantineOutcome::Skipped {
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

    /// `applied` says that the edits were made in the working tree.
    pub fn into_summary(
        self,
        applied: bool,
        pull_request: Option<Publication>,
    ) -> QuarantineSummary {
        QuarantineSummary {
            diff: self.edits.iter().map(Edit::diff).collect(),
            applied: applied && !self.edits.is_empty(),
            tests: self.decisions,
            pull_request,
        }
    }
}

impl Edit {
    fn diff(&self) -> String {
        // Not `decode`: a diff applies only if its first line keeps the file's byte-order mark.
        let old = String::from_utf8_lossy(self.before.as_deref().unwrap_or_default());
        let new = String::from_utf8_lossy(&self.after);
        let from = match self.before {
            Some(_) => format!("a/{}", self.path),
            None => "/dev/null".to_owned(),
        };
        similar::TextDiff::from_lines(old.as_ref(), new.as_ref())
            .unified_diff()
            .header(&from, &format!("b/{}", self.path))
            .to_string()
    }
}

pub(crate) fn is_listed(list: &FlakyList, test: &FlakyTest) -> bool {
    list.entry_of(&test.name, test.file.as_deref()).is_some()
}

/// Whether a line of UTF-8 that starts with `name` would be read back as an entry of `list`.
fn can_append(list: &[u8], name: &str) -> bool {
    let is_utf_16 = list.contains(&0) || matches!(list, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]);
    !is_utf_16 && !name.contains(char::is_control) && !name.starts_with('#')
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
fn skip(test: &FlakyTest, note: &str, files: &mut BTreeMap<String, Vec<u8>>) -> QuarantineDecision {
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
            QuarantineDecision {
                file: Some(path),
                ..QuarantineDecision::new(test, QuarantineOutcome::Skipped, None)
            }
        }
        Err(refusal) => {
            QuarantineDecision::new(test, QuarantineOutcome::Refused, Some(refusal.to_string()))
        }
    }
}
