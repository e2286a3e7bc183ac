//! What one step says.

use std::collections::BTreeMap;
use std::ops::Range;

use super::tally::Tally;
use crate::extract::excerpt::excerpt;
use crate::extract::failure::{MAX_TESTS, test_failure};
use crate::extract::log::{Step, StepOutcome};
use crate::extract::runners::{self, RawFailure};
use crate::extract::{Patterns, Problem, ProblemKind, TestFailure, problems};

/// These stop a run at its first failure, and its totals do not always show it.
const FLAGS_THAT_STOP_EARLY: &[&str] = &["--bail", "-failfast", "--fail-fast"];

#[derive(Default)]
pub(in crate::extract) struct StepReading {
    pub(super) outcome: StepOutcome,
    pub(super) tests: Vec<TestFailure>,
    pub(super) retried: Vec<TestFailure>,
    /// By the runner's name.
    pub(super) tallies: BTreeMap<&'static str, Tally>,
    pub(super) problems: Vec<Problem>,
    pub(super) excerpt: String,
    /// The step only passed on the results of other jobs.
    pub(super) mirrors_other_jobs: bool,
    /// The step only reports on, or misses the files of, an earlier step that failed.
    pub(super) only_reports: bool,
    /// Equal totals would not show that the same tests ran.
    pub(super) has_doubtful_totals: bool,
    /// The lines that describe each of `tests`.
    pub(super) failed_spans: Vec<Range<usize>>,
    /// The lines that describe each of `retried`.
    pub(super) retried_spans: Vec<Range<usize>>,
}

impl StepReading {
    pub fn of(step: &Step, patterns: &Patterns) -> Self {
        let mut reading = Self::of_runners(step.lines, patterns);
        reading.outcome = step.outcome();
        reading.has_doubtful_totals = !reading.tallies.is_empty() && is_told_to_stop_early(step);
        if reading.tests.is_empty() {
            let diagnosis = problems::diagnose(step, patterns);
            reading.problems = diagnosis.problems;
            reading.excerpt = diagnosis.excerpt;
            reading.mirrors_other_jobs = diagnosis.mirrors_other_jobs;
            reading.only_reports = diagnosis.only_reports;
        } else {
            reading.problems = problems::beside_failed_tests(step, &reading.failed_spans, patterns);
        }
        reading
    }

    /// What the test runners alone say in `lines`.
    pub(super) fn of_runners(lines: &[&str], patterns: &Patterns) -> Self {
        let outputs = runners::parse(lines);
        let failed = outputs.iter().flat_map(|(_, output)| &output.failed);
        let mut reading = Self {
            excerpt: excerpt(failed.flat_map(|failure| lines_to_show(failure, lines))),
            ..Self::default()
        };
        for (runner, output) in outputs {
            reading.tallies.insert(runner, Tally::of(&output));
            reading.failed_spans.extend(spans(&output.failed));
            reading.retried_spans.extend(spans(&output.retried));
            reading
                .tests
                .extend(tidied(runner, output.failed, patterns));
            reading
                .retried
                .extend(tidied(runner, output.retried, patterns));
        }
        reading
    }

    pub fn says_nothing(&self) -> bool {
        !self.has_failed() && self.tallies.is_empty() && self.problems.is_empty()
    }

    pub(super) fn has_failed(&self) -> bool {
        self.outcome == StepOutcome::Failed
    }

    /// Whether it names a failing test, or a problem of a known kind.
    pub(super) fn explains_itself(&self) -> bool {
        !self.tests.is_empty()
            || self
                .problems
                .iter()
                .any(|problem| problem.kind != ProblemKind::Other)
    }

    /// How many tests ran, by the totals of the runners that give one.
    pub(super) fn ran(&self) -> Option<usize> {
        self.tallies
            .values()
            .filter_map(|tally| tally.ran)
            .reduce(usize::saturating_add)
    }

    pub(super) fn has_failed_without_a_total(&self) -> bool {
        self.tallies
            .values()
            .any(|tally| tally.has_failed() && (self.has_doubtful_totals || tally.ran.is_none()))
    }

    /// Why `tests` may not be all that failed.
    pub(super) fn unaccounted(&self) -> Option<String> {
        self.tallies
            .iter()
            .find_map(|(runner, tally)| tally.unaccounted(runner, self.tests_named_by(runner)))
    }

    pub(super) fn tests_named_by(&self, runner: &str) -> usize {
        self.tests
            .iter()
            .filter(|test| test.runner == runner)
            .count()
    }
}

/// Whether the step's script, or one that a package manager echoed, has such a flag.
pub(super) fn is_told_to_stop_early(step: &Step) -> bool {
    let echoed = step
        .lines
        .iter()
        .filter(|line| line.starts_with("> ") || line.starts_with("$ "));
    step.header
        .iter()
        .chain(echoed)
        .any(|line| FLAGS_THAT_STOP_EARLY.iter().any(|flag| line.contains(flag)))
}

fn spans(failures: &[RawFailure]) -> impl Iterator<Item = Range<usize>> {
    failures.iter().map(|failure| failure.span.clone())
}

fn tidied(
    runner: &str,
    failures: Vec<RawFailure>,
    patterns: &Patterns,
) -> impl Iterator<Item = TestFailure> {
    failures
        .into_iter()
        .take(MAX_TESTS)
        .map(move |raw| test_failure(runner, raw, patterns))
}

/// A failure's own lines, or its name and message where those lines are JSON events.
fn lines_to_show<'a>(
    failure: &'a RawFailure,
    lines: &'a [&'a str],
) -> Box<dyn Iterator<Item = &'a str> + 'a> {
    let own = lines.get(failure.span.clone()).unwrap_or_default();
    if own.first().is_some_and(|line| line.starts_with("{\"")) {
        return Box::new(std::iter::once(failure.name.as_str()).chain(failure.message.lines()));
    }
    Box::new(own.iter().copied())
}
