//! XCTest, under `swift test` and `xcodebuild`, also as xcpretty and xcbeautify reword it.
//!
//! `event` reads one line in any of these forms. This file follows the tests through a whole step,
//! since xcodebuild's verdict can come before or after their lines.

mod event;

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use self::event::{Event, Outcome, Place};
use super::toolkit::{CheckedTest, ErrorText, MAX_LINES_SEARCHED, Message, command};
use super::{RawFailure, Runner, RunnerOutput, swift_testing};
use crate::extract::frames::Frame;

pub(super) const RUNNER: Runner = Runner {
    name: "xctest",
    markers: &[
        "Test Case '",
        "Test case '",
        " unexpected) in ",
        ".xctest",
        " started on '",
        "** TEST ",
    ],
    wraps: &[],
    parse,
    reproduce,
};

/// Only for a package, whose tests are in `Tests/`. xcodebuild would need a scheme and a destination.
fn reproduce(test: &CheckedTest) -> Option<Vec<String>> {
    let (class, method) = test.name().split_once('.')?;
    let is_in_a_package = test.file()?.split('/').any(|folder| folder == "Tests");
    let (class, method) = (regex::escape(class), regex::escape(method));
    is_in_a_package.then(|| command(&["swift", "test", &format!(r"--filter=\.{class}/{method}$")]))
}

fn parse(lines: &[&str]) -> RunnerOutput {
    let mut reader = Reader::default();
    for (at, line) in lines.iter().enumerate() {
        let line = event::without_fastlanes_prefix(line);
        if reader.read_listed(line, at) {
            continue;
        }
        if let Some(event) = Event::of(line) {
            reader.read(event, lines, at);
        } else if reader.run.is_some() && reader.running.is_none() {
            reader.read_formatted(line, lines, at);
        }
    }
    reader.finish(lines)
}

#[derive(Default)]
struct Reader<'a> {
    tests: Vec<Test>,
    /// By name, the position in `tests`.
    places: HashMap<String, usize>,
    /// The formatters name a test's class only in the heading above it.
    suite: &'a str,
    running: Option<Running>,
    run: Option<Run>,
    /// The last suite that ended lies inside another, so its totals will be counted again.
    is_in_a_suite: bool,
    ran: Option<usize>,
    /// Failed assertions that the totals count and that no line gave.
    unread: usize,
    unfinished: bool,
    /// Tests ran side by side, so no totals cover them all.
    is_parallel: bool,
    awaits_a_verdict: bool,
    /// A result that names no class, and may be a failure.
    has_a_vague_result: bool,
    /// The names under "Failing tests:", each with its line.
    listed: Vec<(String, usize)>,
    is_in_the_list: bool,
    lists: usize,
    failed_verdicts: usize,
    passed_verdicts: usize,
}

struct Test {
    failure: RawFailure,
    passed_a_retry: bool,
}

struct Running {
    name: String,
    start: usize,
    is_a_repetition: bool,
}

/// One launch of a bundle of tests.
#[derive(Default)]
struct Run {
    /// XCTest's totals count failed assertions, not tests.
    errors: usize,
    unread: usize,
    ran: Option<usize>,
    has_ended: bool,
}

impl<'a> Reader<'a> {
    /// Returns whether the line is a part of xcodebuild's list of failures.
    fn read_listed(&mut self, line: &str, at: usize) -> bool {
        if !self.is_in_the_list {
            return false;
        }
        self.is_in_the_list = line.starts_with([' ', '\t']);
        if self.is_in_the_list {
            self.listed
                .extend(event::listed_name(line).map(|name| (name, at)));
        }
        self.is_in_the_list
    }

    fn read_formatted(&mut self, line: &'a str, lines: &[&str], at: usize) {
        if let Some(event) = Event::of_a_formatter(line, self.suite) {
            self.read(event, lines, at);
        } else if let Some((name, place)) = event::located(lines, at, self.suite)
            && let Some(index) = self.places.get(&name)
        {
            locate(&mut self.tests[*index].failure, place);
        }
    }

    fn read(&mut self, event: Event<'a>, lines: &[&str], at: usize) {
        match event {
            Event::RunStarted => {
                self.close_run();
                self.run = Some(Run::default());
            }
            Event::SuiteStarted(suite) => {
                self.suite = suite;
                self.run.get_or_insert_default();
            }
            Event::SuiteEnded { is_outermost } => self.is_in_a_suite = !is_outermost,
            Event::Totals { ran, errors } => self.read_totals(ran, errors),
            Event::Started {
                name,
                is_a_repetition,
            } => {
                self.run.get_or_insert_default().has_ended = false;
                self.unfinished |= self.running.is_some();
                self.running = Some(Running {
                    name,
                    start: at,
                    is_a_repetition,
                });
            }
            Event::Error { name, place, text } => self.read_error(name, place, text, lines, at),
            Event::Ended { name, outcome } => {
                let running = self.running.take();
                // A formatter drops the line that starts a test and numbers its tries.
                let may_be_a_retry = running.is_none_or(|running| running.is_a_repetition);
                self.read_outcome(name, outcome, may_be_a_retry, at);
            }
            Event::EndedInParallel { name, outcome } => {
                (self.is_parallel, self.awaits_a_verdict) = (true, true);
                self.read_outcome(name, outcome, true, at);
            }
            Event::EndedVaguely => self.has_a_vague_result = true,
            Event::Crashed => self.read_crash(lines, at),
            Event::Scheduled => self.is_parallel = true,
            Event::ListStarted => (self.is_in_the_list, self.lists) = (true, self.lists + 1),
            Event::Verdict { has_passed: true } => self.passed_verdicts += 1,
            Event::Verdict { has_passed: false } => self.failed_verdicts += 1,
        }
    }

    fn read_totals(&mut self, ran: usize, errors: usize) {
        let run = self.run.get_or_insert_default();
        run.unread = run.unread.max(errors.saturating_sub(run.errors));
        run.ran = Some(ran);
        run.has_ended = !std::mem::take(&mut self.is_in_a_suite);
    }

    fn close_run(&mut self) {
        self.unfinished |= self.running.take().is_some();
        let Some(run) = self.run.take() else { return };
        self.unfinished |= !run.has_ended;
        self.unread = self.unread.saturating_add(run.unread);
        if let Some(ran) = run.ran {
            self.ran = Some(self.ran.unwrap_or(0).saturating_add(ran));
        }
    }

    fn read_error(
        &mut self,
        name: String,
        place: Option<Place>,
        text: &str,
        lines: &[&str],
        at: usize,
    ) {
        let run = self.run.get_or_insert_default();
        (run.errors, run.has_ended) = (run.errors + 1, false);
        // Nothing parts a message's later lines from what the test prints next, so they count and
        // are not shown. A formatter drops them.
        let mut below = &lines[..0];
        if self.running.is_some() {
            let rest = lines[at + 1..].iter().take(MAX_LINES_SEARCHED);
            let length = rest.take_while(|line| Event::of(line).is_none()).count();
            below = &lines[at + 1..at + 1 + length];
        }
        let more = below.iter().copied().filter(|line| !event::is_logged(line));
        let whole: Message = std::iter::once(text).chain(more).collect();
        let mut error = whole.text_showing(&[text]);
        if whole.len() > MAX_LINES_SEARCHED {
            error.mark_a_gap();
        }
        let failure = self.fail(name, at..at + 1 + below.len());
        add_error(failure, error);
        if let Some(place) = place {
            locate(failure, place);
        }
    }

    fn read_outcome(&mut self, name: String, outcome: Outcome, may_be_a_retry: bool, at: usize) {
        if outcome == Outcome::Failed {
            self.fail(name, at..at + 1);
        } else if let Some(index) = self.places.get(&name) {
            self.tests[*index].passed_a_retry = outcome == Outcome::Passed && may_be_a_retry;
        }
    }

    /// xcodebuild goes on with the next test, but what the crash hid is not known.
    fn read_crash(&mut self, lines: &[&str], at: usize) {
        self.unfinished = true;
        let Some(running) = self.running.take() else {
            return;
        };
        let last_words = lines[running.start..=at]
            .iter()
            .find_map(|line| event::fatal_error(line));
        let (place, text) = last_words.unwrap_or((None, lines[at].trim()));
        let failure = self.fail(running.name, running.start..at + 1);
        add_error(failure, text.into());
        failure.frames.extend(place.map(frame));
    }

    fn fail(&mut self, name: String, span: Range<usize>) -> &mut RawFailure {
        let index = *self.places.entry(name.clone()).or_insert(self.tests.len());
        if index == self.tests.len() {
            let span = span.clone();
            self.tests.push(Test {
                failure: RawFailure {
                    name,
                    span,
                    ..RawFailure::default()
                },
                passed_a_retry: false,
            });
        }
        let test = &mut self.tests[index];
        test.passed_a_retry = false;
        if test.failure.span.end == span.start {
            test.failure.span.end = span.end;
        }
        &mut test.failure
    }

    /// Adds the listed tests that no other line names. The list has those of Swift Testing too,
    /// which that runner may know by a display name.
    fn add_listed(&mut self, lines: &[&str]) {
        let mut seen = HashSet::new();
        let mut unknown = self.listed.clone();
        unknown.retain(|(name, _)| !self.places.contains_key(name) && seen.insert(name.clone()));
        if unknown.is_empty() {
            return;
        }
        let others = (swift_testing::RUNNER.parse)(lines).failed;
        if unknown.len() <= others.len() {
            return;
        }
        let functions: HashSet<&str> = others
            .iter()
            .map(|test| test.name.trim_end_matches("()"))
            .collect();
        for (name, at) in unknown {
            if !functions.contains(name.rsplit('.').next().unwrap_or_default()) {
                self.fail(name, at..at + 1);
            }
        }
    }

    fn finish(mut self, lines: &[&str]) -> RunnerOutput {
        self.close_run();
        self.add_listed(lines);
        let has_a_verdict = self.passed_verdicts + self.failed_verdicts + self.lists > 0;
        // A test can be repeated without being forgiven. Only xcodebuild's verdict tells.
        let lists_every_failure = has_a_verdict && self.failed_verdicts <= self.lists;
        let listed: HashSet<&String> = self.listed.iter().map(|(name, _)| name).collect();
        let mut output = RunnerOutput {
            ran: self.ran.filter(|_| !self.is_parallel),
            unfinished: self.unfinished || (self.awaits_a_verdict && !has_a_verdict),
            ..RunnerOutput::default()
        };
        for test in self.tests {
            if test.passed_a_retry && lists_every_failure && !listed.contains(&test.failure.name) {
                output.retried.push(test.failure);
            } else {
                output.failed.push(test.failure);
            }
        }
        let vague = usize::from(self.has_a_vague_result && !lists_every_failure);
        output.counted = self.unread.saturating_add(output.failed.len() + vague);
        output
    }
}

/// The first error is shown, and the others count.
fn add_error(failure: &mut RawFailure, error: ErrorText) {
    if failure.message.is_empty() {
        failure.message = error;
    } else {
        failure.message.include_error(&error);
    }
}

fn locate(failure: &mut RawFailure, place: Place) {
    let frame = frame(place);
    if failure.file.is_none() {
        (failure.file, failure.line) = (Some(frame.file.clone()), frame.line);
    }
    failure.frames.push(frame);
}

fn frame(place: Place) -> Frame {
    Frame::at(place.file, place.line)
}

#[cfg(test)]
mod tests;
