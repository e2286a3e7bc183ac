//! What `repeat` found, in a terminal.

use super::page::{DIM, Page, Span};
use super::{BOLD, TerminalOptions, colour, mark};
use crate::render::escape::lines;
use crate::render::headline::Tone;
use crate::render::wording::quoted;
use crate::report::{BriefEvidence, Disposition, Evidence};
use crate::text::count;

const TESTS_SHOWN: usize = 20;
const OUTPUT_LINES: usize = 10;

/// With `brief`, the tests and the output are its few. `stored` is the file, or why there is none.
pub(crate) fn repetition(
    evidence: &Evidence,
    brief: Option<&BriefEvidence>,
    stored: Result<&str, &str>,
    options: TerminalOptions,
) -> String {
    let mut page = Page::new(options);
    let (tone, answer) = match evidence.disposition {
        Disposition::DeferredNondeterministic => {
            (Tone::Open, "Flaky: it passed and failed on the same code")
        }
        Disposition::DeterministicFailure => (Tone::Bad, "It fails every time"),
        Disposition::NotReproduced => (Tone::Open, "Not reproduced"),
        Disposition::InsufficientEvidence => (Tone::Open, "Not enough evidence"),
    };
    page.wrapped(
        (0, 2),
        &[mark(tone), Span::new(colour(tone).bold(), answer)],
    );
    page.wrapped((2, 2), &[Span::normal(&evidence.summary)]);
    page.gap();
    let tests = brief.map_or(&evidence.tests, |brief| &brief.tests);
    for tally in tests.iter().take(TESTS_SHOWN) {
        let file = tally
            .test
            .file
            .as_ref()
            .map(|file| format!("in {file}"))
            .unwrap_or_default();
        let times = Span::new(
            colour(if tally.always_fails {
                Tone::Bad
            } else {
                Tone::Open
            }),
            &format!("failed {} of {}", tally.failures, tally.runs),
        );
        page.wrapped(
            (2, 4),
            &[
                times,
                Span::new(BOLD, &tally.test.name),
                Span::new(DIM, &file),
            ],
        );
        page.quote(4, &lines(&tally.test.error));
    }
    if let Some(more @ 1..) = evidence
        .tests
        .len()
        .checked_sub(tests.len().min(TESTS_SHOWN))
    {
        page.wrapped((2, 4), &[Span::new(DIM, &format!("and {more} more"))]);
    }
    page.quote(2, &end_of_a_failing_run(evidence, brief));
    page.gap();
    let timeouts = evidence.runs.iter().filter(|run| run.timed_out).count();
    let check_id = brief.map_or(&evidence.check_id, |brief| &brief.check_id);
    let facts = [
        (timeouts > 0).then(|| format!("{} timed out.", count(timeouts, "run"))),
        evidence.interrupted.then(|| "Interrupted.".to_owned()),
        Some(match stored {
            Ok(file) => format!("Stored in {file} as \"{check_id}\"."),
            Err(error) => format!("Not stored. {error}"),
        }),
    ];
    page.wrapped(
        (0, 2),
        &facts
            .iter()
            .flatten()
            .map(|fact| Span::new(DIM, fact))
            .collect::<Vec<_>>(),
    );
    page.finish()
}

fn end_of_a_failing_run(evidence: &Evidence, brief: Option<&BriefEvidence>) -> Vec<String> {
    let both = |stdout: &str, stderr: &str| lines(&format!("{}\n{stderr}", stdout.trim_end()));
    if let Some(run) = brief.and_then(|brief| brief.failing_run.as_ref()) {
        return both(&run.stdout_tail, &run.stderr_tail);
    }
    let failed = evidence.runs.iter().find(|run| !run.passed);
    let Some(run) = failed.filter(|_| evidence.tests.is_empty()) else {
        return Vec::new();
    };
    let output = both(&run.stdout_tail, &run.stderr_tail);
    let last = &output[output.len().saturating_sub(OUTPUT_LINES)..];
    quoted(&last.join("\n"), OUTPUT_LINES)
}
