use super::*;
use crate::extract::{TestToRun, reproduce};

const JS: &str = "Failures:\n\n1) Scenario: Pays # features/cart.feature:3\n   ✖ When I pay # steps.js:1\n       Error: declined\n\n";
const JS_END: &str = "4 steps (1 failed, 3 passed)\n0m00.1s (executing steps: 0m00.1s)\n";
const RUBY_LIST: &str =
    "Failing Scenarios:\ncucumber -p ci features/cart.feature:3 # Scenario: Pays\n\n";
const JVM_RUN: &str = "Failed scenarios:\nclasspath:shop/cart.feature:3 # Pays\n\n1 Scenarios (1 failed)\n1 Steps (1 failed)\n0m0.100s\n\n\
                       java.lang.AssertionError: declined\n\tat shop.Steps.pay(Steps.java:9)\n\tat ✽.I pay 1.50 in cash(classpath:shop/cart.feature:4)\n\n";

fn read(runner: &Runner, log: &str) -> RunnerOutput {
    (runner.parse)(&log.lines().collect::<Vec<_>>())
}

#[test]
fn an_unwritten_scenario_counts_only_beside_a_failure() {
    let counted = |outcomes| read(&RUNNER, &format!("2 scenarios ({outcomes})\n{JS_END}")).counted;
    assert_eq!(counted("1 failed, 1 pending"), 2);
    assert_eq!(counted("1 pending, 1 passed"), 0);
}

#[test]
fn a_run_without_totals_is_unfinished() {
    let whole = format!("{JS}1 scenario (1 failed)\n{JS_END}");
    assert!(!read(&RUNNER, &whole).unfinished);
    assert!(read(&RUNNER, JS).unfinished);
    assert!(read(&RUNNER, &format!("{whole}Feature: Till\nKilled")).unfinished);
}

#[test]
fn each_dialect_leaves_the_others_alone() {
    let log = format!("{JS}1 scenario (1 failed)\n{JS_END}");
    for runner in [BEHAT, BEHAVE, JVM, RUBY] {
        let output = read(&runner, &log);
        assert!(output.is_empty() && output.ran.is_none(), "{}", runner.name);
    }
}

#[test]
fn the_sum_of_parallel_processes_is_not_counted_again() {
    let log = |processes| {
        let totals = "1 scenario (1 failed)\n1 step (1 failed)\n";
        format!(
            "{processes} processes for 2 features, ~ 1 feature per process\n{RUBY_LIST}{totals}0m0.100s\n{RUBY_LIST}{totals}\nTook 1 seconds"
        )
    };
    let output = read(&RUBY, &log(1));
    assert_eq!(
        (output.failed.len(), output.counted, output.unfinished),
        (1, 1, false)
    );
    assert!(read(&RUBY, &log(2)).unfinished);
}

#[test]
fn a_ruby_scenario_that_passed_on_a_retry_lends_its_error_to_no_other() {
    let error =
        "      still cold (RuntimeError)\n      features/cart.feature:9:in `Given a start'\n";
    let end = "2 scenarios (1 failed, 1 flaky)\n2 steps (2 failed)\n0m0.100s";
    let pretty = read(
        &RUBY,
        &format!("  Scenario: Warms # features/cart.feature:8\n{error}{RUBY_LIST}{end}"),
    );
    assert_eq!(
        (&*pretty.retried[0].name, &*pretty.failed[0].message),
        ("Warms", "")
    );
    let progress = read(
        &RUBY,
        &format!("(::) failed steps (::)\n\n{error}{RUBY_LIST}{end}"),
    );
    assert_eq!(progress.failed[0].message, "");
}

#[test]
fn a_scenario_is_left_to_surefire_only_if_that_reports_it() {
    let under_surefire = |title, error| {
        let log = format!(
            "{JVM_RUN}[ERROR] {title}  Time elapsed: 0.1 s  <<< FAILURE!\njava.lang.AssertionError: {error}\n\n\
             [ERROR] Tests run: 1, Failures: 1, Errors: 0, Skipped: 0"
        );
        read(&JVM, &log).counted
    };
    assert_eq!(under_surefire("Cart.Pays", "cut short"), 0);
    assert_eq!(under_surefire("Examples.Example #1.1", "declined"), 0);
    assert_eq!(under_surefire("shop.TillTest.opens", "locked"), 1);
}

#[test]
fn a_command_picks_a_scenario_by_its_whole_title() {
    let filter = |runner, name| {
        let file = Some("features/cart.feature");
        reproduce(TestToRun {
            runner,
            name,
            file,
            scope: None,
        })?
        .pop()
    };
    assert_eq!(
        filter("cucumber", "Adds (1 > 0)").unwrap(),
        r"--name=^Adds \(1 > 0\)$"
    );
    assert_eq!(
        filter("cucumber-ruby", "Rounds, Examples (#2)").unwrap(),
        "--name=^Rounds$"
    );
    assert_eq!(
        filter("behat", "Adds 1/2").unwrap(),
        r"--name=/^Adds 1\/2$/"
    );
    assert_eq!(filter("behat", "| 1 | 2 |"), None);
}
