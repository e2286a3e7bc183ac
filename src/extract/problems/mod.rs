//! Errors that are not tests: what a compiler, a linter, an installer or the machine said.
//!
//! A build error counts wherever it is in a step, so that no later trouble can hide it. Everything
//! else is judged by the step's `ending`, so that trouble which the step recovered from excuses
//! nothing.
//!
//! For a step in which no test failed, [`diagnose`] asks in turn for an error of the `build`, for
//! trouble with the `infrastructure`, and for a check's `listing` of files. A step that none of
//! them explains is `unexplained`: it may be a `gate` for other jobs, the `aftermath` of an earlier
//! step, or the output of an `unknown_runner`. Where tests did fail, `mixed_step` finds what else
//! went wrong. `gate` and `aftermath` read a step's script with `shell`. On both paths, `crashes`
//! finds programs that died along the way, and `traces` the files that they name.
//!
//! Last, `account` checks what was read against the `signs` of failure in the step and its failed
//! `tasks`, and against the `closing` lines after the tests. What is left over is unaccounted for.

mod account;
mod aftermath;
mod build;
mod closing;
mod crashes;
mod ending;
mod gate;
mod infrastructure;
mod listing;
mod mixed_step;
mod shell;
mod signs;
mod tasks;
mod traces;
mod unexplained;
mod unknown_runner;

pub(super) use account::{Read, unaccounted};
use crashes::Counting;
use ending::Ending;
pub(super) use mixed_step::beside_failed_tests;
pub(super) use signs::{Sign, signs_in};

use std::ops::Range;

use super::excerpt::excerpt;
use super::log::{OMISSION, Step, middle_to_drop};
use super::patterns::{COMMANDS, CommandKind, Diagnostic, Role, diagnostics_in};
use super::{Fingerprint, Patterns, Problem, ProblemKind, identity};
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
    /// The fingerprint of one of the problems takes in every sign of failure in the step.
    pub covers_every_sign: bool,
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

/// Cuts the middle out of a long text, since a chain of causes ends with the one that matters.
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

/// What went wrong in a step in which no test failed. A step that is known to have failed always
/// has a problem.
pub(super) fn diagnose(
    step: &Step,
    is_marked_failed: bool,
    signs: &[Sign],
    patterns: &Patterns,
) -> Diagnosis {
    let ending = Ending::of(step, patterns);
    let has_failed = is_marked_failed || ending.says_failure();
    let mut diagnostics = diagnostics_in(step.lines);
    diagnostics.retain(|found| {
        (has_failed || !found.pattern.meaning.fallback) && !is_transient(found, step, patterns)
    });
    let explained = build::named_errors(step, &diagnostics)
        .or_else(|| infrastructure::trouble(step, &ending, patterns))
        .or_else(|| build::consequence(step, &diagnostics, &ending));
    if let Some(diagnosis) = explained {
        return diagnosis;
    }
    if has_failed && let Some(diagnosis) = listing::of_a_static_check(step, &ending) {
        return diagnosis;
    }
    if has_failed || (step.header.is_empty() && ending.counts_failed_tests()) {
        return unexplained::diagnose(step, &ending, signs, patterns);
    }
    Diagnosis::default()
}

/// Whether a log without the Actions runner's marks says that its job passed.
pub(super) fn says_success(step: &Step) -> bool {
    ending::says_success(step.lines)
}

/// The lines of each crash, which the next part of a long step must see again.
pub(super) fn crash_spans(lines: &[&str]) -> Vec<Range<usize>> {
    let crashes = crashes::crashes_in(lines, Counting::Deaths);
    crashes.into_iter().map(|crash| crash.lines).collect()
}

/// The fingerprint of a whole `message`, of which a problem's `error` may show only a part.
/// `None` if some of it was not read.
fn fingerprint(owner: &str, message: &str) -> Option<Fingerprint> {
    if message.contains(OMISSION) {
        return None;
    }
    identity::fingerprint(owner, &redact(message.trim()), std::iter::empty())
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

/// A problem with no place, symptom or fingerprint yet.
fn problem(kind: ProblemKind, pattern: Option<&str>, error: &str) -> Problem {
    let error = abridged(&redact(error.trim()), MAX_ERROR_BYTES);
    Problem {
        kind,
        pattern: pattern.map(str::to_owned),
        error,
        file: None,
        line: None,
        trace_files: Vec::new(),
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
