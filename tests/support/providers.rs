//! Other CI systems on the loopback interface: a port for each real origin, and replies that a test
//! sets by their real address. All records are invented.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;

use flate2::{Compression, write::GzEncoder};
use serde_json::{Value, json};

pub const ORIGINS: [(&str, &str); 6] = [
    ("CI_FLAKE_GCS_URL", "https://storage.googleapis.com"),
    ("CI_FLAKE_CIRCLECI_URL", "https://circleci.com"),
    ("CI_FLAKE_AZURE_URL", "https://dev.azure.com"),
    ("CI_FLAKE_BUILDKITE_API_URL", "https://api.buildkite.com"),
    ("CI_FLAKE_BUILDKITE_URL", "https://buildkite.com"),
    ("CI_FLAKE_JENKINS_URL", "https://jenkins.example"),
];
pub const TOKENS: [(&str, &str); 5] = [
    ("CIRCLE_TOKEN", "circle-secret"),
    ("AZURE_DEVOPS_EXT_PAT", "azure-secret"),
    ("BUILDKITE_API_TOKEN", "kite-secret"),
    ("JENKINS_USER_ID", "ada"),
    ("JENKINS_API_TOKEN", "jenkins-secret"),
];
pub const PROVIDERS: [&str; 5] = ["prow", "circleci", "azure", "buildkite", "jenkins"];

pub const UUID: &str = "0190aaaa-bbbb-4ccc-8ddd-000000000001";
pub const PROW: &str = "https://storage.googleapis.com/logs/pr-logs/pull/7/pull-unit/31";
pub const PROW_LISTING: &str = "https://storage.googleapis.com/storage/v1/b/logs/o";
pub const CIRCLECI: &str = "https://circleci.com/api/v1.1/project/gh/acme/shop/31";
pub const CIRCLECI_OUTPUT: &str = "https://circleci.com/api/private/output/31";
pub const AZURE: &str = "https://dev.azure.com/acme/shop/_apis/build/builds/31";
pub const AZURE_TESTS: &str = "https://dev.azure.com/acme/shop/_apis/test/runs";
pub const BUILDKITE_API: &str =
    "https://api.buildkite.com/v2/organizations/acme/pipelines/shop/builds/31";
pub const BUILDKITE_PAGE: &str = "https://buildkite.com/acme/shop/builds/31";
pub const BUILDKITE_FILES: &str =
    "https://buildkite.com/organizations/acme/pipelines/shop/builds/31";
pub const JENKINS: &str = "https://jenkins.example/ci/job/shop/job/PR-7/31";
const ENDED: &str = "2026-01-05T10:00:00Z";

#[derive(Clone)]
pub struct Reply {
    status: u16,
    headers: String,
    body: Vec<u8>,
    is_cut: bool,
}

impl Reply {
    pub fn text(body: impl Into<Vec<u8>>) -> Self {
        Self {
            status: 200,
            headers: String::new(),
            body: body.into(),
            is_cut: false,
        }
    }

    pub fn json(body: Value) -> Self {
        Self::text(body.to_string())
    }

    pub fn status(status: u16) -> Self {
        Self {
            status,
            ..Self::text("")
        }
    }

    pub fn redirect(to: &str) -> Self {
        Self::status(302).header("location", to)
    }

    pub fn gzip(text: &str) -> Self {
        let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
        encoder
            .write_all(text.as_bytes())
            .expect("memory is writable");
        Self::text(encoder.finish().expect("memory is writable")).header("content-encoding", "gzip")
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers += &format!("{name}: {value}\r\n");
        self
    }

    /// The connection closes halfway through the body.
    pub fn cut(self) -> Self {
        Self {
            is_cut: true,
            ..self
        }
    }
}

#[derive(Clone, Debug)]
pub struct Seen {
    /// The real address.
    pub url: String,
    pub credential: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum When {
    Always,
    Once,
    WithToken,
}

#[derive(Default)]
struct State {
    routes: Vec<(String, When, Reply)>,
    seen: Vec<Seen>,
}

/// A failing check that a provider would post, and where its log is.
pub struct Posted {
    pub name: &'static str,
    pub url: String,
    /// With a token, where that makes a difference.
    pub log_url: String,
}

pub struct OtherCi {
    state: Arc<Mutex<State>>,
    /// Points every provider at us, and trusts our Jenkins. It holds no token.
    pub variables: Vec<(&'static str, String)>,
    /// A port of ours that no variable names.
    pub stranger: String,
}

impl OtherCi {
    pub fn start() -> Self {
        let state = Arc::default();
        let mut variables = Vec::from(ORIGINS.map(|(name, origin)| (name, listen(origin, &state))));
        variables.push(("JENKINS_URL", "https://jenkins.example/ci/".to_owned()));
        Self {
            stranger: listen("stranger:", &state),
            state,
            variables,
        }
    }

    /// The newest route that fits is used, and else the reply is 404. A final `*` stands for any
    /// rest of the path, and what follows `?` must be somewhere in the query.
    pub fn on(&self, url: impl Into<String>, reply: Reply) {
        lock(&self.state)
            .routes
            .push((url.into(), When::Always, reply));
    }

    pub fn once(&self, url: impl Into<String>, reply: Reply) {
        lock(&self.state)
            .routes
            .push((url.into(), When::Once, reply));
    }

    pub fn with_token(&self, url: impl Into<String>, reply: Reply) {
        lock(&self.state)
            .routes
            .push((url.into(), When::WithToken, reply));
    }

    /// The requests whose real address starts with `prefix`.
    pub fn seen(&self, prefix: &str) -> Vec<Seen> {
        let mut seen = lock(&self.state).seen.clone();
        seen.retain(|request| request.url.starts_with(prefix));
        seen
    }

    /// Each provider refuses everyone from now on, in its own way.
    pub fn refuse_all(&self) {
        self.on("https://*", Reply::status(403));
        self.on("https://circleci.com/*", Reply::status(404));
        self.with_token("https://*", Reply::status(401));
        self.on("https://dev.azure.com/*", Reply::status(203));
    }

    /// A public build of `sha`, whose one job ran pytest, printed `output` and failed.
    pub fn failed_build(&self, provider: &str, sha: &str, output: &str) -> Posted {
        match provider {
            "prow" => self.prow(sha, output),
            "circleci" => self.circleci(sha, output),
            "azure" => self.azure(sha, output),
            "buildkite" => self.buildkite(sha, output),
            "jenkins" => self.jenkins(sha, output),
            _ => panic!("there is no provider {provider}"),
        }
    }

    fn prow(&self, sha: &str, output: &str) -> Posted {
        let record = json!({
            "spec": {"job": "pull-unit", "refs": {"pulls": [{"sha": sha}]}},
            "status": {"state": "failure", "completionTime": ENDED},
        });
        self.on(format!("{PROW}/prowjob.json"), Reply::json(record));
        self.on(PROW_LISTING, Reply::json(json!({})));
        let end = r#"{"component":"entrypoint","error":"wrapped process failed: exit status 1","level":"error","msg":"Error executing test process"}"#;
        let log_url = format!("{PROW}/build-log.txt");
        self.on(
            &log_url,
            Reply::gzip(&format!("+ pytest\n{output}\n{end}\n")),
        );
        let url = "https://prow.example/view/gs/logs/pr-logs/pull/7/pull-unit/31".to_owned();
        Posted {
            name: "pull-unit",
            url,
            log_url,
        }
    }

    fn circleci(&self, sha: &str, output: &str) -> Posted {
        let action = json!({
            "bash_command": "#!/bin/bash -eo pipefail\npytest", "failed": true, "infrastructure_fail": null,
            "output_url": format!("{CIRCLECI_OUTPUT}?signature=signed-secret"),
        });
        let record = json!({
            "vcs_revision": sha, "outcome": "failed", "stop_time": ENDED, "steps": [{"actions": [action]}],
            "workflows": {"job_name": "unit", "workflow_id": UUID},
        });
        self.on(CIRCLECI, Reply::json(record));
        let messages =
            json!([{"message": output}, {"message": "\r\n\r\nExited with code exit status 1\r\n"}]);
        self.on(CIRCLECI_OUTPUT, Reply::json(messages));
        let url = "https://circleci.com/gh/acme/shop/31".to_owned();
        Posted {
            name: "ci/circleci: unit",
            url,
            log_url: CIRCLECI_OUTPUT.to_owned(),
        }
    }

    fn azure(&self, sha: &str, output: &str) -> Posted {
        let record = json!({"sourceVersion": "e".repeat(40), "triggerInfo": {"pr.sourceSha": sha}});
        self.on(AZURE, Reply::json(record));
        let job = json!({
            "id": UUID, "type": "Job", "name": "unit", "identifier": "unit.__default", "attempt": 1,
            "result": "failed", "finishTime": ENDED, "log": {"id": 4},
        });
        self.on(
            format!("{AZURE}/timeline"),
            Reply::json(json!({"records": [job]})),
        );
        self.on(AZURE_TESTS, Reply::json(json!({"value": []})));
        let log = format!(
            "##[section]Starting: unit\n##[section]Starting: pytest\n{output}\n\
             ##[error]Bash exited with code '1'.\n##[section]Finishing: pytest\n##[section]Finishing: unit"
        );
        let log: String = log
            .lines()
            .map(|line| format!("2026-01-05T10:00:00.0000000Z {line}\n"))
            .collect();
        let log_url = format!("{AZURE}/logs/4");
        self.on(&log_url, Reply::text(log));
        let url = format!(
            "https://dev.azure.com/acme/shop/_build/results?buildId=31&view=logs&jobId={UUID}"
        );
        Posted {
            name: "shop (unit)",
            url,
            log_url,
        }
    }

    fn buildkite(&self, sha: &str, output: &str) -> Posted {
        let mut job = json!({
            "id": UUID, "type": "script", "name": "unit", "state": "failed", "exit_status": 1, "finished_at": ENDED,
        });
        self.with_token(
            BUILDKITE_API,
            Reply::json(json!({"commit": sha, "jobs": [job, {"type": "waiter"}]})),
        );
        job["state"] = "finished".into();
        self.on(
            format!("{BUILDKITE_PAGE}.json"),
            Reply::json(json!({"commit_id": sha})),
        );
        self.on(
            format!("{BUILDKITE_PAGE}/data/jobs"),
            Reply::json(json!({"records": [job]})),
        );
        let log = format!(
            "~~~ Running commands\n\x1b[90m$\x1b[0m pytest\n{output}\n^^^ +++\n\
             🚨 Error: The command exited with status 1\n^^^ +++\nuser command error: exit status 1"
        );
        let log: String = log
            .lines()
            .map(|line| format!("\x1b_bk;t=1767607200000\x07{line}\r\n"))
            .collect();
        let log_url = format!("{BUILDKITE_API}/jobs/{UUID}/log.txt");
        self.with_token(&log_url, Reply::text(log.clone()));
        self.with_token(
            format!("{BUILDKITE_API}/jobs/{UUID}/artifacts"),
            Reply::json(json!([])),
        );
        self.on(
            format!("{BUILDKITE_FILES}/jobs/{UUID}/download.txt"),
            Reply::text(log),
        );
        Posted {
            name: "buildkite/shop/pr/unit",
            url: format!("{BUILDKITE_PAGE}#{UUID}"),
            log_url,
        }
    }

    fn jenkins(&self, sha: &str, output: &str) -> Posted {
        let record = json!({
            "result": "FAILURE", "building": false, "timestamp": 1_767_607_200_000_u64, "duration": 1000,
            "actions": [null, {}, {"revision": {"pullHash": sha}}],
        });
        self.on(format!("{JENKINS}/api/json"), Reply::json(record));
        let log = format!(
            "[Pipeline] Start of Pipeline\n[Pipeline] sh\n+ pytest\n{output}\n[Pipeline] }}\n\
             [Pipeline] End of Pipeline\nERROR: script returned exit code 1\nFinished: FAILURE\n"
        );
        let log_url = format!("{JENKINS}/consoleText");
        self.on(&log_url, Reply::text(log));
        let url = format!("{JENKINS}/display/redirect");
        Posted {
            name: "continuous-integration/jenkins/pr-merge",
            url,
            log_url,
        }
    }
}

fn lock(state: &Mutex<State>) -> MutexGuard<'_, State> {
    state.lock().expect("no thread has panicked")
}

fn listen(origin: &'static str, state: &Arc<Mutex<State>>) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").expect("a loopback port is free");
    let address = listener.local_addr().expect("the port is bound");
    let state = state.clone();
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            // A client may hang up, as it does on a reply that is too large.
            answer(origin, &state, stream).ok();
        }
    });
    format!("http://{address}")
}

fn answer(origin: &str, state: &Mutex<State>, mut stream: TcpStream) -> std::io::Result<()> {
    let lines = BufReader::new(&stream).lines().map_while(Result::ok);
    let lines: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
    let Some(target) = lines.first().and_then(|line| line.split(' ').nth(1)) else {
        return Ok(());
    };
    let is_credential =
        |line: &&String| line.starts_with("authorization:") || line.starts_with("circle-token:");
    let seen = Seen {
        url: format!("{origin}{target}"),
        credential: lines.iter().find(is_credential).cloned(),
    };
    let reply = lock(state).reply_to(seen);
    let (status, length) = (reply.status, reply.body.len());
    let head = format!(
        "HTTP/1.1 {status} X\r\nconnection: close\r\ncontent-length: {length}\r\n{}\r\n",
        reply.headers
    );
    stream.write_all(head.as_bytes())?;
    stream.write_all(&reply.body[..if reply.is_cut { length / 2 } else { length }])
}

impl State {
    fn reply_to(&mut self, seen: Seen) -> Reply {
        let found = self.routes.iter().rposition(|(route, when, _)| {
            fits(route, &seen.url) && (*when != When::WithToken || seen.credential.is_some())
        });
        self.seen.push(seen);
        match found {
            Some(at) if self.routes[at].1 == When::Once => self.routes.remove(at).2,
            Some(at) => self.routes[at].2.clone(),
            None => Reply::status(404),
        }
    }
}

fn fits(route: &str, url: &str) -> bool {
    let (route, wanted) = route.split_once('?').unwrap_or((route, ""));
    let (path, query) = url.split_once('?').unwrap_or((url, ""));
    let is_the_path = route
        .strip_suffix('*')
        .map_or(path == route, |start| path.starts_with(start));
    is_the_path && query.contains(wanted)
}
