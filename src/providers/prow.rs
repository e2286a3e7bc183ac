//! Prow: a status for each try of a job, whose files lie in a public bucket of Cloud Storage.
//!
//! The deck, which shows the job to people, may be on any host. It is never asked.

use std::sync::Arc;

use jiff::Timestamp;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use serde_json::Value;
use url::Url;

use super::hosts::{Hosts, Service};
use super::model::{Answer, Files, Source};
use super::request::{Request, Sink};
use super::transport::Transport;
use super::{Address, Build, BuildJob, JobResult, ProviderError, ids, reports};

/// A page of the listing holds 1000 files.
const MAX_PAGES: usize = 20;
/// These list the steps of ci-operator and of kubetest, and not tests.
const LISTS_OF_STEPS: [&str; 2] = ["junit_operator.xml", "junit_runner.xml"];
/// The cluster took the pod away, or never started it.
const LOST: [&str; 4] = [
    "Job pod was evicted",
    "Pod got deleted unexpectedly",
    "Pod scheduling timeout",
    "Pod pending timeout",
];
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_');

#[derive(Clone, Debug)]
struct Folder {
    bucket: String,
    path: String,
    job: String,
    number: String,
}

pub(super) fn recognise(url: &Url, _: &Hosts) -> Option<Address> {
    let segments = ids::segments(url);
    let ["view", "gs" | "gcs", bucket, path @ ..] = segments.as_slice() else {
        return None;
    };
    let [_, .., job, number] = path else {
        return None;
    };
    let are_ids = segments.iter().all(|its| ids::is_slug(its)) && ids::is_number(number);
    if url.scheme() != "https" || !are_ids {
        return None;
    }
    let folder = Folder {
        bucket: bucket.to_string(),
        path: path.join("/"),
        job: job.to_string(),
        number: number.to_string(),
    };
    Some(Address {
        provider: "prow",
        title: "Prow",
        tests_a_merge: true,
        retests_on_newest_base: true,
        build: format!("prow/{bucket}/{}", folder.path),
        job: Some(folder.number.clone()),
        source: Arc::new(folder),
    })
}

impl Folder {
    fn file(&self, name: &str) -> Request {
        let name = utf8_percent_encode(name, ESCAPED);
        let path = format!("{}/{}/{name}", self.bucket, self.path);
        Request::file(Service::Storage, path)
    }

    async fn read(&self, transport: &Transport) -> Result<Build, ProviderError> {
        let record: Value = transport.json(&self.file("prowjob.json")).await?;
        let (spec, status) = (&record["spec"], &record["status"]);
        let state = status["state"].as_str();
        let state = state.ok_or_else(|| ProviderError::not_understood("Prow"))?;
        let description = status["description"].as_str().unwrap_or_default();
        let name = spec["job"].as_str().unwrap_or(&self.job);
        let mut job = BuildJob::new(&self.number, name, result(state, description));
        job.finished_at = ids::time(status["completionTime"].as_str());
        if description.contains("OOM killed") {
            job.doubt = Some("its pod ran out of memory, which a change can cause");
        }
        if job.result == JobResult::Unfinished {
            self.read_end(transport, &mut job).await?;
        }
        job.rerun_comment = Some("/retest");
        job.files = Some(Arc::new(JobFiles {
            folder: self.clone(),
            logs: log_names(&spec["pod_spec"]["containers"]),
        }));
        let base = spec["refs"]["base_sha"].as_str();
        let pulls = spec["refs"]["pulls"].as_array();
        let (commits, tested_base) = match pulls.map_or(&[][..], Vec::as_slice) {
            [] => (ids::commits([base]), None),
            [pull] => (ids::commits([pull["sha"].as_str()]), base),
            // A batch tests several pull requests together, and so says nothing of any one.
            _ => (Vec::new(), None),
        };
        Ok(Build {
            commits,
            tested_base: tested_base.and_then(ids::commit),
            jobs: vec![job],
        })
    }

    /// The record is written when the job starts, and may not have been written again.
    async fn read_end(
        &self,
        transport: &Transport,
        job: &mut BuildJob,
    ) -> Result<(), ProviderError> {
        let end: Value = match transport.json(&self.file("finished.json")).await {
            Err(ProviderError::Gone) => return Ok(()),
            other => other?,
        };
        let state = end["result"].as_str().unwrap_or_default();
        job.result = result(&state.to_ascii_lowercase(), "");
        let second = end["timestamp"].as_i64();
        job.finished_at = second.and_then(|second| Timestamp::from_second(second).ok());
        Ok(())
    }

    /// The names of the JUnit files among the artifacts, relative to the folder.
    async fn report_names(&self, transport: &Transport) -> Result<Vec<String>, ProviderError> {
        let folder = format!("{}/", self.path);
        let first = Request::json(Service::Storage, format!("storage/v1/b/{}/o", self.bucket))
            .with("prefix", format!("{folder}artifacts/"))
            .with("fields", "items(name),nextPageToken");
        let (mut request, mut names) = (first.clone(), Vec::new());
        for _ in 0..MAX_PAGES {
            let page: Listing = transport.json(&request).await?;
            for object in page.items.unwrap_or_default() {
                if let Some(name) = object.name.strip_prefix(&folder)
                    && is_report(name)
                {
                    names.push(name.to_owned());
                }
            }
            match page.next_page_token {
                Some(token) => request = first.clone().with("pageToken", token),
                None => return Ok(names),
            }
        }
        Err(ProviderError::too_many("pages of artifacts", MAX_PAGES))
    }
}

impl Source for Folder {
    fn build<'a>(&'a self, transport: &'a Transport) -> Answer<'a, Build> {
        Box::pin(self.read(transport))
    }

    fn job_name(&self, check_name: &str, _: bool) -> String {
        let start = check_name.rfind('/').map_or(0, |slash| slash + 1);
        let (context, name) = check_name.split_at(start);
        let bare = name.strip_prefix("pull-").or(name.strip_prefix("post-"));
        format!("{context}{}", bare.unwrap_or(name))
    }
}

fn result(state: &str, description: &str) -> JobResult {
    let is_lost = LOST.iter().any(|words| description.starts_with(words));
    match state {
        "success" => JobResult::Passed,
        "scheduling" | "triggered" | "pending" => JobResult::Unfinished,
        "aborted" if description.starts_with("Pod running timeout") => JobResult::TimedOut,
        "aborted" => JobResult::Cancelled,
        "error" if is_lost => JobResult::Lost,
        _ => JobResult::Failed,
    }
}

fn log_names(containers: &Value) -> Vec<String> {
    match containers.as_array() {
        Some(containers) if containers.len() > 1 => containers
            .iter()
            .map(|container| container["name"].as_str().unwrap_or_default())
            .map(|name| format!("{}-build-log.txt", name.replace('/', "-")))
            .collect(),
        _ => vec!["build-log.txt".to_owned()],
    }
}

fn is_report(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or_default();
    name.starts_with("junit")
        && name.ends_with(".xml")
        && !LISTS_OF_STEPS.contains(&name)
        && !path.split('/').any(|piece| piece == "..")
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Listing {
    items: Option<Vec<Object>>,
    next_page_token: Option<String>,
}

#[derive(Deserialize)]
struct Object {
    name: String,
}

struct JobFiles {
    folder: Folder,
    /// One for each container.
    logs: Vec<String>,
}

impl Files for JobFiles {
    fn log<'a>(
        &'a self,
        transport: &'a Transport,
        max_megabytes: u64,
        sink: &'a mut dyn Sink,
    ) -> Answer<'a, ()> {
        let logs: Vec<Request> = self.logs.iter().map(|log| self.folder.file(log)).collect();
        Box::pin(async move { transport.download(&logs, max_megabytes, sink).await })
    }

    fn test_reports<'a>(&'a self, transport: &'a Transport) -> Answer<'a, Vec<Vec<u8>>> {
        Box::pin(async move {
            let names = self.folder.report_names(transport).await?;
            reports::check_count(names.len())?;
            let mut kept = Vec::new();
            for name in names {
                let request = self.folder.file(&name);
                let report = transport.bytes(&request, reports::MAX_REPORTS_MB).await?;
                reports::keep(&mut kept, report)?;
            }
            Ok(kept)
        })
    }
}
