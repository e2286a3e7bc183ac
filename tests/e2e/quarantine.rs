//! `quarantine` in a working tree.

use std::process::Command;

use crate::ledger_stories::*;
use crate::stories::green_base;
use crate::support::log::{self, TEST_FILE};
use crate::support::world::DAY;
use crate::support::{Outcome, Product, Report, Server, World, fail, pass};

pub fn quarantine(product: &Product, words: &str) -> Outcome {
    product.run(
        ["quarantine", "--ledger", LEDGER, "--format", "json"]
            .into_iter()
            .chain(words.split_whitespace()),
    )
}

/// Each test as its name and outcome, as in `test_total skipped`, in the order of their names.
pub fn outcomes(report: &Report) -> Vec<String> {
    let pairs = report
        .each("tests", "name")
        .into_iter()
        .zip(report.each("tests", "outcome"));
    let mut outcomes: Vec<String> = pairs
        .map(|(name, outcome)| format!("{name} {outcome}"))
        .collect();
    outcomes.sort();
    outcomes
}

pub fn pytest_file(tests: &[&str]) -> String {
    tests
        .iter()
        .map(|test| format!("def {test}():\n    assert True\n"))
        .collect::<Vec<_>>()
        .join("\n\n")
}

pub fn failing(tests: &[&str]) -> String {
    log::pytest_failures(
        &tests
            .iter()
            .map(|test| (*test, log::WRONG_TOTAL))
            .collect::<Vec<_>>(),
    )
}

/// For each log, a pull request that fails so and passes on a rerun.
pub fn flips(logs: &[&str]) -> World {
    let mut world = green_base();
    for (log, number) in logs.iter().zip(1..) {
        world
            .pull(number)
            .push(600 - 10 * number as i64)
            .ci([fail("unit", log)])
            .rerun([pass("unit")]);
    }
    world
}

pub fn three_flips(log: &str) -> World {
    flips(&[log; 3])
}

pub fn source() -> String {
    pytest_file(&["test_total_with_tax", "test_total", "test_empty"])
}

fn checkout(world: World) -> (Server, Product) {
    let (server, product) = synced(world);
    product.write(TEST_FILE, source());
    (server, product)
}

pub fn flaky_total() -> (Server, Product) {
    checkout(three_flips(&failing(&["test_total"])))
}

#[track_caller]
pub fn assert_untouched(product: &Product) {
    assert_eq!(product.read(TEST_FILE), source());
    assert!(!product.path(FLAKY_LIST).exists());
}

/// What a real test runner prints in the working directory.
fn output_of(product: &Product, program: &str, arguments: &[&str]) -> String {
    let output = Command::new(program)
        .args(arguments)
        .current_dir(product.path(""))
        .output()
        .expect("it is installed");
    assert!(output.status.success(), "{output:?}");
    String::from_utf8_lossy(&output.stdout).into_owned()
}

#[test]
fn by_default_it_writes_nothing_and_prints_the_diff_that_apply_makes() {
    let (server, product) = flaky_total();
    let report = quarantine(&product, "").report();
    assert_eq!(outcomes(&report), ["test_total skipped"]);
    assert_eq!(report["applied"], false);
    assert_untouched(&product);
    assert!(server.take_writes().is_empty());

    let (_server, applied) = flaky_total();
    quarantine(&applied, "--apply").success();
    product.write("proposal.diff", report["diff"].as_str().unwrap_or_default());
    product.git(["apply", "proposal.diff"]);
    assert_eq!(product.read(TEST_FILE), applied.read(TEST_FILE));
    assert_eq!(product.read(FLAKY_LIST), applied.read(FLAKY_LIST));
}

#[test]
fn a_second_apply_changes_nothing() {
    let (_server, product) = flaky_total();
    assert_eq!(
        quarantine(&product, "--apply --tracker 12").report()["applied"],
        true
    );
    let files = || [TEST_FILE, FLAKY_LIST].map(|path| product.read(path));
    let first = files();
    assert!(
        first
            .iter()
            .all(|text| text.contains("FLAKY: quarantined 2") && text.contains("see #12")),
        "{first:?}"
    );

    let again = quarantine(&product, "--apply").report();
    assert_eq!(outcomes(&again), ["test_total already_quarantined"]);
    assert_eq!(again["applied"], false);
    assert_eq!(files(), first);
}

#[test]
fn list_mode_adds_a_line_to_the_list_and_leaves_the_test_running() {
    let (_server, product) = flaky_total();
    product.write(FLAKY_LIST, "test_old\tslow disk");

    assert_eq!(
        outcomes(&quarantine(&product, "--apply --mode list").report()),
        ["test_total listed"]
    );
    assert_eq!(product.read(TEST_FILE), source());
    let list = product.read(FLAKY_LIST);
    assert!(
        list.starts_with("test_old\tslow disk\ntest_total\tFLAKY") && !list.contains("(skipped)"),
        "{list}"
    );
}

#[test]
fn a_list_in_utf_16_is_read_and_never_added_to() {
    let (_server, product) = flaky_total();
    for (text, outcome) in [
        (
            "\u{feff}test_total\tslow\r\n",
            "test_total already_quarantined",
        ),
        ("\u{feff}test_old\tslow\r\n", "test_total refused"),
        ("\u{feff}", "test_total refused"),
    ] {
        let list: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        product.write(FLAKY_LIST, &list);

        assert_eq!(
            outcomes(&quarantine(&product, "--apply").report()),
            [outcome]
        );
        assert_eq!(std::fs::read(product.path(FLAKY_LIST)).unwrap(), list);
    }
}

#[test]
fn the_diff_applies_to_a_list_that_starts_with_a_byte_order_mark() {
    let (_server, product) = flaky_total();
    product.write(FLAKY_LIST, "\u{feff}test_old\tslow\n");

    let report = quarantine(&product, "--mode list").report();
    product.write("quarantine.diff", report["diff"].as_str().unwrap());
    product.git(["apply", "quarantine.diff"]);

    assert!(
        product
            .read(FLAKY_LIST)
            .starts_with("\u{feff}test_old\tslow\ntest_total\t")
    );
}

#[test]
fn three_flips_in_twenty_runs_are_taken_and_a_single_flip_only_by_name() {
    let (thrice, once) = (failing(&["test_total"]), failing(&["test_empty"]));
    let mut world = flips(&[&thrice, &thrice, &thrice]);
    for minutes_ago in 1..=12 {
        world.commit(100 + 10 * minutes_ago).ci([pass("unit")]);
    }
    world
        .pull(9)
        .push(30)
        .ci([fail("unit", once)])
        .rerun([pass("unit")]);
    let (_server, product) = checkout(world);

    assert_eq!(
        outcomes(&quarantine(&product, "").report()),
        ["test_total skipped"]
    );
    assert_eq!(
        outcomes(&quarantine(&product, "--test test_empty").report()),
        ["test_empty skipped"]
    );
    assert!(outcomes(&quarantine(&product, "--threshold 1").report()).is_empty());
}

#[test]
fn an_unknown_or_ambiguous_name_changes_nothing() {
    let tests = ["test_total", "TestCart::test_adds", "TestShelf::test_adds"];
    let (_server, product) = checkout(three_flips(&failing(&tests)));
    for (name, complaint) in [
        ("test_tot", "no flaky test called"),
        ("test_adds", "TestShelf::test_adds"),
    ] {
        let error = quarantine(
            &product,
            &format!("--apply --test test_total --test {name}"),
        )
        .error();
        assert!(error.contains(complaint), "{error}");
        assert_untouched(&product);
    }
}

#[test]
fn a_test_that_cannot_be_skipped_is_listed_with_the_reason() {
    let (_server, product) = checkout(three_flips(&failing(&["test_generated", "test_total"])));
    let report = quarantine(&product, "--apply").report();

    assert_eq!(
        outcomes(&report),
        ["test_generated listed", "test_total skipped"]
    );
    assert!(
        report.each("tests", "reason")[0].contains("may be generated"),
        "{report:?}"
    );
    assert!(product.read(TEST_FILE).contains("FLAKY"));
    let list = product.read(FLAKY_LIST);
    let line = list
        .lines()
        .find(|line| line.starts_with("test_generated\t"));
    assert!(
        line.is_some_and(|line| !line.contains("(skipped)")),
        "{list}"
    );
}

#[test]
fn a_path_in_a_log_never_leads_outside_the_repository() {
    let (_server, product) = synced(three_flips(
        &failing(&["test_total"]).replace(TEST_FILE, "../test_cart.py"),
    ));
    product.write("../test_cart.py", source());

    assert_eq!(
        outcomes(&quarantine(&product, "--apply").report()),
        ["test_total listed"]
    );
    assert_eq!(product.read("../test_cart.py"), source());
}

#[cfg(unix)]
#[test]
fn nothing_is_written_through_a_link() {
    for (link, target) in [
        (TEST_FILE, "tests/test_cart.py"),
        ("tests", "tests"),
        (".github", "tests"),
    ] {
        let (_server, product) = flaky_total();
        product.write("../outside/tests/test_cart.py", source());
        // Git still lists a file that a link has replaced.
        product.git(["init", "--quiet"]);
        product.git(["add", TEST_FILE]);
        if product.path(link).exists() {
            std::fs::rename(product.path(link), product.path("../moved"))
                .expect("the home is writable");
        }
        std::os::unix::fs::symlink(product.path("../outside").join(target), product.path(link))
            .expect("links work");

        let outcome = quarantine(&product, "--apply");
        if link == ".github" {
            assert!(outcome.error().contains("a link"), "{outcome:?}");
            assert_untouched(&product);
        } else {
            assert_eq!(outcomes(&outcome.report()), ["test_total listed"]);
        }
        assert_eq!(product.read("../outside/tests/test_cart.py"), source());
    }
}

#[test]
fn the_real_cargo_test_ignores_exactly_the_chosen_test() {
    let output = "     Running unittests src/lib.rs (target/debug/deps/shop-0123456789abcdef)\n\nrunning 1 test\n\
                  test cart::total ... FAILED\n\nfailures:\n\n---- cart::total stdout ----\n\n\
                  thread 'cart::total' panicked at src/lib.rs:3:18:\nassertion failed: is_settled\n\n\
                  failures:\n    cart::total\n\n\
                  test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.00s";
    let (_server, product) = synced(three_flips(&log::failed_step("cargo test", output)));
    product.write(
        "Cargo.toml",
        "[package]\nname = \"shop\"\nedition = \"2021\"\n[workspace]\n",
    );
    product.write(
        "src/lib.rs",
        "mod cart {\n    #[test]\n    fn total() {}\n    #[test]\n    fn total_with_tax() {}\n}\n\
         mod shelf {\n    #[test]\n    fn total() {}\n}\n",
    );
    assert_eq!(
        outcomes(&quarantine(&product, "--apply").report()),
        ["cart::total skipped"]
    );

    let printed = output_of(
        &product,
        env!("CARGO"),
        &["test", "--lib", "--offline", "--target-dir", "target"],
    );
    assert!(
        printed.contains("test cart::total ... ignored, FLAKY: quarantined"),
        "{printed}"
    );
    assert!(
        printed.contains("2 passed; 0 failed; 1 ignored"),
        "{printed}"
    );
}

#[test]
#[ignore = "needs pytest"]
fn the_real_pytest_skips_exactly_the_chosen_test() {
    let (_server, product) = flaky_total();
    quarantine(&product, "--apply").success();

    let printed = output_of(&product, "pytest", &["--verbose", "--color=no"]);
    assert!(
        printed.contains("::test_total SKIPPED") && printed.contains("2 passed, 1 skipped"),
        "{printed}"
    );
}

#[test]
fn the_tracker_asks_for_a_review_of_a_test_skipped_thirty_days_ago() {
    for (days, is_due) in [(28, false), (30, true)] {
        let mut world = three_flips(&failing(&["test_total"]));
        let date = world.time(days * DAY).strftime("%F").to_string();
        world.file(
            FLAKY_LIST,
            &format!("test_total\tFLAKY: quarantined {date}, see #12 (skipped)\n"),
        );
        let (server, product) = synced(world);
        product
            .run_with_input(["publish", "tracker", "-"], &report(&product).0.to_string())
            .success();

        let body = server.with_world(|world| world.issues[0]["body"].to_string());
        let review = body
            .split_once("Due for review")
            .map(|(_, review)| review)
            .unwrap_or_default();
        assert_eq!(
            review.contains(" repeat ") && review.contains("test_cart.py::test_total"),
            is_due,
            "{body}"
        );
    }
}
