//! Finding the one file that holds a test, and adding or removing its marker there.

use super::choose::apart_from_its_file;
use super::edit::{with_test_released, with_test_skipped};
use super::languages::{self, OUR_WORDS, Target};
use super::source::only;
use super::{Refusal, Sources, locate};
use crate::report::FlakyTest;

/// A file's path and its new contents.
pub(super) type Edited = (String, Vec<u8>);

/// The one name that its runner printed. The ledger's own is masked, and may fit other tests.
fn printed_name(test: &FlakyTest) -> Result<&str, Refusal> {
    let Some(first) = test.printed_names.first() else {
        return Err(Refusal::Other(
            "only its masked name was recorded, which may fit another test",
        ));
    };
    let is_the_same = |name: &String| languages::is_same_name(name, first);
    if !test.printed_names.iter().all(is_the_same) {
        return Err(Refusal::Other("its name differs from run to run"));
    }
    Ok(first)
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
    in_one_file(test, &paths, sources, |path, bytes| {
        let target = Target {
            name,
            is_masked: false,
            path,
            note,
            sources,
        };
        if !languages::may_hold(&target) {
            return Err(Refusal::NotFound);
        }
        with_test_skipped(bytes, &target)
    })
}

/// The path of the file in which the test has our marker.
pub(super) fn find(test: &FlakyTest, sources: &Sources) -> Option<String> {
    let paths = locate::candidates(test, sources);
    let name = printed_name(test);
    let found = removed(
        test,
        name.clone().unwrap_or(&test.name),
        name.is_err(),
        paths,
        sources,
    );
    found.ok().map(|(path, _)| path)
}

/// A test without a file is looked for everywhere, but only if the list `says_skipped`: otherwise
/// the marker that is found would be a namesake's.
pub(super) fn remove(
    test: &FlakyTest,
    says_skipped: bool,
    sources: &Sources,
) -> Result<Edited, Refusal> {
    let test = &apart_from_its_file(test);
    let paths = if says_skipped {
        locate::candidates_to_release(test, sources)
    } else {
        locate::candidates(test, sources)
    };
    let name = printed_name(test).unwrap_or(&test.name);
    // The list has only the masked name, and an earlier release placed its markers by that.
    removed(test, name, false, paths.clone(), sources)
        .or_else(|_| removed(test, &test.name, true, paths, sources))
}

fn removed(
    test: &FlakyTest,
    name: &str,
    is_masked: bool,
    mut paths: Vec<&str>,
    sources: &Sources,
) -> Result<Edited, Refusal> {
    paths.retain(|path| sources.text(path).contains(OUR_WORDS));
    in_one_file(test, &paths, sources, |path, bytes| {
        let target = Target {
            name,
            is_masked,
            path,
            note: "",
            sources,
        };
        match with_test_released(bytes, &target) {
            Err(Refusal::OneCase) => Err(Refusal::NotFound),
            result => result,
        }
    })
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
