//! What one step says, and how the steps of a log add up to its findings.

use std::collections::{BTreeMap, HashSet};

use super::excerpt::excerpt;
use super::frames::repository_path;
use super::log::{Outcome, Step};
use super::runners::{self, RawFailure};
use super::{Findings, Patterns, Problem, ProblemKind, TestFailure, identity, problems};
use crate::text::{count, redact, shorten};

/// Past this many, failures are counted and not kept.
const MAX_TESTS: usize = 5_000;
const MAX_PROBLEMS: usize = 200;
const MAX_NAME_BYTES: usize = 1_000;
const MAX_ERROR_BYTES: usize = 2_000;
const MAX_TRACE_FILES: usize = 30;

#[derive(Default)]
pub(super) struct StepReading {
    outcome: Outcome,
    tests: Vec<TestFailure>,
    retried: Vec<TestFailure>,
    tallies: BTreeMap<&'static str, Tally>,
    problems: Vec<Problem>,
    excerpt: String,
    mirrors_other_jobs: bool,
}

/// A runner's own count of its failures, beside ours.
#[derive(Default)]
struct Tally {
    counted: usize,
    unfinished: bool,
}

impl StepReading {
    pub fn of(step: &Step, patterns: &Patterns) -> Self {
        let mut reading = Self { outcome: step.outcome(), ..Self::default() };
        let mut spans = Vec::new();
        for (runner, output) in runners::parse(step.lines) {
            let counted = output.counted.max(output.failed.len());
            reading.tallies.insert(runner, Tally { counted, unfinished: output.unfinished });
            spans.extend(output.failed.iter().map(|failure| failure.span.clone()));
            let tidy = |raw| test_failure(runner, raw, patterns);
            reading.tests.extend(output.failed.into_iter().take(MAX_TESTS).map(tidy));
            reading.retried.extend(output.retried.into_iter().take(MAX_TESTS).map(tidy));
        }
        if reading.tests.is_empty() {
            let diagnosis = problems::diagnose(step, patterns);
            (reading.problems, reading.excerpt) = (diagnosis.problems, diagnosis.excerpt);
            reading.mirrors_other_jobs = diagnosis.mirrors_other_jobs;
        } else {
            reading.problems = problems::beside_tests(step, &spans, patterns);
            reading.excerpt = excerpt(spans.into_iter().filter_map(|span| step.lines.get(span)).flatten().copied());
        }
        reading
    }

    /// Adds the next part of a step that was too long to read at once.
    pub fn continue_with(&mut self, later: Self) {
        // Only build errors outlast what follows them: the step went on after anything else.
        self.problems.retain(|problem| problem.kind == ProblemKind::Build);
        let is_explained = !self.tests.is_empty() || !self.problems.is_empty();
        if !is_explained {
            self.excerpt = later.excerpt;
        }
        self.problems
            .extend(later.problems.into_iter().filter(|problem| !is_explained || problem.kind != ProblemKind::Other));
        self.problems.truncate(MAX_PROBLEMS);
        for (runner, tally) in later.tallies {
            // A summary counts the failures of earlier parts too.
            let named = |tests: &[TestFailure]| tests.iter().filter(|test| test.runner == runner).count();
            let earlier = self.tallies.entry(runner).or_default();
            let beyond_the_cap =
                if self.tests.len() >= MAX_TESTS { named(&self.tests) + named(&later.tests) } else { 0 };
            *earlier = Tally { counted: earlier.counted.max(tally.counted).max(beyond_the_cap), ..tally };
        }
        add_new_tests(&mut self.tests, later.tests);
        add_new_tests(&mut self.retried, later.retried);
        self.outcome = later.outcome;
    }

    pub fn says_nothing(&self) -> bool {
        self.outcome != Outcome::Failed && self.tallies.is_empty() && self.problems.is_empty()
    }

    fn explains_itself(&self) -> bool {
        !self.tests.is_empty() || self.problems.iter().any(|problem| problem.kind != ProblemKind::Other)
    }

    fn unaccounted(&self) -> Option<String> {
        self.tallies.iter().find_map(|(runner, tally)| {
            let named = self.tests.iter().filter(|test| test.runner == *runner).count();
            if tally.counted > named {
                Some(format!("{runner} counted {}, and {named} could be read", count(tally.counted, "failure")))
            } else {
                (tally.unfinished && named > 0)
                    .then(|| format!("{runner} stopped before its summary, so some tests never ran"))
            }
        })
    }
}

/// The findings of a whole log: those of its failed steps, and of the others where these explain nothing.
pub(super) fn combine(steps: Vec<StepReading>) -> Findings {
    let has_failed = |step: &StepReading| step.outcome == Outcome::Failed;
    let any_failed = steps.iter().any(has_failed);
    let is_explained = steps.iter().any(|step| has_failed(step) && step.explains_itself());
    let mut findings = Findings::default();
    let mut all_mirror = any_failed;
    let mut excerpts = Vec::new();
    for mut step in steps {
        add_new_tests(&mut findings.retried, std::mem::take(&mut step.retried));
        // A script can swallow a runner's exit code, and fail the job in a later step.
        let matters = has_failed(&step) || !any_failed || (!is_explained && !step.tests.is_empty());
        if !matters {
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
        findings.unaccounted.get_or_insert_with(|| "there are more failures than can be listed".to_owned());
    }
    excerpts.sort_by_key(|(is_vague, _)| *is_vague);
    findings.excerpt = excerpt(excerpts.iter().flat_map(|(_, text)| text.lines()));
    findings.mirrors_other_jobs = all_mirror;
    findings
}

/// A test that an earlier step or part already named stays one test.
fn add_new_tests(tests: &mut Vec<TestFailure>, more: Vec<TestFailure>) {
    if more.is_empty() {
        return;
    }
    let key = |test: &TestFailure| (test.scope.clone(), test.file.clone(), test.name.clone());
    let known: HashSet<_> = tests.iter().map(key).collect();
    let room = MAX_TESTS.saturating_sub(tests.len());
    tests.extend(more.into_iter().filter(|test| !known.contains(&key(test))).take(room));
}

/// Tidies what a runner printed, and works out its symptom and fingerprint.
pub(super) fn test_failure(runner: &str, raw: RawFailure, patterns: &Patterns) -> TestFailure {
    let frames: Vec<_> = raw.frames.iter().filter(|frame| frame.is_in_project()).collect();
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
