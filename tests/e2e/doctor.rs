//! `doctor` finds what is missing, and says how to mend it.

use serde_json::{Value, json};

use crate::stories::*;
use crate::support::server::TOKEN;
use crate::support::{Fault, Outcome, Port, Product, Server};

fn doctor(server: &Server) -> Outcome {
    Product::new(server).run(["doctor"])
}

/// Exactly one check is not `ok`. Only a failed one is an error.
#[track_caller]
fn assert_finds(outcome: &Outcome, name: &str, status: &str, fix: &str) {
    let json = outcome.json();
    let troubles: Vec<_> = json["checks"]
        .as_array()
        .into_iter()
        .flatten()
        .filter(|check| check["status"] != "ok")
        .collect();
    let [trouble] = troubles[..] else {
        panic!("{json:#}")
    };
    assert_eq!([&trouble["name"], &trouble["status"]], [name, status]);
    assert!(trouble["fix"].to_string().contains(fix), "{json:#}");
    assert_eq!(json["error"].is_string(), status == "failed");
    assert_eq!(outcome.code, Some(if status == "failed" { 2 } else { 0 }));
}

#[test]
fn a_healthy_setup_is_ok_on_every_count_and_the_token_is_not_shown() {
    for server in [
        Server::start(green_base()),
        Server::enterprise(green_base()),
    ] {
        let outcome = doctor(&server);

        let report = outcome.report();
        assert_eq!(report["ok"], true);
        assert!(
            report
                .each("checks", "status")
                .iter()
                .all(|status| *status == "ok"),
            "{report:?}"
        );
        for name in [
            "token",
            "REST budget",
            "repository",
            "actions: read",
            "configuration",
            "cache",
        ] {
            assert!(report.each("checks", "name").contains(&name), "{report:?}");
        }
        assert!(!outcome.stdout.contains(TOKEN));
    }
}

#[test]
fn a_missing_or_wrong_token_is_found() {
    let server = Server::start(green_base());

    assert_finds(
        &Product::new(&server).without("GH_TOKEN").run(["doctor"]),
        "token",
        "failed",
        "GH_TOKEN",
    );
    assert_finds(
        &Product::new(&server)
            .env("GH_TOKEN", "stale")
            .run(["doctor"]),
        "token",
        "failed",
        "GH_TOKEN",
    );
}

#[test]
fn a_missing_or_unknown_repository_is_found() {
    let server = Server::start(green_base());

    assert_finds(
        &Product::new(&server).without("GH_REPO").run(["doctor"]),
        "repository",
        "failed",
        "--repo",
    );
    assert_finds(
        &Product::new(&server).run(["doctor", "--repo", "acme/shed"]),
        "repository",
        "failed",
        "name",
    );
}

#[test]
fn each_missing_permission_is_named() {
    let refusals = [
        (
            Fault::Forbidden.on_path("/actions/"),
            "actions: read",
            "failed",
        ),
        (
            Fault::FieldForbidden("text").always(),
            "contents: read",
            "failed",
        ),
        (
            Fault::FieldForbidden("pullRequests").always(),
            "pull-requests: read",
            "failed",
        ),
        (
            Fault::FieldForbidden("checkSuites").always(),
            "checks: read",
            "warning",
        ),
        (
            Fault::FieldForbidden("contexts").always(),
            "statuses: read",
            "warning",
        ),
    ];
    for (refusal, permission, status) in refusals {
        let mut world = green_base();
        world.file(".github/ci-flake-classifier.toml", "");
        world.commit(5).status("ci/packaging", "success", "Built");
        let server = Server::start(world);
        server.inject(refusal);

        assert_finds(&doctor(&server), permission, status, permission);
    }
}

#[test]
fn a_mistake_in_the_configuration_is_named_with_its_file() {
    let mut world = green_base();
    world.file(
        ".github/ci-flake-classifier.toml",
        "[checks]\nignroe = []\n",
    );

    let outcome = doctor(&Server::start(world));

    assert_finds(
        &outcome,
        "configuration",
        "failed",
        ".github/ci-flake-classifier.toml",
    );
    assert!(outcome.stdout.contains("ignroe"), "{outcome:?}");
}

#[test]
fn a_low_budget_is_a_warning_and_a_spent_one_a_failure() {
    let server = Server::start(green_base());
    for (remaining, status) in [(10, "warning"), (0, "failed")] {
        server.set_rest_budget(remaining);

        assert_finds(&doctor(&server), "REST budget", status, "Wait until");
    }
}

/// There is something to try each read on.
fn busy_repository() -> Server {
    Server::start(pull_with([wrong_total().artifact("junit", "<testsuite/>")]))
}

fn check<'a>(json: &'a Value, name: &str) -> &'a Value {
    let mut checks = json["checks"].as_array().into_iter().flatten();
    let found = checks.find(|check| check["name"] == name);
    found.unwrap_or_else(|| panic!("no check `{name}`: {json:#}"))
}

#[test]
fn every_read_is_tried_cheaply_and_nothing_is_written() {
    let server = busy_repository();

    let json = doctor(&server).json();

    let statuses = json["checks"].as_array().unwrap().iter();
    assert!(
        statuses.map(|its| &its["status"]).all(|its| its == "ok"),
        "{json:#}"
    );
    assert!(
        !check(&json, "reads").to_string().contains("Not tried"),
        "{json:#}"
    );
    let exchanges = server.take_exchanges();
    let requests = || exchanges.iter().map(|exchange| &exchange.request);
    assert_eq!(requests().filter(|its| its.port == Port::Blobs).count(), 2);
    assert!(requests().count() <= 65 && !requests().any(|its| its.is_write()));
}

#[test]
fn what_there_is_nothing_to_try_on_is_said() {
    let json = doctor(&Server::start(green_base())).json();

    let detail = check(&json, "reads")["detail"].to_string();

    assert!(
        detail.contains("Not tried: the reads of a pull request"),
        "{detail}"
    );
    assert!(detail.contains("Not tried: an artifact"), "{detail}");
}

#[test]
fn the_one_read_that_fails_is_named_with_its_cost_and_a_bug_report() {
    let refused = || Fault::Status(422);
    for (fault, name, status) in [
        (
            refused().on_body("title mergeable"),
            "a pull request",
            "failed",
        ),
        (refused().on_body("rules("), "a branch's rules", "warning"),
        (refused().on_body("checkName"), "a check's tries", "warning"),
        (
            refused().on_path("/runs?created=%3E"),
            "a workflow's runs",
            "warning",
        ),
        (refused().on_path("/jobs?"), "a run's jobs", "warning"),
        (refused().on_path("/files"), "the patches", "warning"),
        (refused().on_path("/trees/"), "a commit's tree", "warning"),
        (
            refused().on_path("/branches/"),
            "a branch's protection",
            "warning",
        ),
        (
            refused().on_path("/statuses"),
            "the history of statuses",
            "warning",
        ),
        (refused().on_path("/zip"), "an artifact", "warning"),
        (
            Fault::Status(404).on_path("/logs").on_port(Port::Blobs),
            "a job's log",
            "warning",
        ),
        (
            Fault::FieldForbidden("workflowRun").always(),
            "the runs of checks",
            "warning",
        ),
        (
            Fault::FieldForbidden("annotations").always(),
            "a check's annotations",
            "warning",
        ),
    ] {
        let server = busy_repository();
        server.inject(fault);

        let outcome = doctor(&server);

        let report = format!(
            "bug report: ci-flake-classifier {} on ",
            env!("CARGO_PKG_VERSION")
        );
        assert_finds(&outcome, name, status, &report);
        assert!(
            check(&outcome.json(), name)["detail"]
                .to_string()
                .contains("Without it, ")
        );
        assert!(!outcome.stdout.contains(TOKEN) && !outcome.stdout.contains("sig="));
    }
}

#[test]
fn a_hidden_app_is_no_trouble_and_a_missing_permission_is_named_once() {
    let server = busy_repository();
    server.inject(Fault::FieldForbidden("app").on_body("checkSuites"));
    server.inject(Fault::Forbidden.on_path("/statuses"));

    assert_finds(
        &doctor(&server),
        "the history of statuses",
        "warning",
        "statuses: read",
    );

    server.clear_faults();
    server.inject(Fault::FieldForbidden("checkSuites").always());

    assert_finds(&doctor(&server), "checks: read", "warning", "checks: read");
}

#[test]
fn an_enterprise_servers_version_is_told_and_one_that_is_too_old_is_a_warning() {
    for (version, status) in [("3.17.0", "ok"), ("4.0.1", "ok"), ("3.9.20", "warning")] {
        let server = Server::enterprise(green_base());
        server.inject(Fault::Reply(json!({ "installed_version": version })).on_path("/meta"));
        server.inject(Fault::Status(422).on_path("/logs"));

        let json = doctor(&server).json();

        assert_eq!(check(&json, "server")["status"], status);
        let fix = check(&json, "a job's log")["fix"].to_string();
        assert!(
            fix.contains(&format!("(Enterprise Server {version})")),
            "{fix}"
        );
    }
}

#[test]
fn a_server_without_a_graphql_budget_is_healthy() {
    let server = Server::start(green_base());
    let core = json!({ "limit": 5000, "remaining": 5000, "reset": 0 });
    server.inject(Fault::Reply(json!({ "resources": { "core": core } })).on_path("/rate_limit"));

    let report = doctor(&server).report();

    let names = report.each("checks", "name");
    assert!(names.contains(&"REST budget") && !names.contains(&"GraphQL budget"));
}

#[test]
fn a_setting_that_can_have_no_effect_is_a_warning() {
    for (path, text, name) in [
        (
            CONFIGURATION,
            "[checks]\nignore = ['ok']\ngates = ['ok']",
            "configuration",
        ),
        (".github/flaky-tests.txt", "t\0e\0s\0t\0", "flaky list"),
    ] {
        let mut world = green_base();
        world.file(path, text);

        assert_finds(&doctor(&Server::start(world)), name, "warning", path);
    }
}
