//! GitHub misbehaves. A fault that passes changes nothing, and one that stays never clears more.

use crate::stories::*;
use crate::support::server::Rule;
use crate::support::{Fault, Port, Product, Server, pass};

fn server_with_a_flake() -> Server {
    Server::start(pull_with_known_flake())
}

#[track_caller]
fn assert_unnoticed(rule: Rule) {
    let server = server_with_a_flake();
    let undisturbed = Product::new(&server).run(["7"]).report();
    let requests = server.take_exchanges().len();
    server.inject(rule);

    assert_eq!(Product::new(&server).run(["7"]).report(), undisturbed);
    assert!(
        server.take_exchanges().len() > requests,
        "the fault never struck"
    );
}

#[test]
fn a_read_that_meets_a_5xx_is_tried_twice_more() {
    assert_unnoticed(Fault::Status(502).on_path("/graphql").times(2));
    assert_unnoticed(Fault::Status(503).on_path("/runs").times(2));
}

#[test]
fn a_download_that_is_reset_starts_again() {
    assert_unnoticed(Fault::ResetMidBody.always().on_port(Port::Blobs).times(1));
}

#[test]
fn broken_json_and_a_lost_reply_are_asked_for_again() {
    assert_unnoticed(Fault::TruncatedJson.on_path("/runs").times(1));
    assert_unnoticed(Fault::LostReply.on_path("/graphql").times(1));
}

#[test]
fn half_a_log_in_a_well_formed_reply_is_not_taken_for_the_whole() {
    assert_unnoticed(Fault::TruncatedJson.always().on_port(Port::Blobs).times(1));
}

#[test]
fn a_field_that_crashes_is_asked_for_again() {
    assert_unnoticed(Fault::FieldCrashes("files").on_body("files(").times(1));
}

#[test]
fn a_query_that_is_too_slow_is_split() {
    // Only a query of more than four selections has one of this name.
    assert_unnoticed(Fault::Status(502).on_body("s4:"));
    assert_unnoticed(Fault::QueryTimesOut.on_body("s4:"));
}

#[test]
fn a_short_rate_limit_is_waited_out() {
    assert_unnoticed(
        Fault::PrimaryRateLimit { seconds: 1 }
            .on_path("/graphql")
            .times(1),
    );
    assert_unnoticed(
        Fault::SecondaryRateLimit { seconds: 1 }
            .on_path("/runs")
            .times(1),
    );
}

#[test]
fn a_long_rate_limit_is_an_error() {
    let server = server_with_a_flake();
    server.inject(Fault::PrimaryRateLimit { seconds: 1800 }.always());

    assert!(
        Product::new(&server)
            .run(["7"])
            .error()
            .contains("rate limit")
    );
}

#[test]
fn a_token_that_may_not_read_logs_clears_nothing_and_is_told_the_permission() {
    let server = server_with_a_flake();
    server.inject(Fault::Forbidden.on_path("/logs"));

    let report = Product::new(&server).run(["7"]).report();

    assert_eq!(report.verdict("unit"), UNKNOWN);
    assert!(
        report
            .each("gaps", "why")
            .concat()
            .contains("actions: read"),
        "{report:?}"
    );
}

#[test]
fn unread_changed_files_stop_a_known_flake_from_being_cleared() {
    let server = server_with_a_flake();
    server.inject(Fault::FieldForbidden("files").on_body("files("));
    // REST lists them in GraphQL's place.
    let by_rest = Product::new(&server).run(["7"]).report();
    assert_eq!(by_rest.verdict("unit"), FLAKY);
    server.inject(Fault::Forbidden.on_path("/files"));

    let report = Product::new(&server).run(["7"]).report();

    assert_eq!(report.check("unit")["blocks_merge"], true);
    assert!(!report.each("gaps", "what").is_empty());
}

#[test]
fn a_token_that_may_not_read_check_suites_still_finds_the_failure() {
    let server = Server::start(pull_with([wrong_total()]));
    server.inject(Fault::FieldForbidden("checkSuites").always());

    assert_eq!(
        Product::new(&server).run(["7"]).report().verdict("unit"),
        REAL
    );
}

#[test]
fn statuses_that_could_not_be_read_are_not_called_green() {
    let mut world = pull_with([pass("unit")]);
    world
        .pull(7)
        .head()
        .status("ci/packaging", "failure", "Broke");
    let server = Server::start(world);
    server.inject(Fault::FieldForbidden("contexts").always());

    assert_eq!(
        Product::new(&server).run(["7"]).report()["status"],
        "unverified"
    );
}
