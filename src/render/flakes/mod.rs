//! The ledger's report, for people.

use super::TerminalOptions;
use crate::report::FlakeReport;

pub(crate) fn terminal(report: &FlakeReport, _: TerminalOptions) -> String {
    markdown(report)
}

pub(crate) fn one_test(report: &FlakeReport, _given: &str, _: TerminalOptions) -> String {
    markdown(report)
}

pub(crate) fn html(report: &FlakeReport) -> String {
    markdown(report)
}

pub(crate) fn markdown(report: &FlakeReport) -> String {
    report.tests.iter().map(|test| format!("- {}\n", super::escape::markdown::code(&test.name))).collect()
}
