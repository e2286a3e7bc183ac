//! TRX, NUnit and xUnit.net. The reports written out here are invented.

use super::{assert_has_a_gap, names, read};
use crate::extract::tests::scan;

const PASSED: &str = r#"<UnitTestResult testName="Shop.Cart.Adds" outcome="Passed"/>"#;

fn trx(results: &str, outcome: &str, summary: &str) -> String {
    let definition = r#"<UnitTest id="1"><TestMethod className="Shop.Cart, Shop, Version=1.0" name="Ships"/></UnitTest>"#;
    format!(
        "<TestRun><TestDefinitions>{definition}</TestDefinitions><Results>{results}</Results>\
         <ResultSummary outcome='{outcome}'>{summary}</ResultSummary></TestRun>"
    )
}

fn failed(name: &str, message: &str) -> String {
    let error = format!("<Output><ErrorInfo><Message>{message}</Message></ErrorInfo></Output>");
    format!(
        "<UnitTestResult testId='1' testName='{name}' outcome='Failed'>{error}</UnitTestResult>"
    )
}

#[test]
fn a_run_that_passed_is_whole_and_has_its_total() {
    for report in [
        &trx(PASSED, "Completed", ""),
        "<test-run total='1' result='Passed'><test-suite result='Passed'><test-case result='Passed'/></test-suite></test-run>",
        "<test-results total='1'><test-suite success='True'><test-case executed='True' success='True'/></test-suite></test-results>",
        "<assemblies><assembly total='1'><errors/><test result='Pass'/></assembly></assemblies>",
    ] {
        let findings = read(report).findings;
        assert_eq!(
            (findings.shows_a_failure(), findings.tests_run),
            (false, Some(1)),
            "{report}"
        );
    }
}

#[test]
fn what_a_run_counts_and_does_not_name_is_a_gap() {
    let error = "<RunInfos><RunInfo outcome='Error'><Text>no host</Text></RunInfo></RunInfos>";
    for (report, why) in [
        (trx(PASSED, "Failed", "").as_str(), "outcome \"Failed\""),
        (
            &trx(&failed("Adds", "no"), "Aborted", ""),
            "outcome \"Aborted\"",
        ),
        (
            &trx(PASSED, "Completed", "<Counters timeout='1'/>"),
            "counts 1 failure",
        ),
        (&trx(&failed("Adds", "no"), "Failed", error), "no host"),
        (
            &(trx(PASSED, "Completed", "") + "<test-run total='0'/>"),
            "malformed",
        ),
        ("<TestRun></TestRun>", "no summary"),
        ("<test-run total='1' failed='1'/>", "counts 1 failure"),
        (
            "<test-run total='1' result='Failed'/>",
            "names no failing test",
        ),
        (
            "<test-run total='1' result='Failed' label='Cancelled'/>",
            "cancelled",
        ),
        ("<test-results><run/></test-results>", "no totals"),
        (
            "<assemblies><assembly total='1' errors='1'/></assemblies>",
            "counts 1 failure",
        ),
        ("<assemblies/>", "no totals"),
        (&"<TestRun>".repeat(1_000), "nests"),
    ] {
        assert_has_a_gap(report, why);
    }
}

#[test]
fn xunits_notice_of_a_failing_test_is_no_error_of_the_run() {
    let notice = "<RunInfo outcome='Error'><Text>[xUnit.net 00:00:00.31]     Shop.Cart.Adds [FAIL]</Text></RunInfo>";
    let findings = read(trx(&failed("Shop.Cart.Adds", "no"), "Failed", notice)).findings;
    assert_eq!((findings.tests.len(), findings.unaccounted), (1, None));
}

#[test]
fn of_a_test_with_rows_of_data_only_the_rows_are_listed() {
    let rows = format!(
        "<InnerResults>{PASSED}{}</InnerResults>",
        failed("Ships (2)", "no")
    );
    let parent = format!(
        "<UnitTestResult testId='1' testName='Ships' outcome='Failed'>{rows}</UnitTestResult>"
    );
    let findings = read(trx(&parent, "Failed", "<Counters failed='2'/>")).findings;
    assert_eq!(
        (names(&findings.tests), findings.tests_run),
        (vec!["Shop.Cart.Ships (2)"], Some(2))
    );
}

#[test]
fn a_test_that_the_log_names_without_its_class_is_not_listed_twice() {
    let mut findings = scan("  Failed Ships [1 s]\n  Error Message:\n   too slow\n");
    findings.add_test_report(read(trx(&failed("Ships", "too slow"), "Failed", "")).findings);
    assert_eq!(names(&findings.tests), ["Ships"]);
}

#[test]
fn a_message_that_quotes_a_test_run_counts_to_its_end() {
    let with_end = |end: &str| {
        let message = format!("Connection refused\nTotal tests: 3\n{end}");
        read(trx(&failed("Ships", &message), "Failed", ""))
            .findings
            .tests
            .remove(0)
    };
    assert_ne!(
        with_end("wrong total").fingerprint,
        with_end("wrong tax").fingerprint
    );
}

#[test]
fn junits_suites_under_another_formats_root_are_read_as_junit() {
    let suite = "<testsuite><testcase name='adds'><failure/></testcase></testsuite>";
    let findings = read(format!("<test-results>{suite}</test-results>")).findings;
    assert_eq!(
        (names(&findings.tests), &findings.unaccounted),
        (vec!["adds"], &None)
    );
}
