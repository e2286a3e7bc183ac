//! The default console. A rule of `=` follows a suite's heading and its result, and a rule of `-`
//! follows a test's result.

use std::collections::HashMap;
use std::ops::Range;

use super::{SKIPPED_FOR_RETRY, error_in, is_any_rule, is_rule, totals};
use crate::extract::runners::toolkit::all_errors;
use crate::extract::runners::{RawFailure, RunnerOutput};
use crate::text::regex;

/// The space and the status after a title.
const STATUS_WIDTH: usize = " | PASS |".len();

struct Test<'a> {
    suite: &'a str,
    title: &'a str,
    /// The lines of its errors. A test that has none passed.
    errors: Vec<Range<usize>>,
    span: Range<usize>,
}

#[derive(Default)]
struct Run<'a> {
    /// The suites that are open, each with the position of its first test.
    suites: Vec<(&'a str, usize)>,
    tests: Vec<Test<'a>>,
    /// The tries that the RetryFailed listener has skipped, of the test that is running.
    tries: Vec<Range<usize>>,
    retried: Vec<Test<'a>>,
    shows_a_result: bool,
}

pub(super) fn runs(lines: &[&str]) -> Vec<RunnerOutput> {
    let mut runs = Vec::new();
    let mut run = Run::default();
    let mut start = None;
    for at in (0..lines.len()).filter(|at| is_any_rule(lines[*at])) {
        let Some(block) = start.replace(at + 1).map(|start| start..at) else {
            continue;
        };
        if let Some((counted, ran)) = run.read(lines, block) {
            runs.push(RunnerOutput {
                counted,
                ran: Some(ran),
                ..std::mem::take(&mut run).finish(lines)
            });
            start = None;
        }
    }
    let unfinished = run.shows_a_result;
    runs.push(RunnerOutput {
        unfinished,
        ..run.finish(lines)
    });
    runs
}

impl<'a> Run<'a> {
    /// Reads the lines between two rules. Gives the totals if they end the outermost suite.
    fn read(&mut self, lines: &[&'a str], block: Range<usize>) -> Option<(usize, usize)> {
        let rule = lines[block.end];
        let Some((at, status)) = block.clone().find_map(|at| Some((at, status(lines[at])?))) else {
            if is_rule(rule, b'=') {
                self.open_suite(&lines[block], rule.len());
            }
            return None;
        };
        self.shows_a_result = true;
        let title = title(&lines[block.start..=at], rule.len());
        let message = at + 1..block.end;
        if is_rule(rule, b'=') {
            return self.close_suite(lines, title, message);
        }
        if status == "SKIP" && lines[message.clone()].last() == Some(&SKIPPED_FOR_RETRY) {
            self.tries.push(message);
        } else {
            self.add_test(title, status, at..block.end);
        }
        None
    }

    fn add_test(&mut self, title: &'a str, status: &str, span: Range<usize>) {
        let tries = std::mem::take(&mut self.tries);
        let suite = self.suites.last().map_or("", |(name, _)| name);
        let test = |errors| Test {
            suite,
            title,
            errors,
            span: span.clone(),
        };
        if status == "FAIL" {
            let errors = std::iter::once(span.start + 1..span.end).chain(tries);
            self.tests.push(test(errors.collect()));
        } else if status == "PASS" {
            self.tests.push(test(Vec::new()));
            self.retried.push(test(tries));
        }
    }

    fn open_suite(&mut self, block: &[&'a str], width: usize) {
        let Some(heading) = block.last() else { return };
        let name = without_documentation(heading);
        let is_inside = |outer: &str| name.starts_with(outer.trim_end_matches("..."));
        // Other tools draw such rules too, and a run that died leaves its suites open.
        if !self
            .suites
            .last()
            .is_some_and(|(outer, _)| is_inside(outer))
        {
            self.suites.clear();
        }
        if !name.is_empty() && heading.chars().count() <= width {
            self.suites.push((name, self.tests.len()));
        }
    }

    fn close_suite(
        &mut self,
        lines: &[&str],
        title: &str,
        message: Range<usize>,
    ) -> Option<(usize, usize)> {
        let totals = totals(lines[message.clone()].last()?)?;
        let (_, first) = self.suites.pop().unwrap_or((title, 0));
        // This fails the tests that were shown as passed too.
        let teardown = message.clone().find(|at| {
            matches!(
                lines[*at],
                "Suite teardown failed:" | "Also suite teardown failed:"
            )
        });
        if let Some(start) = teardown {
            let statistics = regex!(r"^\d+ (?:critical )?(?:test|task)s?(?: total)?, \d+ passed");
            let end = (start..message.end).find(|at| statistics.is_match(lines[*at]));
            let error = start..end.unwrap_or(message.end);
            for test in self.tests.iter_mut().skip(first) {
                if test.errors.is_empty() {
                    test.span = message.start - 1..error.end;
                }
                test.errors.push(error.clone());
            }
        }
        self.suites.is_empty().then_some(totals)
    }

    fn finish(self, lines: &[&str]) -> RunnerOutput {
        RunnerOutput {
            failed: failures(self.tests, lines),
            retried: failures(self.retried, lines),
            ..RunnerOutput::default()
        }
    }
}

/// Those of `tests` that have an error.
fn failures(tests: Vec<Test>, lines: &[&str]) -> Vec<RawFailure> {
    // Many tests can share the error of one teardown.
    let mut read = HashMap::new();
    let mut failures = Vec::new();
    for test in tests.into_iter().filter(|test| !test.errors.is_empty()) {
        let errors = test.errors.into_iter().map(|error| {
            let text = read
                .entry(error.start)
                .or_insert_with(|| error_in(&lines[error]));
            text.clone()
        });
        failures.push(RawFailure {
            name: match test.suite {
                "" => test.title.to_owned(),
                suite => format!("{suite}.{}", test.title),
            },
            message: all_errors(&errors.collect::<Vec<_>>()),
            span: test.span,
            ..RawFailure::default()
        });
    }
    failures
}

fn status(line: &str) -> Option<&'static str> {
    let rest = line
        .strip_suffix(" |")
        .filter(|_| !line.starts_with("| ") || line.len() < STATUS_WIDTH)?;
    let (_, word) = rest.rsplit_once("| ")?;
    ["PASS", "FAIL", "SKIP"]
        .into_iter()
        .find(|known| *known == word)
}

/// The title that starts `lines`, whose last has the status. What a test writes to the console
/// comes between the two, and the title is padded to a fixed width.
fn title<'a>(lines: &[&'a str], width: usize) -> &'a str {
    let columns = width.saturating_sub(STATUS_WIDTH);
    let is_padded = |line: &&&str| {
        let end: String = line
            .chars()
            .skip(columns.saturating_sub(1))
            .take(2)
            .collect();
        end == "  " || end == ". "
    };
    let last = lines
        .last()
        .and_then(|line| line.get(..line.len().checked_sub(STATUS_WIDTH)?));
    let whole = last.filter(|text| text.ends_with([' ', '.']) || lines.len() == 1);
    let line = whole
        .or_else(|| lines.iter().find(is_padded).or(lines.first()).copied())
        .unwrap_or_default();
    let end = line
        .char_indices()
        .nth(columns)
        .map_or(line.len(), |(at, _)| at);
    without_documentation(&line[..end])
}

fn without_documentation(text: &str) -> &str {
    let name = text.split(" ::").next().unwrap_or(text);
    name.trim_end().trim_end_matches(" :...")
}
