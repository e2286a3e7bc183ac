//! What one step says, and how the steps of a log add up to its findings.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use super::condense::condense;
use super::excerpt::excerpt;
use super::frames::repository_path;
use super::log::{Marker, Outcome, Step};
use super::mentions::add_new_tests;
use super::runners::{self, RawFailure, RunnerOutput};
use super::{Findings, Patterns, Problem, ProblemKind, TestFailure, identity, problems};
use crate::text::{count, redact, shorten};

/// Past this many, failures are counted and not kept.
pub(super) const MAX_TESTS: usize = 5_000;
const MAX_PROBLEMS: usize = 200;
const MAX_NAME_BYTES: usize = 1_000;
const MAX_ERROR_BYTES: usize = 2_000;
const MAX_TRACE_FILES: usize = 30;
/// These stop a run at its first failure, and its totals do not always show it.
const FLAGS_THAT_STOP_EARLY: &[&str] = &["--bail", "-failfast", "--fail-fast"];

#[derive(Default)]
pub(super) struct StepReading {
    outcome: Outcome,
    tests: Vec<TestFailure>,
    retried: Vec<TestFailure>,
    tallies: BTreeMap<&'static str, Tally>,
    problems: Vec<Problem>,
    excerpt: String,
    mirrors_other_jobs: bool,
    only_reports: bool,
    /// Equal totals would not show that the same tests ran.
    has_doubtful_totals: bool,
    failed_spans: Vec<Range<usize>>,
    retried_spans: Vec<Range<usize>>,
}

/// A runner's own counts, beside ours.
#[derive(Default)]
struct Tally {
    counted: usize,
    ran: Option<usize>,
    unfinished: bool,
}

impl Tally {
    fn of(output: &RunnerOutput) -> Self {
        let (counted, unfinished) = (output.counted.max(output.failed.len()), output.unfinished);
        Self {
            counted,
            ran: output.ran.filter(|_| !unfinished),
            unfinished,
        }
    }

    fn has_failed(&self) -> bool {
        self.counted > 0 || self.unfinished
    }

    /// The tally of two parts of a step, which both name `repeats` of the failures.
    fn followed_by(&self, later: &Self, repeats: usize) -> Self {
        // The summary of a run that was under way counts its earlier failures too. Another run's adds to them.
        let counted = if self.unfinished {
            self.counted.max(later.counted)
        } else {
            self.counted
                .saturating_add(later.counted)
                .saturating_sub(repeats)
        };
        // A summary with fewer failures is not that of the run under way.
        let unfinished = later.unfinished || (self.unfinished && later.counted < self.counted);
        Self {
            counted,
            ran: later.ran,
            unfinished,
        }
    }
}

impl StepReading {
    pub fn of(step: &Step, patterns: &Patterns) -> Self {
        let mut reading = Self::of_runners(step.lines, patterns);
        reading.outcome = step.outcome();
        reading.has_doubtful_totals = !reading.tallies.is_empty() && is_told_to_stop_early(step);
        if reading.tests.is_empty() {
            let diagnosis = problems::diagnose(step, patterns);
            (reading.problems, reading.excerpt) = (diagnosis.problems, diagnosis.excerpt);
            reading.mirrors_other_jobs = diagnosis.mirrors_other_jobs;
            reading.only_reports = diagnosis.only_reports;
        } else {
            reading.problems = problems::beside_tests(step, &reading.failed_spans, patterns);
        }
        reading
    }

    fn of_runners(lines: &[&str], patterns: &Patterns) -> Self {
        let mut reading = Self::default();
        let outputs = runners::parse(lines);
        let failed = outputs.iter().flat_map(|(_, output)| &output.failed);
        reading.excerpt = excerpt(failed.flat_map(|failure| lines_to_show(failure, lines)));
        for (runner, output) in outputs {
            reading.tallies.insert(runner, Tally::of(&output));
            reading
                .failed_spans
                .extend(output.failed.iter().map(|failure| failure.span.clone()));
            reading
                .retried_spans
                .extend(output.retried.iter().map(|failure| failure.span.clone()));
            let tidy = |raw| test_failure(runner, raw, patterns);
            reading
                .tests
                .extend(output.failed.into_iter().take(MAX_TESTS).map(tidy));
            reading
                .retried
                .extend(output.retried.into_iter().take(MAX_TESTS).map(tidy));
        }
        reading
    }

    /// For a step that goes on in the next stretch: gives up its tests, in return for at most `room` bytes of lines that
    /// are seen to name the very same ones. A runner can then match its summary with what it printed long before.
    pub fn put_off(
        &mut self,
        step: &Step,
        room: usize,
        patterns: &Patterns,
    ) -> Vec<(String, Marker)> {
        let spans = self.failed_spans.iter().chain(&self.retried_spans);
        let read_again = condense(step.lines, spans, room).map(|kept| {
            (
                Self::of_runners(
                    &kept.iter().map(|at| step.lines[*at]).collect::<Vec<_>>(),
                    patterns,
                ),
                kept,
            )
        });
        let Some((again, kept)) = read_again.filter(|(again, _)| again.has_the_failures_of(self))
        else {
            self.has_doubtful_totals = true;
            return Vec::new();
        };
        self.has_doubtful_totals |= again.ran() != self.ran() || is_told_to_stop_early(step);
        (self.tests, self.retried, self.tallies) = Default::default();
        // An error's marker would tell of a step that has ended.
        let marker = |at| {
            if step.is_marked_as_warning(at) {
                Marker::Warning
            } else {
                Marker::None
            }
        };
        kept.into_iter()
            .map(|at| (step.lines[at].to_owned(), marker(at)))
            .collect()
    }

    /// Adds the next part of a step that was too long to read at once.
    pub fn continue_with(&mut self, later: Self) {
        // Only build errors outlast what follows them: the step went on after anything else.
        self.problems
            .retain(|problem| problem.kind == ProblemKind::Build);
        let is_explained = !self.tests.is_empty() || !self.problems.is_empty();
        if !is_explained {
            self.excerpt = later.excerpt;
        }
        let mut problems = later.problems;
        // Lines that were carried over name their problems again.
        problems.retain(|it| {
            (!is_explained || it.kind != ProblemKind::Other) && !self.problems.contains(it)
        });
        self.problems.append(&mut problems);
        self.problems.truncate(MAX_PROBLEMS);
        self.has_doubtful_totals |= later.has_doubtful_totals;
        let named_before = count_by_runner(&self.tests);
        let named_later = count_by_runner(&later.tests);
        add_new_tests(&mut self.tests, later.tests);
        let named_now = count_by_runner(&self.tests);
        for (runner, tally) in later.tallies {
            let earlier = self.tallies.entry(runner).or_default();
            self.has_doubtful_totals |= earlier.has_failed() || earlier.ran.is_some();
            let named = [&named_before, &named_later, &named_now]
                .map(|counts| counts.get(runner).map_or(0, |it| *it));
            let repeats = (named[0] + named[1]).saturating_sub(named[2]);
            *earlier = earlier.followed_by(&tally, repeats);
        }
        add_new_tests(&mut self.retried, later.retried);
        self.outcome = later.outcome;
        self.only_reports &= later.only_reports;
    }

    pub fn says_nothing(&self) -> bool {
        self.outcome != Outcome::Failed && self.tallies.is_empty() && self.problems.is_empty()
    }

    fn has_the_failures_of(&self, other: &Self) -> bool {
        let counts = |reading: &Self| -> Vec<_> {
            let failed = reading
                .tallies
                .iter()
                .filter(|(_, tally)| tally.has_failed());
            failed
                .map(|(runner, tally)| (*runner, tally.counted, tally.unfinished))
                .collect()
        };
        (&self.tests, &self.retried, counts(self)) == (&other.tests, &other.retried, counts(other))
    }

    fn ran(&self) -> Option<usize> {
        self.tallies
            .values()
            .filter_map(|tally| tally.ran)
            .reduce(usize::saturating_add)
    }

    fn has_failed_without_a_total(&self) -> bool {
        self.tallies
            .values()
            .any(|tally| tally.has_failed() && (self.has_doubtful_totals || tally.ran.is_none()))
    }

    fn explains_itself(&self) -> bool {
        !self.tests.is_empty()
            || self
                .problems
                .iter()
                .any(|problem| problem.kind != ProblemKind::Other)
    }

    fn unaccounted(&self) -> Option<String> {
        self.tallies.iter().find_map(|(runner, tally)| {
            let named = self
                .tests
                .iter()
                .filter(|test| test.runner == *runner)
                .count();
            if tally.counted > named {
                Some(format!(
                    "{runner} counted {}, and {named} could be read",
                    count(tally.counted, "failure")
                ))
            } else {
                (tally.unfinished && named > 0).then(|| {
                    format!("{runner} stopped before its summary, so some tests never ran")
                })
            }
        })
    }
}

/// Package managers echo the script that they run.
fn is_told_to_stop_early(step: &Step) -> bool {
    let echoed = step
        .lines
        .iter()
        .filter(|line| line.starts_with("> ") || line.starts_with("$ "));
    step.header
        .iter()
        .chain(echoed)
        .any(|line| FLAGS_THAT_STOP_EARLY.iter().any(|flag| line.contains(flag)))
}

/// A failure's own lines, or its name and message where those lines are JSON events.
fn lines_to_show<'a>(
    failure: &'a RawFailure,
    lines: &'a [&'a str],
) -> impl Iterator<Item = &'a str> {
    let own = lines.get(failure.span.clone()).unwrap_or_default();
    let is_json = own.first().is_some_and(|line| line.starts_with("{\""));
    let decoded =
        is_json.then(|| std::iter::once(failure.name.as_str()).chain(failure.message.lines()));
    decoded
        .into_iter()
        .flatten()
        .chain(own.iter().copied().take_while(move |_| !is_json))
}

/// Runs that passed count too. Otherwise a job that runs one suite twice, as on two databases, would have the same total
/// whether it failed in the first run or got as far as the second.
fn tests_run(steps: &[StepReading]) -> Option<usize> {
    let is_known = !steps.iter().any(StepReading::has_failed_without_a_total);
    steps
        .iter()
        .filter_map(StepReading::ran)
        .reduce(usize::saturating_add)
        .filter(|_| is_known)
}

/// The findings of a whole log: those of its failed steps, and of the others where these explain nothing.
pub(super) fn combine(steps: Vec<StepReading>) -> Findings {
    let has_failed = |step: &StepReading| step.outcome == Outcome::Failed;
    let any_failed = steps.iter().any(has_failed);
    let is_explained = steps
        .iter()
        .any(|step| has_failed(step) && step.explains_itself());
    let mut findings = Findings {
        tests_run: tests_run(&steps),
        ..Findings::default()
    };
    let mut all_mirror = any_failed;
    let mut excerpts = Vec::new();
    for mut step in steps {
        add_new_tests(&mut findings.retried, std::mem::take(&mut step.retried));
        // A script can swallow a runner's exit code, and fail the job in a later step.
        let matters = has_failed(&step) || !any_failed || (!is_explained && !step.tests.is_empty());
        let repeats_an_earlier_step =
            step.only_reports && !(findings.tests.is_empty() && findings.problems.is_empty());
        if !matters || repeats_an_earlier_step {
            continue;
        }
        all_mirror &= step.mirrors_other_jobs;
        findings.unaccounted = findings.unaccounted.or_else(|| step.unaccounted());
        excerpts.push((!step.explains_itself(), step.excerpt));
        add_new_tests(&mut findings.tests, step.tests);
        findings.problems.extend(step.problems);
    }
    if findings.problems.len() > MAX_PROBLEMS || findings.tests.len() >= MAX_TESTS {
        findings.problems.truncate(MAX_PROBLEMS);
        findings
            .unaccounted
            .get_or_insert_with(|| "there are more failures than can be listed".to_owned());
    }
    excerpts.sort_by_key(|(is_vague, _)| *is_vague);
    findings.excerpt = excerpt(excerpts.iter().flat_map(|(_, text)| text.lines()));
    findings.mirrors_other_jobs = all_mirror;
    findings
}

fn count_by_runner(tests: &[TestFailure]) -> HashMap<String, usize> {
    let mut counts = HashMap::new();
    tests
        .iter()
        .for_each(|test| *counts.entry(test.runner.clone()).or_default() += 1);
    counts
}

/// Tidies what a runner printed, and works out its symptom and fingerprint.
pub(super) fn test_failure(runner: &str, raw: RawFailure, patterns: &Patterns) -> TestFailure {
    let frames: Vec<_> = raw
        .frames
        .iter()
        .filter(|frame| frame.is_in_project())
        .collect();
    let mut trace_files: Vec<String> = Vec::new();
    for file in frames.iter().map(|frame| repository_path(&frame.file)) {
        if !trace_files.contains(&file) && trace_files.len() < MAX_TRACE_FILES {
            trace_files.push(file);
        }
    }
    let error = shorten(&redact(raw.message.trim()), MAX_ERROR_BYTES);
    let symptom = patterns.symptom_in(&error);
    let mut test = TestFailure {
        runner: runner.to_owned(),
        name: shorten(&redact(raw.name.trim()), MAX_NAME_BYTES),
        file: raw.file.as_deref().map(repository_path),
        line: raw.line,
        scope: raw.scope,
        does_not_build: raw.failed_to_load && symptom.is_none() && patterns.is_build_error(&error),
        error,
        trace_files,
        symptom,
        fingerprint: None,
    };
    let functions = frames.iter().filter_map(|frame| frame.function.as_deref());
    test.fingerprint = identity::fingerprint(&test.id(), &test.error, functions);
    test
}
