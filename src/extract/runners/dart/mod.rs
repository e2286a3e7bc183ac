//! Dart's `package:test`, which `dart test` and `flutter test` both run, with its compact, expanded,
//! failures-only and GitHub reporters.
//!
//! `heading` reads the lines that name a test or end a run, and `error` what is printed under them.
//! This file gathers what a run says of each test.

mod error;
mod heading;

use std::collections::HashMap;
use std::ops::Range;

use self::error::{Errors, Layout};
use self::heading::{Heading, Title, Totals};
use super::toolkit::{CheckedTest, command, follows_a_dead_run, sum_of_runs};
use super::{RawFailure, Runner, RunnerOutput};
use crate::text::{is_same_file, regex};

pub(super) const RUNNER: Runner = Runner {
    name: "dart",
    markers: MARKERS,
    wraps: &[],
    parse: |lines| parse_if(!is_flutter(lines), lines),
    reproduce: |test| reproduce("dart", test),
};

/// The same output, from tests that only `flutter test` can run again.
pub(super) const FLUTTER: Runner = Runner {
    name: "flutter",
    markers: MARKERS,
    wraps: &[],
    parse: |lines| parse_if(is_flutter(lines), lines),
    reproduce: |test| reproduce("flutter", test),
};

const MARKERS: &[&str] = &[
    "_test.dart",
    " +0: ",
    ": All tests passed!",
    ": Some tests failed.",
    " test passed, ",
    " tests passed, ",
    " test passed.",
    " tests passed.",
];

const SET_UP_ALL: &str = "(setUpAll)";
const TEAR_DOWN_ALL: &str = "(tearDownAll)";

fn reproduce(program: &str, test: &CheckedTest) -> Option<Vec<String>> {
    let name = Title::of(test.name()).name;
    let hooked_group = name
        .strip_suffix(SET_UP_ALL)
        .or(name.strip_suffix(TEAR_DOWN_ALL));
    let filter = match hooked_group {
        Some(group) => format!("--name=^{}", regex::escape(group)),
        None => format!("--name=^{}$", regex::escape(name)),
    };
    Some(command(&[program, "test", test.file()?, &filter]))
}

/// Only Flutter prints boxes, and gives the files in its titles as absolute paths.
fn is_flutter(lines: &[&str]) -> bool {
    let title = regex!(
        r"(?:^[^ ]*[✅❌]|\d:|loading) (?:/|[A-Z]:[/\\])\S+_test\.dart(?:: |$| \[E\]| \(failed)"
    );
    lines.iter().any(|line| {
        error::starts_a_box(line) || line.contains("_test.dart") && title.is_match(line)
    })
}

fn parse_if(applies: bool, lines: &[&str]) -> RunnerOutput {
    if applies {
        parse(lines)
    } else {
        RunnerOutput::default()
    }
}

fn parse(lines: &[&str]) -> RunnerOutput {
    let mut outputs = Vec::new();
    let mut run = Run::default();
    let mut at = 0;
    while at < lines.len() {
        let Some(heading) = Heading::of(lines[at]) else {
            at += 1;
            continue;
        };
        let block = at..heading.end_of_block(lines, at);
        at = block.end;
        if run.has_results && heading.is_before_any_result() {
            outputs.push(std::mem::take(&mut run).finish(None));
        }
        match heading {
            Heading::End(totals) => outputs.push(std::mem::take(&mut run).finish(Some(totals))),
            _ => run.read(&heading, lines, block),
        }
    }
    outputs.push(run.finish(None));
    sum_of_runs(outputs)
}

#[derive(Default)]
struct Run<'a> {
    tests: Vec<Test<'a>>,
    /// By title, the position in `tests`.
    places: HashMap<&'a str, usize>,
    /// Titles have no path where only one file runs.
    last_loaded: Option<&'a str>,
    /// Any script may print a tick or a cross, so those alone do not show that this is Dart.
    is_certain: bool,
    has_results: bool,
    was_cut_short: bool,
}

struct Test<'a> {
    title: Title<'a>,
    errors: Errors,
    span: Range<usize>,
    has_failed: bool,
    /// It was tried again, and no error is known to be of its last try.
    may_have_passed: bool,
}

impl<'a> Run<'a> {
    fn read(&mut self, heading: &Heading<'a>, lines: &[&str], block: Range<usize>) {
        let (text, layout) = match *heading {
            Heading::Progress(ref progress) => {
                self.is_certain |= progress.is_timed || progress.has_error;
                self.has_results |= progress.is_timed && progress.results > 0;
                self.was_cut_short |= progress.did_not_complete;
                let layout = if progress.has_error {
                    Layout::Indented
                } else {
                    Layout::OnlyPrints
                };
                (progress.title, layout)
            }
            Heading::Failed(title) => (title, Layout::AfterPrints),
            Heading::NotFailed(title) => (title, Layout::OnlyPrints),
            Heading::End(_) => return,
        };
        self.is_certain |= text.contains(".dart: ") || text.starts_with("loading ");
        if let Some(file) = text.strip_prefix("loading ") {
            self.last_loaded = Some(file).filter(|file| file.ends_with(".dart"));
        }
        if layout == Layout::OnlyPrints && block.len() == 1 {
            return;
        }
        let found = error::read(text, &lines[block.start + 1..block.end], layout);
        if layout == Layout::OnlyPrints && found.errors.is_empty() && !found.is_tried_again {
            return;
        }
        let span = block.start..block.start + 1 + found.length;
        let test = self.test(text, span.clone());
        if span.start == test.span.end {
            test.span.end = span.end;
        }
        if found.is_tried_again {
            test.may_have_passed = !found.fails_after_the_last_retry;
        } else if layout != Layout::OnlyPrints {
            test.may_have_passed = false;
        }
        test.has_failed |= layout != Layout::OnlyPrints;
        test.errors.extend(found.errors);
    }

    fn test(&mut self, text: &'a str, span: Range<usize>) -> &mut Test<'a> {
        let place = *self.places.entry(text).or_insert(self.tests.len());
        if place == self.tests.len() {
            let mut title = Title::of(text);
            title.file = title.file.or(self.last_loaded);
            self.tests.push(Test {
                title,
                errors: Errors::default(),
                span,
                has_failed: false,
                may_have_passed: false,
            });
        }
        &mut self.tests[place]
    }

    fn finish(mut self, totals: Option<Totals>) -> RunnerOutput {
        let is_certain = self.is_certain
            || totals.is_some_and(|totals| totals.failed == 0 || !self.tests.is_empty());
        if !is_certain {
            return RunnerOutput::default();
        }
        self.tests
            .retain(|test| test.has_failed || test.may_have_passed);
        let counted = totals.map_or(0, |totals| totals.failed);
        let surely_failed = self.tests.iter().filter(|test| !test.may_have_passed);
        let surely_failed = surely_failed.count();
        let unfinished =
            totals.is_none() || self.was_cut_short || follows_a_dead_run(surely_failed, counted);
        // No reporter says that a retry passed, so the totals must leave no room for it to fail.
        let retries_passed = !unfinished && surely_failed == counted;
        let left_tests_out = self
            .tests
            .iter()
            .any(|test| test.title.is_loading || test.title.name.ends_with(SET_UP_ALL));
        let mut output = RunnerOutput {
            counted,
            ran: totals
                .filter(|_| !left_tests_out)
                .map(|totals| totals.passed.saturating_add(totals.failed)),
            unfinished,
            ..RunnerOutput::default()
        };
        for test in self.tests {
            if test.may_have_passed && (retries_passed || !test.has_failed) {
                output.retried.push(test.into_failure());
            } else {
                output.failed.push(test.into_failure());
            }
        }
        output
    }
}

impl Test<'_> {
    fn into_failure(self) -> RawFailure {
        let (message, frames) = self.errors.into_parts();
        let in_a_test_file = frames
            .iter()
            .rfind(|frame| frame.file.ends_with("_test.dart"));
        let file = self
            .title
            .file
            .or(in_a_test_file.map(|frame| frame.file.as_str()));
        let own = frames
            .iter()
            .find(|frame| file.is_some_and(|file| is_same_file(&frame.file, file)));
        RawFailure {
            name: self.title.full_name(),
            file: file.map(str::to_owned),
            line: own.and_then(|frame| frame.line),
            span: self.span,
            failed_to_load: self.title.is_loading,
            message,
            frames,
            ..RawFailure::default()
        }
    }
}

#[cfg(test)]
mod tests;
