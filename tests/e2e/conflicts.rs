//! GitHub runs no `pull_request` workflow on a conflict, so every check that is there can be green.

use crate::stories::*;
use crate::support::{Fault, Product, Report, Server, World, classify, pass};

/// Only a workflow that needs no merge has run on number 7.
fn only_labelled(mergeable: &'static str) -> World {
    let mut world = green_base();
    let head = world.pull(7).mergeable(mergeable).push(60);
    head.workflow("Labels", [pass("label")])
        .event("pull_request_target");
    world
}

/// GitHub works the answer out only after it was first asked.
fn unknown_and_then(mergeable: &'static str, mut world: World) -> Report {
    world.pull(7).mergeable("UNKNOWN");
    let server = Server::start(world);
    let works_it_out = Fault::change(move |world| {
        world.pull(7).mergeable(mergeable);
    });
    server.inject(works_it_out.on_body("mergeable").after(1));
    Product::new(&server).run(["7"]).report()
}

#[track_caller]
fn assert_sent_to_resolve(report: &Report) {
    assert_eq!(report["status"], "unverified", "{report:?}");
    assert_eq!(report["next_step"]["action"], "resolve_conflicts");
    assert_eq!(report.each("gaps", "what"), ["checks of the merged code"]);
}

#[test]
fn green_checks_beside_a_conflict_are_not_passing() {
    let report = classify(only_labelled("CONFLICTING"), 7);

    assert_sent_to_resolve(&report);
    assert_eq!(
        report["next_step"]["commands"][0],
        "gh pr checkout 7 --repo acme/shop"
    );
    assert_eq!(classify(only_labelled("MERGEABLE"), 7)["status"], "passing");
}

#[test]
fn the_headline_names_a_conflict() {
    for (mergeable, names_it) in [("CONFLICTING", true), ("MERGEABLE", false)] {
        let server = Server::start(only_labelled(mergeable));

        let text = Product::new(&server)
            .run(["7", "--format", "markdown"])
            .success();

        assert_eq!(
            text.contains("No answer: a conflict with the base branch"),
            names_it,
            "{text}"
        );
    }
}

#[test]
fn a_conflict_that_github_had_not_worked_out_is_asked_for_again() {
    assert_sent_to_resolve(&unknown_and_then("CONFLICTING", only_labelled("UNKNOWN")));
    assert_eq!(
        unknown_and_then("MERGEABLE", only_labelled("UNKNOWN"))["status"],
        "passing"
    );
}

#[test]
fn a_cleared_flake_does_not_hide_a_conflict() {
    assert_sent_to_resolve(&unknown_and_then("CONFLICTING", pull_with_known_flake()));
    assert_eq!(
        unknown_and_then("MERGEABLE", pull_with_known_flake())["status"],
        "not_blocking"
    );
}

#[test]
fn a_conflict_that_stays_unknown_is_a_gap_unless_a_run_tested_the_merge() {
    let mut merged_cleanly = only_labelled("UNKNOWN");
    merged_cleanly.pull(7).head().ci([pass("unit")]);

    let (unknown, tested) = (
        classify(only_labelled("UNKNOWN"), 7),
        classify(merged_cleanly, 7),
    );

    assert_eq!(
        unknown.each("gaps", "what"),
        ["whether there is a conflict"]
    );
    assert_eq!(tested["status"], "passing");
    assert!(tested.each("gaps", "what").is_empty(), "{tested:?}");
}

#[test]
fn a_real_failure_beside_a_conflict_still_blocks() {
    let mut world = pull_with([wrong_total()]);
    world.pull(7).mergeable("CONFLICTING");

    let report = classify(world, 7);

    assert_eq!(report["status"], "blocking");
    assert_eq!(report.verdict("unit"), REAL);
    assert_eq!(report["next_step"]["action"], "resolve_conflicts");
}

#[test]
fn a_merged_pull_request_has_no_conflict_to_resolve() {
    let mut world = only_labelled("CONFLICTING");
    world.pull(7).merge(10);

    assert_eq!(classify(world, 7)["status"], "passing");
}
