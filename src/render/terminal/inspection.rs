//! What `inspect` found, in a terminal.

use super::page::{DIM, Page, Span};
use super::{BOLD, TerminalOptions, colour, mark};
use crate::render::headline::Tone;
use crate::render::wording::quoted;
use crate::report::{FailureKind, InspectedTest, Inspection};
use crate::text::count;

const TESTS_SHOWN: usize = 20;
const ERROR_LINES: usize = 4;
const EXCERPT_LINES: usize = 20;

pub(crate) fn inspections(inspections: &[Inspection], options: TerminalOptions) -> String {
    let mut page = Page::new(options);
    for (index, inspection) in inspections.iter().enumerate() {
        if index > 0 {
            page.gap();
        }
        show(&mut page, inspection);
    }
    page.finish()
}

fn show(page: &mut Page, inspection: &Inspection) {
    let (tone, answer) = match inspection.failure {
        FailureKind::Tests => (
            Tone::Bad,
            count(inspection.failing_tests.len(), "failing test"),
        ),
        FailureKind::Build => (Tone::Bad, "a build or static check failed".to_owned()),
        FailureKind::Infrastructure => (Tone::Open, "the infrastructure failed".to_owned()),
        FailureKind::Other if inspection.errors.is_empty() => {
            (Tone::Open, "it could not be read whole".to_owned())
        }
        FailureKind::Other => (Tone::Bad, "it failed, and names no test".to_owned()),
        FailureKind::None => (Tone::Good, "no failure was found".to_owned()),
    };
    page.wrapped(
        (0, 2),
        &[
            mark(tone),
            Span::new(BOLD, &format!("{}:", inspection.path)),
            Span::new(colour(tone).bold(), &answer),
        ],
    );
    for test in inspection.failing_tests.iter().take(TESTS_SHOWN) {
        page.wrapped((2, 4), &title(test));
        page.quote(4, &quoted(&test.error, ERROR_LINES));
    }
    if let Some(more @ 1..) = inspection.failing_tests.len().checked_sub(TESTS_SHOWN) {
        page.wrapped(
            (2, 4),
            &[Span::new(
                DIM,
                &format!("and {more} more, which --format json lists"),
            )],
        );
    }
    if inspection.failing_tests.is_empty() {
        page.quote(2, &quoted(&inspection.excerpt, EXCERPT_LINES));
    } else if let Some(error) = inspection.errors.first() {
        page.wrapped(
            (2, 4),
            &[Span::new(
                BOLD,
                &format!("and {}", count(inspection.errors.len(), "other error")),
            )],
        );
        page.quote(4, &quoted(&error.error, ERROR_LINES));
    }
    for test in inspection.retried_tests.iter().take(TESTS_SHOWN) {
        page.wrapped(
            (2, 4),
            &[vec![Span::new(BOLD, "Passed on a retry:")], title(test)].concat(),
        );
    }
    for symptom in &inspection.symptoms {
        page.wrapped(
            (2, 4),
            &[
                Span::new(BOLD, "Symptom:"),
                Span::normal(&symptom.description),
                Span::new(DIM, &format!("({})", symptom.id)),
            ],
        );
    }
    for warning in &inspection.warnings {
        page.wrapped(
            (2, 4),
            &[
                Span::new(colour(Tone::Open).bold(), "Warning:"),
                Span::normal(warning),
            ],
        );
    }
}

fn title(test: &InspectedTest) -> Vec<Span> {
    let line = test.line.map(|line| format!(":{line}")).unwrap_or_default();
    let place = test
        .file
        .as_ref()
        .map(|file| Span::new(DIM, &format!("at {file}{line}")));
    std::iter::once(Span::normal(&test.name))
        .chain(place)
        .collect()
}
