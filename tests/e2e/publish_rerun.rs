//! `publish rerun`: one call for each run in which nothing is real.

use crate::stories::*;
use crate::support::server::READ_ONLY_TOKEN;
use crate::support::world::{DAY, Job};
use crate::support::{Fault, Outcome, Product, Server, World, fail, log, pass, running};

const RERUN: &str = "POST rerun-failed-jobs 201";
const REFUSED: &str = "POST rerun-failed-jobs 403";

/// A server, and a product that has saved its report on number 7.
struct Classified {
    server: Server,
    product: Product,
}

impl Classified {
    fn new(world: World) -> Self {
        let server = Server::start(world);
        let classified = Self {
            product: Product::new(&server),
            server,
        };
        classified.classify();
        classified
    }

    fn classify(&self) {
        self.product
            .write("report.json", self.product.run(["7"]).success());
    }

    fn rerun(&self) -> Outcome {
        self.product.run(["publish", "rerun", "report.json"])
    }

    /// Of the newest run.
    fn run_id(&self) -> u64 {
        self.server
            .with_world(|world| world.runs().last().expect("there is a run").1.id)
    }

    #[track_caller]
    fn assert_skipped(&self, why: &str) {
        let printed = self.rerun().report();
        assert_eq!(
            printed.each("results", "outcome"),
            ["skipped"],
            "{printed:?}"
        );
        assert!(
            printed.each("results", "detail")[0].contains(why),
            "{printed:?}"
        );
        assert!(self.server.take_writes().is_empty());
    }

    #[track_caller]
    fn assert_refused(&self, why: &str) {
        let outcome = self.rerun();
        assert_eq!(outcome.code, Some(2), "{outcome:#?}");
        assert!(
            outcome.json()["error"]
                .as_str()
                .is_some_and(|error| error.contains(why)),
            "{outcome:#?}"
        );
        assert_eq!(self.server.take_writes(), [REFUSED]);
    }
}

fn flaky() -> Classified {
    Classified::new(pull_with_known_flake())
}

fn lost_download() -> Job {
    fail("build", log::failed_download())
}

fn type_error() -> Job {
    fail("types", log::tsc("src/cart.ts"))
}

#[test]
fn several_cleared_jobs_and_their_follower_take_one_call() {
    let pull = Classified::new(pull_with([
        connection_reset(),
        lost_download(),
        fail("ci-ok", log::gate()),
    ]));

    let printed = pull.rerun().report();

    assert_eq!(printed["changed"], true);
    assert_eq!(printed["results"][0]["run_id"], pull.run_id());
    assert_eq!(pull.server.take_writes(), [RERUN]);
}

#[test]
fn a_real_failure_keeps_its_whole_run_from_being_rerun() {
    Classified::new(pull_with([connection_reset(), type_error()])).assert_skipped("types");
}

#[test]
fn a_failure_that_could_not_be_read_does_too() {
    Classified::new(pull_with([lost_download(), fail("docs", "").log_expired()]))
        .assert_skipped("docs");
}

#[test]
fn a_real_failure_that_is_listed_under_a_twin_run_does_too() {
    let mut world = pull_with([type_error()]);
    world
        .pull(7)
        .head()
        .ci([connection_reset(), type_error()])
        .event("push");
    let mut mirrored = pull_with([connection_reset(), type_error()]);
    mirrored.pull(7).head().ci([type_error()]).event("push");

    for pull in [world, mirrored].map(Classified::new) {
        assert_eq!(pull.rerun().report()["changed"], false);
    }
}

#[test]
fn each_run_is_decided_by_itself() {
    let mut world = pull_with([connection_reset()]);
    world.pull(7).head().workflow("Types", [type_error()]);
    world.pull(7).head().workflow("Build", [lost_download()]);
    let pull = Classified::new(world);

    assert_eq!(
        pull.rerun().report().each("results", "outcome"),
        ["rerun", "skipped", "rerun"]
    );
    assert_eq!(pull.server.take_writes(), [RERUN; 2]);
}

#[test]
fn a_green_pull_request_has_nothing_to_rerun() {
    Classified::new(pull_with([pass("unit")])).assert_skipped("No workflow run has failed");
}

#[test]
fn a_report_that_leaves_out_failures_reruns_nothing() {
    let pull = flaky();
    let mut report = pull.product.run(["7"]).json();
    report["omitted_checks"] = 1.into();
    pull.product.write("report.json", report.to_string());

    pull.assert_skipped("does not list every failure");
}

#[test]
fn an_attempt_is_rerun_once_and_the_third_never() {
    let pull = flaky();

    for _ in 1..3 {
        pull.rerun().success();
        assert_eq!(pull.server.take_writes(), [RERUN]);
        let run = pull.run_id();
        pull.server
            .with_world(|world| world.run(run).finish(wrong_total()).id());
        pull.assert_skipped("already been rerun");
        pull.classify();
    }

    assert_eq!(pull.rerun().report()["changed"], false);
    assert!(pull.server.take_writes().is_empty());
}

#[test]
fn three_attempts_are_the_limit_whatever_the_report_advises() {
    let mut world = known_flake();
    world
        .pull(7)
        .push(60)
        .ci([pass("unit")])
        .rerun([pass("unit")])
        .rerun([wrong_total()]);

    Classified::new(world).assert_skipped("three attempts");
}

#[test]
fn nothing_is_rerun_after_a_newer_push() {
    let pull = flaky();
    pull.server.with_world(|world| world.pull(7).push(1).sha());

    pull.assert_skipped("the head is now");
}

#[test]
fn a_report_cannot_rerun_a_run_of_another_commit() {
    let pull = flaky();
    let other = pull
        .server
        .with_world(|world| world.commit(5).workflow("Deploy", [lost_download()]).id());
    let mut report = pull.product.run(["7"]).json();
    report["classifications"][0]["run_id"] = other.into();
    pull.product.write("report.json", report.to_string());

    pull.assert_skipped("not a run of the commit that was judged");
}

#[test]
fn a_run_that_is_still_going_is_left_alone() {
    Classified::new(pull_with([connection_reset(), running("e2e")]))
        .assert_skipped("still running");
}

#[test]
fn a_rerun_that_someone_starts_at_the_last_moment_is_explained() {
    let pull = flaky();
    let run = pull.run_id();
    let start = Fault::change(move |world| _ = world.run(run).rerun([running("unit")]));
    pull.server.inject(start.on_path("/rerun-failed-jobs"));

    pull.assert_refused("still running");
}

#[test]
fn a_run_that_is_too_old_is_explained() {
    let mut world = World::new();
    world.pull(7).push(31 * DAY).ci([lost_download()]);

    Classified::new(world).assert_refused("30 days");
}

#[test]
fn a_read_only_token_is_told_which_permission_it_lacks() {
    let Classified { server, product } = flaky();

    Classified {
        server,
        product: product.env("GH_TOKEN", READ_ONLY_TOKEN),
    }
    .assert_refused("actions: write");
}

#[test]
fn a_refusal_of_one_run_does_not_stop_the_next() {
    let mut world = pull_with([connection_reset()]);
    world.pull(7).head().workflow("Build", [lost_download()]);
    let pull = Classified::new(world);
    pull.server
        .inject(Fault::Forbidden.on_path("/rerun-failed-jobs").times(1));

    assert_eq!(pull.rerun().json()["changed"], true);
    assert_eq!(pull.server.take_writes(), [REFUSED, RERUN]);
}

#[test]
fn a_lost_reply_is_not_followed_by_a_second_call() {
    let pull = flaky();
    pull.server
        .inject(Fault::LostReply.on_path("/rerun-failed-jobs"));

    assert_eq!(pull.rerun().report().each("results", "outcome"), ["rerun"]);
    assert_eq!(pull.server.take_writes(), [RERUN]);
}

#[test]
fn after_a_lost_reply_a_run_that_is_going_again_was_rerun_though_its_attempt_lags() {
    let pull = flaky();
    let run = pull.run_id();
    pull.server
        .inject(Fault::Status(504).on_path("/rerun-failed-jobs"));
    let restart = Fault::change(move |world| _ = world.run(run).finish(running("unit")));
    pull.server
        .inject(restart.on_path(run).on_method("GET").after(1));

    assert_eq!(pull.rerun().report().each("results", "outcome"), ["rerun"]);
}

#[test]
fn a_dry_run_says_what_it_would_rerun() {
    let pull = flaky();

    let plan = pull
        .product
        .run(["publish", "rerun", "report.json", "--dry-run"])
        .report();

    assert_eq!(plan.each("results", "outcome"), ["rerun"]);
    assert_eq!(plan["changed"], false);
    assert!(pull.server.take_writes().is_empty());
}

/// Over a hundred legs whose download failed, which is more than a printed report holds.
fn many_failed_downloads() -> impl Iterator<Item = Job> {
    (0..120).map(|leg| fail(&format!("unit ({leg})"), log::failed_download()))
}

#[test]
fn a_report_that_was_cut_to_size_is_still_rerun() {
    let pull = Classified::new(pull_with(many_failed_downloads()));
    assert_ne!(pull.product.run(["7"]).json()["omitted_checks"], 0);

    pull.rerun().success();

    assert_eq!(pull.server.take_writes(), [RERUN]);
}

#[test]
fn a_real_failure_that_was_cut_from_the_report_still_stops_the_rerun() {
    let pull = Classified::new(pull_with(many_failed_downloads()));
    let mut report = pull.product.run(["7"]).json();
    report["status"] = "blocking".into();
    report["omitted"][0]["classification"] = "genuine".into();
    report["omitted"][0]["action"] = "fix".into();
    pull.product.write("report.json", report.to_string());

    pull.assert_skipped("a check that the report leaves out");
}

#[test]
fn a_later_releases_signal_and_cause_are_accepted_and_its_action_is_not_taken_for_a_rerun() {
    let pull = flaky();
    let mut report = pull.product.run(["7"]).json();
    let check = &mut report["classifications"][0];
    check["signals"][0]["type"] = "new_signal".into();
    check["counter_signals"] = serde_json::json!([{"type": "new_doubt", "detail": "a new doubt"}]);
    check["cause"] = "new_cause".into();
    check["failing_tests"][0]["cause"] = "new_cause".into();
    check["action"] = "new_action".into();
    report["next_step"]["action"] = "new_action".into();
    pull.product.write("report.json", report.to_string());

    pull.assert_skipped("would not settle unit");
    let markdown = pull.product.run(["render", "report.json"]).success();
    assert!(markdown.contains("a new doubt"), "{markdown}");
    pull.product
        .run(["publish", "comment", "report.json"])
        .success();
    assert_eq!(pull.server.take_writes().len(), 1);
}
