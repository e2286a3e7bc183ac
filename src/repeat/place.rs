//! Where the triage file is, and where the command runs.

use std::io::Write;
use std::path::{Path, PathBuf};

use super::triage::{TriageError, TriageFile};
use crate::repository::git;

const FOLDER: &str = ".ci-flake";
const FILE: &str = ".ci-flake/triage.json";

pub(crate) struct TriagePlace {
    /// The file that runs are stored in.
    pub file: PathBuf,
    /// A file in the current folder, where release 0.1 kept it.
    older: Option<PathBuf>,
}

impl TriagePlace {
    /// The file that was named, or else the one at the top of the checkout.
    pub fn find(named: Option<&Path>) -> Self {
        let only = |file| Self { file, older: None };
        if let Some(file) = named {
            return only(file.to_owned());
        }
        let here = PathBuf::from(FILE);
        let is_here = |top: &PathBuf| top.canonicalize().ok() == Path::new(".").canonicalize().ok();
        match git::top().filter(|top| !is_here(top)) {
            None => only(here),
            Some(top) => Self {
                file: top.join(FILE),
                older: here.is_file().then_some(here),
            },
        }
    }

    /// The older file speaks only for a check that has no newer runs.
    pub fn file_with(&self, check_id: &str) -> &Path {
        let Some(older) = &self.older else {
            return &self.file;
        };
        match TriageFile::read(&self.file) {
            Err(TriageError::Missing(_)) => older,
            Ok(file) if !file.checks.contains_key(check_id) => older,
            _ => &self.file,
        }
    }

    /// The files that evidence may be read from. Never empty.
    pub fn files(&self) -> Vec<&Path> {
        match &self.older {
            None => vec![&self.file],
            Some(older) if self.file.exists() => vec![&self.file, older],
            Some(older) => vec![older],
        }
    }
}

/// Keeps our own folder out of `git add`. Any other folder is the user's.
pub(super) fn ignore_if_ours(folder: &Path) {
    if folder.ends_with(FOLDER)
        && let Ok(mut file) = std::fs::File::create_new(folder.join(".gitignore"))
    {
        // The runs matter more, so this must not keep them from being stored.
        let _ = file.write_all(b"*\n");
    }
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum FolderError {
    #[error("There is no folder {}. A relative --cwd is taken from the top of the checkout.", .0.display())]
    Missing(PathBuf),
    #[error("{} is outside {}. Give --cwd a folder of this checkout.", .0.display(), .1.display())]
    Outside(PathBuf, PathBuf),
}

/// The folder that a command runs in.
pub(crate) struct WorkingFolder {
    pub path: PathBuf,
    pub from_the_top: String,
}

impl WorkingFolder {
    /// `given` may come from a log, so neither `..` nor a link may lead out of the checkout.
    /// Outside git, the current folder stands for the top.
    pub fn find(given: &str) -> Result<Self, FolderError> {
        let top = git::top().unwrap_or_else(|| PathBuf::from("."));
        let top = top.canonicalize().map_err(|_| FolderError::Missing(top))?;
        let wanted = top.join(given);
        let Some(path) = wanted.canonicalize().ok().filter(|path| path.is_dir()) else {
            return Err(FolderError::Missing(wanted));
        };
        let Ok(inside) = path.strip_prefix(&top) else {
            return Err(FolderError::Outside(path, top));
        };
        let from_the_top = match inside.to_string_lossy() {
            inside if inside.is_empty() => ".".to_owned(),
            inside => inside.replace(std::path::MAIN_SEPARATOR, "/"),
        };
        Ok(Self { path, from_the_top })
    }
}
