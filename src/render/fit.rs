//! Cuts a report to a size that suits an agent's context, however much failed.

use crate::report::{CheckVerdict, Gap, OmittedChecks, Report};
use crate::text::shorten;

const MAX_BYTES: usize = 48_000;
const MAX_LINKS: usize = 25;
/// Past this many kinds of omitted check, the rest are only counted.
const MAX_OMITTED_GROUPS: usize = 50;

/// How much is kept of each check.
struct Detail {
    /// And as many other errors, and suspects.
    tests: usize,
    error_bytes: usize,
    excerpt_lines: usize,
}

/// Each is tried in turn, until the report fits.
const DETAILS: [Detail; 5] = [
    Detail::new(50, 1_000, 20),
    Detail::new(20, 400, 20),
    Detail::new(8, 200, 8),
    Detail::new(3, 160, 3),
    Detail::new(1, 120, 0),
];

/// Blockers come first in every list, so they are the last to be left out.
pub(crate) fn cut_to_size(mut report: Report) -> Report {
    shorten_lists(&mut report);
    for detail in &DETAILS {
        for entry in &mut report.classifications {
            detail.apply_to(entry);
        }
        if size(&report) <= MAX_BYTES {
            return report;
        }
    }
    // Measuring the whole report is slow, so it is done once for each batch of entries.
    while let excess @ 1.. = size(&report).saturating_sub(MAX_BYTES)
        && report.classifications.len() > 1
    {
        omit_entries(&mut report, excess);
    }
    report
}

fn shorten_lists(report: &mut Report) {
    for (links, what) in [
        (&mut report.pending, "pending"),
        (&mut report.recovered, "recovered"),
    ] {
        if links.len() > MAX_LINKS {
            let more = links.drain(MAX_LINKS..).count();
            let note = format!("{more} more {what} checks are not listed.");
            report.notes.push(note);
        }
    }
    if report.gaps.len() > MAX_LINKS {
        let more = report.gaps.drain(MAX_LINKS..).count();
        let gap = Gap::new(format!("{more} more things"), "too many to list");
        report.gaps.push(gap);
    }
}

impl Detail {
    const fn new(tests: usize, error_bytes: usize, excerpt_lines: usize) -> Self {
        Self {
            tests,
            error_bytes,
            excerpt_lines,
        }
    }

    fn apply_to(&self, entry: &mut CheckVerdict) {
        entry.omitted_tests += entry.failing_tests.len().saturating_sub(self.tests);
        entry.failing_tests.truncate(self.tests);
        for test in &mut entry.failing_tests {
            test.error = shorten(&test.error, self.error_bytes);
        }
        entry.errors.truncate(self.tests);
        for error in &mut entry.errors {
            error.error = shorten(&error.error, self.error_bytes);
        }
        if let Some(since) = &mut entry.broken_since {
            since.complete &= since.suspects.len() <= self.tests;
            since.suspects.truncate(self.tests);
        }
        let lines: Vec<&str> = entry.excerpt.lines().take(self.excerpt_lines).collect();
        entry.excerpt = lines.join("\n");
    }
}

/// Leaves out entries of `bytes` in all, from the end. The first always stays.
fn omit_entries(report: &mut Report, mut bytes: usize) {
    while bytes > 0
        && report.classifications.len() > 1
        && let Some(entry) = report.classifications.pop()
    {
        // An entry is two levels deep, where indentation makes it larger.
        bytes = bytes.saturating_sub(size(&[[&entry]]) - size(&[[0]]));
        report.omitted_checks += 1;
        let (omitted, groups) = (OmittedChecks::of(&entry), &mut report.omitted);
        if let Some(group) = groups.iter_mut().find(|group| group.is_like(&omitted)) {
            group.checks += 1;
            group.occurrences += omitted.occurrences;
        } else if groups.len() < MAX_OMITTED_GROUPS {
            groups.push(omitted);
        }
    }
}

fn size(value: &impl serde::Serialize) -> usize {
    serde_json::to_vec_pretty(value).map_or(0, |json| json.len())
}
