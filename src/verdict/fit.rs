//! Keeps a report small enough for an agent's context, however much failed.

use crate::report::{CheckVerdict, Gap, Report};
use crate::text::shorten;

const MAX_BYTES: usize = 48_000;
const MAX_LINKS: usize = 25;

/// Tests for each check, bytes for each error, and lines for each excerpt: ever less, until the report fits.
const DETAIL: [(usize, usize, usize); 5] = [
    (50, 1_000, 20),
    (20, 400, 20),
    (8, 200, 8),
    (3, 160, 3),
    (1, 120, 0),
];

fn size(value: &impl serde::Serialize) -> usize {
    serde_json::to_vec_pretty(value).map_or(0, |json| json.len())
}

/// An entry is two levels deep, where indentation makes it larger.
fn size_in_the_report(entry: &CheckVerdict) -> usize {
    size(&[[entry]]).saturating_sub(size(&[[0]]))
}

/// Blockers come first in every list, so they are the last to be left out.
pub(super) fn within_size_limit(mut report: Report) -> Report {
    for (links, what) in [
        (&mut report.pending, "pending"),
        (&mut report.recovered, "recovered"),
    ] {
        if links.len() > MAX_LINKS {
            report.notes.push(format!(
                "{} more {what} checks are not listed.",
                links.len() - MAX_LINKS
            ));
            links.truncate(MAX_LINKS);
        }
    }
    if report.gaps.len() > MAX_LINKS {
        let more = report.gaps.drain(MAX_LINKS..).count();
        report
            .gaps
            .push(Gap::new(format!("{more} more things"), "too many to list"));
    }
    for (tests, error_bytes, excerpt_lines) in DETAIL {
        for entry in &mut report.classifications {
            entry.omitted_tests += entry.failing_tests.len().saturating_sub(tests);
            entry.failing_tests.truncate(tests);
            entry
                .failing_tests
                .iter_mut()
                .for_each(|test| test.error = shorten(&test.error, error_bytes));
            entry.excerpt = entry
                .excerpt
                .lines()
                .take(excerpt_lines)
                .collect::<Vec<_>>()
                .join("\n");
        }
        if size(&report) <= MAX_BYTES {
            return report;
        }
    }
    let mut excess = size(&report).saturating_sub(MAX_BYTES);
    while excess > 0 && report.classifications.len() > 1 {
        excess = excess.saturating_sub(
            report
                .classifications
                .pop()
                .map_or(0, |entry| size_in_the_report(&entry)),
        );
        report.omitted_checks += 1;
    }
    report
}
