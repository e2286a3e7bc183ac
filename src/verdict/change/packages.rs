//! Which package a file is in, and which packages that one uses.

use std::collections::BTreeSet;

use crate::repository::file_kind::folders;
use crate::snapshot::Layout;
use crate::text::is_under;

/// By convention each folder in one of these is a package.
const FOLDERS_OF_PACKAGES: &[&str] = &["packages", "crates", "services"];
/// By convention a package's code and its tests are in these.
const FOLDERS_OF_CODE: &[&str] = &["src", "lib", "test", "tests", "spec", "e2e", "cypress"];

/// The folder of the nearest manifest above `file`. Where there is none, its path has to tell.
pub(super) fn package_of(layout: &Layout, file: &str) -> String {
    let manifests = layout.packages.iter().map(|package| &package.folder);
    let above = manifests.filter(|folder| is_under(file, folder));
    match above.max_by_key(|folder| folder.len()) {
        Some(folder) => folder.clone(),
        None => package_by_convention(file),
    }
}

fn package_by_convention(file: &str) -> String {
    let folders: Vec<&str> = folders(file).collect();
    match folders.as_slice() {
        // In Go each folder is a package. Those near the top are the ones that the rest builds on.
        [_, _, _, ..] if file.ends_with(".go") => folders.join("/"),
        [parent, name, ..] if FOLDERS_OF_PACKAGES.contains(parent) => format!("{parent}/{name}"),
        [name, code, ..] if FOLDERS_OF_CODE.contains(code) && !FOLDERS_OF_CODE.contains(name) => {
            (*name).to_owned()
        }
        _ => String::new(),
    }
}

/// Whether `file` is in the code of the package at `folder`, and so is not one of the scripts,
/// schemas or shared folders that any package below may read. Where that package has a manifest,
/// those below may be built with its code, as a binding or a folder of tests is.
pub(super) fn is_private_to(layout: &Layout, folder: &str, file: &str) -> bool {
    if layout
        .packages
        .iter()
        .any(|package| package.folder == folder)
    {
        return false;
    }
    let inside = file
        .strip_prefix(folder)
        .unwrap_or(file)
        .trim_start_matches('/');
    folders(inside)
        .next()
        .is_some_and(|first| first != "lib" && FOLDERS_OF_CODE.contains(&first))
}

/// The folders of `homes`, and of every package that they use, directly or not.
pub(super) fn used_by(layout: &Layout, homes: &BTreeSet<String>) -> BTreeSet<String> {
    let mut used = homes.clone();
    let mut unvisited: Vec<&String> = homes.iter().collect();
    while let Some(folder) = unvisited.pop() {
        let packages = layout.packages.iter().filter(|its| its.folder == *folder);
        for next in packages.flat_map(|package| &package.uses) {
            if used.insert(next.clone()) {
                unvisited.push(next);
            }
        }
    }
    used
}
