//! Finding the one file that holds a test, and adding or removing its marker there.

use super::edit::{with_test_released, with_test_skipped};
use super::languages::{self, OUR_WORDS, Target, rust};
use super::source::only;
use super::{Refusal, Sources, locate};
use crate::report::FlakyTest;

/// A file's path and its new contents.
pub(super) type Edited = (String, Vec<u8>);

/// The one name that its runner printed. The ledger's own is masked, and may fit other tests.
fn printed_name(test: &FlakyTest) -> Result<&str, Refusal> {
    // Some reporters leave out the separators between suites.
    let names = test.printed_names.iter().rev();
    let Some(fullest) = names.max_by_key(|name| name.matches(" > ").count()) else {
        return Err(Refusal::Other(
            "only its masked name was recorded, which may fit another test",
        ));
    };
    let is_the_same = |name: &String| languages::is_same_name(fullest, name);
    if !test.printed_names.iter().all(is_the_same) {
        return Err(Refusal::Other("its name differs from run to run"));
    }
    Ok(fullest)
}

/// For finding whatever the test's line in the list, which is masked, stands for in a file.
pub(super) fn as_listed<'a>(
    test: &'a FlakyTest,
    path: &'a str,
    sources: &'a Sources,
) -> Target<'a> {
    Target {
        name: printed_name(test).unwrap_or(&test.name),
        is_masked: true,
        path,
        note: "",
        sources,
    }
}

pub(super) fn add(test: &FlakyTest, note: &str, sources: &Sources) -> Result<Edited, Refusal> {
    let name = printed_name(test)?;
    let paths = locate::candidates(test, sources);
    if paths.is_empty() {
        return Err(Refusal::Other(match test.file.as_deref() {
            None => "CI's output does not name its file",
            Some(file) if languages::of(file).is_none() => "its language is not supported",
            Some(_) => "its file is not in the repository, or its path fits too many",
        }));
    }
    let target = Target {
        name,
        is_masked: false,
        path: "",
        note,
        sources,
    };
    let (path, edited) = in_one_file(test, &paths, sources, |path, bytes| {
        let target = Target { path, ..target };
        if !languages::may_hold(&target) {
            return Err(Refusal::NotFound);
        }
        with_test_skipped(bytes, &target)
    })?;
    let is_logged = locate::logged_files(test, sources).contains(&path.as_str());
    rust::check_rivals(
        &Target {
            path: &path,
            ..target
        },
        &paths,
        is_logged,
    )?;
    Ok((path, edited))
}

/// The path of the file in which the test has our marker.
pub(super) fn find(test: &FlakyTest, sources: &Sources) -> Option<String> {
    let paths = locate::candidates(test, sources);
    let is_masked = printed_name(test).is_err();
    let found = in_one_file(test, &paths, sources, |path, _| {
        removed(&Target {
            is_masked,
            ..as_listed(test, path, sources)
        })
    });
    found.ok().map(|(path, _)| path)
}

/// The file at `path` without our marker on a test of this name.
pub(super) fn remove(test: &FlakyTest, path: &str, sources: &Sources) -> Result<Vec<u8>, Refusal> {
    let target = as_listed(test, path, sources);
    let exact = Target {
        is_masked: false,
        ..target
    };
    // The list has only the masked name, and an earlier release placed its markers by that.
    let masked = Target {
        name: &test.name,
        ..target
    };
    match removed(&exact).or_else(|_| removed(&masked)) {
        // A file that no longer parses is no obstacle to tests that it does not have.
        Err(_) if !languages::mentions(&target) => Err(Refusal::NotFound),
        result => result,
    }
}

fn removed(target: &Target) -> Result<Vec<u8>, Refusal> {
    let bytes = target.sources.contents.get(target.path);
    if !target.sources.text(target.path).contains(OUR_WORDS) {
        return Err(Refusal::NotFound);
    }
    match with_test_released(bytes.ok_or(Refusal::NotFound)?, target) {
        Err(Refusal::OneCase) => Err(Refusal::NotFound),
        result => result,
    }
}

/// Exactly one of `paths` must hold the test, or else exactly one that the log names.
fn in_one_file(
    test: &FlakyTest,
    paths: &[&str],
    sources: &Sources,
    edit: impl Fn(&str, &[u8]) -> Result<Vec<u8>, Refusal>,
) -> Result<Edited, Refusal> {
    let mut holders: Vec<_> = paths
        .iter()
        .filter_map(|path| Some((*path, edit(path, sources.contents.get(*path)?))))
        .filter(|(_, edited)| edited.as_ref().err() != Some(&Refusal::NotFound))
        .collect();
    let logged = locate::logged_files(test, sources);
    if holders.iter().any(|(path, _)| logged.contains(path)) {
        holders.retain(|(path, _)| logged.contains(path));
    }
    let (path, edited) = only(holders)?;
    Ok((path.to_owned(), edited?))
}
