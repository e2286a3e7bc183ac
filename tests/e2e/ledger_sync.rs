//! `ledger sync`: what it reads, and that it loses and doubles nothing.

use std::time::Duration;

use crate::ledger_stories::*;
use crate::stories::*;
use crate::support::world::{DAY, running};
use crate::support::{Fault, Port, Product, Server, World, log, pass};

/// What a sync leaves of a budget of 5,000.
const RESERVE: u64 = 2_000;

/// Flips of each kind of evidence: logs, an artifact, and neighbouring commits.
fn busy() -> World {
    let mut world = known_flake();
    for number in 2..12 {
        world
            .pull(number)
            .push(300)
            .ci([connection_reset()])
            .rerun([pass("unit")]);
    }
    let reported = wrong_total().artifact(
        "junit",
        log::junit(&[("test_total", Some(log::WRONG_TOTAL))]),
    );
    world.commit(200).ci([reported]);
    world.commit(100).ci([pass("unit")]);
    world
}

#[test]
fn a_forks_run_counts_as_a_cost_and_its_logs_are_not_read() {
    let mut world = green_base();
    world
        .pull(1)
        .fork()
        .branch("main")
        .push(600)
        .ci([wrong_total()])
        .rerun([pass("unit")]);

    let (server, product) = synced(world);

    assert_eq!(server.take_downloads(), 0);
    let report = report(&product);
    assert_eq!(report["runs_reviewed"], 1);
    assert_eq!(report["totals"]["runs_red_by_flakes"], 1);
    assert_eq!(standings(&report), [""; 0]);
}

#[test]
fn only_the_red_jobs_log_is_downloaded() {
    assert_eq!(synced(known_flake()).0.take_downloads(), 1);
}

#[test]
fn a_second_sync_costs_at_most_ten_requests_and_changes_nothing() {
    let (server, product) = synced(busy());
    let before = export(&product);
    server.take_exchanges();

    assert_eq!(sync(&product)["runs_synced"], 0);

    assert!(server.take_exchanges().len() <= 10);
    assert_eq!(export(&product), before);
    assert_eq!(
        standings(&report(&product)),
        ["test_payment active 10/10", "test_total active 2/2"]
    );
}

#[test]
fn a_later_rerun_of_an_old_run_is_picked_up() {
    let mut world = green_base();
    let run = world.pull(1).push(20 * DAY).ci([wrong_total()]).id();
    let (server, product) = synced(world);
    assert_eq!(standings(&report(&product)), ["test_total watching 0/1"]);

    server.with_world(|world| world.run(run).rerun([pass("unit")]).at(10).id());
    sync(&product);

    assert_eq!(standings(&report(&product)), ["test_total active 1/1"]);
    let fresh = Product::new(&server);
    sync(&fresh);
    assert_eq!(export(&product), export(&fresh));
}

#[test]
fn a_sync_stops_at_a_low_budget_and_the_next_one_finishes() {
    let (server, clean) = synced(busy());
    let product = Product::new(&server);
    server.set_rest_budget(RESERVE + 8);

    let stopped = sync(&product);

    assert!(
        stopped["complete"] == false && stopped["runs_synced"].as_u64() > Some(0),
        "{stopped:?}"
    );
    assert!(
        stopped["warnings"].to_string().contains("budget"),
        "{stopped:?}"
    );
    server.set_rest_budget(5_000);
    assert_eq!(sync(&product)["complete"], true);
    assert_eq!(export(&product), export(&clean));
}

#[test]
fn what_a_lasting_fault_kept_out_comes_with_the_next_sync() {
    let (server, clean) = synced(busy());
    let faults = [
        Fault::Status(422).on_body("checkRuns"),
        Fault::Forbidden.on_path("/logs"),
        Fault::Status(502)
            .on_path("/artifacts/")
            .on_port(Port::Blobs),
        Fault::Forbidden.on_path("/compare/"),
    ];
    for fault in faults {
        let product = Product::new(&server);
        server.inject(fault);
        let spoilt = sync(&product);
        assert!(
            spoilt["complete"] == false && spoilt["warnings"][0].is_string(),
            "{spoilt:?}"
        );

        server.clear_faults();

        assert_eq!(sync(&product)["complete"], true);
        assert_eq!(export(&product), export(&clean));
    }
}

#[test]
fn two_syncs_at_once_give_what_one_does() {
    let (server, clean) = synced(busy());
    let product = Product::new(&server);
    server.set_latency(Duration::from_millis(20));

    std::thread::scope(|scope| {
        scope.spawn(|| sync(&product));
        sync(&product);
    });

    assert_eq!(export(&product), export(&clean));
}

#[test]
fn old_events_are_dropped_and_the_retention_is_remembered() {
    let mut world = green_base();
    world
        .pull(1)
        .push(20 * DAY)
        .ci([wrong_total()])
        .rerun([pass("unit")]);
    let (_server, product) = synced(world);
    assert!(export(&product).contains("test_total"));

    ledger(&product, "sync --keep 10d").success();
    sync(&product);

    assert!(!export(&product).contains("test_total"));
    assert_eq!(report(&product)["runs_reviewed"], 1);
}

#[test]
fn a_damaged_artifact_is_a_warning_and_the_log_still_counts() {
    let damaged = wrong_total().artifact("junit", "<testsuite tests=\"1\"><testcase name=");
    let server = Server::start(pull_with([damaged]));
    let product = Product::new(&server);

    let summary = sync(&product);

    assert!(
        summary["complete"] == true && summary["warnings"].to_string().contains("junit"),
        "{summary:?}"
    );
    assert_eq!(standings(&report(&product)), ["test_total watching 0/1"]);
}

#[test]
fn a_time_to_keep_that_is_under_a_day_is_refused() {
    let (_server, product) = synced(known_flake());
    let before = export(&product);

    for keep in ["6m", "23h", "6mo"] {
        assert!(
            ledger(&product, &format!("sync --keep {keep}"))
                .error()
                .contains("180d")
        );
    }

    assert_eq!(export(&product), before);
}

#[test]
fn age_is_counted_from_the_newest_run_and_not_from_the_clock() {
    let mut world = World::new();
    world
        .pull(1)
        .push(40 * DAY)
        .ci([wrong_total()])
        .rerun([pass("unit")]);
    let (_server, product) = synced(world);

    ledger(&product, "sync --keep 10d").success();

    assert_eq!(standings(&report(&product)), ["test_total active 1/1"]);
}

#[test]
fn a_rerun_is_found_on_a_server_whose_graphql_gives_no_attempts() {
    let mut world = green_base();
    world.has_run_attempt = false;
    let run = world.pull(1).push(DAY).ci([wrong_total()]).id();
    world.commit(100).ci([pass("unit")]);
    let (server, product) = synced(world);

    server.with_world(|world| world.run(run).rerun([pass("unit")]).at(10).id());
    sync(&product);

    assert_eq!(standings(&report(&product)), ["test_total active 1/1"]);
}

#[test]
fn a_run_that_was_still_going_is_read_once_it_has_finished() {
    let mut world = green_base();
    let run = world.pull(1).push(DAY).ci([running("unit")]).id();
    world.commit(100).ci([pass("unit")]);
    let (server, product) = synced(world);
    assert_eq!(report(&product)["totals"]["runs"], 2);

    server.with_world(|world| world.run(run).finish(wrong_total()).id());
    sync(&product);

    assert_eq!(standings(&report(&product)), ["test_total watching 0/1"]);
}

fn old_flip() -> World {
    let mut world = green_base();
    world
        .pull(1)
        .push(150 * DAY)
        .ci([wrong_total()])
        .rerun([pass("unit")]);
    world
}

#[test]
fn a_sync_keeps_the_older_history_that_an_import_brought() {
    let (server, product) = synced(old_flip());
    let source = Product::new(&server);
    ledger(&source, "sync --since 200d --keep 365d").success();
    product.write("export.jsonl", export(&source));

    ledger(&product, "import export.jsonl").success();
    sync(&product);

    assert!(export(&product).contains("test_total"));
}

#[test]
fn a_period_longer_than_what_is_kept_is_a_warning() {
    let (_server, product) = synced(old_flip());

    let summary = ledger(&product, "sync --since 200d --format json").report();

    assert!(
        summary["warnings"].to_string().contains("--keep"),
        "{summary:?}"
    );
}

#[test]
fn a_report_says_when_its_runs_fill_only_a_part_of_its_window() {
    let (_server, product) = synced(known_flake());

    for (since, says_so) in [("60d", true), ("7d", false)] {
        let text = ledger(
            &product,
            &format!("report --since {since} --format markdown"),
        )
        .success();
        assert_eq!(text.contains("its runs are from"), says_so, "{text}");
    }
}
