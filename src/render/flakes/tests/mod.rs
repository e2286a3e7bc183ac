//! The report in `fixtures/flake-reports/` is invented. It is also the sample of the format's first
//! version.

mod browser;
mod escaping;
mod headlines;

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
