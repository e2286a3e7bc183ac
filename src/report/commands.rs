//! What any command prints when it has no answer, and what those that only write files print.

use serde::Serialize;

/// Why a command has no answer.
#[derive(Debug, Serialize)]
pub(crate) struct CommandError {
    /// What happened, and what to do about it.
    pub error: String,
}

/// What `man --out` did.
#[derive(Debug, Serialize)]
pub(crate) struct WrittenManPages {
    /// The paths of the pages.
    pub written: Vec<String>,
}

/// What `skill install` did.
#[derive(Debug, Serialize)]
pub(crate) struct InstalledSkills {
    /// The paths of the skills' files.
    pub installed: Vec<String>,
}
