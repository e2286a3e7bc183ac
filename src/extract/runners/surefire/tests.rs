use super::*;

fn read(log: &str) -> RunnerOutput {
    parse(&log.lines().collect::<Vec<_>>())
}

const FAILURE: &str = "[ERROR] org.shop.CartTest.pays -- Time elapsed: 0.1 s <<< ERROR!\n";

#[test]
fn every_version_gives_a_test_the_same_name() {
    for (title, name) in [
        ("pays(org.shop.CartTest)", "org.shop.CartTest.pays"),
        ("pays", "org.shop.CartTest.pays"),
        ("pays()", "org.shop.CartTest.pays"),
        (
            "org.shop.CartTest.pays(org.shop.CartTest)",
            "org.shop.CartTest.pays",
        ),
        (
            "org.shop.CartTest.pays[1.5](3)",
            "org.shop.CartTest.pays[1.5]",
        ),
        (
            "pays[1.5](3)(org.shop.CartTest)",
            "org.shop.CartTest.pays[1.5]",
        ),
        ("pays{String}[1]", "org.shop.CartTest.pays(String)[1]"),
        ("pays(TestInfo)", "org.shop.CartTest.pays(TestInfo)"),
        (
            "org.shop.CartTest$Empty.pays",
            "org.shop.CartTest$Empty.pays",
        ),
        ("org.shop.TillTest", "org.shop.TillTest"),
    ] {
        assert_eq!(
            TestName::parse(title, "org.shop.CartTest").to_string(),
            name
        );
    }
}

#[test]
fn a_timeout_in_one_try_does_not_hide_an_assertion_in_the_next() {
    let output = read(&format!(
        "{FAILURE}java.util.concurrent.TimeoutException\n{FAILURE}java.lang.AssertionError
[ERROR] Tests run: 3, Failures: 0, Errors: 1, Skipped: 1"
    ));
    assert_eq!(
        (output.failed.len(), output.counted, output.ran),
        (1, 1, Some(2))
    );
    assert_eq!(
        output.failed[0].message,
        "java.util.concurrent.TimeoutException\njava.lang.AssertionError"
    );
}

#[test]
fn another_module_that_does_not_build_is_counted() {
    let output = read(&format!(
        "{FAILURE}java.lang.Error\n[ERROR] Tests run: 1, Failures: 0, Errors: 1, Skipped: 0
[ERROR] Failed to execute goal org.shop:docs-maven-plugin:1.0:check (default) on project till: broken link"
    ));
    assert_eq!((output.failed.len(), output.counted), (1, 2));
}

#[test]
fn a_run_without_totals_is_unfinished() {
    assert!(read(&format!("{FAILURE}java.lang.Error")).unfinished);
}

#[test]
fn a_fork_that_was_killed_blames_no_class() {
    let output = read(&format!(
        "[ERROR] {FORK_DIED}.\n[ERROR] Process Exit Code: 137\n[ERROR] Crashed tests:\n[ERROR] org.shop.CartTest"
    ));
    assert!(output.failed.is_empty() && output.unfinished);
}

#[test]
fn the_list_names_failures_whose_traces_went_to_files() {
    let output = read(
        "Failed tests:   addsUp(org.shop.CartTest): expected:<2> but was:<3>
Tests in error:\n  TillTest>Base.opens:12 » IllegalState closed\nTests run: 2, Failures: 1, Errors: 1, Skipped: 0",
    );
    let found: Vec<_> = output
        .failed
        .iter()
        .map(|test| (test.name.as_str(), test.message.as_str()))
        .collect();
    assert_eq!(
        found,
        [
            ("org.shop.CartTest.addsUp", "expected:<2> but was:<3>"),
            ("TillTest.opens", "IllegalState closed")
        ]
    );
}
