//! Test reports: from artifacts with `--deep`, and from files with `--log`.

use crate::stories::*;
use crate::support::world::Job;
use crate::support::{Product, Server, World, fail, log, pass};

/// A job whose log says only that it failed.
fn silent(name: &str) -> Job {
    fail(
        name,
        log::failed_step("./run-suite", "the suite did not pass"),
    )
}

fn deep(world: World) -> crate::support::Report {
    Product::new(&Server::start(world))
        .run(["7", "--deep"])
        .report()
}

fn test_names(report: &crate::support::Report, check: &str) -> Vec<String> {
    let tests = report.check(check)["failing_tests"]
        .as_array()
        .expect("the tests are a list");
    tests
        .iter()
        .map(|test| test["name"].as_str().expect("a test has a name").to_owned())
        .collect()
}

#[test]
fn deep_names_and_clears_tests_that_only_the_artifacts_name() {
    let job = || {
        silent("unit").artifact(
            "junit",
            log::junit(&[("test_total", Some(log::WRONG_TOTAL))]),
        )
    };
    let mut world = green_base();
    world.pull(1).push(600).ci([job()]).rerun([pass("unit")]);
    world.pull(7).push(60).ci([job()]);

    let report = deep(world);

    assert_eq!(report.verdict("unit"), FLAKY);
    assert_eq!(test_names(&report, "unit"), ["test_total"]);
}

#[test]
fn an_artifact_that_was_uploaded_unzipped_is_read() {
    let names_in = |upload: String| {
        let job = silent("unit").unzipped_artifact("junit.xml", upload);
        test_names(&deep(pull_with([job])), "unit")
    };

    assert_eq!(
        names_in(log::junit(&[("test_total", Some(log::WRONG_TOTAL))])),
        ["test_total"]
    );
    assert!(names_in("test_total went wrong".to_owned()).is_empty());
}

#[test]
fn reports_in_other_formats_are_read_from_artifacts() {
    for (upload, test) in [
        (
            include_str!("../../fixtures/test-reports/jest.json"),
            "Cart > adds up",
        ),
        (
            include_str!("../../fixtures/test-reports/ctrf-mocha.json"),
            "Cart total adds up",
        ),
        (
            include_str!("../../fixtures/test-reports/vstest.trx"),
            "Shop.CartTests.Adds",
        ),
        (
            include_str!("../../fixtures/test-reports/nunit2.xml"),
            "Shop.CartTests.Adds",
        ),
    ] {
        let report = deep(pull_with([silent("unit").artifact("results", upload)]));

        assert!(
            test_names(&report, "unit").iter().any(|name| name == test),
            "{test}"
        );
    }
}

#[test]
fn the_same_vague_log_with_another_test_in_its_artifact_is_not_cleared() {
    let job =
        |test| silent("unit").artifact("junit", log::junit(&[(test, Some(log::WRONG_TOTAL))]));
    let mut world = green_base();
    world
        .pull(1)
        .push(600)
        .ci([job("test_total")])
        .rerun([pass("unit")]);
    world.pull(7).push(60).ci([job("test_refund")]);

    assert_eq!(deep(world).verdict("unit"), REAL);
}

#[test]
fn another_jobs_artifact_does_not_explain_a_failure() {
    let flaky = log::junit(&[("test_payment", Some(log::CONNECTION_RESET))]);
    let report = deep(pull_with([
        silent("unit").artifact("junit-unit", flaky),
        silent("packaging"),
    ]));

    assert_eq!(test_names(&report, "unit"), ["test_payment"]);
    assert_eq!(report.verdict("packaging"), REAL);
    assert!(test_names(&report, "packaging").is_empty());
}

#[test]
fn an_unreadable_artifact_is_a_gap_and_the_log_still_decides() {
    let report =
        deep(pull_with([wrong_total().artifact(
            "junit",
            "<testsuite tests=\"1\"><testcase name=",
        )]));

    assert_eq!(report.verdict("unit"), REAL);
    assert!(
        report
            .each("gaps", "what")
            .iter()
            .any(|what| what.contains("artifact junit")),
        "{report:?}"
    );
}

fn with_supplied(file: &str, arguments: &[&str]) -> crate::support::Outcome {
    let mut world = pull_with([pass("unit")]);
    world
        .pull(7)
        .head()
        .status("ci/jenkins", "failure", "Build failed");
    let server = Server::start(world);
    let product = Product::new(&server);
    product.write("out", file);
    product.run(["7"].iter().chain(arguments))
}

#[test]
fn an_external_check_is_judged_from_a_supplied_log_or_report() {
    let verdict = |file: String| {
        with_supplied(&file, &["--log", "ci/jenkins=out"])
            .report()
            .verdict("ci/jenkins")
    };

    assert_eq!(verdict(log::pytest("test_total", log::WRONG_TOTAL)), REAL);
    assert_eq!(verdict(log::tsc("src/cart.ts")), "deterministic change fix");
    assert_eq!(
        verdict(log::junit(&[("test_payment", Some(log::CONNECTION_RESET))])),
        SUSPECTED
    );
}

#[test]
fn a_supplied_folder_is_read_whole() {
    let mut world = pull_with([pass("unit")]);
    world
        .pull(7)
        .head()
        .status("ci/jenkins", "failure", "Build failed");
    let server = Server::start(world);
    let product = Product::new(&server);
    let verdict = || {
        product
            .run(["7", "--log", "ci/jenkins=out"])
            .report()
            .verdict("ci/jenkins")
    };
    product.write(
        "out/console.txt",
        log::pytest("test_payment", log::CONNECTION_RESET),
    );
    assert_eq!(verdict(), SUSPECTED);

    product.write(
        "out/reports/junit.xml",
        log::junit(&[("test_total", Some(log::WRONG_TOTAL))]),
    );

    assert_eq!(verdict(), REAL);
}

#[test]
fn a_supplied_file_that_shows_no_failure_does_not_clear_the_check() {
    for file in [
        log::junit(&[("test_total", None)]),
        "<testsuite><testcase".to_owned(),
        String::new(),
    ] {
        assert_eq!(
            with_supplied(&file, &["--log", "ci/jenkins=out"])
                .report()
                .verdict("ci/jenkins"),
            UNKNOWN
        );
    }
}

#[test]
fn a_misspelt_check_or_a_missing_file_is_an_error() {
    assert!(
        with_supplied("", &["--log", "jenkins=out"])
            .error()
            .contains("ci/jenkins")
    );
    assert!(
        with_supplied("", &["--log", "ci/jenkins=nothing"])
            .error()
            .contains("does not exist")
    );
}
