//! `--log CHECK=FILE`: logs and JUnit reports that GitHub does not have.

use std::collections::BTreeMap;

use crate::extract::{FileReading, Findings};
use crate::report::Gap;
use crate::snapshot::{JobKey, Log, Snapshot};
use crate::verdict::failing_jobs;

const MAX_NAMES_SHOWN: usize = 20;

pub(crate) struct SuppliedFile {
    pub check: String,
    pub path: String,
    pub reading: FileReading,
}

#[derive(Debug, thiserror::Error)]
#[error(
    "--log names \"{check}\", which is not a failing check. These are: {}.",
    failing.join(", ")
)]
pub(crate) struct NotAFailingCheck {
    check: String,
    failing: Vec<String>,
}

/// Gives each named check the findings of its files.
pub(crate) fn add_supplied_files(
    snapshot: &mut Snapshot,
    files: Vec<SuppliedFile>,
) -> Result<(), NotAFailingCheck> {
    let mut by_check: BTreeMap<String, Vec<FileReading>> = BTreeMap::new();
    for file in files {
        for why in &file.reading.warnings {
            let gap = Gap::new(format!("all of {}", file.path), why);
            snapshot.subject.gaps.push(gap);
        }
        by_check.entry(file.check).or_default().push(file.reading);
    }
    for (check, readings) in by_check {
        let findings = Findings::of_files(readings);
        for key in failing_jobs_named(snapshot, check)? {
            if let Some(job) = snapshot.job_mut(&key) {
                job.log = Log::Read(Box::new(findings.clone()));
            }
        }
    }
    Ok(())
}

fn failing_jobs_named(snapshot: &Snapshot, check: String) -> Result<Vec<JobKey>, NotAFailingCheck> {
    let failing = failing_jobs(snapshot);
    let named = failing.iter().filter(|(_, job)| job.name == check);
    let keys: Vec<JobKey> = named.map(|(_, job)| job.key.clone()).collect();
    // A bot passes its log whether or not the check failed, so only a likely misspelling is refused.
    if keys.is_empty() && !failing.is_empty() {
        let names = failing.iter().map(|(_, job)| job.name.clone());
        return Err(NotAFailingCheck {
            check,
            failing: names.take(MAX_NAMES_SHOWN).collect(),
        });
    }
    Ok(keys)
}
