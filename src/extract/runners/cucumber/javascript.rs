//! cucumber-js. Every format ends with numbered entries, which changed their layout in version 13.
//! Newer versions of Cucumber for the JVM print that layout too.

use std::collections::HashSet;
use std::ops::Range;

use super::totals::{Dialect, Totals};
use super::{Errors, Place, Run, exactly, jvm, placed, sections, sum_of, with_line};
use crate::extract::runners::javascript::{PrintedError, frame};
use crate::extract::runners::toolkit::{
    CheckedTest, ErrorText, all_errors, as_assertion, command, glob_literal,
};
use crate::extract::runners::{RawFailure, Runner, RunnerOutput, java};
use crate::text::{indentation, regex};

pub(super) const RUNNER: Runner = Runner {
    name: "cucumber",
    markers: &[
        ") Scenario: ",
        "Failed scenarios:",
        "(executing steps: ",
        " executing your code)",
        HOOK_ERROR,
    ],
    wraps: &[],
    parse,
    reproduce,
};

const HOOK_ERROR: &str = " hook errored, process exiting";

fn reproduce(test: &CheckedTest) -> Option<Vec<String>> {
    let file = test.file()?;
    let filter = format!("--name={}", exactly(test.name()));
    let is_on_the_jvm = file.contains("src/test/resources/");
    let place = with_line(&glob_literal(file), test.line());
    (!is_on_the_jvm).then(|| command(&["npx", "cucumber-js", &place, &filter]))
}

fn parse(lines: &[&str]) -> RunnerOutput {
    let output = sum_of(lines, Dialect::JavaScript, |run| read(lines, run));
    let is_on_the_jvm = |line: &&str| line.contains(" # classpath:") || line.contains(" # file:");
    if !output.failed.is_empty() && lines.iter().any(is_on_the_jvm) {
        return jvm::without_what_the_host_reports(output, lines);
    }
    output
}

/// The list that an entry is in.
#[derive(Clone, Copy, PartialEq)]
enum List {
    None,
    /// Before version 13.
    Marked,
    Failed,
    Unwritten,
    Hooks,
}

fn list(line: &str) -> Option<List> {
    match line {
        "Failures:" | "Warnings:" => Some(List::Marked),
        "Failed scenarios:" | "Ambiguous scenarios:" => Some(List::Failed),
        "Undefined scenarios:" | "Pending scenarios:" => Some(List::Unwritten),
        "Failed hooks:" => Some(List::Hooks),
        _ => None,
    }
}

struct Entry<'a> {
    name: &'a str,
    place: Place<'a>,
    span: Range<usize>,
    errors: Vec<RawFailure>,
    was_retried: bool,
    is_unwritten: bool,
}

fn read(lines: &[&str], run: &Run) -> RunnerOutput {
    let mut output = RunnerOutput::default();
    let mut entries = Vec::new();
    let mut current = List::None;
    let mut lists_start = run.lines.end;
    let mut at = run.lines.start;
    while at < run.lines.end {
        let line = lines[at];
        if let Some(list) = list(line) {
            (current, lists_start) = (list, lists_start.min(at));
        } else if current == List::Hooks {
            output.counted += usize::from(regex!(r"^ {1,2}\d+\) ").is_match(line));
        } else if let Some(entry) = entry(&lines[..run.lines.end], at, current) {
            at = entry.span.end;
            entries.push(entry);
            continue;
        }
        output.unfinished |= line.contains(HOOK_ERROR);
        at += 1;
    }
    let (mut tries, mut last): (Vec<_>, Vec<_>) =
        entries.into_iter().partition(|entry| entry.was_retried);
    if tries.is_empty() {
        tries = tries_in_sections(lines, run.lines.start..lists_start);
    }
    if run.totals.is_some_and(|totals| !totals.has_failures()) {
        last.retain(|entry| !entry.is_unwritten);
    }
    name_scenarios(&mut output, last, tries, run.totals);
    output
}

fn name_scenarios(
    output: &mut RunnerOutput,
    last: Vec<Entry>,
    tries: Vec<Entry>,
    totals: Option<Totals>,
) {
    let mut errors = Errors::default();
    for entry in last.iter().chain(&tries) {
        errors.add(entry.place, entry.errors.iter().cloned());
    }
    let mut named = HashSet::new();
    for entry in &last {
        if named.insert(entry.place) {
            output.failed.push(RawFailure {
                span: entry.span.clone(),
                ..errors.take(entry.place, entry.name, 0)
            });
        }
    }
    // A failure that was not named could be any of those that were tried again.
    let all_are_named = totals.is_some_and(|totals| {
        totals.dialect == Dialect::JavaScript && totals.counted() <= output.failed.len()
    });
    for entry in &tries {
        if all_are_named && named.insert(entry.place) {
            output.retried.push(RawFailure {
                span: entry.span.clone(),
                ..errors.take(entry.place, entry.name, 0)
            });
        }
    }
}

fn entry<'a>(lines: &[&'a str], at: usize, list: List) -> Option<Entry<'a>> {
    let shape = match list {
        List::Marked => regex!(r"^\d+\) Scenario: ?(.*?)(?: \(attempt \d+(, retried)?\))?$"),
        List::Failed | List::Unwritten => regex!(r"^\d+\) (.*?)(?:, after \d+ attempts)?$"),
        List::None | List::Hooks => return None,
    };
    let (title, place) = placed(lines[at])?;
    let title = shape.captures(title)?;
    let is_inside = |line: &&&str| line.is_empty() || indentation(line) > 2;
    let end = at + 1 + lines[at + 1..].iter().take_while(is_inside).count();
    let mut errors = Vec::new();
    let mut is_unwritten = true;
    for (step, details) in steps(&lines[at + 1..end]) {
        if list == List::Unwritten || step.starts_with("? ") {
            errors.push(unwritten(step));
        } else if list == List::Failed || step.starts_with(['✖', '×']) {
            errors.push(error_in(details));
            is_unwritten = false;
        }
    }
    Some(Entry {
        name: title.get(1)?.as_str(),
        place,
        span: at..end,
        errors,
        was_retried: title.get(2).is_some(),
        is_unwritten,
    })
}

/// Since version 13, only the `pretty` format shows the tries that were repeated.
fn tries_in_sections<'a>(lines: &[&'a str], run: Range<usize>) -> Vec<Entry<'a>> {
    let tries = sections(lines, run, 4).into_iter().map(|section| {
        let body = &lines[section.span.start + 1..section.span.end];
        let failed = steps(body).filter(|(step, _)| step.starts_with("✘ "));
        Entry {
            name: section.name,
            place: section.place,
            span: section.span,
            errors: failed.map(|(_, details)| error_in(details)).collect(),
            was_retried: true,
            is_unwritten: false,
        }
    });
    tries.filter(|entry| !entry.errors.is_empty()).collect()
}

/// Each step, and the lines that are indented under it.
fn steps<'a, 'b>(body: &'b [&'a str]) -> impl Iterator<Item = (&'a str, &'b [&'a str])> {
    let first = body.iter().find(|line| !line.is_empty());
    let depth = first.map_or(0, |line| indentation(line));
    body.chunk_by(move |_, next| next.is_empty() || indentation(next) > depth)
        .filter_map(|step| step.split_first())
        .map(|(step, details)| (step.trim_start(), details))
}

fn unwritten(step: &str) -> RawFailure {
    let step = step.trim_start_matches("? ");
    let step = step.rsplit_once(" # ").map_or(step, |(text, _)| text);
    RawFailure {
        message: as_assertion(format!("Step is not implemented: {step}").into()),
        ..RawFailure::default()
    }
}

fn error_in(details: &[&str]) -> RawFailure {
    let details = without_argument(details);
    if details.iter().any(|line| java::is_frame(line)) {
        return jvm::error_in(details);
    }
    // Attachments follow the trace since version 13.
    let trace_end = details
        .windows(2)
        .position(|pair| frame(pair[0]).is_some() && pair[1].is_empty());
    let details = &details[..trace_end.map_or(details.len(), |at| at + 1)];
    let errors: Vec<_> = possible_errors(details)
        .into_iter()
        .map(|lines| PrintedError::read(lines.iter().copied(), frame))
        .collect();
    let messages: Vec<ErrorText> = errors.iter().map(|error| error.message.clone()).collect();
    RawFailure {
        message: all_errors(&messages),
        frames: errors.into_iter().flat_map(|error| error.frames).collect(),
        ..RawFailure::default()
    }
}

/// What follows a step's table or doc string.
fn without_argument<'a, 'b>(details: &'b [&'a str]) -> &'b [&'a str] {
    let is_a_fence = |line: &&str| line.trim_start().starts_with("\"\"\"");
    let length = match details.split_first() {
        Some((first, rest)) if is_a_fence(first) => {
            rest.iter().position(is_a_fence).map_or(0, |at| at + 2)
        }
        _ => {
            let is_a_row = |line: &&&str| line.trim_start().starts_with('|');
            details.iter().take_while(is_a_row).count()
        }
    };
    &details[length..]
}

/// Before version 13, attachments come before the error and nothing marks their end. So each line
/// that starts like an error may be its first.
fn possible_errors<'a, 'b>(details: &'b [&'a str]) -> Vec<&'b [&'a str]> {
    let is_attachment = |line: &&str| line.trim_start().starts_with("Attachment (");
    let Some(last) = details.iter().rposition(is_attachment) else {
        return vec![details];
    };
    let starts_an_error = |line: &str| regex!(r"^\s*[\w.]*(?:Error|Exception)\b").is_match(line);
    let rest = &details[last + 1..];
    rest.chunk_by(|_, next| !starts_an_error(next)).collect()
}
