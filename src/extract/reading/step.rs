//! What one step says.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::tally::Tally;
use super::tries::{passed_go_packages, tries_in};
use crate::extract::excerpt::excerpt;
use crate::extract::failure::{MAX_TESTS, test_failure};
use crate::extract::log::{Step, StepOutcome};
use crate::extract::runners::{self, RawFailure};
use crate::extract::{Patterns, Problem, ProblemKind, TestFailure, problems};

/// These stop a run at its first failure, and its totals do not always show it.
const FLAGS_THAT_STOP_EARLY: &[&str] = &["--bail", "-failfast", "--fail-fast"];
const MAX_SIGNS_CARRIED: usize = 100;
const TESTS_TRIED_FOR_THE_EXCERPT: usize = 100;

#[derive(Default)]
pub(in crate::extract) struct StepReading {
    pub(super) outcome: StepOutcome,
    pub(super) tests: Vec<TestFailure>,
    pub(super) retried: Vec<TestFailure>,
    /// By the runner's name.
    pub(super) tallies: BTreeMap<&'static str, Tally>,
    pub(super) passed_packages: BTreeSet<String>,
    pub(super) problems: Vec<Problem>,
    /// Why something may have failed that no tally counts and no problem gives.
    pub(super) unexplained: Option<String>,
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
    /// The lines of the first signs of failure. Empty for a step that passed.
    pub(super) sign_spans: Vec<Range<usize>>,
}

impl StepReading {
    pub fn of(step: &Step, patterns: &Patterns) -> Self {
        let mut tries = tries_in(step);
        let Some(last) = tries.pop() else {
            return Self::of_one_try(step, step.outcome(), patterns);
        };
        let last = step.part(last);
        let mut reading = Self::of_one_try(&last, step.outcome(), patterns);
        let earlier = tries
            .into_iter()
            .map(|lines| Self::of_one_try(&step.part(lines), StepOutcome::Failed, patterns));
        reading.add_earlier_tries(earlier.collect(), last.lines);
        reading.sign_spans = first_spans(&problems::signs_in(step.lines));
        reading
    }

    fn of_one_try(step: &Step, outcome: StepOutcome, patterns: &Patterns) -> Self {
        let mut reading = Self::of_runners(step.lines, patterns);
        reading.outcome = outcome;
        reading.has_doubtful_totals =
            !reading.tallies.is_empty() && (step.lacks_repeats || is_told_to_stop_early(step));
        let test_spans = [&reading.failed_spans[..], &reading.retried_spans].concat();
        if !reading.may_have_failed(step) {
            return reading;
        }
        let signs = problems::signs_in(&step.lines[..step.own_length()]);
        let mut covers_every_sign = false;
        if reading.tests.is_empty() {
            let diagnosis = problems::diagnose(step, reading.has_failed(), &signs, patterns);
            reading.problems = diagnosis.problems;
            reading.excerpt = diagnosis.excerpt;
            reading.mirrors_other_jobs = diagnosis.mirrors_other_jobs;
            reading.only_reports = diagnosis.only_reports;
            covers_every_sign = diagnosis.covers_every_sign;
        } else {
            reading.problems =
                problems::beside_failed_tests(step, &reading.tests, &test_spans, &signs, patterns);
        }
        let read = problems::Read {
            tests: &reading.tests,
            test_spans: &test_spans,
            runners: &reading.runners_with_failures(),
            problems: &reading.problems,
            signs: &signs,
            covers_every_sign,
        };
        reading.unexplained = problems::unaccounted(step, &read, patterns);
        if !read.tests.is_empty() && (!read.problems.is_empty() || reading.unaccounted().is_some())
        {
            let blockers = problems::lines_that_block(step, &read);
            let blockers = blockers.iter().map(String::as_str);
            reading.excerpt = excerpt(blockers.chain(reading.excerpt.lines()));
        }
        reading.sign_spans = first_spans(&signs);
        reading
    }

    /// The log of a lost runner stops in the middle of a step, with no error.
    fn may_have_failed(&self, step: &Step) -> bool {
        self.has_failed()
            || !self.tests.is_empty()
            || (!step.has_ended && !problems::says_success(step))
    }

    /// A runner that only passed accounts for no mark: its next run may have been stopped.
    fn runners_with_failures(&self) -> Vec<&'static str> {
        let mut runners = Vec::new();
        for (runner, tally) in &self.tallies {
            if tally.counted > 0 || self.retried.iter().any(|test| test.runner == *runner) {
                runners.push(*runner);
            }
        }
        runners
    }

    /// What the test runners alone say in `lines`.
    pub(super) fn of_runners(lines: &[&str], patterns: &Patterns) -> Self {
        let outputs = runners::parse(lines);
        let failed = outputs.iter().flat_map(|(_, output)| &output.failed);
        // A test that looks transient is the least likely to be what blocks.
        let mut failed: Vec<_> = failed.take(TESTS_TRIED_FOR_THE_EXCERPT).collect();
        failed.sort_by_cached_key(|failure| patterns.symptom_in(&failure.message).is_some());
        let mut reading = Self {
            passed_packages: passed_go_packages(lines)
                .into_iter()
                .map(str::to_owned)
                .collect(),
            excerpt: excerpt(
                failed
                    .into_iter()
                    .flat_map(|failure| lines_to_show(failure, lines)),
            ),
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
        !self.has_failed()
            && self.tallies.is_empty()
            && self.problems.is_empty()
            && self.unexplained.is_none()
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
            .or_else(|| self.stopped_beside_failed_tests())
            .or_else(|| self.unexplained.clone())
            .or_else(|| problems::cut_list(&self.problems))
    }

    /// One runner's failed tests do not explain why another stopped.
    fn stopped_beside_failed_tests(&self) -> Option<String> {
        self.tests.first()?;
        let (runner, _) = self.tallies.iter().find(|(_, tally)| tally.unfinished)?;
        Some(format!(
            "{runner} stopped before its summary, so some tests never ran"
        ))
    }

    pub(super) fn tests_named_by(&self, runner: &str) -> usize {
        self.tests
            .iter()
            .filter(|test| test.runner == runner)
            .count()
    }
}

/// Whether one line, by itself, shows a failed test or a crash. Of a compiler's errors the first
/// hundreds say enough.
pub(in crate::extract) fn shows_a_failure(line: &str) -> bool {
    !problems::signs_in(&[line]).is_empty() || !problems::crash_spans(&[line]).is_empty()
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

fn first_spans(signs: &[problems::Sign]) -> Vec<Range<usize>> {
    let first = signs.iter().take(MAX_SIGNS_CARRIED);
    first.map(|sign| sign.at..sign.at + 1).collect()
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
