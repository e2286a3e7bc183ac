//! Python's exceptions, as the interpreter prints them.

use super::toolkit::{ErrorText, MAX_CAUSE_LINES, MAX_CAUSES, Message};
use crate::extract::frames::Frame;
use crate::text::{indentation, regex};

#[derive(Debug, Default)]
pub(in crate::extract) struct Exception<'a> {
    pub message: Vec<&'a str>,
    /// More of the message, which counts and is not worth showing.
    pub unshown: Vec<&'a str>,
    /// Outermost first, as Python prints them.
    pub frames: Vec<Frame>,
    /// Where the message starts, among the lines that were read.
    pub offset: usize,
}

impl Exception<'_> {
    /// Its whole message, of which at most `lines` are shown.
    fn text(&self, lines: usize) -> ErrorText {
        let whole: Message = self.message.iter().chain(&self.unshown).copied().collect();
        whole.text_showing(&self.message[..self.message.len().min(lines)])
    }
}

/// An exception and those that led to it, in the order in which they were raised.
#[derive(Debug, Default)]
pub(in crate::extract) struct Chain<'a>(Vec<Exception<'a>>);

impl<'a> Chain<'a> {
    /// Splits `lines` where one exception led to another, and reads each part with `read`.
    pub fn read(lines: &[&'a str], read: impl Fn(&[&'a str]) -> Exception<'a>) -> Self {
        let mut start = 0;
        let parts = lines.split(|line| is_link(line)).map(|part| {
            let mut exception = read(part);
            exception.offset += start;
            start += part.len() + 1;
            exception
        });
        Self(parts.collect())
    }

    /// The last exception's message, then its causes, nearest first.
    pub fn message(&self) -> ErrorText {
        let mut exceptions = self
            .0
            .iter()
            .rev()
            .filter(|exception| !exception.message.is_empty());
        let Some(last) = exceptions.next() else {
            return ErrorText::default();
        };
        let mut message = last.text(usize::MAX);
        for (index, cause) in exceptions.enumerate() {
            let cause = cause
                .text(MAX_CAUSE_LINES)
                .reworded(|text| format!("Caused by: {text}"));
            if index < MAX_CAUSES {
                message.append(&cause);
            } else {
                message.include(&cause);
            }
        }
        message
    }

    /// The last exception's frames, innermost first, then those of its causes.
    pub fn frames(&self) -> Vec<Frame> {
        self.0
            .iter()
            .rev()
            .flat_map(|exception| exception.frames.iter().rev().cloned())
            .collect()
    }

    /// Where the last exception's message starts.
    pub fn offset(&self) -> usize {
        self.0.last().map_or(0, |exception| exception.offset)
    }
}

fn is_link(line: &str) -> bool {
    line.starts_with("The above exception was the direct cause")
        || line.starts_with("During handling of the above exception")
}

pub(in crate::extract) fn starts_traceback(line: &str) -> bool {
    line.ends_with("Traceback (most recent call last):")
}

/// `File "shop/cart.py", line 3, in price`
pub(super) fn frame(line: &str) -> Option<Frame> {
    let rest = line.trim_start().strip_prefix("File \"")?;
    let found = regex!(r#"^([^"]+)", line (\d+)(?:,? in (.+))?$"#).captures(rest)?;
    let function = found.get(3).map(|name| name.as_str().to_owned());
    Some(Frame {
        function,
        file: found[1].to_owned(),
        line: found[2].parse().ok(),
    })
}

/// Sorts the lines of one traceback into frames and message, and drops the source code that it
/// quotes.
pub(in crate::extract) fn exception<'a>(lines: &[&'a str]) -> Exception<'a> {
    let is_group = lines
        .iter()
        .any(|line| line.starts_with("  + Exception Group Traceback"));
    let mut exception = Exception::default();
    let mut frame_indent = None;
    for (index, line) in lines.iter().enumerate() {
        let Some(line) = (if is_group {
            without_group_margin(line)
        } else {
            Some(*line)
        }) else {
            continue;
        };
        let indent = indentation(line);
        if let Some(frame) = frame(line) {
            exception.frames.push(frame);
            frame_indent = Some(indent);
        } else if !(line.trim().is_empty()
            || starts_traceback(line)
            || line.starts_with("  [Previous line repeated")
            || frame_indent.is_some_and(|outer| indent > outer))
        {
            frame_indent = None;
            if exception.message.is_empty() {
                exception.offset = index;
            }
            exception.message.push(line);
        }
    }
    exception
}

/// An exception group is drawn in a box, whose rules are no part of any message.
fn without_group_margin(line: &str) -> Option<&str> {
    line.trim_start().strip_prefix("| ")
}
