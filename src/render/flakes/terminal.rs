//! The flake report in a terminal, and the answer to "is this test flaky?".

use std::collections::HashMap;

use super::wording::{self, date};
use super::{cost, coverage_warning};
use crate::render::TerminalOptions;
use crate::render::escape::WebUrl;
use crate::render::headline::Tone;
use crate::render::terminal::page::{DIM, Page, Span};
use crate::render::terminal::{BOLD, colour, mark};
use crate::render::wording::quoted;
use crate::report::{FlakeReport, FlakyTest, TestStatus};
use crate::text::count;

const ERROR_LINES: usize = 4;
const JOBS_SHOWN: usize = 10;

/// The whole report, with colour codes that the caller strips where they are not wanted.
pub(crate) fn terminal(report: &FlakeReport, options: TerminalOptions) -> String {
    let mut page = Page::new(options);
    let (tone, headline) = wording::headline(report);
    answer(&mut page, tone, &headline);
    warning(&mut page, report, 2);
    if let Some(summary) = cost::summary(report) {
        page.wrapped((2, 2), &[Span::normal(&summary)]);
    }
    page.wrapped((2, 2), &[Span::new(DIM, &wording::window(report))]);
    let tests = wording::listed(report);
    for test in &tests {
        page.gap();
        let status = Span::new(colour(tone_of(test)), wording::status_name(test));
        page.wrapped((0, 2), &[[status].as_slice(), &name(test)].concat());
        record(&mut page, test);
        notes(&mut page, test);
        page.address(2, wording::links(test).next());
    }
    if let Some(text) = wording::omitted(report) {
        aside(&mut page, &text);
    }
    jobs(&mut page, report);
    broken_tests(&mut page, report);
    incidents(&mut page, report);
    if !tests.is_empty() {
        aside(
            &mut page,
            &[wording::STRIP_LEGEND, wording::FLIP, wording::GUESSES].join(" "),
        );
    }
    page.finish()
}

/// Whether each test in `report`, which holds only those that `given` names, is flaky.
pub(crate) fn one_test(report: &FlakeReport, given: &str, options: TerminalOptions) -> String {
    let mut page = Page::new(options);
    if !report.coverage.complete {
        warning(&mut page, report, 0);
        page.gap();
    }
    if report.tests.is_empty() {
        let runs = count(report.runs_reviewed, "run");
        answer(
            &mut page,
            Tone::Open,
            &format!("No failure of \"{given}\" is recorded in {runs}"),
        );
        let caveat = "Only tests that have failed are recorded, so this does not show that it exists or that it ran.";
        page.wrapped((2, 2), &[Span::normal(caveat)]);
    }
    let broken: HashMap<_, _> = report
        .broken
        .iter()
        .map(|test| ((&test.name, &test.file), test.since))
        .collect();
    for test in &report.tests {
        let since = broken.get(&(&test.name, &test.file));
        let failing = |&since| {
            format!(
                "Broken, not flaky: failing on the default branch since {}",
                date(since)
            )
        };
        let (tone, text) = since.map_or_else(
            || standing(test, report),
            |since| (Tone::Bad, failing(since)),
        );
        answer(&mut page, tone, &text);
        page.wrapped((2, 2), &name(test));
        record(&mut page, test);
        page.wrapped((2, 2), &[Span::new(DIM, &wording::history(test))]);
        page.quote(2, &quoted(&test.error, ERROR_LINES));
        if since.is_none() {
            notes(&mut page, test);
        }
        wording::links(test).for_each(|url| page.address(2, Some(url)));
        page.gap();
    }
    aside(&mut page, &wording::window(report));
    if !report.tests.is_empty() {
        page.wrapped(
            (0, 0),
            &[Span::new(
                DIM,
                &[wording::STRIP_LEGEND, wording::FLIP, wording::GUESSES].join(" "),
            )],
        );
    }
    page.finish()
}

fn standing(test: &FlakyTest, report: &FlakeReport) -> (Tone, String) {
    if test.status == TestStatus::Fixed && !report.coverage.complete {
        let text = "Perhaps fixed: the runs read so far show no flip for 30 days";
        return (Tone::Open, text.to_owned());
    }
    let text = match test.status {
        TestStatus::Active if test.is_new => {
            "Flaky, and new: it first flipped in the last 24 hours"
        }
        TestStatus::Active => "Flaky: it has failed and passed on the same code",
        TestStatus::Quarantined if test.flips == 0 => "Quarantined, though no flip is recorded",
        TestStatus::Quarantined => "Flaky, and quarantined",
        TestStatus::Watching => "Not known to be flaky: it has failed, without a flip",
        TestStatus::Fixed => "No longer flaky: it has not flipped for 30 days",
    };
    (tone_of(test), text.to_owned())
}

fn tone_of(test: &FlakyTest) -> Tone {
    if test.status == TestStatus::Fixed {
        Tone::Good
    } else {
        Tone::Open
    }
}

fn answer(page: &mut Page, tone: Tone, text: &str) {
    page.wrapped((0, 2), &[mark(tone), Span::new(colour(tone).bold(), text)]);
}

fn warning(page: &mut Page, report: &FlakeReport, indent: usize) {
    if let Some(text) = coverage_warning(report) {
        page.wrapped((indent, indent), &[Span::new(colour(Tone::Open), &text)]);
    }
}

fn aside(page: &mut Page, text: &str) {
    page.gap();
    page.wrapped((0, 0), &[Span::new(DIM, text)]);
}

fn name(test: &FlakyTest) -> [Span; 2] {
    let place = Some(wording::place(test))
        .filter(|place| !test.name.contains(place))
        .unwrap_or_default();
    [
        Span::new(BOLD, &test.name).linked(wording::links(test).next()),
        Span::new(DIM, place).linked(WebUrl::of(&test.source_url)),
    ]
}

fn record(page: &mut Page, test: &FlakyTest) {
    let strip: String = test.recent.iter().copied().map(wording::symbol).collect();
    page.wrapped(
        (2, 2),
        &[
            Span::new(colour(tone_of(test)), &strip),
            Span::normal(&wording::figures(test)),
        ],
    );
    if let Some(owners) = wording::owners(test) {
        page.wrapped((2, 4), &[Span::new(DIM, "Owners:"), Span::normal(&owners)]);
    }
}

fn notes(page: &mut Page, test: &FlakyTest) {
    for (label, text) in wording::notes(test) {
        page.wrapped(
            (2, 4),
            &[Span::new(DIM, &format!("{label}:")), Span::normal(&text)],
        );
    }
}

fn jobs(page: &mut Page, report: &FlakeReport) {
    if !report.jobs.is_empty() {
        page.gap();
        page.wrapped(
            (0, 2),
            &[Span::new(BOLD, "Jobs:"), Span::normal(cost::JOBS)],
        );
    }
    for job in cost::jobs(report).into_iter().take(JOBS_SHOWN) {
        let name = Span::new(BOLD, &format!("{}:", job.name)).linked(WebUrl::of(&job.url));
        page.wrapped((2, 4), &[name, Span::normal(&cost::job_figures(job))]);
        if let Some(symptoms) = cost::symptoms(job) {
            page.wrapped(
                (4, 6),
                &[Span::new(DIM, "Symptoms:"), Span::normal(&symptoms)],
            );
        }
        page.address(4, WebUrl::of(&job.url));
    }
    if let Some(text) = cost::jobs_left_out(report, JOBS_SHOWN) {
        page.wrapped((2, 2), &[Span::new(DIM, &text)]);
    }
}

fn broken_tests(page: &mut Page, report: &FlakeReport) {
    if !report.broken.is_empty() {
        page.gap();
        page.wrapped(
            (0, 2),
            &[
                Span::new(colour(Tone::Bad).bold(), "Broken:"),
                Span::normal(wording::BROKEN),
            ],
        );
    }
    for test in &report.broken {
        let name = Span::new(BOLD, &test.name).linked(WebUrl::of(&test.url));
        let file = Span::new(DIM, test.file.as_deref().unwrap_or_default());
        page.wrapped(
            (2, 4),
            &[
                name,
                file,
                Span::normal(&format!("since {}", date(test.since))),
            ],
        );
        page.address(4, WebUrl::of(&test.url));
    }
}

fn incidents(page: &mut Page, report: &FlakeReport) {
    if !report.incidents.is_empty() {
        page.gap();
        page.wrapped(
            (0, 2),
            &[
                Span::new(BOLD, "Incidents:"),
                Span::normal(wording::INCIDENTS),
            ],
        );
    }
    for incident in &report.incidents {
        let job =
            Span::new(BOLD, wording::incident_job(incident)).linked(WebUrl::of(&incident.url));
        page.wrapped(
            (2, 4),
            &[
                Span::normal(&format!("{} in", wording::incident_size(incident))),
                job,
            ],
        );
        page.address(4, WebUrl::of(&incident.url));
    }
}
