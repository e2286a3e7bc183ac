//! What `doctor` found, in a terminal.

use super::page::{Page, Span};
use super::{BOLD, COMMAND, TerminalOptions, mark};
use crate::render::headline::Tone;
use crate::render::wording::quoted;
use crate::report::{Diagnosis, Health};

const LINES_OF_AN_ERROR: usize = 12;

pub(crate) fn diagnoses(diagnoses: &[Diagnosis], options: TerminalOptions) -> String {
    let mut page = Page::new(options);
    for Diagnosis {
        name,
        status,
        detail,
        fix,
    } in diagnoses
    {
        let tone = match status {
            Health::Ok => Tone::Good,
            Health::Warning => Tone::Open,
            Health::Failed => Tone::Bad,
        };
        let (first, more) = detail.split_once('\n').unwrap_or((detail, ""));
        page.wrapped(
            (0, 2),
            &[
                mark(tone),
                Span::new(BOLD, name),
                Span::normal(&format!("· {first}")),
            ],
        );
        page.quote(2, &quoted(more, LINES_OF_AN_ERROR));
        if let Some(fix) = fix {
            page.wrapped((2, 2), &[Span::new(COMMAND, fix)]);
        }
    }
    page.finish()
}
