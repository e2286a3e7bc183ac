//! Whether a changed file is what a test is there to test.

use std::collections::BTreeSet;

use super::Site;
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

pub(super) fn is_near(site: &Site, changed: &str) -> bool {
    if let Some(package) = &site.go_package {
        let folder = folder_of(changed);
        return changed.ends_with(".go") && is_one_folder(folder, package);
    }
    let Some(test) = &site.test_file else {
        return false;
    };
    if FileKind::of(changed) != FileKind::Source {
        return false;
    }
    match subject_of_test(test).unwrap_or(stem(test)) {
        // `tests.py` and `tests.rs` test their folder.
        "" => is_one_folder(folder_of(changed), folder_of(test)),
        subject => is_named_after(subject, changed) && are_on_one_topic(test, changed),
    }
}

fn is_one_folder(changed: &str, logged: &str) -> bool {
    changed == logged
        || (!logged.is_empty() && !changed.is_empty() && is_same_file(changed, logged))
}

/// `orders_queue` is named after `queue.rs` in `orders`, and `worker` after `worker/index.ts`.
fn is_named_after(subject: &str, changed: &str) -> bool {
    let (folder, stem) = (plain(file_name(folder_of(changed))), plain(stem(changed)));
    let is_the_folders_own = matches!(stem.as_str(), "index" | "mod" | "init");
    let subject = plain(subject);
    subject == stem
        || subject == format!("{folder}{stem}")
        || (is_the_folders_own && subject == folder)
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
