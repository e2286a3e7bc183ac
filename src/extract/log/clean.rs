//! Strips what CI and terminals add to a line: timestamps, byte-order marks, colour codes and control characters.

use std::ops::Range;

use super::labels::Labels;
use crate::text::regex;

/// Longer lines are minified code or data. Their start is enough.
const MAX_LINE_BYTES: usize = 4096;

/// What the Actions runner put before a line.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::extract) enum Marker {
    None,
    Group,
    EndGroup,
    Error,
    Warning,
}

const MARKERS: &[(&str, Marker)] = &[
    ("##[group]", Marker::Group),
    ("##[endgroup]", Marker::EndGroup),
    ("##[error]", Marker::Error),
    ("##[warning]", Marker::Warning),
    ("##[notice]", Marker::None),
];

/// Clean lines, in one buffer.
#[derive(Default)]
pub(in crate::extract) struct CleanText {
    text: String,
    spans: Vec<Range<usize>>,
    markers: Vec<Marker>,
}

impl CleanText {
    pub fn new(bytes: &[u8]) -> Self {
        let mut clean = Self { text: String::with_capacity(bytes.len()), ..Self::default() };
        let raw = std::str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Into::into);
        let mut labels = Labels::of(&raw);
        for line in raw.lines() {
            let line = labels.as_mut().map_or(line, |labels| labels.strip(line));
            // A bare CR redraws a progress bar or ends a line of an old Mac file. Both read well as a new line.
            line.trim_end_matches('\r').split('\r').for_each(|part| clean.push(part));
        }
        clean
    }

    fn push(&mut self, raw: &str) {
        let raw = without_timestamp(raw.trim_start_matches('\u{feff}'));
        let start = self.text.len();
        if raw
            .bytes()
            .fold(false, |found, byte| found | (byte < b' ' && byte != b'\t') | (byte == b'^') | (byte == 0xEF))
        {
            let plain = regex!(
                r"(?:\x1b|\^\[)\[[0-9;:?]*[A-Za-z]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)|\x1b\([A-Z]|[\x00-\x08\x0b-\x1f\x{feff}]"
            );
            self.text.extend(plain.split(raw));
        } else {
            self.text.push_str(raw);
        }
        let line = &self.text[start..];
        let end = start + line[..line.floor_char_boundary(MAX_LINE_BYTES)].trim_end().len();
        self.text.truncate(end);
        let line = &self.text[start..];
        let (prefix, marker) =
            MARKERS.iter().find(|(prefix, _)| line.starts_with(prefix)).unwrap_or(&("", Marker::None));
        self.spans.push(start + prefix.len()..end);
        self.markers.push(*marker);
    }

    /// Each line without its marker, and the markers.
    pub fn lines(&self) -> (Vec<&str>, &[Marker]) {
        (self.spans.iter().map(|span| &self.text[span.clone()]).collect(), &self.markers)
    }
}

/// Later lines of a multi-line message have no timestamp.
fn without_timestamp(line: &str) -> &str {
    let bytes = line.as_bytes();
    if bytes.len() < 20 || bytes[4] != b'-' || bytes[10] != b'T' || bytes[13] != b':' || !bytes[0].is_ascii_digit() {
        return line;
    }
    match bytes[19..].iter().position(|byte| !matches!(byte, b'.' | b'0'..=b'9')).map(|offset| 19 + offset) {
        Some(zone) if bytes[zone] == b'Z' => line[zone + 1..].strip_prefix(' ').unwrap_or(&line[zone + 1..]),
        _ => line,
    }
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
        assert_eq!(lines, ["  red", "no stamp bold", "1%", "2%", "boom \u{fffd}"]);
        assert_eq!(markers[4], Marker::Error);
    }
}
