//! Every fault on every kind of read. One that passes changes nothing. One that lasts is an error or a gap, and what
//! blocked still blocks.

use std::thread;
use std::time::Duration;

use crate::stories::*;
use crate::support::server::{Rule, TOKEN};
use crate::support::{
    Fault, Outcome, Port, Product, Report, Server, World, classify, fail, log, pass,
};

/// The checks that have a symptom, and would be cleared if one piece of evidence were missed.
const HELD_BY_ONE_READ: [&str; 3] = ["repeats", "inherited", "pushed-before"];

fn world() -> World {
    let symptom = |job: &str| {
        fail(
            job,
            log::pytest(
                &format!("test_{}", job.replace('-', "_")),
                log::CONNECTION_RESET,
            ),
        )
    };
    let green = || ["unit", "repeats", "pushed-before"].map(pass);
    let mut world = known_flake();
    for minutes_ago in [300, 200] {
        world.commit(minutes_ago).ci(green());
        world
            .commit(minutes_ago - 1)
            .workflow("Nightly", [symptom("inherited")]);
    }
    world
        .pull(7)
        .push(90)
        .ci([pass("unit"), pass("repeats"), symptom("pushed-before")]);
    let head =
        world
            .pull(7)
            .push(60)
            .ci([wrong_total(), symptom("repeats"), symptom("pushed-before")]);
    head.rerun([symptom("repeats")]);
    world
        .pull(7)
        .head()
        .workflow("Nightly", [symptom("inherited")]);
    world
}

/// Where a fault strikes.
type Aim = fn(Fault) -> Rule;

fn broken_connections() -> Vec<(&'static str, Fault)> {
    vec![
        ("503", Fault::Status(503)),
        ("reset", Fault::ResetMidBody),
        ("lost reply", Fault::LostReply),
    ]
}

/// With limits that lift after `seconds`.
fn api_faults(seconds: u16) -> Vec<(&'static str, Fault)> {
    let limits = [
        (
            "primary limit",
            Fault::PrimaryRateLimit {
                seconds: seconds.into(),
            },
        ),
        (
            "secondary limit",
            Fault::SecondaryRateLimit {
                seconds: seconds.into(),
            },
        ),
    ];
    broken_connections().into_iter().chain(limits).collect()
}

fn outcome_under(rule: Rule) -> Outcome {
    let server = Server::start(world());
    server.inject(rule);
    let outcome = Product::new(&server).run(["7"]);
    let mut requests = server
        .take_exchanges()
        .into_iter()
        .map(|exchange| exchange.request);
    assert!(!requests.any(|request| request.port == Port::Blobs && request.has_authorization()));
    assert!(
        !outcome.stdout.contains(TOKEN) && !outcome.stdout.contains("sig="),
        "{outcome:#?}"
    );
    outcome
}

/// Side by side, since most of the time goes on pauses between tries. A thread has its fault's name.
fn for_each(faults: Vec<(&str, Fault)>, check: impl Fn(Fault) + Sync) {
    thread::scope(|scope| {
        for (name, fault) in faults {
            thread::Builder::new()
                .name(name.to_owned())
                .spawn_scoped(scope, || check(fault))
                .expect("a thread starts");
        }
    });
}

fn assert_unnoticed(aim: Aim, mut faults: Vec<(&str, Fault)>) {
    let clean = classify(world(), 7);
    faults.push(("delay", Fault::Delay(Duration::from_millis(300))));
    for_each(faults, |fault| {
        assert_eq!(outcome_under(aim(fault).times(1)).report(), clean)
    });
}

fn assert_admitted(aim: Aim, mut faults: Vec<(&str, Fault)>) {
    faults.extend([("403", Fault::Forbidden), ("404", Fault::Status(404))]);
    for_each(faults, |fault| {
        let outcome = outcome_under(aim(fault));
        if outcome.code == Some(2) {
            return assert!(!outcome.error().is_empty());
        }
        let report = outcome.report();
        assert!(!report.each("gaps", "what").is_empty(), "{report:?}");
        assert_still_blocked(&report);
    });
}

#[track_caller]
fn assert_still_blocked(report: &Report) {
    for check in HELD_BY_ONE_READ {
        assert_eq!(
            report.check(check)["blocks_merge"],
            true,
            "{check}: {report:?}"
        );
    }
}

#[test]
fn undisturbed_the_flake_is_cleared_and_the_symptoms_are_not() {
    let report = classify(world(), 7);

    assert_eq!(report.verdict("unit"), FLAKY);
    assert_still_blocked(&report);
    assert!(report.each("gaps", "what").is_empty(), "{report:?}");
}

fn json_faults(seconds: u16) -> Vec<(&'static str, Fault)> {
    api_faults(seconds)
        .into_iter()
        .chain([("half the JSON", Fault::TruncatedJson)])
        .collect()
}

fn query_faults(seconds: u16) -> Vec<(&'static str, Fault)> {
    json_faults(seconds)
        .into_iter()
        .chain([("timeout", Fault::QueryTimesOut)])
        .collect()
}

/// A module of two tests for each kind of read.
macro_rules! sweep {
    ($($read:ident: $aim:expr, $faults:expr;)*) => {$(
        mod $read {
            use super::*;

            #[test]
            fn a_fault_that_passes_changes_nothing() {
                assert_unnoticed($aim, $faults(1));
            }

            #[test]
            fn a_fault_that_lasts_is_admitted_and_clears_nothing() {
                assert_admitted($aim, $faults(1800));
            }
        }
    )*};
}

sweep! {
    the_overview: |fault| fault.on_body("viewerPermission"), query_faults;
    the_annotations: |fault| fault.on_body("annotations("), query_faults;
    the_tested_base: |fault| fault.on_body("history("), query_faults;
    the_failures_elsewhere: |fault| fault.on_body("conclusions: [FAILURE]}"), query_faults;
    the_other_pull_requests: |fault| fault.on_body("headRefName: "), query_faults;
    the_listings: |fault| fault.on_path("/runs"), json_faults;
    the_addresses_of_logs: |fault| fault.on_path("/logs"), api_faults;
    the_downloads: |fault| fault.always().on_port(Port::Blobs), |_| broken_connections();
}

/// The five logs of the head come first, so these are the base's, the earlier push's and the other pull request's.
#[test]
fn a_fault_that_spares_the_checks_own_logs_is_admitted_and_clears_nothing() {
    assert_admitted(|fault| fault.on_path("/logs").after(5), api_faults(1800));
}
