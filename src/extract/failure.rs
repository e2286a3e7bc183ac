//! From a failure as a runner printed it to a [`TestFailure`].

use super::frames::{Frame, repository_path};
use super::runners::RawFailure;
use super::working_directory::WorkingDirectory;
use super::{Patterns, TestFailure, identity};
use crate::text::{redact, shorten};

/// Past this many, failures are counted and not kept.
pub(super) const MAX_TESTS: usize = 5_000;
const MAX_NAME_BYTES: usize = 1_000;
pub(super) const MAX_ERROR_BYTES: usize = 2_000;
const MAX_TRACE_FILES: usize = 30;

/// Tidies what a runner printed, and works out its symptom and fingerprint.
pub(super) fn test_failure(runner: &str, mut raw: RawFailure, patterns: &Patterns) -> TestFailure {
    raw.frames.retain(Frame::is_in_project);
    let error = shorten(&redact(raw.message.trim()), MAX_ERROR_BYTES);
    let mut symptom = patterns.symptom_in(&error);
    symptom.take_if(|_| !raw.message.allows_a_symptom_in(&error, patterns));
    let directory = WorkingDirectory::of(&raw);
    let mut test = TestFailure {
        runner: runner.to_owned(),
        name: shorten(&redact(raw.name.trim()), MAX_NAME_BYTES),
        file: raw.file.as_deref().map(repository_path),
        line: raw.line,
        scope: raw.scope.take(),
        enclosing_test: raw
            .enclosing_test
            .take()
            .map(|name| shorten(&redact(&name), MAX_NAME_BYTES)),
        parents_with_output: raw
            .parents_with_output
            .iter()
            .map(|name| shorten(&redact(name), MAX_NAME_BYTES))
            .collect(),
        does_not_build: raw.failed_to_load && symptom.is_none() && patterns.is_build_error(&error),
        error,
        error_digest: raw.message.digest(),
        trace_files: trace_files(&raw.frames, directory.as_ref()),
        symptom,
        ..TestFailure::default()
    };
    // Both are made of the file as it was printed, which is all that some logs and reports know.
    let functions = raw
        .frames
        .iter()
        .filter_map(|frame| frame.function.as_deref());
    test.fingerprint = identity::fingerprint_of_test(&test, functions.clone());
    test.coarse_fingerprint = identity::coarse_fingerprint(&test, functions);
    if let Some((directory, printed)) = directory.zip(raw.file) {
        move_to(directory, &printed, &mut test);
    }
    test
}

/// Gives the test's file from the repository's root, and tells it from its namesakes elsewhere.
fn move_to(directory: WorkingDirectory, printed: &str, test: &mut TestFailure) {
    let file = directory.path_of_test(printed);
    if test.file.as_ref() != Some(&file) {
        test.printed_file = test.file.replace(file);
        if let Some(fingerprint) = &mut test.fingerprint {
            *fingerprint = fingerprint.in_folder(&directory.folder);
        }
    }
    test.working_directory = Some(directory.folder);
}

/// The files of `frames`, each once.
fn trace_files(frames: &[Frame], directory: Option<&WorkingDirectory>) -> Vec<String> {
    let mut files = Vec::new();
    for frame in frames {
        let file = match directory {
            Some(directory) => directory.path_of_frame(&frame.file),
            None => repository_path(&frame.file),
        };
        if files.len() < MAX_TRACE_FILES && !files.contains(&file) {
            files.push(file);
        }
    }
    files
}
