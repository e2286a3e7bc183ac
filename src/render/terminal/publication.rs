//! What `publish` did, in a terminal.

use super::page::{Page, Span};
use super::{TerminalOptions, mark};
use crate::render::escape::{WebUrl, lines};
use crate::render::headline::Tone;
use crate::report::{Publication, PublicationOutcome};

pub(crate) fn publications(results: &[Publication], options: TerminalOptions) -> String {
    let mut page = Page::new(options);
    for Publication {
        outcome,
        detail,
        url,
        body,
        ..
    } in results
    {
        let tone = match outcome {
            PublicationOutcome::Refused => Tone::Bad,
            PublicationOutcome::Skipped => Tone::Open,
            PublicationOutcome::Created
            | PublicationOutcome::Updated
            | PublicationOutcome::Rerun
            | PublicationOutcome::Unchanged => Tone::Good,
        };
        page.wrapped(
            (0, 2),
            &[mark(tone), Span::normal(detail).linked(WebUrl::of(url))],
        );
        page.address(2, WebUrl::of(url));
        page.quote(2, &lines(body.as_deref().unwrap_or_default()));
    }
    page.finish()
}
