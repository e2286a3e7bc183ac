//! The few lines of a log that a person is shown.

use crate::text::{indentation, redact, shorten};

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
        .map(|line| shorten(line, MAX_LINE_BYTES))
        .collect();
    shortened.join("\n")
}
