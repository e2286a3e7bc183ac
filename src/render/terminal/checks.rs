//! The failing checks in a terminal.

use std::collections::HashMap;

use super::page::{DIM, Page, Span};
use super::{BOLD, colour, mark, names};
use crate::render::escape::WebUrl;
use crate::render::headline::Tone;
use crate::render::wording::{
    EXCERPT_LINES, WHAT_CI_RAN, blocks, breakage, check_facts, check_name, class_name,
    confidence_name, differing_verdict, error_places, evidence, failed_step, gist, location,
    needed_excerpt, not_shown, verdict_name,
};
use crate::report::{Cause, CheckVerdict, Confidence, FailingTest};

const TESTS_SHOWN: usize = 5;
const ERROR_LINES: usize = 6;
const CLEARED_ERROR_LINES: usize = 3;
/// More followers than this share one entry.
const SEPARATE_FOLLOWERS: usize = 2;

/// For each output that has been printed, the check under which it stands.
type Printed<'a> = HashMap<Output<'a>, &'a CheckVerdict>;

/// What a check's log shows, to tell when a matrix fails in one way throughout.
#[derive(PartialEq, Eq, Hash)]
struct Output<'a> {
    excerpt: &'a str,
    tests: Vec<(&'a str, Option<String>, &'a str, &'static str)>,
}

impl<'a> Output<'a> {
    fn of(check: &'a CheckVerdict) -> Option<Self> {
        let key = |test: &'a FailingTest| {
            (
                &*test.name,
                location(test),
                &*test.error,
                class_name(test.classification),
            )
        };
        let (excerpt, tests) = (
            needed_excerpt(check).trim(),
            check.failing_tests.iter().map(key).collect::<Vec<_>>(),
        );
        (!excerpt.is_empty() || !tests.is_empty()).then_some(Self { excerpt, tests })
    }
}

/// The checks that block and their followers, then the rest and theirs.
pub(super) fn all(page: &mut Page, checks: &[CheckVerdict]) {
    let mut printed = Printed::new();
    for blocking in [true, false] {
        let side = checks.iter().filter(|check| blocks(check) == blocking);
        let (following, roots): (Vec<_>, Vec<_>) =
            side.partition(|check| check.cause == Cause::AnotherJob);
        for check in roots {
            page.gap();
            entry(page, check, &mut printed);
        }
        page.gap();
        followers(page, &following, tone(blocking));
    }
}

fn tone(blocking: bool) -> Tone {
    if blocking { Tone::Bad } else { Tone::Open }
}

fn entry<'a>(page: &mut Page, check: &'a CheckVerdict, printed: &mut Printed<'a>) {
    title(page, check);
    page.address(2, WebUrl::of(&check.url));
    page.wrapped((2, 2), &[Span::normal(&check.reason)]);
    if let Some(output) = Output::of(check) {
        if let Some(earlier) = printed.get(&output) {
            page.wrapped(
                (4, 4),
                &[Span::new(
                    DIM,
                    &format!("The same output as {}, above.", check_name(earlier)),
                )],
            );
        } else {
            failures(page, check);
            printed.insert(output, check);
        }
    }
    let hidden_tests = check
        .failing_tests
        .len()
        .saturating_sub(TESTS_SHOWN)
        .saturating_add(check.omitted_tests);
    if let Some(text) = not_shown(hidden_tests, "test") {
        page.wrapped((4, 4), &[Span::new(DIM, &text)]);
    }
    build_failure(page, check);
    for line in breakage(check) {
        let commit = Span::normal(&line.sha).linked(line.url);
        page.wrapped(
            (2, 4),
            &[label(line.label), commit, Span::normal(&line.words)],
        );
    }
    for item in evidence(check).iter().filter(|item| !item.is_in_reason) {
        let url = item.urls.iter().find_map(|url| WebUrl::parse(url));
        let label = label(item.bearing.label()).linked(url.clone());
        page.wrapped((2, 4), &[label, Span::normal(item.detail)]);
        page.address(4, url);
    }
}

fn label(text: &str) -> Span {
    Span::new(DIM, &format!("{text}:"))
}

/// Where a build or static check failed, and what it ran.
fn build_failure(page: &mut Page, check: &CheckVerdict) {
    let places = error_places(check).join(", ");
    if !places.is_empty() {
        page.wrapped((2, 4), &[label("Where"), Span::normal(&places)]);
    }
    let Some(step) = failed_step(check) else {
        return;
    };
    if let Some(name) = &step.name {
        page.wrapped((2, 4), &[label("Failed step"), Span::normal(name)]);
    }
    if let Some(folder) = &step.folder {
        page.wrapped((2, 4), &[label("It ran in"), Span::normal(folder)]);
    }
    if !step.command.is_empty() {
        page.wrapped((2, 4), &[label(WHAT_CI_RAN)]);
        page.quote(4, &step.command);
    }
}

fn title(page: &mut Page, check: &CheckVerdict) {
    let tone = tone(blocks(check));
    let confidence = confidence_name(check).map(|name| match check.confidence {
        Confidence::Certain => name.to_lowercase(),
        _ => format!("{} confidence", name.to_lowercase()),
    });
    let facts = [Vec::from_iter(confidence), check_facts(check)].concat();
    let class = Span::new(colour(tone).bold(), &format!("{}:", verdict_name(check)));
    let name = Span::new(BOLD, &check_name(check)).linked(WebUrl::of(&check.url));
    let mut spans = vec![mark(tone), class, name];
    if !facts.is_empty() {
        spans.push(Span::new(DIM, &format!("· {}", facts.join(", "))));
    }
    page.wrapped((0, 2), &spans);
}

/// What the log shows. A test that was cleared needs less of its error.
fn failures(page: &mut Page, check: &CheckVerdict) {
    page.quote(4, &gist(needed_excerpt(check), EXCERPT_LINES));
    let mut tests = check.failing_tests.iter().take(TESTS_SHOWN).peekable();
    while let Some(test) = tests.next() {
        test_title(page, test, check);
        // Neighbours with one error stand together above it.
        if tests.peek().is_none_or(|next| next.error != test.error) {
            page.quote(
                4,
                &gist(
                    &test.error,
                    if test.classification.blocks_merge() {
                        ERROR_LINES
                    } else {
                        CLEARED_ERROR_LINES
                    },
                ),
            );
        }
    }
}

fn test_title(page: &mut Page, test: &FailingTest, check: &CheckVerdict) {
    let mut spans = vec![Span::new(BOLD, &test.name)];
    spans.extend(location(test).map(|location| Span::new(DIM, &format!("at {location}"))));
    if let Some(verdict) = differing_verdict(test, check) {
        spans.push(Span::new(
            colour(tone(test.classification.blocks_merge())),
            &format!("({})", verdict.to_lowercase()),
        ));
    }
    page.wrapped((4, 6), &spans);
}

fn followers(page: &mut Page, checks: &[&CheckVerdict], tone: Tone) {
    let arrow = Span::new(colour(tone), "↳");
    let named = |check: &&CheckVerdict| (check_name(check), WebUrl::of(&check.url));
    if checks.len() > SEPARATE_FOLLOWERS {
        let label = Span::new(
            DIM,
            &format!("{} checks only follow another job:", checks.len()),
        );
        page.wrapped(
            (0, 2),
            &[vec![arrow, label], names(checks.iter().map(named))].concat(),
        );
        return;
    }
    for check in checks {
        let (name, url) = named(check);
        let reason = if check.reason.is_empty() {
            "It only follows another job."
        } else {
            &check.reason
        };
        page.wrapped(
            (0, 2),
            &[
                arrow.clone(),
                Span::normal(&name).linked(url),
                Span::new(DIM, &format!("· {reason}")),
            ],
        );
    }
}
