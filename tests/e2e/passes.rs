//! What counts as a pass on the same code, and what is merely green.

use crate::stories::*;
use crate::support::world::{CommitBuilder, Job};
use crate::support::{classify, fail, log, pass, pass_with};

const EXTERNAL: &str = "external_unknown external check_external";

/// Green jobs, each with the verdict that it leaves on [`wrong_total`], which ran four tests.
fn green_jobs() -> [(Job, &'static str); 5] {
    let skipped_the_tests = log::step("./test-if-ready.sh", "This is a draft.\n");
    [
        (pass("unit"), FLAKY),
        (pass_with("unit", log::pytest_passing(2)), REAL),
        (pass_with("unit", skipped_the_tests), REAL),
        (pass("unit").log_expired(), REAL),
        (pass("unit").conclusion("neutral"), REAL),
    ]
}

#[test]
fn another_run_is_a_pass_only_if_its_log_shows_as_many_tests() {
    for (case, (green, verdict)) in green_jobs().into_iter().enumerate() {
        let mut world = pull_with([green]);
        world.pull(7).head().ci([wrong_total()]).at(30);

        assert_eq!(classify(world, 7).verdict("unit"), verdict, "case {case}");
    }
}

#[test]
fn an_earlier_attempt_is_a_pass_only_if_its_log_shows_as_many_tests() {
    for (case, (green, verdict)) in green_jobs().into_iter().enumerate() {
        let mut world = green_base();
        world.pull(7).push(60).ci([green]).rerun([wrong_total()]);

        assert_eq!(classify(world, 7).verdict("unit"), verdict, "case {case}");
    }
}

#[test]
fn a_green_job_of_the_same_name_in_the_same_attempt_is_no_pass() {
    let mut one_after_the_other = green_base();
    one_after_the_other
        .pull(7)
        .push(60)
        .ci([pass("unit")])
        .rerun([wrong_total()]);

    assert_eq!(
        classify(pull_with([pass("unit"), wrong_total()]), 7).verdict("unit"),
        REAL
    );
    assert_eq!(classify(one_after_the_other, 7).verdict("unit"), FLAKY);
}

#[test]
fn an_apps_green_check_that_overlapped_the_red_one_is_no_pass() {
    // The green one starts a little less than 60 minutes ago, and runs for most of a minute.
    for (red_started, verdict) in [(60, EXTERNAL), (50, "flaky flaky_test rerun")] {
        let mut world = pull_with([pass("unit")]);
        world
            .pull(7)
            .head()
            .app("Device Farm", [pass("phones")])
            .rerun([fail("phones", "")])
            .at(red_started);

        assert_eq!(classify(world, 7).verdict("phones"), verdict);
    }
}

/// Posts a green status and then a red one, with these descriptions.
fn green_then_red<'w>(head: CommitBuilder<'w>, green: &str, red: &str) -> CommitBuilder<'w> {
    head.status("ci/tests", "success", green)
        .status("ci/tests", "failure", red)
}

fn verdict_on_statuses(green: &str, red: &str) -> String {
    let mut world = pull_with([pass("unit")]);
    green_then_red(world.pull(7).head(), green, red);
    classify(world, 7).verdict("ci/tests")
}

#[test]
fn a_status_that_turned_red_within_one_build_has_not_passed() {
    let mut world = pull_with([pass("unit")]);
    green_then_red(world.pull(7).head(), "Job succeeded.", "Job failed.").of_the_same_build();

    assert_eq!(classify(world, 7).verdict("ci/tests"), EXTERNAL);
    assert_eq!(verdict_on_statuses("Job succeeded.", "Job failed."), FLAKY);
}

#[test]
fn an_override_and_a_skip_are_no_pass() {
    for (green, verdict) in [
        ("Overridden by maintainer-1", EXTERNAL),
        ("Skipped.", EXTERNAL),
        ("Job succeeded.", FLAKY),
    ] {
        assert_eq!(
            verdict_on_statuses(green, "Job failed."),
            verdict,
            "{green}"
        );
    }
}

#[test]
fn a_status_that_passed_on_an_older_base_has_not_passed() {
    let red = "Job failed.   BaseSHA:2b2b2b2";

    assert_eq!(
        verdict_on_statuses("Job succeeded.   BaseSHA:1a1a1a1", red),
        EXTERNAL
    );
    assert_eq!(
        verdict_on_statuses("Job succeeded.   BaseSHA:2b2b2b2", red),
        FLAKY
    );
}
