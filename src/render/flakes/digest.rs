//! The weekly issue: what flakes cost, the worst tests with their evidence, and the jobs that flip.

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::Offset;

use super::markdown::{jobs, short_url};
use super::{cost, coverage, wording};
use crate::render::escape::markdown::{code, link, prose};
use crate::render::escape::plain;
use crate::report::{FlakeReport, FlakyTest, TestStatus};
use crate::text::{count, shorten};

// With these, five tests stay within GitHub's 65,536 characters even where escaping triples them.
const TESTS_SHOWN: usize = 5;
const FIELD_BYTES: usize = 300;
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

/// `None` when neither a test nor a job flips.
pub(crate) fn digest(report: &FlakeReport) -> Option<String> {
    let is_flaky = |test: &&FlakyTest| {
        test.flips > 0 && matches!(test.status, TestStatus::Active | TestStatus::Quarantined)
    };
    let flaky: Vec<&FlakyTest> = report.tests.iter().filter(is_flaky).collect();
    if flaky.is_empty() && report.jobs.is_empty() {
        return None;
    }
    let shown = &flaky[..flaky.len().min(TESTS_SHOWN)];
    let mut blocks = Vec::new();
    blocks.extend(coverage::alert(report));
    blocks.extend(cost::summary(report));
    blocks.push(introduction(report, flaky.len()));
    blocks.extend(
        shown
            .iter()
            .zip(1..)
            .map(|(test, rank)| section(test, rank)),
    );
    blocks.extend(jobs(report));
    if shown.iter().any(|test| wording::has_guess(test)) {
        blocks.push(
            "> Causes and fixes are guesses from the errors' wording. A person should review them before acting."
                .to_owned(),
        );
    }
    Some(blocks.join("\n\n") + "\n")
}

fn introduction(report: &FlakeReport, flaky_tests: usize) -> String {
    let runs = wording::runs(report);
    let mut text = format!(
        "Reviewed {runs}, {} to {}. ",
        day(report.from),
        day(report.to)
    );
    if report.omitted_tests > 0 || !report.coverage.complete {
        text += "At least ";
    }
    text += &match flaky_tests {
        0 => count(report.jobs.len(), "job"),
        _ => count(flaky_tests, "test"),
    };
    text += " failed and passed on the same code.";
    if flaky_tests > TESTS_SHOWN {
        text += &format!(" These are the worst {TESTS_SHOWN}.");
    }
    text
}

fn day(time: Timestamp) -> Date {
    Offset::UTC.to_datetime(time).date()
}

fn section(test: &FlakyTest, rank: usize) -> String {
    let short = |text: &str| shorten(&plain(text), FIELD_BYTES);
    let given = |text: &str| Some(short(text)).filter(|text| !text.is_empty());
    let urls = test.urls.iter().filter_map(|url| short_url(url));
    let links: Vec<String> = urls
        .take(LINKS_SHOWN)
        .zip(1..)
        .map(|(url, number)| link(&format!("job {number}"), Some(url)))
        .collect();
    let mut evidence = format!(
        "{} and {} in {}, score {:.2}",
        count(test.flips, "flip"),
        count(test.failures, "failure"),
        count(test.observations, "observation"),
        test.score,
    );
    if test.minutes_lost > 0 {
        evidence += &format!(", {} of CI lost", cost::duration(test.minutes_lost));
    }
    let source = test.source_url.as_deref().and_then(short_url);
    let (cause, fix) = if wording::has_guess(test) {
        (given(&test.likely_cause), given(&test.suggested_fix))
    } else {
        (None, None)
    };
    let facts = [
        (
            "File",
            test.file
                .as_deref()
                .map(|file| link(&code(&short(file)), source)),
        ),
        (
            "Owners",
            wording::owners(test).map(|owners| code(&short(&owners))),
        ),
        (
            "Status",
            (test.status == TestStatus::Quarantined).then(|| "quarantined".to_owned()),
        ),
        ("Evidence", Some(evidence)),
        ("Failed in", (!links.is_empty()).then(|| links.join(", "))),
        ("Error", given(&test.error).map(|error| code(&error))),
        ("Likely cause", cause.map(|cause| prose(&cause))),
        ("Suggested fix", fix.map(|fix| prose(&fix))),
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
