//! A required check that never reported is in no list of the head's checks.

use crate::stories::*;
use crate::support::server::Rule;
use crate::support::{Fault, Product, Report, Server, World, classify, pass, running, skipped};

fn protected(check: &str, mut world: World) -> World {
    world.require(check);
    world
}

fn only_unit() -> World {
    pull_with([pass("unit")])
}

#[track_caller]
fn assert_unreported(report: &Report, what: &str) {
    assert_eq!(report["status"], "unverified", "{report:?}");
    assert_eq!(report.each("gaps", "what"), [what]);
}

#[track_caller]
fn assert_passing(report: &Report) {
    assert_eq!(report["status"], "passing", "{report:?}");
}

#[test]
fn a_check_that_protection_requires_must_have_reported() {
    assert_unreported(&classify(protected("browser", only_unit()), 7), "browser");
    assert_passing(&classify(protected("unit", only_unit()), 7));
}

#[test]
fn a_required_check_that_was_skipped_or_is_running_has_reported() {
    for (job, status) in [
        (skipped("browser"), "passing"),
        (running("browser"), "pending"),
    ] {
        let report = classify(protected("browser", pull_with([pass("unit"), job])), 7);

        assert_eq!(report["status"], status);
        assert!(report.each("gaps", "what").is_empty(), "{report:?}");
    }
}

#[test]
fn a_cleared_flake_does_not_stand_in_for_a_required_check() {
    let with = |check| classify(protected(check, pull_with_known_flake()), 7);

    assert_unreported(&with("browser"), "browser");
    assert_eq!(with("unit")["status"], "not_blocking");
}

#[test]
fn protection_that_graphql_hides_from_an_administrator_is_still_found() {
    let as_administrator = |check, world| {
        let mut world = protected(check, world);
        world.viewer_permission = "ADMIN";
        classify(world, 7)
    };

    assert_unreported(&as_administrator("browser", only_unit()), "browser");
    assert_unreported(
        &as_administrator("browser", pull_with_known_flake()),
        "browser",
    );
    assert_passing(&as_administrator("unit", only_unit()));
}

#[test]
fn a_check_that_a_ruleset_requires_must_have_reported_whatever_protection_asks() {
    let with = |check| {
        let mut world = protected("unit", only_unit());
        world.require_by_ruleset(check);
        classify(world, 7)
    };

    assert_unreported(&with("browser"), "browser");
    assert_passing(&with("unit"));
}

#[test]
fn a_required_name_may_be_a_commit_status() {
    let with = |context| {
        let mut world = protected("ci/packaging", only_unit());
        world.pull(7).head().status(context, "success", "Built");
        classify(world, 7)
    };

    assert_passing(&with("ci/packaging"));
    assert_unreported(&with("licence"), "ci/packaging");
}

#[test]
fn a_required_check_is_found_past_the_first_hundred_passing_jobs() {
    let shards = || pull_with((1..=120).map(|shard| pass(&format!("unit ({shard})"))));

    assert_passing(&classify(protected("unit (120)", shards()), 7));
    assert_unreported(
        &classify(protected("unit (121)", shards()), 7),
        "unit (121)",
    );
}

fn despite(rules: impl IntoIterator<Item = Rule>, world: World) -> Report {
    let server = Server::start(world);
    rules.into_iter().for_each(|rule| server.inject(rule));
    Product::new(&server).run(["7"]).report()
}

#[test]
fn a_list_of_required_checks_that_cannot_be_read_is_not_taken_for_empty() {
    const LISTS: &str = "the checks that the base branch requires";
    let no_rules = || Fault::FieldForbidden("rules").on_body("rules(");
    let no_rule = || Fault::FieldForbidden("refUpdateRule").on_body("refUpdateRule");
    let no_branch = || Fault::Forbidden.on_path("/branches/");

    assert_unreported(&despite([no_rules()], only_unit()), LISTS);
    assert_unreported(&despite([no_branch()], only_unit()), LISTS);
    assert_unreported(
        &despite([no_rule(), no_branch()], pull_with_known_flake()),
        LISTS,
    );
    // GraphQL and REST each stand in for the other.
    assert_passing(&despite([no_rule()], protected("unit", only_unit())));
    assert_passing(&despite([no_branch()], protected("unit", only_unit())));
    assert_unreported(
        &despite([no_rule()], protected("browser", only_unit())),
        "browser",
    );
}

#[test]
fn what_is_required_today_is_not_asked_of_a_merged_pull_request() {
    let mut world = protected("browser", only_unit());
    world.pull(7).merge(10);

    assert_passing(&classify(world, 7));
}
