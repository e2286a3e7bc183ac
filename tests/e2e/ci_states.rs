//! The odd states that real runs and jobs are found in.

use crate::stories::*;
use crate::support::{Product, Server, cancelled, classify, fail, log, pass, running, skipped};

#[test]
fn a_finished_job_is_judged_while_its_run_goes_on_and_no_rerun_is_offered_yet() {
    let report = classify(pull_with([connection_reset(), running("browser")]), 7);

    assert_eq!(report.verdict("unit"), SUSPECTED);
    assert_eq!(report.each("pending", "check_name"), ["browser"]);
    assert_eq!(report["next_step"]["action"], "wait");
}

#[test]
fn a_run_that_has_no_jobs_yet_is_pending() {
    assert_eq!(classify(pull_with([]), 7)["status"], "pending");
}

#[test]
fn a_workflow_that_failed_to_start_blocks_beside_a_flake_and_is_not_rerun() {
    let mut world = pull_with([connection_reset()]);
    world
        .pull(7)
        .head()
        .workflow("Release", [])
        .failed_to_start();

    let report = classify(world, 7);

    assert_eq!(report["status"], "blocking");
    assert_eq!(report["next_step"]["action"], "investigate");
    assert!(
        !report["next_step"]["commands"]
            .to_string()
            .contains("rerun"),
        "{report:?}"
    );
}

#[test]
fn a_superseded_runs_jobs_with_unexpanded_names_are_not_judged() {
    let reason = "Canceling since a higher priority waiting request for CI-7 exists";
    let mut world = pull_with([cancelled("unit (${{ matrix.python }})", reason)]);
    world
        .pull(7)
        .head()
        .ci([pass("unit (3.12)"), pass("unit (3.13)")])
        .at(30);

    assert_eq!(classify(world, 7)["status"], "passing");
}

#[test]
fn a_failure_that_is_only_copied_into_a_new_attempt_is_judged_from_the_try_that_ran() {
    let mut world = green_base();
    let first = world
        .pull(7)
        .push(60)
        .ci([wrong_total(), fail("lint", log::failed_download())]);
    let ran = first.job_id("unit");
    first.rerun([pass("lint")]);

    let report = classify(world, 7);

    assert_eq!(report.verdict("unit"), REAL);
    assert_eq!(report.check("unit")["job_id"], ran);
    assert_eq!(report.each("recovered", "check_name"), ["lint"]);
}

#[test]
fn a_pass_of_the_same_name_in_another_workflow_proves_nothing() {
    let mut world = pull_with([wrong_total()]);
    world
        .pull(7)
        .head()
        .workflow("Nightly", [pass("unit")])
        .at(30);

    assert_eq!(classify(world, 7).verdict("unit"), REAL);
}

#[test]
fn failures_of_the_same_name_in_two_workflows_are_two_checks() {
    let mut world = pull_with([connection_reset()]);
    world.pull(7).head().workflow("Nightly", [wrong_total()]);

    let report = classify(world, 7);

    assert_eq!(
        report.each("classifications", "workflow"),
        ["Nightly", "CI"]
    );
    assert_eq!(
        report.each("classifications", "classification"),
        ["genuine", "suspected_flaky"]
    );
}

#[test]
fn a_newer_run_that_skips_the_job_does_not_hide_its_failure() {
    let mut world = pull_with([wrong_total(), pass("lint")]);
    world
        .pull(7)
        .head()
        .ci([skipped("unit"), pass("lint")])
        .at(30);

    assert_eq!(classify(world, 7).verdict("unit"), REAL);
}

#[test]
fn a_job_that_was_skipped_on_a_rerun_elsewhere_did_not_pass() {
    let mut world = pull_with([wrong_total()]);
    world
        .pull(1)
        .push(600)
        .ci([wrong_total()])
        .rerun([skipped("unit")]);

    assert_eq!(classify(world, 7).verdict("unit"), REAL);
}

#[test]
fn a_head_whose_jobs_were_all_skipped_has_no_checks() {
    assert_eq!(
        classify(pull_with([skipped("unit")]), 7)["status"],
        "no_checks"
    );
}

#[test]
fn a_timeout_a_fail_fast_and_a_persons_click_are_told_apart() {
    let endings = [
        (
            "browser",
            "The job has exceeded the maximum execution time of 30m0s",
            "time limit",
        ),
        (
            "unit (arm)",
            r#"The strategy configuration was canceled because "unit.x64" failed"#,
            "when unit failed",
        ),
        (
            "docs",
            "The run was canceled by @author-7.",
            "cancelled before it finished",
        ),
    ];
    let jobs = endings.map(|(name, annotation, _)| cancelled(name, annotation));

    let report = classify(pull_with(jobs.into_iter().chain([wrong_total()])), 7);

    for (name, _, words) in endings {
        assert!(
            report.check(name)["reason"].to_string().contains(words),
            "{report:?}"
        );
    }
}

#[test]
fn an_ejection_from_the_merge_queue_is_said_and_a_flake_there_is_queued_again() {
    let mut world = pull_with([pass("unit")]);
    world.pull(7).enqueue(20).ci([connection_reset()]);

    let report = classify(world, 7);

    assert_eq!(report.verdict("unit"), SUSPECTED);
    assert!(
        report["notes"].to_string().contains("merge queue ejected"),
        "{report:?}"
    );
    assert_eq!(
        report["next_step"]["commands"][0],
        "gh pr merge 7 --repo acme/shop"
    );
}

#[test]
fn an_ejection_before_the_last_push_and_another_pull_requests_are_not_judged() {
    let mut world = pull_with([pass("unit")]);
    world.pull(7).enqueue(40).ci([wrong_total()]);
    world.pull(7).push(30).ci([pass("unit")]);
    world.pull(70).push(60).ci([pass("unit")]);
    world.pull(70).enqueue(10).ci([wrong_total()]);

    assert_eq!(classify(world, 7)["status"], "passing");
}

#[test]
fn a_pass_before_a_force_push_proves_nothing() {
    let mut world = pull_with([pass("unit")]);
    world.pull(7).force_push(30).ci([wrong_total()]);

    assert_eq!(classify(world, 7).verdict("unit"), REAL);
}

#[test]
fn an_empty_log_is_unknown_and_a_gap_and_is_asked_for_again() {
    let mut world = green_base();
    let run = world
        .pull(7)
        .push(60)
        .ci([connection_reset().verbatim_log([])])
        .id();
    let server = Server::start(world);
    let product = Product::new(&server);

    let report = product.run(["7"]).report();
    assert_eq!(report.verdict("unit"), UNKNOWN);
    assert_eq!(report.each("gaps", "what"), ["log of unit"]);

    server.with_world(|world| world.run(run).finish(connection_reset()).id());
    assert_eq!(product.run(["7"]).report().verdict("unit"), SUSPECTED);
}

#[test]
fn an_earlier_try_with_an_empty_log_counts_as_a_repeat() {
    let mut world = green_base();
    world
        .pull(7)
        .push(60)
        .ci([connection_reset().verbatim_log("\u{feff}".as_bytes())])
        .rerun([connection_reset()]);

    assert_eq!(classify(world, 7).verdict("unit"), REAL);
}

#[test]
fn five_hundred_failing_tests_give_a_small_report_that_counts_the_rest() {
    let names: Vec<String> = (0..500)
        .map(|shelf| format!("test_shelf_{shelf}"))
        .collect();
    let error = format!("KeyError: '{}'", "shelf ".repeat(200));
    let failures: Vec<(&str, &str)> = names
        .iter()
        .map(|name| (name.as_str(), error.as_str()))
        .collect();
    let jobs = [
        fail("lint", log::failed_download()),
        fail("unit", log::pytest_failures(&failures)),
    ];
    let server = Server::start(pull_with(jobs));
    let product = Product::new(&server);

    let report = product.run(["7"]).report();

    assert_eq!(
        report.each("classifications", "check_name"),
        ["unit", "lint"]
    );
    let shown = report.check("unit")["failing_tests"]
        .as_array()
        .unwrap()
        .len();
    assert_eq!(report.check("unit")["omitted_tests"], 500 - shown);
    assert!(
        report["next_step"]["summary"]
            .to_string()
            .contains("500 failing tests"),
        "{}",
        report["next_step"]
    );
    for format in ["json", "markdown", "text"] {
        assert!(
            product.run(["7", "--format", format]).success().len() < 50_000,
            "{format}"
        );
    }
}
