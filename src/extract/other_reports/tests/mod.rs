mod damage;
mod dotnet;
mod fixtures;
mod json;

use std::path::PathBuf;

use crate::extract::{FileReading, Patterns, TestFailure, read_file};

fn folder() -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("fixtures/test-reports")
}

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(folder().join(name)).unwrap()
}

/// The names of the fixtures that are reports. Each has a test that failed.
fn reports() -> Vec<String> {
    let entries = std::fs::read_dir(folder()).unwrap();
    let mut names: Vec<String> = entries
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .filter(|name| {
            [".json", ".trx", ".xml"]
                .iter()
                .any(|end| name.ends_with(end))
        })
        .collect();
    names.sort();
    names
}

fn read(file: impl AsRef<[u8]>) -> FileReading {
    read_file(file.as_ref(), &Patterns::default()).unwrap()
}

fn names(tests: &[TestFailure]) -> Vec<&str> {
    tests.iter().map(|test| test.name.as_str()).collect()
}

fn assert_has_a_gap(report: &str, why: &str) {
    let unaccounted = read(report).findings.unaccounted.unwrap_or_default();
    assert!(unaccounted.contains(why), "{unaccounted:?} for {report}");
}
