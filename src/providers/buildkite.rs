//! Buildkite: a status for the build, and perhaps one for each job. A retry stays in its build.
//!
//! The API needs a token of the organization, and allows few requests. The site has undocumented
//! routes that show a public build to anyone, and they are used whenever the API is not to be had.

use std::sync::Arc;

use serde_json::Value;
use url::Url;

use super::hosts::{Hosts, Service};
use super::model::{Answer, Files, Source};
use super::request::{Request, Sink};
use super::transport::{Transport, parse};
use super::{Address, Build, BuildJob, JobResult, ProviderError, ids, reports};
use crate::text::regex;

const API: Service = Service::BuildkiteApi;
const SITE: Service = Service::BuildkiteSite;
const PAGE_SIZE: usize = 100;
const MAX_PAGES: usize = 5;
const MAX_PAGE_MB: u64 = 4;

#[derive(Clone, Debug)]
struct Run {
    organization: String,
    pipeline: String,
    number: String,
}

pub(super) fn recognise(url: &Url, _: &Hosts) -> Option<Address> {
    let [organization, pipeline, "builds", number, ..] = *ids::segments(url).as_slice() else {
        return None;
    };
    let job = match url.query_pairs().find(|(name, _)| name == "jid") {
        Some((_, job)) => Some(job.to_ascii_lowercase()),
        // A line of the log may follow the job's id.
        None => url
            .fragment()
            .and_then(|its| its.split('/').next())
            .map(str::to_ascii_lowercase),
    };
    let job = job.filter(|job| !job.is_empty());
    let are_ids = ids::is_slug(organization)
        && ids::is_slug(pipeline)
        && ids::is_number(number)
        && job.as_deref().is_none_or(ids::is_uuid);
    (ids::https_host(url)? == "buildkite.com" && are_ids).then(|| Address {
        provider: "buildkite",
        title: "Buildkite",
        tests_a_merge: false,
        retests_on_newest_base: false,
        build: format!("buildkite/{organization}/{pipeline}/{number}"),
        job,
        source: Arc::new(Run {
            organization: organization.to_owned(),
            pipeline: pipeline.to_owned(),
            number: number.to_owned(),
        }),
    })
}

impl Run {
    /// The same under the API's `v2` and on the site.
    fn path(&self) -> String {
        let (organization, pipeline) = (&self.organization, &self.pipeline);
        format!(
            "organizations/{organization}/pipelines/{pipeline}/builds/{}",
            self.number
        )
    }

    fn slug(&self) -> String {
        format!("{}/{}", self.organization, self.pipeline)
    }

    async fn read(&self, transport: &Transport) -> Result<Build, ProviderError> {
        let mut of_api = None;
        if transport.has_token(API) {
            match self.read_from_api(transport).await {
                Ok(build) => return Ok(build),
                Err(error) => of_api = Some(error),
            }
        }
        let from_site = self.read_from_site(transport).await;
        from_site.map_err(|of_site| match (of_api, of_site) {
            (Some(ProviderError::Gone), ProviderError::Refused(_)) => ProviderError::Refused(
                "it is gone, or the token in BUILDKITE_API_TOKEN is of another organization"
                    .to_owned(),
            ),
            (of_api, of_site) => most_telling(of_api, of_site),
        })
    }

    async fn read_from_api(&self, transport: &Transport) -> Result<Build, ProviderError> {
        let request = Request::json(API, format!("v2/{}", self.path()))
            .with("include_retried_jobs", true)
            .within(self.slug());
        let record: Value = transport.json(&request).await?;
        self.build_of(&record["commit"], &record["jobs"])
    }

    async fn read_from_site(&self, transport: &Transport) -> Result<Build, ProviderError> {
        let page = format!("{}/builds/{}", self.slug(), self.number);
        let request = Request::json(SITE, format!("{page}.json")).within(self.slug());
        let record: Value = transport.json(&request).await?;
        let request = Request::json(SITE, format!("{page}/data/jobs"))
            .with("include_retried_jobs", true)
            .with("paginate", false);
        let jobs: Value = transport.json(&request).await?;
        if jobs["has_next_page"] == true {
            return Err(ProviderError::Refused(
                "only some jobs are listed without Buildkite's API: set BUILDKITE_API_TOKEN"
                    .to_owned(),
            ));
        }
        self.build_of(&record["commit_id"], &jobs["records"])
    }

    fn build_of(&self, commit: &Value, jobs: &Value) -> Result<Build, ProviderError> {
        let jobs = jobs.as_array().and_then(|jobs| {
            let jobs = jobs.iter();
            let jobs = jobs.filter(|job| job["type"] != "waiter" && job["type"] != "manual");
            jobs.map(|job| self.job(job)).collect()
        });
        Ok(Build {
            commits: ids::commits([commit.as_str()]),
            tested_base: None,
            jobs: jobs.ok_or_else(|| ProviderError::not_understood("Buildkite"))?,
        })
    }

    /// Reads the API's form and the site's.
    fn job(&self, record: &Value) -> Option<BuildJob> {
        let id = record["id"].as_str().filter(|id| ids::is_uuid(id))?;
        let name = first_text(record, &["name", "label", "step_key", "command"]);
        let mut job = BuildJob::new(id, name.unwrap_or(id), result(record));
        // Parallel jobs may share one name, and a pass of one says nothing of another.
        if let Some(index) = record["parallel_group_index"].as_u64() {
            job.name = format!("{} ({index})", job.name);
        }
        job.finished_at = ids::time(record["finished_at"].as_str());
        let retry = first_text(record, &["retried_in_job_id", "retried_in_job_uuid"]);
        job.retried_in = retry.map(str::to_owned);
        let slug = self.slug();
        let words = ["bk", "build", "rebuild", &self.number, "--pipeline", &slug];
        job.rerun_command = words.map(str::to_owned).into();
        if record["type"] != "trigger" {
            job.files = Some(Arc::new(JobFiles {
                path: format!("{}/jobs/{id}", self.path()),
                slug,
            }));
        }
        Some(job)
    }
}

impl Source for Run {
    fn build<'a>(&'a self, transport: &'a Transport) -> Answer<'a, Build> {
        Box::pin(self.read(transport))
    }

    fn pipeline(&self, _: &str, _: bool) -> Option<String> {
        Some(self.pipeline.clone())
    }

    fn job_name(&self, check_name: &str, is_one_job: bool) -> String {
        let mut pieces: Vec<&str> = check_name.split('/').collect();
        // A job may itself be called `pr`.
        if pieces.get(2) == Some(&"pr") && (pieces.len() > 3 || !is_one_job) {
            pieces.remove(2);
        }
        pieces.join("/")
    }
}

fn first_text<'a>(record: &'a Value, fields: &[&str]) -> Option<&'a str> {
    let mut texts = fields.iter().filter_map(|field| record[*field].as_str());
    texts.find(|text| !text.is_empty())
}

fn result(job: &Value) -> JobResult {
    // -1 is also the status of a process that was killed, as by the kernel for want of memory.
    let is_lost = match first_text(job, &["signal_reason"]) {
        Some(reason) => matches!(reason, "agent_stop" | "agent_lost"),
        None => job["exit_status"] == -1 && first_text(job, &["signal"]).is_none(),
    };
    match job["state"].as_str().unwrap_or_default() {
        _ if job["soft_failed"] == true => JobResult::NoResult,
        "passed" => JobResult::Passed,
        "finished" if job["passed"] == true => JobResult::Passed,
        "skipped" | "broken" | "not_run" | "blocked" | "blocked_failed" | "unblocked_failed"
        | "waiting_failed" => JobResult::NoResult,
        "pending" | "waiting" | "unblocked" | "limiting" | "limited" | "scheduled" | "reserved"
        | "assigned" | "accepted" | "running" | "canceling" | "timing_out" => JobResult::Unfinished,
        "canceled" => JobResult::Cancelled,
        "timed_out" => JobResult::TimedOut,
        _ if job["timed_out_at"].is_string() => JobResult::TimedOut,
        "failed" | "finished" if is_lost => JobResult::Lost,
        _ => JobResult::Failed,
    }
}

/// The site refuses every private build, so then the API's error says more.
fn most_telling(of_api: Option<ProviderError>, of_site: ProviderError) -> ProviderError {
    match (of_api, of_site) {
        (Some(of_api), ProviderError::Refused(_))
        | (Some(of_api @ ProviderError::Refused(_)), ProviderError::Gone) => of_api,
        (_, of_site) => of_site,
    }
}

struct JobFiles {
    path: String,
    slug: String,
}

impl JobFiles {
    /// `scope` names the permission that a token needs for it.
    fn requests(
        &self,
        kind: fn(Service, String) -> Request,
        scope: &str,
        [of_api, of_site]: [&str; 2],
    ) -> [Request; 2] {
        let scope = format!("{} {scope}", self.slug);
        [
            kind(API, format!("v2/{}/{of_api}", self.path)).within(scope),
            kind(SITE, format!("{}/{of_site}", self.path)),
        ]
    }

    /// The ids of the artifacts that are named like test reports.
    async fn report_ids(&self, transport: &Transport) -> Result<Vec<String>, ProviderError> {
        let is_report = regex!(r"(?i)junit.*\.xml$|(?:^|[/\\])TEST-[^/\\]*\.xml$|ctrf.*\.json$");
        let mut found = Vec::new();
        for page in 1..=MAX_PAGES {
            let requests = self.requests(Request::json, "artifacts", ["artifacts"; 2]);
            let requests = requests.map(|its| its.with("per_page", PAGE_SIZE).with("page", page));
            let mut json = Vec::new();
            download(transport, requests, MAX_PAGE_MB, &mut json).await?;
            let artifacts: Vec<Value> = parse(API, &json)?;
            for artifact in &artifacts {
                if is_report.is_match(artifact["path"].as_str().unwrap_or_default()) {
                    let id = artifact["id"].as_str().filter(|id| ids::is_uuid(id));
                    found.push(
                        id.ok_or_else(|| ProviderError::not_understood("Buildkite"))?
                            .to_owned(),
                    );
                }
            }
            // More than a page's worth means that the listing has no pages.
            if artifacts.len() != PAGE_SIZE {
                return Ok(found);
            }
        }
        Err(ProviderError::too_many("artifacts", MAX_PAGES * PAGE_SIZE))
    }
}

/// From the API if that works, and else from the site.
async fn download(
    transport: &Transport,
    [from_api, from_site]: [Request; 2],
    max_megabytes: u64,
    sink: &mut dyn Sink,
) -> Result<(), ProviderError> {
    let mut of_api = None;
    if transport.has_token(API) {
        match transport.download(&[from_api], max_megabytes, sink).await {
            settled @ (Ok(()) | Err(ProviderError::TooLarge(_))) => return settled,
            Err(error) => of_api = Some(error),
        }
    }
    let outcome = transport.download(&[from_site], max_megabytes, sink).await;
    outcome.map_err(|of_site| most_telling(of_api, of_site))
}

impl Files for JobFiles {
    fn log<'a>(
        &'a self,
        transport: &'a Transport,
        max_megabytes: u64,
        sink: &'a mut dyn Sink,
    ) -> Answer<'a, ()> {
        let requests = self.requests(Request::text, "logs", ["log.txt", "download.txt"]);
        Box::pin(download(transport, requests, max_megabytes, sink))
    }

    fn test_reports<'a>(&'a self, transport: &'a Transport) -> Answer<'a, Vec<Vec<u8>>> {
        Box::pin(async move {
            if !transport.has_token(API) {
                return Err(ProviderError::needs_a_token(API));
            }
            let mut kept = Vec::new();
            let ids = self.report_ids(transport).await?;
            reports::check_count(ids.len())?;
            for id in ids {
                let (of_api, of_site) = (
                    format!("artifacts/{id}/download"),
                    format!("artifacts/{id}"),
                );
                let requests = self.requests(Request::file, "artifacts", [&of_api, &of_site]);
                let mut report = Vec::new();
                download(transport, requests, reports::MAX_REPORTS_MB, &mut report).await?;
                reports::keep(&mut kept, report)?;
            }
            Ok(kept)
        })
    }
}
