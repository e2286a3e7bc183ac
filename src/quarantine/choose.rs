//! Which of the ledger's tests are to be quarantined.

use crate::report::{FlakeReport, FlakyTest, TestStatus};
use crate::repository::flaky_list::names_test;

/// Above any score that one flip can give, and below any that three in the last 20 runs can.
pub(crate) const DEFAULT_THRESHOLD: f64 = 0.15;

#[derive(Debug, thiserror::Error)]
pub(crate) enum ChoiceError {
    #[error(
        "The ledger has no flaky test called \"{0}\", so nothing was changed. `ledger report` lists the names."
    )]
    Unknown(String),
    #[error("\"{0}\" names more than one test, so nothing was changed. Give one of: {list}.", list = .1.join("; "))]
    Ambiguous(String, Vec<String>),
}

/// Worst first. A flake that is failing on the default branch now has caught something, and must not be silenced.
pub(crate) fn by_score(report: &FlakeReport, threshold: f64) -> Vec<&FlakyTest> {
    let is_broken = |test: &FlakyTest| {
        report
            .broken
            .iter()
            .any(|broken| (&broken.name, &broken.file) == (&test.name, &test.file))
    };
    report
        .tests
        .iter()
        .filter(|test| {
            test.status == TestStatus::Active && test.score >= threshold && !is_broken(test)
        })
        .collect()
}

/// Each name is a full one, with or without its file, or else one without its suites. A part of a word is never enough.
pub(crate) fn by_name<'a>(
    report: &'a FlakeReport,
    names: &[String],
) -> Result<Vec<&'a FlakyTest>, ChoiceError> {
    let one = |given: &String| {
        let is_its_end = |test: &&FlakyTest| {
            test.name
                .strip_suffix(given.as_str())
                .is_some_and(|suites| {
                    [" > ", "::", "/", "."]
                        .iter()
                        .any(|joint| suites.ends_with(joint))
                })
        };
        let mut found: Vec<&FlakyTest> = report
            .tests
            .iter()
            .filter(|test| names_test(given, &test.name, test.file.as_deref()))
            .collect();
        if found.is_empty() {
            found.extend(report.tests.iter().filter(is_its_end));
        }
        match found.as_slice() {
            [] => Err(ChoiceError::Unknown(given.clone())),
            [test] => Ok(*test),
            several => Err(ChoiceError::Ambiguous(
                given.clone(),
                several.iter().map(|test| with_file(test)).collect(),
            )),
        }
    };
    names.iter().map(one).collect()
}

pub(super) fn with_file(test: &FlakyTest) -> String {
    test.file.as_ref().map_or_else(
        || test.name.clone(),
        |file| format!("{file}::{}", test.name),
    )
}
