//! The files that commands are given. `-` is standard input.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use serde::de::DeserializeOwned;

use super::{CliError, CliResult};
use crate::disk::{self, FileError};
use crate::extract::{FileReading, Patterns, read_file, read_test_reports};
use crate::report::{self, Report};
use crate::repository::config::Config;
use crate::text::{decode, shorten};

const MAX_TEXT_MB: u64 = 256;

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

/// A text file, also as PowerShell's `>` saves it: UTF-16 or UTF-8 behind a byte-order mark.
pub(super) fn read_text(path: &Path) -> CliResult<String> {
    let mut bytes = Vec::new();
    open(path)?
        .take((MAX_TEXT_MB << 20) + 1)
        .read_to_end(&mut bytes)
        .map_err(|error| unreadable(path, error))?;
    if bytes.len() as u64 > MAX_TEXT_MB << 20 {
        return Err(CliError::new(format!(
            "{} is larger than {MAX_TEXT_MB} MB. Check that it is the right file.",
            path.display()
        )));
    }
    Ok(decode(&bytes).into_owned())
}

pub(super) fn read_config(path: &Path) -> CliResult<Config> {
    Config::parse(&read_text(path)?).map_err(|error| {
        CliError::new(format!(
            "{} has a mistake. Mend it and try again.\n{error}",
            path.display()
        ))
    })
}

pub(super) fn read_log_or_report(path: &Path, patterns: &Patterns) -> CliResult<FileReading> {
    Ok(read_file(open(path)?, patterns).map_err(|error| unreadable(path, error))?)
}

/// Logs in an archive are left out.
pub(super) fn read_junit_reports(path: &Path) -> CliResult<FileReading> {
    let reading = read_test_reports(open(path)?, &Patterns::default());
    Ok(reading.unwrap_or_else(|| FileReading::unreadable("it holds no <testsuite>")))
}

pub(super) fn read_report(path: &Path) -> CliResult<Report> {
    read_versioned(
        path,
        "a report",
        report::SCHEMA_VERSION,
        "Save one with `ci-flake-classifier <PR> --format json`.",
    )
}

/// One of our own JSON files, of a version that this release knows.
pub(super) fn read_versioned<T: DeserializeOwned>(
    path: &Path,
    what: &str,
    newest: u32,
    how_to_get_one: &str,
) -> CliResult<T> {
    let wrong = |why: String| {
        CliError::new(format!(
            "{} is not {what}: {why}. {how_to_get_one}",
            path.display()
        ))
    };
    let json: serde_json::Value =
        serde_json::from_str(&read_text(path)?).map_err(|error| wrong(error.to_string()))?;
    match (json["schema_version"].as_u64(), json["error"].as_str()) {
        (Some(version), _) if version > u64::from(newest) => Err(CliError::new(format!(
            "{} has version {version}, and this release reads up to {newest}. Upgrade ci-flake-classifier.",
            path.display()
        ))),
        (Some(1..), _) => {
            serde_json::from_value(json).map_err(|error| wrong(shorten(&error.to_string(), 300)))
        }
        (_, Some(error)) => Err(wrong(format!(
            "it holds the error \"{}\"",
            shorten(error, 300)
        ))),
        _ => Err(wrong("it has no schema_version".to_owned())),
    }
}

/// Replaces the file in one step, so that a failure leaves the old one whole.
pub(super) fn write(path: &Path, contents: impl AsRef<[u8]>) -> CliResult<()> {
    Ok(disk::write(path, contents.as_ref())?)
}
