//! Each language's edit. `+…+` in a sample marks what is to be inserted, and `N` stands for the
//! note.

mod go;
mod java;
mod javascript;
mod python;
mod rust;

use super::Refusal;
use super::languages::Target;
use super::source::with_test_skipped;

fn skip(path: &str, name: &str, source: &[u8]) -> Result<Vec<u8>, Refusal> {
    with_test_skipped(
        source,
        &Target {
            name,
            path,
            note: "N",
        },
    )
}

#[track_caller]
fn assert_skips(path: &str, name: &str, sample: &str) {
    for sample in [sample.to_owned(), sample.replace('\n', "\r\n")] {
        let before: String = sample.split('+').step_by(2).collect();
        let after = skip(path, name, before.as_bytes()).unwrap();
        assert_eq!(String::from_utf8_lossy(&after), sample.replace('+', ""));
        assert_eq!(skip(path, name, &after), Err(Refusal::AlreadySkipped));
    }
}

#[track_caller]
fn assert_refuses(path: &str, name: &str, source: &str, refusal: Refusal) {
    assert_eq!(skip(path, name, source.as_bytes()).err(), Some(refusal));
}
