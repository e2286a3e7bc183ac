//! What is said while the ledger has red or rerun runs left to read.

use crate::report::FlakeReport;

/// Since when the ledger is complete, and what to do. `None` for a complete one.
///
/// It holds no text from the report, and reads the same as plain text, in Markdown and in Slack.
pub(crate) fn coverage_warning(report: &FlakeReport) -> Option<String> {
    if report.coverage.complete {
        return None;
    }
    let extent = match report.coverage.complete_since {
        Some(time) => format!(
            "it has every red and rerun run only since {}",
            time.strftime("%Y-%m-%d %H:%M UTC")
        ),
        None => "some red and rerun runs may not have been read".to_owned(),
    };
    Some(format!(
        "The ledger is incomplete: {extent}. Flaky tests may be missing, or worse than they look. \
         Run `ledger sync` again, or wait for the next scheduled one."
    ))
}

/// The warning as a block of GitHub's Markdown.
pub(super) fn alert(report: &FlakeReport) -> Option<String> {
    coverage_warning(report).map(|warning| format!("> [!WARNING]\n> {warning}"))
}
