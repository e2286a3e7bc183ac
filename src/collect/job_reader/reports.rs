//! With `--deep`: the JUnit reports that failed jobs uploaded, into a snapshot.

use std::collections::BTreeSet;

use futures::future::join_all;

use super::JobReader;
use super::uploads::uploader;
use crate::collect::gap;
use crate::extract::{Findings, TestReport};
use crate::github::actions::Artifact;
use crate::report::Gap;
use crate::snapshot::{Job, JobKey, Log, Run, Snapshot};

const MAX_ARTIFACTS_A_JOB: usize = 4;

/// What the artifacts of one run gave.
#[derive(Default)]
struct RunReports {
    is_judged: bool,
    reports: Vec<(JobKey, Findings)>,
    gaps: Vec<Gap>,
}

impl JobReader {
    /// For the subject's own jobs always. For others only where the log names no test, since each
    /// costs requests.
    pub async fn add_test_reports(&self, snapshot: &mut Snapshot, jobs: &BTreeSet<JobKey>) {
        if !snapshot.history.deep {
            return;
        }
        let mut requests = Vec::new();
        for run in snapshot.runs() {
            let is_judged = snapshot.origin_of(run).is_judged();
            let wanted: Vec<&Job> = run
                .failed_tries()
                .filter(|job| jobs.contains(&job.key))
                .filter(|job| is_judged || job.findings().is_some_and(Findings::is_vague))
                .collect();
            if !wanted.is_empty() {
                requests.push(self.reports_of(run, wanted, is_judged));
            }
        }
        for fetched in join_all(requests).await {
            fetched.add_to(snapshot);
        }
    }

    async fn reports_of(&self, run: &Run, jobs: Vec<&Job>, is_judged: bool) -> RunReports {
        let mut found = RunReports {
            is_judged,
            ..RunReports::default()
        };
        let Some(pipeline) = run.pipeline_run() else {
            return found;
        };
        let artifacts = match self.github.artifacts(&self.repo, pipeline.id.0).await {
            Ok(listed) => listed.items,
            Err(error) => {
                let what = format!("the artifacts of {}", pipeline.name);
                found.gaps.push(gap(what, &error, "actions: read"));
                return found;
            }
        };
        let uploads = uploads_of(&jobs, run, &artifacts);
        let mut requests = Vec::new();
        for (_, artifact) in &uploads {
            requests.push(self.cached_reports(artifact));
        }
        for ((job, artifact), report) in uploads.iter().zip(join_all(requests).await) {
            let what = format!("the JUnit reports in the artifact {}", artifact.name);
            let warnings = report.warnings.iter();
            found.gaps.extend(warnings.map(|why| Gap::new(&what, why)));
            found.reports.push((job.key.clone(), report.findings));
        }
        found
    }

    async fn cached_reports(&self, artifact: &Artifact) -> TestReport {
        let (cache, key) = (self.github.cache(), self.cache_key("artifact", artifact.id));
        if let Some(report) = cache.get(&key) {
            return report;
        }
        let mut report = TestReport::default();
        match self.read_reports(artifact).await {
            Ok(read) => {
                (report.findings, report.warnings) = (read.findings, read.warnings);
                cache.put(&key, &report);
            }
            Err(error) => report.warnings.push(error.needing("actions: read")),
        }
        report
    }
}

/// The artifacts that each of `jobs` uploaded.
fn uploads_of<'a>(
    jobs: &[&'a Job],
    run: &Run,
    artifacts: &'a [Artifact],
) -> Vec<(&'a Job, &'a Artifact)> {
    let failed: Vec<&Job> = run.failed_tries().collect();
    let mut uploads = Vec::new();
    for &job in jobs {
        let its_own = artifacts
            .iter()
            .filter(|artifact| uploader(&failed, artifact).is_some_and(|its| its.is(job)));
        uploads.extend(its_own.take(MAX_ARTIFACTS_A_JOB).map(|its| (job, its)));
    }
    uploads
}

impl RunReports {
    fn add_to(self, snapshot: &mut Snapshot) {
        for gap in self.gaps {
            if self.is_judged {
                snapshot.subject.gaps.push(gap);
            } else {
                let gap = Gap::new("some JUnit reports of other runs", gap.why);
                snapshot.history.gaps.push(gap);
            }
        }
        for (key, report) in self.reports {
            let gap = snapshot
                .job_mut(&key)
                .and_then(|job| add_report(job, report));
            snapshot.subject.gaps.extend(gap);
        }
    }
}

/// Gives the gap that is left where the report takes the place of an unreadable log.
fn add_report(job: &mut Job, mut report: Findings) -> Option<Gap> {
    match &mut job.log {
        Log::Read(findings) => {
            findings.add_test_report(report);
            None
        }
        // The report names the tests, but only the log could say that nothing else failed.
        Log::Unreadable(why) if !report.tests.is_empty() => {
            let gap = Gap::new(format!("log of {}", job.name), &why);
            report.unaccounted = Some(format!(
                "its log could not be read ({why}), so more may have failed than its JUnit report \
                 names"
            ));
            job.log = Log::Read(Box::new(report));
            Some(gap)
        }
        _ => None,
    }
}
