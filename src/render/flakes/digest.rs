//! The weekly issue: the worst tests, with their evidence and a guess at the cause.

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::Offset;

use crate::render::escape::markdown::{code, link, prose};
use crate::render::escape::{WebUrl, plain};
use crate::report::{FlakeReport, FlakyTest, TestStatus};
use crate::text::{count, shorten};

// With these, five tests stay within GitHub's 65,536 characters even where escaping triples them.
const TESTS_SHOWN: usize = 5;
const FIELD_BYTES: usize = 300;
const URL_BYTES: usize = 500;
const LINKS_SHOWN: usize = 3;

pub(crate) fn digest_title(report: &FlakeReport, monday: Date) -> String {
    // A title has no code spans, so a mention or a reference is broken up instead.
    let inert = |branch: &str| {
        shorten(&plain(branch), 150)
            .replace('@', "@\u{200b}")
            .replace('#', "#\u{200b}")
    };
    let branch = report
        .branch
        .as_deref()
        .map_or_else(|| "the default branch".to_owned(), inert);
    format!("Flaky tests on {branch} — week of {monday}")
}

/// `None` when no test flips.
pub(crate) fn digest(report: &FlakeReport) -> Option<String> {
    let is_flaky = |test: &&FlakyTest| {
        test.flips > 0 && matches!(test.status, TestStatus::Active | TestStatus::Quarantined)
    };
    let flaky: Vec<&FlakyTest> = report.tests.iter().filter(is_flaky).collect();
    if flaky.is_empty() {
        return None;
    }
    let mut blocks = vec![format!(
        "Reviewed {} from {} to {}. {}{} failed and passed on the same code.{}",
        count(report.runs_reviewed, "run"),
        day(report.from),
        day(report.to),
        if report.omitted_tests > 0 {
            "At least "
        } else {
            ""
        },
        count(flaky.len(), "test"),
        if flaky.len() > TESTS_SHOWN {
            format!(" These are the worst {TESTS_SHOWN}.")
        } else {
            String::new()
        },
    )];
    blocks.extend(
        flaky
            .iter()
            .take(TESTS_SHOWN)
            .zip(1..)
            .map(|(test, rank)| section(test, rank)),
    );
    blocks.push(
        "> Causes and fixes are guesses from the errors' wording. A person should review them before acting."
            .to_owned(),
    );
    Some(blocks.join("\n\n") + "\n")
}

fn day(time: Timestamp) -> Date {
    Offset::UTC.to_datetime(time).date()
}

fn section(test: &FlakyTest, rank: usize) -> String {
    let short = |text: &str| shorten(&plain(text), FIELD_BYTES);
    let given = |text: &str| Some(short(text)).filter(|text| !text.is_empty());
    let urls = test
        .urls
        .iter()
        .filter_map(|url| WebUrl::parse(url))
        .filter(|url| url.to_string().len() <= URL_BYTES);
    let links: Vec<String> = urls
        .take(LINKS_SHOWN)
        .zip(1..)
        .map(|(url, number)| link(&format!("job {number}"), Some(url)))
        .collect();
    let evidence = format!(
        "{} and {} in {}, score {:.2}, {} min of CI lost",
        count(test.flips, "flip"),
        count(test.failures, "failure"),
        count(test.observations, "observation"),
        test.score,
        test.minutes_lost,
    );
    let facts = [
        ("File", test.file.as_deref().map(|file| code(&short(file)))),
        (
            "Status",
            (test.status == TestStatus::Quarantined).then(|| "quarantined".to_owned()),
        ),
        ("Evidence", Some(evidence)),
        ("Failed in", (!links.is_empty()).then(|| links.join(", "))),
        ("Error", given(&test.error).map(|error| code(&error))),
        (
            "Likely cause",
            given(&test.likely_cause).map(|cause| prose(&cause)),
        ),
        (
            "Suggested fix",
            given(&test.suggested_fix).map(|fix| prose(&fix)),
        ),
    ];
    let lines: Vec<String> = facts
        .into_iter()
        .filter_map(|(label, text)| Some(format!("- **{label}:** {}", text?)))
        .collect();
    format!(
        "### {rank}. {}\n\n{}",
        code(&short(&test.name)),
        lines.join("\n")
    )
}
