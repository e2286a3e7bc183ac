//! Which tests failed, passed, were skipped or were retried.

use super::{FAILING, PASSING, names, read};

const FAILS: &str = r#"<testcase name="adds"><failure>wrong total</failure></testcase>"#;
const PASSES: &str = r#"<testcase name="adds"/>"#;

#[test]
fn cases_are_sorted_by_their_elements_and_their_status() {
    let report = read(
        r#"<run><testsuite><testsuite>
        <testcase name="a"/><testcase name="b"><skipped/></testcase><testcase name="c" status="disabled"/>
        <testcase name="d" status="failed"/><testcase name="e"><skipped/><error>no till</error></testcase>
        <testcase name="f" status="notrun"><skipped message="Unable to find executable"/></testcase>
        </testsuite></testsuite></run>"#,
    );
    assert_eq!(names(&report.findings.tests), ["d", "e", "f"]);
    assert_eq!(
        (report.skipped.len(), report.findings.tests_run),
        (2, Some(4))
    );
    assert!(report.findings.excerpt.contains("e\nno till"));
}

#[test]
fn a_flaky_failure_is_a_retry_without_the_output_beside_it() {
    let xml = "<testcase name='adds'><flakyError><stackTrace>no till</stackTrace><system-out>socket hang up</system-out>\
               </flakyError></testcase>";
    let findings = read(xml).findings;
    assert_eq!(
        (findings.tests.len(), findings.retried[0].error.as_str()),
        (0, "no till")
    );
}

#[test]
fn reruns_are_one_failure_and_a_symptom_on_one_excuses_no_other() {
    let xml = "<testcase name='adds'><failure>read ECONNRESET</failure><rerunFailure>wrong total</rerunFailure></testcase>";
    let tests = read(xml).findings.tests;
    assert_eq!(
        (tests.len(), tests[0].error.as_str(), &tests[0].symptom),
        (1, "wrong total", &None)
    );
}

#[test]
fn only_a_pass_that_ends_a_run_of_failures_is_a_retry() {
    for (cases, failed, retried) in [
        (&[FAILS, FAILS, PASSES][..], 0, 1),
        (&[FAILS, FAILS], 1, 0),
        (&[PASSES, FAILS], 1, 0),
        (&[PASSES, FAILS, PASSES], 1, 0),
        (&[FAILS, PASSES, FAILS, PASSES], 1, 0),
        (&[FAILS, &FAILS.replace("total", "tax"), PASSES], 2, 0),
    ] {
        let report = read(format!("<testsuite>{}</testsuite>", cases.concat()));
        let counts = (
            report.findings.tests.len(),
            report.findings.retried.len(),
            report.findings.tests_run,
        );
        assert_eq!(counts, (failed, retried, Some(1)), "{cases:?}");
    }
}

#[test]
fn a_test_is_skipped_only_if_it_ran_nowhere_else() {
    let skipped = r#"<testcase name="adds"><skipped/></testcase>"#;
    for (other, left) in [
        (PASSES, 0),
        (FAILS, 0),
        (skipped, 1),
        (r#"<testcase name="pays"/>"#, 1),
    ] {
        let report = read(format!(
            "<testsuite>{skipped}</testsuite><testsuite>{other}</testsuite>"
        ));
        assert_eq!(report.skipped.len(), left, "{other}");
    }
}

#[test]
fn a_passing_namesake_is_no_retry() {
    let surefire = r#"xsi:noNamespaceSchemaLocation="https://maven.apache.org/surefire/maven-surefire-plugin/a.xsd""#;
    let in_class = |case: &str| {
        case.replace(
            r#"name="adds""#,
            r#"name="[1] 3" classname="org.shop.CartTest""#,
        )
    };
    let gradle = r#"name="org.shop.CartTest" hostname="ci" timestamp="2026-01-01T00:00:00""#;
    for xml in [
        format!(
            "<testsuites name='jest tests'><testsuite>{FAILS}{PASSES}</testsuite></testsuites>"
        ),
        format!("<testsuite {surefire}>{FAILS}{PASSES}</testsuite>"),
        format!(
            "<testsuite {gradle}>{}{}</testsuite>",
            in_class(FAILS),
            in_class(PASSES)
        ),
        format!(
            "<testsuites><testsuite name='a'>{FAILS}</testsuite><testsuite name='b'>{PASSES}</testsuite></testsuites>"
        ),
        format!("{FAILING}\n{PASSING}"),
    ] {
        let findings = read(&xml).findings;
        assert_eq!(
            (
                findings.tests.len(),
                findings.retried.len(),
                findings.unaccounted
            ),
            (1, 0, None),
            "{xml}"
        );
    }
}

#[test]
fn an_error_of_a_whole_suite_is_a_failure() {
    let findings =
        read("<testsuite name='cart' errors='1'><error message='no database'/></testsuite>")
            .findings;
    assert_eq!(
        (names(&findings.tests), findings.unaccounted.as_deref()),
        (vec!["cart"], None)
    );
}

#[test]
fn failures_that_a_suite_counts_and_does_not_name_are_unaccounted() {
    let findings = read(format!(
        "<testsuite name='cart' failures='1' errors='1'>{FAILS}</testsuite>"
    ))
    .findings;
    assert_eq!(
        findings.unaccounted.as_deref(),
        Some(r#"the suite "cart" counts 2 failures, and names 1"#)
    );
}

#[test]
fn a_message_that_any_failure_would_have_gives_no_fingerprint() {
    let xml = "<testcase name='adds'><failure message='Failed'/><system-out>3 rows missing</system-out></testcase>";
    let findings = read(xml).findings;
    assert_eq!(findings.tests[0].fingerprint, None);
    assert!(findings.excerpt.contains("3 rows missing"));
}

#[test]
fn the_message_attribute_adds_only_what_the_text_lacks() {
    for (failure, error) in [
        ("message='no till'>failed", "no till"),
        ("message='no till'>in aisle 3", "no till\nin aisle 3"),
        (
            "message='Traceback (most recent call last):&#10;KeyError: 3'>",
            "KeyError: 3",
        ),
    ] {
        let tests = read(format!(
            "<testcase name='adds'><failure {failure}</failure></testcase>"
        ))
        .findings
        .tests;
        assert_eq!(tests[0].error, error);
    }
}
