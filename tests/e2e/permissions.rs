//! Tokens and people who may not do everything.

use crate::stories::*;
use crate::support::{Fault, Product, Report, Server, World, classify, fail, pass, running};

/// With a token that may not read check runs, as is reported of fine-grained ones.
fn without_checks_api(world: World) -> Report {
    let server = Server::start(world);
    server.inject(Fault::FieldForbidden("checkSuites").on_body("checkSuites"));
    server.inject(Fault::FieldForbidden("nodes").on_body("nodes(ids"));
    Product::new(&server).run(["7"]).report()
}

#[test]
fn without_the_checks_api_a_known_flake_is_still_found() {
    assert_eq!(
        without_checks_api(pull_with_known_flake()).verdict("unit"),
        FLAKY
    );
}

#[test]
fn without_the_checks_api_a_broken_base_is_still_blamed() {
    let mut world = pull_with([wrong_total()]);
    world.commit(300).ci([wrong_total()]);
    world.commit(200).ci([wrong_total()]);

    assert_eq!(
        without_checks_api(world).verdict("unit"),
        "genuine base_branch wait_for_base"
    );
}

#[test]
fn without_the_checks_api_attempts_running_jobs_and_statuses_are_still_seen() {
    let mut world = green_base();
    world
        .pull(7)
        .push(60)
        .ci([wrong_total(), running("browser")])
        .rerun([pass("unit")]);
    world
        .pull(7)
        .head()
        .status("ci/packaging", "failure", "Broke");

    let report = without_checks_api(world);

    assert_eq!(report.each("recovered", "check_name"), ["unit"]);
    assert_eq!(report.each("pending", "check_name"), ["browser"]);
    assert_eq!(
        report.each("classifications", "check_name"),
        ["ci/packaging"]
    );
}

#[test]
fn without_the_checks_api_other_apps_are_a_gap_and_nothing_is_called_green() {
    let mut world = pull_with([pass("unit")]);
    world.pull(7).head().app("Coverage", [fail("coverage", "")]);

    let report = without_checks_api(world);

    assert_eq!(report["status"], "unverified");
    assert!(
        report.each("gaps", "what").concat().contains("other apps"),
        "{report:?}"
    );
    assert!(
        report.each("gaps", "why").concat().contains("checks: read"),
        "{report:?}"
    );
}

#[test]
fn without_actions_read_a_failure_blocks_and_every_gap_names_the_permission() {
    let server = Server::start(pull_with_known_flake());
    server.inject(Fault::Forbidden.on_path("/actions/"));

    let report = Product::new(&server).run(["7"]).report();

    assert_eq!(report.verdict("unit"), UNKNOWN);
    assert_eq!(
        report.each("gaps", "why"),
        ["the token lacks the permission `actions: read`"; 2]
    );
}

#[test]
fn a_merge_queue_that_could_not_be_looked_at_is_not_called_green() {
    let mut world = pull_with([pass("unit")]);
    world.pull(7).enqueue(20).ci([wrong_total()]);
    let server = Server::start(world);
    server.inject(Fault::Forbidden.on_path("/actions/"));

    let report = Product::new(&server).run(["7"]).report();

    assert_eq!(report["status"], "unverified");
    assert_eq!(report.each("gaps", "what"), ["the merge queue's runs"]);
}

#[test]
fn a_user_who_may_not_rerun_is_sent_to_a_maintainer() {
    let mut world = pull_with([connection_reset()]);
    world.viewer_permission = "READ";

    let report = classify(world, 7);

    assert_eq!(report.verdict("unit"), SUSPECTED);
    assert_eq!(report["next_step"]["action"], "ask_maintainer");
    assert!(
        !report["next_step"]["commands"]
            .to_string()
            .contains("gh run rerun")
    );
}
