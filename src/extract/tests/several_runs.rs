//! Steps in which one runner's output stands beside another run's.

use super::{scan, step};
use crate::extract::Findings;

/// What the failed step of a fixture printed.
fn output_of(fixture: &str) -> String {
    let path = format!("{}/fixtures/logs/{fixture}.log", env!("CARGO_MANIFEST_DIR"));
    let log = std::fs::read_to_string(path).unwrap();
    let (_, output) = log.split_once("##[endgroup]\n").unwrap_or(("", &log));
    let output = output.split("##[error]Process completed").next();
    output.unwrap().to_owned()
}

fn failed_step(outputs: &[&str]) -> Findings {
    let end = "##[error]Process completed with exit code 1.";
    scan(&step("./ci.sh", &format!("{}\n{end}", outputs.join("\n"))))
}

#[test]
fn a_run_that_died_is_not_hidden_by_the_totals_of_the_next() {
    let rule = |mark: &str| mark.repeat(79);
    let (dashes, dots, bars) = (rule("-"), rule("."), rule("="));
    let catch2 = format!(
        "{dashes}\nrefunds\n{dashes}\na.cpp:1\n{dots}\n\na.cpp:2: FAILED:\n  CHECK( no )\n\n\
         All tests passed (1 assertion in 1 test case)"
    );
    let robot = format!(
        "{bars}\nTill\n{bars}\n{:71}| FAIL |\nno\n{dashes}",
        "Refunds"
    );
    let cucumber = "Failures:\n\n1) Scenario: Refunds # features/till.feature:3\n   \
                    ✖ When I ask # steps.js:1\n       Error: no\n";
    let deno = "running 2 tests from ./till_test.ts\nrefunds ... FAILED (1ms)";
    let test_unit = "Loaded suite till\nStarted\nF\n  1) Failure: test_refunds(TillTest)\nno";
    for (fixture, dead) in [
        ("ava/failures", "  ✘ [fail]: refunds"),
        ("catch2/sections", &catch2),
        ("cucumber/progress", cucumber),
        ("deno/steps", deno),
        (
            "karma/spec",
            "INFO [karma-server]: Karma v6.4.4 server started at http://localhost:9876/",
        ),
        ("pest/failures", "   FAIL  Tests\\TillTest\n  ⨯ it refunds"),
        ("robot/verbose", &robot),
        ("test-unit/closing-list", test_unit),
    ] {
        let whole = output_of(fixture);
        assert_eq!(failed_step(&[&whole]).unaccounted, None, "{fixture}");
        let both = failed_step(&[dead, &whole]);
        assert!(both.unaccounted.is_some(), "{fixture}");
    }
}

#[test]
fn a_run_that_passed_claims_nothing_of_the_next_runner() {
    let karma = "Firefox 128.0 (Linux x86_64): Executed 2 of 2 SUCCESS (1 sec / 1 sec)";
    let karma_with_totals = format!("{karma}\nTOTAL: 2 SUCCESS");
    let test_unit = "Loaded suite till\nStarted\n..\nFinished in 0.1 seconds.\n\
        2 tests, 2 assertions, 0 failures, 0 errors, 0 pendings, 0 omissions, 0 notifications";
    for (passed, fixture) in [
        (karma, "vitest/failures"),
        (&karma_with_totals, "node-test/spec-24"),
        (&karma_with_totals, "jasmine/spec-reporter"),
        (test_unit, "jasmine/console"),
    ] {
        let failed = output_of(fixture);
        let (alone, both) = (failed_step(&[&failed]), failed_step(&[passed, &failed]));
        assert_eq!(both.tests, alone.tests, "{fixture}");
        assert_eq!(both.unaccounted, None, "{fixture}");
    }
}

/// The last line of these runners is the same whichever test fails, so it must not be the error.
#[test]
fn a_target_of_ctest_fails_by_the_tests_of_the_runner_inside_it() {
    for fixture in ["bun/actions", "deno/steps", "jasmine/console", "tap/tape"] {
        let inner = output_of(fixture);
        let findings = failed_step(&[
            "    Start 1: scripts\n1/1 Test #1: scripts ..........***Failed    0.10 sec",
            &inner,
            "0% tests passed, 1 tests failed out of 1",
        ]);
        let errors = |findings: &Findings| -> Vec<String> {
            let tests = findings.tests.iter();
            tests.map(|test| test.error.clone()).collect()
        };
        let alone = failed_step(&[&inner]);
        assert_eq!(errors(&findings), errors(&alone), "{fixture}");
    }
}

#[test]
fn one_runners_failed_test_does_not_explain_why_another_stopped() {
    let jest = "FAIL a.test.js\n  ● adds\n\n    boom\n\n\
                Test Suites: 1 failed, 1 total\nTests:       1 failed, 1 total";
    assert_eq!(failed_step(&[jest]).unaccounted, None);
    let why = failed_step(&["bun test v1.2.0 (b0c5a765)", jest]).unaccounted;
    assert!(why.unwrap().starts_with("bun stopped"));
}
