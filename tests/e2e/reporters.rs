//! A test reporter's check has no log. It follows the job whose tests it names, and is never cleared alone.

use crate::stories::*;
use crate::support::world::Job;
use crate::support::{Report, classify, fail, log, pass, reporter};

const REPORT: &str = "Test results";
const TOTAL: (&str, &str) = ("test_total", log::WRONG_TOTAL);

/// `test_total` is a known flake.
fn with(jobs: impl IntoIterator<Item = Job>) -> Report {
    let mut world = known_flake();
    world.pull(7).push(60).ci(jobs);
    classify(world, 7)
}

#[track_caller]
fn assert_follows_the_flake(report: &Report) {
    assert_eq!(report["status"], "not_blocking", "{report:?}");
    assert_eq!(report.verdict("unit"), FLAKY);
    assert_eq!(report.verdict(REPORT), "flaky another_job none");
    assert!(report.each("gaps", "what").is_empty(), "{report:?}");
}

#[track_caller]
fn assert_blocks(report: &Report) {
    assert_eq!(report["status"], "blocking", "{report:?}");
    assert_eq!(report.check(REPORT)["blocks_merge"], true, "{report:?}");
}

#[test]
fn a_report_of_a_known_flake_follows_its_job() {
    assert_follows_the_flake(&with([wrong_total(), reporter(REPORT, 1, &[TOTAL])]));
}

#[test]
fn a_report_of_a_real_failure_follows_its_job_too() {
    let vat = ("test_vat", "KeyError: 'rate'");

    let report = with([
        fail("unit", log::pytest_failures(&[vat])),
        reporter(REPORT, 1, &[vat]),
    ]);

    assert_blocks(&report);
    assert_eq!(report.verdict(REPORT), "genuine another_job none");
}

#[test]
fn a_report_alone_is_never_cleared() {
    for test in [TOTAL, ("test_payment", log::CONNECTION_RESET)] {
        assert_blocks(&with([pass("unit"), reporter(REPORT, 1, &[test])]));
    }
}

#[test]
fn a_report_that_names_another_test_too_blocks() {
    // The second name only starts like the flake's.
    for other in ["test_vat", "test_total_with_vat"] {
        let report = with([
            wrong_total(),
            reporter(REPORT, 2, &[TOTAL, (other, "KeyError")]),
        ]);

        assert_eq!(report.verdict("unit"), FLAKY);
        assert_blocks(&report);
    }
    assert_blocks(&with([
        wrong_total(),
        reporter(REPORT, 1, &[("test_total_with_vat", "KeyError")]),
    ]));
}

#[test]
fn a_report_that_counts_more_failures_than_it_annotates_blocks() {
    let report = with([wrong_total(), reporter(REPORT, 2, &[TOTAL])]);

    assert_eq!(report.verdict("unit"), FLAKY);
    assert_blocks(&report);
}

#[test]
fn a_report_that_is_filed_under_another_workflow_still_follows_its_job() {
    let filed_under_labels = |test| {
        let mut world = pull_with_known_flake();
        let checks = [pass("label"), reporter(REPORT, 1, &[test])];
        world.pull(7).head().workflow("Labels", checks);
        classify(world, 7)
    };

    assert_follows_the_flake(&filed_under_labels(TOTAL));
    assert_blocks(&filed_under_labels(("test_vat", "KeyError: 'rate'")));
}
