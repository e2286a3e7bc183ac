//! Untrusted text in GitHub's Markdown.
//!
//! GitHub looks for mentions, references and addresses after it has removed backslashes, so only
//! code keeps them inert.

use std::borrow::Cow;

use super::{WebUrl, plain};
use crate::text::regex;

/// `text` as a code span.
pub(in crate::render) fn code(text: &str) -> String {
    let text = plain(text);
    let text = with_short_backtick_runs(if text.is_empty() { " " } else { &text });
    let delimiter = "`".repeat(longest_backtick_run(&text) + 1);
    let padding = if text.contains('`') { " " } else { "" };
    format!("{delimiter}{padding}{text}{padding}{delimiter}")
}

/// A code block of `lines`, which come from [`super::lines`] or [`plain`]. It must not be indented
/// or quoted.
pub(in crate::render) fn fence(language: &'static str, lines: &[String]) -> String {
    let text = lines.join("\n");
    let text = with_short_backtick_runs(&text);
    let delimiter = "`".repeat(longest_backtick_run(&text).max(2) + 1);
    format!("{delimiter}{language}\n{text}\n{delimiter}")
}

/// A sentence on one line. Ordinary words stay as they are; any other, and whatever is in
/// backticks, becomes code.
pub(in crate::render) fn prose(text: &str) -> String {
    let text = plain(text);
    let words: Vec<_> = regex!(r#"[("']*`[^`]+`\S*|\S+"#)
        .find_iter(&text)
        .map(|found| word(found.as_str()))
        .collect();
    // "1." would open a list at the start of a line.
    regex!(r"^(\d+)([.)])( |$)")
        .replace(&words.join(" "), r"$1\$2$3")
        .into_owned()
}

/// `label`, which is Markdown already, as a link if there is somewhere to go.
///
/// It must not open a paragraph, where a label that holds `]:` would be read as a link's
/// definition.
pub(in crate::render) fn link(label: &str, url: Option<WebUrl>) -> String {
    url.map_or_else(|| label.to_owned(), |url| format!("[{label}]({url})"))
}

/// `markdown` as a table's cell, which a pipe ends even inside a code span.
pub(in crate::render) fn cell(markdown: &str) -> String {
    let escape = |found: &regex::Captures| {
        // Parsers disagree on a pipe after an even number of backslashes.
        format!("{}|", "\\".repeat((found[1].len() + 1) | 1))
    };
    regex!(r"(\\*)\|")
        .replace_all(markdown, escape)
        .into_owned()
}

fn word(word: &str) -> String {
    if !word.contains(|c: char| c.is_alphanumeric() || c == '`' || c == '$') {
        return escape_punctuation(word);
    }
    let rest = word.trim_start_matches(['(', '"', '\'']);
    let core = rest.trim_end_matches(['.', ',', ';', ':', '!', '?', ')', '"', '\'']);
    let core = core.strip_suffix("'s").unwrap_or(core);
    if is_ordinary(core) {
        return word.to_owned();
    }
    let (opening, closing) = (&word[..word.len() - rest.len()], &rest[core.len()..]);
    let quoted = core
        .strip_prefix('`')
        .and_then(|inner| inner.strip_suffix('`'))
        .filter(|inner| !inner.is_empty());
    format!("{opening}{}{closing}", code(quoted.unwrap_or(core)))
}

/// `GH-1` and a repository's own prefixes, such as `TICKET-1`, are references, and so may be what
/// looks like a path.
fn is_ordinary(word: &str) -> bool {
    word.chars()
        .all(|c| !c.is_ascii() || c.is_ascii_alphanumeric() || "-.,'/%()".contains(c))
        && !regex!(r"[A-Za-z]-\d|[A-Za-z]/|[Ww]{3}\.|^-").is_match(word)
}

fn escape_punctuation(symbols: &str) -> String {
    // A pipe matters only in a table, where `cell` escapes it.
    let backslash = |c: char| (c.is_ascii_punctuation() && c != '|').then_some('\\');
    symbols
        .chars()
        .flat_map(|c| backslash(c).into_iter().chain([c]))
        .collect()
}

/// GitHub does not recognise a delimiter of more than 80 backticks, so no text may call for one.
fn with_short_backtick_runs(text: &str) -> Cow<'_, str> {
    regex!("(`{16})`+").replace_all(text, "$1…")
}

fn longest_backtick_run(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}
