//! Adds the steps of a log up to its findings.

use std::collections::BTreeSet;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::mentions::add_new_tests;
use super::{MAX_PROBLEMS, StepReading};
use crate::extract::excerpt::excerpt;
use crate::extract::failure::MAX_TESTS;
use crate::extract::{Findings, Problem, ShownStep, TestFailure};

/// Of more steps that failed, nothing is shown.
const MAX_SHOWN_STEPS: usize = 10;
/// Later failures of a step are not traced back to it.
const MAX_FAILURES_NOTED: usize = 100;

/// What is kept of a step once it has been read to its end.
#[derive(Serialize, Deserialize)]
pub(in crate::extract) struct StepFindings {
    /// The position of its heading among all those of the log.
    pub heading: Option<usize>,
    pub shown: Option<ShownStep>,
    pub has_failed: bool,
    pub explains_itself: bool,
    pub only_reports: bool,
    pub tests: Vec<TestFailure>,
    pub problems: Vec<Problem>,
    pub unaccounted: Option<String>,
    retried: Vec<TestFailure>,
    error_lines: Vec<String>,
    excerpt: String,
    mirrors_other_jobs: bool,
}

impl StepFindings {
    pub fn new(reading: StepReading, heading: Option<usize>, error_lines: Vec<String>) -> Self {
        Self {
            heading,
            shown: None,
            has_failed: reading.has_failed(),
            explains_itself: reading.explains_itself(),
            unaccounted: reading.unaccounted(),
            only_reports: reading.only_reports,
            tests: reading.tests,
            problems: reading.problems,
            retried: reading.retried,
            error_lines,
            excerpt: reading.excerpt,
            mirrors_other_jobs: reading.mirrors_other_jobs,
        }
    }

    /// What is shown of it, with a note of its failures.
    fn take_shown(&mut self) -> Option<ShownStep> {
        let mut shown = self.shown.take()?;
        let errors = self.problems.iter().map(|problem| &problem.error);
        let names = self.tests.iter().map(|test| &test.name);
        for failure in errors.chain(names).take(MAX_FAILURES_NOTED) {
            shown.note_failure(failure);
        }
        Some(shown)
    }

    pub fn is_under(&self, headings: &Range<usize>) -> bool {
        self.heading.is_some_and(|at| headings.contains(&at))
    }
}

impl StepReading {
    /// Whether it failed, and no more is known than its likeliest error.
    pub fn is_vague(&self) -> bool {
        !self.problems.is_empty() && !self.explains_itself()
    }
}

/// The findings of a whole log: those of its failed steps, and of the others where these explain
/// nothing.
pub(in crate::extract) fn combine(steps: Vec<StepFindings>) -> Findings {
    let any_failed = steps.iter().any(|step| step.has_failed);
    let is_explained = steps
        .iter()
        .any(|step| step.has_failed && step.explains_itself);
    let mut findings = Findings {
        mirrors_other_jobs: any_failed,
        ..Findings::default()
    };
    let mut excerpts = Vec::new();
    let mut vague_excerpts = Vec::new();
    for mut step in steps {
        add_new_tests(&mut findings.retried, std::mem::take(&mut step.retried));
        // A script can swallow a runner's exit code, and fail the job in a later step.
        let matters = step.has_failed || !any_failed || (!is_explained && !step.tests.is_empty());
        let follows_a_failure = !findings.tests.is_empty() || !findings.problems.is_empty();
        if !matters || (step.only_reports && follows_a_failure) {
            continue;
        }
        let has_a_failure = step.has_failed || !step.tests.is_empty() || !step.problems.is_empty();
        if has_a_failure && findings.steps.len() < MAX_SHOWN_STEPS {
            findings.steps.extend(step.take_shown());
        }
        findings.mirrors_other_jobs &= step.mirrors_other_jobs;
        findings.unaccounted = findings.unaccounted.or(step.unaccounted);
        if step.explains_itself {
            excerpts.push(step.excerpt);
        } else {
            vague_excerpts.push(step.excerpt);
        }
        add_new_tests(&mut findings.tests, step.tests);
        findings.problems.extend(step.problems);
        findings.error_lines.extend(step.error_lines);
    }
    if findings.problems.len() > MAX_PROBLEMS || findings.tests.len() >= MAX_TESTS {
        findings.problems.truncate(MAX_PROBLEMS);
        findings
            .unaccounted
            .get_or_insert_with(|| "there are more failures than can be listed".to_owned());
    }
    if let [only] = findings.steps.as_mut_slice() {
        only.forget_failures();
    }
    excerpts.append(&mut vague_excerpts);
    findings.excerpt = excerpt(excerpts.iter().flat_map(|text| text.lines()));
    findings
}

pub(in crate::extract) fn runners(steps: &[StepReading]) -> BTreeSet<String> {
    let names = steps.iter().flat_map(|step| step.tallies.keys());
    names.map(|name| (*name).to_owned()).collect()
}

/// Those that had failures, and did not count all their tests.
pub(in crate::extract) fn runners_without_a_total(steps: &[StepReading]) -> BTreeSet<String> {
    steps
        .iter()
        .flat_map(|step| &step.tallies)
        .filter(|(_, tally)| tally.has_failed() && tally.ran.is_none())
        .map(|(name, _)| (*name).to_owned())
        .collect()
}

pub(in crate::extract) fn passed_packages(steps: &[StepReading]) -> BTreeSet<String> {
    steps
        .iter()
        .flat_map(|step| &step.passed_packages)
        .cloned()
        .collect()
}

/// Runs that passed count too. Otherwise a job that runs one suite twice, as on two databases,
/// would have the same total whether it failed in the first run or got as far as the second.
pub(in crate::extract) fn tests_run(steps: &[StepReading]) -> Option<usize> {
    if steps.iter().any(StepReading::has_failed_without_a_total) {
        return None;
    }
    steps
        .iter()
        .filter_map(StepReading::ran)
        .reduce(usize::saturating_add)
}
