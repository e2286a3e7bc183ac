//! Turns the errors that Jest or Vitest printed into failing tests.
//!
//! Both print a test's name once for each of its errors, so one test with two errors looks just
//! like two tests with one name. Only their totals tell the two apart.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::rc::Rc;

use super::javascript::PrintedError;
use super::toolkit::{ErrorText, FailureKey, MAX_ERRORS_OF_A_TEST};
use super::{RawFailure, RunnerOutput};

use crate::text::regex;

/// Many tests can share one long error. Past this many, the totals still count them.
const MAX_ENTRIES: usize = 6_000;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(in crate::extract) enum Subject {
    Test(String),
    /// A group whose own hook failed.
    Suite(String),
    File,
}

/// One run of one test file. A workspace can run a file once for each of its projects.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::extract) struct FileRun<'a> {
    pub run: usize,
    pub project: &'a str,
    pub path: &'a str,
}

/// One error, under the name that it was printed with.
pub(in crate::extract) struct Entry<'a> {
    pub file: FileRun<'a>,
    pub subject: Subject,
    pub error: Rc<PrintedError>,
    pub span: Range<usize>,
    /// The folder that its run was in, where the log says.
    pub folder: Option<&'a str>,
}

/// The failures that the runner counted, over all the runs of a step, since parallel runs mix their
/// lines.
#[derive(Default)]
pub(super) struct Totals {
    pub tests: usize,
    pub files: usize,
    /// Unhandled errors and missed coverage thresholds, which fail a run and belong to no test.
    pub outside_tests: usize,
    ran: Option<usize>,
    has_stopped_early: bool,
}

impl Totals {
    pub fn add_files(&mut self, counts: &str) {
        add_failed(&mut self.files, counts);
        self.has_stopped_early |= falls_short(counts);
    }

    pub fn add_tests(&mut self, counts: &str) {
        add_failed(&mut self.tests, counts);
        self.has_stopped_early |= falls_short(counts);
        let ran = sum_of(counts, |outcome| matches!(outcome, "failed" | "passed"));
        self.ran = Some(self.ran.unwrap_or(0).saturating_add(ran));
    }
}

fn sum_of(counts: &str, is_wanted: fn(&str) -> bool) -> usize {
    let wanted = regex!(r"(\d+) ([a-z]+)")
        .captures_iter(counts)
        .filter(|found| is_wanted(&found[2]));
    wanted
        .filter_map(|found| found[1].parse().ok())
        .fold(0, usize::saturating_add)
}

/// Whether the outcomes are fewer than was planned, as in `1 failed, 1 of 5 total` and
/// `1 failed (5)` after a bail.
fn falls_short(counts: &str) -> bool {
    let planned = regex!(r"(\d+)(?: total|\))$")
        .captures(counts)
        .and_then(|found| found[1].parse().ok());
    sum_of(counts, |outcome| !matches!(outcome, "of" | "total")) < planned.unwrap_or(0)
}

/// Adds the number in a line of totals such as `2 failed, 9 passed`.
pub(super) fn add_failed(total: &mut usize, counts: &str) {
    let failed = regex!(r"^\s*(\d+) (?:failed|errors?)\b")
        .captures(counts)
        .and_then(|found| found[1].parse().ok());
    *total = total.saturating_add(failed.unwrap_or(0));
}

pub(super) fn output(entries: &[Entry], totals: &Totals) -> RunnerOutput {
    let entries = entries.get(..MAX_ENTRIES).unwrap_or(entries);
    let files: HashSet<_> = entries.iter().map(|entry| entry.file).collect();
    let unnamed_files = totals.files.saturating_sub(files.len());
    let mut groups = group_by_subject(entries);
    let is_test = |group: &&Vec<&Entry>| {
        group
            .iter()
            .any(|entry| matches!(entry.subject, Subject::Test(_)))
    };
    let mut unnamed_tests = totals
        .tests
        .saturating_sub(groups.iter().filter(is_test).count());
    // A file that was not read explains the missing tests better than shared names do.
    if unnamed_files == 0 {
        groups = groups
            .into_iter()
            .flat_map(|group| split_namesakes(group, &mut unnamed_tests))
            .collect();
    }
    let failed = once_across_runs(&groups);
    let unnamed = unnamed_tests
        .max(unnamed_files)
        .saturating_add(totals.outside_tests);
    let ran = if totals.has_stopped_early {
        None
    } else {
        totals.ran
    };
    RunnerOutput {
        counted: failed.len().saturating_add(unnamed),
        failed,
        ran,
        ..RunnerOutput::default()
    }
}

fn group_by_subject<'e, 'a>(entries: &'e [Entry<'a>]) -> Vec<Vec<&'e Entry<'a>>> {
    let mut groups: Vec<Vec<&Entry>> = Vec::new();
    let mut positions = HashMap::new();
    for entry in entries {
        let position = *positions
            .entry((entry.file, &entry.subject))
            .or_insert(groups.len());
        match groups.get_mut(position) {
            Some(group) => group.push(entry),
            None => groups.push(vec![entry]),
        }
    }
    groups
}

/// Takes a name's later errors for tests of their own, while the totals have tests to spare.
fn split_namesakes<'e, 'a>(
    mut group: Vec<&'e Entry<'a>>,
    spare: &mut usize,
) -> Vec<Vec<&'e Entry<'a>>> {
    let repeats = group
        .iter()
        .skip(1)
        .filter(|entry| matches!(entry.subject, Subject::Test(_)))
        .count()
        .min(*spare);
    *spare -= repeats;
    let namesakes = group.split_off(group.len() - repeats);
    std::iter::once(group)
        .chain(namesakes.into_iter().map(|entry| vec![entry]))
        .collect()
}

/// A script that runs the tests again repeats their failures. Another error under the same name is
/// kept, since it may come from another package.
fn once_across_runs(groups: &[Vec<&Entry>]) -> Vec<RawFailure> {
    let runs: HashSet<_> = groups
        .iter()
        .flatten()
        .map(|entry| entry.file.run)
        .collect();
    let mut first_runs = HashMap::new();
    let mut is_new = |run: usize, failure: &RawFailure| {
        *first_runs.entry(FailureKey::of(failure)).or_insert(run) == run
    };
    let failures = groups
        .iter()
        .filter_map(|group| Some((group.first()?.file.run, failure(group)?)));
    failures
        .filter(|(run, failure)| runs.len() == 1 || is_new(*run, failure))
        .map(|(_, failure)| failure)
        .collect()
}

/// The failure that one test's errors make up.
pub(in crate::extract) fn failure(entries: &[&Entry]) -> Option<RawFailure> {
    // A failed assertion is definite: a timeout in a hook or in another try must not excuse it.
    let is_assertion = |entry: &Entry| {
        ["expect(", "Error: expect(", "AssertionError"]
            .iter()
            .any(|start| entry.error.message.starts_with(start))
    };
    let any_assertion = entries.iter().any(|entry| is_assertion(entry));
    let mut seen = HashSet::new();
    let telling = entries
        .iter()
        .filter(|entry| !any_assertion || is_assertion(entry));
    let distinct: Vec<_> = telling
        .filter(|entry| seen.insert(entry.error.message.as_str()))
        .take(MAX_ERRORS_OF_A_TEST)
        .collect();
    let first = distinct.first()?;
    let mut message = ErrorText::default();
    for entry in &distinct {
        message.append_error(&entry.error.message);
    }
    for entry in entries {
        message.include_error(&entry.error.message);
    }
    let path = first.file.path;
    Some(RawFailure {
        name: match &first.subject {
            Subject::Test(name) | Subject::Suite(name) => name.clone(),
            Subject::File => path.trim_start_matches("./").replace('\\', "/"),
        },
        file: Some(path.to_owned()),
        line: distinct.iter().find_map(|entry| entry.error.line_in(path)),
        scope: None,
        enclosing_test: None,
        parents_with_output: Vec::new(),
        folder: first.folder.map(str::to_owned),
        message,
        frames: distinct
            .iter()
            .flat_map(|entry| entry.error.frames.iter().cloned())
            .collect(),
        span: first.span.clone(),
        failed_to_load: first.subject == Subject::File,
    })
}
