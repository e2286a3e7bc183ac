//! The action and the workflows to copy. `.ci/run` installs what these need and runs them.
#![allow(clippy::unwrap_used, reason = "the helpers are test code too")]

mod inputs;
mod install;
mod runner;

use serde_json::{Value, json};

use crate::stories::*;
use crate::support::world::Job;
use crate::support::{Port, Product, Server, pass};
use runner::{Finished, Runner, read_yaml};

/// Number 7 comes from a fork, and its run has just finished.
struct Fork {
    server: Server,
    run: u64,
    sha: String,
}

impl Fork {
    fn failing(job: Job) -> Self {
        let mut world = green_base();
        let mut suite = world.pull(7).fork().push(60).ci([job]);
        let (run, sha) = (suite.id(), suite.sha());
        Self {
            server: Server::start(world),
            run,
            sha,
        }
    }

    fn runner(&self) -> Runner {
        let run = json!({
            "id": self.run, "event": "pull_request", "head_sha": self.sha, "head_branch": "change-7",
            "head_repository": { "full_name": "author-7/shop" }, "pull_requests": [],
        });
        Runner::new(Product::new(&self.server))
            .event("workflow_run", &json!({ "workflow_run": run }))
    }

    /// Runs the action as a job of the workflow to copy does, on a new machine.
    fn job(&self, name: &str, needs: Option<&WorkflowJob>) -> WorkflowJob {
        let workflow = read_yaml("examples/workflows/ci-flake-classifier.yml");
        let runner = self.runner();
        runner
            .product
            .write("report.json", needs.map_or("", |earlier| &earlier.report));
        let finished = runner.run(&inputs(&workflow["jobs"][name])).success();
        let report = std::fs::read_to_string(&finished.outputs["report"]).unwrap();
        let requests: Vec<_> = self
            .server
            .take_exchanges()
            .into_iter()
            .map(|exchange| exchange.request)
            .collect();
        let has_read_logs = requests.iter().any(|request| request.port == Port::Blobs);
        let writes = requests
            .iter()
            .filter(|request| request.method != "GET" && !request.is_graphql());
        let writes: Vec<_> = writes
            .map(|write| format!("{} {} {}", write.method, write.path, write.body))
            .collect();
        assert!(
            writes.is_empty() || !has_read_logs,
            "{name} both read logs and wrote"
        );
        WorkflowJob {
            finished,
            report,
            writes,
        }
    }
}

struct WorkflowJob {
    finished: Finished,
    report: String,
    /// Each as its method, path and body.
    writes: Vec<String>,
}

/// The `with` of the job's step that uses the action.
fn inputs(job: &Value) -> Value {
    let mut steps = job["steps"].as_array().unwrap().iter();
    let step = steps
        .find(|step| {
            step["uses"]
                .as_str()
                .unwrap()
                .contains("/ci-flake-classifier@")
        })
        .unwrap();
    step.get("with").cloned().unwrap_or(json!({}))
}

/// Takes a fork's flake through all four jobs, and gives the last status and the last job's writes.
fn after_a_rerun_that_ends_in(second_attempt: Job) -> (String, Vec<String>) {
    let fork = Fork::failing(connection_reset());

    let classified = fork.job("classify", None);
    assert_eq!(classified.finished.outputs["status"], "not_blocking");
    assert!(
        classified
            .finished
            .summary
            .contains("## CI Failure Classification — PR #7")
    );
    assert!(classified.writes.is_empty());
    assert_eq!(classified.finished.outputs["needs-publishing"], "true");

    let published = fork.job("publish", Some(&classified));
    let [rerun, comment] = published.writes.as_slice() else {
        panic!("{:?}", published.writes)
    };
    assert!(
        comment.starts_with("POST /repos/acme/shop/issues/7/comments ")
            && comment.contains("test_payment")
            && comment.contains("Rerunning 1 job, attempt 2 of 3: nothing for you to do")
    );
    assert!(rerun.starts_with(&format!(
        "POST /repos/acme/shop/actions/runs/{}/rerun-failed-jobs",
        fork.run
    )));
    assert_eq!(published.finished.outputs["reran"], "true");

    fork.server
        .with_world(|world| world.run(fork.run).finish(second_attempt).id());
    let waited = fork.job("wait", None);
    let updated = fork.job("update", Some(&waited));
    (updated.finished.outputs["status"].clone(), updated.writes)
}

#[test]
#[ignore = "needs bash, curl, jq and PyYAML"]
fn a_forks_flake_is_commented_on_rerun_and_then_said_to_pass() {
    let (status, writes) = after_a_rerun_that_ends_in(pass("unit"));

    assert_eq!(status, "passing");
    assert!(
        matches!(writes.as_slice(), [edit] if edit.starts_with("PATCH ")),
        "{writes:?}"
    );
}

#[test]
#[ignore = "needs bash, curl, jq and PyYAML"]
fn a_rerun_that_fails_again_updates_the_comment_and_is_not_rerun() {
    let (status, writes) = after_a_rerun_that_ends_in(connection_reset());

    assert_eq!(status, "blocking");
    assert!(
        matches!(writes.as_slice(), [edit] if edit.starts_with("PATCH ")),
        "{writes:?}"
    );
}

#[test]
#[ignore = "needs bash, curl, jq and PyYAML"]
fn a_real_failure_is_commented_on_and_not_rerun_before_it_fails_the_step() {
    let fork = Fork::failing(wrong_total());

    let finished = fork
        .runner()
        .run(&json!({ "comment": "true", "rerun": "true", "fail-on-blocking": "true" }));

    assert_eq!(
        (
            finished.code,
            &*finished.outputs["status"],
            &*finished.outputs["reran"]
        ),
        (1, "blocking", "false")
    );
    assert!(finished.log.contains("created: "), "{finished:#?}");
}

#[test]
#[ignore = "needs bash, curl, jq and PyYAML"]
fn every_event_and_input_finds_the_pull_request() {
    let fork = Fork::failing(wrong_total());
    for (event, payload, with) in [
        (
            "pull_request",
            json!({ "pull_request": { "number": 7 } }),
            json!({}),
        ),
        (
            "check_suite",
            json!({ "check_suite": { "head_sha": fork.sha } }),
            json!({}),
        ),
        ("status", json!({ "sha": fork.sha }), json!({})),
        (
            "workflow_dispatch",
            json!({}),
            json!({ "pull-request": "7" }),
        ),
        (
            "workflow_dispatch",
            json!({}),
            json!({ "run": fork.run.to_string() }),
        ),
    ] {
        let finished = fork.runner().event(event, &payload).run(&with).success();

        assert!(
            finished.summary.contains("PR #7"),
            "{event} {with}: {finished:#?}"
        );
    }
}

#[test]
#[ignore = "needs bash, curl, jq and PyYAML"]
fn deep_and_since_reach_the_scan() {
    let fork = Fork::failing(wrong_total());
    let runner = fork.runner();

    let finished = runner
        .run(&json!({ "deep": "true", "since": "3d" }))
        .success();

    let report: Value =
        serde_json::from_str(&runner.product.read(&finished.outputs["report"])).unwrap();
    assert_eq!(
        (
            report["scan"]["deep"].as_bool(),
            report["scan"]["window_days"].as_f64()
        ),
        (Some(true), Some(3.0))
    );
}

#[test]
#[ignore = "needs bash, curl, jq and PyYAML"]
fn an_event_of_the_default_branch_is_nothing_to_do() {
    let fork = Fork::failing(wrong_total());
    let (run, sha) = fork.server.with_world(|world| {
        let mut suite = world.commit(30).ci([pass("unit")]);
        (suite.id(), suite.sha())
    });
    for (event, payload) in [
        ("workflow_run", json!({ "workflow_run": { "id": run } })),
        ("status", json!({ "sha": sha })),
    ] {
        let finished = fork
            .runner()
            .event(event, &payload)
            .run(&json!({ "comment": "true" }))
            .success();

        assert_eq!(
            (&*finished.outputs["status"], &*finished.outputs["report"]),
            ("no_pull_request", "")
        );
    }
}

#[test]
#[ignore = "needs bash, curl, jq and PyYAML"]
fn a_push_is_reported_in_the_summary_when_that_is_asked_for() {
    let fork = Fork::failing(wrong_total());
    let run = fork
        .server
        .with_world(|world| world.commit(5).ci([wrong_total()]).id());
    let payload = json!({ "workflow_run": { "id": run } });

    let finished = fork
        .runner()
        .event("workflow_run", &payload)
        .run(&json!({ "commits": "true", "comment": "true" }))
        .success();

    assert_eq!(finished.outputs["status"], "blocking");
    assert!(
        finished.summary.contains("Began at"),
        "{}",
        finished.summary
    );
    assert_eq!(fork.server.take_writes(), [""; 0]);
}

#[test]
#[ignore = "needs bash, curl, jq and PyYAML"]
fn what_cannot_be_answered_fails_the_step_with_no_status() {
    let fork = Fork::failing(wrong_total());
    let runner = fork.runner();
    runner.product.write(
        "forged.json",
        r#"{"schema_version": 1, "status": "passing"}"#,
    );
    for (with, message) in [
        (json!({ "token": "expired" }), "token"),
        (json!({ "comment": "yes" }), "comment must be true or false"),
        (json!({ "pull-request": "7", "run": "1" }), "only one"),
        (json!({ "pull-request": "--version" }), "--version"),
        (json!({ "pull-request": "demo" }), "demo"),
        (json!({ "since": "$(mkdir ran)\n::warning::x" }), "--since"),
        (
            json!({ "report": "missing.json" }),
            "no report at missing.json",
        ),
        (json!({ "report": "forged.json" }), "is not a report"),
    ] {
        let finished = runner.run(&with);

        assert!(finished.error().contains(message), "{finished:#?}");
        assert!(
            finished.outputs["status"].is_empty() && !finished.log.contains("\n::warning"),
            "{finished:#?}"
        );
    }
    assert!(!runner.product.path("ran").exists());
    assert!(
        runner
            .event("push", &json!({}))
            .run(&json!({}))
            .error()
            .contains("names no pull request")
    );
}

#[test]
#[ignore = "needs bash, curl, jq and PyYAML"]
fn in_the_workflows_to_copy_only_jobs_that_are_given_a_report_can_write() {
    let action = read_yaml("action.yml");
    for file in ["ci-flake-classifier.yml", "other-ci.yml"] {
        let workflow = read_yaml(&format!("examples/workflows/{file}"));
        assert!(
            workflow["permissions"] == json!({})
                && !workflow.to_string().contains("actions/checkout")
        );
        for (name, job) in workflow["jobs"].as_object().unwrap() {
            let with = inputs(job);
            let can_write = job["permissions"]
                .as_object()
                .unwrap()
                .values()
                .any(|access| access == "write");

            assert_eq!(can_write, with.get("report").is_some(), "{file}: {name}");
            assert!(
                with.as_object()
                    .unwrap()
                    .keys()
                    .all(|input| action["inputs"].get(input).is_some())
            );
        }
    }
}

#[test]
#[ignore = "needs bash, curl, jq and PyYAML"]
fn the_ledgers_workflow_only_installs_the_binary() {
    let fork = Fork::failing(connection_reset());
    let workflow = read_yaml("examples/workflows/flake-ledger.yml");
    assert!(
        fork.runner()
            .run(&inputs(&workflow["jobs"]["sync"]))
            .success()
            .log
            .contains("Using ")
    );
    assert!(fork.server.take_exchanges().is_empty());
}
