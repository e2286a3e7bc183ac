//! The code that runs are evidence about: the commit, and any edits of tracked files.

use std::path::{Path, PathBuf};

use crate::repository::git;
use crate::text::digest;

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Checkout {
    /// `None` outside a git repository.
    pub commit: Option<String>,
    /// A hash of the uncommitted changes to tracked files, if there are any.
    pub edits: Option<String>,
    triage_file: PathBuf,
}

impl Checkout {
    /// The triage file is left out, since a repository may track it.
    pub fn now(triage_file: &Path) -> Self {
        let changes = git::uncommitted_changes(triage_file);
        Self {
            commit: git::head_commit(),
            edits: changes
                .filter(|changes| !changes.is_empty())
                .map(|changes| digest([changes.as_str()])),
            triage_file: triage_file.to_owned(),
        }
    }

    pub(super) fn has_changed(&self) -> bool {
        Self::now(&self.triage_file) != *self
    }
}
