//! From a failure as a runner printed it to a [`TestFailure`].

use super::frames::{Frame, repository_path};
use super::runners::RawFailure;
use super::{Patterns, TestFailure, identity};
use crate::text::{redact, shorten};

/// Past this many, failures are counted and not kept.
pub(super) const MAX_TESTS: usize = 5_000;
const MAX_NAME_BYTES: usize = 1_000;
const MAX_ERROR_BYTES: usize = 2_000;
const MAX_TRACE_FILES: usize = 30;

/// Tidies what a runner printed, and works out its symptom and fingerprint.
pub(super) fn test_failure(runner: &str, mut raw: RawFailure, patterns: &Patterns) -> TestFailure {
    raw.frames.retain(Frame::is_in_project);
    let error = shorten(&redact(raw.message.trim()), MAX_ERROR_BYTES);
    let symptom = patterns.symptom_in(&error);
    let mut test = TestFailure {
        runner: runner.to_owned(),
        name: shorten(&redact(raw.name.trim()), MAX_NAME_BYTES),
        file: raw.file.as_deref().map(repository_path),
        line: raw.line,
        scope: raw.scope,
        working_directory: None,
        does_not_build: raw.failed_to_load && symptom.is_none() && patterns.is_build_error(&error),
        error,
        trace_files: trace_files(&raw.frames),
        symptom,
        fingerprint: None,
    };
    let functions = raw
        .frames
        .iter()
        .filter_map(|frame| frame.function.as_deref());
    test.fingerprint = identity::fingerprint(&test.id(), &test.error, functions);
    test
}

/// The files of `frames`, each once.
fn trace_files(frames: &[Frame]) -> Vec<String> {
    let mut files = Vec::new();
    for file in frames.iter().map(|frame| repository_path(&frame.file)) {
        if files.len() < MAX_TRACE_FILES && !files.contains(&file) {
            files.push(file);
        }
    }
    files
}
