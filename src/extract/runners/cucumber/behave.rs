//! behave. A closing list names the scenarios, and only the `pretty` format ties errors to them.

use std::ops::Range;

use super::totals::Dialect;
use super::{Errors, Place, Run, sections, sum_of};
use crate::extract::runners::python::{self, Chain};
use crate::extract::runners::toolkit::{CheckedTest, as_assertion, command};
use crate::extract::runners::{RawFailure, Runner, RunnerOutput};
use crate::text::{indentation, regex};

pub(super) const RUNNER: Runner = Runner {
    name: "behave",
    markers: &[
        "Failing scenarios:",
        "Errored scenarios:",
        " scenarios passed, ",
        " scenario passed, ",
    ],
    wraps: &[],
    parse: |lines| sum_of(lines, Dialect::Behave, |run| read(lines, run)),
    reproduce,
};

fn reproduce(test: &CheckedTest) -> Option<Vec<String>> {
    // The title of an outline's row ends in a space.
    let filter = format!("--name=^{} ?$", ::regex::escape(test.name()));
    Some(command(&["behave", test.file()?, &filter]))
}

fn read(lines: &[&str], run: &Run) -> RunnerOutput {
    let is_a_list = |line: &str| matches!(line, "Failing scenarios:" | "Errored scenarios:");
    let mut output = RunnerOutput::default();
    let Some(lists) = run.lines.clone().find(|at| is_a_list(lines[*at])) else {
        return output;
    };
    let mut errors = Errors::default();
    for section in sections(lines, run.lines.start..lists, 4) {
        errors.add(section.place, errors_in(lines, section.span));
    }
    for (at, line) in (lists..).zip(&lines[lists..run.lines.end]) {
        let Some(entry) = line.strip_prefix("  ") else {
            continue;
        };
        let (place, name) = entry.split_once("  ").unwrap_or((entry, ""));
        if let Some(place) = Place::parse(place) {
            output.failed.push(errors.take(place, name, at));
        }
    }
    output
}

fn errors_in(lines: &[&str], section: Range<usize>) -> Vec<RawFailure> {
    let mut errors = Vec::new();
    let mut at = section.start;
    while at < section.end && !is_captured_output(lines[at]) {
        let depth = indentation(lines[at]);
        let first = &lines[at][depth..];
        let is_assertion = regex!(r"^(?:ASSERT FAILED|Assertion Failed)\b").is_match(first);
        let is_of_a_hook = first.starts_with("HOOK-ERROR");
        if !is_assertion && !is_of_a_hook && !python::starts_traceback(first) {
            at += 1;
            continue;
        }
        let rest = lines[at + 1..section.end]
            .iter()
            .take_while(|line| !is_of_a_hook && !is_captured_output(line))
            .take_while(|line| line.is_empty() || indentation(line) >= depth.max(1))
            .map(|line| line.get(depth..).unwrap_or_default());
        let text: Vec<_> = std::iter::once(first).chain(rest).collect();
        let chain = Chain::read(&text, python::exception);
        let message = chain.message();
        errors.push(RawFailure {
            message: if is_assertion {
                as_assertion(message)
            } else {
                message
            },
            frames: chain.frames(),
            span: at.saturating_sub(1)..at + text.len(),
            ..RawFailure::default()
        });
        at += text.len();
    }
    errors
}

fn is_captured_output(line: &str) -> bool {
    let line = line.trim_start();
    line.starts_with("CAPTURED ") || line.starts_with("Captured ")
}
