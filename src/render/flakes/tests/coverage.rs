//! An incomplete ledger says so, and gives no good news.

use super::*;

fn incomplete(mut report: FlakeReport, since: Option<&str>) -> FlakeReport {
    report.coverage.complete = false;
    report.coverage.complete_since = since.map(|time| time.parse().unwrap());
    report
}

/// Every format that has something to show, each on one line.
fn formats(report: &FlakeReport) -> Vec<String> {
    let mut texts = vec![
        uncoloured(&terminal(report, OPTIONS)),
        uncoloured(&one_test(report, "e", OPTIONS)),
        markdown(report),
        body(&html(report)).to_owned(),
        tracker_of(report),
    ];
    texts.extend(digest(report));
    texts.extend(slack_text(report));
    texts
        .iter()
        .map(|text| text.split_whitespace().collect::<Vec<_>>().join(" "))
        .collect()
}

#[test]
fn every_format_says_near_the_top_since_when_it_is_complete_and_what_to_do() {
    let texts = formats(&incomplete(with_costs(), Some("2026-03-23T14:05:00Z")));
    assert_eq!(texts.len(), 7);
    for text in texts {
        assert!(
            text.find("incomplete").is_some_and(|place| place < 250),
            "{text}"
        );
        assert!(
            text.contains("since 2026-03-23 14:05 UTC") && text.contains("ledger sync"),
            "{text}"
        );
        assert!(
            !text.contains('✓') && !text.contains("No longer flaky"),
            "{text}"
        );
    }
}

#[test]
fn having_found_nothing_yet_is_no_all_clear() {
    let mut report = incomplete(with_costs(), None);
    (report.tests, report.broken, report.jobs) = (Vec::new(), Vec::new(), Vec::new());
    (report.totals.runs_red_by_flakes, report.totals.minutes_lost) = (0, 0);
    report.trend.clear();
    for text in formats(&report) {
        assert!(text.contains("incomplete"), "{text}");
        for claim in ["✓", "No active", "no run red", "0%"] {
            assert!(!text.contains(claim), "{text}");
        }
    }
}

#[test]
fn a_complete_report_never_holds_the_word() {
    for report in [sample(), with_costs()] {
        for text in formats(&report).into_iter().chain([html(&report)]) {
            assert!(!text.to_lowercase().contains("incomplete"), "{text}");
        }
    }
}

#[test]
fn the_trend_neither_compares_nor_calls_calm_the_days_that_are_not_read() {
    let page = html(&incomplete(with_costs(), Some("2026-03-23T14:05:00Z")));
    assert!(page.contains("The 7 days to 2026-03-30") && !page.contains("The 7 before"));
    assert!(page.contains("<rect class='unread' width='7'"));
    let bars = ["class='unknown'", "class='calm'"].map(|class| page.matches(class).count());
    assert_eq!(bars, [1, 1]);
}

#[test]
fn runs_that_are_listed_and_not_read_do_not_dilute_a_share() {
    let report = incomplete(with_costs(), None);
    for text in formats(&report) {
        assert!(!text.contains("6.9%") && !text.contains("39%"), "{text}");
    }
    assert!(markdown(&report).contains("at least 31 runs red and cost at least 6.9 hours"));
}
