//! A report says no more than is known.

use crate::ledger_stories::{LEDGER, synced};
use crate::stories::*;
use crate::support::world::{DAY, Job};
use crate::support::{Product, Report, Server, World, classify, fail, log, pass};

fn headline(world: World) -> String {
    let text = Product::new(&Server::start(world))
        .run(["7", "--format", "text"])
        .success();
    text.lines().next().unwrap_or_default().to_owned()
}

#[test]
fn a_verdict_that_rests_on_finding_no_flake_is_only_probable() {
    for (changed, confidence, words) in [
        ("shop/stock.py", "moderate", "This change probably broke CI"),
        (log::TRACED_FILE, "high", "This change broke CI"),
    ] {
        let world = || changing(changed, pull_with([wrong_total()]));

        let (report, headline) = (classify(world(), 7), headline(world()));

        assert_eq!(report.verdict("unit"), REAL);
        assert_eq!(report.check("unit")["confidence"], confidence);
        assert!(headline.contains(words), "{headline}");
    }
}

#[test]
fn a_failure_that_comes_back_on_its_rerun_is_no_longer_only_probable() {
    for (reruns, confidence) in [(0, "moderate"), (1, "high")] {
        let mut world = green_base();
        let first = world.pull(7).push(60).ci([wrong_total()]);
        (0..reruns).fold(first, |run, _| run.rerun([wrong_total()]));

        assert_eq!(classify(world, 7).check("unit")["confidence"], confidence);
    }
}

fn note_on_unread_logs(world: World, flags: &[&str]) -> Option<String> {
    let report = Product::new(&Server::start(world))
        .run(["7"].iter().chain(flags))
        .report();
    let notes = report["notes"].as_array().into_iter().flatten();
    notes
        .map(ToString::to_string)
        .find(|note| note.contains("unread"))
}

#[test]
fn a_probable_verdict_says_how_many_logs_went_unread_and_how_to_read_them() {
    let note = |flags| note_on_unread_logs(buried_flake(), flags).unwrap_or_default();

    let (by_default, capped) = (note(&[]), note(&["--deep", "--max-logs", "3"]));

    assert!(
        by_default.contains("6 failed logs") && by_default.contains("--deep"),
        "{by_default}"
    );
    assert!(
        capped.contains("18 failed logs") && capped.contains("--max-logs"),
        "{capped}"
    );
}

#[test]
fn unread_logs_go_unmentioned_where_there_are_none_or_they_could_not_help() {
    assert_eq!(note_on_unread_logs(pull_with([wrong_total()]), &[]), None);
    assert_eq!(
        note_on_unread_logs(changing(log::TEST_FILE, buried_flake()), &[]),
        None
    );
    assert_eq!(note_on_unread_logs(buried_flake(), &["--deep"]), None);
}

#[track_caller]
fn shows_outweighed_evidence(report: &Report) -> bool {
    assert_eq!(report.verdict("unit"), REAL);
    report.check("unit")["signals"]
        .to_string()
        .contains("outweighed")
}

#[test]
fn a_flake_that_came_and_went_on_an_earlier_push_is_shown_though_it_is_outweighed() {
    for (rerun, is_shown) in [(pass("unit"), true), (wrong_total(), false)] {
        let mut world = green_base();
        world.pull(7).push(90).ci([wrong_total()]).rerun([rerun]);
        world
            .pull(7)
            .files([log::TRACED_FILE])
            .push(60)
            .ci([wrong_total()]);

        assert_eq!(shows_outweighed_evidence(&classify(world, 7)), is_shown);
    }
}

#[test]
fn a_recorded_flake_is_shown_though_it_is_outweighed() {
    let mut world = changing(log::TRACED_FILE, pull_with([wrong_total()]));
    world
        .pull(1)
        .push(20 * DAY)
        .ci([wrong_total()])
        .rerun([pass("unit")]);
    let (_server, product) = synced(world);

    assert!(shows_outweighed_evidence(
        &product.run(["7", "--ledger", LEDGER]).report()
    ));
    assert!(!shows_outweighed_evidence(&product.run(["7"]).report()));
}

/// Restoring the cache fails, after `steps`.
fn broken_cache(steps: &str) -> Job {
    let cache = "##[group]Run actions/cache/restore@v4\nwith:\n  path: .venv\n##[endgroup]\n\
                 ##[error]The archive has no entry for the key\n";
    fail("unit", format!("{steps}{cache}"))
}

#[test]
fn a_job_that_failed_in_its_set_up_blocks_and_is_not_the_changes_fault() {
    let world = || changing("shop/stock.py", pull_with([broken_cache("")]));

    let (report, headline) = (classify(world(), 7), headline(world()));

    assert_eq!(report.verdict("unit"), "unknown infrastructure investigate");
    assert_eq!(report.check("unit")["rule"], "set_up");
    assert_eq!(report["status"], "blocking");
    assert!(headline.contains("could not be set up"), "{headline}");
}

#[test]
fn it_may_be_the_changes_fault_if_that_edits_ci_or_its_code_has_run() {
    for (changed, steps) in [
        (".github/workflows/ci.yml", String::new()),
        (".python-version", String::new()),
        ("shop/stock.py", log::step("python make_key.py", "")),
    ] {
        let world = changing(changed, pull_with([broken_cache(&steps)]));

        assert_eq!(classify(world, 7).verdict("unit"), REAL, "{changed}");
    }
}
