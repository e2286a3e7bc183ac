//! A private key. An excerpt can start after its `BEGIN` line and end before its `END` line, so its
//! body is also known by its shape: whole lines of random base64.

use std::ops::Range;

use super::Spans;
use super::value::{Mix, is_random};
use crate::text::regex;

/// PEM's lines are 64 wide, OpenSSH's 70 and MIME's 76. A diff's `+` is base64 too.
const WIDTHS: std::ops::RangeInclusive<usize> = 64..=77;
/// Of a line that ends in an ellipsis.
const SHORTEST_CUT_LINE: usize = 32;

pub(super) fn find(text: &str, spans: &mut Spans) {
    let has_a_marker = text.contains("PRIVATE KEY");
    if has_a_marker {
        let whole = regex!(concat!(
            r"-{4,5} ?BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)? ?-{4,5}(?s:.*?)",
            r"(?:-{4,5} ?END [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)? ?-{4,5}|\z)",
        ));
        spans.extend(whole.find_iter(text).map(|key| key.range()));
    }
    let mut runs = text.as_bytes().split(|byte| !is_base64(*byte));
    let may_have_a_body = runs.any(|run| {
        run.len() >= SHORTEST_CUT_LINE && std::str::from_utf8(run).is_ok_and(is_random_base64)
    });
    if has_a_marker || may_have_a_body {
        find_on_one_line(text, spans);
        find_bodies(&lines_of(text), spans);
    }
}

/// The starts of RSA, EC, Ed25519 and OpenSSH keys, and of a key's whole file in base64.
fn find_on_one_line(text: &str, spans: &mut Spans) {
    let starts = regex!(concat!(
        r"\b(?:MII[\w+/]{3}IBA|MI[GH][\w+/]AgE[AB]|MHcCAQEE|MC4CAQAwBQYDK2V|b3BlbnNzaC1rZXktdjE",
        r"|LS0tLS1CRUdJTiB(?:QUklWQVRF|SU0EgUFJJVkFURS|FQyBQUklWQVRF|PUEVOU1NIIFBSSVZBVEUg))[\w+/]{16,}=*",
    ));
    spans.extend(starts.find_iter(text).map(|key| key.range()));
}

/// A line, by the word that it ends with.
struct Line<'a> {
    /// What stands before that word, such as a logger's name.
    margin: &'a str,
    word: &'a str,
    span: Range<usize>,
}

/// A key that is printed as a string has `\n` between its lines, and one that a shell echoed has spaces.
fn lines_of(text: &str) -> Vec<Line<'_>> {
    let ends = regex!(r"\r?\n|(?:\\+r)?\\+n|([A-Za-z0-9+/]{64}) ");
    let mut lines = Vec::new();
    let mut start = 0;
    for found in ends.captures_iter(text) {
        let whole = found.get_match();
        let end = found.get(1).map_or(whole.start(), |word| word.end());
        lines.push(Line::of(text, start..end));
        start = whole.end();
    }
    lines.push(Line::of(text, start..text.len()));
    // A string that is printed over several lines ends each with both `\n` and a line break.
    lines.retain(|line| !line.word.is_empty() || line.letters().next().is_some());
    lines
}

fn find_bodies(lines: &[Line], spans: &mut Spans) {
    let mut done = 0;
    for (at, line) in lines.iter().enumerate() {
        let follows_its_like =
            || at > 0 && lines[at - 1].is_whole() && line.lines_up(&lines[at - 1]);
        let is_of_a_body = line.is_whole() && (line.stands_alone() || follows_its_like());
        if at < done || !(is_of_a_body || line.is_the_end()) {
            continue;
        }
        let mut first = at;
        while first > done && lines[first - 1].goes_with(&lines[first]) {
            first -= 1;
        }
        let mut last = at;
        while !lines[last].is_the_end() && continues(lines, last) {
            last += 1;
        }
        done = last + 1;
        let is_public = first > 0 && lines[first - 1].begins_something_public();
        if !is_public && !lines[first].is_the_end() {
            spans.push(lines[first].span.start..lines[last].span.end);
        }
    }
}

/// Whether the line after the one `at` belongs to the same key.
fn continues(lines: &[Line], at: usize) -> bool {
    match &lines[at..] {
        [_, next, ..] if next.is_the_end() => true,
        [_, next, end, ..] if end.is_the_end() && next.goes_with(end) => true,
        [line, next, ..] => next.goes_with(line),
        _ => false,
    }
}

impl<'a> Line<'a> {
    fn of(text: &'a str, span: Range<usize>) -> Self {
        let line = &text[span.clone()];
        let end_marker = regex!(r"-*END [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-*");
        let word = match end_marker.find(line) {
            Some(marker) => marker.range(),
            None => last_word(line),
        };
        Self {
            margin: &line[..word.start],
            span: span.start + word.start..span.start + word.end,
            word: &line[word],
        }
    }

    fn is_the_end(&self) -> bool {
        self.word.contains("PRIVATE KEY")
    }

    fn begins_something_public(&self) -> bool {
        self.margin.contains("BEGIN CERTIFICATE") || self.margin.contains("PUBLIC KEY")
    }

    /// A line from the middle of a body. `sha384-…` is as wide, and is a hash.
    fn is_whole(&self) -> bool {
        let is_cut = self.word.contains("...") || self.word.contains('…');
        let is_wide_enough =
            WIDTHS.contains(&self.word.len()) || (is_cut && self.word.len() >= SHORTEST_CUT_LINE);
        is_wide_enough && !self.margin.ends_with("384-") && is_random_base64(self.word)
    }

    /// pytest starts the lines of an error with `E`.
    fn stands_alone(&self) -> bool {
        self.letters().all(|letter| letter == 'E')
    }

    fn lines_up(&self, other: &Self) -> bool {
        self.letters().eq(other.letters()) || (self.stands_alone() && other.stands_alone())
    }

    fn letters(&self) -> impl Iterator<Item = char> {
        self.margin.chars().filter(|c| c.is_alphabetic())
    }

    /// Whether it is more of the key that `neighbour` is part of. A body's last line can be short.
    fn goes_with(&self, neighbour: &Self) -> bool {
        let may_be_the_last = neighbour.is_the_end() && !self.word.is_empty();
        let is_data = may_be_the_last || self.word.ends_with('=') || is_random(self.word);
        let is_long = self.word.len() >= SHORTEST_CUT_LINE && is_random_base64(self.word);
        !self.is_the_end() && (is_long || (is_data && self.lines_up(neighbour)))
    }
}

/// The base64 at the end of `line`, before what closes a string. An ellipsis may have cut it.
fn last_word(line: &str) -> Range<usize> {
    let line = line.strip_suffix(" +").unwrap_or(line);
    let line = line.trim_end_matches([' ', '"', '\'', ',', ';', ')', '\\']);
    let unpadded = line.trim_end_matches('=');
    let margin = unpadded
        .trim_end_matches(|c| matches!(c, '.' | '…') || u8::try_from(c).is_ok_and(is_base64));
    margin.len()..line.len()
}

fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/')
}

/// A hash in hex has letters of one case, and a path or a name is made of words.
fn is_random_base64(word: &str) -> bool {
    let mix = Mix::of(word);
    let length = mix.capitals + mix.small + mix.digits;
    let has_both_cases = mix.capitals * 8 >= length && mix.small * 8 >= length;
    has_both_cases && (mix.pieces * 3 > length || mix.capitals * 3 >= length)
}
