//! `Findings::tests_run`. Two equal totals clear a failure, so a total must never count a test that
//! did not run.

use super::{scan, step};

fn fixture(name: &str) -> String {
    std::fs::read_to_string(format!(
        "{}/fixtures/logs/{name}.log",
        env!("CARGO_MANIFEST_DIR")
    ))
    .unwrap()
}

#[test]
fn each_runner_gives_the_tests_that_passed_or_failed() {
    for (name, total) in [
        ("cargo-test/nocapture", 6),
        ("jest/failures", 5),
        ("jest/retries", 2),
        ("nextest/retries", 5),
        ("playwright/github", 2),
        ("playwright/list-retries", 4),
        ("pytest/long", 6),
        ("pytest/xdist-reruns-crash", 5),
        ("vitest/failures", 6),
        ("vitest/retries", 2),
    ] {
        assert_eq!(scan(&fixture(name)).tests_run, Some(total), "{name}");
    }
}

const MOCHA: &str =
    "  2 passing (2ms)\n  1 pending\n  1 failing\n\n  1) Cart\n       adds:\n     Error: no\n\n\n";
const GO: &str = "=== RUN   TestA\n--- PASS: TestA (0.00s)\n=== RUN   TestB\n--- SKIP: TestB (0.00s)\n\
                  === RUN   TestC\n--- FAIL: TestC (0.00s)\nFAIL\nFAIL\tshop\t0.1s\n";

#[test]
fn mocha_cypress_and_verbose_go_give_theirs_too() {
    let cypress = format!("  Running:  a.cy.js   (1 of 1)\n{MOCHA}  (Results)\n  (Run Finished)\n");
    assert_eq!(
        [MOCHA, &cypress, GO].map(|log| scan(log).tests_run),
        [Some(3), Some(3), Some(2)]
    );
    assert_eq!(
        scan(&format!(
            "  │ Params: Tag: false, Group: e2e, Parallel: true │\n{cypress}"
        ))
        .tests_run,
        None
    );
}

#[test]
fn a_run_that_left_tests_out_has_no_total() {
    let changed = |name, from, to| fixture(name).replace(from, to);
    for log in [
        changed(
            "jest/retries",
            "Suites: 1 failed, 1 total",
            "Suites: 1 failed, 1 of 4 total",
        ),
        changed(
            "vitest/retries",
            "1 failed | 1 passed (2)",
            "1 failed | 1 passed (7)",
        ),
        changed("nextest/retries", "5 tests run", "5/9 tests run"),
        changed(
            "pytest/long",
            "=============== 5 failed",
            "!!! stopping after 5 failures !!!\n=== 5 failed",
        ),
        fixture("playwright/max-failures"),
        fixture("playwright/line"),
        fixture("cargo-test/several-binaries"),
        fixture("mocha/killed"),
        fixture("cypress/killed"),
        MOCHA.replace("adds", "\"before each\" hook for \"adds\""),
        step("npm test", &format!("> mocha --parallel --bail\n{MOCHA}")),
        step("go test -v -failfast ./...", GO),
    ] {
        let findings = scan(&log);
        assert_eq!(
            (findings.tests.is_empty(), findings.tests_run),
            (false, None),
            "{log}"
        );
    }
}

#[test]
fn a_failing_runner_without_a_total_leaves_the_sum_unknown() {
    let go = "--- FAIL: TestC (0.00s)\nFAIL\nFAIL\tshop\t0.1s\n";
    assert_eq!(scan(&format!("{MOCHA}{go}")).tests_run, None);
}

#[test]
fn a_job_that_got_as_far_as_its_second_run_has_a_larger_total() {
    let failed = step(
        "npm test",
        &format!("{MOCHA}##[error]Process completed with exit code 1."),
    );
    let passed = step("npm test", "  3 passing (2ms)");
    assert_eq!(
        [scan(&failed).tests_run, scan(&(passed + &failed)).tests_run],
        [Some(3), Some(6)]
    );
}

#[test]
fn json_events_are_shown_as_their_messages() {
    let excerpt = scan(&fixture("go-test/json")).excerpt;
    assert!(
        excerpt.starts_with("TestTotal\nTotal() = 3, want 4") && !excerpt.contains("\"Action\""),
        "{excerpt}"
    );
}

#[test]
fn a_quiet_go_run_that_passed_shows_its_runner_and_no_total() {
    let findings = scan(&step("go test ./...", "ok  \tshop/cart\t0.01s"));
    assert!(findings.runners.contains("go-test") && findings.tests_run.is_none());
    assert!(findings.passed_packages.contains("shop/cart"));
    let unselected = scan(&step(
        "go test ./...",
        "ok  \tshop/cart\t0.01s [no tests to run]",
    ));
    assert!(unselected.passed_packages.is_empty());
    assert!(
        scan(&step("go test ./...", "Skipped for a draft"))
            .runners
            .is_empty()
    );
}
