//! A ledger that one sync cannot fill: what comes first, and what it claims meanwhile.

use crate::ledger_stories::*;
use crate::stories::*;
use crate::support::{Product, Report, Server, World, log, pass};

fn sync_at_most(product: &Product, requests: usize) -> Report {
    ledger(
        product,
        &format!("sync --max-requests {requests} --format json"),
    )
    .report()
}

/// A run of the default branch every five minutes until `newest`. Every tenth flips.
fn add_runs(world: &mut World, runs: i64, newest: i64) {
    for run in 0..runs {
        let commit = world.commit(newest + 5 * run);
        if run % 10 == 0 {
            commit.ci([wrong_total()]).rerun([pass("unit")]);
        } else {
            commit.ci([pass("unit")]);
        }
    }
}

fn flips(product: &Product) -> u64 {
    report(product)["tests"][0]["flips"].as_u64().unwrap_or(0)
}

#[test]
fn each_sync_keeps_its_cap_and_goes_on_and_claims_only_what_it_read() {
    let mut world = World::new();
    add_runs(&mut world, 250, 10);
    let (server, clean) = synced(world);
    let product = Product::new(&server);
    server.take_exchanges();

    let mut syncs = 0;
    while sync_at_most(&product, 12)["complete"] == false {
        let mut requests = server.take_exchanges();
        requests.retain(|its| its.status != 304 && its.request.path.contains("/repos/"));
        assert!(requests.len() <= 12, "{}", requests.len());
        let coverage = report(&product)["coverage"].clone();
        let since: jiff::Timestamp = coverage["complete_since"]
            .as_str()
            .unwrap()
            .parse()
            .unwrap();
        let reruns = |world: &mut World| {
            let later = world
                .suites
                .iter()
                .filter(|suite| suite.created_at() > since);
            later.filter(|suite| suite.attempts.len() > 1).count() as u64
        };
        assert!(flips(&product) >= server.with_world(reruns), "{coverage}");
        assert_eq!(coverage["complete"], flips(&product) == 25);
        syncs += 1;
        assert!(syncs < 12);
    }

    assert!(syncs > 1);
    assert_eq!(export(&product), export(&clean));
}

#[test]
fn the_hole_that_a_short_sync_leaves_after_a_pause_is_filled() {
    let mut world = World::new();
    add_runs(&mut world, 20, 2000);
    let (server, product) = synced(world);
    server.with_world(|world| add_runs(world, 250, 10));

    sync_at_most(&product, 8);

    assert_eq!(report(&product)["coverage"]["complete"], false);
    assert_eq!(sync(&product)["complete"], true);
    assert_eq!(flips(&product), 27);
}

#[test]
fn reruns_are_read_before_newer_green_runs_which_still_lower_the_score() {
    let mut world = World::new();
    for run in 0..3 {
        world
            .commit(900 + run)
            .ci([wrong_total()])
            .rerun([pass("unit")]);
    }
    for run in 0..60 {
        world.commit(10 + run).ci([pass("unit")]);
    }
    let (server, clean) = synced(world);
    let product = Product::new(&server);

    let summary = sync_at_most(&product, 8);

    let (part, whole) = (report(&product), report(&clean));
    assert_eq!(
        (&summary["runs_remaining"], flips(&product)),
        (&60.into(), 3),
        "{summary:?}"
    );
    assert_eq!(part["totals"], whole["totals"]);
    // Three flips in the last 20 runs score 0.23 or more.
    assert!(part["tests"][0]["score"].as_f64() < Some(0.15), "{part:?}");
    // A run that was not opened may have muted it.
    let has_recovered = |report: &Report| report["tests"][0]["has_recovered"].clone();
    assert_eq!([has_recovered(&part), has_recovered(&whole)], [false, true]);
}

#[test]
fn two_failures_with_an_unread_commit_between_them_are_no_breakage() {
    let mut world = World::new();
    world.commit(300).ci([wrong_total()]);
    world.commit(200).ci([pass("unit")]);
    world.commit(100).ci([wrong_total()]);
    let server = Server::start(world);
    let product = Product::new(&server);

    assert_eq!(sync_at_most(&product, 6)["runs_remaining"], 1);

    assert_eq!(report(&product)["broken"].to_string(), "[]");
}

#[test]
fn a_ledger_that_has_caught_up_spends_at_most_60_requests_on_green_reports() {
    let mut world = World::new();
    for run in 0..120 {
        let green = pass("unit").artifact("junit", log::junit(&[("test_total", None)]));
        world.commit(10 + run).ci([green]);
    }
    let server = Server::start(world);
    let product = Product::new(&server);
    assert_eq!(sync_at_most(&product, 20)["coverage"]["complete"], true);

    let next = sync(&product);

    assert!(
        (50..=60).contains(&next["requests"].as_u64().unwrap()),
        "{next:?}"
    );
    assert!(
        next["complete"] == false && next["warnings"] == serde_json::json!([]),
        "{next:?}"
    );
}

#[test]
fn a_longer_period_is_listed_when_it_is_asked_for() {
    let mut world = green_base();
    add_runs(&mut world, 1, 20 * 24 * 60);
    let server = Server::start(world);
    let product = Product::new(&server);
    ledger(&product, "sync --since 7d").success();
    assert_eq!(flips(&product), 0);

    sync(&product);

    assert_eq!(flips(&product), 1);
}
