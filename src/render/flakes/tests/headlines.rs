//! The first line claims no more than the report shows.

use super::*;

#[test]
fn a_test_that_has_flipped_and_is_broken_now_is_not_called_flaky() {
    let mut report = sample();
    report.tests.truncate(1);
    (report.broken[0].name, report.broken[0].file) =
        (report.tests[0].name.clone(), report.tests[0].file.clone());
    assert!(uncoloured(&one_test(&report, "card", OPTIONS)).starts_with("✗ Broken, not flaky"));
    for text in [terminal(&report, OPTIONS), markdown(&report), html(&report)] {
        assert!(
            text.contains("No active flaky tests, 1 broken") && !text.contains("Timing"),
            "{text}"
        );
    }
}

#[test]
fn having_seen_nothing_is_not_good_news() {
    let mut report = FlakeReport {
        tests: Vec::new(),
        broken: Vec::new(),
        ..sample()
    };
    let answer = uncoloured(&one_test(&report, "typo", OPTIONS));
    assert!(
        answer.starts_with("! No failure of \"typo\" is recorded in 412 runs"),
        "{answer}"
    );
    assert!(answer.contains("does not show that it exists"));
    report.omitted_tests = 3;
    assert!(
        uncoloured(&terminal(&report, OPTIONS))
            .starts_with("! No active flaky tests among those shown")
    );
    (report.runs_reviewed, report.omitted_tests) = (0, 0);
    assert!(uncoloured(&terminal(&report, OPTIONS)).starts_with("! No runs are recorded"));
}
