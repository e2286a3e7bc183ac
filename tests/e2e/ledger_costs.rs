//! What the ledger says that flakes cost, and whose they are.

use serde_json::json;

use crate::ledger_stories::*;
use crate::stories::*;
use crate::support::log::TEST_FILE;
use crate::support::{World, fail, log, pass};

#[test]
fn a_run_is_red_by_flakes_only_if_nothing_else_failed_in_it() {
    let mut world = known_flake();
    let lint = || fail("lint", log::tsc("cart.ts"));
    world
        .pull(2)
        .push(500)
        .ci([wrong_total(), lint()])
        .rerun([pass("unit"), lint()]);
    world.pull(3).push(400).ci([lint()]);
    world
        .pull(3)
        .enqueue(300)
        .ci([wrong_total()])
        .rerun([pass("unit")]);

    let report = report_on(world);

    // Each job takes 40 seconds.
    assert_eq!(
        report["totals"],
        json!({"runs": 5, "red_runs": 4, "runs_red_by_flakes": 2, "minutes_lost": 2})
    );
    assert_eq!(standings(&report), ["test_total active 3/3"]);
}

#[test]
fn a_lone_flip_that_nobody_reran_turned_its_run_red_too() {
    let mut world = green_base();
    world.commit(200).ci([wrong_total()]);
    world.commit(100).ci([pass("unit")]);

    let report = report_on(world);

    assert_eq!(report["totals"]["runs_red_by_flakes"], 1);
    assert_eq!(report["jobs"], json!([]));
}

#[test]
fn a_job_that_flips_without_a_test_is_listed_with_its_symptom_and_its_gate_is_not() {
    let mut world = World::new();
    let red = [
        fail("docs", log::failed_download()),
        fail("all", log::gate()),
    ];
    world
        .pull(1)
        .push(500)
        .ci(red)
        .rerun([pass("docs"), pass("all")]);

    let report = report_on(world);

    assert_eq!(report.each("jobs", "name"), ["docs"]);
    let job = &report["jobs"][0];
    assert!(
        job["flips_without_a_test"] == 1 && job["symptoms"][0].is_string(),
        "{job}"
    );
    assert_eq!(report["totals"]["runs_red_by_flakes"], 1);
}

#[test]
fn of_two_equally_flaky_tests_the_costlier_comes_first() {
    let mut world = World::new();
    for number in 1..=6 {
        let shared =
            log::pytest_failures(&[("test_a", log::WRONG_TOTAL), ("test_b", log::WRONG_TOTAL)]);
        let red = [
            fail("unit", shared),
            fail("e2e", log::pytest("test_z", log::WRONG_TOTAL)),
        ];
        world
            .pull(number)
            .push(500)
            .ci(red)
            .rerun([pass("unit"), pass("e2e")]);
    }

    assert_eq!(
        report_on(world).each("tests", "name"),
        ["test_z", "test_a", "test_b"]
    );
}

#[test]
fn a_test_has_the_owners_and_the_link_of_its_file_in_the_repository() {
    let mut world = known_flake();
    world.file("CODEOWNERS", "* @acme/all\n/api/ @acme/api\n");
    world.file("docs/CODEOWNERS", "* @acme/unused\n");
    world.file(&format!("api/{TEST_FILE}"), "");

    let test = &report_on(world)["tests"][0];

    assert_eq!(test["owners"], json!(["@acme/api"]));
    assert_eq!(
        test["source_url"],
        format!("https://github.example/acme/shop/blob/HEAD/api/{TEST_FILE}")
    );
}

#[test]
fn a_name_that_is_masked_is_also_kept_as_it_was_printed() {
    let mut world = World::new();
    let red = fail("unit", log::pytest("test_wait[250ms]", log::WRONG_TOTAL));
    world.pull(1).push(500).ci([red]).rerun([pass("unit")]);

    let test = &report_on(world)["tests"][0];

    assert_eq!(test["name"], "test_wait[<duration>]");
    assert_eq!(test["printed_names"], json!(["test_wait[250ms]"]));
}
