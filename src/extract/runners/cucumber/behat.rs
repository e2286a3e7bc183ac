//! Behat 3. `progress` describes each failed step at the end, and `pretty` lists only places there.

use std::collections::HashMap;
use std::ops::Range;

use super::totals::Dialect;
use super::{Errors, Place, Run, exactly, heading, sections, sum_of};
use crate::extract::runners::toolkit::{CheckedTest, Message, as_assertion, command};
use crate::extract::runners::{RawFailure, Runner, RunnerOutput};
use crate::text::{indentation, regex};

pub(super) const RUNNER: Runner = Runner {
    name: "behat",
    markers: &[
        FAILED_STEPS,
        FAILED_SCENARIOS,
        " scenarios (",
        "1 scenario (",
    ],
    wraps: &[],
    parse: |lines| sum_of(lines, Dialect::Behat, |run| read(lines, run)),
    reproduce,
};

const FAILED_STEPS: &str = "--- Failed steps:";
const FAILED_SCENARIOS: &str = "--- Failed scenarios:";

fn reproduce(test: &CheckedTest) -> Option<Vec<String>> {
    // These stand for a row of an outline, which no title picks.
    if test.name().starts_with("| ") || test.name().starts_with("scenario at line ") {
        return None;
    }
    let filter = format!("--name=/{}/", exactly(test.name()).replace('/', r"\/"));
    Some(command(&["vendor/bin/behat", test.file()?, &filter]))
}

fn read(lines: &[&str], run: &Run) -> RunnerOutput {
    let find = |title| run.lines.clone().find(|at| lines[*at] == title);
    let failed = if let Some(list) = find(FAILED_STEPS) {
        failed_steps(lines, list..run.lines.end)
    } else if let Some(list) = find(FAILED_SCENARIOS) {
        failed_scenarios(lines, run.lines.start..list, run.lines.end)
    } else {
        Vec::new()
    };
    RunnerOutput {
        failed,
        ..RunnerOutput::default()
    }
}

fn failed_steps(lines: &[&str], list: Range<usize>) -> Vec<RawFailure> {
    let mut failed = Vec::new();
    for at in list.clone().skip(1) {
        if lines[at].starts_with("--- ") {
            break;
        }
        let number = regex!(r"^\d{3,} ").find(lines[at]);
        let Some((name, place)) = number.and_then(|found| heading(&lines[at][found.end()..]))
        else {
            continue;
        };
        let is_inside = |line: &&&str| line.is_empty() || line.starts_with(' ');
        let end = at + 1 + lines[at + 1..list.end].iter().take_while(is_inside).count();
        let error = error_in(lines, at + 1..end);
        failed.push(place.failure(name, at..end, error.as_slice()));
    }
    failed
}

fn failed_scenarios(lines: &[&str], output: Range<usize>, end: usize) -> Vec<RawFailure> {
    let mut errors = Errors::default();
    let mut names = HashMap::new();
    for section in sections(lines, output.clone(), 2) {
        names.insert(section.place, section.name);
        let steps = section.span.start + 1..section.span.end;
        errors.add(section.place, error_in(lines, steps));
    }
    let entries = (output.end + 1..end).take_while(|at| !lines[*at].starts_with("--- "));
    let failures = entries.filter_map(|at| {
        let place = Place::parse(lines[at].trim_start().split(" (on line ").next()?)?;
        Some(errors.take(place, names.get(&place).unwrap_or(&""), at))
    });
    failures.collect()
}

/// What is indented under the steps, less their arguments and what they printed.
fn error_in(lines: &[&str], steps: Range<usize>) -> Option<RawFailure> {
    let depth = indentation(lines.get(steps.start)?);
    let mut message = Message::default();
    let mut in_doc_string = false;
    for line in &lines[steps.clone()] {
        let text = line.trim_start();
        if text == "\"\"\"" {
            in_doc_string = !in_doc_string;
        } else if !in_doc_string && indentation(line) > depth && !text.starts_with(['|', '│']) {
            message.push(text);
        }
    }
    let last = message.last()?;
    // Mink's assertions quote the text that they looked for.
    let is_assertion = last.contains(r"(Behat\Mink\Exception\");
    let text = message.text();
    Some(RawFailure {
        message: if is_assertion {
            as_assertion(text)
        } else {
            text
        },
        span: steps.start.saturating_sub(1)..steps.end,
        ..RawFailure::default()
    })
}
