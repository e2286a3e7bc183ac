//! Commit statuses and the check runs of other apps.

use crate::stories::*;
use crate::support::{classify, fail, pass};

const EXTERNAL: &str = "external_unknown external check_external";

#[test]
fn a_failed_status_leaves_the_pull_request_unverified() {
    let mut world = pull_with([pass("unit")]);
    world
        .pull(7)
        .head()
        .status("ci/packaging", "failure", "The installer is too large");

    let report = classify(world, 7);

    assert_eq!(report.verdict("ci/packaging"), EXTERNAL);
    assert_eq!(report["status"], "unverified");
    assert!(
        report
            .check("ci/packaging")
            .to_string()
            .contains("The installer is too large")
    );
}

#[test]
fn another_apps_check_shows_its_summary_and_annotations() {
    let check = fail("coverage", "")
        .summary("Coverage fell to 71%")
        .annotation("shop/tax.py", 9, "Never executed");
    let mut world = pull_with([pass("unit")]);
    world.pull(7).head().app("Coverage Bot", [check]);

    let report = classify(world, 7);

    assert_eq!(report.verdict("coverage"), EXTERNAL);
    let shown = report.check("coverage").to_string();
    assert!(
        shown.contains("Coverage fell to 71%") && shown.contains("Never executed"),
        "{shown}"
    );
}

#[test]
fn external_checks_that_also_passed_on_this_commit_are_flaky() {
    let mut world = pull_with([pass("unit")]);
    world
        .pull(7)
        .head()
        .status("ci/packaging", "success", "Built")
        .status("ci/packaging", "failure", "Broke");
    world
        .pull(7)
        .head()
        .app("Device Farm", [pass("phones")])
        .rerun([fail("phones", "")]);

    let report = classify(world, 7);

    assert_eq!(
        report.each("classifications", "classification"),
        ["flaky"; 2]
    );
}

#[test]
fn a_status_that_failed_and_then_passed_is_green() {
    let mut world = pull_with([pass("unit")]);
    world
        .pull(7)
        .head()
        .status("ci/packaging", "failure", "Broke")
        .status("ci/packaging", "success", "Built");

    assert_eq!(classify(world, 7)["status"], "passing");
}
