//! A failing test's errors, without the source code, attachments and progress that Playwright
//! prints among them.

use crate::extract::frames::{Frame, repository_path};
use crate::extract::runners::toolkit::{ErrorText, MAX_FRAMES, Message};
use crate::extract::runners::{RawFailure, javascript};
use crate::text::{indentation, regex};

const MAX_LOAD_ERROR_LINES: usize = 30;

#[derive(Clone, Default)]
pub(in crate::extract) struct Error {
    pub message: ErrorText,
    pub frames: Vec<Frame>,
}

/// The error of the first attempt that shows no symptom, else of the first: a timeout on one
/// attempt must not excuse a wrong result on another. The others count without being shown.
pub(in crate::extract) fn of_block(block: &[&str], has_symptom: impl Fn(&str) -> bool) -> Error {
    let Some((heading, body)) = block.split_first() else {
        return Error::default();
    };
    let attempts = body.split(|line| line.trim_start().starts_with("Retry #"));
    let errors: Vec<Error> = attempts
        .map(|lines| of_attempt(lines, indentation(heading) + 2))
        .filter(|error| !error.message.is_empty())
        .collect();
    let mut shown = errors
        .iter()
        .min_by_key(|error| has_symptom(&error.message))
        .cloned()
        .unwrap_or_default();
    for error in &errors {
        shown.message.include_error(&error.message);
    }
    shown
}

fn of_attempt(lines: &[&str], margin: usize) -> Error {
    let mut message = Message::default();
    let mut frames = Vec::new();
    let mut rest = lines;
    while let Some((line, later)) = rest.split_first() {
        rest = later;
        let line = &line[indentation(line).min(margin)..];
        if ["attachment #", "Error Context: ", "--- Test output ---"]
            .iter()
            .any(|start| line.starts_with(start))
        {
            break;
        } else if line.eq_ignore_ascii_case("Call log:")
            || (line.starts_with("=====") && line.contains("= logs ="))
        {
            let length = rest
                .iter()
                .take_while(|entry| !entry.is_empty() && !is_code_or_stack(entry))
                .count();
            if let Some(entry) = awaited(&rest[..length]) {
                message.push(entry);
            }
            rest = &rest[length..];
        } else if is_code_or_stack(line) {
            if frames.len() < MAX_FRAMES && indentation(line) > 3 {
                frames.extend(javascript::frame(line));
            }
        } else if !line.is_empty() && !is_browser_output(line) {
            message.push(line);
        }
    }
    Error {
        message: message.text(),
        frames,
    }
}

/// The entry of a call log that says what was waited for. The others depend on how often Playwright
/// tried.
fn awaited<'a>(log: &[&'a str]) -> Option<&'a str> {
    let mut entries = log.iter().map(|entry| entry.trim_start_matches([' ', '-']));
    entries
        .clone()
        .find(|entry| entry.starts_with("waiting for "))
        .or_else(|| entries.next())
}

fn is_code_or_stack(line: &str) -> bool {
    regex!(r"^\s*(?:> +)?\d+ \|(?: |$)|^\s+\|\s+\^+$|^\s+at .*(?:\)|:\d+)$").is_match(line)
}

fn is_browser_output(line: &str) -> bool {
    ["Browser logs:", "<launching> ", "<launched> ", "[pid="]
        .iter()
        .any(|start| line.starts_with(start))
}

/// The test file that threw while it was loaded, if line `at` is the "at FILE:LINE" between its
/// error and its source.
pub(super) fn load_failure(lines: &[&str], at: usize) -> Option<RawFailure> {
    let place = lines[at].strip_prefix("   at ")?;
    let (_, line) = place.rsplit_once(':')?;
    let source = lines
        .get(at + 2..)
        .filter(|source| source.first().is_some_and(|first| first.contains(" |")))?;
    line.parse::<u32>().ok()?;
    let start = (at.saturating_sub(MAX_LOAD_ERROR_LINES)..at)
        .rfind(|at| regex!(r"^\w*Error\b").is_match(lines[*at]))?;
    let end = at
        + 2
        + source
            .iter()
            .take(MAX_LOAD_ERROR_LINES)
            .take_while(|line| is_code_or_stack(line))
            .count();
    let error = of_attempt(&lines[start..end], 0);
    let test = error
        .frames
        .iter()
        .rfind(|frame| regex!(r"\.(?:spec|test)\.\w+$").is_match(&frame.file))?;
    Some(RawFailure {
        name: repository_path(&test.file),
        file: Some(test.file.clone()),
        line: test.line,
        message: error.message,
        frames: error.frames,
        span: start..end,
        failed_to_load: true,
        ..RawFailure::default()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn message(body: &str) -> String {
        let block: Vec<&str> = std::iter::once("  1) heading")
            .chain(body.lines())
            .collect();
        of_block(&block, |message| message.contains("ECONNRESET"))
            .message
            .to_string()
    }

    #[test]
    fn a_call_log_is_cut_to_what_was_waited_for() {
        let error = "    Error: locator.click: Target closed\n";
        for log in [
            "    Call log:\n      - waiting for getByText('Pay')\n",
            "    Call log:\n      - click\n      - waiting for getByText('Pay')\n      9 × retrying click action\n",
            "    ======== logs ========\n    waiting for getByText('Pay')\n      retrying\n    ========\n",
        ] {
            let expected = "Error: locator.click: Target closed\nwaiting for getByText('Pay')";
            assert_eq!(message(&format!("{error}{log}")), expected);
        }
    }

    #[test]
    fn a_symptom_on_one_attempt_does_not_hide_the_error_of_another() {
        let (reset, wrong) = ("    Error: read ECONNRESET\n", "    Error: no items\n");
        assert_eq!(
            message(&format!("{reset}    Retry #1 ───\n{wrong}")),
            "Error: no items"
        );
        assert_eq!(
            message(&format!("{wrong}    Retry #1 ───\n{reset}")),
            "Error: no items"
        );
    }

    #[test]
    fn attachments_are_not_part_of_the_message() {
        assert_eq!(
            message("    Error: no\n\n    attachment #1: log (text/plain) ───\n    socket hang up"),
            "Error: no"
        );
    }
}
