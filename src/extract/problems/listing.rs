//! A formatter that fails with no more than a list of files, a diff, or nothing at all.

use super::build::{MAX_PROBLEMS, fingerprint};
use super::ending::{Ending, kind_of};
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
    let id = runs(step, CommandKind::StaticCheck).filter(|_| !ending.was_cancelled())?;
    let is_output = |line: &&str| !line.is_empty() && !matches!(kind_of(line), LineKind::Exit | LineKind::Epilogue);
    let output: Vec<&str> = step.lines.iter().copied().filter(is_output).collect();
    if output.is_empty() && step.script().len() == 1 {
        let problem = problem(ProblemKind::Build, Some(id), &format!("`{}` failed", step.script()[0]));
        return Some(Diagnosis::new(vec![problem], ending.shown()));
    }
    let is_a_diff = output.iter().any(|line| line.starts_with("@@ "));
    let is_in_the_diff =
        |line: &str| is_a_diff && regex!(r"^(?:[-+ \\]|@@ |diff |index |(?:new|deleted) file)").is_match(line);
    let file_in = if is_a_diff { changed_file } else { listed_file };
    let others = output.iter().filter(|line| !is_in_the_diff(line) && listed_file(line).is_none());
    let files = output.iter().filter_map(|line| file_in(line)).take(MAX_PROBLEMS).map(repository_path);
    let problems: Vec<_> = files
        .map(|file| Problem {
            fingerprint: fingerprint(Some(&file), MESSAGE, 0),
            file: Some(file),
            ..problem(ProblemKind::Build, Some(id), MESSAGE)
        })
        .collect();
    (!problems.is_empty() && others.count() <= OTHER_LINES_ALLOWED).then(|| Diagnosis::new(problems, output))
}

fn listed_file(line: &str) -> Option<&str> {
    let line = line.trim();
    regex!(r"^[\w@./\\\[\]()-]*\w\.[A-Za-z]\w{0,9}$").is_match(line).then_some(line)
}

fn changed_file(line: &str) -> Option<&str> {
    Some(regex!(r"^\+\+\+ (?:b/|new/)?([^\s:]+)").captures(line)?.get(1)?.as_str())
}
