//! The Slack message: names, scores and links. Never an error's text, and never a mention.

use serde_json::{Value, json};

use crate::render::escape::{WebUrl, plain};
use crate::report::{FlakeReport, FlakyTest, TestStatus};
use crate::text::{count, shorten};

/// Slack refuses a longer section.
const SECTION_BYTES: usize = 3_000;
/// Even with a section for each, three groups stay under Slack's 50 blocks.
const TESTS_IN_A_GROUP: usize = 12;
// Escaping makes a byte five at most, so with these a line always fits a section.
const FIELD_BYTES: usize = 200;
const URL_BYTES: usize = 500;

/// A webhook's payload. `None` when there is nothing to say.
pub(crate) fn slack(report: &FlakeReport) -> Option<Value> {
    let mut groups = vec![
        (
            "New",
            tests_where(report, |test| {
                test.is_new && test.status != TestStatus::Quarantined
            }),
        ),
        (
            "Still quarantined",
            tests_where(report, |test| {
                test.status == TestStatus::Quarantined && !test.release_candidate
            }),
        ),
        (
            "Could be released",
            tests_where(report, |test| test.release_candidate),
        ),
    ];
    groups.retain(|(_, tests)| !tests.is_empty());
    if groups.is_empty() {
        return None;
    }
    let counts: Vec<String> = groups
        .iter()
        .map(|(title, tests)| format!("{} {}", tests.len(), title.to_lowercase()))
        .collect();
    let headline = format!(
        "Flaky tests in {}: {}",
        code(&report.repo),
        counts.join(", ")
    );
    let mut texts = vec![headline.clone()];
    texts.extend(
        groups
            .iter()
            .flat_map(|(title, tests)| sections(title, tests)),
    );
    if report.omitted_tests > 0 {
        texts.push(format!(
            "_The report leaves out {}._",
            count(report.omitted_tests, "test")
        ));
    }
    let blocks: Vec<Value> = texts.iter().map(|text| block(text)).collect();
    Some(
        json!({ "text": headline, "blocks": blocks, "unfurl_links": false, "unfurl_media": false }),
    )
}

fn tests_where(report: &FlakeReport, belongs: fn(&FlakyTest) -> bool) -> Vec<&FlakyTest> {
    report.tests.iter().filter(|test| belongs(test)).collect()
}

fn block(text: &str) -> Value {
    // `verbatim` stops Slack from making mentions and links out of plain words.
    json!({ "type": "section", "text": { "type": "mrkdwn", "text": text, "verbatim": true } })
}

fn sections(title: &str, tests: &[&FlakyTest]) -> Vec<String> {
    let more = (tests.len() > TESTS_IN_A_GROUP)
        .then(|| format!("and {} more", tests.len() - TESTS_IN_A_GROUP));
    let mut sections = vec![format!("*{title}*")];
    for line in tests
        .iter()
        .take(TESTS_IN_A_GROUP)
        .map(|test| line(test))
        .chain(more)
    {
        match sections
            .last_mut()
            .filter(|section| section.len() + line.len() < SECTION_BYTES)
        {
            Some(section) => section.extend(["\n", &line]),
            None => sections.push(line),
        }
    }
    sections
}

fn line(test: &FlakyTest) -> String {
    let file = test
        .file
        .as_deref()
        .map(|file| format!(" in {}", code(file)))
        .unwrap_or_default();
    let urls = test.urls.iter().filter_map(|url| WebUrl::parse(url));
    let url = urls
        .map(|url| escape(&url.to_string().replace('@', "%40")))
        .find(|url| url.len() <= URL_BYTES);
    let link = url
        .map(|url| format!(", <{url}|a failed job>"))
        .unwrap_or_default();
    format!(
        "• {}{file}: score {:.2}, {}{link}",
        code(&test.name),
        test.score,
        count(test.flips, "flip")
    )
}

/// Slack has no escape for a backtick or for `@here`, so the one is replaced and the other broken
/// up.
fn code(text: &str) -> String {
    format!(
        "`{}`",
        escape(&shorten(&plain(text), FIELD_BYTES))
            .replace('`', "'")
            .replace('@', "@\u{200b}")
    )
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
}
