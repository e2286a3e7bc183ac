//! The ledger's file, its exports, and reports from other CI systems.

use std::fs;

use crate::ledger_stories::*;
use crate::stories::*;
use crate::support::{Product, Server, log};

fn add(product: &Product, error: Option<&str>, attempt: u32) -> bool {
    product.write("junit.xml", log::junit(&[("test_total", error)]));
    let words = format!("add junit.xml --sha abc123 --job unit --attempt {attempt} --format json");
    ledger(product, &words).report()["added"] == true
}

#[test]
fn added_reports_make_a_flip_and_adding_them_again_changes_nothing() {
    let product = Product::offline();
    let add_both = || {
        [
            add(&product, Some(log::WRONG_TOTAL), 1),
            add(&product, None, 2),
        ]
    };
    assert_eq!(add_both(), [true, true]);
    let before = export(&product);

    assert_eq!(add_both(), [false, false]);

    assert_eq!(export(&product), before);
    assert_eq!(standings(&report(&product)), ["test_total active 1/1"]);
}

#[test]
fn a_file_that_is_no_whole_report_is_not_added_as_a_pass() {
    let product = Product::offline();
    add(&product, Some(log::WRONG_TOTAL), 1);
    for text in [
        "",
        "all is well",
        "<testsuite tests=\"1\"><testcase name=",
        "<TestRun><Results/></TestRun>",
        "<!DOCTYPE html><html>Sign in</html>",
        r#"{"message": "Not Found"}"#,
        r#"{"success": false, "numFailedTests": 0, "testResults": []}"#,
    ] {
        product.write("junit.xml", text);
        ledger(
            &product,
            "add junit.xml --sha abc123 --job unit --attempt 2",
        )
        .error();
    }

    assert_eq!(standings(&report(&product)), ["test_total watching 0/1"]);
}

#[test]
fn a_report_without_tests_is_no_pass() {
    let product = Product::offline();
    add(&product, Some(log::WRONG_TOTAL), 1);
    product.write("junit.xml", "<testsuites/>");

    let added = ledger(
        &product,
        "add junit.xml --sha abc123 --job unit --attempt 2 --format json",
    );

    assert!(added.report()["warnings"].to_string().contains("no test"));
    assert_eq!(standings(&report(&product)), ["test_total watching 0/1"]);
}

#[test]
fn a_folder_is_added_as_a_pass_only_if_all_its_reports_were_read() {
    let product = Product::offline();
    add(&product, Some(log::WRONG_TOTAL), 1);
    let add_folder = || ledger(&product, "add results --sha abc123 --job unit --attempt 2");
    product.write("results/1.xml", log::junit(&[("test_total", None)]));
    product.write("results/2.xml", "<html>Bad gateway</html>");
    assert!(add_folder().error().contains("2.xml"));

    product.write("results/2.xml", log::junit(&[("test_empty", None)]));
    add_folder().success();

    assert_eq!(standings(&report(&product)), ["test_total active 1/1"]);
}

#[test]
fn an_export_imports_whole_and_only_once() {
    let (_server, source) = synced(known_flake());
    let (text, product) = (export(&source), Product::offline());
    product.write("export.jsonl", &text);

    for new in [text.lines().count() - 2, 0] {
        assert_eq!(
            ledger(&product, "import export.jsonl --format json").report()["new_records"],
            new
        );
        assert_eq!(export(&product), text);
    }
    assert_eq!(report(&product)["tests"], report(&source)["tests"]);
}

#[test]
fn a_damaged_or_newer_export_imports_nothing() {
    let text = export(&synced(known_flake()).1);
    let newer = text.replace("\"schema_version\":2", "\"schema_version\":999");
    let (cut, _) = text.trim_end().rsplit_once('\n').unwrap();
    for (spoilt, why) in [
        (cut.to_owned(), "cut short"),
        (format!("{cut}\n{text}"), "cut short"),
        (text.clone() + "{\"type\":", "not from `ledger export`"),
        (newer, "newer release"),
    ] {
        let product = Product::offline();
        product.write("export.jsonl", spoilt);

        assert!(
            ledger(&product, "import export.jsonl")
                .error()
                .contains(why)
        );
        assert!(!ledger(&product, "export").stdout.contains("acme/shop"));
    }
}

#[test]
fn a_file_that_is_no_ledger_or_a_newer_one_is_refused_and_left_as_it_is() {
    // Where SQLite's header holds them.
    const USER_VERSION: usize = 60;
    const APPLICATION_ID: usize = 68;
    let server = Server::start(pull_with_known_flake());
    let product = Product::new(&server);
    add(&product, None, 1);
    product.write("export.jsonl", export(&product));
    let real = fs::read(product.path(LEDGER)).expect("the ledger was made");
    let with = |field: usize| [&real[..field], &999_u32.to_be_bytes(), &real[field + 4..]].concat();
    let files = [
        (b"my notes\n".to_vec(), "not a ledger"),
        (with(APPLICATION_ID), "not a ledger"),
        (with(USER_VERSION), "newer release"),
    ];
    for (bytes, why) in files {
        product.write(LEDGER, &bytes);
        let commands = [
            "sync",
            "report",
            "export",
            "import export.jsonl",
            "add junit.xml --sha abc123 --job unit",
        ];
        let outcomes = commands.map(|words| ledger(&product, words));

        for outcome in outcomes
            .into_iter()
            .chain([product.run(["7", "--ledger", LEDGER])])
        {
            assert!(outcome.error().contains(why), "{outcome:?}");
        }
        assert!(
            fs::read(product.path(LEDGER)).is_ok_and(|now| now == bytes),
            "{why}"
        );
    }
}

#[test]
fn a_missing_ledger_is_an_error_and_is_not_created_by_reading() {
    let product = Product::offline();

    assert!(ledger(&product, "report").error().contains("ledger sync"));
    assert!(!product.path(LEDGER).exists());
}

#[test]
fn an_export_holds_the_jobs_that_never_failed() {
    let (_server, product) = synced(pull_with([wrong_total(), crate::support::pass("lint")]));

    assert!(export(&product).contains(r#""job":"lint""#));
}

#[test]
fn adding_a_job_long_after_the_others_drops_none_of_them() {
    let product = Product::offline();
    add(&product, Some(log::WRONG_TOTAL), 1);
    let this_year = format!("\"time\":\"{}", jiff::Timestamp::now().strftime("%Y"));
    product.write(
        "old.jsonl",
        export(&product).replace(&this_year, "\"time\":\"2020"),
    );
    fs::remove_file(product.path(LEDGER)).unwrap();
    ledger(&product, "import old.jsonl").success();

    add(&product, None, 2);
    add(&product, None, 3);

    assert_eq!(report(&product)["tests"][0]["flips"], 1);
}
