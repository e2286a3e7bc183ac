//! What the ledger and the list of flaky tests do for a pull request's verdict.

use crate::ledger_stories::*;
use crate::stories::*;
use crate::support::world::{DAY, Job};
use crate::support::{Report, World, classify, fail, log, pass};

/// [`wrong_total`] flipped too long ago for a verdict to look at, and number 7 ran `job`.
fn old_flake(days_ago: i64, job: Job) -> World {
    let mut world = pull_with([job]);
    world
        .pull(1)
        .push(days_ago * DAY)
        .ci([wrong_total()])
        .rerun([pass("unit")]);
    world
}

fn with_ledger(world: World) -> Report {
    synced(world)
        .1
        .run(["7", "--since", "3d", "--ledger", LEDGER])
        .report()
}

#[test]
fn a_recorded_flake_is_cleared_at_no_cost_in_requests() {
    let (server, product) = synced(old_flake(20, wrong_total()));
    let judge = |more: &[&str]| {
        server.take_exchanges();
        let report = product
            .run(["7", "--since", "3d", "--no-cache"].iter().chain(more))
            .report();
        (report, server.take_api_requests().len())
    };

    let ((without, usual), (with, requests)) = (judge(&[]), judge(&["--ledger", LEDGER]));

    assert_eq!(
        [without.verdict("unit"), with.verdict("unit")],
        [REAL, FLAKY]
    );
    assert!(
        with.check("unit")["signals"].to_string().contains("ledger"),
        "{with:?}"
    );
    assert!(requests <= usual, "{requests} against {usual}");
}

#[test]
fn a_flake_from_before_its_fix_excuses_nothing() {
    assert_eq!(
        with_ledger(old_flake(40, wrong_total())).verdict("unit"),
        REAL
    );
}

#[test]
fn a_recorded_flake_does_not_excuse_another_error_of_its_test() {
    let other = fail("unit", log::pytest("test_total", "KeyError: 'discount'"));

    assert_eq!(with_ledger(old_flake(20, other)).verdict("unit"), REAL);
}

#[test]
fn a_recorded_flake_does_not_excuse_a_change_to_its_file() {
    let mut world = old_flake(20, wrong_total());
    world.pull(7).files([log::TRACED_FILE]);

    let report = with_ledger(world);

    assert_eq!(report.verdict("unit"), REAL);
    assert_eq!(report.counter_signals("unit"), ["touches_change"]);
}

#[test]
fn lone_failures_on_the_default_branch_clear_only_when_there_are_two() {
    for (days, expected) in [(&[20][..], REAL), (&[20, 10], FLAKY)] {
        let mut world = pull_with([wrong_total()]);
        for day in days {
            world.commit((day + 1) * DAY).ci([pass("unit")]);
            world.commit(day * DAY).ci([wrong_total()]);
        }

        assert_eq!(with_ledger(world).verdict("unit"), expected);
    }
}

fn listing(test: &str, mut world: World) -> World {
    world.file(FLAKY_LIST, &format!("{test}\tthe payment mock is slow\n"));
    world
}

fn is_excused(report: &Report) -> bool {
    report
        .signals("unit")
        .iter()
        .any(|signal| signal.starts_with("quarantined"))
}

#[test]
fn a_quarantined_tests_usual_failure_is_flaky() {
    let mut seen_before = pull_with([wrong_total()]);
    seen_before.pull(1).push(600).ci([wrong_total()]);
    for world in [
        listing("test_payment", pull_with([connection_reset()])),
        listing("test_total", seen_before),
    ] {
        let report = classify(world, 7);

        assert_eq!(report.verdict("unit"), FLAKY);
        assert!(is_excused(&report), "{report:?}");
    }
}

#[test]
fn a_quarantined_tests_new_failure_is_real_even_once_the_ledger_has_it() {
    assert_eq!(
        with_ledger(listing("test_total", pull_with([wrong_total()]))).verdict("unit"),
        REAL
    );
}

#[test]
fn the_list_excuses_neither_a_change_to_the_test_nor_a_test_of_a_longer_name() {
    let mut changed = listing("test_payment", pull_with([connection_reset()]));
    changed.pull(7).files([log::TEST_FILE]);
    for world in [
        changed,
        listing("test_pay", pull_with([connection_reset()])),
    ] {
        let report = classify(world, 7);

        assert!(
            report.verdict("unit") != FLAKY && !is_excused(&report),
            "{report:?}"
        );
    }
}
