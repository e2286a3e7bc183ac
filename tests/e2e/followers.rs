//! Jobs that are red only because another is.

use crate::stories::*;
use crate::support::{classify, fail, log};

#[test]
fn followers_of_a_real_failure_block_with_it() {
    let report = classify(
        pull_with([wrong_total(), cut_short(), fail("ci-ok", log::gate())]),
        7,
    );

    assert_eq!(
        [report.verdict("unit (arm)"), report.verdict("ci-ok")],
        ["genuine another_job none"; 2]
    );
    assert_eq!(report["next_step"]["action"], "fix");
}

#[test]
fn followers_of_a_flake_are_cleared_with_it() {
    let mut world = known_flake();
    world
        .pull(7)
        .push(60)
        .ci([wrong_total(), cut_short(), fail("ci-ok", log::gate())]);

    let report = classify(world, 7);

    assert_eq!(
        [report.verdict("unit (arm)"), report.verdict("ci-ok")],
        ["flaky another_job none"; 2]
    );
    assert_eq!(report["status"], "not_blocking");
}

#[test]
fn a_gate_without_a_failed_job_to_follow_blocks() {
    assert_eq!(
        classify(pull_with([fail("ci-ok", log::gate())]), 7)["status"],
        "blocking"
    );
}

#[test]
fn a_name_alone_makes_no_gate_and_no_linter() {
    let named_as_gate = fail(
        "all-checks-passed",
        log::pytest("test_tax", "KeyError: 'rate'"),
    );

    let report = classify(
        pull_with([named_as_gate, fail("lint", log::failed_download())]),
        7,
    );

    assert_eq!(report.verdict("all-checks-passed"), REAL);
    assert_eq!(
        report.verdict("lint"),
        "suspected_flaky infrastructure rerun"
    );
}
