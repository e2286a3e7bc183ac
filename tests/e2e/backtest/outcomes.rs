use super::{backtest, cases, of_pull};
use crate::stories::*;
use crate::support::log::TEST_FILE;
use crate::support::world::DAY;
use crate::support::{cancelled, fail, log, pass};

#[test]
fn a_later_pass_is_a_flake_three_failures_are_real_and_two_are_unsettled() {
    let mut world = green_base();
    world.commit(900).ci([fail("unit", log::tsc("cart.ts"))]);
    world.commit(800).ci([pass("unit")]);
    world
        .pull(1)
        .push(700)
        .ci([wrong_total()])
        .rerun([wrong_total()])
        .rerun([pass("unit")]);
    world
        .pull(2)
        .push(500)
        .ci([connection_reset()])
        .rerun([connection_reset()])
        .rerun([connection_reset()]);
    world
        .pull(3)
        .push(300)
        .ci([wrong_total()])
        .rerun([wrong_total()]);

    let result = backtest(world, &[]);

    let outcomes: Vec<_> = cases(&result).iter().map(|case| &case["outcome"]).collect();
    assert_eq!(outcomes, ["unsettled", "real", "flake"]);
    assert_eq!(of_pull(&result, 1, "why"), ["passed in attempt 3"]);
    assert_eq!(result["real"]["cleared"], 1);
    assert_eq!(result["real"]["interval"].to_string(), "[0.207,1.0]");
    assert_eq!(result["real_and_unsettled"]["total"], 2);
}

#[test]
fn three_pushes_that_fail_alike_are_all_real_and_three_that_differ_are_not() {
    for (second, outcome) in [(wrong_total(), "real"), (connection_reset(), "unsettled")] {
        let mut world = green_base();
        for (time, job) in [(300, wrong_total()), (200, second), (100, wrong_total())] {
            world.pull(7).push(time).changing(DOCUMENTATION).ci([job]);
        }

        assert_eq!(of_pull(&backtest(world, &[]), 7, "outcome"), [outcome; 3]);
    }
}

#[test]
fn a_push_settles_a_failure_only_by_changing_a_file_that_it_names() {
    for (file, outcome) in [(TEST_FILE, "real"), (DOCUMENTATION, "unsettled")] {
        let mut world = green_base();
        world.pull(7).files([TEST_FILE, DOCUMENTATION]);
        world
            .pull(7)
            .push(200)
            .changing(TEST_FILE)
            .ci([wrong_total()]);
        world.pull(7).push(100).changing(file).ci([pass("unit")]);

        assert_eq!(of_pull(&backtest(world, &[]), 7, "outcome"), [outcome]);
    }
}

#[test]
fn a_force_push_that_leaves_the_file_as_it_was_settles_nothing() {
    let mut world = green_base();
    world.file(TEST_FILE, "def test_total(): ...");
    world
        .pull(7)
        .files([TEST_FILE])
        .push(200)
        .changing(TEST_FILE)
        .ci([wrong_total()]);
    world
        .pull(7)
        .force_push(100)
        .changing(TEST_FILE)
        .ci([pass("unit")]);

    assert_eq!(of_pull(&backtest(world, &[]), 7, "outcome"), ["unsettled"]);
}

#[test]
fn a_failure_that_passed_in_another_run_of_its_commit_is_not_real() {
    let mut world = green_base();
    world
        .pull(7)
        .push(300)
        .ci([wrong_total()])
        .rerun([wrong_total()])
        .rerun([wrong_total()]);
    world.pull(7).head().ci([pass("unit")]).at(20);

    assert_eq!(of_pull(&backtest(world, &[]), 7, "outcome"), ["unsettled"]);
}

#[test]
fn a_job_that_first_fails_in_a_rerun_is_judged_at_the_end_of_that_attempt() {
    let mut world = green_base();
    let other = || fail("e2e", log::pytest("test_login", "KeyError: 'user'"));
    world
        .pull(7)
        .push(300)
        .ci([wrong_total(), pass("e2e")])
        .rerun([pass("unit"), other()])
        .rerun([pass("e2e")]);

    let result = backtest(world, &[]);

    assert_eq!(of_pull(&result, 7, "check_name"), ["unit", "e2e"]);
    assert_eq!(
        of_pull(&result, 7, "why"),
        ["passed in attempt 2", "passed in attempt 3"]
    );
    let times = of_pull(&result, 7, "failed_at");
    assert!(times[0] < times[1], "{times:?}");
}

#[test]
fn a_rerun_of_all_jobs_after_a_rerun_of_one_is_an_attempt_of_its_own() {
    let mut world = green_base();
    let first = world.pull(7).push(300).ci([pass("lint"), wrong_total()]);
    first
        .rerun([pass("unit")])
        .rerun([pass("lint"), wrong_total()]);

    assert_eq!(
        of_pull(&backtest(world, &[]), 7, "why"),
        ["passed in attempt 2"]
    );
}

#[test]
fn followers_interruptions_and_ignored_checks_are_no_cases_and_a_time_limit_is_one() {
    let mut world = green_base();
    world.file(CONFIGURATION, "[checks]\nignore = ['docs']");
    let ignored = fail("docs", log::tsc("site.ts"));
    world.pull(7).push(300).ci([
        wrong_total(),
        cut_short(),
        fail("all", log::gate()),
        ignored,
    ]);
    world
        .pull(8)
        .push(200)
        .ci([cancelled("unit", "The run was canceled by @ana.")]);
    let too_long = "The job has exceeded the maximum execution time of 5m0s";
    world.pull(9).push(100).ci([cancelled("unit", too_long)]);

    let result = backtest(world, &[]);

    let pulls: Vec<_> = cases(&result)
        .iter()
        .map(|case| &case["pr_number"])
        .collect();
    assert_eq!(pulls, [9, 7]);
}

#[test]
fn the_period_and_the_limit_keep_the_newest() {
    for (flags, kept) in [
        (["--since", "1d"], 2),
        (["--limit", "1"], 1),
        (["--limit", "9"], 3),
    ] {
        let mut world = green_base();
        for (number, time) in [(1, DAY + 300), (2, 200), (3, 100)] {
            world.pull(number).push(time).ci([wrong_total()]);
        }

        let result = backtest(world, &flags);

        let pulls: Vec<_> = cases(&result)
            .iter()
            .map(|case| &case["pr_number"])
            .collect();
        assert_eq!(pulls, [3, 2, 1][..kept]);
        assert_eq!(result["complete"], true);
    }
}

#[test]
fn three_tries_that_end_alike_without_an_error_are_real() {
    let timed_out = || {
        cancelled(
            "unit",
            "The job has exceeded the maximum execution time of 1h0m0s",
        )
    };
    for (last, outcome) in [(timed_out(), "real"), (wrong_total(), "unsettled")] {
        let mut world = green_base();
        world
            .pull(7)
            .push(300)
            .ci([timed_out()])
            .rerun([timed_out()])
            .rerun([last]);

        let result = backtest(world, &[]);

        assert_eq!(of_pull(&result, 7, "outcome"), [outcome], "{result:#}");
    }
}

#[test]
fn a_fix_settles_a_failure_that_build_errors_hid_in_between() {
    let mut world = green_base();
    world.pull(7).files([TEST_FILE, DOCUMENTATION]);
    for (time, file, job) in [
        (400, DOCUMENTATION, wrong_total()),
        (300, DOCUMENTATION, fail("unit", log::tsc("cart.ts"))),
        (200, DOCUMENTATION, fail("unit", log::tsc("tax.ts"))),
        (100, TEST_FILE, pass("unit")),
    ] {
        world.pull(7).push(time).changing(file).ci([job]);
    }

    assert_eq!(of_pull(&backtest(world, &[]), 7, "outcome")[0], "real");
}

#[test]
fn failures_whose_logs_have_expired_are_not_said_not_to_exist() {
    let mut world = green_base();
    world.pull(7).push(300).ci([wrong_total().log_expired()]);

    let result = backtest(world, &[]);

    let advice = result["advice"].as_str().unwrap();
    assert!(advice.contains("could be judged"), "{result:#}");
}
