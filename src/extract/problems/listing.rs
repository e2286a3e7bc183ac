//! A check that no pattern describes, and that fails with a list of places or files, a diff, or
//! nothing at all.

use std::collections::HashMap;

use super::build::{MAX_PROBLEMS, cut_to_size, fingerprint};
use super::ending::{Ending, is_failed_test, kind_of};
use super::{Diagnosis, problem, runs};
use crate::extract::frames::repository_path;
use crate::extract::log::Step;
use crate::extract::patterns::{CommandKind, LineKind};
use crate::extract::{Problem, ProblemKind};
use crate::text::regex;

/// A script may echo a heading or some advice around the list.
const OTHER_LINES_ALLOWED: usize = 4;
const MESSAGE: &str = "The check wants this file changed";

pub(super) fn of_a_static_check(step: &Step, ending: &Ending) -> Option<Diagnosis> {
    if ending.was_cancelled() {
        return None;
    }
    let id = runs(step, CommandKind::StaticCheck)?;
    let output: Vec<&str> = step
        .lines
        .iter()
        .copied()
        .filter(|line| is_output(line))
        .collect();
    if output.is_empty()
        && let [command] = step.script()
    {
        let problem = problem(ProblemKind::Build, Some(id), &format!("`{command}` failed"));
        return Some(Diagnosis::new(vec![problem], ending.shown()));
    }
    let has_failed_tests = output.iter().any(|line| is_failed_test(line));
    if !has_failed_tests && let Some(diagnosis) = places(id, &output) {
        return Some(diagnosis);
    }
    files(id, &output, has_failed_tests)
}

fn is_output(line: &str) -> bool {
    !line.is_empty() && !matches!(kind_of(line), LineKind::Exit | LineKind::Epilogue)
}

/// The files of a diff, or of a plain list, if the check printed little else.
fn files(id: &str, output: &[&str], has_failed_tests: bool) -> Option<Diagnosis> {
    let is_a_diff = output.iter().any(|line| line.starts_with("@@ "));
    // A generator may say anything before the diff of what it changed.
    let mut last_lines = output.iter().rev().take(OTHER_LINES_ALLOWED + 1);
    let ends_in_the_diff = is_a_diff && last_lines.any(|line| is_diff_line(line));
    let other_lines = output
        .iter()
        .filter(|line| !(is_a_diff && is_diff_line(line)) && listed_file(line).is_none());
    let is_all_there_is =
        (ends_in_the_diff && !has_failed_tests) || other_lines.count() <= OTHER_LINES_ALLOWED;
    if !is_all_there_is {
        return None;
    }
    let file_in = if is_a_diff { changed_file } else { listed_file };
    let mut problems: Vec<_> = output
        .iter()
        .filter_map(|line| file_in(line))
        .take(MAX_PROBLEMS + 1)
        .map(|path| file_to_change(id, path))
        .collect();
    cut_to_size(&mut problems);
    if problems.is_empty() {
        return None;
    }
    let start = output
        .iter()
        .position(|line| line.starts_with("diff "))
        .unwrap_or(0);
    Some(Diagnosis::new(problems, output[start..].iter().copied()))
}

fn is_diff_line(line: &str) -> bool {
    regex!(r"^(?:[-+ \\]|@@ |diff |index |(?:new|deleted) file)").is_match(line)
}

fn file_to_change(id: &str, path: &str) -> Problem {
    let file = repository_path(path);
    Problem {
        fingerprint: fingerprint(Some(&file), MESSAGE, 0),
        file: Some(file),
        ..problem(ProblemKind::Build, Some(id), MESSAGE)
    }
}

/// Nearly every linter can print `file:line:column: message`.
fn places(id: &str, output: &[&str]) -> Option<Diagnosis> {
    let place = regex!(r"^\s*((?:[A-Za-z]:)?[\w@./\\-]+\.[A-Za-z]\w*):(\d+)(?::\d+:?|:) +(\S.*)");
    let found: Vec<_> = output
        .iter()
        .filter_map(|line| place.captures(line))
        .take(MAX_PROBLEMS + 1)
        .collect();
    let mut repeats = HashMap::new();
    let mut problems: Vec<Problem> = Vec::new();
    for groups in &found {
        let file = repository_path(&groups[1]);
        let problem = problem(ProblemKind::Build, Some(id), &groups[3]);
        let repeat = repeats
            .entry((file.clone(), groups[3].to_owned()))
            .and_modify(|count| *count += 1)
            .or_insert(0);
        problems.push(Problem {
            fingerprint: fingerprint(Some(&file), &groups[3], *repeat),
            file: Some(file),
            line: groups[2].parse().ok(),
            ..problem
        });
    }
    cut_to_size(&mut problems);
    (!problems.is_empty()).then(|| Diagnosis::new(problems, found.iter().map(|groups| &groups[0])))
}

fn listed_file(line: &str) -> Option<&str> {
    let line = line.trim();
    regex!(r"^[\w@./\\\[\]()-]*\w\.[A-Za-z]\w{0,9}$")
        .is_match(line)
        .then_some(line)
}

fn changed_file(line: &str) -> Option<&str> {
    Some(
        regex!(r"^\+\+\+ (?:b/|new/)?([^\s:]+)")
            .captures(line)?
            .get(1)?
            .as_str(),
    )
}
