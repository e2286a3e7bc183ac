//! What ScalaTest prints under a failed test: an assertion's message and place, an exception with
//! its trace, or both.

use super::{ABORTED, CANCELED, FAILED, without_label};
use crate::extract::frames::Frame;
use crate::extract::runners::toolkit::MAX_LINES_SEARCHED;
use crate::extract::runners::{RawFailure, java};
use crate::text::{file_name, indentation, regex};

/// The failure whose heading is on line `at`, without its name.
pub(super) fn under(lines: &[&str], at: usize, suite: &str) -> RawFailure {
    let body = body(lines, at);
    // An assertion's exception is named after its message, and only where traces are asked for.
    let trace: Vec<String> = body
        .iter()
        .map(|(_, line)| line.trim_start())
        .filter(|text| *text != "..." && !is_an_assertions_class(text))
        .map(|text| match text.strip_prefix("Cause: ") {
            Some(cause) => format!("Caused by: {cause}"),
            None => text.to_owned(),
        })
        .collect();
    let trace: Vec<&str> = trace.iter().map(String::as_str).collect();
    let mut failure = java::failure_in(&trace, java::qualified(suite, &trace));
    // Only a trace shows the package, and a test must keep its file however it fails.
    let traced = failure.file.take().filter(|_| failure.line.is_some());
    let file = traced.map_or(format!("{suite}.scala"), |path| file_name(&path).to_owned());
    if let Some(place) = trace.iter().find_map(|text| place_in(text)) {
        if place.file == file {
            failure.line = place.line;
        }
        failure.frames.insert(0, place);
    }
    RawFailure {
        file: (!suite.is_empty()).then_some(file),
        span: at..body.last().map_or(at, |(last, _)| *last) + 1,
        ..failure
    }
}

/// The lines of the error, each with its position.
fn body<'a>(lines: &[&'a str], at: usize) -> Vec<(usize, &'a str)> {
    let labelled = without_label(lines[at]);
    let heading = labelled.unwrap_or(lines[at]);
    let is_a_scenario = heading.starts_with(' ') && !heading.trim_start().starts_with("- ");
    let margin = indentation(heading) + if is_a_scenario { 0 } else { 2 };
    // What other tests print can land among labelled lines.
    let below = (at + 1..lines.len()).take_while(|index| !lines[*index].starts_with("[error]"));
    let mut below = below.filter_map(|index| match labelled {
        Some(_) => Some((index, without_label(lines[index])?)),
        None => Some((index, lines[index])),
    });

    let mut body: Vec<(usize, &str)> = Vec::new();
    let mut is_past_the_message = false;
    while let Some((index, line)) = below.next() {
        let text = line.trim_start();
        if is_an_outcome(line) || is_past_the_message && starts_something_else(text) {
            // The scopes of a test that is further in are indented just like the error.
            let scopes = (indentation(line) + 2).saturating_sub(margin) / 2;
            if text.starts_with("- ") {
                body.truncate(body.len().saturating_sub(scopes));
            }
            break;
        }
        if !line.is_empty() && indentation(line) < margin {
            // The later lines of an exception's message are not indented.
            let follows_an_exception = body.last().is_some_and(|(_, it)| names_an_exception(it));
            let Some(more) = lines_before_a_trace(below.clone()).filter(|_| follows_an_exception)
            else {
                break;
            };
            body.push((index, line));
            body.extend(below.by_ref().take(more));
            continue;
        }
        is_past_the_message |= java::is_frame(text) || place_in(text).is_some();
        body.push((index, line));
    }
    while body.pop_if(|(_, line)| line.is_empty()).is_some() {}
    body
}

fn lines_before_a_trace<'a>(below: impl Iterator<Item = (usize, &'a str)>) -> Option<usize> {
    below
        .take(MAX_LINES_SEARCHED)
        .take_while(|(_, line)| !is_an_outcome(line))
        .position(|(_, line)| java::is_frame(line))
}

fn is_an_outcome(line: &str) -> bool {
    [FAILED, ABORTED, CANCELED]
        .iter()
        .any(|mark| line.contains(mark))
}

/// Another test, or a note that the test made.
fn starts_something_else(text: &str) -> bool {
    ["- ", "+ ", "Scenario: "]
        .iter()
        .any(|start| text.starts_with(start))
}

fn names_an_exception(line: &str) -> bool {
    regex!(r"^\s*(?:Cause: )?(?:[a-z]\w*\.)+[A-Z][\w$]*:").is_match(line)
}

fn is_an_assertions_class(text: &str) -> bool {
    text.starts_with("org.scalatest.") && text.ends_with("Exception:")
}

/// The place at the end of `3 did not equal 4 (CartSpec.scala:9)`.
fn place_in(text: &str) -> Option<Frame> {
    let (before, place) = text.strip_suffix(')')?.rsplit_once('(')?;
    let (file, line) = place.split_once(':')?;
    (file.ends_with(".scala") && (before.is_empty() || before.ends_with(' ')))
        .then(|| Frame::at(file, line))
}
