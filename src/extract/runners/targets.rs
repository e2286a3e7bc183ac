//! What CTest and Bazel share: each of their targets is a program, which may be a test runner
//! itself.
//!
//! A failed target is reported as the tests that its output names, and under its own name where
//! that names none.

use std::ops::Range;

use super::toolkit::{ErrorText, Message, sum_of_runs};
use super::{RawFailure, RunnerOutput, catch2, googletest, runners_in};
use crate::text::regex;

/// The runners that are read inside a target.
pub(super) const INNER_RUNNERS: &[&str] = &[
    "ava",
    "behat",
    "behave",
    "bun",
    "cargo test",
    "catch2",
    "cucumber",
    "cucumber-jvm",
    "cucumber-ruby",
    "dart",
    "deno",
    "doctest",
    "exunit",
    "flutter",
    "go-test",
    "googletest",
    "jasmine",
    "jest",
    "junit-console",
    "karma",
    "minitest",
    "mocha",
    "pest",
    "pytest",
    "robot",
    "rspec",
    "scalatest",
    "swift-testing",
    "tap",
    "test-unit",
    "unittest",
    "vitest",
    "xctest",
];

#[derive(Clone, PartialEq)]
pub(super) enum Ending {
    Failed,
    /// A crash, a timeout or a failure to start, in the parent's words.
    Abnormal(String),
}

impl Ending {
    pub fn timeout(seconds: &str) -> Self {
        Self::Abnormal(format!("Test timed out after {seconds}s"))
    }

    /// That a target failed tells no two failures apart, so it is no message and makes no
    /// fingerprint.
    fn message(&self) -> &str {
        match self {
            Self::Failed => "",
            Self::Abnormal(words) => words,
        }
    }
}

/// What one run of a target printed, and where each line is in the step.
#[derive(Default)]
pub(super) struct Printed<'a> {
    lines: Vec<&'a str>,
    places: Vec<usize>,
}

impl<'a> Printed<'a> {
    pub fn push(&mut self, at: usize, line: &'a str) {
        self.lines.push(line);
        self.places.push(at);
    }

    pub fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    fn in_step(&self, span: &Range<usize>) -> Option<Range<usize>> {
        let places = self
            .places
            .get(span.start..span.end.min(self.places.len()))?;
        Some(*places.first()?..places.last()? + 1)
    }
}

/// One failed run of the target `name`, whose result is on the line `at`.
pub(super) fn failures(name: &str, at: usize, ending: &Ending, printed: &Printed) -> RunnerOutput {
    let mut output = if printed
        .lines
        .iter()
        .any(|line| line.contains(googletest::STARTED))
    {
        googletest::read(&printed.lines, Some(ending.message()))
    } else {
        inner_tests(&printed.lines)
    };
    if output.failed.is_empty() || is_one_test_case(&output, printed) {
        let whole = printed
            .in_step(&(0..printed.lines.len()))
            .unwrap_or(at..at + 1);
        let span = if whole.start == at + 1 {
            at..whole.end
        } else {
            whole
        };
        let failure = RawFailure {
            name: name.to_owned(),
            message: message(ending, printed),
            frames: output
                .failed
                .into_iter()
                .flat_map(|test| test.frames)
                .collect(),
            span,
            ..Default::default()
        };
        return RunnerOutput {
            failed: vec![failure],
            counted: 1,
            ..RunnerOutput::default()
        };
    }
    // The named tests must not stand for a crash or a hang that came after them.
    output.unfinished |= !output
        .failed
        .iter()
        .any(|test| test.message.ends_with(ending.message()));
    output.counted = output.counted.max(output.failed.len());
    for test in output.failed.iter_mut().chain(&mut output.retried) {
        test.span = printed.in_step(&test.span).unwrap_or(at..at + 1);
        test.scope = (test.name != name).then(|| name.to_owned());
    }
    output
}

/// Whether the target is one test case of Catch2 or doctest, as their CMake scripts register them.
/// It then keeps the target's name and message, which stored fingerprints are made of.
fn is_one_test_case(output: &RunnerOutput, printed: &Printed) -> bool {
    output.ran == Some(1) && catch2::ran_one_test_case(&printed.lines)
}

/// The failures of a run that a later one made good.
pub(super) fn as_retried(output: RunnerOutput) -> RunnerOutput {
    RunnerOutput {
        retried: output.failed,
        ..RunnerOutput::default()
    }
}

/// A parent's `runs`, and the failures of inner runners that the step ran by themselves, which
/// `wraps` would hide. `outside` is the step with the targets' output blanked.
pub(super) fn with_the_rest_of_the_step(runs: Vec<RunnerOutput>, outside: &[&str]) -> RunnerOutput {
    let ran = runs
        .iter()
        .filter_map(|run| run.ran)
        .reduce(usize::saturating_add);
    let own = sum_of_runs(runs);
    let rest = (!own.is_empty()).then(|| inner_tests(outside));
    RunnerOutput {
        ran,
        ..sum_of_runs([own].into_iter().chain(rest))
    }
}

fn inner_tests(lines: &[&str]) -> RunnerOutput {
    let present = runners_in(lines).filter(|runner| INNER_RUNNERS.contains(&runner.name));
    let outputs: Vec<_> = present
        .map(|runner| (runner, (runner.parse)(lines)))
        .filter(|(_, output)| !output.is_empty())
        .collect();
    let wrapped: Vec<_> = outputs
        .iter()
        .flat_map(|(runner, _)| runner.wraps)
        .collect();
    sum_of_runs(
        outputs
            .into_iter()
            .filter(|(runner, _)| !wrapped.contains(&&runner.name))
            .map(|(_, output)| output),
    )
}

/// The errors that name a place in the source, as Catch2's, doctest's and Boost's do, else the
/// program's last words. Anything else may be logging.
fn message(ending: &Ending, printed: &Printed) -> ErrorText {
    let placed = regex!(r"^\S+\.\w+[:(]\d+[:)].*(?i:\bfail|\berror\b)");
    let mut message = Message::default();
    let mut continues = false;
    for line in &printed.lines {
        continues = placed.is_match(line)
            || (continues && (line.starts_with(' ') || line.starts_with("with ")));
        if continues {
            message.push(line);
        } else if let Some(words) = googletest::last_words(line) {
            message.push(words);
        }
    }
    if message.is_empty() && *ending == Ending::Failed {
        let last = printed
            .lines
            .iter()
            .rfind(|line| line.contains(char::is_alphanumeric));
        // An unknown runner's totals read the same whichever test failed.
        let totals =
            regex!(r"(?i)\b\d+ (?:tests? )?(?:fail|pass)|\bfail\w*[:=] ?\d|^\W*fail\w*\W*$");
        if let Some(last) = last
            && !totals.is_match(last)
        {
            message.push(last);
        }
    }
    let mut text = message.text();
    text.append(&ending.message().into());
    text
}
