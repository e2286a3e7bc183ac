//! What else is wrong in a step in which tests failed. Tests print compiler output too, so this is
//! stricter.

use std::collections::HashMap;
use std::ops::Range;

use super::crashes::{self, Counting, Crash};
use super::ending::Ending;
use super::signs::Sign;
use super::{build, infrastructure, is_transient};
use crate::extract::log::{Step, StepOutcome};
use crate::extract::patterns::{Diagnostic, Role, SignKind, diagnostics_in, without_prefix};
use crate::extract::{Patterns, Problem, TestFailure};
use crate::text::{first_line, redact, regex};

const LINES_NEAR_THE_END: usize = 20;

/// Build errors and crashes outside the tests' own lines, errors after the runner's summary, and a
/// lost runner or a full disk that ended the step.
pub(in crate::extract) fn beside_failed_tests(
    step: &Step,
    tests: &[TestFailure],
    test_spans: &[Range<usize>],
    signs: &[Sign],
    patterns: &Patterns,
) -> Vec<Problem> {
    let lines = outside_tests(step.lines, test_spans);
    let mut problems = build_errors(step, &lines, patterns);
    // Reading an ending compiles many patterns, and most steps do not need it.
    if ends_near_machine_trouble(&lines, patterns) {
        problems.extend(infrastructure::machine(
            &Ending::of(step, patterns),
            patterns,
        ));
    }
    // After a full disk any program may crash, and a build error has its own wording.
    if problems.is_empty() {
        let mut crashes = crashes_beside(step, &lines, test_spans, signs);
        crashes.retain(|crash| !is_a_tests_error(crash, tests));
        problems = crashes::problems(crashes, patterns);
    }
    problems
}

/// While tests run, the programs under test log errors and go on. After the summary nothing should.
fn crashes_beside(
    step: &Step,
    lines: &[&str],
    test_spans: &[Range<usize>],
    signs: &[Sign],
) -> Vec<Crash> {
    let lines = &lines[..step.own_length()];
    let mut summary_end = lines.len();
    if step.outcome() == StepOutcome::Failed {
        let last_sign = signs
            .iter()
            .rfind(|sign| sign.kind != SignKind::Report && !lines[sign.at].is_empty());
        let ends = test_spans.iter().map(|span| span.end);
        let end = ends.chain(last_sign.map(|sign| sign.at + 1)).max();
        summary_end = summary_end.min(end.unwrap_or(summary_end));
    }
    let mut crashes = crashes::crashes_in(&lines[..summary_end], Counting::Deaths);
    let late = crashes::crashes_in(&lines[summary_end..], Counting::Errors);
    let leaves_things_open = lines[summary_end..]
        .iter()
        .any(|line| line.contains("ResourceWarning: unclosed"));
    for crash in late {
        // A test that fails skips its cleaning up, and pytest then objects to what it left open.
        let is_a_leftover = leaves_things_open
            && regex!(r"^ResourceWarning|PytestUnraisableExceptionWarning")
                .is_match(&crash.message);
        if !is_a_leftover && !passes_on_a_failure(first_line(&crash.message)) {
            crashes.push(crash);
        }
    }
    crashes
}

/// Whether a script or a build tool only says that the command which ran the tests has failed.
fn passes_on_a_failure(error: &str) -> bool {
    let wrapper = regex!(concat!(
        r"(?i)\b(?:tests?|specs?|suites?|targets?|commands?|process|build|tasks?|scripts?|jobs?|recipe|run|execution)\b.*\b(?:fail|return)",
        r"|\bexit(?:ed)?\b|\bfail\w* (?:tests?|specs?|to execute goal)\b|InvocationError|ERR_PNPM|ELIFECYCLE|CalledProcessError",
    ));
    wrapper.is_match(error) && !regex!(r"(?i)\blint|\btype-?check|\bserver\b").is_match(error)
}

/// A runner often prints an error once more, away from its test.
fn is_a_tests_error(crash: &Crash, tests: &[TestFailure]) -> bool {
    let message = redact(&crash.message);
    tests.iter().any(|test| {
        let error = first_line(&test.error);
        test.error.contains(first_line(&message)) || (!error.is_empty() && message.ends_with(error))
    })
}

fn build_errors(step: &Step, lines: &[&str], patterns: &Patterns) -> Vec<Problem> {
    let mut diagnostics = diagnostics_in(lines);
    diagnostics.retain(|found| {
        found.pattern.meaning.beside_tests
            && starts_at_the_margin(found, lines)
            && !is_transient(found, step, patterns)
    });
    drop_unconfirmed(&mut diagnostics, lines);
    let mut errors = build::with_role(&diagnostics, Role::Error);
    if errors.is_empty() {
        errors = build::with_role(&diagnostics, Role::Consequence);
    }
    build::problems(step, &errors)
}

fn ends_near_machine_trouble(lines: &[&str], patterns: &Patterns) -> bool {
    lines
        .iter()
        .rev()
        .take(LINES_NEAR_THE_END)
        .any(|line| infrastructure::machine_symptom(line, patterns).is_some())
}

/// `lines`, with those that a test printed or that describe its failure left blank.
pub(super) fn outside_tests<'a>(lines: &[&'a str], test_spans: &[Range<usize>]) -> Vec<&'a str> {
    let mut is_captured = false;
    let mut outside = lines.to_vec();
    for line in &mut outside {
        is_captured = starts_captured_output(line) || (is_captured && !ends_captured_output(line));
        if is_captured {
            *line = "";
        }
    }
    let mut spans = test_spans.to_vec();
    spans.sort_by_key(|span| span.start);
    let mut blank_until = 0;
    for span in spans {
        let end = span.end.min(outside.len());
        outside
            .get_mut(span.start.max(blank_until)..end)
            .unwrap_or_default()
            .fill("");
        blank_until = blank_until.max(end);
    }
    outside
}

fn starts_captured_output(line: &str) -> bool {
    (line.starts_with("---")
        && [" Captured ", " stdout ----", " STDOUT: ", " STDERR: "]
            .iter()
            .any(|text| line.contains(text)))
        || ["=== RUN ", "stdout | ", "stderr | "]
            .iter()
            .any(|text| line.starts_with(text))
}

fn ends_captured_output(line: &str) -> bool {
    let starts = [
        "=====",
        "failures:",
        "test result:",
        "Summary [",
        "--- PASS",
        "--- FAIL",
        "FAIL",
        "ok  \t",
        "Test Files ",
    ];
    starts
        .iter()
        .any(|text| line.trim_start().starts_with(text))
        || line.starts_with("The runner has received")
}

/// Runners indent what their tests log.
fn starts_at_the_margin(diagnostic: &Diagnostic, lines: &[&str]) -> bool {
    !without_prefix(lines[diagnostic.heading.unwrap_or(diagnostic.at)]).starts_with([' ', '\t'])
}

/// Some patterns count only if the step also holds a text that confirms them.
fn drop_unconfirmed(diagnostics: &mut Vec<Diagnostic>, lines: &[&str]) {
    let mut confirmed = HashMap::new();
    diagnostics.retain(|found| {
        let Some(text) = found.pattern.meaning.confirmed_by.as_deref() else {
            return true;
        };
        *confirmed
            .entry(text)
            .or_insert_with(|| lines.iter().any(|line| line.contains(text)))
    });
}
