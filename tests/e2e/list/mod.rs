//! `list` gives each pull request the verdict that it gets alone. `selection` is about which are
//! listed, `sharing` about requests and faults, and `output` about the formats.

mod output;
mod selection;
mod sharing;

use serde_json::Value;

use crate::stories::*;
use crate::support::world::running;
use crate::support::{Product, Server, World, fail, log, pass};

/// Number 1 passed on a rerun, and 7 has its flake. The others are in every common state.
fn busy_repository() -> World {
    let mut world = pull_with_known_flake();
    let bug = fail("unit", log::pytest("test_tax", "assert 19 == 20"));
    let lint = fail("lint", log::tsc("src/cart.ts"));
    world.pull(8).push(50).ci([bug, lint]);
    world.pull(9).push(40).ci([running("unit")]);
    let held = world.pull(10).files(["shop/payment.py"]);
    held.push(30).ci([connection_reset()]);
    let conflicting = world.pull(11).mergeable("CONFLICTING");
    conflicting.push(20);
    world.pull(12).push(10).ci([pass("unit")]);
    world.pull(13).push(900).ci([pass("unit")]);
    world.pull(13).merge(800).ci([pass("unit")]);
    world
}

#[track_caller]
fn listed(product: &Product, arguments: &[&str]) -> Vec<Value> {
    let list = product.run([&["list"], arguments].concat()).report();
    list["pulls"].as_array().expect("a list").clone()
}

fn numbers(pulls: &[Value]) -> Vec<u64> {
    let numbers = pulls.iter().map(|pull| pull["pr_number"].as_u64());
    numbers.collect::<Option<_>>().expect("each has a number")
}

#[track_caller]
fn assert_as_alone(server: &Server, pulls: &[Value], flags: &[&str]) {
    let product = Product::new(server);
    for pull in pulls {
        let number = pull["pr_number"].to_string();
        let alone = product.run([&[number.as_str()], flags].concat());
        if alone.code == Some(2) {
            assert_eq!(pull["status"], "unverified", "{pull:#}");
            assert!(pull["error"].is_string(), "{pull:#}");
            continue;
        }
        let alone = alone.report();
        for field in ["status", "next_step", "summary", "head_sha", "url"] {
            assert_eq!(pull[field], alone[field], "{field} of {pull:#}");
        }
    }
}

#[test]
fn each_open_pull_request_gets_the_verdict_that_it_gets_alone() {
    let server = Server::start(busy_repository());

    let pulls = listed(&Product::new(&server), &[]);

    assert_eq!(numbers(&pulls), [12, 11, 10, 9, 8, 7, 1]);
    assert_as_alone(&server, &pulls, &[]);
}

#[test]
fn the_flags_of_the_main_command_change_the_verdicts_alike() {
    let server = Server::start(pull_with_known_flake());
    let product = Product::new(&server);
    product.write(
        "strict.toml",
        "version = 1\n[checks]\ndeterministic = [\"unit\"]\n",
    );
    let status = |flags: &[&str]| listed(&product, &[&["7"], flags].concat())[0]["status"].clone();

    assert_eq!(status(&[]), "not_blocking");
    assert_eq!(status(&["--since", "2h"]), "blocking");
    assert_eq!(status(&["--max-logs", "0"]), "blocking");
    assert_eq!(status(&["--config", "strict.toml"]), "blocking");
}
