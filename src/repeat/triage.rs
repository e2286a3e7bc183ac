//! The triage file: each check's evidence, and the deferrals that rest on it.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Disposition, Evidence};

const VERSION: u64 = 1;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct TriageFile {
    schema_version: u64,
    pub checks: BTreeMap<String, Evidence>,
    #[serde(default)]
    pub(super) deferrals: BTreeMap<String, Deferral>,
}

/// A failure that was set aside as nondeterministic. It is not a pass.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Deferral {
    pub commit: Option<String>,
    pub failed_checks: Vec<String>,
    pub reason: String,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum TriageError {
    #[error("There is no triage file at {}. Make one with `ci-flake-classifier repeat`.", .0.display())]
    Missing(PathBuf),
    #[error("{path} is not a triage file ({1}), and was left as it is. Delete it, or name another with --evidence.", path = .0.display())]
    Corrupt(PathBuf, String),
    #[error("{} is from a newer release, and was left as it is. Upgrade ci-flake-classifier.", .0.display())]
    Newer(PathBuf),
    #[error("Could not use {path}: {1}. Check the path and its permissions.", path = .0.display())]
    Io(PathBuf, std::io::Error),
}

impl TriageFile {
    pub fn read(path: &Path) -> Result<Self, TriageError> {
        let bytes = std::fs::read(path).map_err(|error| match error.kind() {
            ErrorKind::NotFound => TriageError::Missing(path.to_owned()),
            _ => TriageError::Io(path.to_owned(), error),
        })?;
        let corrupt = |error: serde_json::Error| {
            TriageError::Corrupt(
                path.to_owned(),
                crate::text::shorten(&error.to_string(), 200),
            )
        };
        let json: serde_json::Value =
            serde_json::from_str(&encoding_rs::UTF_8.decode(&bytes).0).map_err(corrupt)?;
        if json["schema_version"].as_u64() > Some(VERSION) {
            return Err(TriageError::Newer(path.to_owned()));
        }
        serde_json::from_value(json).map_err(corrupt)
    }

    /// Reads, changes and replaces the file under a lock, so that two writers both get their way and no reader sees half.
    pub fn update<T>(path: &Path, change: impl FnOnce(&mut Self) -> T) -> Result<T, TriageError> {
        let io = |error| TriageError::Io(path.to_owned(), error);
        let folder = path
            .parent()
            .filter(|folder| !folder.as_os_str().is_empty())
            .unwrap_or(Path::new("."));
        std::fs::create_dir_all(folder).map_err(io)?;
        // The file itself is replaced, so the lock is on one that stays.
        let lock = File::create(path.with_added_extension("lock")).map_err(io)?;
        lock.lock().map_err(io)?;
        let mut file = match Self::read(path) {
            Err(TriageError::Missing(_)) => Self {
                schema_version: VERSION,
                checks: BTreeMap::new(),
                deferrals: BTreeMap::new(),
            },
            read => read?,
        };
        let outcome = change(&mut file);
        let mut replacement = tempfile::NamedTempFile::new_in(folder).map_err(io)?;
        let json = serde_json::to_string_pretty(&file).map_err(|error| io(error.into()))?;
        writeln!(replacement, "{json}")
            .and_then(|()| replacement.as_file().sync_all())
            .map_err(io)?;
        replacement.persist(path).map_err(|error| io(error.error))?;
        Ok(outcome)
    }

    /// Replaces the check's entry. A deferral rested on the old one, and goes with it.
    pub fn store(&mut self, evidence: Evidence) {
        self.deferrals.remove(&evidence.check_id);
        self.checks.insert(evidence.check_id.clone(), evidence);
    }

    /// All that does not add up.
    pub fn faults(&self) -> Vec<String> {
        let of_checks = self.checks.iter().flat_map(|(id, evidence)| {
            evidence
                .faults(id)
                .into_iter()
                .map(move |fault| format!("{id}: {fault}."))
        });
        let is_founded = |id: &String, deferral: &Deferral| {
            self.checks.get(id).is_some_and(|evidence| {
                evidence.disposition == Disposition::DeferredNondeterministic
                    && evidence.commit == deferral.commit
            })
        };
        let unfounded = self
            .deferrals
            .iter()
            .filter(|(id, deferral)| !is_founded(id, deferral));
        of_checks
            .chain(
                unfounded.map(|(id, _)| {
                    format!("{id}: it is deferred without mixed runs at that commit.")
                }),
            )
            .collect()
    }
}
