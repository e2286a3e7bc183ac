//! A failure that would be cleared, but that the change could have caused, is held for one rerun.

use crate::stories::*;
use crate::support::world::Job;
use crate::support::{Product, Server, World, classify, fail, log, pass};

/// Source that no trace names.
const SOURCE: &str = "shop/stock.py";
/// What [`log::TEST_FILE`] is named after.
const NEAR_THE_TEST: &str = "models/cart.py";

/// On number 1, `job` failed and then passed. Number 7 changes `file`, and has failed `times`.
fn known_flake_beside(file: &str, job: fn() -> Job, times: usize) -> World {
    let mut world = green_base();
    world.pull(1).push(600).ci([job()]).rerun([pass("unit")]);
    let first = world.pull(7).files([file]).push(60).ci([job()]);
    (1..times).fold(first, |run, _| run.rerun([job()]));
    world
}

fn held() -> World {
    changing(SOURCE, pull_with([connection_reset()]))
}

fn cleared() -> World {
    changing(DOCUMENTATION, pull_with([connection_reset()]))
}

#[test]
fn a_symptom_within_the_changes_reach_is_held_and_names_the_file() {
    let report = classify(held(), 7);

    let check = report.check("unit");
    assert_eq!(report.verdict("unit"), HELD);
    assert_eq!(check["classification"], "suspected_flaky");
    assert_eq!(check["confidence"], "low");
    assert_eq!(report.counter_signals("unit"), ["within_reach"]);
    assert!(check["counter_signals"].to_string().contains(SOURCE));
    assert_eq!(report["summary"]["held"], 1);
    assert_eq!(report["next_step"]["action"], "rerun");
    assert_eq!(classify(cleared(), 7).verdict("unit"), SUSPECTED);
}

#[test]
fn a_held_check_exits_8_and_a_cleared_one_0() {
    for (world, status, code) in [(held(), "unverified", 8), (cleared(), "not_blocking", 0)] {
        let server = Server::start(world);

        let outcome = Product::new(&server).run(["7", "--exit-status"]);

        assert_eq!(outcome.json()["status"], status);
        assert_eq!(outcome.code, Some(code));
    }
}

#[test]
fn a_workflow_that_the_error_does_not_name_is_out_of_reach_and_settings_are_not() {
    for (file, verdict) in [(".github/workflows/ci.yml", SUSPECTED), ("uv.lock", HELD)] {
        let world = changing(file, pull_with([connection_reset()]));

        assert_eq!(classify(world, 7).verdict("unit"), verdict, "{file}");
    }
}

#[test]
fn a_known_flake_is_held_by_its_error_and_by_how_close_the_change_comes() {
    for (file, with_a_symptom, with_its_own_error) in [
        (log::TRACED_FILE, REAL, REAL),
        (NEAR_THE_TEST, HELD, HELD),
        (SOURCE, HELD, FLAKY),
        (DOCUMENTATION, FLAKY, FLAKY),
    ] {
        let verdict = |job| classify(known_flake_beside(file, job, 1), 7).verdict("unit");

        assert_eq!(verdict(connection_reset), with_a_symptom, "{file}");
        assert_eq!(verdict(wrong_total), with_its_own_error, "{file}");
    }
}

#[test]
fn a_held_symptom_blocks_when_its_rerun_fails_alike_and_is_gone_when_it_passes() {
    for (rerun, status) in [(connection_reset(), "blocking"), (pass("unit"), "passing")] {
        let mut world = green_base();
        world
            .pull(7)
            .files([SOURCE])
            .push(60)
            .ci([connection_reset()])
            .rerun([rerun]);

        assert_eq!(classify(world, 7)["status"], status);
    }
}

#[test]
fn a_held_known_flake_blocks_the_third_time() {
    for (file, times, verdict) in [
        (SOURCE, 2, HELD),
        (SOURCE, 3, REAL),
        (DOCUMENTATION, 3, "flaky flaky_test investigate"),
    ] {
        let world = known_flake_beside(file, connection_reset, times);

        assert_eq!(
            classify(world, 7).verdict("unit"),
            verdict,
            "{file} {times}"
        );
    }
}

#[test]
fn only_a_pass_on_this_very_commit_clears_what_would_be_held() {
    let mut passed_here = green_base();
    passed_here
        .pull(7)
        .push(60)
        .ci([pass("unit")])
        .rerun([connection_reset()]);
    let mut passed_before = pull_with([pass("unit")]);
    passed_before.pull(7).push(30).ci([connection_reset()]);

    assert_eq!(
        classify(changing(SOURCE, passed_here), 7).verdict("unit"),
        FLAKY
    );
    assert_eq!(
        classify(changing(SOURCE, passed_before), 7).verdict("unit"),
        HELD
    );
}

#[test]
fn a_download_and_a_lost_runner_are_not_held_and_a_test_that_fills_the_disk_is() {
    let full_disk = log::pytest("test_export", "OSError: [Errno 28] No space left on device");
    for (job, verdict) in [
        (fail("unit", log::failed_download()), INFRASTRUCTURE),
        (lost_runner("unit"), INFRASTRUCTURE),
        (fail("unit", full_disk), "held infrastructure rerun"),
    ] {
        assert_eq!(
            classify(changing(SOURCE, pull_with([job])), 7).verdict("unit"),
            verdict
        );
    }
}

#[test]
fn holding_can_be_turned_off_and_a_touched_test_still_blocks() {
    for (hold, file, verdict) in [
        (true, SOURCE, HELD),
        (false, SOURCE, SUSPECTED),
        (false, log::TEST_FILE, REAL),
    ] {
        let mut world = changing(file, pull_with([connection_reset()]));
        world.file(CONFIGURATION, &format!("[change]\nhold = {hold}"));

        assert_eq!(classify(world, 7).verdict("unit"), verdict, "{hold} {file}");
    }
}

#[test]
fn a_held_test_holds_the_job_in_which_a_cleared_one_fails_too() {
    let both = log::pytest_failures(&[
        ("test_total", log::WRONG_TOTAL),
        ("test_payment", log::CONNECTION_RESET),
    ]);
    for (file, verdict) in [(SOURCE, HELD), (DOCUMENTATION, SUSPECTED)] {
        let mut world = known_flake();
        world
            .pull(7)
            .files([file])
            .push(60)
            .ci([fail("unit", &both)]);

        assert_eq!(classify(world, 7).verdict("unit"), verdict);
    }
}

#[test]
fn the_followers_of_a_held_check_are_held_with_it() {
    for (file, verdict) in [
        (SOURCE, "held another_job none"),
        (DOCUMENTATION, "suspected_flaky another_job none"),
    ] {
        let jobs = [connection_reset(), cut_short(), fail("ci-ok", log::gate())];

        let report = classify(changing(file, pull_with(jobs)), 7);

        assert_eq!(
            [report.verdict("unit (arm)"), report.verdict("ci-ok")],
            [verdict; 2]
        );
    }
}

#[test]
fn publish_rerun_reruns_a_held_check_once() {
    let mut world = green_base();
    let run = world
        .pull(7)
        .files([SOURCE])
        .push(60)
        .ci([connection_reset()])
        .id();
    let server = Server::start(world);
    let product = Product::new(&server);
    let publish = || {
        let report = product.run(["7"]).success();
        product
            .run_with_input(["publish", "rerun", "-"], &report)
            .success();
        server.take_writes()
    };

    assert_eq!(publish(), ["POST rerun-failed-jobs 201"]);
    server.with_world(|world| world.run(run).finish(connection_reset()).id());
    assert_eq!(publish(), [""; 0]);
}

/// The text, the Markdown and the comment.
fn shown_to_people(mut world: World) -> [String; 3] {
    world.commit(300).ci([pass("unit"), pass("ci-ok")]);
    let server = Server::start(world);
    let product = Product::new(&server);
    let [json, text, markdown] =
        ["json", "text", "markdown"].map(|format| product.run(["7", "--format", format]).success());
    product
        .run_with_input(["publish", "comment", "-"], &json)
        .success();
    let comment = server.with_world(|world| world.comments_on(7).remove(0).body);
    let shown = comment
        .split("\n<!-- kept for a rerun")
        .next()
        .unwrap_or_default();
    [text, markdown, shown.to_owned()]
}

fn with_a_gate(file: &str) -> World {
    changing(
        file,
        pull_with([connection_reset(), fail("ci-ok", log::gate())]),
    )
}

#[test]
fn no_format_excuses_a_held_check() {
    let [held, cleared] = [SOURCE, DOCUMENTATION].map(|file| shown_to_people(with_a_gate(file)));
    let has_a_tick = |shown: &String| shown.contains(['✓', '✔', '✅']);

    for shown in &held {
        assert!(!has_a_tick(shown) && !shown.contains("fault"), "{shown}");
        assert!(shown.contains("one rerun will tell"), "{shown}");
    }
    assert!(cleared.iter().any(has_a_tick));
    for shown in &cleared {
        assert!(shown.contains("not this change's fault"), "{shown}");
    }
}

#[test]
fn a_held_check_reads_well() {
    let [text, markdown, comment] = shown_to_people(with_a_gate(SOURCE));

    insta::assert_snapshot!("a_held_check_as_text", text);
    insta::assert_snapshot!("a_held_check_as_markdown", markdown);
    insta::assert_snapshot!("a_held_check_as_a_comment", comment);
}
