//! Whose failure it is when the base has been red too.

use crate::stories::*;
use crate::support::world::DAY;
use crate::support::{World, classify, fail, log, pass};

const INHERITED: &str = "genuine base_branch wait_for_base";

#[test]
fn where_the_base_fails_one_of_two_tests_the_other_is_the_authors() {
    let mut world = green_base();
    world.commit(300).ci([wrong_total()]);
    world.commit(200).ci([wrong_total()]);
    let both = log::pytest_failures(&[
        ("test_total", log::WRONG_TOTAL),
        ("test_vat", "KeyError: 'rate'"),
    ]);
    world.pull(7).push(60).ci([fail("unit", both)]);

    let report = classify(world, 7);

    assert_eq!(report.verdict("unit"), REAL);
    let summary = report["next_step"]["summary"].to_string();
    assert!(
        summary.contains("test_vat") && !summary.contains("test_total"),
        "{report:?}"
    );
    let tests = &report.check("unit")["failing_tests"];
    assert_eq!(
        [&tests[0]["cause"], &tests[1]["cause"]],
        ["change", "base_branch"]
    );
}

#[test]
fn the_same_test_failing_in_another_shard_of_the_base_is_the_bases() {
    let shard = |name| fail(name, log::pytest("test_total", log::WRONG_TOTAL));
    let mut world = World::new();
    for minutes_ago in [300, 200] {
        world
            .commit(minutes_ago)
            .ci([shard("unit (1)"), pass("unit (2)")]);
    }
    world
        .pull(7)
        .push(60)
        .ci([pass("unit (1)"), shard("unit (2)")]);

    assert_eq!(classify(world, 7).verdict("unit (2)"), INHERITED);
}

#[test]
fn a_workflow_that_never_runs_on_the_base_is_said_not_to() {
    let mut world = green_base();
    world.pull(7).push(60).workflow("Preview", [wrong_total()]);

    assert_eq!(classify(world, 7).signals("unit"), ["not_run_on_base none"]);
}

#[test]
fn a_breakage_of_a_base_that_is_older_than_the_window_is_found() {
    let mut world = World::new();
    world.commit(21 * DAY).ci([wrong_total()]);
    world.commit(20 * DAY).ci([wrong_total()]);
    world.pull(7).push(60).ci([wrong_total()]);

    assert_eq!(classify(world, 7).verdict("unit"), INHERITED);
}

#[test]
fn a_broken_release_branch_is_blamed_though_the_default_branch_is_green() {
    let mut world = green_base();
    world.commit_on("release", 300).ci([wrong_total()]);
    world.commit_on("release", 200).ci([wrong_total()]);
    world.commit(100).ci([pass("unit")]);
    world.pull(7).base("release").push(60).ci([wrong_total()]);

    assert_eq!(classify(world, 7).verdict("unit"), INHERITED);
}

/// Failures in several places and a pass since are just what a flake looks like.
#[test]
fn a_change_that_lands_again_after_its_revert_is_not_cleared_by_the_breakage_it_caused() {
    for red_commits_after_the_merge in [0, 1] {
        let mut world = green_base();
        world.pull(1).push(900).ci([wrong_total()]);
        world.pull(1).merge(800).ci([wrong_total()]);
        world.pull(2).push(700).ci([wrong_total()]);
        world.pull(3).push(650).ci([wrong_total()]);
        for _ in 0..red_commits_after_the_merge {
            world.commit(600).ci([wrong_total()]);
        }
        world.commit(500).ci([pass("unit")]);
        world.pull(7).push(60).ci([wrong_total()]);

        assert_eq!(classify(world, 7).verdict("unit"), REAL);
    }
}
