//! Which failures elsewhere count as sightings of a flake, and when they mean that everything is broken.

use crate::stories::*;
use crate::support::{World, classify, fail, log, pass};

/// Numbers 1, 2 and 7 fail identically.
fn three_pulls_fail(mut world: World) -> World {
    world.pull(1).push(600).ci([wrong_total()]);
    world.pull(2).push(500).ci([wrong_total()]);
    world.pull(7).push(60).ci([wrong_total()]);
    world
}

/// The job has passed since the others failed.
fn seen_twice() -> World {
    let mut world = three_pulls_fail(green_base());
    world.commit(300).ci([pass("unit")]);
    world
}

#[test]
fn a_failure_in_two_independent_pull_requests_is_a_known_flake() {
    assert_eq!(classify(seen_twice(), 7).verdict("unit"), FLAKY);
}

#[test]
fn a_failure_on_two_separate_commits_of_the_base_is_a_known_flake() {
    let mut world = pull_with([wrong_total()]);
    for minutes_ago in [600, 400] {
        world.commit(minutes_ago).ci([wrong_total()]);
        world.commit(minutes_ago - 100).ci([pass("unit")]);
    }

    assert_eq!(classify(world, 7).verdict("unit"), FLAKY);
}

#[test]
fn two_pushes_of_one_pull_request_are_one_place() {
    let mut world = pull_with([wrong_total()]);
    world.pull(1).push(600).ci([wrong_total()]);
    world.pull(1).push(500).ci([wrong_total()]);
    world.commit(300).ci([pass("unit")]);

    assert_eq!(classify(world, 7).verdict("unit"), REAL);
}

#[test]
fn pull_requests_that_share_an_author_with_each_other_or_with_ours_are_not_independent() {
    for author in ["author-1", "author-7"] {
        let mut world = seen_twice();
        world.pull(2).author(author);

        assert_eq!(classify(world, 7).verdict("unit"), REAL, "{author}");
    }
}

#[test]
fn stacked_pull_requests_are_not_independent() {
    let mut world = pull_with([wrong_total()]);
    world.pull(1).push(600).ci([wrong_total()]);
    world.pull(2).stacked_on(1).push(500).ci([wrong_total()]);
    world.commit(300).ci([pass("unit")]);

    assert_eq!(classify(world, 7).verdict("unit"), REAL);
}

#[test]
fn a_pull_request_that_changes_the_failing_code_is_no_sighting() {
    let mut world = seen_twice();
    world.pull(2).files([log::TRACED_FILE]);

    assert_eq!(classify(world, 7).verdict("unit"), REAL);
}

#[test]
fn failures_inherited_from_a_breakage_of_the_base_are_no_sightings() {
    let mut world = seen_twice();
    world.commit(800).ci([wrong_total()]);
    world.commit(700).ci([wrong_total()]);

    assert_eq!(classify(world, 7).verdict("unit"), REAL);
}

#[test]
fn a_check_that_failed_elsewhere_in_other_ways_is_shown_and_clears_nothing() {
    let mut world = pull_with([wrong_total()]);
    world
        .pull(1)
        .push(600)
        .ci([fail("unit", log::pytest("test_tax", "KeyError: 'rate'"))]);
    world
        .pull(2)
        .push(500)
        .ci([fail("unit", log::pytest("test_stock", "KeyError: 'shelf'"))]);
    world.commit(300).ci([pass("unit")]);

    let report = classify(world, 7);

    assert_eq!(report.verdict("unit"), REAL);
    assert_eq!(report.signals("unit"), ["check_recurrence none"]);
}

/// A fork's log shows the failure of number 7, and then a pass.
fn flake_on_a_fork() -> World {
    let mut world = known_flake();
    world.pull(1).fork();
    world.pull(7).push(60).ci([wrong_total()]);
    world
}

#[test]
fn an_open_forks_log_is_no_evidence() {
    assert_eq!(classify(flake_on_a_fork(), 7).verdict("unit"), REAL);
}

#[test]
fn a_forks_merged_head_is_evidence() {
    let mut world = flake_on_a_fork();
    world.pull(1).merge(300).ci([pass("unit")]);

    assert_eq!(classify(world, 7).verdict("unit"), FLAKY);
}

#[test]
fn a_merged_forks_earlier_push_is_no_evidence() {
    let mut world = flake_on_a_fork();
    world.pull(1).push(400).ci([pass("unit")]);
    world.pull(1).merge(300).ci([pass("unit")]);

    assert_eq!(classify(world, 7).verdict("unit"), REAL);
}

#[test]
fn a_fork_is_itself_judged_like_any_pull_request() {
    let mut world = known_flake();
    world.pull(7).fork().push(60).ci([wrong_total()]);

    assert_eq!(classify(world, 7).verdict("unit"), FLAKY);
}

#[test]
fn a_failure_everywhere_with_no_pass_since_is_the_environments_and_still_blocks() {
    let report = classify(three_pulls_fail(green_base()), 7);

    assert_eq!(report.verdict("unit"), "genuine environment fix_separately");
    assert_eq!(report["status"], "blocking");
}

#[test]
fn a_build_error_everywhere_is_the_environments_unless_it_names_a_changed_file() {
    for (changed, verdict) in [
        ("README.md", "deterministic environment fix_separately"),
        ("src/cart.ts", "deterministic change fix"),
    ] {
        let mut world = green_base();
        world
            .pull(1)
            .push(600)
            .ci([fail("unit", log::tsc("src/cart.ts"))]);
        world
            .pull(2)
            .push(500)
            .ci([fail("unit", log::tsc("src/cart.ts"))]);
        world
            .pull(7)
            .files([changed])
            .push(60)
            .ci([fail("unit", log::tsc("src/cart.ts"))]);

        assert_eq!(classify(world, 7).verdict("unit"), verdict);
    }
}
