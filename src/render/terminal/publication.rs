//! What `publish` did, in a terminal.

use super::page::{Page, Span};
use super::{TerminalOptions, mark};
use crate::publish::{Outcome, Publication};
use crate::render::escape::{WebUrl, lines};
use crate::render::headline::Tone;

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
            Outcome::Refused => Tone::Bad,
            Outcome::Skipped => Tone::Open,
            Outcome::Created | Outcome::Updated | Outcome::Rerun | Outcome::Unchanged => Tone::Good,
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
