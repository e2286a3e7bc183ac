//! The files that commands are given. `-` is standard input.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::folder::Folder;
use super::{CliError, CliResult};
use crate::disk::{self, FileError};
use crate::extract::{FileReading, Patterns, Wanted, read_file, read_folder, read_test_reports};
use crate::report::{self, Report};
use crate::repository::config::Config;
use crate::snapshot::{self, Snapshot, parse_stored};
use crate::text::{decode, shorten};

/// A configuration, or an agent's verdict for `triage gate`.
const MAX_TEXT_MB: u64 = 4;
/// A snapshot, a report or a flake report.
const MAX_JSON_MB: u64 = 256;

/// What is read of our own JSON before the rest, which is skipped and takes no memory.
#[derive(Deserialize)]
#[serde(expecting = "a JSON object")]
struct Header {
    schema_version: Option<u64>,
    /// What a command that failed prints in place of its result.
    error: Option<String>,
}

pub(super) fn open(path: &Path) -> CliResult<Box<dyn Read>> {
    if path == Path::new("-") {
        return Ok(Box::new(std::io::stdin()));
    }
    Ok(Box::new(
        File::open(path).map_err(|error| unreadable(path, error))?,
    ))
}

fn unreadable(path: &Path, error: std::io::Error) -> FileError {
    FileError::Read(path.to_owned(), error)
}

/// A short text file, also as PowerShell's `>` saves it: UTF-16 or UTF-8 behind a byte-order mark.
pub(super) fn read_text(path: &Path) -> CliResult<String> {
    Ok(decode(&read_within(path, MAX_TEXT_MB)?).into_owned())
}

fn read_within(path: &Path, megabytes: u64) -> CliResult<Vec<u8>> {
    let limit = megabytes << 20;
    let too_large = || {
        CliError::new(format!(
            "{} is larger than {megabytes} MB. Check that it is the right file.",
            path.display()
        ))
    };
    // A pipe has no size, and is refused only once that much has been read.
    if path.metadata().is_ok_and(|file| file.len() > limit) {
        return Err(too_large());
    }
    let mut bytes = Vec::new();
    open(path)?
        .take(limit + 1)
        .read_to_end(&mut bytes)
        .map_err(|error| unreadable(path, error))?;
    if bytes.len() as u64 > limit {
        return Err(too_large());
    }
    Ok(bytes)
}

pub(super) fn read_config(path: &Path) -> CliResult<Config> {
    Config::parse(&read_text(path)?).map_err(|error| {
        CliError::new(format!(
            "{} has a mistake. Mend it and try again.\n{error}",
            path.display()
        ))
    })
}

/// A file, or all the files of a folder together.
pub(super) fn read_log_or_report(path: &Path, patterns: &Patterns) -> CliResult<FileReading> {
    Ok(match list_if_a_folder(path)? {
        Some(mut folder) => read_folder(&mut folder, Wanted::ReportsAndLogs, patterns),
        None => read_file(open(path)?, patterns).map_err(|error| unreadable(path, error))?,
    })
}

/// Logs in an archive or a folder are left out.
pub(super) fn read_reports_of_tests(path: &Path) -> CliResult<FileReading> {
    let patterns = Patterns::default();
    Ok(match list_if_a_folder(path)? {
        Some(mut folder) => read_folder(&mut folder, Wanted::Reports, &patterns),
        None => read_test_reports(open(path)?, &patterns),
    })
}

fn list_if_a_folder(path: &Path) -> Result<Option<Folder>, FileError> {
    let is_a_folder = path != Path::new("-") && path.is_dir();
    let folder = is_a_folder.then(|| Folder::list(path));
    folder.transpose().map_err(|error| unreadable(path, error))
}

pub(super) fn read_report(path: &Path) -> CliResult<Report> {
    read_versioned(
        path,
        "a report",
        report::SCHEMA_VERSION,
        "Save one with `ci-flake-classifier <PR> --format json`.",
    )
}

pub(super) fn read_snapshot(path: &Path) -> CliResult<Snapshot> {
    let advice = "Save one with --save-snapshot.";
    read_versioned_with(
        path,
        "a snapshot",
        snapshot::SCHEMA_VERSION,
        advice,
        parse_stored,
    )
}

/// One of our own JSON files, of a version that this release knows.
pub(super) fn read_versioned<T: DeserializeOwned>(
    path: &Path,
    what: &str,
    newest: u32,
    how_to_get_one: &str,
) -> CliResult<T> {
    read_versioned_with(path, what, newest, how_to_get_one, |json, _| {
        serde_json::from_str(json)
    })
}

/// `parse` is given the JSON and its version.
fn read_versioned_with<T>(
    path: &Path,
    what: &str,
    newest: u32,
    how_to_get_one: &str,
    parse: impl FnOnce(&str, u64) -> serde_json::Result<T>,
) -> CliResult<T> {
    let wrong = |why: String| {
        CliError::new(format!(
            "{} is not {what}: {why}. {how_to_get_one}",
            path.display()
        ))
    };
    let invalid = |error: serde_json::Error| wrong(shorten(&error.to_string(), 300));
    let bytes = read_within(path, MAX_JSON_MB)?;
    let json = decode(&bytes);
    // serde would take the first items of a list for the header's fields.
    if json.trim_start().starts_with('[') {
        return Err(wrong("it is a list".to_owned()));
    }
    let header: Header = serde_json::from_str(&json).map_err(invalid)?;
    match (header.schema_version, header.error) {
        (Some(version), _) if version > u64::from(newest) => Err(CliError::new(format!(
            "{} has version {version}, and this release reads up to {newest}. Upgrade ci-flake-classifier.",
            path.display()
        ))),
        (Some(version @ 1..), _) => parse(&json, version).map_err(invalid),
        (_, Some(error)) => Err(wrong(format!(
            "it holds the error \"{}\"",
            shorten(&error, 300)
        ))),
        _ => Err(wrong("it has no schema_version".to_owned())),
    }
}

/// Replaces the file in one step, so that a failure leaves the old one whole.
pub(super) fn write(path: &Path, contents: impl AsRef<[u8]>) -> CliResult<()> {
    Ok(disk::write(path, contents.as_ref())?)
}
