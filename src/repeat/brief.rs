//! The little of the evidence that `--brief` prints. Pure.

use super::tail::without_colours;
use crate::report::{BriefEvidence, CommandRun, Evidence, FailedTest, RunEnd, TestTally};
use crate::text::shorten;

const TESTS: usize = 1;
const NAME_BYTES: usize = 100;
const LINE_BYTES: usize = 160;
/// For the test's error and both streams together, as JSON has them.
const OUTPUT_BYTES: usize = 600;
const ERROR_BYTES: usize = 400;
const ERROR_LINES: usize = 12;
/// For each stream.
const OUTPUT_LINES: usize = 8;

impl From<&Evidence> for BriefEvidence {
    fn from(evidence: &Evidence) -> Self {
        let runs = || evidence.runs.iter();
        let shown = runs()
            .find(|run| run.ran_no_test.is_some())
            .or_else(|| runs().find(|run| !run.passed));
        let tests: Vec<_> = evidence.tests.iter().take(TESTS).map(shortened).collect();
        let errors: usize = tests.iter().map(|tally| size(&tally.test.error)).sum();
        Self {
            check_id: shorten(&evidence.check_id, LINE_BYTES),
            disposition: evidence.disposition,
            summary: evidence.summary.clone(),
            passes: evidence.passes,
            failures: evidence.failures,
            interrupted: evidence.interrupted,
            tests,
            more_tests: evidence.tests.len().saturating_sub(TESTS),
            failing_run: shown.map(|run| end_of(run, OUTPUT_BYTES.saturating_sub(errors))),
        }
    }
}

fn shortened(tally: &TestTally) -> TestTally {
    let short = |text: &str| shorten(&printable(text), NAME_BYTES);
    TestTally {
        test: FailedTest {
            name: short(&tally.test.name),
            file: tally.test.file.as_deref().map(short),
            error: tally.test.error_lines.clone(),
            error_lines: String::new(),
        },
        ..*tally
    }
}

/// The start of an error. Where Jest's or Vitest's diff is too long, only its changed lines are kept.
pub(super) fn first_error_lines(error: &str) -> String {
    let error = printable(error);
    let lines = error.lines().map(str::trim_end);
    let mut lines: Vec<&str> = lines.filter(|line| !line.is_empty()).collect();
    let is_too_long = lines.len() > ERROR_LINES || size(&error) > ERROR_BYTES;
    if is_too_long && let Some(at) = lines.iter().position(|its| its.starts_with("+ Received")) {
        let diff = lines.split_off(at);
        lines.extend(diff.into_iter().filter(|its| its.starts_with(['-', '+'])));
    }
    fitting(lines.into_iter().take(ERROR_LINES), ERROR_BYTES).join("\n")
}

/// Each stream gets half of the room, and what the other leaves.
fn end_of(run: &CommandRun, room: usize) -> RunEnd {
    let for_stderr = size(&last_lines(&run.stderr_tail, room / 2));
    let stdout_tail = last_lines(&run.stdout_tail, room.saturating_sub(for_stderr));
    let left = room.saturating_sub(size(&stdout_tail));
    RunEnd {
        exit_code: run.exit_code,
        timed_out: run.timed_out,
        stderr_tail: last_lines(&run.stderr_tail, left),
        stdout_tail,
    }
}

/// The last lines that are not blank and fit in `room`.
fn last_lines(text: &str, room: usize) -> String {
    let text = printable(text);
    let lines = text.lines().rev().map(str::trim_end);
    let lines = lines.filter(|line| !line.is_empty()).take(OUTPUT_LINES);
    let mut kept = fitting(lines, room);
    kept.reverse();
    kept.join("\n")
}

/// The first of `lines` that fit in `room`.
fn fitting<'a>(lines: impl Iterator<Item = &'a str>, mut room: usize) -> Vec<String> {
    let mut kept = Vec::new();
    for line in lines {
        let line = shorten(line, LINE_BYTES);
        let Some(left) = room.checked_sub(size(&line)) else {
            break;
        };
        room = left;
        kept.push(line);
    }
    kept
}

/// A control character would take six bytes in JSON.
fn printable(text: &str) -> String {
    without_colours(text).replace(|c: char| c.is_control() && c != '\n', " ")
}

fn size(text: &str) -> usize {
    serde_json::Value::from(text).to_string().len()
}
