//! The errors of a test in a browser, whose traces point into Karma's server.

use crate::extract::frames::Frame;
use crate::extract::runners::jasmine::expectation_in;
use crate::extract::runners::javascript::{self, PrintedError};
use crate::text::regex;

/// The lines at the start of `lines` that Karma indented with a tab.
pub(super) fn tabbed<'a, 'b>(lines: &'b [&'a str]) -> &'b [&'a str] {
    let is_tabbed = |line: &&&str| line.is_empty() || line.starts_with('\t');
    &lines[..lines.iter().take_while(is_tabbed).count()]
}

/// Nothing but its trace shows where one error ends and the next starts.
pub(super) fn error_in(lines: &[&str]) -> PrintedError {
    let is_in_trace =
        |line: &str| javascript::is_frame(line) || is_jasmine(line) || frame(line).is_some();
    let goes_on = |line: &&str, next: &&str| {
        !is_in_trace(line) || is_in_trace(next) || next.is_empty() || next.contains("Caused by: ")
    };
    let lines: Vec<&str> = (lines.iter().copied())
        .filter(|line| !line.is_empty())
        .collect();
    let errors = lines.chunk_by(goes_on).map(|error| {
        let own = error.iter().copied().filter(|line| !is_jasmine(line));
        expectation_in(own, frame)
    });
    PrintedError::joined(errors.collect())
}

/// Firefox's form of `at <Jasmine>`.
fn is_jasmine(line: &str) -> bool {
    line.trim_start() == "<Jasmine>"
}

/// Chrome's `at total (FILE:1:2)` or Firefox's `total@FILE:1:2`. A source map adds ` <- BUNDLE`.
fn frame(line: &str) -> Option<Frame> {
    let text = line.trim_start();
    let text = text.split_once(" <- ").map_or(text, |(source, _)| source);
    let mut frame = javascript::frame(text).or_else(|| firefox_frame(text))?;
    let sources =
        regex!(r"^(?:https?://[^/]+/(?:base/|absolute)|(?:.*/)?webpack:(?://[^/]*)?/(?:\./)?)");
    frame.file = sources.replace(&frame.file, "").into_owned();
    Some(frame)
}

fn firefox_frame(text: &str) -> Option<Frame> {
    if !text.contains('@') {
        return None;
    }
    let found = regex!(r"^([^\s@]*)@([^\s?]+\.\w+)(?:\?\w+)?:(\d+):\d+$").captures(text)?;
    Some(Frame {
        function: Some(found[1].to_owned()).filter(|name| !name.is_empty()),
        ..Frame::at(&found[2], &found[3])
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_frame_gives_the_source_file_behind_karmas_server() {
        for line in [
            "\t    at total (http://localhost:9876/base/src/cart.ts?44d9d3ab:12:3)",
            "\t    at total (http://localhost:9876/_karma_webpack_/webpack:/src/cart.ts:12:3)",
            "\t    at total (webpack:///./src/cart.ts:12:3 <- test/index.js:900:1)",
            "\ttotal@src/cart.ts:12:3",
        ] {
            let error = error_in(&["\tError: no", line, "\t<Jasmine>"]);
            assert_eq!(error.message, "Error: no", "{line}");
            assert_eq!(error.line_in("src/cart.ts"), Some(12), "{line}");
            assert_eq!(error.frames[0].file, "src/cart.ts");
        }
    }
}
