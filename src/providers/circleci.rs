//! CircleCI: a status for each job, and perhaps a check for each workflow. A rerun has new numbers.
//!
//! A job's output comes in *actions*: one for each step on each parallel machine.

use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::future::try_join_all;
use serde::Deserialize;
use serde_json::Value;
use url::Url;

use super::hosts::{Hosts, Service};
use super::model::{Answer, Files, Source};
use super::reports::{self, Outcome, TestCase};
use super::request::{Request, Sink};
use super::transport::{MEGABYTE, Transport, parse};
use super::{Address, Build, BuildJob, JobResult, ProviderError, ids};

const SERVICE: Service = Service::CircleCi;
/// Starts each action in the log, as it does on CircleCI's own page.
const SHEBANG: &str = "#!/bin/bash -eo pipefail";
/// Ends a failed action. CircleCI leaves it out of its own steps, and after a signal.
const EXITED: &str = "Exited with code exit status ";
/// The addresses of the output are signed for a few minutes.
const SIGNATURE_LIFE: Duration = Duration::from_secs(60);
const MAX_ACTIONS: usize = 200;
const MAX_PAGES: usize = 100;

pub(super) fn recognise(url: &Url, _: &Hosts) -> Option<Address> {
    if !matches!(ids::https_host(url)?, "circleci.com" | "app.circleci.com") {
        return None;
    }
    match *ids::segments(url).as_slice() {
        ["workflow" | "workflow-run", id] | ["pipelines", .., "workflows", id] => {
            Workflow::address(id, None)
        }
        ["workflow", id, "job", job] => Workflow::address(id, Some(job)),
        [
            "pipelines",
            kind,
            owner,
            name,
            _,
            "workflows",
            _,
            "jobs",
            number,
            ..,
        ]
        | [kind, owner, name, number] => {
            let job = Job::new(&format!("{kind}/{owner}/{name}"), number)?;
            let build = format!("{}/{number}", job.project.to_ascii_lowercase());
            Some(address(&build, Some(number), Arc::new(job)))
        }
        _ => None,
    }
}

fn address(build: &str, job: Option<&str>, source: Arc<dyn Source>) -> Address {
    Address {
        provider: "circleci",
        title: "CircleCI",
        tests_a_merge: false,
        retests_on_newest_base: false,
        build: format!("circleci/{build}"),
        job: job.map(str::to_owned),
        source,
    }
}

/// Without a token, a private project answers as if it were not there.
async fn record(transport: &Transport, request: &Request) -> Result<Value, ProviderError> {
    match transport.json(request).await {
        Err(ProviderError::Gone) if !transport.has_token(SERVICE) => Err(ProviderError::Refused(
            "it is private or gone, and a token is needed for CircleCI to tell: set CIRCLE_TOKEN"
                .to_owned(),
        )),
        other => other,
    }
}

async fn all_items(transport: &Transport, first: Request) -> Result<Vec<Value>, ProviderError> {
    let (mut request, mut items) = (first.clone(), Vec::new());
    for _ in 0..MAX_PAGES {
        let page = record(transport, &request).await?;
        let listed = page["items"].as_array();
        items.extend_from_slice(listed.ok_or_else(|| ProviderError::not_understood("CircleCI"))?);
        match page["next_page_token"].as_str() {
            None | Some("") => return Ok(items),
            Some(token) => request = first.clone().with("page-token", token),
        }
    }
    Err(ProviderError::too_many("pages of results", MAX_PAGES))
}

#[derive(Clone, Debug)]
struct Job {
    /// As in `gh/acme/shop`.
    project: String,
    number: String,
}

impl Job {
    fn new(project: &str, number: &str) -> Option<Self> {
        let (kind, rest) = project.split_once('/')?;
        let (owner, name) = rest.split_once('/')?;
        let kind = match kind {
            "gh" | "github" => "gh",
            "circleci" => kind,
            _ => return None,
        };
        (ids::is_slug(owner) && ids::is_slug(name) && ids::is_number(number)).then(|| Self {
            project: format!("{kind}/{owner}/{name}"),
            number: number.to_owned(),
        })
    }

    async fn record(&self, transport: &Transport) -> Result<Value, ProviderError> {
        let path = format!("api/v1.1/project/{}/{}", self.project, self.number);
        record(
            transport,
            &Request::json(SERVICE, path).within(&self.project),
        )
        .await
    }

    async fn read(&self, transport: &Transport) -> Result<Build, ProviderError> {
        let record = self.record(transport).await?;
        let actions = actions_of(&record)?;
        let workflow = &record["workflows"];
        let name = workflow["job_name"].as_str().unwrap_or("build");
        let mut job = BuildJob::new(&self.number, name, result(&record, &actions));
        job.finished_at = ids::time(record["stop_time"].as_str());
        job.rerun_command = rerun_command(workflow["workflow_id"].as_str().unwrap_or_default());
        let failed = actions.iter().filter(|action| action.has_failed());
        job.machines = failed.clone().filter_map(|action| action.index).collect();
        if job.result == JobResult::Failed && failed.clone().any(Action::was_lost) {
            job.doubt = Some("one of its machines was lost, and may have had failures too");
        }
        job.files = Some(Arc::new(JobFiles {
            job: self.clone(),
            has_passed: job.result == JobResult::Passed,
            listed: Some((Instant::now(), actions)),
        }));
        Ok(Build {
            commits: ids::commits([record["vcs_revision"].as_str()]),
            tested_base: None,
            jobs: vec![job],
        })
    }
}

impl Source for Job {
    fn build<'a>(&'a self, transport: &'a Transport) -> Answer<'a, Build> {
        Box::pin(self.read(transport))
    }
}

fn rerun_command(workflow: &str) -> Vec<String> {
    if !ids::is_uuid(workflow) {
        return Vec::new();
    }
    let words = ["circleci", "workflow", "rerun", workflow, "--from-failed"];
    words.map(str::to_owned).into()
}

fn result(record: &Value, actions: &[Action]) -> JobResult {
    let mut failed = actions.iter().filter(|action| action.has_failed());
    match record["outcome"].as_str() {
        None if record["lifecycle"] == "not_run" => JobResult::NoResult,
        None => JobResult::Unfinished,
        Some("success") => JobResult::Passed,
        Some("canceled") => JobResult::Cancelled,
        Some("timedout") => JobResult::TimedOut,
        Some(_) if actions.iter().any(|its| its.timedout == Some(true)) => JobResult::TimedOut,
        // One machine may have been lost while another failed by itself.
        Some("infrastructure_fail") if failed.all(Action::was_lost) => JobResult::Lost,
        Some(_) => JobResult::Failed,
    }
}

#[derive(Debug)]
struct Workflow {
    id: String,
    /// The UUID of the one job that the address names.
    only: Option<String>,
}

impl Workflow {
    fn address(id: &str, job: Option<&str>) -> Option<Address> {
        let workflow = Self {
            id: id.to_owned(),
            only: job.map(str::to_owned),
        };
        let build = format!("workflow/{id}/{}", job.unwrap_or_default());
        (ids::is_uuid(id) && job.is_none_or(ids::is_uuid))
            .then(|| address(&build, job, Arc::new(workflow)))
    }

    async fn read(&self, transport: &Transport) -> Result<Build, ProviderError> {
        let request = Request::json(SERVICE, format!("api/v2/workflow/{}/job", self.id));
        let mut items = all_items(transport, request).await?;
        items.retain(|item| self.only.as_ref().is_none_or(|only| item["id"] == **only));
        // Only a job's own record names the commit, so one is read even if all passed.
        let first = items.iter().position(|item| item["job_number"].is_u64());
        let mut reads = Vec::new();
        for (at, item) in items.iter().enumerate() {
            reads.push(self.read_job(transport, item, Some(at) == first));
        }
        let mut whole = Build {
            commits: Vec::new(),
            tested_base: None,
            jobs: Vec::new(),
        };
        for part in try_join_all(reads).await? {
            whole.commits.extend(part.commits);
            whole.jobs.extend(part.jobs);
        }
        whole.commits.dedup();
        if let (Some(only), [job]) = (&self.only, whole.jobs.as_mut_slice()) {
            job.id.clone_from(only);
        }
        Ok(whole)
    }

    async fn read_job(
        &self,
        transport: &Transport,
        item: &Value,
        needs_commit: bool,
    ) -> Result<Build, ProviderError> {
        let text = |field: &str| item[field].as_str().unwrap_or_default();
        let result = match text("status") {
            "success" if text("type") == "approval" => JobResult::NoResult,
            "success" => JobResult::Passed,
            "blocked" | "not_run" | "on_hold" => JobResult::NoResult,
            "running" | "queued" | "not_running" => JobResult::Unfinished,
            "canceled" => JobResult::Cancelled,
            _ => JobResult::Failed,
        };
        let numbered = Job::new(text("project_slug"), &item["job_number"].to_string());
        let mut job = BuildJob::new(text("id"), text("name"), result);
        job.finished_at = ids::time(item["stopped_at"].as_str());
        job.rerun_command = rerun_command(&self.id);
        if let Some(numbered) = numbered {
            if needs_commit || result == JobResult::Failed {
                return numbered.read(transport).await;
            }
            job.id.clone_from(&numbered.number);
            job.files = Some(Arc::new(JobFiles {
                job: numbered,
                has_passed: result == JobResult::Passed,
                listed: None,
            }));
        }
        Ok(Build {
            commits: Vec::new(),
            tested_base: None,
            jobs: vec![job],
        })
    }
}

impl Source for Workflow {
    fn build<'a>(&'a self, transport: &'a Transport) -> Answer<'a, Build> {
        Box::pin(self.read(transport))
    }
}

/// Each flag is true or null.
#[derive(Clone, Deserialize)]
struct Action {
    name: Option<String>,
    /// The number of its machine.
    index: Option<u64>,
    exit_code: Option<i64>,
    bash_command: Option<String>,
    failed: Option<bool>,
    timedout: Option<bool>,
    infrastructure_fail: Option<bool>,
    truncated: Option<bool>,
    output_url: Option<String>,
}

impl Action {
    fn has_failed(&self) -> bool {
        [self.failed, self.timedout, self.infrastructure_fail].contains(&Some(true))
    }

    fn was_lost(&self) -> bool {
        self.infrastructure_fail == Some(true) && self.timedout != Some(true)
    }

    fn heading(&self) -> String {
        let command = self.bash_command.as_deref().or(self.name.as_deref());
        let mut command = command.unwrap_or_default();
        if command.starts_with("#!") {
            command = command.split_once('\n').map_or("", |(_, rest)| rest);
        }
        format!("{SHEBANG}\n{}\n", command.trim_end())
    }
}

fn actions_of(record: &Value) -> Result<Vec<Action>, ProviderError> {
    let steps = record["steps"].as_array().into_iter().flatten();
    let actions = steps.flat_map(|step| step["actions"].as_array().into_iter().flatten());
    let actions: Result<_, _> = actions.map(Action::deserialize).collect();
    actions.map_err(|_| ProviderError::not_understood("CircleCI"))
}

#[derive(Deserialize)]
struct Message {
    message: String,
}

struct JobFiles {
    job: Job,
    has_passed: bool,
    /// The actions, and when their addresses were signed.
    listed: Option<(Instant, Vec<Action>)>,
}

impl JobFiles {
    /// The actions that failed, or in a job that passed those that ran a command.
    async fn wanted_actions(&self, transport: &Transport) -> Result<Vec<Action>, ProviderError> {
        let mut actions = match &self.listed {
            Some((at, actions)) if at.elapsed() < SIGNATURE_LIFE => actions.clone(),
            _ => actions_of(&self.job.record(transport).await?)?,
        };
        if self.has_passed {
            actions.retain(|action| action.bash_command.is_some());
        } else {
            actions.retain(Action::has_failed);
        }
        let mut outputs = actions.iter().map(|action| action.output_url.is_some());
        let is_whole = self.has_passed || outputs.clone().all(|is_there| is_there);
        if !is_whole || !outputs.any(|is_there| is_there) {
            return Err(ProviderError::Gone);
        }
        if !self.has_passed && actions.iter().any(|action| action.truncated == Some(true)) {
            let why = "the output of a failed step was truncated by CircleCI";
            return Err(ProviderError::Failed(why.to_owned()));
        }
        if actions.len() > MAX_ACTIONS {
            return Err(ProviderError::too_many("steps to read", MAX_ACTIONS));
        }
        Ok(actions)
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
            let mut room = max_megabytes.saturating_mul(MEGABYTE);
            for action in self.wanted_actions(transport).await? {
                sink.feed(action.heading().as_bytes());
                let Some(url) = &action.output_url else {
                    continue;
                };
                let request = Request::signed(SERVICE, url);
                let json = transport.bytes(&request, max_megabytes).await?;
                let rest = room.checked_sub(json.len() as u64);
                room = rest.ok_or(ProviderError::TooLarge(max_megabytes))?;
                let messages: Vec<Message> = parse(SERVICE, &json)?;
                for piece in &messages {
                    sink.feed(piece.message.as_bytes());
                }
                match messages.last() {
                    None if !self.has_passed => return Err(ProviderError::Gone),
                    Some(last) if !last.message.ends_with('\n') => sink.feed(b"\n"),
                    _ => {}
                }
                let says_so = messages.iter().any(|piece| piece.message.contains(EXITED));
                if !self.has_passed && !action.was_lost() && !says_so {
                    sink.feed(format!("{EXITED}{}\r\n", action.exit_code.unwrap_or(1)).as_bytes());
                }
            }
            Ok(())
        })
    }

    fn test_reports<'a>(&'a self, transport: &'a Transport) -> Answer<'a, Vec<Vec<u8>>> {
        let path = format!(
            "api/v2/project/{}/{}/tests",
            self.job.project, self.job.number
        );
        Box::pin(async move {
            match all_items(transport, Request::json(SERVICE, path)).await {
                Ok(items) => reports::as_junit(&Vec::from_iter(items.iter().map(test_case))),
                Err(ProviderError::Gone) => Ok(Vec::new()),
                Err(ProviderError::Refused(_)) if !transport.has_token(SERVICE) => {
                    Err(ProviderError::needs_a_token(SERVICE))
                }
                Err(error) => Err(error),
            }
        })
    }
}

fn test_case(item: &Value) -> TestCase {
    let text = |field: &str| item[field].as_str().map(str::to_owned);
    TestCase {
        class: text("classname"),
        name: text("name"),
        file: text("file"),
        outcome: match item["result"].as_str() {
            Some("success" | "system-out" | "system-err") => Outcome::Passed,
            Some("skipped") => Outcome::Skipped,
            _ => Outcome::Failed {
                message: None,
                trace: text("message"),
            },
        },
    }
}
