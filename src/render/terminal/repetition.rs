//! What `repeat` found, in a terminal.

use super::page::{DIM, Page, Span};
use super::{BOLD, TerminalOptions, colour, mark};
use crate::render::escape::lines;
use crate::render::headline::Tone;
use crate::render::wording::quoted;
use crate::report::{Disposition, Evidence};
use crate::text::count;

const TESTS_SHOWN: usize = 20;
const OUTPUT_LINES: usize = 10;

pub(crate) fn repetition(evidence: &Evidence, stored_in: &str, options: TerminalOptions) -> String {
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
    for tally in evidence.tests.iter().take(TESTS_SHOWN) {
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
        page.quote(4, &quoted(&tally.test.error, 1));
    }
    if let Some(more @ 1..) = evidence.tests.len().checked_sub(TESTS_SHOWN) {
        page.wrapped((2, 4), &[Span::new(DIM, &format!("and {more} more"))]);
    }
    if let Some(failed) = evidence
        .runs
        .iter()
        .find(|run| !run.passed && evidence.tests.is_empty())
    {
        let output = lines(&format!(
            "{}\n{}",
            failed.stdout_tail.trim_end(),
            failed.stderr_tail
        ));
        page.quote(
            2,
            &quoted(
                &output[output.len().saturating_sub(OUTPUT_LINES)..].join("\n"),
                OUTPUT_LINES,
            ),
        );
    }
    page.gap();
    let timeouts = evidence.runs.iter().filter(|run| run.timed_out).count();
    let facts = [
        (timeouts > 0).then(|| format!("{} timed out.", count(timeouts, "run"))),
        evidence.interrupted.then(|| "Interrupted.".to_owned()),
        Some(format!(
            "Stored in {stored_in} as \"{}\".",
            evidence.check_id
        )),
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
