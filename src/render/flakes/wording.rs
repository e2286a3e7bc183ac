//! The words and groupings that every format of a flake report shares. Text taken from it is still
//! unescaped here.

use std::collections::HashSet;

use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};

use super::cost;
use crate::render::escape::WebUrl;
use crate::render::headline::Tone;
use crate::report::{FlakeReport, FlakyTest, Incident, RunResult, TestStatus};
use crate::text::count;

/// A repository may well have no run for this long.
const QUIET_SPELL: SignedDuration = SignedDuration::from_hours(7 * 24);

pub(super) const FLIP: &str = "A flip is a failure and a pass of one test or job on the same code.";
pub(super) const BROKEN: &str = "Failing on the default branch now. These are not flakes.";
pub(super) const INCIDENTS: &str =
    "Many tests flipped in one job. That is an outage, and counts against no test.";
pub(super) const GUESSES: &str =
    "Causes and fixes are guesses from an error's wording, given only where it has a hint.";
pub(super) const STRIP_LEGEND: &str = "Runs, oldest first: · passed, x failed, ! flipped.";

/// The tests to list, worst first. A broken test is listed as broken alone, unless it is in
/// quarantine too.
pub(super) fn listed(report: &FlakeReport) -> Vec<&FlakyTest> {
    let broken: HashSet<_> = report
        .broken
        .iter()
        .map(|test| (&test.name, &test.file))
        .collect();
    let is_listed = |test: &&FlakyTest| {
        test.status == TestStatus::Quarantined || !broken.contains(&(&test.name, &test.file))
    };
    report.tests.iter().filter(is_listed).collect()
}

/// "3 flaky tests (1 new), 1 broken, 2 quarantined". Only a complete ledger can give good news.
pub(super) fn headline(report: &FlakeReport) -> (Tone, String) {
    let is_complete = report.coverage.complete;
    let has_runs = report.runs_reviewed > 0 || report.totals.runs > 0;
    if is_complete && !has_runs && report.tests.is_empty() && report.omitted_tests == 0 {
        return (Tone::Open, "No runs are recorded in this window".to_owned());
    }
    let tests = listed(report);
    let with = |status| tests.iter().filter(|test| test.status == status).count();
    let (active, quarantined, broken) = (
        with(TestStatus::Active),
        with(TestStatus::Quarantined),
        report.broken.len(),
    );
    let new = tests
        .iter()
        .filter(|test| test.status == TestStatus::Active && test.is_new)
        .count();
    let jobs = report.jobs.iter();
    let flaky_jobs = jobs.filter(|job| job.flips_without_a_test > 0).count();
    let mut text = match (active, is_complete) {
        (0, true) => "No active flaky tests".to_owned(),
        (0, false) => "Too early to say which tests are flaky".to_owned(),
        (_, true) => count(active, "flaky test"),
        (_, false) => format!("At least {}", count(active, "flaky test")),
    };
    text.extend((new > 0).then(|| format!(" ({new} new)")));
    text.extend((report.omitted_tests > 0 && is_complete).then_some(" among those shown"));
    text.extend((broken > 0).then(|| format!(", {broken} broken")));
    text.extend((quarantined > 0).then(|| format!(", {quarantined} quarantined")));
    if flaky_jobs > 0 {
        text += &format!(
            ", {} that flipped without a named test",
            count(flaky_jobs, "job")
        );
    }
    let is_open = !is_complete || active + quarantined + flaky_jobs > 0 || report.omitted_tests > 0;
    let tone = if is_open { Tone::Open } else { Tone::Good };
    (if broken > 0 { Tone::Bad } else { tone }, text)
}

/// "acme/shop · main · 412 runs · 2026-03-01 to 2026-03-30".
pub(super) fn window(report: &FlakeReport) -> String {
    let dates = format!("{} to {}", date(report.from), date(report.to));
    joined([
        Some(report.repo.clone()),
        report.branch.clone(),
        Some(runs(report)),
        Some(dates),
        days_with_runs(report),
    ])
}

/// Where they fill only a part of the window, as when no sync went back so far or none is recent.
fn days_with_runs(report: &FlakeReport) -> Option<String> {
    let (first, last) = (report.trend.first()?.date, report.trend.last()?.date);
    let [from, to] = [report.from, report.to].map(|time| Offset::UTC.to_datetime(time).date());
    let empty = first.duration_since(from).max(to.duration_since(last));
    (empty > QUIET_SPELL).then(|| format!("its runs are from {first} to {last}"))
}

/// "66 runs", or "66 runs and 3 from forks", since those count in the totals and for no test.
pub(super) fn runs(report: &FlakeReport) -> String {
    let own = count(report.runs_reviewed, "run");
    match report.totals.runs.saturating_sub(report.runs_reviewed) {
        0 => own,
        forks => format!("{own} and {forks} from forks"),
    }
}

pub(super) fn date(time: Timestamp) -> String {
    time.strftime("%Y-%m-%d").to_string()
}

pub(super) fn status_name(test: &FlakyTest) -> &'static str {
    match test.status {
        TestStatus::Active if test.is_new => "new",
        TestStatus::Active => "active",
        TestStatus::Watching => "watching",
        TestStatus::Quarantined => "quarantined",
        TestStatus::Fixed => "fixed",
    }
}

pub(super) fn symbol(result: RunResult) -> &'static str {
    match result {
        RunResult::Pass => "·",
        RunResult::Fail => "x",
        RunResult::Flip => "!",
    }
}

/// "4 flips in 61 observations · 96 min lost".
pub(super) fn figures(test: &FlakyTest) -> String {
    if test.failures == 0 && test.flips == 0 {
        return "no failure recorded".to_owned();
    }
    let events = if test.flips == 0 {
        count(test.failures, "failure")
    } else {
        count(test.flips, "flip")
    };
    let lost = cost::lost(test.minutes_lost);
    joined([
        Some(format!(
            "{events} in {}",
            count(test.observations, "observation")
        )),
        lost,
    ])
}

/// What tells equal names apart.
pub(super) fn place(test: &FlakyTest) -> &str {
    test.file
        .as_deref()
        .or(test.scope.as_deref())
        .unwrap_or_default()
}

/// "score 0.31 · last failed 2026-03-30 · in unit, e2e".
pub(super) fn history(test: &FlakyTest) -> String {
    joined([
        (test.flips > 0).then(|| format!("score {:.2}", test.score)),
        test.first_seen
            .map(|time| format!("first failed {}", date(time))),
        test.last_seen
            .map(|time| format!("last failed {}", date(time))),
        (!test.jobs.is_empty()).then(|| format!("in {}", test.jobs.join(", "))),
    ])
}

/// Whether the error hinted at a cause. Where it did not, the report's cause and fix only say so.
pub(super) fn has_guess(test: &FlakyTest) -> bool {
    !test.likely_cause.is_empty() && !test.likely_cause.starts_with("Unknown")
}

/// "@acme/cart, @ana". On GitHub and in Slack it must be set as code, so that it mentions nobody.
pub(super) fn owners(test: &FlakyTest) -> Option<String> {
    (!test.owners.is_empty()).then(|| test.owners.join(", "))
}

/// The labelled sentences under a test. A cause is left out where it is unknown, or there is no
/// flake to explain.
pub(super) fn notes(test: &FlakyTest) -> Vec<(&'static str, String)> {
    let is_flaky = matches!(test.status, TestStatus::Active | TestStatus::Quarantined);
    let mut notes = Vec::new();
    if is_flaky && has_guess(test) {
        notes.extend([
            ("Cause", test.likely_cause.clone()),
            ("Fix", test.suggested_fix.clone()),
        ]);
    }
    if let Some(entry) = &test.quarantine {
        let skipped = entry
            .skipped
            .then(|| "skipped, so a recovery cannot be seen".to_owned());
        notes.push(("Quarantine", joined([Some(entry.reason.clone()), skipped])));
        notes.extend(entry.due_for_review.then(|| {
            (
                "Next",
                "Review it: it has been skipped for 30 days.".to_owned(),
            )
        }));
    }
    notes.extend(test.release_candidate.then(|| {
        (
            "Next",
            "Release it: it has passed 20 times running.".to_owned(),
        )
    }));
    notes.retain(|(_, text)| !text.is_empty());
    notes
}

pub(super) fn links(test: &FlakyTest) -> impl Iterator<Item = WebUrl> {
    test.urls.iter().filter_map(|url| WebUrl::parse(url))
}

pub(super) fn incident_job(incident: &Incident) -> &str {
    if incident.job.is_empty() {
        "a job"
    } else {
        &incident.job
    }
}

/// "140 tests flipped on 2026-03-12".
pub(super) fn incident_size(incident: &Incident) -> String {
    let day = incident
        .at
        .map(|time| format!(" on {}", date(time)))
        .unwrap_or_default();
    format!("{} flipped{day}", count(incident.tests, "test"))
}

pub(super) fn omitted(report: &FlakeReport) -> Option<String> {
    (report.omitted_tests > 0)
        .then(|| format!("{} not shown.", count(report.omitted_tests, "more test")))
}

fn joined(parts: impl IntoIterator<Item = Option<String>>) -> String {
    parts
        .into_iter()
        .flatten()
        .filter(|part| !part.is_empty())
        .collect::<Vec<_>>()
        .join(" · ")
}
