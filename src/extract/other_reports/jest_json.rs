//! What `jest --json` writes, and Vitest's `json` reporter in its likeness.

use std::collections::HashSet;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::errors::{JEST, VITEST, failed_test};
use crate::extract::frames::repository_path;
use crate::extract::junit::{Results, clean};
use crate::extract::runners::RawFailure;

/// The title of a file's own error, among those of its tests in Jest's `message`.
const FILE_ERROR: &str = "● Test suite failed to run";
const MAX_GROUP_DEPTH: usize = 50;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Report {
    test_results: Vec<File>,
    success: Option<bool>,
    #[serde(default)]
    num_failed_tests: usize,
    /// Jest counts files, and Vitest counts each `describe` too.
    #[serde(default)]
    num_failed_test_suites: usize,
    #[serde(default)]
    num_total_test_suites: usize,
    /// Only Jest has it.
    was_interrupted: Option<bool>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct File {
    name: String,
    status: String,
    message: Option<String>,
    assertion_results: Vec<Test>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Test {
    #[serde(default)]
    ancestor_titles: Vec<String>,
    title: String,
    status: String,
    /// Vitest keeps the errors of earlier tries here, even after a pass.
    failure_messages: Option<Vec<String>>,
    /// Jest keeps them here, if it is asked to log them.
    #[serde(default)]
    retry_reasons: Vec<String>,
    #[serde(default)]
    invocations: usize,
    /// Only Vitest has it.
    meta: Option<IgnoredAny>,
}

pub(super) fn add(report: Report, results: &mut Results) {
    let runner = report.runner();
    let (mut failed_tests, mut failed_suites) = (0, 0);
    for file in &report.test_results {
        for test in &file.assertion_results {
            test.add(runner, &file.name, results);
        }
        let has_own_error = file.add_own_error(runner, results);
        let failed = file.failed_tests().count();
        failed_tests += failed;
        failed_suites += usize::from(has_own_error || failed > 0);
        if runner == VITEST {
            failed_suites += file.groups_with_a_failed_test();
        }
    }
    results.check_total(report.num_failed_tests, failed_tests);
    let why = if report.num_failed_test_suites > failed_suites {
        // Vitest leaves out the error of a group's own hook.
        "a suite failed, and the report does not say why"
    } else if report.success == Some(false) && failed_suites == 0 {
        "the test run failed, and names no failing test"
    } else if report.was_interrupted == Some(true)
        || (runner == JEST && report.num_total_test_suites > report.test_results.len())
    {
        "the test run stopped early, so some tests never ran"
    } else {
        return;
    };
    results.add_gap(why.to_owned());
}

impl Report {
    fn runner(&self) -> &'static str {
        let mut tests = self
            .test_results
            .iter()
            .flat_map(|file| &file.assertion_results);
        let lacks_jests_fields = self.was_interrupted.is_none() && self.num_total_test_suites > 0;
        if lacks_jests_fields || tests.any(|test| test.meta.is_some()) {
            VITEST
        } else {
            JEST
        }
    }
}

impl File {
    fn failed_tests(&self) -> impl Iterator<Item = &Test> {
        self.assertion_results
            .iter()
            .filter(|test| test.has_failed())
    }

    fn groups_with_a_failed_test(&self) -> usize {
        let mut groups = HashSet::new();
        for test in self.failed_tests() {
            let titles = &test.ancestor_titles;
            groups.extend((1..=titles.len().min(MAX_GROUP_DEPTH)).map(|depth| &titles[..depth]));
        }
        groups.len()
    }

    /// Adds the error of a file that failed to load, or in a hook. Says whether there is one.
    fn add_own_error(&self, runner: &'static str, results: &mut Results) -> bool {
        if matches!(
            self.status.as_str(),
            "passed" | "focused" | "skipped" | "pending"
        ) {
            return false;
        }
        let message = clean(self.message.as_deref().unwrap_or_default());
        let error = match message.split_once(FILE_ERROR) {
            Some((_, error)) => error,
            None if self.failed_tests().next().is_none() => &message,
            None if runner == VITEST && !message.is_empty() => &message,
            None => return false,
        };
        let file = RawFailure {
            name: repository_path(&self.name),
            file: Some(self.name.clone()),
            failed_to_load: true,
            ..RawFailure::default()
        };
        if results.has_room(0) {
            results.add_failed_test(failed_test(
                runner,
                file,
                &[error.to_owned()],
                results.patterns,
            ));
        }
        true
    }
}

impl Test {
    fn is_skipped(&self) -> bool {
        matches!(
            self.status.as_str(),
            "pending" | "skipped" | "todo" | "disabled"
        )
    }

    /// What is not known to be a pass or a skip is a failure.
    fn has_failed(&self) -> bool {
        self.status != "passed" && !self.is_skipped()
    }

    fn add(&self, runner: &'static str, file: &str, results: &mut Results) {
        if self.is_skipped() {
            return results.add_skipped_test(self.named(file));
        }
        let last_try = self.failure_messages.as_deref().unwrap_or_default();
        let errors = [last_try, &self.retry_reasons].concat();
        if !self.has_failed() && errors.is_empty() && self.invocations <= 1 {
            results.add_passed_test();
        } else if results.has_room(0) {
            let mut failed = failed_test(runner, self.named(file), &errors, results.patterns);
            failed.passed_on_retry = !self.has_failed();
            results.add_failed_test(failed);
        }
    }

    fn named(&self, file: &str) -> RawFailure {
        // Older versions of Vitest start with an empty title.
        let titles = self.ancestor_titles.iter().chain([&self.title]);
        let titles: Vec<&str> = titles
            .map(String::as_str)
            .filter(|title| !title.is_empty())
            .collect();
        RawFailure {
            name: titles.join(" > "),
            file: Some(file.to_owned()),
            ..RawFailure::default()
        }
    }
}
