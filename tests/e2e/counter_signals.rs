//! What stops history or a symptom from clearing a failure.

use crate::stories::*;
use crate::support::{World, classify, fail, log, pass};

#[test]
fn a_known_flake_in_a_changed_file_is_not_cleared() {
    for changed in [log::TEST_FILE, log::TRACED_FILE] {
        let mut world = known_flake();
        world.pull(7).files([changed]).push(60).ci([wrong_total()]);

        let report = classify(world, 7);

        assert_eq!(report.verdict("unit"), REAL, "{changed}");
        assert_eq!(report.counter_signals("unit"), ["touches_change"]);
    }
}

#[test]
fn a_changed_file_past_the_first_page_still_stops_a_symptom() {
    let files = (0..250)
        .map(|number| format!("docs/{number}.md"))
        .chain([log::TRACED_FILE.to_owned()]);
    let mut world = green_base();
    world.pull(7).files(files).push(60).ci([connection_reset()]);

    let report = classify(world, 7);

    assert_eq!(report.verdict("unit"), REAL);
    assert_eq!(report.counter_signals("unit"), ["touches_change"]);
}

#[track_caller]
fn assert_stopped_by_repeats(world: World) {
    let report = classify(world, 7);
    assert_eq!(report.verdict("unit"), REAL);
    assert_eq!(report.counter_signals("unit"), ["repeats_here"]);
}

#[test]
fn a_symptom_that_repeats_in_a_second_attempt_is_not_cleared() {
    let mut world = green_base();
    world
        .pull(7)
        .push(60)
        .ci([connection_reset()])
        .rerun([connection_reset()]);

    assert_stopped_by_repeats(world);
}

#[test]
fn a_symptom_that_repeats_after_a_push_is_not_cleared() {
    let mut world = pull_with([connection_reset()]);
    world.pull(7).push(30).ci([connection_reset()]);

    assert_stopped_by_repeats(world);
}

#[test]
fn a_force_push_does_not_hide_a_repeat() {
    let mut world = pull_with([connection_reset()]);
    world.pull(7).force_push(30).ci([connection_reset()]);

    assert_stopped_by_repeats(world);
}

#[test]
fn a_symptom_that_repeats_in_another_job_is_not_cleared() {
    let elsewhere = fail(
        "unit (arm)",
        log::pytest("test_payment", log::CONNECTION_RESET),
    );

    assert_stopped_by_repeats(pull_with([connection_reset(), elsewhere]));
}

#[test]
fn an_earlier_try_that_cannot_be_read_counts_as_a_repeat() {
    let mut world = green_base();
    world
        .pull(7)
        .push(60)
        .ci([wrong_total().log_expired()])
        .rerun([connection_reset()]);

    assert_stopped_by_repeats(world);
}

#[test]
fn a_failure_copied_into_the_next_attempt_is_no_repeat() {
    let mut world = green_base();
    world
        .pull(7)
        .push(60)
        .ci([connection_reset(), fail("docs", log::failed_download())])
        .rerun([pass("docs")]);

    assert_eq!(classify(world, 7).verdict("unit"), SUSPECTED);
}

#[test]
fn a_known_flake_that_failed_three_attempts_is_flaky_but_no_longer_rerun() {
    let mut world = known_flake();
    world
        .pull(7)
        .push(60)
        .ci([wrong_total()])
        .rerun([wrong_total()])
        .rerun([wrong_total()]);

    assert_eq!(
        classify(world, 7).verdict("unit"),
        "flaky flaky_test investigate"
    );
}

#[test]
fn a_known_flake_that_failed_four_times_is_not_cleared() {
    let mut world = known_flake();
    world
        .pull(7)
        .push(60)
        .ci([wrong_total()])
        .rerun([wrong_total()]);
    world
        .pull(7)
        .push(30)
        .ci([wrong_total()])
        .rerun([wrong_total()]);

    assert_stopped_by_repeats(world);
}

#[test]
fn five_tests_failing_at_once_are_not_cleared_and_four_are() {
    let failures = ["test_a", "test_b", "test_c", "test_d", "test_e"]
        .map(|test| (test, log::CONNECTION_RESET));
    let report_on =
        |failures| classify(pull_with([fail("unit", log::pytest_failures(failures))]), 7);

    let five = report_on(&failures);

    assert_eq!(five.verdict("unit"), REAL);
    assert_eq!(five.counter_signals("unit"), ["many_failures"]);
    assert_eq!(report_on(&failures[..4]).verdict("unit"), SUSPECTED);
}

#[test]
fn where_the_tested_base_failed_once_only_a_pass_on_a_rerun_clears() {
    let base_failed_once = || {
        let mut world = pull_with([connection_reset()]);
        world.commit(120).ci([connection_reset()]);
        world
    };
    let mut with_rerun = base_failed_once();
    with_rerun
        .pull(1)
        .push(600)
        .ci([connection_reset()])
        .rerun([pass("unit")]);

    assert_eq!(
        classify(base_failed_once(), 7).check("unit")["blocks_merge"],
        true
    );
    assert_eq!(classify(with_rerun, 7).verdict("unit"), FLAKY);
}

#[test]
fn an_unreadable_failure_of_the_tested_base_stops_a_symptom() {
    let mut world = pull_with([connection_reset()]);
    world.commit(120).ci([connection_reset().log_expired()]);

    let report = classify(world, 7);

    assert_eq!(report.check("unit")["blocks_merge"], true);
    assert_eq!(report.each("gaps", "why"), ["expired"]);
}

#[test]
fn a_known_flake_never_excuses_its_neighbour() {
    let both = log::pytest_failures(&[
        ("test_total", log::WRONG_TOTAL),
        ("test_tax", "KeyError: 'rate'"),
    ]);
    let mut world = known_flake();
    world.pull(7).push(60).ci([fail("unit", both)]);

    assert_eq!(classify(world, 7).verdict("unit"), REAL);
}

#[test]
fn failures_that_were_counted_but_not_named_block() {
    let mut world = known_flake();
    world.pull(7).push(60).ci([fail(
        "unit",
        log::pytest_counting(2, &[("test_total", log::WRONG_TOTAL)]),
    )]);

    let report = classify(world, 7);

    assert_eq!(report.check("unit")["blocks_merge"], true);
    assert!(
        report
            .counter_signals("unit")
            .contains(&"unaccounted_failures"),
        "{report:?}"
    );
}

#[test]
fn a_runner_that_died_before_its_summary_blocks() {
    let whole = log::pytest("test_payment", log::CONNECTION_RESET);
    let (cut_short, _) = whole.split_once("= short test summary").unwrap();
    let log = format!(
        "{}##[error]Process completed with exit code 139.\n",
        cut_short.trim_end_matches('=')
    );

    assert_eq!(
        classify(pull_with([fail("unit", log)]), 7).check("unit")["blocks_merge"],
        true
    );
}

#[test]
fn the_changes_own_failure_outranks_an_inherited_one() {
    let both = log::pytest_failures(&[
        ("test_total", log::WRONG_TOTAL),
        ("test_tax", "KeyError: 'rate'"),
    ]);
    let mut world = pull_with([fail("unit", both)]);
    world.commit(120).ci([wrong_total()]).rerun([wrong_total()]);

    assert_eq!(classify(world, 7).verdict("unit"), REAL);
}

#[test]
fn a_runners_own_retries_are_one_try() {
    let rerun = format!("{}::test_payment RERUN  [ 25%]\n", log::TEST_FILE);
    let log = log::pytest("test_payment", log::CONNECTION_RESET)
        .replace("items\n\n", &format!("items\n\n{rerun}{rerun}"));
    let log = log.replace("3 passed", "3 passed, 2 rerun");

    assert_eq!(
        classify(pull_with([fail("unit", log)]), 7).verdict("unit"),
        SUSPECTED
    );
}

#[test]
fn only_an_earlier_try_makes_a_symptom_not_the_first() {
    let leg = || {
        fail(
            "unit (arm)",
            log::pytest("test_payment", log::CONNECTION_RESET),
        )
    };
    let mut twice = green_base();
    let head = twice.pull(7).push(60);
    head.ci([connection_reset()]).rerun([connection_reset()]);
    let mut unread = green_base();
    let head = unread.pull(7).push(60);
    head.ci([connection_reset().log_missing()])
        .rerun([connection_reset()]);
    for (world, words) in [
        (twice, "not for the first time"),
        (pull_with([connection_reset(), leg()]), "in another job too"),
        (unread, "a log that could not be read"),
    ] {
        let report = classify(world, 7);

        let reason = report.check("unit")["reason"].to_string();
        assert!(reason.contains(words), "{reason}");
        assert_eq!(report.verdict("unit"), REAL);
    }
}
