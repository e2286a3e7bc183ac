//! The last lines of a step, sorted into errors and what surrounds them. This needs no knowledge of
//! the tool.

use std::ops::Range;

use super::shown::is_traced;
use super::signs::kind_of_sign;
use super::traces::trace_files;
use super::transfer::is_a_consequence;
use crate::extract::Patterns;
use crate::extract::log::Step;
use crate::extract::patterns::{Cause, INFRASTRUCTURE, LINES, LineKind, SignKind, without_prefix};
use crate::text::{indentation, regex};

/// Room for a long stack trace between an error and the end.
const LINES_READ: usize = 400;
/// How close to the end another CI says how the job went.
const LINES_OF_A_RESULT: usize = 25;
/// After more ordinary output than this, the last error is probably not why the step failed.
const LINES_AFTER_A_LIKELY_ERROR: usize = 15;
/// How much of the ordinary output after the last error can stand for the failure.
const LAST_OUTPUT_LINES: usize = 5;
const LINES_BEFORE_A_TITLE: usize = 5;

pub(super) struct Line<'a> {
    pub text: &'a str,
    pub kind: LineKind,
}

impl Line<'_> {
    fn starts_an_error(&self) -> bool {
        matches!(
            self.kind,
            LineKind::Error | LineKind::FailedTest | LineKind::Tally
        )
    }

    /// A *wrapper* is blank, or says only that a command ended, as "exit code 1" does.
    pub fn is_wrapper(&self) -> bool {
        self.text.trim().is_empty()
            || matches!(
                self.kind,
                LineKind::Success | LineKind::Exit | LineKind::Epilogue
            )
    }

    /// A rule or the border of a box has none.
    pub fn has_words(&self) -> bool {
        self.text.contains(char::is_alphanumeric)
    }

    pub fn has_content(&self) -> bool {
        !self.is_wrapper() && !matches!(self.kind, LineKind::Frame | LineKind::Warning)
    }
}

pub(super) struct Ending<'a> {
    pub lines: Vec<Line<'a>>,
    /// The index in the step of the first of `lines`.
    pub offset: usize,
    /// Each error, with its causes and details.
    pub errors: Vec<Range<usize>>,
    /// The lines of the step before `lines`.
    earlier: &'a [&'a str],
}

impl<'a> Ending<'a> {
    pub fn of(step: &Step<'a>, patterns: &Patterns) -> Self {
        let end = end_of_the_failed_command(&step.lines[..step.own_length()]);
        let offset = start_of_the_error_around(step.lines, end.saturating_sub(LINES_READ));
        let mut lines: Vec<Line> = Vec::new();
        for (at, raw) in step.lines[..end].iter().enumerate().skip(offset) {
            let text = without_prefix(raw);
            let kind = match kind_of(text) {
                LineKind::Plain | LineKind::Error if step.is_marked_as_warning(at) => {
                    LineKind::Warning
                }
                LineKind::Plain if step.is_marked_as_error(at) || names_trouble(text, patterns) => {
                    LineKind::Error
                }
                kind => kind,
            };
            // Python quotes the source under each frame.
            let is_quoted = lines.last().is_some_and(|last| {
                last.kind == LineKind::Frame
                    && last.text.contains("File \"")
                    && indentation(text) > indentation(last.text)
            });
            lines.push(Line {
                text,
                kind: if is_quoted { LineKind::Frame } else { kind },
            });
        }
        Self {
            errors: group_errors(&lines),
            lines,
            offset,
            earlier: &step.lines[..offset],
        }
    }

    pub fn says_failure(&self) -> bool {
        self.ends_near(LineKind::Exit)
    }

    /// A capture of a terminal has no exit code, but a failed test and a total at its end say as
    /// much.
    pub fn counts_failed_tests(&self) -> bool {
        self.ends_near(LineKind::Tally)
            && self
                .lines
                .iter()
                .any(|line| line.kind == LineKind::FailedTest)
    }

    pub fn has_an_error(&self) -> bool {
        !self.errors.is_empty()
    }

    /// The own lines of each error, last first.
    pub fn errors_backwards(&self) -> impl Iterator<Item = String> {
        self.errors
            .iter()
            .rev()
            .map(|error| self.content(error.clone()).join("\n"))
    }

    /// A line that shows a failed test which no runner's parser has read.
    pub fn unread_failure(&self) -> Option<&'a str> {
        let recent = self.lines.iter().find(|line| match line.kind {
            LineKind::FailedTest => true,
            // A build tool counts a failed download among its errors.
            LineKind::Tally => kind_of_sign(line.text).is_some() || !is_a_consequence(line.text),
            _ => false,
        });
        recent.map(|line| line.text).or_else(|| {
            self.earlier
                .iter()
                .copied()
                .map(without_prefix)
                .find(|text| is_failed_test(text))
        })
    }

    /// The own lines of the error that ended the step: nothing but wrappers came after it.
    pub fn final_error(&self) -> Option<String> {
        let last = self.errors.last()?;
        if !self.last_output().is_empty() {
            return None;
        }
        Some(self.content(last.clone()).join("\n"))
    }

    /// The error that the line `at` is a part of.
    pub fn error_at(&self, at: usize) -> Option<&Range<usize>> {
        self.errors.iter().rfind(|error| error.contains(&at))
    }

    /// Where the errors start that lead up to the line `at` with no other output between them.
    pub fn start_of_the_errors_at(&self, at: usize) -> usize {
        let mut start = at;
        for error in self.errors.iter().rev().filter(|error| error.start <= at) {
            let between = self.lines.get(error.end..start).unwrap_or_default();
            if between
                .iter()
                .any(|line| line.has_content() && line.has_words())
            {
                break;
            }
            start = error.start;
        }
        start
    }

    /// The same errors before the last one, and the last one itself.
    pub fn last_errors(&self) -> String {
        let start = self.start_of_the_errors_at(self.last_error_start() - self.offset);
        self.content(start..self.lines.len()).join("\n")
    }

    /// The index in the step where its last error starts.
    pub fn last_error_start(&self) -> usize {
        self.offset + self.errors.last().map_or(0, |last| last.start)
    }

    /// The project's files in every stack trace near the end.
    pub fn files(&self) -> Vec<String> {
        self.files_from(0)
    }

    /// The same for the last error alone. Python prints its frames before it.
    pub fn files_of_the_last_error(&self) -> Vec<String> {
        let start = self.last_error_start() - self.offset;
        let frames_before = self.lines[..start]
            .iter()
            .rev()
            .take_while(|line| line.kind == LineKind::Frame);
        self.files_from(start - frames_before.count())
    }

    fn files_from(&self, start: usize) -> Vec<String> {
        let lines: Vec<&str> = self.lines[start..].iter().map(|line| line.text).collect();
        trace_files(&lines)
    }

    /// The last error and all that follows it, wrappers too, but no warnings or frames.
    pub fn closing_lines(&self) -> impl Iterator<Item = &'a str> {
        let lines = self.lines[self.last_error_start() - self.offset..].iter();
        lines
            .filter(|line| !matches!(line.kind, LineKind::Warning | LineKind::Frame))
            .map(|line| line.text)
    }

    /// Every line that is not a wrapper, last first.
    pub fn output_backwards(&self) -> impl Iterator<Item = &'a str> {
        self.lines
            .iter()
            .rev()
            .filter(|line| !line.is_wrapper())
            .map(|line| line.text)
    }

    /// The best guess at what went wrong. Never empty, if the step printed anything.
    pub fn likeliest_error(&self) -> String {
        let mut last_output = self.last_output();
        last_output.retain(|text| !is_traced(text));
        if self.was_cancelled() {
            return self.last_line().to_owned();
        }
        match self.last_described_error().or(self.errors.last()) {
            Some(error) if last_output.len() <= LINES_AFTER_A_LIKELY_ERROR => {
                self.content(error.clone()).join("\n")
            }
            _ if !last_output.is_empty() => last_of(&last_output, LAST_OUTPUT_LINES).join("\n"),
            _ => self.last_line().to_owned(),
        }
    }

    /// What tells this failure from others, on one line. It holds the earlier errors too, since any
    /// may be the real one.
    pub fn distinguishing_text(&self) -> String {
        let named: Vec<_> = self.named_errors().collect();
        let only_counts = named.is_empty() && !self.errors.is_empty();
        if only_counts || self.was_cancelled() {
            return String::new();
        }
        let errors = named.iter().flat_map(|&error| self.content(error.clone()));
        let mut last_output = self.last_output();
        last_output.retain(|text| kind_of(text) != LineKind::Progress);
        let last_lines = last_output.len().saturating_sub(LAST_OUTPUT_LINES);
        last_output.drain(self.rest_of_the_last_message().min(last_lines)..last_lines);
        errors.chain(last_output).collect::<Vec<_>>().join(" ")
    }

    /// How many lines of ordinary output follow the last error without a break. They may be the rest
    /// of its message.
    fn rest_of_the_last_message(&self) -> usize {
        let Some(last) = self.errors.last() else {
            return 0;
        };
        self.lines[last.end..]
            .iter()
            .skip_while(|line| line.text.is_empty())
            .take_while(|line| !line.is_wrapper() && line.kind != LineKind::Progress)
            .filter(|line| line.has_content())
            .count()
    }

    /// The step was stopped from outside, so what it printed last says nothing of why.
    pub fn was_cancelled(&self) -> bool {
        let last = self.lines.iter().rfind(|line| !line.text.is_empty());
        last.is_some_and(|line| {
            line.kind == LineKind::Exit && line.text.ends_with(" was canceled.")
        })
    }

    /// Whether one of the last lines is of this kind.
    fn ends_near(&self, kind: LineKind) -> bool {
        self.lines
            .iter()
            .rev()
            .take(LINES_OF_A_RESULT)
            .any(|line| line.kind == kind)
    }

    /// The last named error. Runners list a failed test's title again just after its error.
    fn last_described_error(&self) -> Option<&Range<usize>> {
        let last = self.named_errors().next_back()?;
        let is_a_bare_title = |error: &Range<usize>| {
            error.len() == 1 && kind_of_sign(self.lines[error.start].text).is_some()
        };
        self.named_errors()
            .rev()
            .take_while(|error| last.start.saturating_sub(error.end) <= LINES_BEFORE_A_TITLE)
            .find(|error| !is_a_bare_title(error))
            .or(Some(last))
    }

    /// The errors that say more than a count of failures.
    pub fn named_errors(&self) -> impl DoubleEndedIterator<Item = &Range<usize>> {
        self.errors
            .iter()
            .filter(|error| self.lines[error.start].kind != LineKind::Tally)
    }

    fn last_line(&self) -> &'a str {
        self.lines
            .iter()
            .map(|line| line.text)
            .rfind(|text| !text.is_empty())
            .unwrap_or_default()
    }

    /// The ordinary output after the last error.
    fn last_output(&self) -> Vec<&'a str> {
        self.content(self.errors.last().map_or(0, |last| last.end)..self.lines.len())
    }

    pub fn content(&self, range: Range<usize>) -> Vec<&'a str> {
        self.lines[range]
            .iter()
            .filter(|line| line.has_content())
            .map(|line| line.text.trim())
            .collect()
    }
}

pub(super) fn says_success(lines: &[&str]) -> bool {
    let mut last_lines = lines.iter().rev().take(LINES_OF_A_RESULT);
    last_lines.any(|line| kind_of(line) == LineKind::Success)
}

/// Travis goes on after a command has failed. If no other fails, what follows it does not matter.
fn end_of_the_failed_command(lines: &[&str]) -> usize {
    let mut last_lines = lines.iter().rev().take(LINES_OF_A_RESULT);
    if !last_lines.any(|line| line.starts_with("Done. Your build exited with 1")) {
        return lines.len();
    }
    let has_failed = regex!(r#"" (?:failed and )?exited with [1-9]"#);
    let mut failed = (0..lines.len()).filter(|&at| has_failed.is_match(lines[at]));
    match (failed.next(), failed.next()) {
        (Some(at), None) if kind_of(lines[at]) == LineKind::Exit => at + 1,
        _ => lines.len(),
    }
}

/// The line `at`, or the first line of the error whose long message holds it.
fn start_of_the_error_around(lines: &[&str], at: usize) -> usize {
    for earlier in (0..at).rev() {
        let text = without_prefix(lines[earlier]);
        match kind_of(text) {
            LineKind::Error | LineKind::FailedTest if indentation(text) == 0 => return earlier,
            LineKind::Progress => break,
            _ if text.is_empty() => break,
            _ => {}
        }
    }
    at
}

pub(super) fn is_failed_test(line: &str) -> bool {
    kind_of_sign(line) == Some(SignKind::FailedTest)
        || LINES
            .candidates(line)
            .any(|pattern| pattern.meaning.is == LineKind::FailedTest && pattern.is_match(line))
}

pub(super) fn kind_of(line: &str) -> LineKind {
    let of_a_sign = kind_of_sign(line).map(|sign| match sign {
        SignKind::FailedTest => LineKind::FailedTest,
        SignKind::Count => LineKind::Tally,
        SignKind::Report | SignKind::Crash => LineKind::Error,
    });
    LINES
        .matching(line)
        .map(|pattern| pattern.meaning.is)
        .chain(of_a_sign)
        .min()
        .unwrap_or(LineKind::Plain)
}

fn names_trouble(line: &str, patterns: &Patterns) -> bool {
    patterns.symptom_in(line).is_some()
        || INFRASTRUCTURE
            .matching(line)
            .any(|found| match found.meaning.means {
                Cause::Download | Cause::Request => patterns.symptom_in_download(line).is_some(),
                Cause::Transfer => false,
                Cause::Outage | Cause::Exhausted | Cause::Killed => true,
            })
}

fn group_errors(lines: &[Line]) -> Vec<Range<usize>> {
    let mut errors: Vec<Range<usize>> = Vec::new();
    let mut is_open = false;
    for (at, line) in lines.iter().enumerate() {
        if line.is_wrapper() {
            continue;
        }
        if is_open
            && let Some(error) = errors.last_mut()
            && continues(lines, error, at)
        {
            error.end = at + 1;
            continue;
        }
        is_open = line.starts_an_error();
        if is_open {
            errors.push(at..at + 1);
        }
    }
    errors
}

/// Whether the line `at` belongs to `error`, which lies before it.
fn continues(lines: &[Line], error: &Range<usize>, at: usize) -> bool {
    let (head, last) = (&lines[error.start], &lines[error.end - 1]);
    let (previous, line) = (&lines[at - 1], &lines[at]);
    match line.kind {
        LineKind::Frame => return true,
        LineKind::Progress | LineKind::Warning | LineKind::Tally | LineKind::FailedTest => {
            return false;
        }
        _ => {}
    }
    let text = line.text.trim_start();
    let is_a_cause =
        regex!(r"^(?:Caused by\b|\[cause\]|Require stack:|[├╰]─▶|> Could not )").is_match(text);
    let is_a_detail = indentation(line.text) > indentation(head.text) && !previous.text.is_empty();
    let is_announced = last.text.ends_with(':') && !previous.text.is_empty();
    let shares_a_label = ["npm error", "npm ERR!"]
        .iter()
        .any(|label| head.text.starts_with(label) && text.starts_with(label));
    let is_in_its_box = text.starts_with('│') && previous.text.trim_start().starts_with(['│', '├']);
    is_a_cause || is_in_its_box || is_a_detail || is_announced || shares_a_label
}

fn last_of<T>(items: &[T], count: usize) -> &[T] {
    &items[items.len().saturating_sub(count)..]
}
