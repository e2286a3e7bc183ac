//! A branch as the subject, and publishing without a pull request.

use crate::commits::outcome;
use crate::stories::*;
use crate::support::world::{DAY, cancelled, running, skipped};
use crate::support::{Fault, Product, Report, Server, World, fail, log, pass};

pub fn of_main(world: World) -> Report {
    let server = Server::start(world);
    Product::new(&server).run(["--branch"]).report()
}

#[test]
fn a_branch_is_as_its_newest_finished_run() {
    let mut world = green_base();
    world.commit(60).ci([wrong_total()]);
    world.commit(50).ci([pass("unit")]);
    assert_eq!(of_main(world)["status"], "passing");

    let mut world = green_base();
    world.commit(60).ci([wrong_total()]);
    world
        .commit(50)
        .ci([cancelled("unit", "The run was canceled by @maintainer.")]);
    world.commit(40).ci([running("unit")]);
    let report = of_main(world);
    assert_eq!(outcome(&report), "genuine change fix");
    assert_eq!(report.each("pending", "check_name"), ["unit"]);
}

#[test]
fn a_cancelled_run_that_nothing_replaced_is_not_green() {
    let mut world = green_base();
    world
        .commit(50)
        .ci([cancelled("unit", "The run was canceled by @maintainer.")]);

    assert_eq!(of_main(world)["status"], "blocking");
}

#[test]
fn a_green_push_does_not_hide_a_red_night_however_many_came_since() {
    for pushes in [1, 120] {
        let mut world = green_base();
        world
            .commit(DAY)
            .workflow("Nightly", [wrong_total()])
            .event("schedule");
        world.commit(900).workflow("Docs", [wrong_total()]);
        for at in 0..pushes {
            world.commit(600 - at).ci([pass("unit")]);
        }

        let report = of_main(world);

        let mut workflows = report.each("classifications", "workflow");
        workflows.sort();
        assert_eq!(workflows, ["Docs", "Nightly"]);
    }
}

#[test]
fn a_run_that_skips_the_job_that_was_red_does_not_make_the_branch_green() {
    for (before, status) in [(wrong_total(), "unverified"), (pass("unit"), "passing")] {
        let mut world = green_base();
        world.commit(60).ci([pass("lint"), before]);
        for at in 0..15 {
            world.commit(50 - at).ci([pass("lint"), skipped("unit")]);
        }

        assert_eq!(of_main(world)["status"], status);
    }
}

#[test]
fn a_run_that_fails_sooner_does_not_mend_a_broken_branch() {
    let download = || fail("unit", log::failed_download());
    for (before, newest, status) in [
        (wrong_total(), download(), "unverified"),
        (wrong_total(), lost_runner("unit"), "unverified"),
        (pass("unit"), download(), "not_blocking"),
    ] {
        let mut world = green_base();
        world.commit(60).ci([before]);
        world.commit(50).ci([newest]);

        let report = of_main(world);

        assert_eq!(report["status"], status);
        assert_eq!(report["next_step"]["action"], "rerun");
    }
}

#[test]
fn a_run_that_hit_its_time_limit_is_not_taken_for_a_superseded_one() {
    let mut world = green_base();
    let limit = "The job has exceeded the maximum execution time of 10m0s";
    world.commit(60).ci([cancelled("unit", limit)]);
    world.commit(5).ci([running("unit")]);

    assert_eq!(of_main(world)["status"], "blocking");
}

#[test]
fn a_disabled_workflow_is_left_out_and_a_long_silent_one_is_a_gap() {
    let mut world = green_base();
    world.commit(60 * DAY).workflow("Silent", [wrong_total()]);
    world.commit(100).workflow("Retired", [wrong_total()]);
    world.commit(50).ci([pass("unit")]);
    world.disabled_workflows.push("Retired");

    let report = of_main(world);

    assert_eq!(report["summary"]["total_failures"], 0);
    assert_eq!(
        report.each("gaps", "what"),
        ["a recent run of Silent (push)"]
    );
}

#[test]
fn a_forks_branch_of_the_same_name_is_not_the_branch() {
    let mut world = green_base();
    world
        .pull(7)
        .fork()
        .branch("main")
        .push(10)
        .ci([wrong_total()]);

    assert_eq!(of_main(world)["status"], "passing");
}

#[test]
fn a_branch_that_cannot_be_judged_gets_the_cause_and_the_cure() {
    let mut world = green_base();
    world.commit_on("quiet", 10);
    let server = Server::start(world);
    let product = Product::new(&server);
    let error = |name| product.run(["--branch", name]).error();

    assert!(error("nowhere").contains("has no branch nowhere. Check its name"));
    assert!(error("quiet").contains("No workflow has run on the branch quiet"));
    assert!(error("main~2").contains("give a branch's name"));
    server.inject(Fault::Status(403).on_path("event=schedule"));
    assert!(error("main").contains("Could not read the branch's runs"));
}

#[test]
fn a_saved_branch_gives_the_same_report_offline() {
    let mut world = green_base();
    world.commit(60).ci([wrong_total()]);
    world.commit(50).ci([running("unit")]);
    let server = Server::start(world);
    let product = Product::new(&server);

    let live = product
        .run(["--branch", "--save-snapshot", "main.json"])
        .report();

    assert_eq!(live["status"], "blocking");
    assert_eq!(product.run(["--snapshot", "main.json"]).report().0, live.0);
}

#[test]
fn waiting_on_a_broken_branch_goes_on_until_the_fix_has_run() {
    let mut world = green_base();
    world.commit(60).ci([wrong_total()]);
    let fix = world.commit(5).ci([running("unit")]).id();
    let server = Server::start(world);
    let finish = Fault::change(move |world| _ = world.run(fix).finish(pass("unit")));
    server.inject(finish.on_path("/actions/workflows?").after(1).times(1));

    let report = Product::new(&server)
        .run(["--branch", "--wait", "1m"])
        .report();

    assert_eq!(report["status"], "passing");
}

#[test]
fn a_branchs_flake_is_rerun_unless_a_newer_run_has_started_and_nothing_is_commented() {
    for (has_moved_on, wanted) in [(false, "rerun"), (true, "skipped")] {
        let mut world = known_flake();
        world.commit(20).ci([wrong_total()]);
        if has_moved_on {
            world.commit(10).ci([running("unit")]);
        }
        let server = Server::start(world);
        let product = Product::new(&server);
        product.write("report.json", product.run(["--branch"]).success());
        let publish = |what| product.run(["publish", what, "report.json"]).report();

        assert_eq!(publish("comment").each("results", "outcome"), ["skipped"]);
        assert_eq!(publish("rerun").each("results", "outcome"), [wanted]);
    }
}

#[test]
fn a_broken_branch_as_people_and_agents_read_it() {
    let mut world = green_base();
    world
        .commit(90)
        .titled("Round prices")
        .changing("src/cart.py");
    world.pull(97).push(200);
    world
        .pull(97)
        .merge(80)
        .titled("Add coupons @team")
        .ci([wrong_total()]);
    world.commit(70).ci([wrong_total()]);
    let server = Server::start(world);
    let product = Product::new(&server);

    for format in ["text", "markdown", "brief"] {
        let printed = product.run(["--branch", "--format", format]).success();
        insta::assert_snapshot!(format!("a_broken_branch_as_{format}"), printed);
    }
}
