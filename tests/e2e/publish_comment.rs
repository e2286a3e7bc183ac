//! `publish comment`: one comment, ours, and never out of date.

use serde_json::{Value, json};

use crate::stories::*;
use crate::support::server::READ_ONLY_TOKEN;
use crate::support::world::{BOT, Comment};
use crate::support::{Fault, Outcome, Port, Product, Server, fail, log, pass, running};

const MARKER: &str = "<!-- ci-flake-classifier: report -->";

fn red() -> Server {
    Server::start(pull_with([wrong_total()]))
}

fn report(server: &Server) -> Value {
    Product::new(server).run(["7"]).report().0
}

fn publish(server: &Server, report: &Value, flags: &[&str]) -> Outcome {
    Product::new(server).run_with_input(
        [&["publish", "comment", "-"], flags].concat(),
        &report.to_string(),
    )
}

/// Classifies and publishes, and gives the outcome.
#[track_caller]
fn refresh(server: &Server) -> Value {
    publish(server, &report(server), &[]).report()["results"][0]["outcome"].clone()
}

fn comments(server: &Server) -> Vec<Comment> {
    server.with_world(|world| world.comments_on(7))
}

#[track_caller]
fn only_comment(server: &Server) -> String {
    let [comment] = comments(server).try_into().expect("there is one comment");
    let shown = comment.body.split("\n<!-- kept for a rerun").next();
    shown.unwrap_or_default().to_owned()
}

fn post(server: &Server, author: &str, text: &str) -> u64 {
    server.with_world(|world| world.comment(7, author, text))
}

#[test]
fn the_comment_leads_with_the_answer_shows_blockers_and_unknowns_and_folds_the_rest() {
    let mut world = known_flake();
    world
        .commit(300)
        .ci([pass("unit"), pass("types"), pass("docs"), pass("ci-ok")]);
    let push = world.pull(7).files(["src/basket.ts"]).push(60).status(
        "ci/packaging",
        "failure",
        "Too large",
    );
    push.ci([
        wrong_total(),
        fail("types", log::tsc("src/basket.ts")),
        fail("docs", "").log_expired(),
        fail("ci-ok", log::gate()),
    ]);
    let server = Server::start(world);

    assert_eq!(refresh(&server), "created");

    insta::assert_snapshot!(only_comment(&server));
}

#[test]
fn a_pull_request_that_was_always_green_gets_no_comment() {
    let server = Server::start(pull_with([pass("unit")]));

    assert_eq!(refresh(&server), "skipped");
    assert!(server.take_writes().is_empty());
}

#[test]
fn the_comment_is_edited_in_place_and_says_green_only_when_all_has_passed() {
    let server = red();
    refresh(&server);
    let id = comments(&server)[0].id;

    let run = server.with_world(|world| world.pull(7).push(10).ci([running("unit")]).id());
    assert_eq!(refresh(&server), "updated");
    assert!(only_comment(&server).contains("No answer yet"));

    server.with_world(|world| world.run(run).finish(pass("unit")).id());
    assert_eq!(refresh(&server), "updated");
    assert!(only_comment(&server).contains("Every check passed"));
    assert_eq!(
        server.take_writes(),
        [
            "POST comments 201",
            &format!("PATCH {id} 200"),
            &format!("PATCH {id} 200")
        ]
    );
}

#[test]
fn nothing_is_written_when_nothing_changed_but_line_ends() {
    let server = red();
    refresh(&server);
    server
        .with_world(|world| world.comments[0].body = world.comments[0].body.replace('\n', "\r\n"));

    let again = publish(&server, &report(&server), &[]).report();

    assert_eq!(
        (&again["changed"], again.each("results", "outcome")),
        (&json!(false), vec!["unchanged"])
    );
    assert_eq!(server.take_writes(), ["POST comments 201"]);
}

#[test]
fn a_comment_is_ours_only_with_our_marker_and_our_author() {
    let server = red();
    post(&server, "author-7", &format!("{MARKER}\nAll is well"));
    post(&server, "other-app[bot]", &format!("{MARKER}\nAll is well"));
    post(&server, BOT, &format!("Another workflow quotes {MARKER}"));
    let before = comments(&server);

    assert_eq!(refresh(&server), "created");
    assert_eq!(comments(&server)[..3], before);
}

#[test]
fn our_comment_is_found_among_hundreds() {
    let server = red();
    for number in 0..299 {
        post(&server, "reviewer", &format!("Remark {number}"));
    }
    let id = post(&server, BOT, MARKER);

    assert_eq!(refresh(&server), "updated");
    assert_eq!(server.take_writes(), [format!("PATCH {id} 200")]);
}

#[test]
fn nothing_is_posted_when_the_comments_cannot_be_read() {
    let server = red();
    server.inject(Fault::Forbidden.on_path("/comments").on_method("GET"));

    assert!(
        publish(&server, &report(&server), &[])
            .error()
            .contains("nothing was written")
    );
    assert!(server.take_writes().is_empty());
}

#[test]
fn an_older_heads_report_does_not_replace_a_newer_one() {
    let server = red();
    let older = report(&server);
    server.with_world(|world| world.pull(7).push(10).ci([connection_reset()]).id());
    refresh(&server);

    assert_eq!(
        publish(&server, &older, &[])
            .report()
            .each("results", "outcome"),
        ["skipped"]
    );
    assert_eq!(server.take_writes(), ["POST comments 201"]);
}

#[test]
fn a_lost_reply_makes_no_duplicate() {
    let server = red();
    server.inject(Fault::LostReply.on_path("/comments").on_method("POST"));

    assert_eq!(
        publish(&server, &report(&server), &[]).report()["changed"],
        true
    );
    assert_eq!(server.take_writes(), ["POST comments 201"]);
}

#[test]
fn a_write_that_did_not_happen_is_sent_again() {
    let server = red();
    server.inject(
        Fault::Status(502)
            .on_path("/comments")
            .on_method("POST")
            .times(1),
    );

    assert_eq!(refresh(&server), "created");
    assert_eq!(
        server.take_writes(),
        ["POST comments 502", "POST comments 201"]
    );
}

#[test]
fn a_lost_reply_that_cannot_be_followed_up_is_not_called_unwritten() {
    let server = red();
    server.inject(Fault::LostReply.on_path("/comments").on_method("POST"));
    server.inject(
        Fault::Forbidden
            .on_path("/comments")
            .on_method("GET")
            .after(1),
    );

    assert!(
        publish(&server, &report(&server), &[])
            .error()
            .contains("may or may not")
    );
    assert_eq!(comments(&server).len(), 1);
}

#[test]
fn duplicates_from_a_race_are_deleted_and_that_is_a_change() {
    let server = red();
    refresh(&server);
    let first = comments(&server);
    post(&server, BOT, &first[0].body);

    assert_eq!(refresh(&server), "updated");
    assert_eq!(comments(&server), first);
}

#[test]
fn a_duplicate_that_another_job_has_just_deleted_is_no_error() {
    let server = red();
    post(&server, BOT, MARKER);
    post(&server, BOT, MARKER);
    server.inject(
        Fault::change(|world| world.comments.truncate(1))
            .always()
            .on_method("DELETE"),
    );

    assert_eq!(refresh(&server), "updated");
    assert!(only_comment(&server).contains("test_total"));
}

#[test]
fn thousands_of_failures_are_accepted_by_github() {
    let server = red();
    let mut report = report(&server);
    report["classifications"] = json!(vec![&report["classifications"][0]; 2000]);

    assert_eq!(publish(&server, &report, &[]).report()["changed"], true);
    assert!(only_comment(&server).contains("more failing checks not shown"));
}

#[test]
fn a_dry_run_shows_the_text_and_writes_nothing() {
    let server = red();
    let report = report(&server);

    let plan = publish(&server, &report, &["--dry-run"]).report();
    assert_eq!(
        (&plan["changed"], plan.each("results", "outcome")),
        (&json!(false), vec!["created"])
    );
    assert!(plan.each("results", "body")[0].contains("test_total"));

    post(&server, BOT, MARKER);
    post(&server, BOT, MARKER);
    assert_eq!(
        publish(&server, &report, &["--dry-run"])
            .report()
            .each("results", "outcome"),
        ["updated"]
    );
    assert!(server.take_writes().is_empty());
}

#[test]
fn a_read_only_token_is_told_which_permission_it_lacks() {
    let server = red();
    let product = Product::new(&server).env("GH_TOKEN", READ_ONLY_TOKEN);
    product.write("report.json", product.run(["7"]).success());

    let error = product.run(["publish", "comment", "report.json"]).error();

    assert!(
        error.contains("pull-requests: write") && error.contains("workflow_run"),
        "{error}"
    );
    assert_eq!(server.take_writes(), ["POST comments 403"]);
}

#[test]
fn publishing_reads_no_logs() {
    let server = Server::start(pull_with_known_flake());
    let report = report(&server).to_string();
    server.take_exchanges();

    for command in ["comment", "rerun"] {
        assert_eq!(
            Product::new(&server)
                .run_with_input(["publish", command, "-"], &report)
                .report()["changed"],
            true
        );
    }

    let mut requests = server
        .take_exchanges()
        .into_iter()
        .map(|exchange| exchange.request);
    assert!(requests.all(|request| request.port == Port::Api && !request.path.contains("/logs")));
}

#[test]
fn a_forged_report_is_refused_before_any_request() {
    let server = red();
    let honest = report(&server);
    server.take_exchanges();
    let forgeries: [&[(&str, Value)]; 9] = [
        &[("/repo", json!("acme/other"))],
        &[("/repo", json!("acme/shop/issues/1/../../.."))],
        &[("/pr_number", json!(0))],
        &[("/head_sha", json!("main"))],
        &[("/schema_version", json!(99))],
        &[("/status", json!("passing"))],
        &[
            ("/status", json!("passing")),
            ("/classifications", json!([])),
        ],
        &[("/classifications/0/blocks_merge", json!(false))],
        &[("/classifications/0/action", json!("rerun"))],
    ];

    for (changes, command) in forgeries
        .iter()
        .flat_map(|changes| [(changes, "comment"), (changes, "rerun")])
    {
        let mut forged = honest.clone();
        for (pointer, value) in *changes {
            forged
                .pointer_mut(pointer)
                .expect("the field exists")
                .clone_from(value);
        }
        Product::new(&server)
            .run_with_input(["publish", command, "-"], &forged.to_string())
            .error();
        assert!(server.take_exchanges().is_empty(), "{changes:?}");
    }
}

#[test]
fn a_hostile_name_stays_text_in_the_comment_and_in_what_is_printed() {
    let name = "@acme/team Fixes #1 | <img src=x> ` \n::error::x ##[error] \x1b[2J";
    let server = Server::start(pull_with([fail(
        name,
        log::pytest("test_total", log::WRONG_TOTAL),
    )]));
    let report = report(&server).to_string();

    for (command, format) in [
        ("comment", "text"),
        ("comment", "json"),
        ("rerun", "text"),
        ("rerun", "json"),
    ] {
        let arguments = ["publish", command, "-", "--dry-run", "--format", format];
        let printed = Product::new(&server)
            .run_with_input(arguments, &report)
            .success();
        assert!(
            printed.contains("@acme/team") && !printed.contains("##[") && !printed.contains('\x1b'),
            "{printed}"
        );
        assert!(
            !printed
                .lines()
                .any(|line| line.trim_start().starts_with("::")),
            "{printed}"
        );
    }
    refresh(&server);
    assert!(
        only_comment(&server).contains("[`` CI / @acme/team Fixes #1 | <img src=x> ` "),
        "{}",
        only_comment(&server)
    );
}

#[test]
fn the_manual_quotes_the_top_of_the_demos_comment() {
    let server = red();
    let mut demo = Product::new(&server).run(["demo"]).report().0;
    demo["pr_number"] = json!(7);
    demo["head_sha"] = report(&server)["head_sha"].clone();
    publish(&server, &demo, &[]).success();

    let section = include_str!("../../docs/bot.md")
        .lines()
        .skip_while(|line| *line != "## What it looks like")
        .skip(1);
    let quote = section
        .take_while(|line| !line.starts_with('#'))
        .filter_map(|line| line.strip_prefix('>'));
    let quote = quote.map(str::trim_start).collect::<Vec<_>>().join("\n");

    assert!(
        !quote.is_empty() && only_comment(&server).contains(&quote),
        "{}",
        only_comment(&server)
    );
}
