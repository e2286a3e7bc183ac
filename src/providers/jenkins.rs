//! Jenkins: one check and one log for a whole pipeline. A rerun is a new build of all of it.
//!
//! A Jenkins may be on any host, so only the one in `JENKINS_URL` is asked.

use std::sync::Arc;

use jiff::Timestamp;
use serde_json::Value;
use url::Url;

use super::hosts::{Hosts, Service};
use super::model::{Answer, Files, Source};
use super::reports::{self, Outcome, TestCase};
use super::request::{Request, Sink};
use super::transport::Transport;
use super::{Address, Build, BuildJob, JobResult, ProviderError, ids};

const SERVICE: Service = Service::Jenkins;
const BUILD_FIELDS: &str =
    "result,building,timestamp,duration,actions[revision[hash,pullHash,baseHash]]";
const TEST_FIELDS: &str = "suites[cases[className,name,status,errorDetails,errorStackTrace]]";

#[derive(Clone, Debug)]
struct Run {
    /// Under the root, as in `job/shop/job/PR-7`.
    job: String,
    number: String,
    pipeline: String,
}

pub(super) fn recognise(url: &Url, hosts: &Hosts) -> Option<Address> {
    if !hosts.is_own(SERVICE, url) {
        return None;
    }
    let root = hosts.root(SERVICE)?;
    let segments = ids::segments(url);
    let mut rest = segments.get(ids::segments(root).len()..)?;
    let mut folders = Vec::new();
    while let [kind @ ("job" | "view"), name, after @ ..] = rest {
        if *kind == "job" {
            folders.push(*name);
        }
        rest = after;
    }
    let (number, (last, above)) = (*rest.first()?, folders.split_last()?);
    if !ids::is_number(number) || !folders.iter().all(|name| ids::is_encoded_name(name)) {
        return None;
    }
    let mut pipeline = ids::decoded(&if above.is_empty() {
        last.to_string()
    } else {
        above.join("/")
    });
    // A pull request may be built both merged and not, and a pass of one says nothing of the other.
    let is_unmerged = last.starts_with("PR-") && last.ends_with("-head");
    if is_unmerged {
        pipeline.push_str(" (unmerged)");
    }
    let job = format!("job/{}", folders.join("/job/"));
    Some(Address {
        provider: "jenkins",
        title: "Jenkins",
        tests_a_merge: !is_unmerged,
        retests_on_newest_base: !is_unmerged,
        build: format!("jenkins/{job}/{number}"),
        job: Some(number.to_owned()),
        source: Arc::new(Run {
            job,
            number: number.to_owned(),
            pipeline,
        }),
    })
}

impl Run {
    fn request(&self, kind: fn(Service, String) -> Request, file: &str) -> Request {
        kind(SERVICE, format!("{}/{}/{file}", self.job, self.number)).within(&self.job)
    }

    async fn read(&self, transport: &Transport) -> Result<Build, ProviderError> {
        let request = self.request(Request::json, "api/json");
        let record: Value = transport.json(&request.with("tree", BUILD_FIELDS)).await?;
        let result = match record["result"].as_str() {
            // A pipeline has a result as soon as one of its stages has failed.
            _ if record["building"] == true => JobResult::Unfinished,
            None => JobResult::Unfinished,
            Some("SUCCESS") => JobResult::Passed,
            Some("ABORTED") => JobResult::Cancelled,
            Some("NOT_BUILT") => JobResult::NoResult,
            Some(_) => JobResult::Failed,
        };
        let mut job = BuildJob::new(&self.number, &self.pipeline, result);
        if let Some(start) = record["timestamp"].as_i64()
            && let Some(duration) = record["duration"].as_i64()
            && result != JobResult::Unfinished
        {
            job.finished_at = Timestamp::from_millisecond(start.saturating_add(duration)).ok();
        }
        job.files = Some(Arc::new(self.clone()));
        let mut build = Build {
            commits: Vec::new(),
            tested_base: None,
            jobs: vec![job],
        };
        // `lastBuiltRevision` is not read: it may be a shared library's, or a merge that only Jenkins has.
        for action in list(&record["actions"]) {
            let [hash, head, base] =
                ["hash", "pullHash", "baseHash"].map(|field| action["revision"][field].as_str());
            build.commits.extend(ids::commits([hash, head]));
            build.tested_base = build.tested_base.or(base.and_then(ids::commit));
        }
        Ok(build)
    }
}

impl Source for Run {
    fn build<'a>(&'a self, transport: &'a Transport) -> Answer<'a, Build> {
        Box::pin(self.read(transport))
    }

    fn names_its_commit(&self) -> bool {
        false
    }

    fn may_skip_the_merge(&self) -> bool {
        true
    }

    fn pipeline(&self, _: &str, _: bool) -> Option<String> {
        Some(self.pipeline.clone())
    }

    fn job_name(&self, check_name: &str, _: bool) -> String {
        match check_name.rsplit_once('/') {
            Some((name, "pr-merge" | "pr-head" | "branch")) => name.to_owned(),
            _ => check_name.to_owned(),
        }
    }
}

impl Files for Run {
    fn log<'a>(
        &'a self,
        transport: &'a Transport,
        max_megabytes: u64,
        sink: &'a mut dyn Sink,
    ) -> Answer<'a, ()> {
        let request = self.request(Request::text, "consoleText");
        Box::pin(async move { transport.download(&[request], max_megabytes, sink).await })
    }

    fn test_reports<'a>(&'a self, transport: &'a Transport) -> Answer<'a, Vec<Vec<u8>>> {
        let fields = format!("{TEST_FIELDS},childReports[result[{TEST_FIELDS}]]");
        let mut request = self
            .request(Request::json, "testReport/api/json")
            .with("tree", fields);
        // Some servers shut only this route, which must not stop us from asking for logs.
        request.scope = None;
        Box::pin(async move {
            match transport.json::<Value>(&request).await {
                Ok(report) => reports::as_junit(&test_cases(&report)),
                Err(ProviderError::Gone) => Ok(Vec::new()),
                Err(ProviderError::Refused(_)) if !transport.has_token(SERVICE) => {
                    Err(ProviderError::needs_a_token(SERVICE))
                }
                Err(error) => Err(error),
            }
        })
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn test_cases(report: &Value) -> Vec<TestCase> {
    let of_matrix = list(&report["childReports"])
        .iter()
        .map(|child| &child["result"]);
    let suites = [report]
        .into_iter()
        .chain(of_matrix)
        .flat_map(|its| list(&its["suites"]));
    suites
        .flat_map(|suite| list(&suite["cases"]))
        .map(test_case)
        .collect()
}

fn test_case(case: &Value) -> TestCase {
    let text = |field: &str| case[field].as_str().map(str::to_owned);
    TestCase {
        class: text("className"),
        name: text("name"),
        file: None,
        outcome: match case["status"].as_str() {
            Some("PASSED" | "FIXED") => Outcome::Passed,
            Some("SKIPPED") => Outcome::Skipped,
            _ => Outcome::Failed {
                message: text("errorDetails"),
                trace: text("errorStackTrace"),
            },
        },
    }
}
