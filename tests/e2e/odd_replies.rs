//! What GitHub leaves out, hides or gets stuck on costs that one thing, and clears nothing.

use crate::stories::*;
use crate::support::world::{DAY, Job};
use crate::support::{Fault, Product, Report, Server, World, classify, fail, log, pass, running};

const INHERITED: &str = "genuine base_branch wait_for_base";

#[track_caller]
fn assert_no_gap(report: &Report) {
    assert!(report.each("gaps", "what").is_empty(), "{report:?}");
}

#[test]
fn a_job_that_is_stuck_in_progress_goes_by_its_conclusion() {
    for (job, status) in [
        (pass("unit").stuck(), "passing"),
        (wrong_total().stuck(), "blocking"),
        (running("unit"), "pending"),
    ] {
        let report = classify(pull_with([job]), 7);

        assert_eq!(report["status"], status, "{report:?}");
        assert_eq!(
            report.each("pending", "check_name").is_empty(),
            status != "pending"
        );
    }
}

#[test]
fn a_workflow_that_a_ruleset_imposes_has_a_history_and_only_its_own() {
    let flaked_in = |workflow| {
        let mut world = pull_with([wrong_total()]);
        world.imposed_workflows.push("CI");
        let elsewhere = world.pull(1).push(600).workflow(workflow, [wrong_total()]);
        elsewhere.rerun([pass("unit")]);
        classify(world, 7)
    };

    let report = flaked_in("CI");

    assert_eq!(report.verdict("unit"), FLAKY);
    assert_no_gap(&report);
    assert_eq!(flaked_in("Nightly").verdict("unit"), REAL);
}

/// The base is older than the window. Its commits ran `job`, among 110 runs of a bot.
fn crowded_base(job: &Job, bots_before_it: usize) -> World {
    let mut world = World::new();
    for days_ago in [21, 20] {
        let sha = world.commit(days_ago * DAY).sha();
        for position in 0..=110 {
            if position == bots_before_it {
                world.at_commit(&sha).ci([job.clone()]);
            } else {
                world
                    .at_commit(&sha)
                    .workflow("Bot", [pass("comment")])
                    .event("workflow_run");
            }
        }
    }
    world.pull(7).push(60).ci([wrong_total()]);
    world
}

#[test]
fn a_crowd_of_suites_on_an_old_base_does_not_hide_its_ci_run() {
    for bots_before_it in [0, 105] {
        let report = classify(crowded_base(&wrong_total(), bots_before_it), 7);

        assert_eq!(report.verdict("unit"), INHERITED, "{bots_before_it}");
    }
    assert_eq!(
        classify(crowded_base(&pass("unit"), 0), 7).verdict("unit"),
        REAL
    );
}

#[test]
fn a_private_app_costs_only_its_name() {
    let beside = |check| {
        let mut world = pull_with_known_flake();
        world.pull(7).head().app("Scanner", [check]).private();
        classify(world, 7)
    };

    let (green, red) = (beside(pass("scan")), beside(fail("scan", "")));

    assert_eq!(green["status"], "not_blocking");
    assert_no_gap(&green);
    assert_eq!(red["status"], "unverified");
    assert_eq!(red.verdict("unit"), FLAKY);
    assert_eq!(red.check("scan")["classification"], "external_unknown");
}

#[test]
fn a_server_without_run_attempt_gives_the_same_answers() {
    let mut recovered = green_base();
    recovered
        .pull(7)
        .push(60)
        .ci([wrong_total()])
        .rerun([pass("unit")]);
    let mut repeated = green_base();
    repeated
        .pull(7)
        .push(60)
        .ci([connection_reset()])
        .rerun([connection_reset()]);

    for (world, status) in [
        (pull_with_known_flake(), "not_blocking"),
        (recovered, "passing"),
        (repeated, "blocking"),
    ] {
        let server = Server::enterprise(world);
        let on_a_new_one = Product::new(&server).run(["7"]).report();
        server.with_world(|world| world.has_run_attempt = false);

        let on_an_old_one = Product::new(&server).run(["7"]).report();

        assert_eq!(on_an_old_one["status"], status);
        assert_eq!(on_an_old_one, on_a_new_one);
    }
}

#[test]
fn the_files_of_a_diff_that_is_too_large_for_graphql_are_still_known() {
    let with = |last_file: &str| {
        let mut world = pull_with([connection_reset()]);
        let pages = (0..150).map(|page| format!("docs/page_{page}.md"));
        world
            .pull(7)
            .files(pages.chain([last_file.to_owned()]))
            .huge_diff();
        classify(world, 7)
    };

    let (innocent, touched) = (with(DOCUMENTATION), with(log::TEST_FILE));

    assert_eq!(innocent.verdict("unit"), SUSPECTED);
    assert_no_gap(&innocent);
    assert_eq!(touched["status"], "blocking", "{touched:?}");
}

#[test]
fn files_that_neither_api_lists_are_not_taken_for_none() {
    let mut world = pull_with([connection_reset()]);
    world.pull(7).huge_diff();
    let server = Server::start(world);
    server.inject(Fault::Status(422).on_path("/files"));

    let report = Product::new(&server).run(["7"]).report();

    assert_ne!(report["status"], "not_blocking", "{report:?}");
    assert!(
        report.each("gaps", "what").contains(&"some changed files"),
        "{report:?}"
    );
}

#[test]
fn runs_that_are_forbidden_in_both_apis_give_a_report_that_names_the_permission() {
    for (mut world, status) in [
        (pull_with_known_flake(), "blocking"),
        (pull_with([pass("unit")]), "unverified"),
    ] {
        world.may_read_actions = false;

        let report = classify(world, 7);

        assert_eq!(report["status"], status, "{report:?}");
        assert!(
            report
                .each("gaps", "why")
                .concat()
                .contains("`actions: read`"),
            "{report:?}"
        );
    }
}

#[test]
fn a_run_that_does_not_name_its_suite_spoils_no_other_run() {
    let beside_one_without = |mut world: World| {
        world
            .pull(2)
            .push(500)
            .ci([wrong_total()])
            .without_a_suite_id();
        classify(world, 7).verdict("unit")
    };

    assert_eq!(beside_one_without(pull_with_known_flake()), FLAKY);
    assert_eq!(beside_one_without(pull_with([wrong_total()])), REAL);
}

#[test]
fn a_red_base_whose_runs_do_not_name_their_suites_is_not_taken_for_green() {
    let mut world = pull_with([connection_reset()]);
    for minutes_ago in [300, 200] {
        world
            .commit(minutes_ago)
            .ci([connection_reset()])
            .without_a_suite_id();
    }

    assert_eq!(classify(world, 7)["status"], "blocking");
    assert_eq!(
        classify(pull_with([connection_reset()]), 7)["status"],
        "not_blocking"
    );
}

#[test]
fn a_null_repository_is_not_one_without_a_configuration() {
    let mut world = pull_with_known_flake();
    world.file(CONFIGURATION, "[checks]\ndeterministic = [\"unit\"]");
    let server = Server::start(world);
    assert_eq!(
        Product::new(&server).run(["7"]).report()["status"],
        "blocking"
    );
    let without_the_files = Fault::rewrite(|_, reply| {
        let sections = reply["data"].as_object_mut().into_iter().flatten();
        for (_, section) in sections.filter(|(_, its)| its["object"]["text"].is_string()) {
            section.take();
        }
    });
    server.inject(without_the_files.on_path("/graphql"));

    let error = Product::new(&server).run(["7"]).error();

    assert!(
        error.contains("Could not read the configuration"),
        "{error}"
    );
}

#[test]
fn an_installations_token_is_masked_past_its_dots() {
    // It is put together here, so that no scanner takes this file for a leak.
    let parts = [
        "eyJhbGciOiJub25lIn0",
        "aW52ZW50ZWQtY2xhaW1z",
        "aW52ZW50-ZWQtc2ln_bmF0dXJl",
    ];
    let error = format!(
        "PermissionError: ghs_{}_{} was refused by pay.shop.example",
        4242,
        parts.join(".")
    );
    let server = Server::start(pull_with([fail("unit", log::pytest("test_login", &error))]));

    let printed = Product::new(&server).run(["7"]).success();

    assert!(
        printed.contains("was refused by pay.shop.example"),
        "{printed}"
    );
    for part in parts.iter().flat_map(|part| part.split('-')) {
        assert!(!printed.contains(part), "{printed}");
    }
}

#[test]
fn the_command_for_a_log_works_while_the_run_is_going() {
    let command_beside = |other| {
        let mut world = green_base();
        let job = world
            .pull(7)
            .push(60)
            .ci([wrong_total(), other])
            .job_id("unit");
        let command = classify(world, 7)["next_step"]["commands"][0].to_string();
        command.replace(&job.to_string(), "JOB")
    };

    let (going, ended) = (
        command_beside(running("browser")),
        command_beside(pass("browser")),
    );

    assert!(
        going.contains("gh api repos/acme/shop/actions/jobs/JOB/logs"),
        "{going}"
    );
    assert!(
        ended.contains("gh run view --job JOB --log-failed"),
        "{ended}"
    );
}
