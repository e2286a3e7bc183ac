//! What else is wrong in a step in which tests failed. Tests print compiler output too, so this is
//! stricter.

use std::collections::HashMap;
use std::ops::Range;

use super::ending::Ending;
use super::{build, infrastructure, is_transient};
use crate::extract::log::Step;
use crate::extract::patterns::{Diagnostic, Role, diagnostics_in, without_prefix};
use crate::extract::{Patterns, Problem};

const LINES_NEAR_THE_END: usize = 20;

/// Build errors outside the tests' own lines, and a lost runner or a full disk that ended the step.
pub(in crate::extract) fn beside_failed_tests(
    step: &Step,
    test_spans: &[Range<usize>],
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
    problems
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
fn outside_tests<'a>(lines: &[&'a str], test_spans: &[Range<usize>]) -> Vec<&'a str> {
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
