//! The report in `fixtures/flake-reports/` is invented. It is also the sample of the format's first
//! version.

mod browser;
mod costs;
mod coverage;
mod escaping;
mod headlines;

use serde_json::json;

use super::{TrackedTest, digest, html, markdown, one_test, slack, terminal, tracker};
use crate::render::TerminalOptions;
use crate::report::{FlakeReport, TestStatus, Totals};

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

/// The sample with what later releases added: totals, jobs, owners and sources. These are invented too.
fn with_costs() -> FlakeReport {
    let mut report = sample();
    report.totals = Totals {
        runs: 450,
        red_runs: 80,
        runs_red_by_flakes: 31,
        minutes_lost: 412,
    };
    for day in &mut report.trend {
        day.totals = Totals {
            runs: day.runs,
            red_runs: day.flips + 1,
            runs_red_by_flakes: day.flips,
            minutes_lost: 12 * day.flips as u64,
        };
    }
    let url = "https://github.com/acme/shop/actions/runs/8150/job/57000";
    report.jobs = serde_json::from_value(json!([
        { "name": "unit", "flips": 12, "minutes_lost": 160, "url": url },
        { "name": "e2e", "flips": 11, "flips_without_a_test": 9, "minutes_lost": 150, "url": url,
          "symptoms": ["a reset connection", "a timeout"] },
        { "name": "image", "flips": 8, "flips_without_a_test": 8, "minutes_lost": 102 },
    ]))
    .unwrap();
    for test in &mut report.tests {
        let Some(file) = &test.file else { continue };
        test.source_url = Some(format!("https://github.com/acme/shop/blob/main/{file}"));
        test.owners = match file.as_str() {
            "src/checkout.test.ts" => vec!["@acme/cart".into(), "ana@example.com".into()],
            "src/warehouse.test.ts" => vec!["@acme/Cart".into()],
            "src/search.test.ts" => vec!["@acme/cart-search".into()],
            _ => Vec::new(),
        };
    }
    report
}

fn tracker_of(report: &FlakeReport) -> String {
    let tests = report.tests.iter();
    let quarantined = tests.filter(|test| test.status == TestStatus::Quarantined);
    let tracked: Vec<_> = quarantined
        .map(|test| TrackedTest {
            test,
            since: None,
            pull: None,
            repeat_line: None,
        })
        .collect();
    tracker(report, &tracked)
}

/// The text of each section of Slack's message.
fn slack_text(report: &FlakeReport) -> Option<String> {
    let message = slack(report)?;
    let blocks = message["blocks"].as_array().unwrap().iter();
    let texts: Vec<_> = blocks
        .map(|block| block["text"]["text"].as_str().unwrap())
        .collect();
    Some(texts.join("\n\n"))
}

fn body(page: &str) -> &str {
    &page[page.find("<body>").unwrap()..page.find("<script>").unwrap()]
}

/// The sample with `text` added to every name and sentence, and a script in place of every address.
fn hostile(text: &str) -> FlakeReport {
    let (mut report, script) = (with_costs(), "javascript:document.title='ran'".to_owned());
    let mut fields = vec![&mut report.repo];
    fields.extend(&mut report.branch);
    for test in &mut report.tests {
        test.urls = vec![script.clone()];
        test.source_url = Some(script.clone());
        fields.extend(&mut test.owners);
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
    for job in &mut report.jobs {
        job.url = Some(script.clone());
        fields.extend(job.symptoms.iter_mut().chain([&mut job.name]));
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
    insta::assert_snapshot!("html_body", body(&html(&report)));
}
