//! The few lines of a log that a person is shown.

use super::log::middle_to_drop;
use crate::text::{indentation, redact};

const MAX_LINES: usize = 20;
const MAX_LINE_BYTES: usize = 400;

/// The first lines that are not blank, without their common indentation.
pub(super) fn excerpt<'a>(lines: impl IntoIterator<Item = &'a str>) -> String {
    let lines: Vec<&str> = lines
        .into_iter()
        .map(str::trim_end)
        .filter(|line| !line.is_empty())
        .take(MAX_LINES)
        .collect();
    let indent = lines
        .iter()
        .map(|line| indentation(line))
        .min()
        .unwrap_or(0);
    let dedented: Vec<&str> = lines.iter().map(|line| &line[indent..]).collect();
    // Masked before it is cut, so that no credential is left half visible.
    let shortened: Vec<String> = redact(&dedented.join("\n"))
        .lines()
        .map(|line| abridged(line, MAX_LINE_BYTES))
        .collect();
    shortened.join("\n")
}

/// Cuts the middle out of a long text, since a chain of causes ends with the one that matters.
pub(super) fn abridged(text: &str, limit: usize) -> String {
    if text.len() <= limit {
        return text.to_owned();
    }
    let mut text = redact(text).to_string();
    if let Some(middle) = middle_to_drop(&text, limit) {
        text.replace_range(middle, "…");
    }
    text
}

#[cfg(test)]
mod tests {
    use super::excerpt;

    #[test]
    fn a_long_line_is_shown_with_its_end() {
        let line = format!("rustc {}(signal: 9)", "--cfg tax ".repeat(900));
        let shown = excerpt([line.as_str()]);
        assert!(shown.len() <= 400 && shown.starts_with("rustc") && shown.ends_with("(signal: 9)"));
    }
}
