//! The rows of the verdict table, in order.

use crate::stories::*;
use crate::support::{World, cancelled, classify, fail, log, pass};

#[test]
fn a_compiler_error_is_deterministic_and_certain() {
    let report = classify(pull_with([fail("unit", log::tsc("src/cart.ts"))]), 7);

    assert_eq!(report.verdict("unit"), "deterministic change fix");
    assert_eq!(report.check("unit")["confidence"], "certain");
    assert_eq!(report["status"], "blocking");
}

#[test]
fn a_compiler_error_that_the_base_has_too_is_the_bases() {
    let mut world = pull_with([fail("unit", log::tsc("src/cart.ts"))]);
    world
        .commit(120)
        .ci([fail("unit", log::tsc("src/cart.ts"))]);

    assert_eq!(
        classify(world, 7).verdict("unit"),
        "deterministic base_branch wait_for_base"
    );
}

#[test]
fn a_compiler_error_beside_the_bases_is_still_the_changes() {
    let error = |file| format!("{file}(12,7): error TS2304: Cannot find name 'total'.\n");
    let mut world = pull_with([fail(
        "unit",
        log::failed_step("npx tsc", &(error("src/cart.ts") + &error("src/tax.ts"))),
    )]);
    world.commit(120).ci([fail(
        "unit",
        log::failed_step("npx tsc", &error("src/cart.ts")),
    )]);

    assert_eq!(
        classify(world, 7).verdict("unit"),
        "deterministic change fix"
    );
}

#[test]
fn a_job_that_passed_in_an_earlier_attempt_is_flaky() {
    let mut world = green_base();
    world
        .pull(7)
        .files([log::TEST_FILE])
        .push(60)
        .ci([pass("unit")])
        .rerun([wrong_total()]);

    let report = classify(world, 7);

    assert_eq!(report.verdict("unit"), FLAKY);
    assert_eq!(report.signals("unit"), ["rerun_detected high"]);
    assert_eq!(report["status"], "not_blocking");
}

#[test]
fn a_test_that_an_equally_long_attempt_did_not_fail_is_flaky() {
    let mut world = green_base();
    world
        .pull(7)
        .push(60)
        .ci([connection_reset()])
        .rerun([wrong_total()]);

    assert_eq!(classify(world, 7).verdict("unit"), FLAKY);
}

#[test]
fn a_test_that_a_shorter_attempt_may_not_have_reached_stays_genuine() {
    let shorter =
        log::pytest("test_payment", log::CONNECTION_RESET).replace("3 passed", "1 passed");
    let mut world = green_base();
    world
        .pull(7)
        .push(60)
        .ci([fail("unit", shorter)])
        .rerun([wrong_total()]);

    assert_eq!(classify(world, 7).verdict("unit"), REAL);
}

#[test]
fn a_test_that_passed_in_another_run_of_the_same_code_is_flaky() {
    let mut world = pull_with([pass("unit")]);
    world.pull(7).head().ci([wrong_total()]).at(30);

    assert_eq!(classify(world, 7).verdict("unit"), FLAKY);
}

#[test]
fn a_pass_on_an_older_base_proves_nothing() {
    let mut world = pull_with([pass("unit")]);
    world.commit(45).ci([pass("unit")]);
    world.pull(7).head().ci([wrong_total()]).at(30);

    assert_eq!(classify(world, 7).verdict("unit"), REAL);
}

#[test]
fn a_pass_for_another_event_proves_nothing() {
    let mut world = pull_with([wrong_total()]);
    world.pull(7).head().ci([pass("unit")]).event("push");

    assert_eq!(classify(world, 7).verdict("unit"), REAL);
}

#[test]
fn a_failed_download_is_infrastructure() {
    let report = classify(pull_with([fail("unit", log::failed_download())]), 7);

    assert_eq!(
        report.verdict("unit"),
        "suspected_flaky infrastructure rerun"
    );
    assert_eq!(report.check("unit")["blocks_merge"], false);
}

#[test]
fn a_lost_runner_is_infrastructure_though_it_left_no_log() {
    let lost = fail("unit", "")
        .log_missing()
        .note("The hosted runner lost communication with the server.");

    assert_eq!(
        classify(pull_with([lost]), 7).verdict("unit"),
        "suspected_flaky infrastructure rerun"
    );
}

#[test]
fn infrastructure_that_fails_three_times_running_blocks() {
    let download = || [fail("unit", log::failed_download())];
    let mut world = green_base();
    world
        .pull(7)
        .push(60)
        .ci(download())
        .rerun(download())
        .rerun(download());

    assert_eq!(
        classify(world, 7).verdict("unit"),
        "unknown infrastructure investigate"
    );
}

/// Two commits running of the base failed as number 7 does.
fn broken_base() -> World {
    let mut world = pull_with([wrong_total()]);
    world.commit(180).ci([wrong_total()]);
    world.commit(120).ci([wrong_total()]);
    world
}

#[test]
fn a_failure_inherited_from_a_broken_base_waits_for_it() {
    assert_eq!(
        classify(broken_base(), 7).verdict("unit"),
        "genuine base_branch wait_for_base"
    );
}

#[test]
fn a_base_that_has_been_fixed_calls_for_an_update_and_not_a_rerun() {
    let mut world = broken_base();
    world.commit(20).ci([pass("unit")]);

    let report = classify(world, 7);

    assert_eq!(report.verdict("unit"), "genuine base_branch update_branch");
    assert_eq!(report["next_step"]["action"], "update_branch");
}

#[test]
fn the_tested_base_is_the_one_that_the_log_names() {
    let mut world = World::new();
    let broken = world
        .commit(180)
        .ci([wrong_total()])
        .rerun([wrong_total()])
        .sha();
    world.commit(120).ci([pass("unit")]);
    world
        .pull(7)
        .push(60)
        .ci([wrong_total()])
        .tested_base(&broken);

    assert_eq!(
        classify(world, 7).verdict("unit"),
        "genuine base_branch update_branch"
    );
}

#[test]
fn a_tested_base_without_a_run_stands_as_its_nearest_ancestor_does() {
    let mut world = broken_base();
    world.commit(90);

    assert_eq!(
        classify(world, 7).verdict("unit"),
        "genuine base_branch wait_for_base"
    );
}

#[test]
fn a_pull_request_is_compared_with_its_own_base_and_not_the_default_branch() {
    let mut world = green_base();
    world
        .commit_on("release", 120)
        .ci([wrong_total()])
        .rerun([wrong_total()]);
    world.pull(7).base("release").push(60).ci([wrong_total()]);

    assert_eq!(
        classify(world, 7).verdict("unit"),
        "genuine base_branch wait_for_base"
    );
}

#[test]
fn a_failure_that_passed_on_a_rerun_elsewhere_is_a_known_flake() {
    let mut world = known_flake();
    world.pull(7).push(60).ci([wrong_total()]);

    let report = classify(world, 7);

    assert_eq!(report.verdict("unit"), FLAKY);
    assert_eq!(report.signals("unit"), ["check_recurrence high"]);
    assert_eq!(report["next_step"]["action"], "rerun");
}

#[test]
fn another_error_of_a_flaky_test_is_real() {
    let mut world = known_flake();
    world
        .pull(7)
        .push(60)
        .ci([fail("unit", log::pytest("test_total", "KeyError: 'price'"))]);

    assert_eq!(classify(world, 7).verdict("unit"), REAL);
}

#[test]
fn jobs_share_history_but_only_the_very_same_job_proves_a_rerun() {
    let mut world = known_flake();
    world
        .pull(7)
        .push(60)
        .ci([fail("shard 2", log::pytest("test_total", log::WRONG_TOTAL))]);
    let mut other_job_passed = pull_with([wrong_total()]);
    other_job_passed
        .pull(1)
        .push(600)
        .ci([wrong_total(), pass("shard 2")])
        .rerun([pass("shard 2")]);

    assert_eq!(classify(world, 7).verdict("shard 2"), FLAKY);
    assert_eq!(classify(other_job_passed, 7).verdict("unit"), REAL);
}

#[test]
fn a_symptom_in_the_error_is_suspected_flaky() {
    let report = classify(pull_with([connection_reset()]), 7);

    assert_eq!(report.verdict("unit"), SUSPECTED);
    assert_eq!(report.check("unit")["confidence"], "moderate");
}

#[test]
fn trouble_that_the_job_recovered_from_is_no_symptom() {
    let install = log::step(
        "pip install .",
        "WARNING: Retrying after ConnectionResetError(104, 'Connection reset by peer')\n",
    );
    let world = pull_with([fail(
        "unit",
        install + &log::pytest("test_total", log::WRONG_TOTAL),
    )]);

    assert_eq!(classify(world, 7).verdict("unit"), REAL);
}

#[test]
fn a_failing_test_that_nothing_clears_is_genuine() {
    let report = classify(pull_with([wrong_total()]), 7);

    assert_eq!(report.verdict("unit"), REAL);
    assert_eq!(report.check("unit")["confidence"], "moderate");
    assert_eq!(
        report.check("unit")["failing_tests"][0]["name"],
        "test_total"
    );
}

#[test]
fn a_failing_step_without_a_test_is_genuine_with_low_confidence() {
    let report = classify(
        pull_with([fail(
            "unit",
            log::failed_step("./check.sh", "error: the catalogue is out of date"),
        )]),
        7,
    );

    assert_eq!(report.verdict("unit"), REAL);
    assert_eq!(report.check("unit")["confidence"], "low");
}

#[test]
fn confidence_is_a_step_lower_where_the_job_never_runs_on_the_base() {
    let mut world = World::new();
    world.commit(600).ci([pass("lint")]);
    world.pull(7).push(60).ci([pass("lint"), wrong_total()]);

    assert_eq!(classify(world, 7).check("unit")["confidence"], "low");
}

#[test]
fn an_expired_log_is_unknown_and_a_gap() {
    let report = classify(pull_with([connection_reset().log_expired()]), 7);

    assert_eq!(report.verdict("unit"), UNKNOWN);
    assert_eq!(report.each("gaps", "why"), ["expired"]);
    assert_eq!(report["status"], "blocking");
}

#[test]
fn a_workflow_that_failed_to_start_is_unknown() {
    let mut world = green_base();
    world.pull(7).push(60).ci([]).failed_to_start();

    assert_eq!(classify(world, 7).verdict("CI"), UNKNOWN);
}

#[test]
fn a_manual_cancellation_and_a_jobs_own_time_limit_are_unknown() {
    let by_hand = cancelled("unit", "The run was canceled by @author-7.");
    let out_of_time = cancelled(
        "browser",
        "The job has exceeded the maximum execution time of 30m0s",
    );

    let report = classify(pull_with([by_hand, out_of_time]), 7);

    assert_eq!(
        [report.verdict("unit"), report.verdict("browser")],
        [UNKNOWN; 2]
    );
}
