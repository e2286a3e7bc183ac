//! The report in `fixtures/flake-reports/` is invented. It is also the sample of the format's first version.

mod browser;

use super::{html, markdown, one_test, terminal};
use crate::render::TerminalOptions;
use crate::report::FlakeReport;

const OPTIONS: TerminalOptions = TerminalOptions {
    width: 100,
    links: false,
};

fn sample() -> FlakeReport {
    let path = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/fixtures/flake-reports/v1.json"
    );
    serde_json::from_str(&std::fs::read_to_string(path).unwrap()).unwrap()
}

/// The sample with `text` added to every name and sentence, and a script in place of every address.
fn hostile(text: &str) -> FlakeReport {
    let (mut report, script) = (sample(), "javascript:document.title='ran'".to_owned());
    let mut fields = vec![&mut report.repo];
    fields.extend(&mut report.branch);
    for test in &mut report.tests {
        test.urls = vec![script.clone()];
        fields.extend([
            &mut test.name,
            &mut test.error,
            &mut test.likely_cause,
            &mut test.suggested_fix,
        ]);
        fields.extend(
            test.file
                .iter_mut()
                .chain(&mut test.scope)
                .chain(&mut test.jobs),
        );
        fields.extend(test.quarantine.iter_mut().map(|entry| &mut entry.reason));
    }
    for test in &mut report.broken {
        test.url = Some(script.clone());
        fields.extend(test.file.iter_mut().chain([&mut test.name]));
    }
    for incident in &mut report.incidents {
        incident.url = Some(script.clone());
        fields.push(&mut incident.job);
    }
    fields.into_iter().for_each(|field| field.push_str(text));
    report
}

fn uncoloured(text: &str) -> String {
    anstream::adapter::strip_str(text).to_string()
}

#[test]
fn the_sample_reads_as_approved() {
    let report = sample();
    insta::assert_snapshot!("terminal", uncoloured(&terminal(&report, OPTIONS)));
    insta::assert_snapshot!("one_test", uncoloured(&one_test(&report, "e", OPTIONS)));
    insta::assert_snapshot!("markdown", markdown(&report));
    let page = html(&report);
    insta::assert_snapshot!(
        "html_body",
        &page[page.find("<body>").unwrap()..page.find("<script>").unwrap()]
    );
}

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

#[test]
fn hostile_text_stays_text() {
    let name = " \x1b]0;title\x07\u{202e}\n::error::x ##[group] | @team <img src=x>";
    let report = hostile(name);
    for text in [
        terminal(&report, OPTIONS),
        one_test(&report, name, OPTIONS),
        markdown(&report),
        html(&report),
    ] {
        for forbidden in ["\x1b]", "\x07", "\u{202e}", "##[", "javascript:"] {
            assert!(!text.contains(forbidden), "{forbidden:?} in {text}");
        }
        assert!(
            !uncoloured(&text)
                .lines()
                .any(|line| line.trim_start().starts_with("::")),
            "{text}"
        );
    }
    assert!(!html(&report).contains("<img"));
    let outside_code: String = markdown(&report).split('`').step_by(2).collect();
    assert!(
        !outside_code.contains("@team") && !outside_code.contains("<img"),
        "{outside_code}"
    );
}
