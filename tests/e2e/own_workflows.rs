//! The script of the scheduled workflow that meets the real GitHub.

use std::path::Path;
use std::{env, fs};

use crate::stories::*;
use crate::support::{Fault, Product, Server};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// Whether it passed, and what it printed.
fn classify_recent(server: &Server) -> (bool, String) {
    let binary = Path::new(env!("CARGO_BIN_EXE_ci-flake-classifier"));
    let folder = binary.parent().expect("a file has a folder").display();
    let product = Product::new(server)
        .env("GITHUB_REPOSITORY", "acme/shop")
        .env(
            "PATH",
            format!("{folder}:{}", env::var("PATH").unwrap_or_default()),
        );
    let output = product
        .scrubbed(&format!("{ROOT}/.ci/classify-recent"))
        .output();
    let output = output.expect("the script starts");
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    (output.status.success(), printed)
}

#[test]
#[ignore = "needs curl and jq"]
fn red_pull_requests_are_classified_and_nothing_is_written() {
    let mut world = pull_with_known_flake();
    world.pull(2).push(500).ci([wrong_total().log_expired()]);
    let server = Server::start(world);

    let (has_passed, printed) = classify_recent(&server);

    assert!(has_passed, "{printed}");
    assert_eq!(printed.matches("Classifying").count(), 3, "{printed}");
    assert!(server.take_writes().is_empty());
}

#[test]
#[ignore = "needs curl and jq"]
fn an_error_an_unexpected_gap_and_a_warning_of_doctor_each_fail_it() {
    for (fault, expected) in [
        (
            Fault::Status(422).on_body("commits(last: 100)").after(1),
            "\"error\":",
        ),
        (Fault::Status(422).on_path("/logs").after(1), "log of unit"),
        (Fault::Status(422).on_body("viewer {"), "the token's owner"),
        (
            Fault::Status(422).on_path("event=pull_request"),
            "could not be listed",
        ),
    ] {
        let server = Server::start(pull_with([wrong_total()]));
        server.inject(fault);

        let (has_passed, printed) = classify_recent(&server);

        assert!(
            !has_passed && printed.contains(expected),
            "{expected}: {printed}"
        );
    }
}

#[test]
fn our_bot_checks_out_nothing_but_the_default_branch() {
    let workflow = fs::read_to_string(format!("{ROOT}/.github/workflows/bot.yml")).unwrap();

    let checkouts: Vec<&str> = workflow.split("actions/checkout@").skip(1).collect();

    assert!(!checkouts.is_empty());
    for rest in checkouts {
        assert_eq!(
            rest.lines().nth(1).map(str::trim),
            Some(
                r#"with: { ref: "${{ github.event.repository.default_branch }}", persist-credentials: false }"#
            )
        );
    }
}
