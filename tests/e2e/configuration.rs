//! The optional configuration file, and the list of flaky tests.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use crate::stories::*;
use crate::support::{Fault, Product, Report, Server, World, classify, fail, log, pass};

const FLAKY_LIST: &str = ".github/flaky-tests.txt";
const IGNORE_UNIT: &str = "[checks]\nignore = ['unit']";

fn classify_with(config: &str, mut world: World) -> Report {
    world.file(CONFIGURATION, config);
    classify(world, 7)
}

fn error_with(config: &str) -> String {
    let mut world = pull_with([wrong_total()]);
    world.file(CONFIGURATION, config);
    let server = Server::start(world);
    Product::new(&server).run(["7"]).error()
}

#[test]
fn an_ignored_check_is_not_judged() {
    assert_eq!(
        classify_with(IGNORE_UNIT, pull_with([wrong_total(), pass("lint")]))["status"],
        "passing"
    );
}

#[test]
fn a_check_can_be_named_with_its_workflow() {
    for (list, verdict) in [
        ("deterministic", "deterministic change fix"),
        ("gates", "suspected_flaky another_job none"),
    ] {
        let report_naming = |name: &str| {
            let jobs = [
                lost_runner("build"),
                fail(
                    "unit",
                    log::failed_step("./check.sh", "Error: read ECONNRESET"),
                ),
            ];
            classify_with(&format!("[checks]\n{list} = ['{name}']"), pull_with(jobs))
        };

        assert_eq!(report_naming("CI / unit").verdict("unit"), verdict);
        assert_eq!(report_naming("Nightly / unit").verdict("unit"), SUSPECTED);
    }
}

#[test]
fn ignoring_one_workflows_job_leaves_its_namesake_in_another() {
    let mut world = pull_with([wrong_total(), pass("lint")]);
    world.pull(7).head().workflow("Nightly", [wrong_total()]);

    let report = classify_with("[checks]\nignore = ['Nightly / unit']", world);

    assert_eq!(report.each("classifications", "workflow"), ["CI"]);
}

#[test]
fn a_check_named_deterministic_is_not_cleared_by_a_symptom() {
    let report = classify_with(
        "[checks]\ndeterministic = ['unit']",
        pull_with([connection_reset()]),
    );

    assert_eq!(report.verdict("unit"), "deterministic change fix");
}

#[test]
fn a_check_named_as_a_gate_follows_the_others() {
    let world = pull_with([
        connection_reset(),
        fail("verdict", log::failed_step("./verdict.sh", "no")),
    ]);

    assert_eq!(
        classify_with("[checks]\ngates = ['verdict']", world).verdict("verdict"),
        "suspected_flaky another_job none"
    );
}

#[test]
fn a_repository_can_add_a_symptom() {
    let config = "[[symptoms]]\nid = 'asleep'\npattern = 'warehouse is asleep'\ndescription = 'a sleeping warehouse'";
    let world = || {
        pull_with([fail(
            "unit",
            log::pytest("test_stock", "RuntimeError: the warehouse is asleep"),
        )])
    };

    assert_eq!(classify(world(), 7).verdict("unit"), REAL);
    assert_eq!(classify_with(config, world()).verdict("unit"), SUSPECTED);
}

#[test]
fn recurrence_of_a_name_alone_can_be_switched_on() {
    let mut world = pull_with([wrong_total()]);
    world
        .pull(1)
        .push(600)
        .ci([fail("unit", log::pytest("test_tax", "KeyError: 'rate'"))]);
    world
        .pull(2)
        .push(500)
        .ci([fail("unit", log::pytest("test_stock", "KeyError: 'shelf'"))]);

    assert_eq!(
        classify_with("[recurrence]\nsame_failure = false", world).verdict("unit"),
        FLAKY
    );
}

#[test]
fn a_checked_out_pull_request_cannot_excuse_itself() {
    let mut world = green_base();
    world
        .pull(7)
        .files([CONFIGURATION])
        .push(60)
        .ci([wrong_total()]);
    let server = Server::start(world);
    let product = Product::new(&server);
    product.git(["init"]);
    product.write(CONFIGURATION, IGNORE_UNIT);

    assert_eq!(product.run(["7"]).report().verdict("unit"), REAL);
}

#[test]
fn the_config_flag_replaces_the_default_branchs_file() {
    let mut world = pull_with([wrong_total(), pass("lint")]);
    world.file(CONFIGURATION, "not even TOML");
    let server = Server::start(world);
    let product = Product::new(&server);
    product.write("mine.toml", IGNORE_UNIT);

    assert_eq!(
        product.run(["7", "--config", "mine.toml"]).report()["status"],
        "passing"
    );
}

#[test]
fn a_misspelt_key_is_an_error_that_names_it_and_the_file() {
    let error = error_with("[checks]\nignored = ['unit']");

    assert!(
        error.contains(CONFIGURATION) && error.contains("`ignored`"),
        "{error}"
    );
}

#[test]
fn a_bad_pattern_is_an_error_that_names_it() {
    let error = error_with(
        "[[symptoms]]\nid = 'asleep'\npattern = '(unclosed'\ndescription = 'a sleeping warehouse'",
    );

    assert!(
        error.contains(CONFIGURATION) && error.contains("asleep"),
        "{error}"
    );
}

#[test]
fn a_check_can_be_named_as_it_is_printed_in_any_letter_case() {
    let leg = fail(
        "unit (Linux, 3.12)",
        log::pytest("test_a", log::WRONG_TOTAL),
    );
    let world = pull_with([leg, pass("lint")]);

    let report = classify_with("[checks]\nignore = ['ci / Unit (linux, 3.12)']", world);

    assert_eq!(report["status"], "passing");
}

#[test]
fn a_name_that_just_misses_a_failing_check_excuses_nothing_and_is_noted() {
    let leg = fail("unit (arm)", log::pytest("test_a", log::WRONG_TOTAL));
    let mut world = World::new();
    world.commit(600).ci([pass("unit (arm)")]);
    world.pull(7).push(60).ci([leg]);

    let report = classify_with("[checks]\nignore = ['unit', 'codecov/*']", world);

    assert_eq!(report["status"], "blocking");
    let notes = report["notes"].to_string();
    assert!(
        notes.contains("unit (*)") && !notes.contains("codecov"),
        "{notes}"
    );
}

fn classify_listing(list: &str) -> Report {
    let mut world = pull_with([connection_reset()]);
    world.file(FLAKY_LIST, list);
    classify(world, 7)
}

#[test]
fn a_flaky_list_works_with_spaces_for_the_tab() {
    let report = classify_listing("\u{feff}test_payment    the bank hangs up\r\n");

    assert_eq!(report.check("unit")["rule"], "quarantined");
}

#[test]
fn a_flaky_list_that_has_no_effect_is_named_in_the_report() {
    for (list, field) in [("test_payment is slow", "notes"), ("t\0e\0s\0t\0", "gaps")] {
        let report = classify_listing(list);

        assert_eq!(report.verdict("unit"), SUSPECTED);
        assert!(report[field].to_string().contains(FLAKY_LIST), "{report:?}");
    }
}

#[test]
fn both_files_work_in_utf16() {
    for (path, text, rule) in [
        (FLAKY_LIST, "test_payment\tslow\r\n", "quarantined"),
        (
            CONFIGURATION,
            "[checks]\r\ndeterministic = ['unit']",
            "build_error",
        ),
    ] {
        let mut world = pull_with([connection_reset()]);
        world.file(path, "\0");
        let server = Server::start(world);
        // The stand-in keeps only text, so it is told what to answer.
        let units = [0xfeff].into_iter().chain(text.encode_utf16());
        let content = BASE64_STANDARD.encode(Vec::from_iter(units.flat_map(u16::to_le_bytes)));
        server.inject(Fault::Reply(json!({ "content": content })).on_path("/git/blobs/"));

        let report = Product::new(&server).run(["7"]).report();

        assert_eq!(report.check("unit")["rule"], rule);
    }
}
