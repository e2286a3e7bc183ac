//! Adding a marker to a file, and taking it out. An edit only inserts and its undoing only removes,
//! so line ends, indentation and encoding stay as they were.

use std::ops::Range;

use super::Refusal;
use super::languages::{self, Language, Target};
use super::source::{Insertion, Source};

fn language_of(target: &Target) -> Result<&'static Language, Refusal> {
    languages::of(target.path).ok_or(Refusal::Other("its language is not supported"))
}

/// The file with the test skipped. It is parsed again, to prove that every old token stands and
/// that a release gives back the very same bytes.
pub(super) fn with_test_skipped(bytes: &[u8], target: &Target) -> Result<Vec<u8>, Refusal> {
    let language = language_of(target)?;
    let grammar = (language.grammar)(target.path);
    let before = Source::parse(bytes, &grammar)?;
    if (language.marker)(&before, target).is_ok() {
        return Err(Refusal::AlreadySkipped);
    }
    let mut insertions = (language.skip)(&before, target)?;
    insertions.sort_by_key(|insertion| insertion.at);
    let (mut edited, mut inserted, mut copied) = (Vec::new(), Vec::new(), 0);
    for Insertion { at, text } in insertions {
        edited.extend_from_slice(bytes.get(copied..at).unwrap_or_default());
        inserted.push(edited.len()..edited.len() + text.len());
        edited.extend_from_slice(text.as_bytes());
        copied = at;
    }
    edited.extend_from_slice(bytes.get(copied..).unwrap_or_default());
    let keeps_the_code = Source::parse(&edited, &grammar)
        .is_ok_and(|after| after.tokens_outside(&inserted) == before.tokens_outside(&[]));
    if !keeps_the_code || with_test_released(&edited, target).as_deref() != Ok(bytes) {
        return Err(Refusal::Other(
            "the marker could not be added and removed without changing other code",
        ));
    }
    Ok(edited)
}

/// The file without our marker on the test, and without an import that only the marker needed.
pub(super) fn with_test_released(bytes: &[u8], target: &Target) -> Result<Vec<u8>, Refusal> {
    let language = language_of(target)?;
    let grammar = (language.grammar)(target.path);
    let marked = Source::parse(bytes, &grammar)?;
    let ranges = (language.marker)(&marked, target)?;
    let marker: String = ranges
        .iter()
        .filter_map(|range| marked.all_text().get(range.clone()))
        .collect();
    let mut released = without(bytes, ranges);
    loop {
        let source = Source::parse(&released, &grammar)
            .map_err(|_| Refusal::Other("its file would not parse without the marker"))?;
        match (language.spare_import)(&source, &marker) {
            Some(import) if !import.is_empty() => released = without(&released, vec![import]),
            _ => return Ok(released),
        }
    }
}

fn without(bytes: &[u8], ranges: Vec<Range<usize>>) -> Vec<u8> {
    let is_kept = |at: &usize| !ranges.iter().any(|range| range.contains(at));
    (0..bytes.len())
        .filter(is_kept)
        .map(|at| bytes[at])
        .collect()
}
