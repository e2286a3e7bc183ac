//! No damage makes a reader panic, or makes a report of failures read as a pass.

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed};

use super::{fixture, reports};
use crate::extract::{Patterns, read_file, read_test_reports};

fn is_never_a_pass(file: &[u8]) -> bool {
    let patterns = Patterns::default();
    let inspected = read_file(file, &patterns).ok();
    let readings = inspected
        .into_iter()
        .chain([read_test_reports(file, &patterns)]);
    readings
        .into_iter()
        .all(|reading| reading.findings.shows_a_failure())
}

fn report() -> impl Strategy<Value = Vec<u8>> {
    prop::sample::select(reports()).prop_map(|name| fixture(&name))
}

fn edit() -> impl Strategy<Value = (Index, Option<u8>)> {
    let markup = prop::sample::select(&b"<>/'\"&[]{}:,\\!-\n"[..]);
    (
        any::<Index>(),
        prop::option::of(prop_oneof![any::<u8>(), markup]),
    )
}

fn edited(mut bytes: Vec<u8>, edits: &[(Index, Option<u8>)]) -> Vec<u8> {
    for (index, byte) in edits {
        let at = index.index(bytes.len());
        bytes.splice(at..=at, *byte);
    }
    bytes
}

/// `PROPTEST_CASES` makes it run for longer.
fn config() -> Config {
    let cases = std::env::var("PROPTEST_CASES")
        .ok()
        .and_then(|cases| cases.parse().ok());
    Config {
        cases: cases.unwrap_or(200),
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn no_changed_bytes_turn_a_failing_report_into_a_pass(report in report(), edits in prop::collection::vec(edit(), 1..6)) {
        prop_assert!(is_never_a_pass(&edited(report, &edits)));
    }

    #[test]
    fn a_report_that_is_cut_anywhere_is_never_whole(report in report(), end in any::<Index>()) {
        let cut = &report[..end.index(report.trim_ascii_end().len())];
        prop_assert!(read_test_reports(cut, &Patterns::default()).findings.unaccounted.is_some());
    }

    #[test]
    fn no_damage_after_a_banner_turns_a_failing_report_into_a_pass(report in report(), edit in edit()) {
        let report = edited(report, &[edit]);
        let file = [b"\n> shop@1.0.0 test\n\n", &report[..], b"\nDone in 2s.\n"].concat();
        prop_assert!(read_test_reports(&file[..], &Patterns::default()).findings.shows_a_failure());
    }
}
