//! With `--deep`: the test reports that failed jobs uploaded, into a snapshot.
//!
//! An artifact could name a failure that the log does not. So a job of the subject is unaccounted
//! wherever one of its artifacts was not read.

use std::collections::{BTreeMap, BTreeSet};

use futures::future::join_all;

use super::JobReader;
use super::uploads::{is_named_like_reports, possible_uploaders};
use crate::collect::gap;
use crate::extract::{Findings, TestReport};
use crate::github::GitHubError;
use crate::github::actions::Artifact;
use crate::report::Gap;
use crate::snapshot::{Job, JobKey, Log, Run, Snapshot};

const MAX_ARTIFACTS_A_JUDGED_JOB: usize = 20;
const MAX_ARTIFACTS_ANOTHER_JOB: usize = 4;

/// What the artifacts of one run gave.
#[derive(Default)]
struct RunReports {
    is_judged: bool,
    reports: BTreeMap<JobKey, Vec<Findings>>,
    gaps: Vec<Gap>,
}

/// An artifact to read.
struct Upload<'a> {
    artifact: &'a Artifact,
    /// The failed jobs that may have uploaded it.
    uploaders: Vec<&'a Job>,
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
        let Some(pipeline) = run.workflow_run() else {
            return found;
        };
        let listed = match self.github.artifacts(&self.repo, pipeline.id.0).await {
            Ok(listed) => listed,
            Err(error) => {
                let what = format!("the artifacts of {}", pipeline.name);
                let unlisted = gap(what, &error, "actions: read");
                let why = format!("its artifacts could not be listed ({})", unlisted.why);
                found.add_doubt(&jobs, &why);
                found.gaps.push(unlisted);
                return found;
            }
        };
        if listed.is_truncated {
            found.add_doubt(&jobs, "its run has more artifacts than can be listed");
        }
        let uploads = found.choose_uploads(&jobs, run, &listed.items);
        let requests = uploads.iter().map(|its| self.cached_reports(its.artifact));
        for (upload, report) in uploads.iter().zip(join_all(requests).await) {
            found.add_upload(upload, report, &jobs);
        }
        found
    }

    async fn cached_reports(&self, artifact: &Artifact) -> TestReport {
        let (cache, key) = (self.github.cache(), self.cache_key("artifact", artifact.id));
        if let Some(report) = cache.get(&key) {
            return report;
        }
        let read = async {
            let mut report = self.read_reports(artifact).await?;
            report.skipped = Vec::new();
            cache.put(&key, &report);
            Ok(report)
        };
        match self.github.once(&key, Box::pin(read)).await {
            Ok(report) => report,
            Err(error) => {
                let mut report = TestReport::default();
                // An artifact that only shares a word with its job, and is huge or was kept only
                // for a short time, is a build.
                let is_a_build = !is_named_like_reports(artifact)
                    && matches!(error, GitHubError::Expired | GitHubError::TooLarge(_));
                let why = error.needing("actions: read");
                report.findings.unaccounted = (!is_a_build).then(|| why.clone());
                report.warnings.push(why);
                report
            }
        }
    }
}

impl RunReports {
    /// The artifacts that `jobs` may have uploaded, up to the limit for each.
    fn choose_uploads<'a>(
        &mut self,
        jobs: &[&Job],
        run: &'a Run,
        artifacts: &'a [Artifact],
    ) -> Vec<Upload<'a>> {
        let limit = if self.is_judged {
            MAX_ARTIFACTS_A_JUDGED_JOB
        } else {
            MAX_ARTIFACTS_ANOTHER_JOB
        };
        let failed: Vec<&Job> = run.failed_tries().collect();
        let mut uploads: Vec<Upload> = Vec::new();
        for artifact in artifacts {
            let uploaders = possible_uploaders(&failed, artifact);
            // One of unsure origin can only block, which matters for the subject alone.
            if self.is_judged || uploaders.len() == 1 {
                uploads.push(Upload {
                    artifact,
                    uploaders,
                });
            }
        }
        let mut chosen = BTreeSet::new();
        for &job in jobs {
            let mut its_own = uploads.iter().filter(|upload| upload.may_be_of(job));
            chosen.extend(its_own.by_ref().take(limit).map(|its| its.artifact.id));
            if its_own.next().is_some() {
                self.add_doubt(&[job], &format!("only {limit} of its artifacts were read"));
            }
        }
        uploads.retain(|upload| chosen.contains(&upload.artifact.id));
        uploads
    }

    fn add_upload(&mut self, upload: &Upload, report: TestReport, wanted: &[&Job]) {
        let name = &upload.artifact.name;
        let what = format!("the test reports in the artifact {name}");
        let warnings = report.warnings.iter();
        self.gaps.extend(warnings.map(|why| Gap::new(&what, why)));
        let mut findings = report.findings;
        if let Some(why) = &mut findings.unaccounted {
            *why = format!("the artifact {name} could not be read whole ({why})");
        }
        let mut jobs = wanted.to_vec();
        jobs.retain(|job| upload.may_be_of(job));
        if let [job] = upload.uploaders.as_slice() {
            let reports = self.reports.entry(job.key.clone()).or_default();
            reports.push(findings);
        } else if let Some(why) = &findings.unaccounted {
            self.add_doubt(&jobs, why);
        } else if !upload.is_explained_by_a_log(&findings) {
            let why = format!("the artifact {name} may be its own, and names other failures");
            self.add_doubt(&jobs, &why);
        }
    }

    /// Says why more may have failed in these jobs than was read.
    fn add_doubt(&mut self, jobs: &[&Job], why: &str) {
        if !self.is_judged {
            return;
        }
        for job in jobs {
            let reports = self.reports.entry(job.key.clone()).or_default();
            reports.push(Findings {
                unaccounted: Some(why.to_owned()),
                ..Findings::default()
            });
        }
    }

    fn add_to(self, snapshot: &mut Snapshot) {
        for gap in self.gaps {
            if self.is_judged {
                snapshot.subject.gaps.push(gap);
            } else {
                let gap = Gap::new("some test reports of other runs", gap.why);
                snapshot.history.gaps.push(gap);
            }
        }
        for (key, reports) in self.reports {
            let gap = snapshot
                .job_mut(&key)
                .and_then(|job| add_reports(job, reports));
            snapshot.subject.gaps.extend(gap);
        }
    }
}

impl Upload<'_> {
    fn may_be_of(&self, job: &Job) -> bool {
        self.uploaders.iter().any(|its| its.is(job))
    }

    /// Whether the log of a job that may have uploaded it names all the failures in `report`.
    fn is_explained_by_a_log(&self, report: &Findings) -> bool {
        let mut logs = self.uploaders.iter().filter_map(|job| job.findings());
        report.tests.is_empty() || logs.any(|log| log.names_all_tests_of(report))
    }
}

/// Gives the gap that is left where the reports take the place of a log.
fn add_reports(job: &mut Job, reports: Vec<Findings>) -> Option<Gap> {
    let why = match &mut job.log {
        Log::Read(findings) => {
            findings.add_test_reports(reports);
            return None;
        }
        Log::Unreadable(why) if reports.iter().any(|its| !its.tests.is_empty()) => why.clone(),
        // A lost runner leaves no log, and would be cleared.
        Log::Missing if reports.iter().any(Findings::shows_a_failure) => {
            "GitHub has none".to_owned()
        }
        _ => return None,
    };
    let mut findings = Findings::without_a_log(&why);
    findings.add_test_reports(reports);
    job.log = Log::Read(Box::new(findings));
    Some(Gap::new(format!("log of {}", job.name), why))
}
