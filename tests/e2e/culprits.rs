//! Since when a branch has been broken, and by whose commit.

use serde_json::{Value, json};

use crate::branches::of_main;
use crate::commits::of_commit;
use crate::stories::*;
use crate::support::log::TEST_FILE;
use crate::support::world::{DAY, Job, skipped};
use crate::support::{Product, Report, Server, World, classify, fail, log, pass};

fn other_test() -> Job {
    fail(
        "unit",
        log::pytest("test_stock", "AssertionError: assert 1 == 2"),
    )
}

/// A commit for each letter, ten minutes apart, the last `minutes_ago`. It `P`asses, has the `B`ug,
/// fails an`O`ther test, fails a `D`ownload, `S`kips the job, or for `-` has no run.
fn landed(world: &mut World, story: &str, minutes_ago: i64) -> Vec<String> {
    let mut shas = Vec::new();
    for (letter, before_the_last) in story.chars().zip((0..story.len() as i64).rev()) {
        let commit = world.commit(minutes_ago + 10 * before_the_last);
        shas.push(commit.sha());
        let job = match letter {
            'P' => pass("unit"),
            'B' => wrong_total(),
            'O' => other_test(),
            'D' => fail("unit", log::failed_download()),
            'S' => skipped("unit"),
            _ => continue,
        };
        commit.ci([pass("lint"), job]);
    }
    shas
}

/// The positions in `shas` of the last green commit, the first red one, the suspects and the fix.
fn since(report: &Report, shas: &[String]) -> Value {
    let since = &report.check("unit")["broken_since"];
    let at = |sha: &Value| shas.iter().position(|its| sha == its);
    let suspects = since["suspects"].as_array().expect("a list").iter();
    let suspects: Vec<_> = suspects.map(|its| at(&its["sha"])).collect();
    json!([
        at(&since["last_green_sha"]),
        at(&since["first_red_sha"]),
        suspects,
        at(&since["fixed_by_sha"])
    ])
}

#[test]
fn only_a_commit_that_ran_the_test_ends_a_breakage() {
    for (story, wanted) in [
        ("PBBB", json!([0, 1, [1], null])),
        ("P-SB", json!([0, 3, [3, 2, 1], null])),
        ("POBB", json!([1, 2, [2], null])),
        ("PDBB", json!([0, 2, [2, 1], null])),
        ("PBDBB", json!([0, 1, [1], null])),
        ("PBPBB", json!([2, 3, [3], null])),
    ] {
        let mut world = World::new();
        let shas = landed(&mut world, story, 20);

        assert_eq!(since(&of_main(world), &shas), wanted, "{story}");
    }
}

#[test]
fn a_failure_that_passed_on_its_rerun_is_not_the_start() {
    let mut world = green_base();
    let flake = world
        .commit(100)
        .ci([wrong_total()])
        .rerun([pass("unit")])
        .sha();
    let shas = [vec![flake], landed(&mut world, "BB", 20)].concat();

    assert_eq!(since(&of_main(world), &shas), json!([0, 1, [1], null]));
}

#[test]
fn an_old_breakage_is_searched_by_halves_and_past_the_window() {
    let mut world = World::new();
    let old = landed(
        &mut world,
        &format!("P{}{}", "O".repeat(37), "B".repeat(60)),
        9 * DAY,
    );
    landed(&mut world, &"B".repeat(50), 20);
    let server = Server::start(world);

    let report = Product::new(&server).run(["--branch"]).report();

    assert_eq!(since(&report, &old), json!([37, 38, [38], null]));
    let requests = server.take_api_requests();
    let logs = requests.iter().filter(|its| its.path.ends_with("/logs"));
    // Fifteen of them are the history that any verdict reads.
    assert!(logs.count() < 30);
}

#[test]
fn a_start_that_was_not_reached_is_said_and_nobody_is_blamed() {
    let mut world = World::new();
    let shas = landed(&mut world, "BBB", 20);

    let report = of_main(world);

    assert_eq!(since(&report, &shas), json!([null, 0, [], null]));
    assert!(report["notes"].to_string().contains("was not reached"));
}

#[test]
fn of_many_suspects_the_one_that_changes_the_failing_file_is_first() {
    let mut world = World::new();
    let shas = landed(&mut world, &format!("P{}B", "-".repeat(30)), 20);
    world.at_commit(&shas[3]).changing(TEST_FILE);

    let report = of_main(world);

    assert_eq!(
        since(&report, &shas)[2],
        json!([3, 31, 30, 29, 28, 27, 26, 25, 24, 23])
    );
    assert_eq!(report.check("unit")["broken_since"]["complete"], false);
}

#[test]
fn a_pull_request_is_told_whose_commit_it_inherits_and_what_fixed_it() {
    let mut world = green_base();
    world.pull(97).push(900);
    let culprit = world
        .pull(97)
        .merge(500)
        .titled("Add coupons")
        .ci([wrong_total()])
        .sha();
    world.commit(400).ci([wrong_total()]);
    world.pull(7).push(300).ci([wrong_total()]);
    let later = landed(&mut world, "BDPP", 20);

    let report = classify(world, 7);

    let since = &report.check("unit")["broken_since"];
    assert_eq!(
        since["suspects"],
        json!([{ "sha": culprit, "title": "Add coupons", "author": "maintainer", "pr_number": 97 }])
    );
    assert_eq!(since["fixed_by_sha"], later[2]);
}

#[test]
fn a_failed_download_on_the_base_does_not_hide_its_breakage() {
    let mut world = World::new();
    let shas = landed(&mut world, "PBBD", 100);
    world.pull(7).push(60).ci([wrong_total()]);

    let report = classify(world, 7);

    assert_eq!(report.check("unit")["action"], "wait_for_base");
    assert_eq!(since(&report, &shas), json!([0, 1, [1], null]));
}

#[test]
fn a_pass_for_another_event_neither_ends_a_breakage_nor_clears_its_commit() {
    let mut world = World::new();
    let shas = landed(&mut world, "PBBB", 100);
    world
        .at_commit(&shas[2])
        .ci([pass("unit")])
        .event("schedule")
        .at(105);
    world
        .at_commit(&shas[3])
        .ci([pass("unit")])
        .event("merge_group")
        .at(102);

    assert_eq!(since(&of_main(world), &shas), json!([0, 1, [1], null]));
}

#[test]
fn green_pushes_do_not_fix_a_nightly_run_that_is_still_red() {
    let mut world = World::new();
    let shas = landed(&mut world, "PPP", 100);
    world
        .at_commit(&shas[0])
        .ci([wrong_total()])
        .event("schedule")
        .at(115);
    world
        .at_commit(&shas[2])
        .ci([wrong_total()])
        .event("schedule")
        .at(50);

    assert_eq!(
        since(&of_commit(world, &shas[0]), &shas),
        json!([0, 0, [], null])
    );
}

#[test]
fn a_pull_requests_own_failure_has_no_culprit() {
    let report = classify(pull_with([wrong_total()]), 7);

    assert_eq!(report.check("unit")["broken_since"], Value::Null);
}
