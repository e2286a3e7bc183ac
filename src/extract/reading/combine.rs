//! Adds the steps of a log up to its findings.

use super::mentions::add_new_tests;
use super::{MAX_PROBLEMS, StepReading};
use crate::extract::Findings;
use crate::extract::excerpt::excerpt;
use crate::extract::failure::MAX_TESTS;

/// The findings of a whole log: those of its failed steps, and of the others where these explain
/// nothing.
pub(in crate::extract) fn combine(steps: Vec<StepReading>) -> Findings {
    let any_failed = steps.iter().any(StepReading::has_failed);
    let is_explained = steps
        .iter()
        .any(|step| step.has_failed() && step.explains_itself());
    let mut findings = Findings {
        tests_run: tests_run(&steps),
        mirrors_other_jobs: any_failed,
        ..Findings::default()
    };
    let mut excerpts = Vec::new();
    let mut vague_excerpts = Vec::new();
    for mut step in steps {
        add_new_tests(&mut findings.retried, std::mem::take(&mut step.retried));
        // A script can swallow a runner's exit code, and fail the job in a later step.
        let matters = step.has_failed() || !any_failed || (!is_explained && !step.tests.is_empty());
        let follows_a_failure = !findings.tests.is_empty() || !findings.problems.is_empty();
        if !matters || (step.only_reports && follows_a_failure) {
            continue;
        }
        findings.mirrors_other_jobs &= step.mirrors_other_jobs;
        findings.unaccounted = findings.unaccounted.or_else(|| step.unaccounted());
        if step.explains_itself() {
            excerpts.push(step.excerpt);
        } else {
            vague_excerpts.push(step.excerpt);
        }
        add_new_tests(&mut findings.tests, step.tests);
        findings.problems.extend(step.problems);
    }
    if findings.problems.len() > MAX_PROBLEMS || findings.tests.len() >= MAX_TESTS {
        findings.problems.truncate(MAX_PROBLEMS);
        findings
            .unaccounted
            .get_or_insert_with(|| "there are more failures than can be listed".to_owned());
    }
    excerpts.append(&mut vague_excerpts);
    findings.excerpt = excerpt(excerpts.iter().flat_map(|text| text.lines()));
    findings
}

/// Runs that passed count too. Otherwise a job that runs one suite twice, as on two databases,
/// would have the same total whether it failed in the first run or got as far as the second.
fn tests_run(steps: &[StepReading]) -> Option<usize> {
    if steps.iter().any(StepReading::has_failed_without_a_total) {
        return None;
    }
    steps
        .iter()
        .filter_map(StepReading::ran)
        .reduce(usize::saturating_add)
}
