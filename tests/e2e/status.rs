//! Which checks are judged, where that leaves the pull request, and the exit code for it.

use crate::stories::*;
use crate::support::{Product, Server, World, classify, fail, log, pass, running};

/// Without the flag, every answer exits 0.
#[track_caller]
fn assert_status(world: World, status: &str, exit_code: i32) {
    let server = Server::start(world);
    let product = Product::new(&server);

    let with_flag = product.run(["7", "--exit-status"]);

    assert_eq!(product.run(["7"]).report()["status"], status);
    assert_eq!(
        (with_flag.code, with_flag.json()["status"].as_str()),
        (Some(exit_code), Some(status))
    );
}

#[test]
fn passing_checks_exit_0() {
    assert_status(pull_with([pass("unit")]), "passing", 0);
}

#[test]
fn cleared_failures_exit_0() {
    assert_status(pull_with([connection_reset()]), "not_blocking", 0);
}

#[test]
fn a_real_failure_exits_1_even_while_other_jobs_run() {
    assert_status(
        pull_with([wrong_total(), running("browser")]),
        "blocking",
        1,
    );
}

#[test]
fn a_running_job_beside_a_cleared_failure_exits_8() {
    assert_status(
        pull_with([connection_reset(), running("browser")]),
        "pending",
        8,
    );
}

#[test]
fn a_run_awaiting_approval_exits_8() {
    let mut world = green_base();
    world.pull(7).fork().push(60).ci([]).awaiting_approval();

    assert_status(world, "awaiting_approval", 8);
}

#[test]
fn a_failed_external_check_exits_8() {
    let mut world = pull_with([pass("unit")]);
    world
        .pull(7)
        .head()
        .status("ci/packaging", "error", "Broke");

    assert_status(world, "unverified", 8);
}

#[test]
fn a_head_without_checks_exits_8_however_green_the_push_before() {
    let mut world = pull_with([pass("unit")]);
    world.pull(7).push(5);

    assert_status(world, "no_checks", 8);
}

#[test]
fn an_apps_suite_that_never_starts_is_not_pending() {
    let mut world = pull_with([pass("unit")]);
    world.pull(7).head().app("Idle Bot", []);

    assert_status(world, "passing", 0);
}

#[test]
fn a_job_that_passed_on_its_rerun_is_listed_as_recovered() {
    let mut world = green_base();
    world
        .pull(7)
        .push(60)
        .ci([wrong_total(), pass("lint")])
        .rerun([pass("unit")]);

    let report = classify(world, 7);

    assert_eq!(report["status"], "passing");
    assert_eq!(report.each("recovered", "check_name"), ["unit"]);
}

#[test]
fn a_newer_run_on_the_head_supersedes_an_older_one() {
    let mut world = pull_with([wrong_total()]);
    world.pull(7).head().ci([pass("unit")]).at(30);

    assert_eq!(classify(world, 7)["status"], "passing");
}

#[test]
fn a_failure_in_the_merge_queue_is_judged_though_the_head_is_green() {
    let mut world = pull_with([pass("unit")]);
    world.pull(7).enqueue(20).ci([wrong_total()]);

    assert_eq!(classify(world, 7).verdict("unit"), REAL);
}

#[test]
fn every_failing_job_is_judged_when_they_fill_several_pages() {
    let shards = (0..120).map(|shard| fail(&format!("unit ({shard})"), log::tsc("src/cart.ts")));

    assert_eq!(
        classify(pull_with(shards), 7)["summary"]["deterministic"],
        120
    );
}

#[test]
fn required_checks_are_marked_and_come_first_in_the_next_step() {
    let mut world = pull_with([wrong_total(), fail("types", log::tsc("src/cart.ts"))]);
    world.require("unit");

    let report = classify(world, 7);

    assert_eq!(report.check("unit")["required"], true);
    assert_eq!(report.check("types")["required"], false);
    assert!(
        report["next_step"]["summary"]
            .as_str()
            .unwrap()
            .contains("unit"),
        "{report:?}"
    );
}
