//! Keeps untrusted text as text.
//!
//! What every format needs is here: credentials are masked, and nothing is left that a terminal or
//! GitHub's runner would obey. An address becomes a link only as a [`WebUrl`]. `markdown` builds on
//! this, and adds that format's own escaping.

pub(super) mod markdown;

use url::Url;

use crate::text::{redact, regex};

/// `text` on one line that is safe for a terminal and for a job's log, with credentials masked.
pub(crate) fn plain(text: &str) -> String {
    let line = regex!(r"[\r\n]+").replace_all(text, " ");
    without_commands(redact(&printable(&line)).trim())
}

/// The lines of `text`, each as safe as [`plain`]'s, without their common indentation or blank
/// lines at either end.
pub(super) fn lines(text: &str) -> Vec<String> {
    let text = printable(&text.replace("\r\n", "\n").replace('\t', "    "));
    let text = redact(text.trim_end());
    let lines: Vec<_> = text
        .lines()
        .map(str::trim_end)
        .skip_while(|line| line.is_empty())
        .collect();
    let indentation = |line: &&str| line.bytes().take_while(|&byte| byte == b' ').count();
    let margin = lines
        .iter()
        .filter(|line| !line.is_empty())
        .map(indentation)
        .min()
        .unwrap_or(0);
    lines
        .iter()
        .map(|line| without_commands(line.get(margin..).unwrap_or_default()))
        .collect()
}

/// Breaks up `::` at the start of `line` and `##[` anywhere in it, which GitHub's runner would
/// obey.
///
/// Wrapping makes new starts of lines, so it has to call this again.
pub(super) fn without_commands(line: &str) -> String {
    let line = line.replace("##[", "## [");
    if line.trim_start().starts_with("::") {
        line.replacen("::", ": :", 1)
    } else {
        line
    }
}

/// Drops colour codes, and marks every other character that a terminal would act on or that would
/// hide text.
fn printable(text: &str) -> String {
    let visible = |c: char| match c {
        '\n' => '\n',
        '\t' | '\r' | '\u{2028}' | '\u{2029}' => ' ',
        _ if c.is_control() || reorders_or_hides(c) => char::REPLACEMENT_CHARACTER,
        _ => c,
    };
    regex!(r"\x1b\[[0-9;:]*[mK]")
        .replace_all(text, "")
        .chars()
        .map(visible)
        .collect()
}

/// The zero-width joiners are left out, since emoji and several scripts are spelled with them.
fn reorders_or_hides(c: char) -> bool {
    let is_bidi = matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    is_bidi
        || matches!(c, '\u{200b}' | '\u{2060}'..='\u{2064}' | '\u{feff}' | '\u{e0000}'..='\u{e007f}')
}

/// An http(s) address with no character that could end a Markdown link, a table's cell or a
/// terminal's hyperlink.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct WebUrl(String);

impl WebUrl {
    /// `None` for any other scheme, and for a user name or password, which would leak or disguise
    /// the host.
    pub(super) fn parse(text: &str) -> Option<Self> {
        let url = Url::parse(text).ok()?;
        if !matches!(url.scheme(), "http" | "https")
            || !url.username().is_empty()
            || url.password().is_some()
        {
            return None;
        }
        let mut encoded = String::new();
        for byte in redact(url.as_str()).bytes() {
            if byte.is_ascii_alphanumeric() || b"-._~:/?#&=%+,;@".contains(&byte) {
                encoded.push(char::from(byte));
            } else {
                encoded.push_str(&format!("%{byte:02X}"));
            }
        }
        Some(Self(encoded))
    }

    /// The address in an optional field of a report.
    pub(super) fn of(field: &Option<String>) -> Option<Self> {
        field.as_deref().and_then(Self::parse)
    }
}

impl std::fmt::Display for WebUrl {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.0)
    }
}
