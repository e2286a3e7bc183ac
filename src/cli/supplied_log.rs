//! `--log CHECK=FILE`: a log or a JUnit report that GitHub does not have.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::{CliError, CliResult, files};
use crate::extract::{FileReading, Findings};
use crate::report::Gap;
use crate::snapshot::{Log, Snapshot};
use crate::verdict::failing_jobs;

#[derive(Debug, Clone)]
pub(super) struct SuppliedLog {
    check: String,
    path: PathBuf,
}

/// A check's name may hold `=`, and so may a path: the split is where an existing file starts.
pub(super) fn parse(text: &str) -> Result<SuppliedLog, String> {
    let splits = text.match_indices('=').map(|(at, _)| SuppliedLog {
        check: text[..at].to_owned(),
        path: text[at + 1..].into(),
    });
    let mut splits = splits.filter(|log| !log.check.is_empty()).peekable();
    splits.peek().ok_or("give it as CHECK=FILE")?;
    splits
        .find(|log| log.path.exists() || log.path.as_os_str() == "-")
        .ok_or_else(|| "the file does not exist".to_owned())
}

/// Gives each named check the findings of its files.
pub(super) fn apply(supplied: &[SuppliedLog], snapshot: &mut Snapshot) -> CliResult<()> {
    let patterns = snapshot.config.patterns()?;
    let mut by_check: BTreeMap<&str, Vec<FileReading>> = BTreeMap::new();
    for log in supplied {
        let reading = files::read_log_or_report(&log.path, &patterns)?;
        snapshot.gaps.extend(
            reading
                .warnings
                .iter()
                .map(|why| Gap::new(format!("all of {}", log.path.display()), why)),
        );
        by_check.entry(&log.check).or_default().push(reading);
    }
    let failing: Vec<(String, String, String)> = failing_jobs(snapshot)
        .into_iter()
        .map(|(run, job)| (run.key.clone(), job.node_id.clone(), job.name.clone()))
        .collect();
    for (check, readings) in by_check {
        let findings = Findings::of_files(readings);
        let named: Vec<_> = failing.iter().filter(|(.., name)| name == check).collect();
        // A bot passes its log whether or not the check failed, so only a likely misspelling is refused.
        if named.is_empty() && !failing.is_empty() {
            let names: Vec<&str> = failing
                .iter()
                .map(|(.., name)| name.as_str())
                .take(20)
                .collect();
            return Err(CliError::new(format!(
                "--log names \"{check}\", which is not a failing check. These are: {}.",
                names.join(", ")
            )));
        }
        for (run, node_id, _) in named {
            if let Some(job) = snapshot
                .run_mut(run)
                .and_then(|run| run.jobs.iter_mut().find(|job| job.node_id == *node_id))
            {
                job.log = Log::Read(Box::new(findings.clone()));
            }
        }
    }
    Ok(())
}
