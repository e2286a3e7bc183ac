//! The Slack message: names, costs and links. Never an error's text, and never a mention.

use serde_json::{Value, json};

use super::{cost, coverage_warning, wording};
use crate::render::escape::{WebUrl, plain};
use crate::report::{FlakeReport, FlakyJob, FlakyTest, TestStatus};
use crate::text::{count, shorten};

/// Slack refuses a longer section.
const SECTION_BYTES: usize = 3_000;
/// Even with a section for each, three groups and the jobs stay under Slack's 50 blocks.
const TESTS_IN_A_GROUP: usize = 12;
const JOBS_SHOWN: usize = 3;
// Escaping makes a byte five at most, so with these a line always fits a section.
const NAME_BYTES: usize = 200;
const DETAIL_BYTES: usize = 120;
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
    // A notification shows the headline alone.
    let caveat = if report.coverage.complete {
        ""
    } else {
        " (the ledger is incomplete)"
    };
    let repo = code(&report.repo, NAME_BYTES);
    let headline = format!("Flaky tests in {repo}{caveat}: {}", counts.join(", "));
    let mut texts = vec![headline.clone()];
    texts.extend(coverage_warning(report));
    if let Some(summary) = cost::summary(report) {
        let (from, to) = (wording::date(report.from), wording::date(report.to));
        texts.push(format!("*{from} to {to}*\n{summary}"));
    }
    for (title, tests) in &groups {
        let lines = tests.iter().map(|test| test_line(test)).collect();
        texts.extend(sections(title, lines, TESTS_IN_A_GROUP));
    }
    if !report.jobs.is_empty() {
        let lines = cost::jobs(report).into_iter().map(job_line).collect();
        texts.extend(sections(
            "Jobs that failed and then passed",
            lines,
            JOBS_SHOWN,
        ));
    }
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

/// The first `shown` of `lines` under a title, in as few sections as they fit.
fn sections(title: &str, lines: Vec<String>, shown: usize) -> Vec<String> {
    let more = (lines.len() > shown).then(|| format!("and {} more", lines.len() - shown));
    let mut sections = vec![format!("*{title}*")];
    for line in lines.into_iter().take(shown).chain(more) {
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

fn test_line(test: &FlakyTest) -> String {
    let mut line = format!("• {}", code(&test.name, NAME_BYTES));
    if let Some(file) = &test.file {
        line += &format!(" in {}", code(file, DETAIL_BYTES));
    }
    line += &format!(": score {:.2}, {}", test.score, count(test.flips, "flip"));
    if let Some(lost) = cost::lost(test.minutes_lost) {
        line += &format!(", {lost}");
    }
    if let Some(owners) = wording::owners(test) {
        line += &format!(", owned by {}", code(&owners, DETAIL_BYTES));
    }
    if let Some(url) = test.urls.iter().find_map(|url| address(url)) {
        line += &format!(", <{url}|a failed job>");
    }
    line
}

fn job_line(job: &FlakyJob) -> String {
    let mut line = format!(
        "• {}: {}",
        code(&job.name, NAME_BYTES),
        cost::job_figures(job)
    );
    if let Some(symptoms) = cost::symptoms(job) {
        line += &format!(" · {}", code(&symptoms, DETAIL_BYTES));
    }
    if let Some(url) = job.url.as_deref().and_then(address) {
        line += &format!(" · <{url}|a failed try>");
    }
    line
}

fn address(text: &str) -> Option<String> {
    let url = escape(&WebUrl::parse(text)?.to_string().replace('@', "%40"));
    (url.len() <= URL_BYTES).then_some(url)
}

/// Slack has no escape for a backtick or for `@here`, so the one is replaced and the other broken
/// up.
fn code(text: &str, bytes: usize) -> String {
    format!(
        "`{}`",
        escape(&shorten(&plain(text), bytes))
            .replace('`', "'")
            .replace('@', "@\u{200b}")
    )
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
}
