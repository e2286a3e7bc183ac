//! The comment on a pull request whose flaky jobs are being rerun.

use serde_json::Value;

use crate::stories::*;
use crate::support::{Fault, Product, Server, pass, running};

/// Number 7 has a flake in the run whose id is given, and another workflow is still going.
fn flaky() -> (Server, u64, u64) {
    let mut world = green_base();
    let run = world.pull(7).push(60).ci([connection_reset()]).id();
    let other = world
        .pull(7)
        .head()
        .workflow("Docs", [running("docs")])
        .id();
    (Server::start(world), run, other)
}

fn report(server: &Server) -> Value {
    Product::new(server).run(["7"]).report().0
}

fn publish(server: &Server, what: &str, report: &Value) -> Value {
    let published =
        Product::new(server).run_with_input(["publish", what, "-"], &report.to_string());
    published.report()["results"][0]["outcome"].clone()
}

/// Publishes the comment, and gives what it shows.
fn comment(server: &Server, report: &Value) -> String {
    publish(server, "comment", report);
    let comments = server.with_world(|world| world.comments_on(7));
    assert_eq!(comments.len(), 1);
    let shown = comments[0].body.split("\n<!-- kept").next();
    shown.unwrap_or_default().to_owned()
}

#[test]
fn the_comment_tells_of_the_rerun_and_keeps_its_evidence_until_that_has_ended() {
    let (server, run, other) = flaky();
    server.with_world(|world| world.run(other).finish(pass("docs")).id());
    let red = report(&server);
    assert_eq!(publish(&server, "rerun", &red), "rerun");

    let first = comment(&server, &red);
    assert!(first.contains("### 🔄 Rerunning 1 job, attempt 2 of 3: nothing for you to do"));
    assert!(first.contains("test_payment") && !first.contains("gh run rerun"));

    let pending = report(&server);
    assert_eq!(pending["status"], "pending");
    insta::assert_snapshot!(comment(&server, &pending));
    assert_eq!(publish(&server, "comment", &pending), "unchanged");

    server.with_world(|world| world.run(run).finish(pass("unit")).id());
    let last = comment(&server, &report(&server));
    assert!(
        last.contains("### ✅") && !last.contains("Rerunning"),
        "{last}"
    );
}

#[test]
fn a_rerun_after_the_comment_keeps_the_evidence_too() {
    let (server, ..) = flaky();
    let red = report(&server);
    assert!(!comment(&server, &red).contains("Rerunning"));
    publish(&server, "rerun", &red);

    let shown = comment(&server, &report(&server));

    assert!(
        shown.contains("Rerunning 1 job") && shown.contains("test_payment"),
        "{shown}"
    );
}

#[test]
fn a_real_failure_during_the_rerun_leads_the_comment() {
    let (server, _, other) = flaky();
    let red = report(&server);
    publish(&server, "rerun", &red);
    comment(&server, &red);
    let broken = crate::support::fail("docs", crate::support::log::tsc("src/basket.ts"));
    server.with_world(|world| world.run(other).finish(broken).id());

    let shown = comment(&server, &report(&server));

    assert!(
        shown.contains("### ❌") && !shown.contains("nothing for you to do"),
        "{shown}"
    );
    assert!(
        shown.contains("🔄 Rerunning 1 job, attempt 2 of 3.") && shown.contains("test_payment")
    );
}

#[test]
fn a_new_push_keeps_nothing_of_the_rerun() {
    let (server, ..) = flaky();
    let red = report(&server);
    publish(&server, "rerun", &red);
    comment(&server, &red);
    server.with_world(|world| world.pull(7).push(1).ci([running("unit")]).id());

    let shown = comment(&server, &report(&server));

    assert!(
        !shown.contains("Rerunning") && !shown.contains("test_payment"),
        "{shown}"
    );
}

#[test]
fn a_token_that_cannot_read_runs_still_comments() {
    let server = Server::start(pull_with([connection_reset()]));
    let red = report(&server);
    server.inject(Fault::Status(404).on_path("/actions/runs/"));

    assert!(comment(&server, &red).contains("gh run rerun"));
}
