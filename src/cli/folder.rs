//! The files in a folder of logs and test reports, at any depth.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::extract::{MAX_MEMBERS, Members};

/// They are large, and hold no results of this project's tests.
const PASSED_OVER: [&str; 2] = [".git", "node_modules"];

pub(super) struct Folder {
    root: PathBuf,
    /// Sorted, so that a folder reads the same on every machine.
    entries: Vec<Entry>,
}

struct Entry {
    path: PathBuf,
    /// Why it cannot be read.
    fault: Option<String>,
}

impl Folder {
    /// No link in it is followed, so there is no loop, and nothing outside the folder is read.
    pub fn list(root: &Path) -> io::Result<Self> {
        let mut folder = Self {
            root: root.canonicalize()?,
            entries: Vec::new(),
        };
        let (mut pending, mut seen) = (vec![folder.root.clone()], 0);
        while let Some(path) = pending.pop() {
            let listing = std::fs::read_dir(&path).and_then(|entries| {
                entries
                    .take(MAX_MEMBERS + 1)
                    .collect::<io::Result<Vec<_>>>()
            });
            let entries = match listing {
                Ok(entries) => entries,
                Err(error) if path == folder.root => return Err(error),
                Err(error) => {
                    folder.add(path, Some(error.to_string()));
                    continue;
                }
            };
            seen += entries.len();
            if seen > MAX_MEMBERS {
                let why = format!("it holds more than {MAX_MEMBERS} files and folders");
                return Err(io::Error::other(why));
            }
            for entry in entries {
                let (path, kind) = (entry.path(), entry.file_type()?);
                if PASSED_OVER.iter().any(|name| entry.file_name() == *name) {
                    continue;
                } else if kind.is_dir() {
                    pending.push(path);
                } else if kind.is_file() {
                    folder.add(path, None);
                } else if !kind.is_symlink() {
                    folder.add(path, Some("it is a pipe, a socket or a device".to_owned()));
                } else if !folder.lists_the_target_of(&path) {
                    folder.add(
                        path,
                        Some("it is a link out of the folder, which is not followed".to_owned()),
                    );
                }
            }
        }
        folder
            .entries
            .sort_by(|one, other| one.path.cmp(&other.path));
        Ok(folder)
    }

    fn add(&mut self, path: PathBuf, fault: Option<String>) {
        self.entries.push(Entry { path, fault });
    }

    fn lists_the_target_of(&self, link: &Path) -> bool {
        let Ok(target) = link.canonicalize() else {
            return false;
        };
        let is_passed_over = |inside: &Path| {
            inside
                .iter()
                .any(|part| PASSED_OVER.iter().any(|name| part == *name))
        };
        target
            .strip_prefix(&self.root)
            .is_ok_and(|inside| !is_passed_over(inside))
    }
}

impl Members for Folder {
    fn names(&self) -> Vec<String> {
        let name_of = |entry: &Entry| {
            let inside = entry.path.strip_prefix(&self.root).unwrap_or(&entry.path);
            inside
                .to_string_lossy()
                .replace(std::path::MAIN_SEPARATOR, "/")
        };
        self.entries.iter().map(name_of).collect()
    }

    fn open(&mut self, index: usize) -> io::Result<Box<dyn Read + '_>> {
        let entry = self.entries.get(index).ok_or(io::ErrorKind::NotFound)?;
        match &entry.fault {
            Some(why) => Err(io::Error::other(why.clone())),
            None => Ok(Box::new(File::open(&entry.path)?)),
        }
    }
}
