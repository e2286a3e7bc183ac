//! A job is cleared only if all of it was read, and only the steps that failed it decide.

use jiff::Timestamp;

use crate::stories::*;
use crate::support::world::Job;
use crate::support::{Fault, Product, Report, Server, World, classify, fail, log};

const OPENING: &str = "Current runner version: '2.330.0'\n";
const BUILD_ERROR: &str = "deterministic change fix";

fn flake() -> String {
    log::pytest("test_total", log::WRONG_TOTAL)
}

fn beside_a_known_flake(jobs: impl IntoIterator<Item = Job>) -> World {
    let mut world = known_flake();
    world.pull(7).push(60).ci(jobs);
    world
}

fn report_of(test: &str, error: &str) -> String {
    log::junit(&[(test, Some(error))])
}

fn deep(server: &Server) -> Report {
    Product::new(server).run(["7", "--deep"]).report()
}

fn with_file(job: Job, check: &str, file: &str) -> String {
    let server = Server::start(beside_a_known_flake([job]));
    let product = Product::new(&server);
    product.write("out", file);
    let outcome = product.run(["7", "--log", &format!("{check}=out")]);
    outcome.report().verdict("unit")
}

#[test]
fn a_log_without_its_end_clears_nothing_and_is_fetched_again() {
    for (closing, verdict, downloads) in [
        ("", UNKNOWN, 1),
        ("Cleaning up orphan processes\n", FLAKY, 0),
    ] {
        let text = format!("{OPENING}{}{closing}", flake());
        let job = wrong_total().verbatim_log(log::stamped(&text, Timestamp::UNIX_EPOCH));
        let server = Server::start(beside_a_known_flake([job]));
        let product = Product::new(&server);
        assert_eq!(product.run(["7"]).report().verdict("unit"), verdict);
        server.take_exchanges();

        product.run(["7"]).success();
        assert_eq!(server.take_downloads(), downloads);
        let inspection = product.run_with_input(["inspect", "-"], &text).report();
        assert_eq!(inspection["complete"], verdict == FLAKY);
        assert_eq!(inspection["warnings"][0].is_null(), verdict == FLAKY);
    }
}

#[test]
fn a_step_that_may_fail_does_not_decide_through_either_api() {
    for (types, verdict) in [("success", FLAKY), ("failure", BUILD_ERROR)] {
        let steps = [("Types", types), ("Docs", "skipped"), ("Tests", "failure")];
        let job = fail("unit", log::tsc("src/cart.ts") + &flake()).steps(&steps);
        let report = classify(beside_a_known_flake([job.clone()]), 7);
        assert_eq!(report.verdict("unit"), verdict);
        let shown = report.check("unit").to_string();
        assert_eq!(shown.contains("TS2322"), verdict == BUILD_ERROR);

        let server = Server::start(beside_a_known_flake([job]));
        server.inject(Fault::FieldForbidden("checkSuites").on_body("checkSuites"));
        server.inject(Fault::FieldForbidden("nodes").on_body("nodes(ids"));
        let by_rest = Product::new(&server).run(["7"]).report();
        assert_eq!(by_rest.verdict("unit"), verdict);
    }
}

#[test]
fn a_report_does_not_bring_back_the_tests_of_a_step_that_may_fail() {
    for (reported, verdict) in [("test_preview", FLAKY), ("test_refund", REAL)] {
        let job = fail(
            "unit",
            log::pytest("test_preview", "KeyError: 1") + &flake(),
        )
        .steps(&[("Preview", "success"), ("Tests", "failure")])
        .artifact("junit", report_of(reported, "KeyError: 1"));
        let server = Server::start(beside_a_known_flake([job]));
        assert_eq!(deep(&server).verdict("unit"), verdict);
    }
}

#[test]
fn deep_clears_no_job_whose_artifact_was_not_read() {
    let whole = report_of("test_total", log::WRONG_TOTAL);
    let verdict = |reports: &[&str], broken_path: Option<&str>| {
        let job = reports
            .iter()
            .fold(wrong_total(), |job, its| job.artifact("junit", *its));
        let server = Server::start(beside_a_known_flake([job]));
        if let Some(path) = broken_path {
            server.inject(Fault::Forbidden.on_path(path));
        }
        deep(&server).verdict("unit")
    };

    assert_eq!(verdict(&[&whole], None), FLAKY);
    assert_eq!(verdict(&[&whole], Some("/artifacts")), UNKNOWN);
    assert_eq!(verdict(&[&whole], Some("/zip")), UNKNOWN);
    assert_eq!(verdict(&[&whole, "<testsuite><testc"], None), UNKNOWN);
    assert_eq!(verdict(&[whole.as_str(); 21], None), UNKNOWN);
}

#[test]
fn an_artifact_that_either_of_two_jobs_uploaded_can_block_both() {
    for (reported, verdict) in [("test_total", FLAKY), ("test_refund", UNKNOWN)] {
        let unit = wrong_total().artifact("junit", report_of(reported, log::WRONG_TOTAL));
        let world = beside_a_known_flake([unit, fail("other", flake())]);
        assert_eq!(deep(&Server::start(world)).verdict("unit"), verdict);
    }
}

#[test]
fn a_lost_runner_does_not_excuse_the_failures_in_its_artifact() {
    for (error, blocks) in [(Some("KeyError: 1"), true), (None, false)] {
        let job = fail("unit", "")
            .log_missing()
            .note("The hosted runner lost communication with the server.")
            .artifact("junit", log::junit(&[("test_refund", error)]));
        let report = deep(&Server::start(pull_with([job])));
        assert_eq!(report["status"] == "blocking", blocks);
    }
}

#[test]
fn a_supplied_file_adds_to_the_jobs_own_log() {
    let report = report_of("test_total", log::WRONG_TOTAL);
    let with_types = || fail("unit", log::tsc("src/cart.ts") + &flake());

    assert_eq!(with_file(with_types(), "unit", &report), BUILD_ERROR);
    assert_eq!(with_file(with_types(), "unit", &flake()), BUILD_ERROR);
    assert_eq!(with_file(wrong_total(), "unit", &report), FLAKY);
    assert_eq!(with_file(wrong_total(), "unit", &flake()), FLAKY);
    let another_error = log::pytest("test_total", "KeyError: 1");
    assert_eq!(with_file(wrong_total(), "CI / unit", &another_error), REAL);
}

#[test]
fn only_a_log_stands_in_for_a_log_that_could_not_be_read() {
    let its_log = log::pytest("test_payment", log::CONNECTION_RESET);
    let report = report_of("test_payment", log::CONNECTION_RESET);
    let expired = || connection_reset().log_expired();

    assert_eq!(with_file(expired(), "unit", &its_log), SUSPECTED);
    assert_eq!(with_file(expired(), "unit", &report), UNKNOWN);
}
