//! Where each failure was seen, across all the logs that were read.

use std::collections::HashMap;

use crate::extract::{Fingerprint, TestFailure};
use crate::snapshot::{Job, Run, Snapshot};

/// A failure in one job's log.
#[derive(Debug, Clone, Copy)]
pub(in crate::verdict) struct Sighting<'a> {
    pub run: &'a Run,
    pub job: &'a Job,
    /// The test then passed on the runner's own retry.
    pub passed_on_retry: bool,
}

#[derive(Default)]
pub(in crate::verdict) struct Sightings<'a> {
    by_fingerprint: HashMap<&'a Fingerprint, Vec<Sighting<'a>>>,
    by_test: HashMap<String, Vec<Sighting<'a>>>,
}

impl<'a> Sightings<'a> {
    pub fn in_snapshot(snapshot: &'a Snapshot) -> Self {
        let mut all = Self::default();
        for (run, job) in snapshot.jobs() {
            let Some(findings) = job.findings() else {
                continue;
            };
            let failed = Sighting {
                run,
                job,
                passed_on_retry: false,
            };
            let retried = Sighting {
                passed_on_retry: true,
                ..failed
            };
            for test in &findings.tests {
                all.by_test.entry(test.id()).or_default().push(failed);
                all.add(test.fingerprint.as_ref(), failed);
            }
            for test in &findings.retried {
                all.add(test.fingerprint.as_ref(), retried);
            }
            for problem in &findings.problems {
                all.add(problem.fingerprint.as_ref(), failed);
            }
        }
        all
    }

    fn add(&mut self, fingerprint: Option<&'a Fingerprint>, sighting: Sighting<'a>) {
        if let Some(fingerprint) = fingerprint {
            let sightings = self.by_fingerprint.entry(fingerprint).or_default();
            sightings.push(sighting);
        }
    }

    /// Oldest run first, and once for each time that a log holds it.
    pub fn of(&self, fingerprint: Option<&Fingerprint>) -> &[Sighting<'a>] {
        fingerprint
            .and_then(|fingerprint| self.by_fingerprint.get(fingerprint))
            .map_or(&[], Vec::as_slice)
    }

    /// The final failures of one test, whatever their error.
    pub fn of_test(&self, test: Option<&TestFailure>) -> &[Sighting<'a>] {
        test.and_then(|test| self.by_test.get(&test.id()))
            .map_or(&[], Vec::as_slice)
    }

    /// How many times `job` finally failed in this way.
    pub fn times_in(&self, job: &Job, fingerprint: Option<&Fingerprint>) -> usize {
        self.of(fingerprint)
            .iter()
            .filter(|seen| seen.job.is(job) && !seen.passed_on_retry)
            .count()
    }
}
