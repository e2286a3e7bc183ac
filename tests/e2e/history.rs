//! How much history is read: the default against `--deep`, the window, and the cap.

use crate::stories::*;
use crate::support::world::DAY;
use crate::support::{Product, Server, classify, fail, log, pass};

#[test]
fn the_default_spot_checks_fifteen_logs_besides_the_checks_own() {
    let server = Server::start(buried_flake());

    let report = Product::new(&server).run(["7"]).report();

    assert_eq!(report.verdict("unit"), REAL);
    assert_eq!(server.take_downloads(), 1 + 15);
}

#[test]
fn deep_finds_the_flake_that_the_spot_check_misses() {
    let server = Server::start(buried_flake());

    let report = Product::new(&server).run(["7", "--deep"]).report();

    assert_eq!(report.verdict("unit"), FLAKY);
    assert_eq!(report.signals("unit"), ["test_recurrence very_high"]);
    assert_eq!(report["scan"]["deep"], true);
}

#[test]
fn max_logs_caps_history_but_not_the_checks_own_log() {
    let server = Server::start(buried_flake());

    let report = Product::new(&server)
        .run(["7", "--deep", "--max-logs", "3"])
        .report();

    assert_eq!(report.verdict("unit"), REAL);
    assert_eq!(server.take_downloads(), 1 + 3);
}

#[test]
fn a_log_that_later_passed_is_read_before_newer_ones_that_did_not() {
    let mut world = known_flake();
    for number in 10..30 {
        world
            .pull(number)
            .push(300)
            .ci([fail("unit", log::pytest("test_shelf", "KeyError: 'shelf'"))]);
    }
    world.pull(7).push(60).ci([wrong_total()]);

    assert_eq!(classify(world, 7).verdict("unit"), FLAKY);
}

#[test]
fn a_green_pull_request_costs_no_log() {
    let mut world = known_flake();
    world.pull(7).push(60).ci([pass("unit")]);
    let server = Server::start(world);

    assert_eq!(
        Product::new(&server).run(["7", "--deep"]).report()["status"],
        "passing"
    );
    assert_eq!(server.take_downloads(), 0);
}

#[test]
fn a_flake_older_than_the_window_counts_only_when_since_reaches_it() {
    let mut world = pull_with([wrong_total()]);
    world
        .pull(1)
        .push(20 * DAY)
        .ci([wrong_total()])
        .rerun([pass("unit")]);
    let server = Server::start(world);
    let product = Product::new(&server);

    assert_eq!(product.run(["7"]).report().verdict("unit"), REAL);
    assert_eq!(
        product
            .run(["7", "--since", "30d"])
            .report()
            .verdict("unit"),
        FLAKY
    );
}

#[test]
fn thin_history_offers_a_longer_window() {
    let server = Server::start(pull_with([wrong_total()]));

    assert!(
        Product::new(&server)
            .run(["7"])
            .success()
            .contains("--since 30d")
    );
}

#[test]
fn a_flake_behind_several_pages_of_green_runs_is_found() {
    let mut world = known_flake();
    for minutes_ago in 100..350 {
        world.commit(minutes_ago).ci([pass("unit")]);
    }
    world.pull(7).push(60).ci([wrong_total()]);

    assert_eq!(classify(world, 7).verdict("unit"), FLAKY);
}

#[test]
fn no_history_is_read_for_a_failure_that_it_could_not_clear() {
    let mut world = buried_flake();
    world.pull(7).files([log::TEST_FILE]);
    let server = Server::start(world);

    assert_eq!(
        Product::new(&server)
            .run(["7", "--deep"])
            .report()
            .verdict("unit"),
        REAL
    );
    assert_eq!(server.take_downloads(), 1);
}

#[test]
fn a_window_with_more_runs_than_github_lists_is_said_to_be_truncated() {
    let mut world = pull_with_known_flake();
    for minutes_ago in 100..1150 {
        world.commit(minutes_ago).ci([pass("unit")]);
    }

    let report = classify(world, 7);

    assert_eq!(report["scan"]["truncated"], true);
    assert_eq!(
        report.verdict("unit"),
        FLAKY,
        "the flake is among the newest runs"
    );
}
