//! From the path in a log to the repository's files. Only a listed file is ever chosen, so a log
//! can lead nowhere else.

use std::collections::BTreeSet;

use super::{Mode, languages};
use crate::report::FlakyTest;
use crate::repository::flaky_list;
use crate::text::is_same_file;

/// More files than this share a name only in generated or vendored code.
const MAX_CANDIDATES: usize = 10;

/// The files that may be the test's.
pub(super) fn candidates<'a>(
    test: &FlakyTest,
    paths: impl Iterator<Item = &'a String>,
) -> Vec<&'a String> {
    let Some(logged) = test
        .file
        .as_deref()
        .filter(|file| !file.split('/').any(|part| part == ".."))
    else {
        return Vec::new();
    };
    // Only a container's root or a Go module's path makes a logged path longer than the
    // repository's.
    let may_be_longer = logged.starts_with('/') || logged.ends_with(".go");
    let is_it = |path: &&String| {
        is_same_file(path, logged) && (may_be_longer || path.len() >= logged.len())
    };
    paths
        .filter(is_it)
        .filter(|path| !path.starts_with(".github/") && languages::of(path).is_some())
        .collect()
}

/// What a [`Plan`](super::Plan) for these tests needs, of the repository's `paths`.
pub(crate) fn files_to_read(
    tests: &[&FlakyTest],
    mode: Mode,
    paths: &[String],
) -> BTreeSet<String> {
    let list = paths.iter().filter(|path| *path == flaky_list::PATH);
    if mode == Mode::List {
        return list.cloned().collect();
    }
    tests
        .iter()
        .map(|test| candidates(test, paths.iter()))
        .filter(|found| found.len() <= MAX_CANDIDATES)
        .flatten()
        .chain(list)
        .cloned()
        .collect()
}
