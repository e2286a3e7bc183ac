//! `publish digest`, `publish tracker` and `publish slack`.

use serde_json::{Value, json};

use crate::support::world::BOT;
use crate::support::{Fault, Outcome, Port, Product, Server, World};

const TRACKER: &str = "<!-- ci-flake-classifier: tracker -->";
const SUNDAY: &str = "2026-03-08T23:59:00Z";

fn flaky(name: &str, status: &str) -> Value {
    json!({
        "name": name, "file": "tests/cart.py", "status": status, "is_new": true, "score": 0.314, "flips": 4,
        "urls": ["https://github.example/job/1"], "error": "words from a log", "likely_cause": "Timing.",
    })
}

fn report(to: &str, tests: &[Value]) -> Value {
    json!({
        "schema_version": 1, "repo": "acme/shop", "branch": "main", "runs_reviewed": 412,
        "from": "2026-03-01T00:00:00Z", "to": to, "tests": tests,
    })
}

fn one_quarantined() -> Value {
    report(SUNDAY, &[flaky("test_total", "quarantined")])
}

fn publish(server: &Server, what: &str, report: &Value) -> Outcome {
    let product = Product::new(server).env("SLACK_WEBHOOK_URL", server.slack_webhook());
    let product = if what == "slack" {
        product.without("GH_TOKEN")
    } else {
        product
    };
    product.run_with_input(["publish", what, "-"], &report.to_string())
}

fn writes(server: &Server, what: &str, report: &Value) -> Vec<String> {
    publish(server, what, report).success();
    server.take_writes()
}

fn issue(number: u64, author: &str, body: &str) -> Value {
    json!({
        "number": number, "state": "open", "title": "Flaky test quarantine tracker", "body": body,
        "user": { "login": author }, "html_url": "https://github.example/issues",
    })
}

fn field(server: &Server, index: usize, name: &str) -> String {
    server.with_world(|world| {
        world.issues[index][name]
            .as_str()
            .unwrap_or_default()
            .to_owned()
    })
}

#[test]
fn a_week_has_one_digest_even_after_it_is_closed() {
    let server = Server::start(World::new());
    let tests: Vec<Value> = (1..=7)
        .map(|number| flaky(&format!("test_{number}"), "active"))
        .collect();
    assert!(
        writes(
            &server,
            "digest",
            &report(SUNDAY, &[flaky("test_once", "watching")])
        )
        .is_empty()
    );
    assert_eq!(
        writes(&server, "digest", &report(SUNDAY, &tests)),
        ["POST issues 201"]
    );
    assert_eq!(
        field(&server, 0, "title"),
        "Flaky tests on main — week of 2026-03-02"
    );
    let body = field(&server, 0, "body");
    assert!(
        body.contains("412 runs") && body.contains("test_5") && !body.contains("test_6"),
        "{body}"
    );
    assert!(writes(&server, "digest", &report(SUNDAY, &tests)).is_empty());

    server.with_world(|world| world.issues[0]["state"] = "closed".into());
    assert!(writes(&server, "digest", &report("2026-03-02T00:00:00Z", &tests)).is_empty());
    assert_eq!(
        writes(&server, "digest", &report("2026-03-09T00:00:00Z", &tests)),
        ["POST issues 201"]
    );
}

#[test]
fn a_week_in_which_only_jobs_flipped_has_a_digest() {
    let server = Server::start(World::new());
    let mut report = report(SUNDAY, &[]);
    report["jobs"] = json!([
        { "name": "image", "flips": 3, "flips_without_a_test": 3, "minutes_lost": 40, "symptoms": ["a full disk"] },
    ]);
    assert_eq!(writes(&server, "digest", &report), ["POST issues 201"]);
    let body = field(&server, 0, "body");
    assert!(
        body.contains("`image`: 3 flips without a named test · 40 min lost · a full disk"),
        "{body}"
    );
}

fn incomplete(mut report: Value) -> Value {
    report["coverage"] = json!({ "complete": false, "complete_since": "2026-03-07T14:00:00Z" });
    report
}

#[test]
fn each_publisher_says_that_the_ledger_is_incomplete_in_its_post_and_its_result() {
    for what in ["digest", "tracker", "slack"] {
        let server = Server::start(World::new());
        let outcome = publish(&server, what, &incomplete(one_quarantined()));
        assert!(outcome.success().contains("incomplete"), "{what}");
        let exchanges = server.take_exchanges();
        let mut posts = exchanges.iter().map(|exchange| &exchange.request.body);
        let post = posts.find(|body| body.contains("test_total")).unwrap();
        assert!(
            post.contains("incomplete") && post.contains("2026-03-07 14:00 UTC"),
            "{post}"
        );
    }
}

#[test]
fn an_incomplete_ledger_with_nothing_in_it_empties_no_tracker_and_gives_no_all_clear() {
    let server = Server::start(World::new());
    writes(&server, "tracker", &one_quarantined());
    for what in ["digest", "tracker", "slack"] {
        let outcome = publish(&server, what, &incomplete(report(SUNDAY, &[])));
        let result = outcome.success();
        assert!(
            result.contains("incomplete") && !result.contains("No test"),
            "{result}"
        );
        assert!(server.take_writes().is_empty());
    }
    assert!(field(&server, 0, "body").contains("test_total"));
}

#[test]
fn an_issue_whose_label_is_refused_is_opened_without_it_and_found_again() {
    let server = Server::start(World::new());
    server.inject(Fault::Status(422).on_body("[\"flaky-test\"]"));
    assert_eq!(
        writes(&server, "digest", &one_quarantined()),
        ["POST issues 422", "POST issues 201"]
    );
    assert!(writes(&server, "digest", &one_quarantined()).is_empty());
}

#[test]
fn the_tracker_is_written_only_for_news_and_emptied_in_the_end() {
    let server = Server::start(World::new());
    assert!(writes(&server, "tracker", &report(SUNDAY, &[])).is_empty());
    assert_eq!(
        writes(&server, "tracker", &one_quarantined()),
        ["POST issues 201"]
    );
    let mut later = one_quarantined();
    (later["to"], later["runs_reviewed"]) = ("2026-04-01T08:00:00Z".into(), 500.into());
    assert!(writes(&server, "tracker", &later).is_empty());
    assert_eq!(writes(&server, "tracker", &report(SUNDAY, &[])).len(), 1);
    assert!(field(&server, 0, "body").contains("No test is quarantined."));
}

#[test]
fn the_tracker_names_each_pull_request_and_what_to_release_or_review() {
    let server = Server::start(World::new());
    let mut tests = ["test_a", "test_b"].map(|name| flaky(name, "quarantined"));
    tests[0]["quarantine"] =
        json!({ "reason": "see #3, listed in #12", "since": "2026-01-02", "due_for_review": true });
    tests[1]["release_candidate"] = true.into();
    let pulls =
        [(20, json!("2026-02-03T10:00:00Z")), (21, Value::Null)].map(|(number, merged_at)| {
            let mut pull = issue(
                number,
                BOT,
                "Why.\r\n<!-- ci-flake-classifier: quarantines aef17d7a64e155a701486960 -->\r\n",
            );
            (pull["state"], pull["labels"]) = ("closed".into(), json!(["flaky-test"]));
            pull["pull_request"] = json!({ "merged_at": merged_at });
            pull
        });
    server.with_world(|world| world.issues.extend(pulls));
    writes(&server, "tracker", &report(SUNDAY, &tests));
    let body = field(&server, 2, "body");
    assert!(
        body.contains("| `test_a` | `tests/cart.py` | 0.31 | 2026-01-02 | #12 |"),
        "{body}"
    );
    assert!(
        body.contains("| `test_b` | `tests/cart.py` | 0.31 | 2026-02-03 | #20 |"),
        "{body}"
    );
    let order =
        ["for release", "- `test_b`", "for review", "- `test_a`"].map(|text| body.find(text));
    assert!(order[0].is_some() && order.is_sorted(), "{body}");
}

#[test]
fn lookalikes_are_left_alone_and_our_duplicates_are_closed() {
    let server = Server::start(World::new());
    let mut pull = issue(3, BOT, TRACKER);
    pull["pull_request"] = json!({});
    let lookalikes = [
        issue(1, "stranger", TRACKER),
        issue(2, BOT, "Another tool's."),
        pull,
    ];
    server.with_world(|world| {
        world.issues.extend(
            lookalikes
                .into_iter()
                .chain([4, 5].map(|n| issue(n, BOT, TRACKER))),
        )
    });
    assert_eq!(
        writes(&server, "tracker", &one_quarantined()),
        ["PATCH 5 200", "PATCH 4 200"]
    );
    assert_eq!(
        [3, 4].map(|index| field(&server, index, "state")),
        ["open", "closed"]
    );
}

#[test]
fn a_lost_reply_makes_no_second_issue_and_a_failed_listing_makes_none() {
    for what in ["digest", "tracker"] {
        let server = Server::start(World::new());
        server.inject(Fault::Forbidden.on_path("creator="));
        assert!(
            publish(&server, what, &one_quarantined())
                .error()
                .contains("nothing was written")
        );
        server.clear_faults();
        server.inject(Fault::LostReply.on_path("/issues").on_method("POST"));
        assert_eq!(writes(&server, what, &one_quarantined()).len(), 1);
        assert_eq!(server.with_world(|world| world.issues.len()), 1);
    }
}

#[test]
fn a_dry_run_or_a_report_that_cannot_be_trusted_writes_nothing() {
    let server = Server::start(World::new());
    for what in ["digest", "tracker", "slack"] {
        let planned = Product::new(&server).run_with_input(
            ["publish", what, "-", "--dry-run"],
            &one_quarantined().to_string(),
        );
        assert!(planned.success().contains("test_total"));
        for (name, value) in [
            ("repo", json!("acme/other")),
            ("repo", json!("../x")),
            ("tests", json!([{ "score": 7 }])),
        ] {
            let mut report = one_quarantined();
            report[name] = value;
            assert_eq!(publish(&server, what, &report).code, Some(2));
        }
    }
    let mut cut_short = one_quarantined();
    cut_short["omitted_tests"] = 1.into();
    assert_eq!(publish(&server, "tracker", &cut_short).code, Some(2));
    assert!(server.take_writes().is_empty());
}

#[test]
fn a_huge_report_of_awkward_names_fits_everywhere_and_mentions_nobody_on_slack() {
    let server = Server::start(World::new());
    let awkward = |number| {
        let text = format!("<!channel> @here ` {number} {}", "&|".repeat(300));
        let mut test = flaky(
            &text,
            if number % 3 == 0 {
                "active"
            } else {
                "quarantined"
            },
        );
        for name in ["file", "likely_cause", "suggested_fix"] {
            test[name] = text.as_str().into();
        }
        test["owners"] = json!([text, text]);
        test["release_candidate"] = (number % 3 == 1).into();
        test["quarantine"] = json!({ "due_for_review": true });
        test
    };
    let mut report = report(SUNDAY, &(0..300).map(awkward).collect::<Vec<_>>());
    let name = &report["tests"][0]["name"];
    report["jobs"] = json!(vec![
        json!({ "name": name, "flips": 2, "symptoms": [name, name] });
        300
    ]);
    for what in ["digest", "tracker"] {
        assert_eq!(writes(&server, what, &report), ["POST issues 201"]);
    }
    publish(&server, "slack", &report).success();
    let exchanges = server.take_exchanges();
    let [sent] = exchanges.as_slice() else {
        panic!("{exchanges:?}")
    };
    assert!(sent.request.body.contains("<https://github.example/job/1|"));
    for text in ["<!", "@here", "words from a log"] {
        assert!(!sent.request.body.contains(text), "{text}");
    }
}

#[test]
fn slack_gets_a_message_once_and_its_address_is_never_shown() {
    let server = Server::start(World::new());
    publish(&server, "slack", &report(SUNDAY, &[])).success();
    assert!(server.take_exchanges().is_empty());
    for fault in [
        Fault::LostReply,
        Fault::Status(500),
        Fault::Status(404),
        Fault::RedirectToBlobs(307),
    ] {
        server.inject(fault.always().on_port(Port::Blobs).times(1));
        let outcome = publish(&server, "slack", &one_quarantined());
        assert!(
            outcome.error().contains("Slack")
                && !(outcome.stdout + &outcome.stderr).contains("secret-path")
        );
        assert_eq!(server.take_exchanges().len(), 1);
    }
    server.inject(Fault::Status(429).always().on_port(Port::Blobs).times(1));
    publish(&server, "slack", &one_quarantined()).success();
    assert_eq!(
        server
            .take_exchanges()
            .iter()
            .map(|exchange| exchange.status)
            .collect::<Vec<_>>(),
        [429, 200]
    );
}
