//! A test reporter, such as `dorny/test-reporter`, posts a check that is no job. It has a summary,
//! annotations that name the failing tests, and no log. GitHub files it under any of the commit's
//! runs.

use crate::extract::TestFailure;
use crate::snapshot::{Annotation, Job, Log};
use crate::text::{file_name, regex};

pub(super) fn is_a_report(job: &Job) -> bool {
    let has_no_log = matches!(job.log, Log::Missing | Log::NotFetched);
    let names_a_place = failures_in(job).any(|note| note.path.is_some() || !note.title.is_empty());
    has_no_log
        && job.outside.is_none()
        && job.steps.is_empty()
        && !job.summary.is_empty()
        && names_a_place
}

/// Those of `jobs` whose tests the report names. Empty unless they explain all that it says failed.
pub(super) fn jobs_reported_on<'a>(report: &Job, jobs: &[&'a Job]) -> Vec<&'a Job> {
    let failures: Vec<&Annotation> = failures_in(report).collect();
    let has_a_named_test =
        |job: &Job, note: &Annotation| tests_of(job).any(|test| names(note, test));
    let mut named = jobs.to_vec();
    named.retain(|job| failures.iter().any(|note| has_a_named_test(job, note)));
    let is_each_explained = failures
        .iter()
        .all(|note| named.iter().any(|job| has_a_named_test(job, note)));
    // Reporters annotate only so many tests, but count them all.
    let read: usize = named.iter().map(|job| tests_of(job).count()).sum();
    let are_all_counted = failures_counted(&report.summary).max(failures.len()) <= read;
    if report.has_all_annotations && is_each_explained && are_all_counted {
        named
    } else {
        Vec::new()
    }
}

fn failures_in(report: &Job) -> impl Iterator<Item = &Annotation> {
    report
        .annotations
        .iter()
        .filter(|note| !note.is_only_advice)
}

fn tests_of(job: &Job) -> impl Iterator<Item = &TestFailure> {
    job.findings()
        .into_iter()
        .flat_map(|findings| &findings.tests)
}

/// Each reporter joins a test's suites in its own way, so its last name is what is looked for.
fn names(note: &Annotation, test: &TestFailure) -> bool {
    let is_of_another_file =
        note.path
            .as_deref()
            .zip(test.file.as_deref())
            .is_some_and(|(path, file)| {
                let extension = |path: &str| path.rsplit_once('.').map(|(_, end)| end.to_owned());
                // Where a reporter finds no source, it gives the XML file or a class.
                extension(path) == extension(file) && file_name(path) != file_name(file)
            });
    let last_name = regex!(r" > |::|^[\w$.]+\.")
        .split(&test.name)
        .last()
        .unwrap_or_default();
    let text = if note.title.is_empty() {
        &note.message
    } else {
        &note.title
    };
    !is_of_another_file && !last_name.is_empty() && holds_whole(text, last_name)
}

/// `test_pay` is not in `test_payment`.
fn holds_whole(text: &str, name: &str) -> bool {
    let is_part_of_a_name = |c: char| c.is_alphanumeric() || c == '_';
    text.match_indices(name).any(|(at, _)| {
        !text[..at].ends_with(is_part_of_a_name)
            && !text[at + name.len()..].starts_with(is_part_of_a_name)
    })
}

/// As in "40 passed, 2 failed" and "1 errors, 2 fail", on the first line that has such a count.
fn failures_counted(summary: &str) -> usize {
    let count = regex!(r"(?i)\b(\d+)\W{1,3}(?:tests? )?(?:fail|error)");
    let line = summary
        .lines()
        .find(|line| count.is_match(line))
        .unwrap_or_default();
    let numbers = count
        .captures_iter(line)
        .map(|found| found[1].parse().unwrap_or(usize::MAX));
    numbers.fold(0, usize::saturating_add)
}
