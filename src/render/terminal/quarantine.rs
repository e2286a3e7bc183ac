//! What `quarantine` decided, and its diff. `git apply` skips the lines before the diff.

use anstyle::{AnsiColor, Style};

use super::page::{DIM, Page, Span};
use super::{BOLD, TerminalOptions, mark};
use crate::quarantine::{Decision, Outcome, Plan};
use crate::render::headline::Tone;

pub(crate) fn quarantine(plan: &Plan, conclusion: &str, options: TerminalOptions) -> String {
    let mut page = Page::new(options);
    for Decision {
        name,
        file,
        outcome,
        reason,
    } in &plan.decisions
    {
        let (tone, verb) = match outcome {
            Outcome::Skipped => (Tone::Good, "skip"),
            Outcome::Listed => (Tone::Good, "list"),
            Outcome::AlreadyQuarantined => (Tone::Open, "already quarantined:"),
            Outcome::Postponed => (Tone::Open, "not now:"),
            Outcome::Refused => (Tone::Bad, "cannot skip"),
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
    if !plan.decisions.is_empty() {
        page.gap();
    }
    page.wrapped((0, 0), &[Span::new(BOLD, conclusion)]);
    page.gap();
    page.finish()
        + &plan
            .diff()
            .split_inclusive('\n')
            .map(coloured)
            .collect::<String>()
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
