//! A repository's paths, and the contents of those that have been read.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use super::Refusal;
use crate::text::{folder_of, is_under};

/// The most files that one search reads.
pub(super) const MAX_SEARCHED: usize = 3_000;

#[derive(Debug, Clone, Default)]
pub(crate) struct Sources {
    pub paths: BTreeSet<String>,
    pub contents: BTreeMap<String, Vec<u8>>,
}

impl Sources {
    pub fn new(paths: impl IntoIterator<Item = String>) -> Self {
        Self {
            paths: paths.into_iter().collect(),
            contents: BTreeMap::new(),
        }
    }

    /// Empty for a file that has not been read.
    pub(super) fn text(&self, path: &str) -> Cow<'_, str> {
        String::from_utf8_lossy(self.contents.get(path).map_or(&[], Vec::as_slice))
    }

    pub(super) fn matching(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<&str> {
        let paths = self.paths.iter().map(String::as_str);
        paths.filter(|path| is_wanted(path)).collect()
    }

    /// Every such file, or in a large repository those whose path speaks of tests.
    pub(super) fn to_search(&self, is_wanted: impl Fn(&str) -> bool) -> Result<Vec<&str>, Refusal> {
        let mut paths = self.matching(is_wanted);
        if paths.len() > MAX_SEARCHED {
            paths.retain(|path| path.to_lowercase().contains("test") || path.contains("spec"));
        }
        if paths.len() > MAX_SEARCHED {
            return Err(Refusal::Other("too many files would have to be searched"));
        }
        Ok(paths)
    }

    /// Every such file, or in a large repository those in the widest folder around `path` that has
    /// few enough.
    pub(super) fn around(&self, path: &str, is_wanted: impl Fn(&str) -> bool) -> Vec<&str> {
        let mut paths = self.matching(is_wanted);
        for (end, _) in path.match_indices('/') {
            if paths.len() > MAX_SEARCHED {
                paths.retain(|other| is_under(other, &path[..end]));
            }
        }
        paths.truncate(MAX_SEARCHED);
        paths
    }

    /// The file called `name` in the nearest folder above `path` that has one.
    pub(super) fn nearest(&self, path: &str, name: &str) -> Option<&str> {
        let mut folder = folder_of(path);
        while !folder.is_empty() {
            if let Some(found) = self.paths.get(&format!("{folder}/{name}")) {
                return Some(found);
            }
            folder = folder_of(folder);
        }
        self.paths.get(name).map(String::as_str)
    }
}

/// `relative` as a path from the root, without `.` and `..`.
pub(super) fn joined(folder: &str, relative: &str) -> String {
    let mut parts = Vec::new();
    for part in folder.split('/').chain(relative.split('/')) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()),
            name => parts.push(name),
        }
    }
    parts.join("/")
}
