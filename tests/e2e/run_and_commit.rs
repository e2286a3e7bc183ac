//! Finding the subject from what an event gives, from an address, or from a branch's name.

use crate::stories::*;
use crate::support::{Outcome, Product, Server, World};

fn find(world: World, flag: &str, value: impl ToString) -> Outcome {
    Product::new(&Server::start(world)).run([flag, &value.to_string()])
}

#[track_caller]
fn assert_found(outcome: Outcome) {
    assert_eq!(outcome.report()["pr_number"], 7);
}

#[track_caller]
fn assert_no_pull_request(outcome: Outcome) {
    assert_eq!(outcome.report()["subject"]["kind"], "commit");
}

#[test]
fn a_run_leads_to_its_pull_request_whatever_the_branch_is_called() {
    let mut world = green_base();
    let run = world
        .pull(7)
        .branch("fix/a&b#1+é")
        .push(60)
        .ci([wrong_total()])
        .id();

    assert_found(find(world, "--run", run));
}

#[test]
fn a_forks_run_is_told_from_other_branches_of_that_name() {
    let mut world = green_base();
    let run = world
        .pull(7)
        .fork()
        .branch("main")
        .push(60)
        .ci([wrong_total()])
        .id();
    world
        .pull(8)
        .fork()
        .branch("main")
        .push(30)
        .ci([wrong_total()]);
    world.pull(9).branch("main").base("release").push(20);

    assert_found(find(world, "--run", run));
}

#[test]
fn an_older_run_leads_to_the_open_pull_request_and_its_present_head_is_judged() {
    let mut world = green_base();
    world.pull(6).branch("topic").push(600);
    world.pull(6).merge(500);
    let run = world
        .pull(7)
        .branch("topic")
        .push(60)
        .ci([wrong_total()])
        .id();
    let head = world.pull(7).force_push(30).ci([wrong_total()]).sha();

    let report = find(world, "--run", run).report();
    assert_eq!(report["head_sha"], head);
    assert!(
        report["notes"]
            .to_string()
            .contains("tested another commit")
    );
}

#[test]
fn a_run_of_the_merge_queue_leads_to_the_queued_pull_request() {
    let mut world = pull_with([wrong_total()]);
    let run = world.pull(7).enqueue(10).ci([wrong_total()]).id();

    assert_found(find(world, "--run", run));
}

#[test]
fn a_fork_cannot_pose_as_the_merge_queue() {
    let mut world = green_base();
    world.pull(8).push(90).ci([wrong_total()]);
    let run = world
        .pull(7)
        .fork()
        .branch("gh-readonly-queue/main/pr-8-abc123")
        .push(60)
        .ci([wrong_total()])
        .id();

    assert_found(find(world, "--run", run));
}

#[test]
fn a_push_to_the_default_branch_has_no_pull_request_though_one_came_from_that_branch() {
    let mut world = green_base();
    world.pull(7).branch("main").base("release").push(60);
    let run = world.commit(10).ci([wrong_total()]).id();

    assert_no_pull_request(find(world, "--run", run));
}

#[test]
fn a_run_that_does_not_exist_is_named() {
    assert!(
        find(green_base(), "--run", 12)
            .error()
            .contains("no workflow run 12")
    );
}

#[test]
fn a_commit_leads_to_the_pull_request_whose_head_it_is() {
    let mut world = green_base();
    let head = world.pull(7).fork().push(60).ci([wrong_total()]).sha();
    world.pull(8).stacked_on(7).push(30);
    let server = Server::start(world);

    assert_found(Product::new(&server).run(["--commit", &head]));
    assert_found(Product::new(&server).run(["--commit", &head[..7].to_uppercase()]));
}

#[test]
fn a_commit_is_found_behind_a_hundred_newer_open_pull_requests() {
    let mut world = green_base();
    let head = world.pull(7).push(600).sha();
    for number in 100..220 {
        world.pull(number).push(60);
    }
    let server = Server::start(world);

    assert_found(Product::new(&server).run(["--commit", &head]));
    let unknown = Product::new(&server).run(["--commit", "0000000"]);
    assert!(unknown.error().contains("has no commit 0000000"));
}

#[test]
fn a_commit_that_is_no_longer_a_head_has_no_pull_request() {
    let mut world = green_base();
    let older = world.pull(7).push(60).sha();
    world.pull(7).push(30);

    assert_no_pull_request(find(world, "--commit", older));
}

#[test]
fn a_commit_must_look_like_one_and_only_one_target_may_be_named() {
    for arguments in [
        &["--commit", "main"][..],
        &["7", "--run", "1"],
        &["--run", "1", "--commit", "abcdef0"],
    ] {
        let outcome = Product::offline().run(arguments);
        assert_eq!(outcome.code, Some(2));
        assert!(
            !(outcome.stdout + &outcome.stderr).contains("could not reach"),
            "{arguments:?}"
        );
    }
}

#[test]
fn a_script_can_keep_the_error_for_what_has_no_pull_request() {
    let mut world = green_base();
    let run = world.commit(10).ci([wrong_total()]).id().to_string();
    let server = Server::start(world);
    let product = Product::new(&server).env("CI_FLAKE_ONLY_PULL_REQUESTS", "1");

    let error = product.run(["--run", &run]).error();

    assert!(error.contains(" belongs to no pull request, "), "{error}");
}

#[test]
fn every_address_that_a_report_prints_leads_back_to_it() {
    let server = Server::start(pull_with([wrong_total()]));
    let product = Product::new(&server);
    let report = product.run(["7"]).report();
    let entry = report.check("unit");
    let (run, job) = (&entry["run_id"], &entry["job_id"]);

    for path in [
        format!("actions/runs/{run}/attempts/1"),
        format!("actions/runs/{run}/job/{job}?pr=7#step:3:1"),
        format!("runs/{job}"),
        format!("commit/{}", report["head_sha"].as_str().unwrap()),
    ] {
        assert_found(product.run([format!("acme/shop/{path}")]));
    }
    let elsewhere = product.run([format!("https://git.example/acme/shop/actions/runs/{run}")]);
    assert!(elsewhere.error().contains("GH_HOST=git.example"));
    assert!(
        product
            .run(["acme/shop/runs/1"])
            .error()
            .contains("no job 1")
    );
}

#[test]
fn a_branchs_name_leads_to_its_open_pull_request_and_never_to_a_strangers_main() {
    let mut world = green_base();
    world.pull(6).branch("fix/cart").push(600);
    world.pull(6).merge(500);
    world.pull(7).branch("fix/cart").push(60);
    world.pull(8).fork().branch("fix/cart").push(50);
    world.pull(9).fork().branch("main").push(40);
    world.pull(10).fork().branch("patch-1").push(30);
    world.pull(11).fork().branch("patch-1").push(20);
    let server = Server::start(world);
    let product = Product::new(&server);

    assert_found(product.run(["fix/cart"]));
    assert!(product.run(["main"]).error().contains("--branch main"));
    assert!(product.run(["patch-1"]).error().contains("#11, #10"));
    assert!(product.run(["doctr"]).error().contains("is no command"));
}
