//! The report of one spec, or of a node such as `BeforeSuite`, between two rules.

use std::ops::Range;

use crate::extract::frames::Frame;
use crate::extract::runners::RawFailure;
use crate::extract::runners::go_test::{Line, trace};
use crate::extract::runners::toolkit::{ErrorText, Message};
use crate::text::regex;

const STACK_HEADING: &str = "Full Stack Trace";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Verdict {
    Failed,
    /// Ginkgo 1 does not say whether another attempt follows.
    AttemptFailed,
    Flaked,
}

pub(super) struct Report {
    pub verdict: Verdict,
    /// Where the spec is declared, which tells equal names apart.
    pub declared: String,
    pub failure: RawFailure,
}

pub(super) fn read(lines: &[&str], range: Range<usize>) -> Option<Report> {
    let block = lines.get(range.clone())?;
    let (at, verdict) = block
        .iter()
        .enumerate()
        .find_map(|(at, line)| Some((at, verdict(line)?)))?;
    // With `-v`, a spec that passes is named only before it runs.
    let (heading, body) = match Heading::read(&block[at + 1..]) {
        Some(found) => found,
        None if verdict == Verdict::Flaked => Heading::read(block)?,
        None => return None,
    };
    let error = match verdict {
        Verdict::AttemptFailed => Some(version_1_error(body)),
        // With `-vv`, and for an earlier attempt, the error is only in the timeline.
        _ => version_2_error(after_captured_output(body)).or_else(|| version_2_error(block)),
    };
    let (message, frames) = error.unwrap_or_default();
    let failed_at = frames
        .iter()
        .find(|frame| frame.file == heading.declared.file);
    let start = range.start + at;
    let before_summary = block[at + 1..].split(|line| is_summary(line)).next()?;
    Some(Report {
        verdict,
        declared: format!("{}:{:?}", heading.declared.file, heading.declared.line),
        failure: RawFailure {
            name: heading.name,
            line: failed_at.unwrap_or(&heading.declared).line,
            file: Some(heading.declared.file),
            message,
            frames,
            span: start..start + 1 + before_summary.len(),
            ..RawFailure::default()
        },
    })
}

fn is_summary(line: &str) -> bool {
    line.starts_with("Summarizing ")
}

fn verdict(line: &str) -> Option<Verdict> {
    if !line.contains(" seconds]") {
        return None;
    }
    let version_1 = regex!(
        r"(?:•(?: Failure|! Panic|\.\.\. Timeout)[\w ()]*|^(?:Failure|Panic|Timeout)) \[[\d.]+ seconds\]$"
    );
    if line.contains("[FLAKEY TEST") {
        Some(Verdict::Flaked)
    } else if regex!(r"^(?:•+!?|\[.*\]) \[(?:FAILED|PANICKED|TIMEDOUT|INTERRUPTED|ABORTED)!?\]")
        .is_match(line)
    {
        Some(Verdict::Failed)
    } else {
        version_1.is_match(line).then_some(Verdict::AttemptFailed)
    }
}

pub(super) fn is_suite_node(name: &str) -> bool {
    regex!(r"^\[(?:\w*(?:Before|After)Suite|DeferCleanup \(Suite\))\]").is_match(name)
}

struct Heading {
    name: String,
    declared: Frame,
}

impl Heading {
    /// Reads names and their places, on one line or one for each container, and returns the lines
    /// after them.
    fn read<'a, 'b>(lines: &'b [&'a str]) -> Option<(Self, &'b [&'a str])> {
        let (mut names, mut declared, mut rest) = (Vec::new(), None, lines);
        while let [name, next, later @ ..] = rest
            && !name.is_empty()
            && let Some(found) = place(next)
        {
            names.push(name.trim());
            (declared, rest) = (Some(found), later);
            // When a hook fails, its place comes first, and then the spec's.
            if let [next, later @ ..] = rest
                && let Some(found) = place(next)
            {
                (declared, rest) = (Some(found), later);
            }
        }
        let node = regex!(concat!(
            r"(?:^TOP-LEVEL |^\[Top Level\] )?\[(?:It|Measurement|(?:Just|Report)?(?:Before|After)(?:Each|All)",
            r"|DeferCleanup(?: \((?:Each|All)\))?)\]",
        ));
        let text = names.join(" ");
        // Ginkgo 1 prints `[BeforeSuite] BeforeSuite`.
        let text = regex!(r"^(\[\w+Suite\]) \w+Suite$").replace(&text, "$1");
        let name = node
            .replace_all(&text, "")
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ");
        Some((
            Self {
                name,
                declared: declared?,
            },
            rest,
        ))
    }
}

/// `/shop/cart_test.go:12`, perhaps after its node's type and before a time.
fn place(line: &str) -> Option<Frame> {
    let found = regex!(r"^\s*(?:In \[.*\] at: |\[[\w ()]+\] )?(\S+\.go):(\d+)(?: @ .*)?$")
        .captures(line)?;
    Some(Frame::at(&found[1], &found[2]))
}

fn after_captured_output<'a, 'b>(body: &'b [&'a str]) -> &'b [&'a str] {
    let is_end =
        |line: &&str| regex!(r"^\s*<< (?:Timeline|Captured|End |Report Entries)").is_match(line);
    body.rsplit(is_end).next().unwrap_or_default()
}

/// The message, and then its place.
fn version_1_error(body: &[&str]) -> (ErrorText, Vec<Frame>) {
    let end = body
        .iter()
        .position(|line| place(line).is_some())
        .unwrap_or(body.len());
    (message(body[..end].iter().copied()), frames(&body[end..]))
}

/// The message, `In [It] at: place`, and then what a panic was raised with.
fn version_2_error(body: &[&str]) -> Option<(ErrorText, Vec<Frame>)> {
    let end = body
        .iter()
        .position(|line| line.trim_start().starts_with("In [") && place(line).is_some())?;
    let state = regex!(r"^\s*\[(?:FAILED|PANICKED|TIMEDOUT|INTERRUPTED|ABORTED)\] ?");
    let start = body[..end]
        .iter()
        .rposition(|line| state.is_match(line))
        .unwrap_or(0);
    let texts = body[start..end]
        .iter()
        .map(|line| state.find(line).map_or(*line, |state| &line[state.end()..]));
    let texts = texts.filter(|text| !text.starts_with("Failure recorded during attempt "));
    let has_panicked = body[start..end]
        .iter()
        .any(|line| line.ends_with("Test Panicked"));
    let value = body[end + 1..]
        .iter()
        .copied()
        .take_while(|line| has_panicked && line.trim() != STACK_HEADING);
    Some((message(texts.chain(value)), frames(&body[end..])))
}

fn message<'a>(lines: impl Iterator<Item = &'a str>) -> ErrorText {
    lines
        .map(str::trim)
        .filter(|line| !line.is_empty())
        .collect::<Message>()
        .text()
}

/// The place on the first line, or for a panic, whose place is in Go's runtime, the stack below it.
fn frames(lines: &[&str]) -> Vec<Frame> {
    let Some(place) = lines.first().and_then(|line| place(line)) else {
        return Vec::new();
    };
    if !place.file.contains("/src/runtime/") {
        return vec![place];
    }
    trace::frames(
        &lines
            .iter()
            .enumerate()
            .map(|(index, text)| Line { index, text })
            .collect::<Vec<_>>(),
    )
}
