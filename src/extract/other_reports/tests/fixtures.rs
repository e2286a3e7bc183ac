//! Every report in `fixtures/test-reports/` is read, and compared with the `.expected` file beside it.

use std::fmt::Write;

use super::{fixture, folder, read, reports};
use crate::extract::{FileReading, TestFailure, TestToRun, reproduce};

fn describe(
    FileReading {
        findings,
        skipped,
        warnings,
        ..
    }: &FileReading,
) -> String {
    let mut text = String::new();
    for (outcome, tests) in [("failed", &findings.tests), ("retried", &findings.retried)] {
        for test in tests {
            writeln!(text, "{outcome} ({}): {}", test.runner, test.name).unwrap();
            let (file, scope) = (test.file.as_deref(), test.scope.as_deref());
            let command = reproduce(TestToRun {
                runner: &test.runner,
                name: &test.name,
                file,
                scope,
            });
            let line = test.line.map(|line| format!(":{line}")).unwrap_or_default();
            let details = [
                file.map(|file| format!("at {file}{line}")),
                scope.map(|scope| format!("in {scope}")),
                test.symptom
                    .as_ref()
                    .map(|symptom| format!("symptom {}", symptom.id)),
                command.map(|words| format!("$ {}", words.join(" "))),
            ];
            let error = test.error.lines().map(|line| format!("| {line}"));
            for detail in details.into_iter().flatten().chain(error) {
                writeln!(text, "  {detail}").unwrap();
            }
        }
    }
    for test in skipped {
        writeln!(text, "skipped: {}", test.name).unwrap();
    }
    for warning in warnings {
        writeln!(text, "warning: {warning}").unwrap();
    }
    if let Some(tests) = findings.tests_run {
        writeln!(text, "ran: {tests}").unwrap();
    }
    text
}

#[test]
fn every_fixture_report_is_read_as_expected() {
    for name in reports() {
        let actual = describe(&read(fixture(&name)));
        let expected = folder().join(&name).with_extension("expected");
        if std::env::var_os("UPDATE_EXPECTED").is_some() {
            std::fs::write(&expected, &actual).unwrap();
        }
        assert_eq!(
            actual,
            std::fs::read_to_string(&expected).unwrap(),
            "{name}"
        );
    }
}

#[test]
fn a_failure_has_one_fingerprint_in_the_log_and_in_the_report_of_a_run() {
    let identity = |test: &TestFailure| {
        (
            test.id(),
            test.file.clone(),
            test.line,
            test.fingerprint.clone(),
        )
    };
    for (log, report) in [
        ("jest.log", "jest.json"),
        ("jest.log", "ctrf-jest.json"),
        ("playwright.log", "ctrf-playwright.json"),
        ("pytest.log", "ctrf-pytest.json"),
        ("vstest.log", "vstest.trx"),
    ] {
        let logged = read(fixture(log)).findings.tests;
        let reported = read(fixture(report)).findings.tests;
        assert!(!reported.is_empty());
        for test in &reported {
            let is_logged = logged.iter().any(|its| identity(its) == identity(test));
            assert!(is_logged, "{report}: {test:#?}\n{logged:#?}");
        }
    }
}

#[test]
fn two_reports_of_one_run_list_each_test_once() {
    let both = read([fixture("ctrf-jest.json"), fixture("jest.json")].join(&b'\n')).findings;
    assert_eq!((both.tests.len(), both.retried.len()), (4, 1));
}
