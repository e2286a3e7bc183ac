//! A command that is run again within its step. The outputs are invented.

use super::{scan, step};
use crate::extract::{Findings, ProblemKind, TestFailure};

const FINAL: &str = "##[error]Final attempt failed. Child_process exited with error code 1";
const NPM_RESET: &str = "npm error code ECONNRESET\nnpm error network aborted";

fn pytest(failing: &str, passed: usize) -> String {
    format!(
        "=== test session starts ===\n=== short test summary info ===\n\
         FAILED test_a.py::{failing} - ValueError: no\n=== 1 failed, {passed} passed in 0.03s ==="
    )
}

fn retried(first: &str, last: &str) -> Findings {
    scan(&format!(
        "##[group]Run nick-fields/retry@v3\nwith:\n  max_attempts: 2\n##[endgroup]\n\
         ##[group]Attempt 1\n{first}\n##[warning]Attempt 1 failed. Reason: Child_process exited with error code 1\n\
         ##[endgroup]\n##[group]Attempt 2\n{last}\n##[endgroup]\n{FINAL}\n"
    ))
}

/// The names of the failing tests, and of those that passed in the end.
fn names(findings: &Findings) -> [String; 2] {
    [&findings.tests, &findings.retried].map(|tests: &Vec<TestFailure>| {
        let names: Vec<&str> = tests.iter().map(|test| test.name.as_str()).collect();
        names.join(" ")
    })
}

#[test]
fn a_test_that_the_last_try_passed_is_retried() {
    let findings = retried(&pytest("adds", 9), &pytest("pays", 9));
    assert_eq!(names(&findings), ["pays", "adds"]);
    assert_eq!((findings.unaccounted, findings.tests_run), (None, Some(10)));
    assert_eq!(findings.problems, []);
}

#[test]
fn a_test_that_the_last_try_may_not_have_reached_still_counts() {
    assert_eq!(
        names(&retried(&pytest("adds", 9), &pytest("pays", 3))),
        ["pays adds", ""]
    );
    assert_eq!(names(&retried(&pytest("adds", 9), NPM_RESET)), ["adds", ""]);
    let unread = retried("✗ adds", NPM_RESET);
    assert!(
        unread
            .problems
            .iter()
            .any(|it| it.kind == ProblemKind::Other)
    );
}

#[test]
fn a_test_that_fails_in_every_try_is_one_failure_for_each_error() {
    let run = pytest("adds", 9);
    assert_eq!(names(&retried(&run, &run)), ["adds", ""]);
    assert_eq!(
        names(&retried(&run.replace(": no", ": yes"), &run)),
        ["adds adds", ""]
    );
}

#[test]
fn a_download_that_fails_in_every_try_is_infrastructure() {
    let findings = retried(NPM_RESET, NPM_RESET);
    let kinds: Vec<_> = findings.problems.iter().map(|it| it.kind).collect();
    assert_eq!(
        (kinds, findings.unaccounted),
        (vec![ProblemKind::Infrastructure], None)
    );
}

#[test]
fn a_go_test_is_retried_if_its_package_passed() {
    let failed = |test, package| {
        format!("--- FAIL: {test} (0.00s)\n    a_test.go:9: no\nFAIL\nFAIL\t{package}\t0.01s")
    };
    let (first, last) = (
        failed("TestAdds", "shop/cart"),
        failed("TestPays", "shop/pay"),
    );
    let passed = format!("ok  \tshop/cart\t0.01s\n{last}");
    assert_eq!(names(&retried(&first, &passed)), ["TestPays", "TestAdds"]);
    assert_eq!(names(&retried(&first, &last)), ["TestPays TestAdds", ""]);
}

#[test]
fn two_runs_are_tries_only_if_the_step_retries_one_command() {
    let (first, last) = (pytest("adds", 9), pytest("pays", 9));
    let read = |script, between: &str, end: &str| {
        let output = format!(
            "{first}\n{between}\n{last}\n{end}\n##[error]Process completed with exit code 1."
        );
        names(&scan(&step(script, &output)))[1].clone()
    };
    let in_a_loop = "for attempt in 1 2; do pytest && exit; done; exit 1";
    assert_eq!(
        read(in_a_loop, "Attempt 1 failed", "Attempt 2 failed"),
        "adds"
    );
    assert_eq!(read(in_a_loop, "Attempt 1 failed", "Attempt 1 failed"), "");
    assert_eq!(read("./suites.sh", "Attempt 1 failed", ""), "");
    assert_eq!(
        read("wretry", "", "Attempts exhausted, made 2 attempts :"),
        "adds"
    );
    assert_eq!(
        read("wretry", "", "Attempts exhausted, made 3 attempts :"),
        ""
    );
}
