//! That nothing is red does not make a head green: its checks must have run.

use crate::stories::*;
use crate::support::world::Job;
use crate::support::{
    Fault, Product, Server, World, cancelled, classify, fail, pass, running, skipped,
};

#[track_caller]
fn assert_has_not_run(world: World, check: &str) {
    let report = classify(world, 7);
    assert_eq!(report["status"], "unverified", "{report:?}");
    assert_eq!(report.each("gaps", "what"), [check]);
    assert!(
        report["next_step"]["summary"].to_string().contains(check),
        "{report:?}"
    );
}

#[track_caller]
fn assert_passing(world: World) {
    let report = classify(world, 7);
    assert_eq!(report["status"], "passing", "{report:?}");
}

/// The workflow "CI" ran `before` on the push before. Only "Labels" has run on the head.
fn silent_since(before: Job) -> World {
    let mut world = pull_with([before]);
    world.pull(7).push(30).workflow("Labels", [pass("label")]);
    world
}

#[test]
fn a_workflow_that_was_red_on_the_push_before_must_run_again() {
    let mut ran_again = silent_since(wrong_total());
    ran_again.pull(7).head().ci([pass("unit")]);

    assert_has_not_run(silent_since(wrong_total()), "CI");
    assert_has_not_run(
        silent_since(cancelled("unit", "The run was canceled by @author-7.")),
        "CI",
    );
    assert_passing(ran_again);
    assert_passing(silent_since(pass("unit")));
}

#[test]
fn a_cleared_failure_does_not_stand_in_for_a_workflow_that_has_not_run_again() {
    for (before, status) in [
        (wrong_total(), "unverified"),
        (pass("unit"), "not_blocking"),
    ] {
        let mut world = silent_since(before);
        world.pull(7).head().workflow("Site", [lost_runner("site")]);

        assert_eq!(classify(world, 7)["status"], status);
    }
}

#[test]
fn a_status_that_was_red_on_the_push_before_must_be_posted_again() {
    let after = |state| {
        let mut world = green_base();
        world.pull(7).push(60).status("ci/packaging", state, "");
        world
            .pull(7)
            .push(30)
            .status("licence", "success", "Signed");
        world
    };
    let mut posted_again = after("failure");
    posted_again
        .pull(7)
        .head()
        .status("ci/packaging", "success", "Built");

    assert_has_not_run(after("failure"), "ci/packaging");
    assert_passing(posted_again);
    assert_passing(after("success"));
}

#[test]
fn an_app_that_was_red_on_the_push_before_must_do_more_than_get_a_suite() {
    let with_checks = |checks: Vec<Job>| {
        let mut world = green_base();
        world
            .pull(7)
            .push(60)
            .app("Device Farm", [fail("phones", "")]);
        world.pull(7).push(30).ci([pass("unit")]);
        world.pull(7).head().app("Device Farm", checks);
        world
    };

    assert_has_not_run(with_checks(Vec::new()), "Device Farm");
    assert_passing(with_checks(vec![pass("phones")]));
}

#[test]
fn a_job_that_was_cancelled_and_then_skipped_has_not_run() {
    let then = |unit: Job| {
        let superseded = cancelled(
            "unit",
            "Canceling since a higher priority waiting request for CI exists",
        );
        let mut world = pull_with([superseded, pass("lint")]);
        world
            .pull(7)
            .head()
            .ci([unit, pass("lint"), skipped("deploy")])
            .at(30);
        world
    };

    assert_has_not_run(then(skipped("unit")), "unit");
    assert_passing(then(pass("unit")));
}

fn skipped_since(before: Job) -> World {
    let mut world = pull_with([before, pass("lint")]);
    world.pull(7).push(30).ci([skipped("unit"), pass("lint")]);
    world
}

#[test]
fn a_job_that_was_red_on_the_push_before_and_is_skipped_now_has_not_run() {
    assert_has_not_run(skipped_since(wrong_total()), "unit");
    assert_has_not_run(skipped_since(fail("unit (arm)", "")), "unit (arm)");
    assert_passing(skipped_since(pass("unit")));
}

#[test]
fn earlier_pushes_that_cannot_be_seen_leave_the_head_unverified() {
    let mut world = pull_with([fail("lint", ""), pass("unit")]);
    world.pull(7).push(30).ci([skipped("unit"), pass("lint")]);
    let server = Server::start(world);
    let product = Product::new(&server);
    assert_eq!(
        product.run(["7", "--no-cache"]).report()["status"],
        "passing"
    );

    server.inject(Fault::Forbidden.on_body("nodes(ids"));

    let report = product.run(["7"]).report();
    assert_eq!(report["status"], "unverified");
    assert_eq!(
        report.each("gaps", "what"),
        ["the jobs that were red before"]
    );
}

fn ignoring(names: &str, mut world: World) -> World {
    world.file(CONFIGURATION, &format!("[checks]\nignore = ['{names}']"));
    world
}

#[test]
fn an_ignored_job_need_not_run_again() {
    assert_passing(ignoring("unit", skipped_since(wrong_total())));
    assert_has_not_run(ignoring("docs", skipped_since(wrong_total())), "unit");
}

#[test]
fn ignored_jobs_alone_do_not_make_a_head_passing() {
    let only_ignored = pull_with([pass("label"), skipped("unit")]);

    assert_eq!(
        classify(ignoring("label", only_ignored), 7)["status"],
        "no_checks"
    );
    assert_passing(ignoring("label", pull_with([pass("label"), pass("unit")])));
}

#[test]
fn a_page_of_ignored_jobs_does_not_hide_one_that_is_running() {
    let beside_previews = |previews: usize, unit: Job| {
        let previews = (0..previews).map(|number| running(&format!("preview ({number})")));
        ignoring("preview*", pull_with(previews.chain([unit, pass("lint")])))
    };

    assert_eq!(
        classify(beside_previews(100, running("unit")), 7)["status"],
        "pending"
    );
    assert_eq!(
        classify(beside_previews(3, running("unit")), 7)["status"],
        "pending"
    );
    assert_passing(beside_previews(3, pass("unit")));
}
