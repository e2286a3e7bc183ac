//! What a failure says without YAML: comments, as from Perl and Bats, or indented lines, as from
//! Mocha.

use std::ops::Range;

use super::stream::is_of_the_protocol;
use crate::extract::frames::Frame;
use crate::extract::runners::RawFailure;
use crate::extract::runners::javascript::{self, PrintedError};
use crate::extract::runners::toolkit::{MAX_FRAMES, Message};
use crate::text::{indentation, regex};

/// The failure of the result on line `at`.
pub(super) fn failure_under(name: &str, lines: &[&str], at: usize) -> RawFailure {
    let comments = comments_at(&lines[at + 1..]);
    let span = at..at + 1 + comments.len();
    match comments.first() {
        Some(first) if is_perls_failure(first) => perl(name, &comments, span),
        Some(first)
            if first.starts_with("(in test file ") || first.starts_with("(from function ") =>
        {
            bats(name, &comments, span)
        }
        Some(_) => with_no_symptom(&comments).into_failure(name, None, span),
        None => indented(name, lines, at),
    }
}

/// The text of the comments at the start of `lines`, up to the totals or the next failure.
pub(super) fn comments_at<'a>(lines: &[&'a str]) -> Vec<&'a str> {
    let ends_them = regex!(concat!(
        r"^(?:(?:tests|pass|fail|skip|todo) +\d+$|failed \d+ (?:of|among) |time=|Looks like you",
        r"|bats warning: |Subtest|Tests were run but no plan|Failed \(TODO\) test)",
    ));
    let mut comments = Vec::new();
    for line in lines {
        let Some(text) = line.trim_start().strip_prefix('#') else {
            break;
        };
        let text = text.trim_start();
        if ends_them.is_match(text) || (!comments.is_empty() && is_perls_failure(text)) {
            break;
        }
        comments.push(text);
    }
    comments
}

pub(super) fn is_perls_failure(comment: &str) -> bool {
    comment == "Failed test"
        || comment.starts_with("Failed test '")
        || comment.starts_with("Failed test at ")
}

/// A comment may be a compared value, or anything that the test printed.
fn with_no_symptom(comments: &[&str]) -> PrintedError {
    let mut error = PrintedError {
        message: comments.iter().copied().collect::<Message>().text(),
        frames: Vec::new(),
    };
    error.rule_out_symptoms();
    error
}

/// `Failed test 'adds'`, `at t/cart.t line 3.`, and what was compared.
pub(super) fn perl(name: &str, comments: &[&str], span: Range<usize>) -> RawFailure {
    let place_in = |text: &str| {
        let found = regex!(r"^(?:Failed test )?at (.+) line (\d+)\.$").captures(text)?;
        Some(Frame::at(&found[1], &found[2]))
    };
    let place = comments.iter().find_map(|text| place_in(text));
    let mut own: Vec<&str> = (comments.iter().copied())
        .filter(|text| place_in(text).is_none())
        .collect();
    if own.is_empty() {
        own.push("Failed test");
    }
    let file = place.as_ref().map(|place| place.file.clone());
    let mut error = with_no_symptom(&own);
    error.frames.extend(place);
    error.into_failure(name, file.as_deref(), span)
}

/// A trace in brackets, the command that failed, and all that the test printed.
fn bats(name: &str, comments: &[&str], span: Range<usize>) -> RawFailure {
    let frame = regex!(r"^\(?(?:from function `(.+)' )?in (?:test )?file (.+), line (\d+)[,)]$");
    let trace: Vec<_> = comments
        .iter()
        .map_while(|text| frame.captures(text))
        .collect();
    let rest = &comments[trace.len()..];
    let (command, printed) = rest.split_at(rest.len().min(1));
    let mut error = with_no_symptom(command);
    // Most commands only check a status, so it is the output that tells two failures apart.
    let printed: Message = printed.iter().copied().collect();
    error.message.include(&printed.text());
    let frames = trace.iter().map(|found| Frame {
        function: found.get(1).map(|name| name.as_str().to_owned()),
        ..Frame::at(&found[2], &found[3])
    });
    error.frames = frames.take(MAX_FRAMES).collect();
    let file = trace.last().and_then(|found| found.get(2));
    error.into_failure(name, file.map(|file| file.as_str()), span)
}

fn indented(name: &str, lines: &[&str], at: usize) -> RawFailure {
    let depth = indentation(lines[at]);
    let details: Vec<&str> = (lines[at + 1..].iter().copied())
        .take_while(|line| line.is_empty() || indentation(line) > depth)
        .take_while(|line| !is_of_the_protocol(line))
        .collect();
    let span = at..at + 1 + details.len();
    let has_a_trace = details.iter().any(|line| javascript::is_frame(line));
    let mut error = PrintedError::read_in_any_runtime(details, javascript::frame);
    if !has_a_trace {
        error.rule_out_symptoms();
    }
    error.into_failure(name, None, span)
}
