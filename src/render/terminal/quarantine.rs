//! What `quarantine` decided, and its diff. `git apply` skips the lines before the diff.

use anstyle::{AnsiColor, Style};

use super::page::{DIM, Page, Span};
use super::{BOLD, TerminalOptions, mark};
use crate::render::headline::Tone;
use crate::report::{QuarantineDecision, QuarantineOutcome, QuarantineSummary};
use crate::text::count;

pub(crate) fn quarantine(summary: &QuarantineSummary, options: TerminalOptions) -> String {
    let mut page = Page::new(options);
    for QuarantineDecision {
        name,
        file,
        outcome,
        reason,
    } in &summary.tests
    {
        let (tone, verb) = match outcome {
            QuarantineOutcome::Skipped => (Tone::Good, "skip"),
            QuarantineOutcome::Listed => (Tone::Good, "list"),
            QuarantineOutcome::AlreadyQuarantined => (Tone::Open, "already quarantined:"),
            QuarantineOutcome::Postponed => (Tone::Open, "not now:"),
            QuarantineOutcome::Released => (Tone::Good, "release"),
            QuarantineOutcome::NotQuarantined => (Tone::Open, "not quarantined:"),
            QuarantineOutcome::Refused if summary.release => (Tone::Bad, "cannot release"),
            QuarantineOutcome::Refused => (Tone::Bad, "cannot skip"),
        };
        let file = file
            .as_ref()
            .map(|file| format!("in {file}"))
            .unwrap_or_default();
        page.wrapped(
            (0, 2),
            &[
                mark(tone),
                Span::new(BOLD, verb),
                Span::normal(name),
                Span::new(DIM, &file),
            ],
        );
        page.wrapped(
            (2, 2),
            &[Span::normal(reason.as_deref().unwrap_or_default())],
        );
    }
    if !summary.tests.is_empty() {
        page.gap();
    }
    page.wrapped((0, 0), &[Span::new(BOLD, &conclusion(summary))]);
    if let Some(warning) = summary.warning {
        page.wrapped((0, 0), &[Span::normal(warning)]);
    }
    page.gap();
    let diff: String = summary.diff.split_inclusive('\n').map(coloured).collect();
    page.finish() + &diff
}

fn conclusion(summary: &QuarantineSummary) -> String {
    if let Some(pull) = &summary.pull_request {
        return format!(
            "{} {}",
            pull.detail,
            pull.url.as_deref().unwrap_or_default()
        );
    }
    let (verb, done) = if summary.release {
        ("release", "Released")
    } else {
        ("quarantine", "Quarantined")
    };
    match summary.tests.iter().filter(|test| test.is_new()).count() {
        0 if !summary.complete => format!("Nothing to {verb} has been found so far."),
        0 => format!("There is nothing to {verb}."),
        tests if summary.applied => format!("{done} {}.", count(tests, "test")),
        tests => format!(
            "This would {verb} {}. Pass --apply or --pr to do it.",
            count(tests, "test")
        ),
    }
}

fn coloured(line: &str) -> String {
    let style = match line.as_bytes() {
        [b'+', b'+', b'+', ..] | [b'-', b'-', b'-', ..] => BOLD,
        [b'+', ..] => AnsiColor::Green.on_default(),
        [b'-', ..] => AnsiColor::Red.on_default(),
        [b'@', ..] => AnsiColor::Cyan.on_default(),
        _ => Style::new(),
    };
    let text = line.trim_end_matches('\n').replace(
        |c: char| c.is_control() && !matches!(c, '\t' | '\r'),
        "\u{fffd}",
    );
    format!("{style}{text}{style:#}\n")
}
