//! A provider's record may know of a failure that the log does not show. Beside something transient
//! it must not go unnoticed.

use serde_json::{Value, json};

use crate::stories::*;
use crate::support::providers::*;
use crate::support::{Product, Report, Server, World, log};

const FAILED_MARKS: &str = "============================= test session starts ==============================\n\
                            collected 9 items\n\ntests/test_cart.py ..F..F";
const BUILD: &str = "buildkite/shop";

/// Number 7 changes only documentation.
struct Story {
    world: World,
    ci: OtherCi,
    head: String,
}

fn download() -> String {
    log::output_of(&log::failed_download())
}

fn job_id(number: usize) -> String {
    format!("0190aaaa-bbbb-4ccc-8ddd-00000000000{number}")
}

impl Story {
    fn new() -> Self {
        let mut world = green_base();
        let head = world.pull(7).files([DOCUMENTATION]).push(60).sha();
        let ci = OtherCi::start();
        Self { world, ci, head }
    }

    /// With one failing check, whose log shows `output`.
    fn failing_on(provider: &str, output: &str) -> Self {
        let mut story = Self::new();
        let posted = story.ci.failed_build(provider, &story.head, output);
        story.post(posted.name, "failure", &posted.url);
        story
    }

    fn post(&mut self, name: &str, state: &'static str, url: &str) {
        let head = self.world.at_commit(&self.head);
        head.status(name, state, "Ended").linking_to(url);
    }

    /// A build on Buildkite. Each job has its output, and the fields in which it differs from a failed one.
    fn build(&self, jobs: &[(String, Value)]) {
        let mut records = Vec::new();
        for (number, (output, fields)) in jobs.iter().enumerate() {
            let id = job_id(number);
            let mut record = json!({"id": id, "type": "script", "name": "unit", "state": "failed", "exit_status": 1});
            for (field, value) in fields.as_object().expect("fields are an object") {
                record[field] = value.clone();
            }
            let mut log = format!("~~~ Running commands\n$ pytest\n{output}\n");
            if record["state"] == "failed" && record["exit_status"] == 1 {
                log += "🚨 Error: The command exited with status 1\n";
            }
            self.ci.on(
                format!("{BUILDKITE_FILES}/jobs/{id}/download.txt"),
                Reply::text(log),
            );
            records.push(record);
        }
        let (page, jobs) = (json!({"commit_id": self.head}), json!({"records": records}));
        self.ci
            .on(format!("{BUILDKITE_PAGE}.json"), Reply::json(page));
        self.ci
            .on(format!("{BUILDKITE_PAGE}/data/jobs"), Reply::json(jobs));
    }

    fn post_job(&mut self, number: usize, state: &'static str) {
        let url = format!("{BUILDKITE_PAGE}#{}", job_id(number));
        self.post("buildkite/shop/unit", state, &url);
    }

    fn start(self) -> (Server, Product) {
        let server = Server::start(self.world);
        let variables = self.ci.variables.iter();
        let product = variables.fold(Product::new(&server), |product, (name, value)| {
            product.env(name, value)
        });
        (server, product)
    }

    fn report(self) -> Report {
        let (_server, product) = self.start();
        product.run(["7"]).report()
    }

    #[track_caller]
    fn assert_status(self, status: &str) {
        let report = self.report();
        assert_eq!(report["status"], status, "{report:?}");
    }
}

#[test]
fn a_failed_download_alone_is_cleared_at_each_provider() {
    for provider in PROVIDERS {
        Story::failing_on(provider, &download()).assert_status("not_blocking");
    }
}

#[test]
fn a_second_machine_of_circleci_counts_whatever_its_output_ends_with() {
    for flag in ["failed", "timedout", "infrastructure_fail"] {
        let story = Story::failing_on("circleci", &download());
        let other = format!("{CIRCLECI_OUTPUT}/other");
        story.ci.on(
            &other,
            Reply::json(json!([{"message": "Saving the workspace\n"}])),
        );
        let actions = json!([
            {"index": 0, "name": "Persist", flag: true, "output_url": other},
            {"index": 1, "bash_command": "pytest", "failed": true, "output_url": CIRCLECI_OUTPUT},
        ]);
        let record = json!({"vcs_revision": story.head, "outcome": "failed", "steps": [{"actions": actions}]});
        story.ci.on(CIRCLECI, Reply::json(record));

        story.assert_status("blocking");
    }
}

#[test]
fn a_failed_task_of_azure_that_the_log_does_not_show_blocks() {
    for (result, status) in [("succeeded", "not_blocking"), ("failed", "blocking")] {
        let story = Story::failing_on("azure", &download());
        let records = json!([
            {"id": UUID, "type": "Job", "name": "unit", "result": "failed", "log": {"id": 4}},
            {"id": job_id(2), "parentId": UUID, "type": "Task", "result": "failed"},
            {"id": job_id(3), "parentId": UUID, "type": "Task", "result": result},
        ]);
        story.ci.on(
            format!("{AZURE}/timeline"),
            Reply::json(json!({"records": records})),
        );

        story.assert_status(status);
    }
}

#[test]
fn a_pod_that_the_cluster_failed_is_cleared_unless_it_ran_out_of_memory_or_tests_had_failed() {
    let evicted = "Job pod was evicted by the cluster.";
    for (description, output, status) in [
        (evicted, String::new(), "not_blocking"),
        ("Pod scheduling timeout.", String::new(), "not_blocking"),
        (evicted, FAILED_MARKS.to_owned(), "blocking"),
        (
            "Job pod was OOM killed by the cluster.",
            download(),
            "blocking",
        ),
    ] {
        let story = Story::failing_on("prow", &output);
        let record = json!({
            "spec": {"refs": {"pulls": [{"sha": story.head}]}},
            "status": {"state": "error", "description": description},
        });
        story
            .ci
            .on(format!("{PROW}/prowjob.json"), Reply::json(record));
        if !description.contains("OOM") {
            story.ci.on(
                format!("{PROW}/build-log.txt"),
                Reply::text(format!("+ pytest\n{output}\n")),
            );
        }

        story.assert_status(status);
    }
}

#[test]
fn a_process_that_was_killed_is_no_lost_agent() {
    let killed = "🚨 Error: The command was interrupted by a signal: signal: killed";
    for (output, status) in [("compiling", "not_blocking"), (killed, "blocking")] {
        let mut story = Story::new();
        story.build(&[(output.to_owned(), json!({"exit_status": -1}))]);
        story.post(BUILD, "failure", BUILDKITE_PAGE);

        story.assert_status(status);
    }
}

#[test]
fn a_job_whose_status_a_namesake_has_replaced_is_judged_with_its_build() {
    let mut story = Story::new();
    let bug = log::output_of(&log::pytest("test_total", log::WRONG_TOTAL));
    story.build(&[(bug, json!({})), (download(), json!({}))]);
    story.post_job(0, "failure");
    story.post_job(1, "failure");
    story.post(BUILD, "failure", BUILDKITE_PAGE);

    assert_eq!(story.report().verdict(BUILD), REAL);
}

#[test]
fn the_pass_of_another_job_of_the_build_is_no_pass() {
    let passed = json!({"state": "passed", "exit_status": 0});
    let mut retried = passed.clone();
    retried["retried_in_job_uuid"] = job_id(1).into();
    for (first, rule) in [(retried, "passed_here"), (passed, "genuine")] {
        let mut story = Story::new();
        let bug = log::output_of(&log::pytest("test_total", log::WRONG_TOTAL));
        story.build(&[
            (log::output_of(&log::pytest_passing(1000)), first),
            (bug, json!({})),
        ]);
        story.post_job(0, "success");
        story.post_job(1, "failure");

        let report = story.report();

        assert_eq!(
            report.check("buildkite/shop/unit")["rule"],
            rule,
            "{report:?}"
        );
    }
}

#[test]
fn a_job_or_a_retry_that_has_no_status_yet_is_waited_for() {
    let running = || (String::new(), json!({"state": "running"}));
    for first in [json!({}), json!({"retried_in_job_uuid": job_id(1)})] {
        let mut story = Story::new();
        story.build(&[(download(), first), running()]);
        story.post_job(0, "failure");
        story.post(BUILD, "failure", BUILDKITE_PAGE);

        story.assert_status("pending");
    }
}

#[test]
fn reports_that_need_a_token_are_a_gap_and_are_read_once_it_is_set() {
    let story = Story::failing_on("buildkite", &download());
    let listing = format!("{BUILDKITE_API}/jobs/{UUID}/artifacts");
    story.ci.with_token(
        &listing,
        Reply::json(json!([{"id": UUID, "path": "junit.xml"}])),
    );
    let junit = r#"<testsuite><testcase name="test_total"><failure message="assert 1 == 2"/></testcase></testsuite>"#;
    story
        .ci
        .with_token(format!("{listing}/{UUID}/download"), Reply::text(junit));
    let (_server, product) = story.start();

    let without = product.run(["7"]).report();
    let with = product
        .env("BUILDKITE_API_TOKEN", "kite-secret")
        .run(["7"])
        .report();

    assert!(
        without["gaps"].to_string().contains("BUILDKITE_API_TOKEN"),
        "{without:?}"
    );
    assert_eq!(
        [&without["status"], &with["status"]],
        ["not_blocking", "blocking"]
    );
}

#[test]
fn the_brief_format_has_the_providers_rerun_command() {
    let (_server, product) = Story::failing_on("circleci", &download()).start();

    let printed = product.run(["7", "--format", "brief"]).success();

    assert!(printed.contains("circleci workflow rerun"), "{printed}");
}
