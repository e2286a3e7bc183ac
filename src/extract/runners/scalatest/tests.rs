use super::*;
use crate::extract::TestToRun;

const FAILS: &str = "[info] CartSpec:\n[info] - pays *** FAILED ***\n[info]   1 did not equal 2 (CartSpec.scala:9)\n";
const TOTALS: &str = "[info] Tests: succeeded 2, failed 1, canceled 0, ignored 0, pending 0\n";

fn read(log: &str) -> RunnerOutput {
    parse(&log.lines().collect::<Vec<_>>())
}

fn counts(log: &str) -> (usize, usize, bool) {
    let output = read(log);
    (output.failed.len(), output.counted, output.unfinished)
}

#[test]
fn a_passing_run_gives_only_its_total() {
    let output = read(&TOTALS.replace("failed 1", "failed 0"));
    assert_eq!((output.is_empty(), output.ran), (true, Some(2)));
}

#[test]
fn the_mark_of_another_program_is_left_alone() {
    assert!(read("checksum of cart.bin *** FAILED ***").is_empty());
}

#[test]
fn a_reminder_and_a_second_version_of_scala_name_no_new_failure() {
    assert_eq!(counts(&format!("{FAILS}{TOTALS}{FAILS}")), (1, 1, false));
    let run = format!("{FAILS}{TOTALS}[error] Failed tests:\n[error] \tshop.CartSpec\n");
    assert_eq!(counts(&run.repeat(2)), (1, 1, false));
}

#[test]
fn what_failed_under_another_framework_stays_counted() {
    for sbt in [
        "[error] Failed: Total 5, Failed 2, Errors 0, Passed 3",
        "[error] Failed tests:\n[error] \tshop.CartSpec\n[error] \tshop.TillTest",
        "[error] Error during tests:\n[error] \tRunning java with options sbt.ForkMain failed with exit code 137",
    ] {
        assert_eq!(counts(&format!("{FAILS}{TOTALS}{sbt}")), (1, 2, false));
    }
}

#[test]
fn the_totals_of_one_project_do_not_finish_another() {
    let other = FAILS.replace("Cart", "Till");
    assert_eq!(counts(&format!("{FAILS}{other}{TOTALS}")), (2, 2, true));
    assert_eq!(
        counts(&format!("{FAILS}{other}{TOTALS}{TOTALS}")),
        (2, 2, false)
    );
}

#[test]
fn a_scenario_is_named_with_its_feature() {
    let output = read(
        "CartSpec:\nFeature: Paying\n  Scenario: by card\n    Given a card\n  Scenario: in cash *** FAILED ***\n  \
         no change (CartSpec.scala:9)\n  Scenario: by cheque",
    );
    let test = &output.failed[0];
    assert_eq!(test.name, "CartSpec > Feature: Paying > Scenario: in cash");
    assert_eq!(test.message, "no change (CartSpec.scala:9)");
}

#[test]
fn a_title_cannot_add_a_command_to_sbt() {
    let task = |name| {
        let test = TestToRun {
            runner: RUNNER.name,
            name,
            file: None,
            scope: None,
        };
        reproduce(&CheckedTest::of(test)?)?.pop()
    };
    assert_eq!(
        task("CartSpec > A cart > should pay").unwrap(),
        "testOnly *CartSpec -- -z \"should pay\""
    );
    assert_eq!(task("CartSpec > pays\"; publish"), None);
    assert_eq!(task("CartSpec;publish > pays"), None);
}
