//! Which of the ledger's tests are to be quarantined, or released.

use super::is_listed;
use crate::report::{FlakeReport, FlakyTest, TestStatus};
use crate::repository::flaky_list::{FlakyList, names_test};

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

/// The tests that `names` name, or without any, those that score at least `threshold`.
pub(crate) fn choose<'a>(
    report: &'a FlakeReport,
    names: &[String],
    threshold: f64,
) -> Result<Vec<&'a FlakyTest>, ChoiceError> {
    if names.is_empty() {
        return Ok(by_score(report, threshold));
    }
    names.iter().map(|given| by_name(report, given)).collect()
}

/// The tests that `names` name, or without any, the release candidates. The list can name a test
/// that the ledger has forgotten, so an unknown name is kept for [`check_known`].
pub(crate) fn choose_to_release(
    report: &FlakeReport,
    names: &[String],
) -> Result<Vec<FlakyTest>, ChoiceError> {
    if names.is_empty() {
        let candidates = report.tests.iter().filter(|test| test.release_candidate);
        return Ok(candidates.cloned().collect());
    }
    let test_called = |given: &String| match by_name(report, given) {
        Err(ChoiceError::Unknown(_)) => Ok(known_only_as(given)),
        found => found.cloned(),
    };
    names.iter().map(test_called).collect()
}

/// A test that only the list knows has its whole entry for a name, which may start with its file.
pub(super) fn apart_from_its_file(test: &FlakyTest) -> FlakyTest {
    if test.runner.is_none() && test.file.is_none() {
        return known_only_as(&test.name);
    }
    test.clone()
}

fn known_only_as(given: &str) -> FlakyTest {
    let (file, name) = match given.split_once("::") {
        Some((file, name)) if super::languages::of(file).is_some() => (Some(file), name),
        _ => (None, given),
    };
    FlakyTest {
        name: name.to_owned(),
        file: file.map(str::to_owned),
        ..FlakyTest::default()
    }
}

/// Each chosen test must be the ledger's or the list's.
pub(crate) fn check_known(
    chosen: &[&FlakyTest],
    all: &[FlakyTest],
    list: &FlakyList,
) -> Result<(), ChoiceError> {
    match chosen
        .iter()
        .find(|test| !all.contains(test) && !is_listed(list, test))
    {
        Some(test) => Err(ChoiceError::Unknown(with_file(test))),
        None => Ok(()),
    }
}

/// Worst first. A flake that is failing on the default branch now has caught something, and must
/// not be silenced.
fn by_score(report: &FlakeReport, threshold: f64) -> Vec<&FlakyTest> {
    report
        .tests
        .iter()
        .filter(|test| test.status == TestStatus::Active && test.score >= threshold)
        .filter(|test| !test.has_recovered && !is_broken(report, test))
        .collect()
}

fn is_broken(report: &FlakeReport, test: &FlakyTest) -> bool {
    report
        .broken
        .iter()
        .any(|broken| (&broken.name, &broken.file) == (&test.name, &test.file))
}

/// `given` is a full name, with or without its file, or else one without its suites. A part of a
/// word is never enough.
fn by_name<'a>(report: &'a FlakeReport, given: &str) -> Result<&'a FlakyTest, ChoiceError> {
    let mut found: Vec<&FlakyTest> = report
        .tests
        .iter()
        .filter(|test| names_test(given, &test.name, test.file.as_deref()))
        .collect();
    if found.is_empty() {
        found.extend(
            report
                .tests
                .iter()
                .filter(|test| is_name_without_suites(given, test)),
        );
    }
    match found.as_slice() {
        [] => Err(ChoiceError::Unknown(given.to_owned())),
        [test] => Ok(test),
        several => Err(ChoiceError::Ambiguous(
            given.to_owned(),
            several.iter().map(|test| with_file(test)).collect(),
        )),
    }
}

fn is_name_without_suites(given: &str, test: &FlakyTest) -> bool {
    let Some(suites) = test.name.strip_suffix(given) else {
        return false;
    };
    [" > ", "::", "/", "."]
        .iter()
        .any(|joint| suites.ends_with(joint))
}

pub(super) fn with_file(test: &FlakyTest) -> String {
    test.file.as_ref().map_or_else(
        || test.name.clone(),
        |file| format!("{file}::{}", test.name),
    )
}
