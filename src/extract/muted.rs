//! The annotation in which `mute` tells GitHub Actions, and so the ledger, what it muted.
//!
//! Its message names the first tests for a person, and ends in one line of JSON that has them all.

use serde::Deserialize;
use serde_json::{Value, json};

use super::TestFailure;
use crate::text::{count, shorten};

/// A mark of the format: annotations of earlier releases are read for as long as GitHub keeps them.
pub(crate) const MUTED_TITLE: &str = "Muted by ci-flake-classifier";
const RECORD: &str = "For the ledger: ";
/// GitHub cuts a message at 4,096 characters. The rest is room for the `***` of a masked secret.
const MAX_MESSAGE_BYTES: usize = 4_000;
const MAX_NAMES_SHOWN: usize = 5;
const MAX_SHOWN_NAME_BYTES: usize = 120;
const MAX_ERROR_BYTES: usize = 300;

/// The tests that failed in a step which `mute` let pass.
#[derive(Debug, PartialEq, Deserialize)]
pub(crate) struct Muted {
    pub tests: Vec<TestFailure>,
    /// Other tests were muted too, so no test is known to have passed.
    pub is_partial: bool,
}

/// `None` for any other annotation.
pub(crate) fn muted_in(title: &str, message: &str) -> Option<Muted> {
    if title != MUTED_TITLE {
        return None;
    }
    let record = message.lines().find_map(|line| line.strip_prefix(RECORD));
    let muted = record.and_then(|record| serde_json::from_str(record).ok());
    // A record that was damaged still shows that something failed.
    Some(muted.unwrap_or(Muted {
        tests: Vec::new(),
        is_partial: true,
    }))
}

/// The message that [`muted_in`] reads. Details give way first, and then the last tests.
pub(crate) fn muted_message(tests: &[TestFailure]) -> String {
    let opening = opening(tests);
    let message = |records: &[Value]| {
        let record = json!({"is_partial": records.len() < tests.len(), "tests": records});
        // The runner takes `##[` for a command wherever it stands in a line.
        let record = record.to_string().replace("##", r"#\u0023");
        format!("{opening}\n{RECORD}{record}")
    };
    let mut records = Vec::new();
    for detail in [with_its_error, with_its_fingerprints, identity] {
        records = tests.iter().map(detail).map(record_of).collect();
        let whole = message(&records);
        if whole.len() <= MAX_MESSAGE_BYTES {
            return whole;
        }
    }
    let fitting = (1..records.len())
        .take_while(|&kept| message(&records[..kept]).len() <= MAX_MESSAGE_BYTES)
        .count();
    message(&records[..fitting])
}

fn opening(tests: &[TestFailure]) -> String {
    let muted = count(tests.len(), "listed flaky test");
    let mut text = format!("{muted} failed, and did not fail this step:\n");
    for test in tests.iter().take(MAX_NAMES_SHOWN) {
        let name = test
            .name
            .replace(char::is_control, " ")
            .replace("#[", "# [");
        text += &format!("- {}\n", shorten(&name, MAX_SHOWN_NAME_BYTES));
    }
    if tests.len() > MAX_NAMES_SHOWN {
        text += &format!("- and {} more\n", tests.len() - MAX_NAMES_SHOWN);
    }
    text
}

fn identity(test: &TestFailure) -> TestFailure {
    TestFailure {
        runner: test.runner.clone(),
        name: test.name.clone(),
        file: test.file.clone(),
        scope: test.scope.clone(),
        ..TestFailure::default()
    }
}

fn with_its_fingerprints(test: &TestFailure) -> TestFailure {
    TestFailure {
        working_directory: test.working_directory.clone(),
        printed_file: test.printed_file.clone(),
        fingerprint: test.fingerprint.clone(),
        coarse_fingerprint: test.coarse_fingerprint.clone(),
        ..identity(test)
    }
}

fn with_its_error(test: &TestFailure) -> TestFailure {
    TestFailure {
        line: test.line,
        error: shorten(&test.error, MAX_ERROR_BYTES),
        symptom: test.symptom.clone(),
        ..with_its_fingerprints(test)
    }
}

/// Without the fields that have their defaults.
fn record_of(test: TestFailure) -> Value {
    let defaults = json!(TestFailure::default());
    let mut record = json!(test);
    if let Some(fields) = record.as_object_mut() {
        fields.retain(|name, value| defaults.get(name) != Some(value));
    }
    record
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::extract::Fingerprint;

    fn failures(how_many: usize) -> Vec<TestFailure> {
        let failure = |number| TestFailure {
            runner: "pytest".to_owned(),
            name: format!("test_{number}[##[error]\n{RECORD}é]"),
            file: Some("tests/test_feed.py".to_owned()),
            working_directory: Some(String::new()),
            error: "assert 'paid' == 'placed'\n".repeat(8),
            fingerprint: Some(Fingerprint("0123456789abcdef".to_owned())),
            ..TestFailure::default()
        };
        (0..how_many).map(failure).collect()
    }

    fn read_back(tests: &[TestFailure]) -> Muted {
        let message = muted_message(tests);
        assert!(message.len() <= 4_096 && !message.contains("##["));
        muted_in(MUTED_TITLE, &message).unwrap()
    }

    #[test]
    fn a_few_muted_tests_are_read_back_whole() {
        let muted = read_back(&failures(3));
        assert_eq!((muted.tests, muted.is_partial), (failures(3), false));
    }

    #[test]
    fn details_give_way_before_a_muted_test_does() {
        let muted = read_back(&failures(30));
        let expected: Vec<_> = failures(30).iter().map(identity).collect();
        assert_eq!((muted.tests, muted.is_partial), (expected, false));
    }

    #[test]
    fn a_record_that_lacks_muted_tests_says_so() {
        let muted = read_back(&failures(500));
        assert!(muted.is_partial && muted.tests.len() >= 30);
        let message = muted_message(&failures(1));
        let cut = muted_in(MUTED_TITLE, &message[..message.len() - 2]).unwrap();
        assert!(cut.is_partial);
    }

    #[test]
    fn another_annotation_names_no_muted_test() {
        assert_eq!(muted_in("Deprecated", &muted_message(&failures(1))), None);
    }
}
