//! `inspect`, which needs no GitHub.

use crate::support::{Product, log};

#[test]
fn inspect_names_the_failing_test_of_a_log() {
    let product = Product::offline();
    product.write("unit.log", log::pytest("test_total", log::WRONG_TOTAL));

    let findings = product.run(["inspect", "unit.log"]).report();

    assert_eq!(findings["failure"], "tests");
    assert_eq!(findings["complete"], true);
    assert_eq!(findings.each("failing_tests", "name"), ["test_total"]);
    assert_eq!(findings.each("failing_tests", "file"), [log::TEST_FILE]);
}

#[test]
fn inspect_tells_a_build_error_from_a_failed_download() {
    let product = Product::offline();
    product.write("build.log", log::tsc("src/cart.ts"));
    product.write("install.log", log::failed_download());

    assert_eq!(
        product.run(["inspect", "build.log"]).report()["failure"],
        "build"
    );
    assert_eq!(
        product.run(["inspect", "install.log"]).report()["failure"],
        "infrastructure"
    );
}

#[test]
fn inspect_reads_a_junit_report_from_standard_input() {
    let report = log::junit(&[("test_total", Some(log::WRONG_TOTAL)), ("test_empty", None)]);

    let findings = Product::offline()
        .run_with_input(["inspect", "-"], &report)
        .report();

    assert_eq!(findings.each("failing_tests", "name"), ["test_total"]);
}

#[test]
fn an_unreadable_report_is_a_warning_and_never_a_pass() {
    let findings = Product::offline()
        .run_with_input(["inspect", "-"], "<?xml version=\"1.0\"?><testsuite><testc")
        .report();

    assert_eq!(
        (&findings["failure"], &findings["complete"]),
        (&"other".into(), &false.into())
    );
    assert_ne!(findings["warnings"], serde_json::json!([]));
}

#[test]
fn inspect_tries_a_symptom_of_the_users_own() {
    let product = Product::offline();
    product.write(
        "unit.log",
        log::pytest("test_total", "RuntimeError: warehouse main is resuming"),
    );
    product.write(
        "mine.toml",
        "[[symptoms]]\nid = 'asleep'\npattern = 'is resuming'",
    );

    assert!(
        product
            .run(["inspect", "unit.log"])
            .report()
            .each("symptoms", "id")
            .is_empty()
    );
    assert_eq!(
        product
            .run(["inspect", "--config", "mine.toml", "unit.log"])
            .report()
            .each("symptoms", "id"),
        ["asleep"]
    );
}

#[test]
fn several_files_give_a_list_and_read_well_as_text() {
    let product = Product::offline();
    product.write(
        "unit.log",
        log::pytest("test_payment", log::CONNECTION_RESET),
    );
    product.write("build.log", log::tsc("src/cart.ts"));

    assert_eq!(
        product.run(["inspect", "unit.log", "build.log"]).json()[1]["path"],
        "build.log"
    );
    insta::assert_snapshot!(
        product
            .run(["inspect", "unit.log", "build.log", "--format", "text"])
            .success()
    );
    assert!(
        product
            .run(["inspect", "missing.log"])
            .error()
            .contains("missing.log")
    );
}

fn passing() -> String {
    log::junit(&[("test_empty", None)])
}

fn failing() -> String {
    log::junit(&[("test_total", Some(log::WRONG_TOTAL))])
}

#[test]
fn a_folder_is_read_at_any_depth_as_one_job() {
    let product = Product::offline();
    product.write("results/a.xml", passing());
    product.write("results/node_modules/till/b.xml", failing());
    let inspect = || product.run(["inspect", "results"]).report();
    assert_eq!(inspect()["failure"], "none");

    product.write("results/shard/2/b.xml", failing());

    assert_eq!(inspect().each("failing_tests", "name"), ["test_total"]);
    assert_eq!(inspect()["complete"], true);
}

#[test]
fn a_folder_without_results_is_never_a_pass() {
    let product = Product::offline();
    product.write("results/index.html", "<html></html>");

    assert_eq!(
        product.run(["inspect", "results"]).report()["failure"],
        "other"
    );
}

#[test]
#[cfg(unix)]
fn no_link_in_a_folder_is_followed_and_one_that_leaves_it_is_a_gap() {
    let product = Product::offline();
    let link = |target, name| {
        std::os::unix::fs::symlink(product.path(target), product.path(name)).unwrap()
    };
    product.write("results/a.xml", passing());
    product.write("elsewhere/b.xml", failing());
    link("results", "results/loop");
    link("results", "latest");
    let inspect = || product.run(["inspect", "latest"]).report();
    assert_eq!(inspect()["failure"], "none");

    link("elsewhere", "results/more");

    assert_eq!(inspect()["failure"], "other");
    assert!(
        inspect()["warnings"]
            .to_string()
            .contains("more: it is a link")
    );
}

#[test]
fn json_that_is_too_large_or_not_ours_is_refused() {
    let product = Product::offline();
    let huge = std::fs::File::create(product.path("huge.json")).unwrap();
    huge.set_len(257 << 20).unwrap();
    product.write("list.json", "[1, null]");
    product.write("other.json", r#"{"rows": [1, 2]}"#);

    for (file, why) in [
        ("huge.json", "larger than 256 MB"),
        ("list.json", "it is a list"),
        ("other.json", "no schema_version"),
    ] {
        assert!(product.run(["--snapshot", file]).error().contains(why));
        assert!(product.run(["render", file]).error().contains(why));
    }
}
