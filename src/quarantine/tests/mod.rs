//! Each language's edit. `+…+` in a sample marks what is to be inserted, and `N` stands for the
//! note.

mod go;
mod java;
mod javascript;
mod lines;
mod python;
mod rust;

use super::edit::{with_test_released, with_test_skipped};
use super::languages::Target;
use super::{Refusal, Sources, marker};
use crate::report::FlakyTest;

const NOTE: &str = "FLAKY: quarantined N";

type Edit = fn(&[u8], &Target) -> Result<Vec<u8>, Refusal>;

fn sources_of<T: AsRef<[u8]>>(files: &[(&str, T)]) -> Sources {
    let mut sources = Sources::new(files.iter().map(|(path, _)| (*path).to_owned()));
    sources.contents.extend(
        files
            .iter()
            .map(|(path, bytes)| ((*path).to_owned(), bytes.as_ref().to_vec())),
    );
    sources
}

/// As the ledger has it. An empty `file` is one that CI's output does not name.
fn flake(name: &str, file: &str) -> FlakyTest {
    FlakyTest {
        name: name.to_owned(),
        printed_names: vec![name.to_owned()],
        file: (!file.is_empty()).then(|| file.to_owned()),
        runner: file.is_empty().then(|| "cargo test".to_owned()),
        ..FlakyTest::default()
    }
}

/// The file that gets the marker.
fn marked_file(test: &FlakyTest, files: &[(&str, &str)]) -> Result<String, Refusal> {
    marker::add(test, NOTE, &sources_of(files)).map(|(path, _)| path)
}

/// `files` are paths and contents, and the first is edited.
fn edit(how: Edit, name: &str, files: &[(&str, &[u8])]) -> Result<Vec<u8>, Refusal> {
    let sources = sources_of(files);
    let target = Target {
        name,
        is_masked: false,
        path: files[0].0,
        note: NOTE,
        sources: &sources,
    };
    how(files[0].1, &target)
}

fn skip(path: &str, name: &str, source: &[u8]) -> Result<Vec<u8>, Refusal> {
    edit(with_test_skipped, name, &[(path, source)])
}

fn release(path: &str, name: &str, source: &[u8]) -> Result<Vec<u8>, Refusal> {
    edit(with_test_released, name, &[(path, source)])
}

/// The file without the marked parts, and with them.
fn before_and_after(sample: &str) -> (String, String) {
    let sample = crate::text::regex!(r"\bN\b").replace_all(sample, NOTE);
    (
        sample.split('+').step_by(2).collect(),
        sample.replace('+', ""),
    )
}

#[track_caller]
fn assert_releases(path: &str, name: &str, sample: &str) {
    let (before, after) = before_and_after(sample);
    let released = release(path, name, after.as_bytes()).unwrap();
    assert_eq!(String::from_utf8_lossy(&released), before);
}

#[track_caller]
fn assert_skips(path: &str, name: &str, sample: &str) {
    for sample in [sample.to_owned(), sample.replace('\n', "\r\n")] {
        let (before, expected) = before_and_after(&sample);
        let after = skip(path, name, before.as_bytes()).unwrap();
        assert_eq!(String::from_utf8_lossy(&after), expected);
        assert_releases(path, name, &sample);
        assert_eq!(skip(path, name, &after), Err(Refusal::AlreadySkipped));
    }
}

#[track_caller]
fn assert_refuses(path: &str, name: &str, source: &str, refusal: Refusal) {
    assert_eq!(skip(path, name, source.as_bytes()).err(), Some(refusal));
}
