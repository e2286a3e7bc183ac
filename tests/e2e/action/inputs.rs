//! The ledger, the gate, and what a green pull request costs.

use serde_json::{Value, json};

use super::Fork;
use crate::stories::*;
use crate::support::pass;

#[test]
#[ignore = "needs bash, curl, jq and PyYAML"]
fn a_green_pull_request_needs_no_second_job_unless_its_comment_is_out_of_date() {
    let needs_publishing =
        |fork: &Fork| fork.job("classify", None).finished.outputs["needs-publishing"] == "true";
    assert!(!needs_publishing(&Fork::failing(pass("unit"))));

    let fork = Fork::failing(wrong_total());
    fork.job("publish", Some(&fork.job("classify", None)));
    fork.server
        .with_world(|world| world.run(fork.run).rerun([pass("unit")]).id());
    assert!(needs_publishing(&fork));

    fork.job("publish", Some(&fork.job("classify", None)));
    assert!(!needs_publishing(&fork));
}

#[test]
#[ignore = "needs bash, curl, jq and PyYAML"]
fn a_ledger_is_opened_where_there_is_one() {
    let fork = Fork::failing(wrong_total());
    let runner = fork.runner();
    let with = json!({ "ledger": "ledger.sqlite" });
    assert!(runner.run(&with).success().log.contains("no ledger"));

    let sample = include_bytes!("../../../fixtures/ledger/v1.sqlite");
    runner.product.write("ledger.sqlite", sample);
    assert!(!runner.run(&with).success().log.contains("no ledger"));

    runner.product.write("ledger.sqlite", "something else");
    assert!(runner.run(&with).error().contains("ledger.sqlite"));
}

#[test]
#[ignore = "needs bash, curl, jq and PyYAML"]
fn no_malformed_status_passes_the_gate() {
    let fork = Fork::failing(pass("unit"));
    let runner = fork.runner();
    let gate = |report: &str, status: &Value| {
        let mut report: Value = serde_json::from_str(report).unwrap();
        report["status"] = status.clone();
        runner.product.write("report.json", report.to_string());
        runner.run(&json!({ "report": "report.json", "fail-on-blocking": "true" }))
    };
    let green = fork.job("classify", None).report;
    gate(&green, &json!("passing")).success();
    for status in [
        json!({ "blocking": null }),
        json!(["blocking"]),
        json!(null),
        json!(""),
        json!("BLOCKING"),
        json!("passing\n"),
        json!("blocking\nstatus=passing"),
    ] {
        let finished = gate(&green, &status);
        assert_eq!(
            (finished.code, &*finished.outputs["status"]),
            (2, ""),
            "{status}"
        );
    }
    let red = Fork::failing(wrong_total()).job("classify", None).report;
    assert!(gate(&red, &json!("passing")).error().contains("hides"));
}
