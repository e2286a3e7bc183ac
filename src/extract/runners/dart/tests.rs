use super::*;
use crate::extract::{Patterns, Scanner, TestToRun};

const TRACE: &str = "test/cart_test.dart 9:5  main.<fn>";

fn read(log: &str) -> RunnerOutput {
    parse(&log.lines().collect::<Vec<_>>())
}

fn group(name: &str, body: &str) -> String {
    format!("❌ test/cart_test.dart: {name} (failed)\n{body}\n{TRACE}\n\n")
}

#[test]
fn what_a_test_printed_gives_it_no_symptom() {
    let has_a_symptom = |body: &str| {
        let log = group("pays", body) + "0 tests passed, 1 failed.";
        Scanner::scan(log.as_bytes(), &Patterns::default()).tests[0]
            .symptom
            .is_some()
    };
    let refused = "SocketException: Connection refused";
    assert!(has_a_symptom(&format!("opening the till\n{refused}")));
    for rest in [
        "no change was given",
        "Bad state: No element",
        "\n✅ done\nno change was given",
        "#0      pay (package:shop/cart.dart:3:1)\nno change was given",
    ] {
        assert!(!has_a_symptom(&format!("{refused}\n{rest}")), "{rest}");
    }
}

#[test]
fn a_retry_passed_only_if_the_totals_leave_no_room_for_it_to_fail() {
    let tests = group("pays", "Retry: pays\nno") + &group("adds", "no");
    for (totals, failed, retried) in [
        ("1 test passed, 1 failed.", 1, 1),
        ("0 tests passed, 2 failed.", 2, 0),
        ("", 2, 0),
    ] {
        let output = read(&format!("{tests}{totals}"));
        assert_eq!(
            (output.failed.len(), output.retried.len()),
            (failed, retried)
        );
    }
}

#[test]
fn the_number_of_a_try_is_no_part_of_a_name_and_a_print_is_no_retry() {
    let output = read(
        "00:01 +0 -1: pays (attempt 1 of 2) [E]\n  no\nRetry: pays\n\
         00:01 +1: adds\nRetry: the till\n00:01 +2: All tests passed!",
    );
    let retried: Vec<_> = output.retried.iter().map(|test| &test.name).collect();
    assert_eq!(retried, ["pays"]);
}

#[test]
fn an_error_that_points_to_a_missing_box_cannot_be_recognised() {
    let output = read("00:01 +0 -1: pays [E]\n  Test failed. See exception logs above.");
    assert_eq!(output.failed[0].message.digest(), None);
}

#[test]
fn a_run_that_died_or_left_a_test_incomplete_is_unfinished() {
    for log in [
        "00:01 +3: pays\n00:00 +0: adds\n00:01 +1: All tests passed!",
        "00:01 +0: pays - did not complete [E]\n00:01 +0: Some tests failed.",
        &(group("pays", "no") + "🎉 3 tests passed."),
    ] {
        assert!(read(log).unfinished, "{log}");
    }
}

#[test]
fn a_passing_run_gives_only_its_total() {
    for log in [
        "00:00 +0: pays\n00:01 +3 ~1: All tests passed!",
        "+3: All tests passed!",
        "✅ pays\n\n🎉 3 tests passed, 1 skipped.",
    ] {
        let output = read(log);
        assert_eq!((output.is_empty(), output.ran), (true, Some(3)), "{log}");
    }
}

#[test]
fn the_marks_of_a_script_are_left_alone() {
    for log in [
        "✅ lint\n❌ deploy (failed)",
        "+1: one more line",
        "3 tests passed, 1 failed.",
    ] {
        assert!(read(log).is_empty(), "{log}");
    }
}

#[test]
fn a_test_is_selected_by_its_whole_name_and_a_hook_by_its_group() {
    let filter = |name| {
        let test = TestToRun {
            runner: RUNNER.name,
            name,
            file: Some("test/cart_test.dart"),
            scope: None,
        };
        reproduce("dart", &CheckedTest::of(test)?)?.pop()
    };
    assert_eq!(
        filter("[Chrome, Dart2Js] Cart adds (2 > 1)").unwrap(),
        r"--name=^Cart adds \(2 > 1\)$"
    );
    assert_eq!(filter("Cart (setUpAll)").unwrap(), "--name=^Cart ");
}
