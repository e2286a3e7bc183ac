//! The reports in `fixtures/reports/` are invented.

mod brief;
mod comment;
mod headlines;
mod hostile;
mod wording;

use super::{TerminalOptions, markdown, terminal};
use crate::report::{Classification, Report};

fn fixture_text(name: &str) -> String {
    std::fs::read_to_string(format!(
        "{}/fixtures/reports/{name}.json",
        env!("CARGO_MANIFEST_DIR")
    ))
    .unwrap()
}

fn fixture(name: &str) -> Report {
    serde_json::from_str(&fixture_text(name)).unwrap()
}

fn uncoloured(report: &Report, width: usize) -> String {
    anstream::adapter::strip_str(&terminal(
        report,
        TerminalOptions {
            width,
            links: false,
        },
    ))
    .to_string()
}

#[test]
fn sample_reports_read_as_approved() {
    for name in ["v1", "cleared", "hostile"] {
        insta::assert_snapshot!(format!("{name}_markdown"), markdown(&fixture(name)));
        insta::assert_snapshot!(format!("{name}_terminal"), uncoloured(&fixture(name), 100));
    }
}

#[test]
fn a_capable_terminal_gets_colour_and_hyperlinks_in_place_of_addresses() {
    let text = terminal(
        &fixture("cleared"),
        TerminalOptions {
            width: 100,
            links: true,
        },
    );
    assert!(
        !anstream::adapter::strip_str(&text)
            .to_string()
            .contains("https://github.com")
    );
    insta::assert_snapshot!("cleared_in_colour", text.replace('\x1b', "␛"));
}

#[test]
fn only_commands_and_addresses_outgrow_a_narrow_terminal() {
    let report = fixture("v1");
    let text = uncoloured(&report, 40);
    let long_lines = text
        .lines()
        .filter(|line| line.chars().count() > 40)
        .map(str::trim);
    assert_eq!(
        long_lines
            .filter(|line| !line.starts_with("https://"))
            .collect::<Vec<_>>(),
        report.next_step.commands
    );
}

#[test]
fn a_flaky_test_does_not_hide_the_error_that_blocks_its_check() {
    let mut report = fixture("v1");
    let flaky_tests = fixture("cleared")
        .classifications
        .swap_remove(0)
        .failing_tests;
    report
        .classifications
        .retain(|check| check.classification == Classification::Deterministic);
    report.classifications[0].failing_tests = flaky_tests;
    for text in [markdown(&report), uncoloured(&report, 100)] {
        assert!(
            text.contains("error TS2322") && text.contains("pays by card"),
            "{text}"
        );
    }
}

#[test]
fn evidence_that_the_reason_states_is_not_repeated_and_keeps_its_links() {
    let mut report = fixture("cleared");
    report.classifications[0].reason =
        "Failed in 4 of 61 runs; passed on a rerun in #812.".to_owned();
    assert_eq!(uncoloured(&report, 100).matches("4 of 61").count(), 1);
    assert_eq!(markdown(&report).matches("4 of 61").count(), 1);
    assert!(markdown(&report).contains("/runs/8790/job/64"));
}
