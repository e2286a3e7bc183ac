//! `doctor` finds what is missing, and says how to mend it.

use crate::stories::*;
use crate::support::server::TOKEN;
use crate::support::{Fault, Outcome, Product, Server};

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
