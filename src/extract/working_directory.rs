//! The folder that a runner ran in, from the repository's root, and its paths from there.
//!
//! A wrong folder would hide that a change touches a test, so in doubt there is none.

use super::frames::{path_in_checkout, repository_path};
use super::runners::RawFailure;

pub(super) struct WorkingDirectory {
    /// From the repository's root, which itself is "".
    pub folder: String,
    /// Where the relative paths of the trace start.
    trace_folder: String,
}

impl WorkingDirectory {
    /// What the runner announced, or what an absolute path in the trace shows.
    pub fn of(failure: &RawFailure) -> Option<Self> {
        // A Go package, a test binary or a build target gives paths in its own way.
        if failure.scope.is_some() {
            return None;
        }
        let file = failure.file.as_deref()?;
        let mut folders = Vec::new();
        if let Some(announced) = &failure.folder {
            let folder = path_in_checkout(&format!("{}/", announced.trim_end_matches('/')));
            folders.extend(folder.map(|folder| folder.trim_end_matches('/').to_owned()));
        }
        if !is_relative(file) {
            return folders.pop().map(|folder| Self {
                trace_folder: folder.clone(),
                folder,
            });
        }
        let file = repository_path(file);
        folders.retain(|folder| !may_start_above(folder, &file));
        for frame in &failure.frames {
            let path = path_in_checkout(&frame.file).unwrap_or_default();
            folders.extend(folder_before(&path, &file).map(str::to_owned));
        }
        folders.dedup();
        let [folder] = <[String; 1]>::try_from(folders).ok()?;
        let trace_folder = trace_folder(failure, &file, &joined(&folder, &file)?);
        Some(Self {
            trace_folder: trace_folder.unwrap_or_else(|| folder.clone()),
            folder,
        })
    }

    pub fn path_of_test(&self, printed: &str) -> String {
        from_the_root(&self.folder, printed)
    }

    pub fn path_of_frame(&self, printed: &str) -> String {
        from_the_root(&self.trace_folder, printed)
    }
}

/// Jest gives a trace from its `rootDir`, which can lie below the folder that it ran in. The frame
/// in the test's own file shows where.
fn trace_folder(failure: &RawFailure, file: &str, file_from_root: &str) -> Option<String> {
    let own_frame = failure
        .frames
        .iter()
        .filter(|frame| is_relative(&frame.file))
        .map(|frame| repository_path(&frame.file))
        .filter(|path| folder_before(file, path).is_some())
        .max_by_key(String::len)?;
    folder_before(file_from_root, &own_frame).map(str::to_owned)
}

/// `pytest services/api` announces that folder, and yet gives `services/api/tests/test_a.py`, from
/// where it was started. A package that is named like its folder looks just the same.
fn may_start_above(folder: &str, file: &str) -> bool {
    file.match_indices('/')
        .any(|(end, _)| folder_before(folder, &file[..end]).is_some())
}

/// `a/b` for the path `a/b/c/d.py` and the tail `c/d.py`.
fn folder_before<'a>(path: &'a str, tail: &str) -> Option<&'a str> {
    match path.strip_suffix(tail)? {
        "" => Some(""),
        folder => folder.strip_suffix('/'),
    }
}

fn is_relative(path: &str) -> bool {
    !path.is_empty() && !path.starts_with(['/', '\\']) && !path.contains(':')
}

fn from_the_root(folder: &str, printed: &str) -> String {
    let path = repository_path(printed);
    if !is_relative(printed) {
        return path;
    }
    joined(folder, &path).unwrap_or(path)
}

/// `None` for a path that leaves the repository.
pub(super) fn joined(folder: &str, path: &str) -> Option<String> {
    let mut parts = Vec::new();
    for part in folder.split('/').chain(path.split('/')) {
        match part {
            "" | "." => {}
            ".." => _ = parts.pop()?,
            _ => parts.push(part),
        }
    }
    Some(parts.join("/"))
}
