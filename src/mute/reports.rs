//! The test reports of `--junit`. One that an earlier run left says nothing about this run.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::extract::{Findings, Patterns, read_artifact, read_test_reports};

/// It ends a loop of links.
const MAX_DEPTH: usize = 16;

/// Each file, and when it was last written.
type Listing = BTreeMap<PathBuf, Option<SystemTime>>;

/// Each path that was given, and what it held before the run.
pub(super) struct Reports(Vec<(PathBuf, Listing)>);

impl Reports {
    pub fn before_the_run(paths: &[PathBuf]) -> Self {
        let listed = paths.iter().map(|path| (path.clone(), files_in(path, 0)));
        Self(listed.collect())
    }

    /// Each path must have gained one.
    pub fn written_by_the_run(&self) -> Result<Vec<Findings>, String> {
        let patterns = Patterns::default();
        let mut reports = Vec::new();
        for (given, before) in &self.0 {
            let known = reports.len();
            for (path, written) in files_in(given, 0) {
                if before.get(&path) == Some(&written) {
                    continue;
                }
                let file = File::open(&path)
                    .map_err(|error| format!("{} could not be read: {error}", path.display()))?;
                let reading = if path == *given {
                    Some(read_test_reports(file, &patterns))
                } else {
                    read_artifact(file, &patterns)
                };
                reports.extend(reading.map(|reading| reading.findings));
            }
            if reports.len() == known {
                let given = given.display();
                return Err(format!("this run wrote no test report to {given}"));
            }
        }
        Ok(reports)
    }
}

fn files_in(path: &Path, depth: usize) -> Listing {
    match fs::read_dir(path) {
        Ok(entries) if depth < MAX_DEPTH => entries
            .flatten()
            .flat_map(|entry| files_in(&entry.path(), depth + 1))
            .collect(),
        // A folder that is not listed then fails to be read, and is not taken for an empty one.
        _ if path.is_dir() => Listing::from([(path.to_owned(), Some(SystemTime::now()))]),
        _ => match fs::metadata(path) {
            Ok(its) if its.is_file() => Listing::from([(path.to_owned(), its.modified().ok())]),
            _ => Listing::new(),
        },
    }
}
