//! The backtest in a terminal.

use super::wording::{self, BLIND_SPOTS, CLEARED, MISSED, NOT_SEEN, RERUNS, RULES, SYMPTOM};
use crate::render::escape::WebUrl;
use crate::render::headline::Tone;
use crate::render::terminal::page::{DIM, Page, Span};
use crate::render::terminal::{BOLD, TerminalOptions, colour, mark};
use crate::render::wording::quoted;
use crate::report::backtest::Backtest;

/// With colour codes that the caller strips where they are not wanted.
pub(crate) fn terminal(result: &Backtest, options: TerminalOptions) -> String {
    let mut page = Page::new(options);
    for (label, figures) in wording::rates(result) {
        page.wrapped(
            (0, 2),
            &[
                Span::new(BOLD, &format!("{label}:")),
                Span::normal(&figures),
            ],
        );
    }
    page.wrapped((0, 0), &[Span::new(DIM, &wording::scope(result))]);
    page.gap();
    page.wrapped((0, 0), &[Span::new(BOLD, &result.advice)]);
    cleared_real_failures(&mut page, result);
    if !result.rules_that_erred.is_empty() {
        heading(&mut page, RULES);
    }
    for rule in &result.rules_that_erred {
        page.wrapped(
            (2, 4),
            &[
                Span::new(BOLD, &rule.rule),
                Span::normal(&wording::errors(rule)),
            ],
        );
    }
    missed_flakes(&mut page, result);
    if let Some(text) = wording::reruns(result) {
        heading(&mut page, RERUNS);
        page.wrapped((2, 2), &[Span::normal(&text)]);
    }
    page.gap();
    for gap in wording::gaps(result) {
        page.wrapped(
            (0, 2),
            &[
                Span::new(colour(Tone::Open).bold(), NOT_SEEN),
                Span::normal(&gap),
            ],
        );
    }
    if !result.cases.is_empty() {
        page.wrapped((0, 0), &[Span::new(DIM, BLIND_SPOTS)]);
    }
    page.finish()
}

fn heading(page: &mut Page, text: &str) {
    page.gap();
    page.line(0, &[Span::new(BOLD, text)]);
}

fn cleared_real_failures(page: &mut Page, result: &Backtest) {
    let cases = wording::cleared_real_failures(result);
    if !cases.is_empty() {
        heading(page, CLEARED);
    }
    for case in cases {
        let name = Span::new(BOLD, &format!("#{} {}", case.pr_number, case.check_name));
        let tone = if case.held { Tone::Open } else { Tone::Bad };
        let mistake = Span::normal(&wording::mistake(case));
        page.wrapped(
            (2, 4),
            &[mark(tone), name.linked(WebUrl::of(&case.url)), mistake],
        );
        page.address(4, WebUrl::of(&case.url));
    }
}

fn missed_flakes(page: &mut Page, result: &Backtest) {
    if !result.missed_flakes.is_empty() {
        heading(page, MISSED);
    }
    for (position, flake) in result.missed_flakes.iter().enumerate() {
        let name = Span::new(BOLD, &flake.name).linked(WebUrl::of(&flake.url));
        page.wrapped((2, 4), &[name, Span::normal(&wording::times(flake))]);
        page.address(4, WebUrl::of(&flake.url));
        page.quote(4, &quoted(&flake.error, 1));
        if let Some(lines) = wording::symptom(position, flake) {
            page.wrapped((4, 4), &[Span::normal(SYMPTOM)]);
            for line in lines {
                page.line(6, &[Span::normal(&line)]);
            }
        }
    }
    if let Some(text) = wording::more_history(result) {
        page.wrapped((2, 2), &[Span::normal(&text)]);
    }
}
