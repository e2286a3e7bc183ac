//! What flakes cost, in every format.

use super::*;

#[test]
fn a_report_with_costs_reads_as_approved() {
    let report = with_costs();
    insta::assert_snapshot!("terminal", uncoloured(&terminal(&report, OPTIONS)));
    insta::assert_snapshot!("markdown", markdown(&report));
    insta::assert_snapshot!("html_body", body(&html(&report)));
    insta::assert_snapshot!("digest", digest(&report).unwrap());
    insta::assert_snapshot!("tracker", tracker_of(&report));
    insta::assert_snapshot!("slack", slack_text(&report).unwrap());
}

#[test]
fn a_job_that_flips_without_a_named_test_is_not_good_news() {
    let mut report = with_costs();
    (report.tests, report.broken) = (Vec::new(), Vec::new());
    let text = uncoloured(&terminal(&report, OPTIONS));
    assert!(
        text.starts_with("! No active flaky tests, 2 jobs that flipped"),
        "{text}"
    );
}

#[test]
fn a_long_list_of_jobs_keeps_those_without_a_named_test_and_counts_the_rest() {
    let mut report = with_costs();
    report.jobs.splice(0..0, vec![report.jobs[0].clone(); 12]);
    for text in [
        terminal(&report, OPTIONS),
        markdown(&report),
        digest(&report).unwrap(),
    ] {
        assert!(
            text.contains("image") && text.contains("5 more jobs not shown"),
            "{text}"
        );
    }
}

#[test]
fn a_digest_is_silent_on_a_cause_that_is_unknown() {
    let mut report = sample();
    report
        .tests
        .retain(|test| test.likely_cause.starts_with("Unknown"));
    let text = digest(&report).unwrap();
    for word in ["Unknown", "None is known", "Suggested fix", "guesses"] {
        assert!(!text.contains(word), "{text}");
    }
}

#[test]
fn a_quiet_repository_has_a_bar_for_each_week() {
    let mut report = with_costs();
    let days = (1..=30).map(|day| {
        let totals = json!({ "runs": 1, "runs_red_by_flakes": day % 2 });
        json!({ "date": format!("2026-03-{day:02}"), "runs": 1, "flips": 0, "totals": totals })
    });
    report.trend = serde_json::from_value(days.collect()).unwrap();
    let page = html(&report);
    assert_eq!(page.matches("<g transform").count(), 5);
    assert!(page.contains("<title>The 7 days to 2026-03-23: 57% of runs (4 of 7)</title>"));
}
