//! A changed line that holds the host, port or selector that an error names.

use std::fs;

use crate::stories::*;
use crate::support::world::Job;
use crate::support::{Fault, Product, Report, Server, World, classify, fail, log, pass};

const WORKFLOW: &str = ".github/workflows/ci.yml";
const MISTYPED: &str = "-  MIRROR: https://mirror.example\n+  MIRROR: https://mirorr.example";

fn unknown_host() -> Job {
    let output = "npm error code ENOTFOUND\nnpm error network request to https://mirorr.example/left-pad failed, \
                  reason: getaddrinfo ENOTFOUND mirorr.example";
    fail("unit", log::failed_step("npm ci", output))
}

fn patching(file: &str, lines: &str, job: Job) -> World {
    let mut world = pull_with([job]);
    world.pull(7).files([file]).patch(file, lines);
    world
}

#[track_caller]
fn assert_blames(report: &Report, file: &str, term: &str) {
    assert_eq!(report.verdict("unit"), REAL, "{report:?}");
    assert_eq!(report.counter_signals("unit"), ["touches_change"]);
    let against = report.check("unit")["counter_signals"].to_string();
    assert!(
        against.contains(file) && against.contains(term),
        "{against}"
    );
}

#[test]
fn a_host_that_the_change_mistyped_blocks() {
    for file in [WORKFLOW, ".npmrc", "package.json"] {
        let report = classify(patching(file, MISTYPED, unknown_host()), 7);

        assert_blames(&report, file, "mirorr.example");
        assert!(!report.0.to_string().contains("not the code"), "{report:?}");
    }
}

#[test]
fn a_host_on_an_unchanged_line_or_in_documentation_does_not() {
    let beside_it = "   MIRROR: https://mirorr.example\n-  RETRIES: 1\n+  RETRIES: 2";
    for (file, lines) in [(WORKFLOW, beside_it), (DOCUMENTATION, MISTYPED)] {
        let world = patching(file, lines, unknown_host());

        assert_eq!(classify(world, 7).verdict("unit"), INFRASTRUCTURE, "{file}");
    }
}

#[test]
fn a_port_that_the_change_moved_blocks_even_a_known_flake() {
    let error = "ConnectionRefusedError: [Errno 111] Connect call failed ('127.0.0.1', 5432)";
    let refused = || fail("unit", log::pytest("test_orders", error));
    let report_on = |lines| {
        let mut world = patching(WORKFLOW, lines, refused());
        world
            .pull(1)
            .push(600)
            .ci([refused()])
            .rerun([pass("unit")]);
        classify(world, 7)
    };

    assert_blames(
        &report_on("-  ports: [5432]\n+  ports: [5433]"),
        WORKFLOW,
        "5432",
    );
    assert_eq!(
        report_on("-  ports: [6379]\n+  ports: [6380]").verdict("unit"),
        FLAKY
    );
}

#[test]
fn a_selector_that_the_change_renamed_blocks_and_another_is_only_held() {
    let output = "\
Running 2 tests using 1 worker

  1) [chromium] › e2e/checkout.spec.js:6:1 › pays ─────────────────────────────────

    TimeoutError: locator.click: Timeout 5000ms exceeded.
    Call log:
      - waiting for getByTestId('pay-now')

        at /home/runner/work/shop/shop/e2e/checkout.spec.js:8:20

  1 failed
    [chromium] › e2e/checkout.spec.js:6:1 › pays ─────────────────────────────────
  1 passed (9.7s)";
    let file = "web/Basket.jsx";
    let report_on = |id: &str| {
        let lines = format!("-<button data-testid=\"{id}\">\n+<button data-testid=\"submit\">");
        let job = fail("unit", log::failed_step("npx playwright test", output));
        classify(patching(file, &lines, job), 7)
    };

    assert_blames(&report_on("pay-now"), file, "pay-now");
    assert_eq!(report_on("pay-now-or-later").verdict("unit"), HELD);
}

#[test]
fn a_patch_that_github_does_not_show_holds_where_it_could_name_the_host() {
    for (file, verdict) in [
        (WORKFLOW, "held infrastructure rerun"),
        ("web/logo.png", INFRASTRUCTURE),
    ] {
        let mut world = pull_with([unknown_host()]);
        world.pull(7).files([file]).no_patch(file);

        assert_eq!(classify(world, 7).verdict("unit"), verdict, "{file}");
    }
}

#[test]
fn patches_that_cannot_be_read_block_and_that_is_not_remembered() {
    let server = Server::start(changing(WORKFLOW, pull_with([unknown_host()])));
    let product = Product::new(&server);
    server.inject(Fault::Forbidden.on_path("/files"));

    let report = product.run(["7"]).report();

    assert_eq!(report.verdict("unit"), "unknown infrastructure rerun");
    assert_eq!(report.each("gaps", "what"), ["the changed lines"]);
    server.clear_faults();
    assert_eq!(product.run(["7"]).report().verdict("unit"), INFRASTRUCTURE);
}

#[test]
fn a_patch_on_a_later_page_counts_and_one_past_the_last_that_is_read_holds() {
    for (files_before, verdict) in [(250, REAL), (350, "held infrastructure rerun")] {
        let files = (0..files_before).map(|number| format!("docs/{number}.md"));
        let mut world = pull_with([unknown_host()]);
        world
            .pull(7)
            .files(files.chain([WORKFLOW.to_owned()]))
            .patch(WORKFLOW, MISTYPED);

        assert_eq!(classify(world, 7).verdict("unit"), verdict);
    }
}

#[test]
fn patches_are_asked_for_only_where_they_could_change_a_verdict() {
    let names_a_host = log::pytest(
        "test_rates",
        "OSError: Could not resolve host: rates.example",
    );
    for (changed, job, are_asked_for) in [
        (WORKFLOW, unknown_host(), true),
        (WORKFLOW, fail("unit", &names_a_host), true),
        (DOCUMENTATION, unknown_host(), false),
        (log::TEST_FILE, fail("unit", &names_a_host), false),
        (WORKFLOW, connection_reset(), false),
        (WORKFLOW, pass("unit"), false),
    ] {
        let server = Server::start(changing(changed, pull_with([job])));

        let report = Product::new(&server).run(["7"]).report();

        assert_eq!(
            server.was_asked_for("/files"),
            are_asked_for,
            "{changed}: {report:?}"
        );
    }
}

#[test]
fn the_snapshot_and_the_cache_keep_the_verdict_and_none_of_the_source() {
    let source = "unreleased-plans";
    let lines = format!("{MISTYPED}/{source}\n+  NAME: {source}");
    let server = Server::start(patching(WORKFLOW, &lines, unknown_host()));
    let product = Product::new(&server);

    let report = product
        .run(["7", "--save-snapshot", "evidence.json"])
        .report();

    assert_blames(&report, WORKFLOW, "mirorr.example");
    assert!(server.was_asked_for("/files"));
    assert_eq!(product.run(["7"]).report(), report);
    assert!(!server.was_asked_for("/files"));
    assert_eq!(
        product.run(["--snapshot", "evidence.json"]).report(),
        report
    );
    let cache = fs::read_dir(product.home().join("cache/ci-flake-classifier")).unwrap();
    let cached: String = cache
        .map(|entry| fs::read_to_string(entry.unwrap().path()).unwrap())
        .collect();
    for stored in [cached, product.read("evidence.json")] {
        assert!(
            stored.contains("mirorr.example") && !stored.contains(source),
            "{stored}"
        );
    }
}
