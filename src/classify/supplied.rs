//! `--log CHECK=FILE`: logs and test reports that GitHub does not have. They add to a
//! job's own log, and stand in for it only where it could not be read.

use std::collections::BTreeMap;

use crate::extract::{FileReading, Findings};
use crate::report::Gap;
use crate::snapshot::{Job, JobKey, Log, Run, Snapshot};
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

/// Adds the findings of its files to each named check.
pub(crate) fn add_supplied_files(
    snapshot: &mut Snapshot,
    files: Vec<SuppliedFile>,
) -> Result<(), NotAFailingCheck> {
    let mut by_job: BTreeMap<JobKey, Vec<&FileReading>> = BTreeMap::new();
    for file in &files {
        for why in &file.reading.warnings {
            let gap = Gap::new(format!("all of {}", file.path), why);
            snapshot.subject.gaps.push(gap);
        }
        for key in failing_jobs_named(snapshot, &file.check)? {
            by_job.entry(key).or_default().push(&file.reading);
        }
    }
    let mut joined = Vec::new();
    for (run, job) in failing_jobs(snapshot) {
        if let Some(readings) = by_job.get(&job.key) {
            let findings = Findings::of_files(own_log(run, job, readings), readings);
            joined.push((job.key.clone(), findings));
        }
    }
    for (key, findings) in joined {
        if let Some(job) = snapshot.job_mut(&key) {
            job.log = Log::Read(Box::new(findings));
        }
    }
    Ok(())
}

/// What the supplied files are added to. `None` where they are all that there is to read.
fn own_log(run: &Run, job: &Job, supplied: &[&FileReading]) -> Option<Findings> {
    let has_a_stand_in = supplied
        .iter()
        .any(|file| !file.is_test_report && file.findings.shows_a_failure());
    let why = match &job.log {
        Log::Read(findings) => return Some(Findings::clone(findings)),
        _ if has_a_stand_in || !run.is_of_a_pipeline() => return None,
        Log::Unreadable(why) => why,
        Log::Missing => "GitHub has none",
        Log::NotFetched => "it was not fetched",
    };
    Some(Findings::without_a_log(why))
}

/// Whether `check` is the job's name, alone or as it is printed: "Workflow / job".
fn is_named(run: &Run, job: &Job, check: &str) -> bool {
    let pipeline = run.workflow_run();
    check == job.name || pipeline.is_some_and(|its| check == format!("{} / {}", its.name, job.name))
}

fn failing_jobs_named(snapshot: &Snapshot, check: &str) -> Result<Vec<JobKey>, NotAFailingCheck> {
    let failing = failing_jobs(snapshot);
    let named = failing
        .iter()
        .filter(|(run, job)| is_named(run, job, check));
    let keys: Vec<JobKey> = named.map(|(_, job)| job.key.clone()).collect();
    // A bot passes its log whether or not the check failed, so only a likely misspelling is refused.
    if keys.is_empty() && !failing.is_empty() {
        let names = failing.iter().map(|(_, job)| job.name.clone());
        return Err(NotAFailingCheck {
            check: check.to_owned(),
            failing: names.take(MAX_NAMES_SHOWN).collect(),
        });
    }
    Ok(keys)
}
