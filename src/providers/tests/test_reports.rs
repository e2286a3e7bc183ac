//! Which test reports are a job's, and how results in JSON are written.

use serde_json::{Value, json};

use super::stand_in::*;
use super::*;

fn objects(names: &[&str]) -> Vec<Value> {
    let names = names
        .iter()
        .map(|name| format!("pr-logs/pull/7/pull-unit/31/artifacts/{name}"));
    names.map(|name| json!({"name": name})).collect()
}

fn test_cases(reports: &[String]) -> Vec<&str> {
    let lines = reports.iter().flat_map(|report| report.lines());
    lines.filter(|line| line.starts_with("<testcase")).collect()
}

#[tokio::test]
async fn prow_gives_the_junit_files_of_every_page_but_no_list_of_steps() {
    let ci = OtherCi::start();
    let url = ci.failed_build("prow", HEAD, "").url;
    let first = objects(&["junit_operator.xml", "coverage.xml", "junit_1.xml"]);
    ci.on(
        PROW_LISTING,
        Reply::json(json!({"items": first, "nextPageToken": "more"})),
    );
    let second = json!({"items": objects(&["a #b/junit.xml"])});
    ci.on(
        format!("{PROW_LISTING}?pageToken=more"),
        Reply::json(second),
    );
    ci.on(format!("{PROW}/artifacts/junit_1.xml"), Reply::gzip("one"));
    ci.on(
        format!("{PROW}/artifacts/a%20%23b/junit.xml"),
        Reply::text("two"),
    );

    assert_eq!(
        reports(&anonymous(&ci), &url).await.unwrap(),
        ["one", "two"]
    );
}

#[tokio::test]
async fn too_many_reports_or_endless_pages_are_an_error() {
    let ci = OtherCi::start();
    let url = ci.failed_build("prow", HEAD, "").url;
    for (listing, words) in [
        (
            json!({"items": objects(&["junit.xml"; 101])}),
            "more than 100 test reports",
        ),
        (json!({"nextPageToken": "more"}), "more than 20 pages"),
    ] {
        ci.on(PROW_LISTING, Reply::json(listing));
        assert_fails(reports(&anonymous(&ci), &url).await, words);
    }
}

#[test]
fn reports_that_are_too_large_together_are_an_error() {
    let mut kept = vec![vec![0; 64 * 1024 * 1024]];
    assert_fails(crate::providers::reports::keep(&mut kept, vec![0]), "64 MB");
}

#[tokio::test]
async fn the_results_of_circleci_stay_text_in_their_report() {
    let ci = OtherCi::start();
    let url = ci.failed_build("circleci", HEAD, "").url;
    let items = json!([
        {"name": "a\"/>", "result": "failure", "message": "</failure>"},
        {"classname": "cart", "name": "b", "file": "cart.py", "result": "success"},
    ]);
    ci.on(
        "https://circleci.com/api/v2/project/gh/acme/shop/31/tests",
        Reply::json(json!({"items": items})),
    );

    assert_eq!(
        test_cases(&reports(&anonymous(&ci), &url).await.unwrap()),
        [
            r#"<testcase name="a&quot;/&gt;"><failure>&lt;/failure&gt;</failure></testcase>"#,
            r#"<testcase classname="cart" name="b" file="cart.py"/>"#,
        ]
    );
}

#[tokio::test]
async fn azure_gives_only_the_tests_of_this_attempt_of_this_job() {
    let ci = OtherCi::start();
    let url = ci.failed_build("azure", HEAD, "").url;
    let runs = [(1, "unit", 1), (2, "unit", 2), (3, "lint", 1)].map(|(id, phase, attempt)| {
        let failed =
            json!({"value": [{"automatedTestName": format!("test_{id}"), "errorMessage": "a\nb"}]});
        ci.on(format!("{AZURE_TESTS}/{id}/results"), Reply::json(failed));
        json!({"id": id, "pipelineReference": {
            "phaseReference": {"phaseName": phase},
            "jobReference": {"jobName": "__default", "attempt": attempt},
        }})
    });
    ci.on(AZURE_TESTS, Reply::json(json!({"value": runs})));

    assert_eq!(
        test_cases(&reports(&with_tokens(&ci), &url).await.unwrap()),
        [r#"<testcase name="test_1"><failure message="a&#10;b"></failure></testcase>"#]
    );
}

#[tokio::test]
async fn buildkite_gives_the_artifacts_that_are_named_like_reports() {
    let ci = OtherCi::start();
    let url = ci.failed_build("buildkite", HEAD, "").url;
    let listing = format!("{BUILDKITE_API}/jobs/{UUID}/artifacts");
    let artifacts =
        json!([{"id": uuid(2), "path": "app.tar"}, {"id": uuid(3), "path": "out/junit-1.xml"}]);
    ci.on(&listing, Reply::json(artifacts));
    ci.on(
        format!("{listing}/{}/download", uuid(3)),
        Reply::text("report"),
    );

    assert_eq!(reports(&with_tokens(&ci), &url).await.unwrap(), ["report"]);
}

#[tokio::test]
async fn a_regression_in_a_matrix_job_of_jenkins_is_a_failure() {
    let ci = OtherCi::start();
    let url = ci.failed_build("jenkins", HEAD, "").url;
    let cases = json!([{"name": "a", "status": "REGRESSION", "errorStackTrace": "x"}, {"name": "b", "status": "FIXED"}]);
    let report = json!({"childReports": [{"result": {"suites": [{"cases": cases}]}}]});
    ci.on(
        format!("{JENKINS}/testReport/api/json"),
        Reply::json(report),
    );

    assert_eq!(
        test_cases(&reports(&anonymous(&ci), &url).await.unwrap()),
        [
            r#"<testcase name="a"><failure>x</failure></testcase>"#,
            r#"<testcase name="b"/>"#
        ]
    );
}

#[tokio::test]
async fn failed_tests_that_azure_gives_to_no_job_are_an_error() {
    let ci = OtherCi::start();
    let url = ci.failed_build("azure", HEAD, "").url;
    ci.on(
        AZURE_TESTS,
        Reply::json(json!({"value": [{"id": 1, "unanalyzedTests": 2}]})),
    );

    assert_fails(reports(&with_tokens(&ci), &url).await, "which job");
}
