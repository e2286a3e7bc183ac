//! Azure Pipelines: a check for each job and one for the build, whose timeline leads to the logs.
//!
//! A timeline is a tree of records: stages, phases, jobs and tasks. A retry stays in its build, and
//! moves the earlier try to a timeline of its own.

use std::collections::HashMap;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;
use url::Url;

use super::hosts::{Hosts, Service};
use super::model::{Answer, Files, Source};
use super::reports::{self, Outcome, TestCase};
use super::request::{Request, Sink};
use super::transport::Transport;
use super::{Address, Build, BuildJob, JobResult, ProviderError, ids};

const SERVICE: Service = Service::Azure;
const API_VERSION: &str = "7.1";
/// The name of the stage in a pipeline that has none, and of the one job of a phase.
const UNNAMED: &str = "__default";
const LOST: [&str; 2] = [
    "We stopped hearing from agent",
    "The agent has received a shutdown signal",
];
const TIMED_OUT: [&str; 1] = ["ran longer than the maximum time of"];
const MAX_EARLIER_TIMELINES: usize = 100;
const PAGE_SIZE: usize = 200;
const MAX_PAGES: usize = 10;

#[derive(Clone, Debug)]
struct Run {
    /// As in `ORGANIZATION/PROJECT`.
    project: String,
    number: String,
}

pub(super) fn recognise(url: &Url, _: &Hosts) -> Option<Address> {
    let (host, segments) = (ids::https_host(url)?, ids::segments(url));
    let (organization, project) = match *segments.as_slice() {
        [organization, project, "_build", ..] if host == "dev.azure.com" => (organization, project),
        [project, "_build", ..] | ["DefaultCollection", project, "_build", ..] => {
            (host.strip_suffix(".visualstudio.com")?, project)
        }
        _ => return None,
    };
    let query: HashMap<_, _> = url.query_pairs().collect();
    let number = query.get("buildId")?;
    let job = query.get("jobId").or(query.get("j"));
    let are_ids = ids::is_slug(organization)
        && ids::is_encoded_name(project)
        && ids::is_number(number)
        && job.is_none_or(|job| ids::is_uuid(job));
    let project = format!("{organization}/{project}");
    are_ids.then(|| Address {
        provider: "azure",
        title: "Azure Pipelines",
        tests_a_merge: true,
        retests_on_newest_base: false,
        build: format!("azure/{}/{number}", project.to_ascii_lowercase()),
        job: job.map(|job| job.to_ascii_lowercase()),
        source: Arc::new(Run {
            project,
            number: number.to_string(),
        }),
    })
}

#[derive(Deserialize)]
struct Timeline {
    records: Vec<Record>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Record {
    id: String,
    parent_id: Option<String>,
    #[serde(rename = "type")]
    kind: String,
    name: Option<String>,
    identifier: Option<String>,
    attempt: Option<u64>,
    result: Option<String>,
    finish_time: Option<String>,
    log: Option<Log>,
    issues: Option<Vec<Issue>>,
    previous_attempts: Option<Vec<Attempt>>,
}

#[derive(Deserialize)]
struct Log {
    id: u64,
}

#[derive(Deserialize)]
struct Issue {
    #[serde(rename = "type")]
    kind: Option<String>,
    message: Option<String>,
}

#[derive(Clone, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Attempt {
    attempt: u64,
    timeline_id: String,
    record_id: String,
}

impl Record {
    fn has_failed(&self) -> bool {
        self.result.as_deref() == Some("failed")
    }

    /// With `continueOnError` too, since the log shows that as a failure.
    fn has_failed_in_the_log(&self) -> bool {
        let mut issues = self.issues.iter().flatten();
        let has_an_error = issues.any(|issue| issue.kind.as_deref() == Some("error"));
        self.has_failed() || (has_an_error && self.result.as_deref() == Some("succeededWithIssues"))
    }

    fn says(&self, phrases: &[&str]) -> bool {
        let issues = self.issues.iter().flatten();
        let mut messages = issues.filter_map(|issue| issue.message.as_deref());
        messages.any(|message| phrases.iter().any(|phrase| message.contains(phrase)))
    }
}

impl Timeline {
    fn find(&self, id: Option<&str>) -> Option<&Record> {
        self.records.iter().find(|its| Some(its.id.as_str()) == id)
    }

    fn children<'a>(&'a self, parent: &'a Record) -> impl Iterator<Item = &'a Record> {
        let records = self.records.iter();
        records.filter(|its| its.parent_id.as_ref() == Some(&parent.id))
    }

    /// As in the job's check: the stage, if there is one, and then the job.
    fn name_of(&self, job: &Record) -> String {
        let name = job.name.as_deref().unwrap_or_default();
        let phase = self.find(job.parent_id.as_deref());
        let stage = phase.and_then(|phase| self.find(phase.parent_id.as_deref()));
        match stage.and_then(|stage| stage.name.as_deref()) {
            None | Some(UNNAMED) => name.to_owned(),
            Some(stage) => format!("{stage} {name}"),
        }
    }

    fn result_of(&self, job: &Record) -> JobResult {
        // A script can write any issue into its task's record, so only the job's own are believed.
        let mut tasks = self.children(job);
        let is_lost = job.says(&LOST) && !tasks.any(|task| task.has_failed() && !task.says(&LOST));
        match job.result.as_deref() {
            None => JobResult::Unfinished,
            Some("succeeded") => JobResult::Passed,
            Some("succeededWithIssues" | "skipped") => JobResult::NoResult,
            Some(_) if job.says(&TIMED_OUT) => JobResult::TimedOut,
            Some(_) if is_lost => JobResult::Lost,
            Some("canceled" | "abandoned") => JobResult::Cancelled,
            Some(_) => JobResult::Failed,
        }
    }

    /// A stage or a phase that failed and has no job to show for it, as when an approval is denied.
    fn failed_by_itself(&self, record: &Record) -> bool {
        let explains = |child: &Record| {
            matches!(child.kind.as_str(), "Phase" | "Job")
                && matches!(
                    child.result.as_deref(),
                    Some("failed" | "canceled" | "abandoned")
                )
        };
        matches!(record.kind.as_str(), "Stage" | "Phase")
            && record.has_failed()
            && !self.children(record).any(explains)
    }
}

impl Run {
    fn request(&self, kind: fn(Service, String) -> Request, rest: &str) -> Request {
        let path = format!("{}/_apis/build/builds/{}{rest}", self.project, self.number);
        let request = kind(SERVICE, path).with("api-version", API_VERSION);
        request.within(&self.project)
    }

    async fn read(&self, transport: &Transport) -> Result<Build, ProviderError> {
        let record: Value = transport.json(&self.request(Request::json, "")).await?;
        let request = self.request(Request::json, "/timeline");
        let timeline: Timeline = transport.json(&request).await?;
        let (mut jobs, mut earlier_timelines) = (Vec::new(), HashMap::new());
        for record in &timeline.records {
            if record.kind != "Job" && !timeline.failed_by_itself(record) {
                continue;
            }
            let newest = self.job(&timeline, record);
            let mut tries = self
                .earlier_tries(transport, record, &mut earlier_timelines)
                .await?;
            let mut next = newest.id.clone();
            for (attempt, job) in tries.iter_mut().rev() {
                if job.id == newest.id || job.id == next {
                    job.id = format!("{}-{attempt}", job.id);
                }
                job.name.clone_from(&newest.name);
                job.retried_in = Some(std::mem::replace(&mut next, job.id.clone()));
            }
            jobs.extend(tries.into_iter().map(|(_, job)| job));
            jobs.push(newest);
        }
        let head = record["triggerInfo"]["pr.sourceSha"].as_str();
        Ok(Build {
            commits: ids::commits([head, record["sourceVersion"].as_str()]),
            tested_base: None,
            jobs,
        })
    }

    /// Oldest first, each with its number. `timelines` holds those that were read, or were gone.
    async fn earlier_tries(
        &self,
        transport: &Transport,
        job: &Record,
        timelines: &mut HashMap<String, Option<Timeline>>,
    ) -> Result<Vec<(u64, BuildJob)>, ProviderError> {
        let mut tries: Vec<(u64, BuildJob)> = Vec::new();
        let mut pending = job.previous_attempts.clone().unwrap_or_default();
        while let Some(earlier) = pending.pop() {
            if job.kind != "Job" || tries.iter().any(|(attempt, _)| *attempt == earlier.attempt) {
                continue;
            }
            let id = earlier.timeline_id;
            if !ids::is_uuid(&id) {
                return Err(ProviderError::not_understood(SERVICE.title()));
            }
            if !timelines.contains_key(&id) {
                if timelines.len() >= MAX_EARLIER_TIMELINES {
                    return Err(ProviderError::too_many("retries", MAX_EARLIER_TIMELINES));
                }
                let request = self.request(Request::json, &format!("/timeline/{id}"));
                let timeline = match transport.json(&request).await {
                    Err(ProviderError::Gone) => None,
                    other => Some(other?),
                };
                timelines.insert(id.clone(), timeline);
            }
            // A try whose record is gone must still count against the job.
            let mut found = BuildJob::new(&earlier.record_id, "", JobResult::Failed);
            if let Some(Some(timeline)) = timelines.get(&id)
                && let Some(record) = timeline.find(Some(&earlier.record_id))
            {
                pending.extend(record.previous_attempts.iter().flatten().cloned());
                found = self.job(timeline, record);
            }
            tries.push((earlier.attempt, found));
        }
        tries.sort_by_key(|(attempt, _)| *attempt);
        Ok(tries)
    }

    fn job(&self, timeline: &Timeline, record: &Record) -> BuildJob {
        let (id, name) = (record.id.to_ascii_lowercase(), timeline.name_of(record));
        let mut job = BuildJob::new(&id, &name, timeline.result_of(record));
        job.finished_at = ids::time(record.finish_time.as_deref());
        job.rerun_comment = Some("/azp run");
        let tasks = timeline.children(record);
        job.failed_steps = tasks.filter(|task| task.has_failed_in_the_log()).count();
        if record.kind == "Job" {
            job.files = Some(Arc::new(JobFiles {
                run: self.clone(),
                log: record.log.as_ref().map(|log| log.id),
                identifier: record.identifier.clone().unwrap_or_default(),
                attempt: record.attempt.unwrap_or(1),
            }));
        }
        job
    }
}

impl Source for Run {
    fn build<'a>(&'a self, transport: &'a Transport) -> Answer<'a, Build> {
        Box::pin(self.read(transport))
    }

    /// A job's check is `PIPELINE (JOB)`, and both names may hold brackets of their own.
    fn pipeline(&self, check_name: &str, is_one_job: bool) -> Option<String> {
        let mut pipeline = check_name;
        if is_one_job {
            let mut splits = check_name
                .rmatch_indices(" (")
                .map(|(at, _)| check_name.split_at(at));
            let balanced =
                splits.find(|(_, job)| job.matches('(').count() >= job.matches(')').count());
            pipeline = balanced.map_or(check_name, |(pipeline, _)| pipeline);
        }
        Some(pipeline.to_owned())
    }
}

struct JobFiles {
    run: Run,
    log: Option<u64>,
    /// As in `STAGE.PHASE.JOB`.
    identifier: String,
    attempt: u64,
}

impl JobFiles {
    /// A token may read builds and not tests, so their refusals are kept apart.
    fn tests(&self, rest: &str) -> Request {
        let path = format!("{}/_apis/test/runs", self.run.project);
        let request = Request::json(SERVICE, format!("{path}{rest}"));
        request.with("api-version", API_VERSION).within(path)
    }

    /// The runs of tests are listed for the whole build.
    fn has_published(&self, run: &Value) -> bool {
        let place = &run["pipelineReference"];
        let [stage, phase, job] = ["stage", "phase", "job"].map(|level| {
            let name = &place[format!("{level}Reference")][format!("{level}Name")];
            name.as_str().unwrap_or_default()
        });
        let is_named = |part: &&str| !part.is_empty() && *part != UNNAMED;
        let ours = self.identifier.split('.').filter(is_named);
        let theirs = [stage, phase, job].into_iter();
        let is_this_job = ours.eq(theirs.flat_map(|name| name.split('.')).filter(is_named));
        is_this_job && place["jobReference"]["attempt"] == self.attempt
    }

    async fn failed_tests(&self, transport: &Transport) -> Result<Vec<TestCase>, ProviderError> {
        let build = format!("vstfs:///Build/Build/{}", self.run.number);
        let request = self.tests("").with("buildUri", build);
        let mut runs = all_values(transport, request.with("includeRunDetails", true)).await?;
        let may_be_any_jobs = |run: &Value| {
            !run["pipelineReference"]["jobReference"].is_object()
                && run["unanalyzedTests"].as_u64() > Some(0)
        };
        if runs.iter().any(may_be_any_jobs) {
            let why = "a run of failed tests does not say which job published it";
            return Err(ProviderError::Failed(why.to_owned()));
        }
        runs.retain(|run| self.has_published(run));
        reports::check_count(runs.len())?;
        let mut cases = Vec::new();
        for run in runs {
            let id = run["id"].as_u64();
            let id = id.ok_or_else(|| ProviderError::not_understood(SERVICE.title()))?;
            let request = self.tests(&format!("/{id}/results"));
            let failed = all_values(transport, request.with("outcomes", "Failed")).await?;
            cases.extend(failed.iter().map(failed_test));
        }
        Ok(cases)
    }
}

async fn all_values(transport: &Transport, request: Request) -> Result<Vec<Value>, ProviderError> {
    let mut values = Vec::new();
    for _ in 0..MAX_PAGES {
        let request = request.clone().with("$top", PAGE_SIZE);
        let page: Value = transport.json(&request.with("$skip", values.len())).await?;
        let listed = page["value"].as_array();
        let listed = listed.ok_or_else(|| ProviderError::not_understood(SERVICE.title()))?;
        values.extend_from_slice(listed);
        if listed.len() < PAGE_SIZE {
            return Ok(values);
        }
    }
    Err(ProviderError::too_many(
        "test results",
        MAX_PAGES * PAGE_SIZE,
    ))
}

fn failed_test(result: &Value) -> TestCase {
    let text = |field: &str| result[field].as_str().map(str::to_owned);
    TestCase {
        class: text("automatedTestStorage"),
        name: text("automatedTestName").or_else(|| text("testCaseTitle")),
        file: None,
        outcome: Outcome::Failed {
            message: text("errorMessage"),
            trace: text("stackTrace"),
        },
    }
}

impl Files for JobFiles {
    fn log<'a>(
        &'a self,
        transport: &'a Transport,
        max_megabytes: u64,
        sink: &'a mut dyn Sink,
    ) -> Answer<'a, ()> {
        Box::pin(async move {
            let id = self.log.ok_or(ProviderError::Gone)?;
            let request = self.run.request(Request::text, &format!("/logs/{id}"));
            transport.download(&[request], max_megabytes, sink).await
        })
    }

    fn test_reports<'a>(&'a self, transport: &'a Transport) -> Answer<'a, Vec<Vec<u8>>> {
        Box::pin(async move {
            if !transport.has_token(SERVICE) {
                return Err(ProviderError::needs_a_token(SERVICE));
            }
            reports::as_junit(&self.failed_tests(transport).await?)
        })
    }
}
