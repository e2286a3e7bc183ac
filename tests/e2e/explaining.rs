//! "Why did it say that?": each entry's `rule`, and `--verbose`.

use crate::stories::*;
use crate::support::server::TOKEN;
use crate::support::{Product, Server, classify, fail, log};

#[test]
fn an_entry_names_the_rule_that_decided_it() {
    let mut world = known_flake();
    world.pull(7).push(60).ci([
        wrong_total(),
        fail("types", log::tsc("src/cart.ts")),
        fail("install", log::failed_download()),
        fail("gate", log::gate()),
    ]);

    let report = classify(world, 7);

    for (check, rule) in [
        ("unit", "known_flake"),
        ("types", "build_error"),
        ("install", "infrastructure"),
        ("gate", "follower"),
    ] {
        assert_eq!(report.check(check)["rule"], rule);
    }
}

#[test]
fn verbose_tells_each_request_and_each_rule_and_leaves_the_report_alone() {
    let server = Server::start(pull_with_known_flake());
    let quiet = Product::new(&server).run(["7"]);

    let verbose = Product::new(&server).run(["7", "--verbose"]);

    assert_eq!(
        (&verbose.stdout, quiet.stderr.as_str()),
        (&quiet.stdout, "")
    );
    for line in [
        "Reading the failed jobs",
        "POST /graphql: 200",
        "/logs: 302",
        "unit: test_total",
        "not passed_here: it has not passed on this commit",
        "known_flake decides",
    ] {
        assert!(verbose.stderr.contains(line), "{line}: {}", verbose.stderr);
    }
    // A signature can only be in an address's query.
    assert!(!verbose.stderr.contains(TOKEN) && !verbose.stderr.contains('?'));
}

#[test]
fn verbose_keeps_a_strangers_text_inert() {
    let name = "unit\n::error::x ##[error] \u{1b}[31m";
    let server = Server::start(pull_with([fail(name, log::failed_download())]));

    let told = Product::new(&server).run(["7", "--verbose"]).stderr;

    assert!(told.contains("infrastructure decides"), "{told}");
    assert!(told.lines().all(|line| line.starts_with('[')), "{told}");
    assert!(!told.contains('\u{1b}') && !told.contains("##["), "{told}");
}

#[test]
fn verbose_may_come_before_or_after_a_command() {
    for arguments in [["--verbose", "demo"], ["demo", "--verbose"]] {
        let outcome = Product::offline().run(arguments);

        assert!(
            outcome.stderr.contains("build_error decides"),
            "{outcome:#?}"
        );
    }
}
