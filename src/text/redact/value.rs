//! Where a value ends, and how much it looks like a secret.

use std::ops::Range;

use super::MASK;
use crate::text::regex;

/// A regex for a quote, also as CSV, HTML, JSON and addresses escape it.
pub(super) const QUOTE: &str = r#"""|["'`]|&quot;|&#39;|u0022|%22"#;
/// No word and no message about a credential is longer.
const LONGEST_PLAIN_VALUE: usize = 400;
const SHORTEST_TOKEN: usize = 8;
/// Of a password with a digit or a symbol in it.
const SHORTEST_PASSWORD: usize = 6;

/// What stands in a credential's place where there is none. Shorter words are never masked.
#[rustfmt::skip]
const PLAIN_WORDS: &[&str] = &[
    "undefined", "required", "optional", "incorrect", "mismatch", "rejected", "provided", "specified", "expected",
    "argument", "arguments", "parameter", "requires", "deprecated", "disabled", "filtered", "redacted", "password",
    "credentials", "forbidden", "unauthorized", "anything", "too_short", "too_long", "too_weak", "too_common",
];
/// A text with one of these is a message about a password, and no passphrase.
#[rustfmt::skip]
const WORDS_OF_A_MESSAGE: &[&str] = &[
    "is", "are", "was", "be", "must", "should", "can't", "cannot", "not", "no", "too", "does", "doesn't", "has", "needs",
    "required", "invalid", "incorrect", "missing", "wrong", "expected", "please", "enter", "least", "characters",
    "password", "passwords", "field", "failed", "error",
];

pub(super) struct Value<'a> {
    pub span: Range<usize>,
    pub text: &'a str,
    pub is_quoted: bool,
}

impl<'a> Value<'a> {
    /// The value that starts at `start`, or inside the quote that does.
    pub fn at(text: &'a str, start: usize) -> Self {
        // As in `b'…'`, `Some("…")`, `[]string{"…"}` and `string(8) "…"`.
        let opening = regex!(&concat!(
            r"^(?:(?:Some|Ok|Optional|Just|SecretStr|Secret|String|Text)[( \[]+|\[\]string\{|string\(\d+\) |\[ ?|[bur@])?",
            r"(\\{0,7})(QUOTE)",
        ).replace("QUOTE", QUOTE));
        let Some(found) = opening.captures(&text[start..]) else {
            let length = unquoted_length(&text[start..]);
            return Self::of(text, start..start + length, false);
        };
        let start = start + found[0].len();
        let rest = &text[start..];
        // The quote may have closed the name's own string, as in `"password=" + typed`.
        if rest.starts_with([' ', ',', ')', ']', '}', ';']) {
            return Self::of(text, start..start, true);
        }
        let length = quoted_length(rest, &found[2], found[1].len());
        let length = length.unwrap_or_else(|| unquoted_length(rest));
        Self::of(text, start..start + length, true)
    }

    pub fn of(text: &'a str, span: Range<usize>, is_quoted: bool) -> Self {
        Self {
            text: &text[span.clone()],
            span,
            is_quoted,
        }
    }

    /// Anything that a person might have chosen.
    pub fn may_be_a_password(&self) -> bool {
        let is_unusual = |c: char| !c.is_alphabetic() && !matches!(c, '_' | '-' | '.' | ' ');
        let shortest = if self.text.contains(is_unusual) {
            SHORTEST_PASSWORD
        } else {
            SHORTEST_TOKEN
        };
        self.text.len() >= shortest && !self.is_plain()
    }

    /// One word, and no short one.
    pub fn is_a_long_word(&self) -> bool {
        self.text.len() >= SHORTEST_TOKEN && !self.text.contains(' ') && !self.is_plain()
    }

    /// "Unexpected token: identifier" is prose, and a word with a digit in it is not.
    pub fn may_be_a_token(&self) -> bool {
        let has_a_digit = self.text.contains(|c: char| c.is_ascii_digit());
        (self.is_a_long_word() && has_a_digit) || self.is_random()
    }

    /// Under a name that leaves no doubt, letters of both cases are enough.
    pub fn may_be_a_key(&self) -> bool {
        let mix = Mix::of(self.text);
        self.may_be_a_token() || (self.is_a_long_word() && mix.capitals > 1 && mix.small > 1)
    }

    pub fn is_random(&self) -> bool {
        self.is_a_long_word() && is_random(self.text)
    }

    pub fn is_very_long(&self) -> bool {
        self.text.len() > LONGEST_PLAIN_VALUE
    }

    /// A placeholder, a structure, a path, a version or a message.
    fn is_plain(&self) -> bool {
        let text = self.text;
        let is_among =
            |words: &[&str], word: &str| words.iter().any(|its| its.eq_ignore_ascii_case(word));
        let plain = regex!(concat!(
            r"^(?:\$[{(]|\$[A-Z_]+$|\{\{|%\(|[<\[{(]|\.{0,2}/[\w.-]+/|~/|[A-Z]:\\",
            r"|[v^~]?\d+\.\d+\.\d|\d{4}-\d\d-\d\d|(?:x+|X+|\*+|\.+)$)",
        ));
        let mut words = text.split([' ', '.', ',', ':']);
        text.starts_with(MASK)
            || is_among(PLAIN_WORDS, text.trim_end_matches('.'))
            || (text.contains(' ') && words.any(|word| is_among(WORDS_OF_A_MESSAGE, word)))
            || (plain.is_match(text) && !is_random(text))
    }
}

/// Up to the closing `quote`, if the line has one. Text that is escaped again has more `backslashes`.
fn quoted_length(text: &str, quote: &str, backslashes: usize) -> Option<usize> {
    let mut run = 0;
    for (at, byte) in text.bytes().enumerate() {
        // Backslashes come in pairs where they are the value's own.
        let closes = run % (2 * backslashes + 2) == backslashes;
        if closes && text.as_bytes()[at..].starts_with(quote.as_bytes()) {
            return Some(at - backslashes);
        }
        if byte == b'\n' {
            return None;
        }
        run = if byte == b'\\' { run + 1 } else { 0 };
    }
    None
}

/// Up to a space, a closing quote or the next setting. A password can hold any other punctuation.
fn unquoted_length(text: &str) -> usize {
    let end = regex!(concat!(
        r#"[\x00-\x20]|["'`](?:[^0-9A-Za-z]|$)|[(\[]["']|\\+[nrt"']|\\u0026|&(?:amp|quot|#39);|</"#,
        r"|[,;&(][A-Za-z_][\w.-]*=(?:[^=]|$)|,[A-Za-z_]\w*:|;[A-Z][a-z]+(?: [A-Z][A-Za-z]*)+=",
    ));
    let length = end.find(text).map_or(text.len(), |found| found.start());
    let value = &text[..length];
    let trimmed = value.trim_end_matches(|c| ",;:&()[]{}>\\.".contains(c));
    // A full stop can be part of a token, unless it follows other punctuation.
    length - value[trimmed.len()..].trim_start_matches('.').len()
}

/// Whether some part of `text` was made by a machine: it is no word, and no name made of words.
pub(super) fn is_random(text: &str) -> bool {
    let mut parts = text.split(|c: char| !c.is_ascii_alphanumeric());
    parts.any(|part| Mix::of(part).is_random())
}

/// What a run of letters and digits is made of.
#[derive(Default)]
pub(super) struct Mix {
    pub capitals: usize,
    pub small: usize,
    pub digits: usize,
    /// Those among the ten letters that English uses most.
    common: usize,
    /// Numbers, words and rows of capitals: `parseHTTP2Frame` has four.
    pub pieces: usize,
}

impl Mix {
    pub fn of(text: &str) -> Self {
        let mut mix = Self::default();
        let mut last = b' ';
        for byte in text.bytes() {
            let (count, goes_on) = match byte {
                b'A'..=b'Z' => (&mut mix.capitals, last.is_ascii_uppercase()),
                b'a'..=b'z' => (&mut mix.small, last.is_ascii_alphabetic()),
                b'0'..=b'9' => (&mut mix.digits, last.is_ascii_digit()),
                _ => continue,
            };
            *count += 1;
            mix.pieces += usize::from(!goes_on);
            mix.common += usize::from(b"etaoinsrlc".contains(&byte.to_ascii_lowercase()));
            last = byte;
        }
        mix
    }

    fn is_random(&self) -> bool {
        let letters = self.capitals + self.small;
        let length = letters + self.digits;
        let shortest = if self.digits > 0 { 8 } else { 10 };
        // Words have about five letters, and seven in ten of those are common ones.
        let has_short_pieces = self.pieces * 3 > length;
        let has_rare_letters = self.common * 2 <= letters;
        let has_many_capitals = self.pieces >= 4 && self.capitals * 3 >= letters;
        let is_long_and_mixed = self.pieces >= 6 && self.digits >= 6;
        length >= shortest
            && self.pieces >= 3
            && (has_short_pieces || has_rare_letters || has_many_capitals || is_long_and_mixed)
    }
}
