//! The reports in `fixtures/reports/` are invented.

use super::{TerminalOptions, markdown, terminal};
use crate::report::Report;

fn fixture(name: &str) -> Report {
    let path = format!("{}/fixtures/reports/{name}.json", env!("CARGO_MANIFEST_DIR"));
    serde_json::from_str(&std::fs::read_to_string(path).unwrap()).unwrap()
}

fn uncoloured(report: &Report, width: usize) -> String {
    anstream::adapter::strip_str(&terminal(report, TerminalOptions { width, links: false })).to_string()
}

#[test]
fn sample_reports_read_as_approved() {
    for name in ["v1", "cleared", "hostile"] {
        insta::assert_snapshot!(format!("{name}_markdown"), markdown(&fixture(name)));
        insta::assert_snapshot!(format!("{name}_terminal"), uncoloured(&fixture(name), 100));
    }
}
