//! All that a test's errors say is in its fingerprint, and counts against a symptom. The logs are
//! invented.

use super::scan;
use crate::extract::failure::MAX_ERROR_BYTES;
use crate::extract::{Patterns, TestFailure, read_file};

/// A failure in each format. `MESSAGE` stands for the lines of its error, and what comes before it
/// on its line is repeated for each of them.
const FORMATS: &[&str] = &[
    "FAIL a.test.js\n  ● adds\n\n    MESSAGE\n\nTest Suites: 1 failed, 1 total\nTests: 1 failed, 1 total",
    "⎯⎯ Failed Tests 1 ⎯⎯\n FAIL  a.test.js > adds\nMESSAGE\n Test Files  1 failed (1)\n Tests  1 failed (1)",
    "  0 passing (1ms)\n  1 failing\n\n  1) adds:\n     MESSAGE\n      at Context.x (test/a.js:1:1)",
    "  1) a.spec.ts:1:1 › adds\n\n    MESSAGE\n\n  1 failed\n    a.spec.ts:1:1 › adds",
    "= FAILURES =\n_ test_a _\nE   MESSAGE\n= short test summary info =\nFAILED a.py::test_a\n= 1 failed in 1s =",
    "= FAILURES =\n_ test_a _\nE   MESSAGE\nDuring handling of the above exception\nE   boom\n= 1 failed in 1s =",
    "= FAILURES =\n_ test_a _\nE   assert a == b\nE     Full diff:\nE     MESSAGE\n= 1 failed in 1s =",
    "--- FAIL: TestA (0.00s)\n    a_test.go:1: differs:\n        MESSAGE\nFAIL\nFAIL\tshop\t0.1s",
    "--- FAIL: TestA (0.00s)\n    a_test.go:1: wrong MESSAGE\nFAIL\nFAIL\tshop\t0.1s",
    "running 1 test\ntest a ... FAILED\nfailures:\n---- a stdout ----\nthread 'a' panicked at src/lib.rs:1:1:\nMESSAGE\n\
     failures:\n    a\ntest result: FAILED. 0 passed; 1 failed",
    "[ERROR] shop.CartTest.adds  Time elapsed: 1 s  <<< FAILURE!\nMESSAGE\n\tat shop.CartTest.adds(CartTest.java:1)",
    "Failures:\n\n  1) adds\n     Failure/Error: add\n       MESSAGE\n\n1 example, 1 failure",
    "[ RUN      ] Cart.Adds\na.cc:1: Failure\nMESSAGE\n[  FAILED  ] Cart.Adds (0 ms)",
    "  Failed Shop.Adds [1 ms]\n  Error Message:\n   MESSAGE\n  Stack Trace:",
    "<testsuite><testcase name=\"adds\"><failure>\nMESSAGE\n</failure></testcase></testsuite>",
];

fn only_test(text: &str) -> TestFailure {
    let reading = read_file(text.as_bytes(), &Patterns::default()).unwrap();
    let [test] = reading.findings.tests.try_into().expect("one test fails");
    test
}

fn failure(format: &str, message: &str) -> TestFailure {
    let (before, after) = format.split_once("MESSAGE").unwrap();
    let margin = &before[before.rfind('\n').unwrap()..];
    only_test(&format!(
        "{before}{}{after}\n",
        message.replace('\n', margin)
    ))
}

#[test]
fn a_difference_counts_wherever_it_is_and_what_varies_does_not() {
    for padding in ["a book\n".repeat(100), "a book ".repeat(3_000)] {
        for format in FORMATS {
            let of = |pid: u32, total: &str| {
                let message = format!("pid={pid} {padding}pid={pid} total {total} {padding}end");
                failure(format, &message)
            };
            let flake = of(7, "pending");
            assert!(flake.error.len() <= MAX_ERROR_BYTES, "{format}");
            assert_eq!(
                flake.fingerprint,
                of(125, "pending").fingerprint,
                "{format}"
            );
            assert_ne!(flake.fingerprint, of(7, "100").fingerprint, "{format}");
        }
    }
}

#[test]
fn an_assertion_that_is_not_shown_rules_out_a_symptom() {
    let rows = "a row\n".repeat(100);
    let symptom = |last| failure(FORMATS[0], &format!("read ECONNRESET\n{rows}{last}")).symptom;
    assert!(symptom("a row").is_some());
    assert_eq!(symptom("AssertionError: expected 1 to equal 2"), None);
}

/// One test with the errors `FIRST` and `SECOND`.
const TWO_ERRORS: &[&str] = &[
    "= ERRORS =\n_ ERROR at teardown of test_a _\nE   SECOND\n= FAILURES =\n_ test_a _\nE   FIRST\n\
     = short test summary info =\nFAILED a.py::test_a\nERROR a.py::test_a\n= 1 failed, 1 error in 1s =",
    "  1) a.spec.ts:1:1 › adds\n\n    FIRST\n\n    Retry #1\n\n    SECOND\n\n  1 failed\n    a.spec.ts:1:1 › adds",
    "FAIL a.test.js\n  ● adds\n\n    expect(FIRST)\n\n  ● adds\n\n    SECOND\n\n\
     Test Suites: 1 failed, 1 total\nTests: 1 failed, 1 total",
    "[ERROR] shop.CartTest.adds  Time elapsed: 1 s  <<< FAILURE!\nboom\nFIRST\n\
     [ERROR] shop.CartTest.adds  Time elapsed: 1 s  <<< FAILURE!\nboom\nSECOND",
    "[ERROR] shop.CartTest.adds  Time elapsed: 1 s  <<< FAILURE!\nFIRST\n\tat shop.CartTest.adds(CartTest.java:1)\n\
     \tSuppressed: SECOND",
    "<testsuite><testcase name=\"a\"><failure>FIRST</failure><rerunFailure>SECOND</rerunFailure></testcase></testsuite>",
    "<testsuite name=\"pytest\"><testcase classname=\"test_a\" name=\"test_a\"><failure>E   FIRST</failure></testcase>\
     <testcase classname=\"test_a\" name=\"test_a\"><error>E   SECOND</error></testcase></testsuite>",
];

fn with_errors(format: &str, first: &str, second: &str) -> TestFailure {
    only_test(&format.replace("FIRST", first).replace("SECOND", second))
}

#[test]
fn each_of_a_tests_errors_counts() {
    for format in TWO_ERRORS {
        let of = |second| with_errors(format, "no price", second).fingerprint;
        assert_eq!(of("open after 1s"), of("open after 2s"), "{format}");
        assert_ne!(of("open after 1s"), of("wrong tax"), "{format}");
    }
}

#[test]
fn a_plain_error_in_the_teardown_rules_out_a_symptom() {
    let reset = "ConnectionResetError: Connection reset by peer";
    let symptom = |teardown| with_errors(TWO_ERRORS[0], reset, teardown).symptom;
    assert!(symptom("ConnectionResetError: [Errno 104] Connection reset by peer").is_some());
    assert_eq!(symptom("the order is still open"), None);
}

#[test]
fn a_warning_about_what_a_timeout_left_open_is_no_error_of_its_own() {
    let warning = "pytest.PytestUnraisableExceptionWarning: Exception ignored in: <socket>";
    let is_ignored = |error| {
        let of = |teardown| with_errors(TWO_ERRORS[0], error, teardown).fingerprint;
        of(warning) == of(error)
    };
    assert!(is_ignored("Failed: Timeout >3.0s"));
    assert!(!is_ignored("no price"));
}

#[test]
fn two_runs_whose_errors_start_alike_are_two_failures() {
    for format in [FORMATS[2], FORMATS[4]] {
        let count = |totals: [&str; 2]| {
            let margin = if format.contains("E   ") { "E   " } else { "" };
            let run = |total| format.replace("MESSAGE", &format!("differs\n{margin}{total}"));
            scan(&totals.map(run).join("\n")).tests.len()
        };
        assert_eq!((count(["1", "1"]), count(["1", "2"])), (1, 2), "{format}");
    }
}

#[test]
fn a_message_that_was_not_read_whole_has_no_fingerprint_and_no_symptom() {
    let xml = FORMATS[FORMATS.len() - 1];
    for (format, piece) in [
        (FORMATS[0], "a book, "),
        (FORMATS[0], "a book\n"),
        (xml, "a book\n"),
    ] {
        let of = |times| {
            let test = failure(format, &format!("read ECONNRESET\n{}", piece.repeat(times)));
            (test.fingerprint.is_some(), test.symptom.is_some())
        };
        assert_eq!(of(10_000), (true, true), "{format}");
        assert_eq!(of(100_000), (false, false), "{format}");
    }
}
