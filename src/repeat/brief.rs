//! The little of the evidence that `--brief` prints. Pure.

use super::tail::without_colours;
use crate::report::{BriefEvidence, CommandRun, Evidence, FailedTest, RunEnd, TestTally};
use crate::text::shorten;

const TESTS: usize = 1;
const NAME_BYTES: usize = 100;
const LINE_BYTES: usize = 160;
/// For both streams together, as JSON has them.
const OUTPUT_BYTES: usize = 600;
/// For each stream.
const OUTPUT_LINES: usize = 8;

impl From<&Evidence> for BriefEvidence {
    fn from(evidence: &Evidence) -> Self {
        let runs = || evidence.runs.iter();
        let shown = runs()
            .find(|run| run.ran_no_test.is_some())
            .or_else(|| runs().find(|run| !run.passed));
        Self {
            check_id: shorten(&evidence.check_id, LINE_BYTES),
            disposition: evidence.disposition,
            summary: evidence.summary.clone(),
            passes: evidence.passes,
            failures: evidence.failures,
            interrupted: evidence.interrupted,
            tests: evidence.tests.iter().take(TESTS).map(shortened).collect(),
            more_tests: evidence.tests.len().saturating_sub(TESTS),
            failing_run: shown.map(end_of),
        }
    }
}

fn shortened(tally: &TestTally) -> TestTally {
    let short = |text: &str| shorten(&printable(text), NAME_BYTES);
    TestTally {
        test: FailedTest {
            name: short(&tally.test.name),
            file: tally.test.file.as_deref().map(short),
            error: short(&tally.test.error),
        },
        ..*tally
    }
}

/// Each stream gets half of the room, and what the other leaves.
fn end_of(run: &CommandRun) -> RunEnd {
    let for_stderr = size(&last_lines(&run.stderr_tail, OUTPUT_BYTES / 2));
    let stdout_tail = last_lines(&run.stdout_tail, OUTPUT_BYTES.saturating_sub(for_stderr));
    let left = OUTPUT_BYTES.saturating_sub(size(&stdout_tail));
    RunEnd {
        exit_code: run.exit_code,
        timed_out: run.timed_out,
        stderr_tail: last_lines(&run.stderr_tail, left),
        stdout_tail,
    }
}

/// The last lines that are not blank and fit in `room`.
fn last_lines(text: &str, mut room: usize) -> String {
    let text = printable(text);
    let lines = text.lines().rev().map(str::trim_end);
    let mut kept = Vec::new();
    for line in lines.filter(|line| !line.is_empty()).take(OUTPUT_LINES) {
        let line = shorten(line, LINE_BYTES);
        let Some(left) = room.checked_sub(size(&line)) else {
            break;
        };
        room = left;
        kept.push(line);
    }
    kept.reverse();
    kept.join("\n")
}

/// A control character would take six bytes in JSON.
fn printable(text: &str) -> String {
    without_colours(text).replace(|c: char| c.is_control() && c != '\n', " ")
}

fn size(text: &str) -> usize {
    serde_json::Value::from(text).to_string().len()
}
