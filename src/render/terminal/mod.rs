//! The report in a terminal: the answer, the next step, each failing check, and what was looked at.
//!
//! All text goes through a `page`, which escapes, wraps and colours it. `checks` shows the failing
//! checks, and each other file shows the result of one more command.

mod checks;
mod doctor;
mod inspection;
pub(super) mod page;
mod publication;
mod quarantine;
mod repetition;

use anstyle::{AnsiColor, Style};

pub(crate) use self::doctor::diagnoses;
pub(crate) use self::inspection::inspections;
use self::page::{DIM, Page, Span};
pub(crate) use self::publication::publications;
pub(crate) use self::quarantine::quarantine;
pub(crate) use self::repetition::repetition;
use super::escape::WebUrl;
use super::headline::{Tone, headline};
use super::wording::{commit_or_branch, link_name, not_shown, pending_title, scanned};
use crate::report::{Action, CheckLink, NextStep, Report, Status, SubjectKind};
use crate::text::count;

pub(super) const BOLD: Style = Style::new().bold();
const COMMAND: Style = AnsiColor::Cyan.on_default();
const NAMES_IN_A_LIST: usize = 8;

/// What the terminal can do.
#[derive(Debug, Clone, Copy)]
pub(crate) struct TerminalOptions {
    /// The columns that prose is wrapped to.
    pub(crate) width: usize,
    /// Whether names are OSC 8 hyperlinks. Otherwise each job's address is printed.
    pub(crate) links: bool,
}

/// The whole report, with colour codes that the caller strips where they are not wanted.
pub(crate) fn terminal(report: &Report, options: TerminalOptions) -> String {
    let mut page = Page::new(options);
    let (tone, answer) = headline(report);
    page.wrapped(
        (0, 2),
        &[mark(tone), Span::new(colour(tone).bold(), answer)],
    );
    let only_repeats_headline = tone == Tone::Good && report.status == Status::Passing;
    if !(only_repeats_headline && report.next_step.action == Action::None) {
        next_step(&mut page, &report.next_step);
    }
    checks::all(&mut page, &report.classifications);
    page.gap();
    if let Some(text) = not_shown(report.omitted_checks, "check") {
        page.wrapped((0, 2), &[Span::new(DIM, &text)]);
        page.gap();
    }
    asides(&mut page, report);
    page.gap();
    footer(&mut page, report);
    page.finish()
}

pub(super) fn colour(tone: Tone) -> Style {
    match tone {
        Tone::Good => AnsiColor::Green.on_default(),
        Tone::Open => AnsiColor::Yellow.on_default(),
        Tone::Bad => AnsiColor::Red.on_default(),
    }
}

pub(super) fn mark(tone: Tone) -> Span {
    Span::new(colour(tone).bold(), tone.symbol())
}

fn next_step(page: &mut Page, step: &NextStep) {
    page.gap();
    page.wrapped(
        (0, 2),
        &[Span::new(BOLD, "Next:"), Span::normal(&step.summary)],
    );
    for command in &step.commands {
        page.line(4, &[Span::new(COMMAND, command)]);
    }
}

/// What belongs to no failing check.
fn asides(page: &mut Page, report: &Report) {
    let warning = colour(Tone::Open).bold();
    aside(
        page,
        BOLD,
        "Failed, then passed",
        linked_names(&report.recovered),
    );
    aside(
        page,
        warning,
        pending_title(report),
        linked_names(&report.pending),
    );
    for gap in &report.gaps {
        let text = Span::normal(&format!("{}: {}", gap.what, gap.why));
        aside(page, warning, "Not seen", vec![text]);
    }
    for note in &report.notes {
        aside(page, BOLD, "Note", vec![Span::normal(note)]);
    }
}

/// `text` after its label. Nothing if there is no text.
fn aside(page: &mut Page, style: Style, label: &str, mut text: Vec<Span>) {
    if text.is_empty() {
        return;
    }
    text.insert(0, Span::new(style, &format!("{label}:")));
    page.wrapped((0, 2), &text);
}

fn linked_names(checks: &[CheckLink]) -> Vec<Span> {
    names(
        checks
            .iter()
            .map(|check| (link_name(check), WebUrl::of(&check.url))),
    )
}

/// "a, b and 3 more".
fn names(checks: impl ExactSizeIterator<Item = (String, Option<WebUrl>)>) -> Vec<Span> {
    let shown = checks.len().min(NAMES_IN_A_LIST);
    let hidden = checks.len() - shown;
    let name = |((name, url), number): ((String, _), usize)| {
        Span::normal(&if number < shown { name + "," } else { name }).linked(url)
    };
    let more = (hidden > 0).then(|| Span::normal(&format!("and {hidden} more")));
    checks.zip(1..=shown).map(name).chain(more).collect()
}

fn footer(page: &mut Page, report: &Report) {
    let Report {
        repo,
        pr_number,
        scan,
        summary,
        ..
    } = report;
    let commit: String = report.head_sha.chars().take(7).collect();
    let name = match commit_or_branch(report) {
        Some((_, branch)) if report.subject.kind == SubjectKind::Branch => {
            format!("{repo}, {branch}")
        }
        Some(_) => repo.clone(),
        None => format!("{repo}#{pr_number}"),
    };
    let name = Span::new(DIM, &name).linked(WebUrl::of(&report.url));
    if summary.total_failures == 0 {
        return page.wrapped((0, 2), &[name, Span::new(DIM, &format!("at {commit}"))]);
    }
    let failures = count(summary.total_failures, "failure");
    page.wrapped(
        (0, 2),
        &[name, Span::new(DIM, &format!("at {commit} · {failures}"))],
    );
    page.wrapped((0, 2), &[Span::new(DIM, &scanned(scan))]);
}
