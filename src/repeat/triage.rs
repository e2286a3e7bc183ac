//! The triage file: each check's evidence, and the deferrals that rest on it.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::place::{self, TriagePlace};
use crate::disk;
use crate::report::{Disposition, Evidence, TriageValidation};
use crate::text::{decode, shorten};

const VERSION: u64 = 1;
/// A check of 10,000 runs with full tails takes about 30 MB.
const MAX_MB: u64 = 128;
const MAX_BYTES: u64 = MAX_MB << 20;

/// Reads past all else without keeping it, so that the wrong file costs no memory.
#[derive(Deserialize)]
struct Version {
    schema_version: u64,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct TriageFile {
    schema_version: u64,
    pub checks: BTreeMap<String, Evidence>,
    #[serde(default)]
    pub deferrals: BTreeMap<String, Deferral>,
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
    #[error("{} is larger than the limit of {MAX_MB} MB, and was left as it is. Delete it, or name another with --evidence.", .0.display())]
    TooLarge(PathBuf),
    #[error("With these runs {} would be larger than the limit of {MAX_MB} MB, so they were not stored. Make fewer, or name another file with --evidence.", .0.display())]
    Full(PathBuf),
    #[error("Could not use {path}: {1}. Check the path and its permissions.", path = .0.display())]
    Io(PathBuf, std::io::Error),
}

impl TriageFile {
    pub fn read(path: &Path) -> Result<Self, TriageError> {
        let bytes = read_within_the_limit(path)?;
        let text = decode(&bytes);
        let corrupt = |error: serde_json::Error| {
            TriageError::Corrupt(path.to_owned(), shorten(&error.to_string(), 200))
        };
        let Version { schema_version } = serde_json::from_str(&text).map_err(corrupt)?;
        if schema_version > VERSION {
            return Err(TriageError::Newer(path.to_owned()));
        }
        serde_json::from_str(&text).map_err(corrupt)
    }

    /// Reads, changes and replaces the file under a lock, so that two writers both get their way
    /// and no reader sees half.
    pub fn update<T>(path: &Path, change: impl FnOnce(&mut Self) -> T) -> Result<T, TriageError> {
        let io = |error| TriageError::Io(path.to_owned(), error);
        std::fs::create_dir_all(disk::folder_of(path)).map_err(io)?;
        place::ignore_if_ours(disk::folder_of(path));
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
        let json = serde_json::to_string_pretty(&file).map_err(|error| io(error.into()))?;
        if json.len() as u64 >= MAX_BYTES {
            return Err(TriageError::Full(path.to_owned()));
        }
        disk::write_private(path, format!("{json}\n").as_bytes()).map_err(io)?;
        Ok(outcome)
    }

    /// All that does not add up.
    fn faults(&self) -> Vec<String> {
        let mut faults = Vec::new();
        for (id, evidence) in &self.checks {
            faults.extend(
                evidence
                    .faults(id)
                    .iter()
                    .map(|fault| format!("{id}: {fault}.")),
            );
        }
        for (id, deferral) in &self.deferrals {
            if !self.supports(id, deferral) {
                faults.push(format!(
                    "{id}: it is deferred without mixed runs at that commit."
                ));
            }
        }
        faults
    }

    fn supports(&self, id: &str, deferral: &Deferral) -> bool {
        self.checks.get(id).is_some_and(|evidence| {
            evidence.disposition == Disposition::DeferredNondeterministic
                && evidence.commit == deferral.commit
        })
    }
}

fn read_within_the_limit(path: &Path) -> Result<Vec<u8>, TriageError> {
    let io = |error: std::io::Error| match error.kind() {
        ErrorKind::NotFound => TriageError::Missing(path.to_owned()),
        _ => TriageError::Io(path.to_owned(), error),
    };
    let file = File::open(path).map_err(io)?;
    if file.metadata().map_err(io)?.len() > MAX_BYTES {
        return Err(TriageError::TooLarge(path.to_owned()));
    }
    // A pipe or a device does not tell its size.
    let mut bytes = Vec::new();
    let mut within = file.take(MAX_BYTES + 1);
    if within.read_to_end(&mut bytes).map_err(io)? as u64 > MAX_BYTES {
        return Err(TriageError::TooLarge(path.to_owned()));
    }
    Ok(bytes)
}

/// Replaces the check's entry. A deferral rested on the old one, and goes with it.
pub(super) fn store(path: &Path, evidence: &Evidence) -> Result<(), TriageError> {
    TriageFile::update(path, |file| {
        file.deferrals.remove(&evidence.check_id);
        file.checks
            .insert(evidence.check_id.clone(), evidence.clone());
    })
}

/// Recomputes the files from their exit codes up. One that does not parse has that as its fault.
pub(crate) fn validate(place: &TriagePlace) -> Result<TriageValidation, TriageError> {
    let mut faults = Vec::new();
    for path in place.files() {
        match TriageFile::read(path) {
            Err(error @ TriageError::Corrupt(..)) => faults.push(error.to_string()),
            read => faults.extend(read?.faults()),
        }
    }
    Ok(TriageValidation {
        valid: faults.is_empty(),
        faults,
    })
}
