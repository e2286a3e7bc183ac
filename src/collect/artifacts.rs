//! With `--deep`: the JUnit reports that failed jobs uploaded.
//!
//! An artifact names neither its job nor its attempt, so only its time and its name can tie it to one.

use std::collections::{BTreeMap, BTreeSet};

use futures::future::join_all;
use jiff::SignedDuration;

use super::Collector;
use super::logs::JobKey;
use crate::extract::{Findings, MAX_ZIP_MB, read_artifact};
use crate::github::GitHubError;
use crate::github::actions::Artifact;
use crate::report::Gap;
use crate::snapshot::{Job, Log, Run};

/// Reports are uploaded in a job's last steps.
const NEAR_THE_END: SignedDuration = SignedDuration::from_secs(120);
const AT_THE_END: SignedDuration = SignedDuration::from_secs(15);
const CLOCK_SKEW: SignedDuration = SignedDuration::from_secs(5);
const MAX_ARTIFACTS_A_JOB: usize = 4;
const REPORT_WORDS: [&str; 7] = [
    "junit", "test", "report", "result", "surefire", "xunit", "xml",
];
/// What else goes by those words, and is large.
const OTHER_WORDS: [&str; 5] = ["coverage", "screenshot", "video", "trace", "binar"];

/// What an artifact holds: the findings of its reports if it has any, and what was wrong with them.
type Contents = (Option<Findings>, Vec<String>);

impl Collector<'_> {
    /// For the pull request's own jobs always, and for others only where the log names no test, as each costs requests.
    pub(super) async fn add_test_reports(&mut self, jobs: &BTreeSet<JobKey>) {
        let mut wanted: BTreeMap<&str, (&Run, Vec<&Job>)> = BTreeMap::new();
        for run in self.snapshot.runs.iter().filter(|_| self.request.deep) {
            let could_add = |job: &&Job| {
                run.origin.is_judged() || job.findings().is_some_and(Findings::is_vague)
            };
            for job in run
                .failed_tries()
                .filter(|job| jobs.contains(&JobKey::of(run, job)))
                .filter(could_add)
            {
                wanted
                    .entry(&run.key)
                    .or_insert((run, Vec::new()))
                    .1
                    .push(job);
            }
        }
        let fetched = join_all(
            wanted
                .into_values()
                .map(|(run, jobs)| self.fetch_test_reports(run, jobs)),
        )
        .await;
        for (reports, gaps) in fetched {
            self.snapshot.gaps.extend(gaps);
            reports
                .into_iter()
                .for_each(|(key, report)| self.add_test_report(&key, report));
        }
    }

    async fn fetch_test_reports(
        &self,
        run: &Run,
        jobs: Vec<&Job>,
    ) -> (Vec<(JobKey, Findings)>, Vec<Gap>) {
        let Some(workflow) = run.workflow() else {
            return Default::default();
        };
        let gap = |what: String, why: String| {
            Gap::new(
                if run.origin.is_judged() {
                    what
                } else {
                    "some JUnit reports of other runs".to_owned()
                },
                why,
            )
        };
        let artifacts = match self.github.artifacts(&self.repo, workflow.run_id).await {
            Ok(listed) => listed.items,
            Err(error) => {
                return (
                    Vec::new(),
                    vec![gap(
                        format!("the artifacts of {}", workflow.name),
                        error.needing("actions: read"),
                    )],
                );
            }
        };
        let of_job = |job: &'_ Job| {
            let uploaded = artifacts.iter().filter(|artifact| {
                uploader(run.failed_tries(), artifact).is_some_and(|its| its.id == job.id)
            });
            uploaded
                .take(MAX_ARTIFACTS_A_JOB)
                .map(|artifact| (JobKey::of(run, job), artifact))
                .collect::<Vec<_>>()
        };
        let owned: Vec<(JobKey, &Artifact)> = jobs.into_iter().flat_map(of_job).collect();
        let contents = join_all(
            owned
                .iter()
                .map(|(_, artifact)| self.read_artifact(artifact)),
        )
        .await;
        let (mut reports, mut gaps) = (Vec::new(), Vec::new());
        for ((key, artifact), contents) in owned.into_iter().zip(contents) {
            let (findings, warnings) =
                contents.unwrap_or_else(|error| (None, vec![error.needing("actions: read")]));
            gaps.extend(warnings.into_iter().map(|why| {
                gap(
                    format!("the JUnit reports in the artifact {}", artifact.name),
                    why,
                )
            }));
            reports.extend(findings.map(|findings| (key, findings)));
        }
        (reports, gaps)
    }

    async fn read_artifact(&self, artifact: &Artifact) -> Result<Contents, GitHubError> {
        let cache_key = self.findings_key("artifact", artifact.id);
        if let Some(contents) = self.github.cache().get(&cache_key) {
            return Ok(contents);
        }
        let _turn = self.zips_in_memory.acquire().await;
        let zip = self
            .github
            .artifact(&self.repo, artifact, MAX_ZIP_MB)
            .await?;
        let contents = match read_artifact(&zip, &self.patterns) {
            Ok(report) => report.map_or_else(Default::default, |report| {
                (Some(report.findings), report.warnings)
            }),
            Err(error) => (None, vec![error.to_string()]),
        };
        self.github.cache().put(&cache_key, &contents);
        Ok(contents)
    }

    fn add_test_report(&mut self, key: &JobKey, report: Findings) {
        let Some(job) = self.job_mut(key) else { return };
        match &mut job.log {
            Log::Read(findings) => findings.add_test_report(report),
            // The report names the tests, but only the log could say that nothing else failed.
            Log::Unreadable(why) if !report.tests.is_empty() => {
                let gap = Gap::new(format!("log of {}", job.name), &why);
                let unaccounted = Some(format!(
                    "its log could not be read ({why}), so more may have failed than its JUnit report names"
                ));
                job.log = Log::Read(Box::new(Findings {
                    unaccounted,
                    ..report
                }));
                self.snapshot.gaps.push(gap);
            }
            _ => {}
        }
    }
}

fn words(name: &str) -> BTreeSet<String> {
    name.split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
        .collect()
}

fn shared_words(artifact: &Artifact, job: &Job) -> usize {
    words(&artifact.name)
        .intersection(&words(&job.name))
        .count()
}

fn is_named_with(artifact: &Artifact, words: &[&str]) -> bool {
    words
        .iter()
        .any(|word| artifact.name.to_lowercase().contains(word))
}

pub(super) fn is_named_like_reports(artifact: &Artifact) -> bool {
    is_named_with(artifact, &["junit"])
        || (is_named_with(artifact, &REPORT_WORDS) && !is_named_with(artifact, &OTHER_WORDS))
}

/// The one of `jobs` that uploaded it, where only one can have and it may hold reports. Another job's flake must never
/// explain this one's failure.
pub(super) fn uploader<'a>(
    jobs: impl Iterator<Item = &'a Job>,
    artifact: &Artifact,
) -> Option<&'a Job> {
    let may_hold_reports = |job: &&Job| {
        is_named_like_reports(artifact)
            || (shared_words(artifact, job) > 0 && !is_named_with(artifact, &OTHER_WORDS))
    };
    let created = artifact.created_at?;
    let likelihood = |job: &'a Job| {
        let before_the_end = job.completed_at?.duration_since(created);
        let was_running = job.started_at? <= created && before_the_end >= -CLOCK_SKEW;
        let rank = (
            shared_words(artifact, job),
            before_the_end <= NEAR_THE_END,
            before_the_end <= AT_THE_END,
        );
        (was_running && rank > (0, false, false)).then_some((rank, job))
    };
    let mut likely: Vec<_> = jobs.filter_map(likelihood).collect();
    likely.sort_by_key(|(rank, _)| std::cmp::Reverse(*rank));
    match likely.as_slice() {
        [(best, _), (second, _), ..] if best == second => None,
        ranked => ranked.first().map(|(_, job)| *job).filter(may_hold_reports),
    }
}
