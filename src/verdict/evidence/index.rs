//! Where each failure was seen, across all the logs that were read.

use std::collections::HashMap;

use crate::extract::Fingerprint;
use crate::snapshot::{Job, Run, Snapshot};

#[derive(Debug, Clone, Copy)]
pub(in crate::verdict) struct Sighting<'a> {
    pub run: &'a Run,
    pub job: &'a Job,
    /// The test passed on the runner's own retry.
    pub was_retried: bool,
}

#[derive(Default)]
pub(in crate::verdict) struct Index<'a> {
    by_fingerprint: HashMap<&'a Fingerprint, Vec<Sighting<'a>>>,
    by_test: HashMap<String, Vec<Sighting<'a>>>,
}

impl<'a> Index<'a> {
    pub fn of(snapshot: &'a Snapshot) -> Self {
        let mut index = Self::default();
        for (run, job) in snapshot
            .runs
            .iter()
            .flat_map(|run| run.jobs.iter().map(move |job| (run, job)))
        {
            let Some(findings) = job.findings() else {
                continue;
            };
            let failed = Sighting {
                run,
                job,
                was_retried: false,
            };
            for test in &findings.tests {
                index.by_test.entry(test.id()).or_default().push(failed);
            }
            let of_tests = findings
                .tests
                .iter()
                .map(|test| (&test.fingerprint, failed));
            let of_retries = findings.retried.iter().map(|test| {
                (
                    &test.fingerprint,
                    Sighting {
                        was_retried: true,
                        ..failed
                    },
                )
            });
            let of_problems = findings
                .problems
                .iter()
                .map(|problem| (&problem.fingerprint, failed));
            for (fingerprint, sighting) in of_tests.chain(of_retries).chain(of_problems) {
                if let Some(fingerprint) = fingerprint {
                    index
                        .by_fingerprint
                        .entry(fingerprint)
                        .or_default()
                        .push(sighting);
                }
            }
        }
        index
    }

    /// Oldest run first, and once for each time that a log holds it.
    pub fn sightings(&self, fingerprint: Option<&Fingerprint>) -> &[Sighting<'a>] {
        fingerprint
            .and_then(|fingerprint| self.by_fingerprint.get(fingerprint))
            .map_or(&[], Vec::as_slice)
    }

    /// The final failures of one test, whatever their error.
    pub fn failures_of_test(&self, id: &str) -> &[Sighting<'a>] {
        self.by_test.get(id).map_or(&[], Vec::as_slice)
    }

    /// How many times `job` finally failed in this way.
    pub fn times_in(&self, job: &Job, fingerprint: Option<&Fingerprint>) -> usize {
        self.sightings(fingerprint)
            .iter()
            .filter(|seen| std::ptr::eq(seen.job, job) && !seen.was_retried)
            .count()
    }
}
