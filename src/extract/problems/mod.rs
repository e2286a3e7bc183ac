//! Errors that are not tests: what a compiler, a linter, an installer or the machine said.
//!
//! A build error counts wherever it is in a step, so that no later trouble can hide it. Everything else is judged by
//! the step's `ending`, so that trouble which the step recovered from excuses nothing.

mod aftermath;
mod beside_tests;
mod build;
mod ending;
mod gate;
mod infrastructure;
mod listing;
mod unknown_runner;

pub(super) use beside_tests::beside_tests;
use ending::Ending;

use super::excerpt::excerpt;
use super::log::{Outcome, Step, middle_to_drop};
use super::patterns::{COMMANDS, CommandKind, Diagnostic, Role, diagnostics_in};
use super::{Patterns, Problem, ProblemKind, identity};
use crate::text::redact;

const MAX_ERROR_BYTES: usize = 1_000;
const MAX_SHOWN_LINE_BYTES: usize = 400;
const MAX_SHOWN_LINES: usize = 100;

/// A step's problems, and the lines that show them.
#[derive(Default)]
pub(super) struct Diagnosis {
    pub problems: Vec<Problem>,
    pub excerpt: String,
    /// The step only passed on the results of other jobs.
    pub mirrors_other_jobs: bool,
    /// The step only reports on, or misses the files of, an earlier step that failed.
    pub only_reports: bool,
}

impl Diagnosis {
    fn new<'a>(problems: Vec<Problem>, shown: impl IntoIterator<Item = &'a str>) -> Self {
        let shown = shown
            .into_iter()
            .filter(|line| !line.is_empty())
            .take(MAX_SHOWN_LINES);
        let shown: Vec<String> = shown
            .map(|line| abridged(line, MAX_SHOWN_LINE_BYTES))
            .collect();
        Self {
            problems,
            excerpt: excerpt(shown.iter().map(String::as_str)),
            ..Self::default()
        }
    }
}

/// A long chain of causes ends with the one that matters, so the middle goes.
fn abridged(text: &str, limit: usize) -> String {
    if text.len() <= limit {
        return text.to_owned();
    }
    let mut text = redact(text).to_string();
    if let Some(middle) = middle_to_drop(&text, limit) {
        text.replace_range(middle, "…");
    }
    text
}

/// Why a step in which no test failed did fail. A step that is known to have failed always has a problem.
pub(super) fn diagnose(step: &Step, patterns: &Patterns) -> Diagnosis {
    let is_marked_failed = step.outcome() == Outcome::Failed;
    if !is_marked_failed && (step.has_ended || step.lines.is_empty()) {
        return Diagnosis::default();
    }
    let ending = Ending::of(step, patterns);
    if !is_marked_failed && ending.says_success() {
        return Diagnosis::default();
    }
    let has_failed = is_marked_failed || ending.says_failure();
    let mut diagnostics = diagnostics_in(step.lines);
    diagnostics.retain(|found| {
        (has_failed || !found.pattern.meaning.fallback) && !is_transient(found, step, patterns)
    });
    let explained = build::named_errors(step, &diagnostics)
        .or_else(|| infrastructure::trouble(step, &ending, patterns))
        .or_else(|| build::consequence(step, &diagnostics, &ending));
    match explained {
        Some(diagnosis) => diagnosis,
        None if has_failed => listing::of_a_static_check(step, &ending)
            .unwrap_or_else(|| unexplained(step, &ending, patterns)),
        None if step.header.is_empty() && ending.counts_failed_tests() => {
            unexplained(step, &ending, patterns)
        }
        None => Diagnosis::default(),
    }
}

/// Whether a line that is shaped like a build error is a failed download or a full disk.
fn is_transient(diagnostic: &Diagnostic, step: &Step, patterns: &Patterns) -> bool {
    if !diagnostic.pattern.meaning.may_be_transient || diagnostic.role() != Role::Error {
        return false;
    }
    let line = step.lines[diagnostic.at];
    let symptom = patterns.symptom_in_download(line);
    symptom.is_some_and(|symptom| {
        symptom.of_the_machine || infrastructure::download_in(line).is_some()
    })
}

fn unexplained(step: &Step, ending: &Ending, patterns: &Patterns) -> Diagnosis {
    let is_the_only_cause = !ending.was_cancelled() && ending.unread_failure().is_none();
    let symptom = ending
        .final_error()
        .filter(|_| is_the_only_cause)
        .and_then(|error| patterns.symptom_in(&error));
    let problems = vec![Problem {
        symptom,
        ..best_guess(step, ending)
    }];
    let failed_tests = Some(unknown_runner::shown(step)).filter(|shown| !shown.is_empty());
    let shown = failed_tests.map_or_else(
        || ending.shown(),
        |tests| with_the_last_error(tests, ending),
    );
    Diagnosis {
        mirrors_other_jobs: gate::mirrors_other_jobs(step),
        only_reports: aftermath::only_reports(step),
        ..Diagnosis::new(problems, shown)
    }
}

fn with_the_last_error<'a>(mut shown: Vec<&'a str>, ending: &Ending<'a>) -> Vec<&'a str> {
    let last_error = ending
        .closing_lines()
        .next()
        .filter(|line| ending.has_an_error() && !shown.contains(line));
    shown.extend(last_error);
    shown
}

/// An error that no pattern describes. The same words from another command are another failure.
fn best_guess(step: &Step, ending: &Ending) -> Problem {
    let command = identity::mask(step.header.first().copied().unwrap_or_default());
    let fingerprint = identity::fingerprint(
        &command,
        &redact(&ending.distinguishing_text()),
        std::iter::empty(),
    );
    Problem {
        fingerprint,
        ..problem(ProblemKind::Other, None, &ending.likeliest_error())
    }
}

/// A problem with no place, symptom or fingerprint yet.
fn problem(kind: ProblemKind, pattern: Option<&str>, error: &str) -> Problem {
    let error = abridged(&redact(error.trim()), MAX_ERROR_BYTES);
    Problem {
        kind,
        pattern: pattern.map(str::to_owned),
        error,
        file: None,
        line: None,
        symptom: None,
        fingerprint: None,
    }
}

/// The id of the pattern by which the step's action or script is of this kind.
fn runs(step: &Step, kind: CommandKind) -> Option<&'static str> {
    let commands = step.header.iter().take(1).chain(step.script());
    let found = commands
        .flat_map(|line| COMMANDS.matching(line))
        .find(|pattern| pattern.meaning.runs == kind);
    found.map(|pattern| pattern.id.as_str())
}

#[cfg(test)]
mod tests;
