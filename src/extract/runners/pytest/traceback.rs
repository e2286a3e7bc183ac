//! One failure's traceback, in any `--tb` style.

use crate::extract::frames::Frame;
use crate::extract::runners::python::{self, Chain, Exception};
use crate::extract::runners::toolkit::ErrorText;
use crate::text::{indentation, regex};

pub(in crate::extract) fn read<'a>(lines: &[&'a str]) -> Chain<'a> {
    Chain::read(lines, |part| {
        let mut exception = if part.iter().any(|line| is_marked(line)) {
            marked(part)
        } else if let Some(start) = part.iter().position(|line| python::starts_traceback(line)) {
            native(part, start)
        } else {
            plain(part)
        };
        set_verbosity_aside(&mut exception);
        exception
    })
}

/// pytest leaves out the type of an assertion's error, unless its text has a quote or the style is
/// `native`.
pub(in crate::extract) fn with_type(message: ErrorText) -> ErrorText {
    if message.starts_with("assert ") {
        message.reworded(|text| format!("AssertionError: {text}"))
    } else {
        message
    }
}

fn is_marked(line: &str) -> bool {
    line == "E" || line.starts_with("E   ")
}

/// The styles `long` and `short`, where `E` marks the error's lines.
fn marked<'a>(lines: &[&'a str]) -> Exception<'a> {
    let offset = lines.iter().position(|line| is_marked(line)).unwrap_or(0);
    let text: Vec<&str> = lines
        .iter()
        .filter(|line| is_marked(line))
        .map(|line| &line[1..])
        .collect();

    let margin = text
        .iter()
        .filter(|line| !line.is_empty())
        .map(|line| indentation(line))
        .min()
        .unwrap_or(0);
    let text: Vec<&str> = text.iter().filter_map(|line| line.get(margin..)).collect();
    // A syntax error, or an error from another process, has frames of its own among these lines.
    let inner = python::exception(&text);
    Exception {
        message: inner.message,
        unshown: Vec::new(),
        frames: frames(lines).into_iter().chain(inner.frames).collect(),
        offset,
    }
}

fn native<'a>(lines: &[&'a str], start: usize) -> Exception<'a> {
    let end = lines
        .iter()
        .rposition(|line| line.ends_with(": UnexpectedException"))
        .filter(|end| *end > start);
    let mut exception = python::exception(&lines[start..end.unwrap_or(lines.len())]);
    exception.offset += start;
    exception
        .frames
        .splice(..0, end.and_then(|end| location(lines[end])));
    exception
}

/// A doctest's expected and actual output, or a report that is only text.
fn plain<'a>(lines: &[&'a str]) -> Exception<'a> {
    let is_doctest = lines.iter().any(|line| line.ends_with(": DocTestFailure"));
    let offset = lines
        .iter()
        .position(|line| is_doctest && regex!("^(?:Expected|Differences)").is_match(line));
    let offset = offset.unwrap_or(0);
    let is_message = |line: &&str| {
        let is_worker = line.starts_with("[gw") && line.contains(" -- Python ");
        !line.is_empty() && !is_worker && location(line).is_none()
    };
    Exception {
        message: lines[offset..].iter().copied().filter(is_message).collect(),
        unshown: Vec::new(),
        frames: frames(lines),
        offset,
    }
}

/// The short style names each function beside its place. The long one prints its source, and then
/// the place.
fn frames(lines: &[&str]) -> Vec<Frame> {
    let mut frames = Vec::new();
    let mut defined = None;
    for line in lines.iter().filter(|line| !is_marked(line)) {
        if let Some(mut frame) = location(line) {
            let function = defined.take().map(str::to_owned);
            frame.function = frame.function.or(function);
            frames.push(frame);
        } else if line.starts_with("_ _ ") {
            defined = None;
        } else if defined.is_none() {
            let code = line
                .trim_start_matches(['>', ' '])
                .trim_start_matches("async ");
            defined = code
                .strip_prefix("def ")
                .and_then(|rest| rest.split(['(', '[']).next());
        }
    }
    frames
}

/// `shop/cart.py:3: in price`, `shop/cart.py:3: KeyError` or `shop/cart.py:3:`
fn location(line: &str) -> Option<Frame> {
    if line.starts_with([' ', '>']) || !line.contains(':') || line.contains(" = ") {
        return None;
    }
    let found = regex!(r"^((?:[A-Za-z]:)?[^:]+\.\w+|<[^>]+>):(\d+)(?:: in (\S+)|: \w+|:)?$")
        .captures(line)?;
    let function = found.get(3).map(|name| name.as_str().to_owned());
    Some(Frame {
        function,
        file: found[1].to_owned(),
        line: found[2].parse().ok(),
    })
}

/// The place and the error in `/shop/cart.py:5: ValueError: no price`, which is a whole failure
/// under `--tb=line`.
pub(super) fn one_line(line: &str) -> Option<(Frame, &str)> {
    let found = regex!(r"^((?:[A-Za-z]:)?[^:\s]+\.py):(\d+): (.+)$").captures(line)?;
    Some((Frame::at(&found[1], &found[2]), found.get(3)?.as_str()))
}

/// What `-v` and the `CI` variable add to a comparison is not shown. The hints that are printed
/// without them are dropped.
fn set_verbosity_aside(exception: &mut Exception) {
    let is_hint = |line: &str| {
        ["Use -v", "Omitting ", "...Full output truncated"]
            .iter()
            .any(|hint| line.trim_start().starts_with(hint))
    };
    let message = &mut exception.message;
    message.retain(|line| !is_hint(line));
    if let Some(diff) = message
        .iter()
        .position(|line| line.trim_start().starts_with("Full diff:"))
    {
        exception.unshown = message.split_off(diff);
    }
}
