//! Jest's JSON and CTRF. The reports written out here are invented.

use serde_json::{Value, json};

use super::{assert_has_a_gap, names, read};

fn jest(totals: Value, file: Value) -> String {
    let mut report = json!({"numFailedTests": 0, "wasInterrupted": false, "testResults": [file]});
    report
        .as_object_mut()
        .unwrap()
        .extend(totals.as_object().unwrap().clone());
    report.to_string()
}

fn file_with(status: &str, test_status: &str) -> Value {
    json!({"name": "cart.test.js", "status": status, "assertionResults": [{"title": "adds", "status": test_status}]})
}

fn ctrf(failed: usize, tests: Value) -> String {
    json!({"results": {"tool": {"name": "till"}, "summary": {"failed": failed}, "tests": tests}})
        .to_string()
}

#[test]
fn a_run_that_passed_is_whole_and_has_its_total() {
    let passed = json!([{"name": "adds", "status": "passed"}]);
    for report in [
        jest(json!({"success": true}), file_with("passed", "passed")),
        ctrf(0, passed),
    ] {
        let findings = read(&report).findings;
        assert_eq!(
            (findings.shows_a_failure(), findings.tests_run),
            (false, Some(1))
        );
    }
}

#[test]
fn what_jest_counts_and_does_not_name_is_a_gap() {
    for (totals, why) in [
        (json!({"numFailedTests": 2}), "counts 2 failures"),
        (json!({"numFailedTestSuites": 1}), "a suite failed"),
        (json!({"success": false}), "names no failing test"),
        (json!({"wasInterrupted": true}), "stopped early"),
        (json!({"numTotalTestSuites": 2}), "stopped early"),
        (json!({"testResults": 3}), "could not be read"),
    ] {
        assert_has_a_gap(&jest(totals, file_with("passed", "passed")), why);
    }
}

#[test]
fn an_unknown_status_is_never_a_pass() {
    let findings = read(jest(json!({}), file_with("passed", "exploded"))).findings;
    assert_eq!(names(&findings.tests), ["adds"]);
    let findings = read(jest(json!({}), file_with("exploded", "passed"))).findings;
    assert_eq!(names(&findings.tests), ["cart.test.js"]);
    assert_has_a_gap(
        &ctrf(0, json!([{"name": "adds", "status": "other"}])),
        "is not known",
    );
    assert_has_a_gap(&ctrf(1, json!([])), "counts 1 failure");
}

#[test]
fn a_files_own_error_is_listed_beside_its_failing_tests() {
    let mut file = file_with("failed", "failed");
    file["message"] =
        "  ● adds\n\n    read ECONNRESET\n\n  ● Test suite failed to run\n\n    no till".into();
    let tests = read(jest(json!({}), file)).findings.tests;
    assert_eq!(
        (names(&tests), tests[1].error.as_str()),
        (vec!["adds", "cart.test.js"], "no till")
    );
}

#[test]
fn a_symptom_on_the_last_try_does_not_excuse_an_earlier_one() {
    let test = json!({"name": "adds", "status": "failed", "message": "read ECONNRESET",
        "retryAttempts": [{"status": "failed", "message": "wrong total"}]});
    assert_eq!(read(ctrf(1, json!([test]))).findings.tests[0].symptom, None);
}

#[test]
fn tests_of_one_name_in_two_suites_are_two() {
    let test = |suite: &str| json!({"name": "adds", "status": "failed", "message": "no", "suite": [suite]});
    let tests = read(ctrf(2, json!([test("Cart"), test("Till")])))
        .findings
        .tests;
    assert_ne!(tests[0].fingerprint, tests[1].fingerprint);
}

#[test]
fn failures_past_the_limit_are_a_gap() {
    let tests = vec![json!({"name": "adds", "status": "failed"}); 5_001];
    assert_has_a_gap(&ctrf(0, tests.into()), "more failures than can be listed");
}
