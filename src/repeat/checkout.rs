//! The code that runs are evidence about: the commit, and any edits of tracked files.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::text::digest;

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Checkout {
    /// `None` outside a git repository.
    pub commit: Option<String>,
    /// A hash of the uncommitted changes to tracked files, if there are any.
    pub edits: Option<String>,
    triage_file: PathBuf,
}

fn git(arguments: &[&str]) -> Option<String> {
    let output = Command::new("git")
        .arg("--no-optional-locks")
        .args(arguments)
        .stdin(Stdio::null())
        .output()
        .ok()?;
    output.status.success().then(|| {
        String::from_utf8_lossy(&output.stdout)
            .trim_end()
            .to_owned()
    })
}

impl Checkout {
    /// The triage file is left out, since a repository may track it.
    pub fn now(triage_file: &Path) -> Self {
        let diff = [
            "diff",
            "HEAD",
            "--full-index",
            "--no-ext-diff",
            "--no-textconv",
            "--no-color",
            "--no-relative",
            "--",
            ":/",
        ];
        let excluded = format!(":(exclude,literal){}", triage_file.display());
        // git refuses to exclude a path outside the repository.
        let changes = git(&[&diff[..], &[&excluded]].concat()).or_else(|| git(&diff));
        Self {
            commit: git(&["rev-parse", "--verify", "HEAD"]),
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
