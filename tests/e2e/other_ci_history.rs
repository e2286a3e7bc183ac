//! A check on another CI system has earlier tries, a base and a history, as a job of Actions does.

use std::cell::Cell;

use serde_json::json;

use crate::stories::*;
use crate::support::providers::{BUILDKITE_FILES, BUILDKITE_PAGE, OtherCi, PROW_LISTING, Reply};
use crate::support::world::DAY;
use crate::support::{Product, Report, Server, World, log};

const CHECK: &str = "pull-unit";
const ON_THE_BASE: &str = "post-unit";
const ENTRYPOINT: &str = r#"{"component":"entrypoint","error":"wrapped process failed: exit status 1","level":"error","msg":"Error executing test process"}"#;

/// A repository on Prow, whose base passed two days ago. Number 7 changes only documentation.
struct Shop {
    world: World,
    ci: OtherCi,
    base: String,
    builds: Cell<u64>,
}

fn wrong_total() -> Option<String> {
    Some(log::output_of(&log::pytest("test_total", log::WRONG_TOTAL)))
}

impl Shop {
    fn new() -> Self {
        let mut shop = Self {
            world: World::new(),
            ci: OtherCi::start(),
            base: String::new(),
            builds: Cell::new(0),
        };
        shop.ci.on(PROW_LISTING, Reply::json(json!({})));
        shop.land(2 * DAY, None);
        shop
    }

    /// A commit of the base. Its job fails if there is a `failure`.
    fn land(&mut self, minutes_ago: i64, failure: Option<String>) {
        self.base = self.world.commit(minutes_ago).sha();
        let sha = self.base.clone();
        self.post(&sha, ON_THE_BASE, failure);
    }

    fn push(&mut self, number: u64, minutes_ago: i64) -> String {
        let pull = self.world.pull(number).files([DOCUMENTATION]);
        pull.push(minutes_ago).sha()
    }

    /// One try on the newest base. Gives its address.
    fn post(&mut self, sha: &str, name: &str, failure: Option<String>) -> String {
        let state = if failure.is_some() {
            "failure"
        } else {
            "success"
        };
        let url = self.build(sha, state, failure);
        self.status(sha, name, state, "Job ended.", &url);
        url
    }

    fn status(&mut self, sha: &str, name: &str, state: &'static str, words: &str, url: &str) {
        let description = format!("{words} BaseSHA:{}", self.base);
        let commit = self.world.at_commit(sha);
        commit.status(name, state, &description).linking_to(url);
    }

    fn build(&self, sha: &str, state: &str, failure: Option<String>) -> String {
        self.builds.set(self.builds.get() + 1);
        let path = format!("logs/jobs/unit/{}", self.builds.get());
        let pulls = if sha == self.base {
            json!([])
        } else {
            json!([{"sha": sha}])
        };
        let record = json!({
            "spec": {"refs": {"base_sha": self.base, "pulls": pulls}},
            "status": {"state": state},
        });
        let output = match failure {
            Some(output) => format!("{output}\n{ENTRYPOINT}"),
            None => log::output_of(&log::pytest_passing(1000)),
        };
        let folder = format!("https://storage.googleapis.com/{path}");
        self.ci
            .on(format!("{folder}/prowjob.json"), Reply::json(record));
        let log = Reply::text(format!("+ pytest\n{output}\n"));
        self.ci.on(format!("{folder}/build-log.txt"), log);
        format!("https://prow.example/view/gs/{path}")
    }

    fn fail_ours(&mut self) {
        let head = self.push(7, 60);
        self.post(&head, CHECK, wrong_total());
    }

    fn start(self) -> (Server, Product) {
        let server = Server::start(self.world);
        let variables = self.ci.variables.iter();
        let product = variables.fold(Product::new(&server), |product, (name, value)| {
            product.env(name, value)
        });
        (server, product)
    }

    fn run(self, arguments: &[&str]) -> Report {
        let (_server, product) = self.start();
        product.run(arguments).report()
    }
}

fn with_a_known_flake() -> Shop {
    let mut shop = Shop::new();
    let other = shop.push(1, 600);
    shop.post(&other, CHECK, wrong_total());
    shop.post(&other, CHECK, None);
    shop.fail_ours();
    shop
}

#[test]
fn a_failure_that_passed_on_a_retest_elsewhere_is_flaky_and_the_step_is_a_comment() {
    let report = with_a_known_flake().run(&["7"]);

    assert_eq!(
        report.verdict(CHECK),
        "flaky flaky_test rerun",
        "{report:?}"
    );
    let check = report.check(CHECK);
    assert!(check["run_id"].is_null() && check["job_id"].is_null() && check["workflow"].is_null());
    assert_eq!(
        report["next_step"]["commands"],
        json!(["gh pr comment 7 --repo acme/shop --body /retest"])
    );
}

#[test]
fn publish_rerun_says_that_it_writes_nothing_to_a_provider() {
    let (_server, product) = with_a_known_flake().start();
    product.write("report.json", product.run(["7"]).success());

    let printed = product.run(["publish", "rerun", "report.json"]).report();

    assert_eq!(printed.each("results", "outcome"), ["skipped"]);
    assert!(
        printed.each("results", "detail")[0].starts_with("Nothing is written to another CI system")
    );
}

#[test]
fn a_saved_snapshot_gives_the_same_verdict_without_the_provider() {
    let (_server, product) = with_a_known_flake().start();
    let live = product.run(["7", "--save-snapshot", "saved.json"]).report();

    let saved = product.run(["--snapshot", "saved.json"]).report();

    assert_eq!(saved.check(CHECK), live.check(CHECK));
}

#[test]
fn a_pass_on_a_newer_base_shows_no_flake() {
    let mut shop = Shop::new();
    let other = shop.push(1, 600);
    shop.post(&other, CHECK, wrong_total());
    shop.land(500, None);
    shop.post(&other, CHECK, None);
    shop.fail_ours();

    assert_eq!(shop.run(&["7"]).verdict(CHECK), REAL);
}

#[test]
fn an_override_is_no_pass_at_either_address() {
    for keeps_the_address in [true, false] {
        let mut shop = Shop::new();
        let other = shop.push(1, 600);
        let failed = shop.post(&other, CHECK, wrong_total());
        let (words, url) = match keeps_the_address {
            true => ("Job succeeded.", failed),
            false => ("Overridden by ada", shop.build(&other, "success", None)),
        };
        shop.status(&other, CHECK, "success", words, &url);
        shop.fail_ours();

        assert_eq!(shop.run(&["7"]).verdict(CHECK), REAL, "{words}");
    }
}

#[test]
fn a_green_namesake_that_ran_at_the_same_time_is_no_pass() {
    for (ran_at_once, expected) in [(false, "flaky flaky_test rerun"), (true, REAL)] {
        let mut shop = Shop::new();
        let head = shop.push(7, 60);
        let green = shop.build(&head, "success", None);
        let red = shop.build(&head, "failure", wrong_total());
        let mut postings = [
            ("pending", &green),
            ("success", &green),
            ("pending", &red),
            ("failure", &red),
        ];
        if ran_at_once {
            postings.swap(1, 2);
        }
        for (state, url) in postings {
            shop.status(&head, CHECK, state, "Job", url);
        }

        assert_eq!(shop.run(&["7"]).verdict(CHECK), expected);
    }
}

#[test]
fn a_forks_retest_is_no_evidence() {
    let mut shop = Shop::new();
    let other = shop.world.pull(1).fork().push(600).sha();
    shop.post(&other, CHECK, wrong_total());
    shop.post(&other, CHECK, None);
    shop.fail_ours();

    assert_eq!(shop.run(&["7"]).verdict(CHECK), REAL);
}

#[test]
fn a_broken_base_is_found_under_another_name_and_a_retest_picks_up_its_fix() {
    for (is_fixed, action) in [(false, "wait_for_base"), (true, "rerun")] {
        let mut shop = Shop::new();
        shop.land(300, wrong_total());
        shop.land(200, wrong_total());
        shop.fail_ours();
        if is_fixed {
            shop.land(30, None);
        }

        let report = shop.run(&["7"]);

        assert_eq!(
            report.verdict(CHECK),
            format!("genuine base_branch {action}"),
            "{report:?}"
        );
    }
}

#[test]
fn a_red_branch_names_the_commit_that_broke_it() {
    let mut shop = Shop::new();
    shop.land(300, wrong_total());
    let first_red = shop.base.clone();
    shop.land(200, wrong_total());

    let report = shop.run(&["--branch"]);

    assert_eq!(
        report.check(ON_THE_BASE)["broken_since"]["first_red_sha"],
        first_red,
        "{report:?}"
    );
}

#[test]
fn a_backtest_judges_each_failure_before_its_own_retest() {
    let mut shop = Shop::new();
    for (number, minutes_ago) in [(1, 600), (2, 300)] {
        let head = shop.push(number, minutes_ago);
        shop.post(&head, CHECK, wrong_total());
        shop.post(&head, CHECK, None);
    }

    let result = shop.run(&["backtest"]);

    assert_eq!(
        result.each("cases", "outcome"),
        ["flake", "flake"],
        "{result:?}"
    );
    assert_eq!(result.each("cases", "classification"), ["flaky", "genuine"]);
}

/// Buildkite has only a status for the build, whose jobs have these results and outputs.
fn whole_build(jobs: &[(&str, i32, String)]) -> Report {
    let mut shop = Shop::new();
    let head = shop.push(7, 60);
    let mut records = Vec::new();
    for (at, (state, exit_status, output)) in jobs.iter().enumerate() {
        let id = format!("0190aaaa-bbbb-4ccc-8ddd-00000000000{at}");
        records.push(json!({
            "id": id, "type": "script", "name": format!("job {at}"), "state": state,
            "exit_status": exit_status, "passed": *exit_status == 0,
        }));
        let log = format!(
            "~~~ Running commands\n\x1b[90m$\x1b[0m make\n{output}\n🚨 Error: The command exited with status 1"
        );
        let log: String = log
            .lines()
            .map(|line| format!("\x1b_bk;t=1767607200000\x07{line}\r\n"))
            .collect();
        shop.ci.on(
            format!("{BUILDKITE_FILES}/jobs/{id}/download.txt"),
            Reply::text(log),
        );
    }
    shop.ci.on(
        format!("{BUILDKITE_PAGE}.json"),
        Reply::json(json!({"commit_id": head})),
    );
    shop.ci.on(
        format!("{BUILDKITE_PAGE}/data/jobs"),
        Reply::json(json!({"records": records})),
    );
    shop.status(
        &head,
        "buildkite/shop",
        "failure",
        "Build #31 failed",
        BUILDKITE_PAGE,
    );
    shop.run(&["7"])
}

#[test]
fn a_whole_build_is_cleared_only_if_each_of_its_red_jobs_is() {
    let download = || ("finished", 1, log::output_of(&log::failed_download()));
    for (other, blocks) in [
        (("finished", 0, String::new()), false),
        (("finished", 1, wrong_total().unwrap()), true),
        (("finished", 1, String::new()), true),
        (("running", 0, String::new()), true),
    ] {
        let report = whole_build(&[download(), other.clone()]);

        assert_eq!(
            report.check("buildkite/shop")["blocks_merge"],
            blocks,
            "{other:?} {report:?}"
        );
    }
}

#[test]
fn a_red_status_whose_build_shows_no_failure_blocks() {
    let report = whole_build(&[("finished", 0, String::new())]);

    assert_eq!(
        report.check("buildkite/shop")["classification"],
        "unknown",
        "{report:?}"
    );
}

#[test]
fn tide_is_waited_for_only_where_a_job_may_not_have_reported() {
    let (labels, job) = (
        "Needs approved, lgtm labels.",
        "Job pull-e2e has not succeeded.",
    );
    for (is_red, words, status) in [
        (true, job, "not_blocking"),
        (false, labels, "passing"),
        (false, job, "pending"),
    ] {
        let mut shop = with_a_known_flake();
        let head = shop.world.pull(7).head().sha();
        if !is_red {
            shop.post(&head, CHECK, None);
        }
        let commit = shop.world.at_commit(&head);
        commit.status("tide", "pending", &format!("Not mergeable. {words}"));

        assert_eq!(shop.run(&["7"])["status"], status, "{words}");
    }
}

#[test]
fn tide_stays_pending_while_no_job_has_been_allowed_to_run() {
    let mut shop = Shop::new();
    let head = shop
        .world
        .pull(7)
        .push(60)
        .status("cla", "success", "Signed");
    head.status("tide", "pending", "Not mergeable. Needs ok-to-test label.");

    assert_eq!(shop.run(&["7"])["status"], "pending");
}

#[test]
fn an_override_or_a_skip_does_not_turn_a_red_check_green() {
    for (words, pushes_again) in [("Overridden by ada", false), ("Skipped.", true)] {
        let mut shop = Shop::new();
        shop.fail_ours();
        let head = match pushes_again {
            true => shop.push(7, 30),
            false => shop.world.pull(7).head().sha(),
        };
        shop.post(&head, "pull-lint", None);
        shop.status(&head, CHECK, "success", words, "https://prow.example/");

        let report = shop.run(&["7"]);

        assert_eq!(report["status"], "unverified", "{report:?}");
        assert_eq!(report.each("gaps", "what"), [CHECK]);
    }
}

#[test]
fn where_the_base_lacks_the_job_a_failure_must_have_come_and_gone() {
    let (fails, passes) = (true, false);
    for (others, is_a_flake) in [
        ([fails, passes, fails, passes], true),
        ([fails, fails, passes, passes], false),
        ([fails, fails, passes, fails], false),
    ] {
        let mut shop = Shop::new();
        shop.world = World::new();
        shop.base = shop.world.commit(2 * DAY).sha();
        for (number, has_failed) in (1..).zip(others) {
            let head = shop.push(number, 1000 - 100 * number as i64);
            shop.post(&head, CHECK, wrong_total().filter(|_| has_failed));
        }
        shop.fail_ours();

        let report = shop.run(&["7"]);

        assert_eq!(
            report["status"] == "not_blocking",
            is_a_flake,
            "{others:?} {report:?}"
        );
    }
}

#[test]
fn a_green_status_is_no_pass_unless_its_build_is_of_this_commit() {
    for (is_ours, status) in [(true, "not_blocking"), (false, "blocking")] {
        let mut shop = Shop::new();
        let head = shop.push(7, 60);
        let tested = if is_ours {
            head.clone()
        } else {
            "9".repeat(40)
        };
        let green = shop.build(&tested, "success", None);
        shop.status(&head, CHECK, "success", "Job ended.", &green);
        shop.post(&head, CHECK, Some("Error: no table carts".to_owned()));

        assert_eq!(shop.run(&["7"])["status"], status);
    }
}
