//! From what a log says of a test to the repository's files. Only a listed file is ever chosen, so
//! a log can lead nowhere else.

use std::collections::BTreeSet;

use super::choose::apart_from_its_file;
use super::languages::{self, go, heirs, rust};
use super::{Action, Mode, Refusal, Sources};
use crate::report::FlakyTest;
use crate::repository::flaky_list;
use crate::text::{file_name, is_same_file};

/// More files than this share a name only in generated or vendored code.
const MAX_CANDIDATES: usize = 10;

/// The files that may be the test's.
pub(super) fn candidates<'a>(test: &FlakyTest, sources: &'a Sources) -> Vec<&'a str> {
    // Go and Rust name the place of the failure, which may be a helper's file, or none.
    let mut found = if go::is_its_test(test) {
        go::package_files(test, sources)
    } else if rust::is_its_test(test) {
        rust::module_files(test, sources)
    } else {
        Vec::new()
    };
    if found.is_empty() {
        found = logged_files(test, sources);
        if let [only] = found[..] {
            found.extend(
                go::files_beside(only, sources)
                    .into_iter()
                    .filter(|path| *path != only),
            );
        }
    }
    found.retain(|path| may_be_edited(path));
    found
}

/// The files that may have a marker of any test.
pub(super) fn files_with_markers(sources: &Sources) -> Result<Vec<&str>, Refusal> {
    sources.to_search(may_be_edited)
}

fn may_be_edited(path: &str) -> bool {
    !path.starts_with(".github/") && languages::of(path).is_some()
}

/// The files that the path in the log may mean.
pub(super) fn logged_files<'a>(test: &FlakyTest, sources: &'a Sources) -> Vec<&'a str> {
    let Some(logged) = test.file.as_deref() else {
        return Vec::new();
    };
    if logged.split('/').any(|part| part == "..") {
        return Vec::new();
    }
    // Only a container's root or a Go module's path makes a logged path longer than the
    // repository's.
    let may_be_longer = logged.starts_with('/') || logged.ends_with(".go");
    let found = sources.matching(|path| {
        is_same_file(path, logged) && (may_be_longer || path.len() >= logged.len())
    });
    if found.len() > MAX_CANDIDATES {
        return Vec::new();
    }
    found
}

/// What a [`Plan`](super::Plan) for these tests still needs. One file can call for others, so ask
/// until nothing is left.
pub(crate) fn files_to_read(
    tests: &[&FlakyTest],
    action: Action,
    sources: &Sources,
) -> BTreeSet<String> {
    let own = own_files_to_read(tests, sources);
    if !own.is_empty() || tests.is_empty() {
        return own;
    }
    let Action::Quarantine(mode) = action else {
        let mut wanted = files_with_markers(sources).unwrap_or_default();
        for test in tests {
            wanted.extend(candidates(&apart_from_its_file(test), sources));
        }
        return unread(wanted, sources);
    };
    let mut wanted = Vec::new();
    for test in tests {
        let found = candidates(test, sources);
        if let Some(path) = found.first().copied().or(test.file.as_deref()) {
            wanted.extend(languages::test_files_around(path, sources));
        }
        if mode == Mode::List {
            continue;
        }
        for path in found {
            wanted.extend(go::files_beside(path, sources));
            wanted.extend(heirs::files_to_search(&test.name, path, sources));
        }
    }
    unread(wanted, sources)
}

/// The part of [`files_to_read`] that shows whether these tests have markers.
pub(super) fn own_files_to_read(tests: &[&FlakyTest], sources: &Sources) -> BTreeSet<String> {
    let has_go = tests.iter().any(|test| go::is_its_test(test));
    let has_rust = tests.iter().any(|test| rust::is_its_test(test));
    let manifests = sources.matching(|path| match file_name(path) {
        "go.mod" => has_go,
        "Cargo.toml" => has_rust,
        _ => path == flaky_list::PATH,
    });
    let first = unread(manifests, sources);
    if !first.is_empty() {
        return first;
    }
    let own = tests.iter().flat_map(|test| candidates(test, sources));
    unread(own.collect(), sources)
}

fn unread(mut paths: Vec<&str>, sources: &Sources) -> BTreeSet<String> {
    paths.retain(|path| !sources.contents.contains_key(*path));
    paths.into_iter().map(str::to_owned).collect()
}
