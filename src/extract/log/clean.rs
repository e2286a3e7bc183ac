//! Strips what CI and terminals add to a line: timestamps, byte-order marks, colour codes and
//! control characters.

use std::ops::Range;

use super::labels::Labels;
use super::{mojibake, streams};
use crate::text::{decode_piece, regex};

/// What the Actions runner put before a line.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::extract) enum Marker {
    None,
    Group,
    EndGroup,
    Error,
    Warning,
    /// Azure Pipelines starts and ends a step with it.
    Section,
}

/// What cleaning removed from a line, where another CI system gives it a meaning.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::extract) enum Hint {
    None,
    /// Buildkite's grey `$`.
    Prompt,
    /// The line ended in CRLF.
    CarriageReturn,
}

#[derive(Clone, Copy)]
pub(in crate::extract) struct CleanLine<'a> {
    pub text: &'a str,
    pub marker: Marker,
    pub hint: Hint,
}

pub(super) const GREY_PROMPT: &str = "\x1b[90m$\x1b[0m ";

const MARKERS: &[(&str, Marker)] = &[
    ("##[group]", Marker::Group),
    ("##[endgroup]", Marker::EndGroup),
    ("##[error]", Marker::Error),
    ("##[warning]", Marker::Warning),
    ("##[section]", Marker::Section),
    ("##[notice]", Marker::None),
];

/// Clean lines, in one buffer.
#[derive(Default)]
pub(in crate::extract) struct CleanText {
    text: String,
    spans: Vec<Range<usize>>,
    markers: Vec<Marker>,
    hints: Vec<Hint>,
}

impl CleanText {
    pub fn new(bytes: &[u8]) -> Self {
        let mut clean = Self {
            text: String::with_capacity(bytes.len()),
            ..Self::default()
        };
        let raw = decode_piece(bytes);
        let raw = mojibake::repair(&raw);
        let mut labels = Labels::of(&raw);
        for line in raw.split_inclusive('\n') {
            let (line, hint) = match line.strip_suffix("\r\n") {
                Some(line) => (line, Hint::CarriageReturn),
                None => (line.strip_suffix('\n').unwrap_or(line), Hint::None),
            };
            let line = labels.as_mut().map_or(line, |labels| labels.strip(line));
            // A bare CR redraws a progress bar or ends a line of an old Mac file. Both read well as
            // a new line.
            for part in line.trim_end_matches('\r').split('\r') {
                clean.push(part, hint);
            }
        }
        clean
    }

    fn push(&mut self, raw: &str, hint: Hint) {
        let raw = without_timestamp(raw.trim_start_matches('\u{feff}'));
        let start = self.text.len();
        if may_hold_control_codes(raw) {
            self.text.extend(between_control_codes(raw));
        } else {
            self.text.push_str(raw);
        }

        let line = &self.text[start..];
        let length = if is_a_fold(line) {
            0
        } else {
            line.trim_end().len()
        };
        let end = start + length;
        self.text.truncate(end);
        let line = &self.text[start..];
        let (prefix, marker) = MARKERS
            .iter()
            .find(|(prefix, _)| line.starts_with(prefix))
            .unwrap_or(&("", Marker::None));
        self.spans.push(start + prefix.len()..end);
        self.markers.push(*marker);
        let is_prompted = line.starts_with("$ ") && raw.contains(GREY_PROMPT);
        self.hints
            .push(if is_prompted { Hint::Prompt } else { hint });
    }

    /// Adds a line that is clean already.
    pub fn add(&mut self, line: &str, marker: Marker) {
        let start = self.text.len();
        self.text.push_str(line);
        self.spans.push(start..self.text.len());
        self.markers.push(marker);
        self.hints.push(Hint::None);
    }

    /// The lines in their own order, with the prefixes of other tools.
    pub fn as_printed(&self) -> impl Iterator<Item = CleanLine<'_>> {
        let marks = self.markers.iter().zip(&self.hints);
        self.spans
            .iter()
            .zip(marks)
            .map(|(span, (&marker, &hint))| CleanLine {
                text: &self.text[span.clone()],
                marker,
                hint,
            })
    }

    /// Each line without its marker or another tool's prefix, and the markers.
    pub fn lines(&self) -> (Vec<&str>, Vec<Marker>) {
        let texts = self.spans.iter().map(|span| &self.text[span.clone()]);
        let mut lines: Vec<_> = texts.zip(self.markers.iter().copied()).collect();
        streams::separate(&mut lines);
        lines.into_iter().unzip()
    }
}

/// A quick test for control characters, `^[` and byte-order marks, which start with 0xEF. It has no
/// early exit, so that the compiler can vectorise it.
fn may_hold_control_codes(line: &str) -> bool {
    line.bytes().fold(false, |found, byte| {
        found | (byte < b' ' && byte != b'\t') | (byte == b'^') | (byte == 0xEF)
    })
}

/// Jenkins hides its notes as invisible text that starts with `ha:`.
fn between_control_codes(line: &str) -> impl Iterator<Item = &str> {
    let codes = regex!(
        r"\x1b\[8mha:[^\x1b]*|(?:\x1b|\^\[)\[[0-9;:?]*[A-Za-z]|\x1b[\]_][^\x07\x1b]*(?:\x07|\x1b\\)|\x1b\([A-Z]|[\x00-\x08\x0b-\x1f\x{feff}]"
    );
    codes.split(line)
}

/// What to replace with an ellipsis so that `line` fits in `limit` bytes. Its end stays, since the
/// cause is often there.
pub(in crate::extract) fn middle_to_drop(line: &str, limit: usize) -> Option<Range<usize>> {
    if line.len() <= limit {
        return None;
    }
    let end = line.ceil_char_boundary(line.len() - limit / 3);
    // The end starts with a whole word, since half a credential would not be recognised and masked.
    let end = line[end..]
        .find(' ')
        .map_or(line.len(), |space| end + space);
    let room_for_the_start = (limit - (line.len() - end)).saturating_sub('…'.len_utf8());
    Some(line.floor_char_boundary(room_for_the_start)..end)
}

/// GitLab's and Travis's section markers, which a terminal would have overwritten.
fn is_a_fold(line: &str) -> bool {
    [
        "section_start:",
        "section_end:",
        "travis_fold:",
        "travis_time:",
    ]
    .iter()
    .any(|fold| line.starts_with(fold))
        && !line.contains(' ')
}

/// Later lines of a multi-line message have no timestamp. Jenkins and Buildkite put theirs in
/// brackets.
fn without_timestamp(line: &str) -> &str {
    let rest = match line.strip_prefix('[') {
        Some(inner) => after_timestamp(inner).and_then(|rest| rest.strip_prefix(']')),
        None => after_timestamp(line),
    };
    let Some(rest) = rest else { return line };
    match rest.as_bytes() {
        // GitLab adds the number of the stream, and whether it is output or errors.
        [b' ', b'0', b'0'..=b'9', b'O' | b'E', b' ' | b'+', ..] => &rest[5..],
        [b' ', ..] => &rest[1..],
        _ => rest,
    }
}

/// What follows `2026-01-02T03:04:05.1234567Z`. Every line comes here, so there is no regex.
fn after_timestamp(line: &str) -> Option<&str> {
    let bytes = line.as_bytes();
    if bytes.len() < 20
        || bytes[4] != b'-'
        || bytes[10] != b'T'
        || bytes[13] != b':'
        || !bytes[0].is_ascii_digit()
    {
        return None;
    }
    let zone = 19
        + bytes[19..]
            .iter()
            .position(|byte| !matches!(byte, b'.' | b'0'..=b'9'))?;
    (bytes[zone] == b'Z').then(|| &line[zone + 1..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decoration_is_stripped_and_indentation_kept() {
        let raw = b"\xef\xbb\xbf2026-01-02T03:04:05.1234567Z   \x1b[31mred\x1b[0m\r\nno stamp ^[[1mbold\n1%\r2%\n\
                    2026-01-02T03:04:05.1234567Z ##[error]b\0o\0om \xff\n";
        let clean = CleanText::new(raw);
        let (lines, markers) = clean.lines();
        assert_eq!(
            lines,
            ["  red", "no stamp bold", "1%", "2%", "boom \u{fffd}"]
        );
        assert_eq!(markers[4], Marker::Error);
    }

    #[test]
    fn the_timestamps_and_folds_of_other_services_are_stripped() {
        let raw = b"[2026-01-02T03:04:05.123Z]  a\n2026-01-02T03:04:05.123456Z 01E  b\n\x1b_bk;t=1767323045000\x07 c\n\
                    section_start:1767323045:script\r\x1b[0K d\ntravis_fold:end:install\n";
        assert_eq!(
            CleanText::new(raw).lines().0,
            [" a", " b", " c", "", " d", ""]
        );
    }

    #[test]
    fn a_long_line_stays_whole() {
        let line = format!("rustc {}(signal: 9, SIGKILL)", "--cfg é ".repeat(1000));
        assert_eq!(CleanText::new(line.as_bytes()).lines().0, [line]);
    }
}
