//! A commit as the subject.

use crate::stories::*;
use crate::support::log::TEST_FILE;
use crate::support::world::{DAY, Job};
use crate::support::{Product, Report, Server, World, fail, log, pass};

pub fn of_commit(world: World, sha: &str) -> Report {
    let server = Server::start(world);
    Product::new(&server).run(["--commit", sha]).report()
}

/// "genuine change fix".
pub fn outcome(report: &Report) -> String {
    let entry = report.check("unit");
    let words =
        ["classification", "cause", "action"].map(|field| entry[field].as_str().expect("a word"));
    words.join(" ")
}

fn timeout() -> Job {
    fail("unit", log::pytest("test_total", "Failed: Timeout >30.0s"))
}

#[test]
fn a_failure_is_the_commits_unless_its_parent_has_it_too() {
    for (parent, wanted) in [
        (pass("unit"), "genuine change fix"),
        (wrong_total(), "genuine base_branch fix"),
    ] {
        let mut world = green_base();
        world.commit(60).ci([parent]);
        let sha = world.commit(50).ci([wrong_total()]).sha();
        world.commit(40).ci([pass("unit")]);

        let report = of_commit(world, &sha);

        assert_eq!(outcome(&report), wanted);
        assert_eq!(report["pr_number"], 0);
    }
}

#[test]
fn what_inherited_a_commits_failure_neither_clears_nor_excuses_it() {
    for is_fixed in [false, true] {
        let mut world = green_base();
        let sha = world.commit(100).ci([wrong_total()]).sha();
        world.pull(8).push(90).ci([wrong_total()]);
        world.pull(9).push(80).ci([wrong_total()]);
        world.commit(70).ci([wrong_total()]);
        if is_fixed {
            world.commit(60).ci([pass("unit")]);
        }

        assert_eq!(outcome(&of_commit(world, &sha)), "genuine change fix");
    }
}

#[test]
fn a_known_flake_is_cleared_unless_an_untested_commit_before_it_changed_the_test() {
    for (file, wanted) in [
        ("README.md", "flaky flaky_test rerun"),
        (TEST_FILE, "genuine change fix"),
    ] {
        let mut world = known_flake();
        world.commit(21).changing(file);
        let sha = world
            .commit(20)
            .changing("README.md")
            .ci([wrong_total()])
            .sha();

        assert_eq!(outcome(&of_commit(world, &sha)), wanted);
    }
}

#[test]
fn the_pull_request_that_became_the_commit_is_no_evidence_of_a_flake() {
    let mut world = green_base();
    world
        .pull(7)
        .push(100)
        .ci([wrong_total()])
        .rerun([pass("unit")]);
    let sha = world.pull(7).merge(20).ci([wrong_total()]).sha();

    assert_eq!(outcome(&of_commit(world, &sha)), "genuine change fix");
}

#[test]
fn a_nightly_timeout_is_weighed_against_all_that_changed_since_the_night_before() {
    for (file, status) in [
        ("docs/cart.md", "not_blocking"),
        ("src/cart.py", "unverified"),
    ] {
        let mut world = green_base();
        world
            .commit(DAY)
            .workflow("Nightly", [pass("unit")])
            .event("schedule");
        world.commit(600).changing(file).ci([pass("unit")]);
        let head = world.commit(20).changing("README.md");
        let sha = head
            .workflow("Nightly", [timeout()])
            .event("schedule")
            .sha();

        assert_eq!(of_commit(world, &sha)["status"], status, "{file}");
    }
}

#[test]
fn a_scheduled_run_that_has_none_before_it_is_not_cleared() {
    let mut world = green_base();
    let head = world.commit(20).changing("README.md");
    let sha = head.workflow("Weekly", [timeout()]).event("schedule").sha();

    let report = of_commit(world, &sha);

    assert_eq!(report["status"], "blocking");
    assert_eq!(report.each("gaps", "what"), ["the changed files"]);
}

#[test]
fn a_scheduled_failure_on_a_commit_that_passed_is_the_environments() {
    for (mut world, job, wanted) in [
        (green_base(), wrong_total(), "genuine environment fix"),
        (green_base(), timeout(), "genuine environment fix"),
        (known_flake(), wrong_total(), "flaky flaky_test rerun"),
        (
            green_base(),
            fail("unit", log::failed_download()),
            "suspected_flaky infrastructure rerun",
        ),
    ] {
        let sha = world.commit(60).ci([pass("unit")]).sha();
        world.at_commit(&sha).ci([job]).event("schedule").at(10);

        assert_eq!(outcome(&of_commit(world, &sha)), wanted);
    }
}

#[test]
fn a_download_that_fails_commit_after_commit_blocks() {
    for (commits, status) in [(1, "not_blocking"), (3, "blocking")] {
        let mut world = green_base();
        let mut sha = String::new();
        for at in 0..commits {
            sha = world
                .commit(60 - 10 * at)
                .ci([fail("unit", log::failed_download())])
                .sha();
        }

        assert_eq!(of_commit(world, &sha)["status"], status);
    }
}

#[test]
fn a_run_that_another_workflow_started_counts_only_where_it_is_named() {
    let mut world = green_base();
    let sha = world.commit(60).ci([pass("lint")]).sha();
    let deploy = world.at_commit(&sha).workflow("Deploy", [wrong_total()]);
    let run = deploy.event("workflow_run").id().to_string();
    let server = Server::start(world);
    let product = Product::new(&server);

    let by_commit = product.run(["--commit", &sha]).report();
    assert_eq!(by_commit["status"], "passing");
    assert_eq!(by_commit.each("gaps", "what"), ["Deploy (workflow_run)"]);
    assert_eq!(product.run(["--run", &run]).report()["status"], "blocking");
}

#[test]
fn an_old_push_of_a_pull_request_is_not_cleared_by_its_own_diff_alone() {
    let mut world = known_flake();
    let sha = world
        .pull(7)
        .files([TEST_FILE])
        .push(60)
        .ci([wrong_total()])
        .sha();
    world.pull(7).push(30);

    assert_eq!(of_commit(world, &sha)["status"], "blocking");
}

#[test]
fn the_first_commit_of_another_branch_inherits_from_the_one_that_it_left() {
    let mut world = World::new();
    let root = world.commits[0].sha.clone();
    world.at_commit(&root).ci([wrong_total()]).at(100);
    let sha = world.commit_on("release", 20).ci([wrong_total()]).sha();

    let report = of_commit(world, &sha);

    assert_eq!(outcome(&report), "genuine base_branch fix");
    assert_eq!(report["subject"]["branch"], "release");
}

#[test]
fn a_commit_whose_job_stopped_early_is_part_of_the_next_ones_change() {
    let mut world = known_flake();
    world
        .commit(30)
        .changing(TEST_FILE)
        .ci([fail("unit", log::failed_download())]);
    let sha = world.commit(20).ci([wrong_total()]).sha();

    assert_eq!(outcome(&of_commit(world, &sha)), "genuine change fix");
}

#[test]
fn a_long_first_push_of_a_branch_is_not_cleared_by_its_last_commit() {
    let mut world = known_flake();
    for at in 0..9 {
        world.commit_on("release", 40 - at);
    }
    let sha = world.commit_on("release", 20).ci([wrong_total()]).sha();

    assert_eq!(of_commit(world, &sha)["status"], "blocking");
}

#[test]
fn a_known_flake_that_the_next_commit_has_too_is_not_cleared() {
    for (next, status) in [(pass("unit"), "not_blocking"), (wrong_total(), "blocking")] {
        let mut world = known_flake();
        let sha = world.commit(30).ci([wrong_total()]).sha();
        world.commit(20).ci([next]);

        assert_eq!(of_commit(world, &sha)["status"], status);
    }
}

#[test]
fn a_manual_run_is_not_replaced_by_the_next() {
    let mut world = green_base();
    let sha = world
        .commit(60)
        .ci([wrong_total()])
        .event("workflow_dispatch")
        .sha();
    world
        .at_commit(&sha)
        .ci([pass("unit")])
        .event("workflow_dispatch")
        .at(10);

    assert_eq!(of_commit(world, &sha)["status"], "blocking");
}
