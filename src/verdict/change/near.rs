//! Whether a changed file is what a test is there to test.

use std::collections::BTreeSet;

use super::Site;
use super::files::ChangedFile;
use crate::repository::file_kind::{FileKind, folders, subject_of_test};
use crate::text::{file_name, folder_of, is_same_file};

/// Folders that say what kind of file is in them, and not what it is about.
const PLAIN_FOLDERS: &[&str] = &[
    "src",
    "lib",
    "app",
    "main",
    "java",
    "kotlin",
    "test",
    "tests",
    "__tests__",
    "spec",
    "unit",
    "integration",
    "e2e",
    "functional",
    "acceptance",
];

/// What a test and a file that is near it have in common, so that the file can be looked up.
#[derive(PartialEq, Eq, Hash)]
pub(super) enum Clue {
    /// The last name of a Go package's folder.
    GoPackage(String),
    /// The same of a folder with source.
    Folder(String),
    /// What the test is named after.
    Subject(String),
}

pub(super) fn clue_of(site: &Site) -> Option<Clue> {
    if let Some(package) = &site.go_package {
        return Some(Clue::GoPackage(file_name(package).to_owned()));
    }
    let test = site.test_file.as_ref()?;
    Some(match subject(test) {
        // `tests.py` and `tests.rs` test their folder.
        "" => Clue::Folder(file_name(folder_of(test)).to_owned()),
        subject => Clue::Subject(plain(subject)),
    })
}

/// `orders_queue` is named after `queue.rs` in `orders`, and `worker` after `worker/index.ts`.
pub(super) fn clues_of(changed: &ChangedFile) -> Vec<Clue> {
    let folder = file_name(folder_of(changed.path));
    let mut clues = Vec::new();
    if changed.path.ends_with(".go") {
        clues.push(Clue::GoPackage(folder.to_owned()));
    }
    if changed.kind != FileKind::Source {
        return clues;
    }
    clues.push(Clue::Folder(folder.to_owned()));
    let (folder, stem) = (plain(folder), plain(stem(changed.path)));
    clues.push(Clue::Subject(format!("{folder}{stem}")));
    if matches!(stem.as_str(), "index" | "mod" | "init") {
        clues.push(Clue::Subject(folder));
    }
    clues.push(Clue::Subject(stem));
    clues
}

/// For a `changed` file that has the site's clue.
pub(super) fn is_near(site: &Site, changed: &str) -> bool {
    match (&site.go_package, &site.test_file) {
        (Some(package), _) => is_one_folder(folder_of(changed), package),
        (None, Some(test)) if subject(test).is_empty() => {
            is_one_folder(folder_of(changed), folder_of(test))
        }
        (None, Some(test)) => are_on_one_topic(test, changed),
        (None, None) => false,
    }
}

fn subject(test: &str) -> &str {
    subject_of_test(test).unwrap_or(stem(test))
}

fn is_one_folder(changed: &str, logged: &str) -> bool {
    changed == logged
        || (!logged.is_empty() && !changed.is_empty() && is_same_file(changed, logged))
}

/// `tests/cart/test_form.py` is not about `app/search/form.py`.
fn are_on_one_topic(test: &str, changed: &str) -> bool {
    let (of_test, of_change) = (topics(test), topics(changed));
    of_test.is_subset(&of_change)
        || of_change.is_subset(&of_test)
        || folders(test).last().is_some_and(|last| {
            !PLAIN_FOLDERS.contains(&last) && folders(changed).last() == Some(last)
        })
}

fn topics(path: &str) -> BTreeSet<&str> {
    folders(path)
        .filter(|folder| !PLAIN_FOLDERS.contains(folder))
        .collect()
}

fn stem(path: &str) -> &str {
    let name = file_name(path);
    name.split_once('.').map_or(name, |(stem, _)| stem)
}

fn plain(name: &str) -> String {
    name.replace(['-', '_'], "").to_lowercase()
}
