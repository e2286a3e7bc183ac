//! Errors that are not tests: what a compiler, a linter, an installer or the machine said.
//!
//! A build error counts wherever it is in a step, so that no later trouble can hide it. Everything
//! else is judged by the step's `ending`, so that trouble which the step recovered from excuses
//! nothing.
//!
//! For a step in which no test failed, [`diagnose`] asks in turn for an error of the `build`, for
//! trouble with the `infrastructure`, such as a failed `transfer` or an unreachable `index`, and for
//! a check's `listing` of files. A step that none of them explains is `unexplained`: it may be a
//! `failed_build` with no diagnostic, a `gate` for other jobs, the `aftermath` of an earlier step, or
//! the output of an `unknown_runner`. Where tests did fail, `mixed_step` finds what else went wrong.
//! On both paths, `crashes` finds programs that died along the way, and `traces` the files that they name.
//! `commands` and `shell` say what a step ran, `servers` whom it asked, and `shown` picks its excerpt.
//!
//! Last, `account` checks what was read against the `signs` of failure in the step and its failed
//! `tasks`, and against the `closing` lines after the tests. What is left over is unaccounted for,
//! and `blockers` puts its lines before those of the tests.

mod account;
mod aftermath;
mod blockers;
mod build;
mod closing;
mod commands;
mod crashes;
mod ending;
mod failed_build;
mod gate;
mod gravity;
mod index;
mod infrastructure;
mod listing;
mod mixed_step;
mod servers;
mod shell;
mod shown;
mod signs;
mod tasks;
mod traces;
mod transfer;
mod unexplained;
mod unknown_runner;

pub(super) use account::{Read, cut_list, unaccounted};
pub(super) use blockers::lines_that_block;
use commands::runs;
use crashes::Counting;
use ending::Ending;
pub(super) use gravity::{Gravity, gravity};
pub(super) use mixed_step::beside_failed_tests;
pub(super) use signs::{Sign, signs_in};

use std::ops::Range;

use super::excerpt::{abridged, excerpt};
use super::log::{OMISSION, Step};
use super::patterns::{Diagnostic, Role, diagnostics_in};
use super::{Fingerprint, Patterns, Problem, ProblemKind, identity};
use crate::text::{first_line, redact};

const MAX_ERROR_BYTES: usize = 1_000;
/// The `pattern` of a problem that stands for failed tests which no parser could name.
pub(super) const UNNAMED_TESTS: &str = "unnamed-tests";
/// The `pattern` of an unknown error in a step that only builds. It is a failed build, but may be a
/// flaky one, so it is judged like any other error.
pub(super) const BUILD_COMMAND: &str = "build-command";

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
        Self {
            problems,
            excerpt: excerpt(shown),
            ..Self::default()
        }
    }

    /// Adds a problem from further up in the step, and shows its first line.
    fn add(&mut self, problem: Problem) {
        let line = first_line(&problem.error);
        if !self.excerpt.contains(line) {
            self.excerpt = excerpt(std::iter::once(line).chain(self.excerpt.lines()));
        }
        self.problems.push(problem);
    }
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
    if index::of_a_font(&ending, patterns).is_some() {
        diagnostics.retain(|found| !step.lines[found.at].ends_with("Failed to compile."));
    }
    // A tool that has crashed goes on to say that the build failed, and may give a place.
    let may_have_crashed = has_failed || !diagnostics.is_empty();
    let tool_crash = may_have_crashed
        .then(|| failed_build::first_crash(step.lines))
        .flatten();
    if tool_crash.is_some() {
        diagnostics.retain(|found| {
            found.role() == Role::Error && !failed_build::is_a_crash(step.lines[found.at])
        });
    }
    let explained = build::named_errors(step, &diagnostics)
        .or_else(|| infrastructure::trouble(step, &ending, signs, patterns))
        .or_else(|| build::consequence(step, &diagnostics, &ending));
    if let Some(mut diagnosis) = explained {
        // A lack of memory or disk makes tools crash. A download that fails later does not.
        let is_a_download =
            |its: &Problem| its.symptom.as_ref().is_some_and(|its| !its.of_the_machine);
        if let Some(at) = tool_crash
            && diagnosis.problems.iter().any(is_a_download)
        {
            diagnosis.add(problem(ProblemKind::Other, None, step.lines[at]));
        }
        return diagnosis;
    }
    if has_failed
        && tool_crash.is_none()
        && let Some(diagnosis) = listing::of_a_static_check(step, &ending)
    {
        return diagnosis;
    }
    if has_failed || (step.header.is_empty() && ending.counts_failed_tests()) {
        return unexplained::diagnose(step, &ending, signs, tool_crash, patterns);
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
    Problem {
        kind,
        pattern: pattern.map(str::to_owned),
        error: tidied(error),
        file: None,
        line: None,
        trace_files: Vec::new(),
        symptom: None,
        fingerprint: None,
    }
}

/// `error` as a problem holds it: masked, and cut to size.
fn tidied(error: &str) -> String {
    abridged(&redact(error.trim()), MAX_ERROR_BYTES)
}

#[cfg(test)]
mod tests;
