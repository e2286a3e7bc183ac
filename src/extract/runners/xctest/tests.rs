use super::*;
use crate::extract::TestToRun;

fn read(log: &str) -> RunnerOutput {
    parse(&log.lines().collect::<Vec<_>>())
}

fn names(tests: &[RawFailure]) -> Vec<&str> {
    tests.iter().map(|test| test.name.as_str()).collect()
}

fn run(tests: &str, errors: usize) -> String {
    format!(
        "Test Suite 'All tests' started at 2026-01-02\n{tests}Test Suite 'All tests' failed at 2026-01-02\n\
         \t Executed 3 tests, with 1 test skipped and {errors} failures (0 unexpected) in 1 (1) seconds\n"
    )
}

const FAILS: &str = "Test Case '-[Shop.CartTests testPays]' started.\n\
    /shop/CartTests.swift:9: error: -[Shop.CartTests testPays] : failed - declined\n\
    Test Case '-[Shop.CartTests testPays]' failed (0.1 seconds).\n";

fn passes(iteration: &str) -> String {
    format!(
        "Test Case '-[Shop.CartTests testPays]' started{iteration}.\n\
         Test Case '-[Shop.CartTests testPays]' passed (0.1 seconds).\n"
    )
}

#[test]
fn a_passing_run_gives_only_its_total() {
    let output = read(&run(&passes(""), 0));
    assert_eq!((output.is_empty(), output.ran), (true, Some(2)));
}

#[test]
fn a_failed_assertion_that_no_line_gives_stays_counted() {
    assert_eq!(read(&run(FAILS, 1)).counted, 1);
    assert_eq!(read(&run(FAILS, 2)).counted, 2);
    assert_eq!(read(&(run(FAILS, 1) + &run("", 1))).counted, 2);
}

#[test]
fn a_later_pass_is_a_retry_only_if_xcodebuild_forgave_the_failure() {
    let again = passes(" (Iteration 2 of 3)");
    for (pass, verdict, retried) in [
        (again.as_str(), "** TEST SUCCEEDED **", 1),
        (&again, "** TEST FAILED **", 0),
        (&again, "Failing tests:\n\tCartTests.testPays()", 0),
        (&again, "", 0),
        (&passes(""), "** TEST SUCCEEDED **", 0),
    ] {
        let output = read(&(run(&format!("{FAILS}{pass}"), 1) + verdict));
        assert_eq!(
            (output.retried.len(), output.failed.len()),
            (retried, 1 - retried),
            "{verdict}"
        );
    }
}

#[test]
fn a_test_that_only_the_list_names_has_failed_too() {
    let list =
        "Failing tests:\n\tShopTests:\n\t\tCartTests.testPays()\n\t\t-[TillTests testOpens]\n";
    assert_eq!(
        names(&read(&(run(FAILS, 1) + list)).failed),
        ["CartTests.testPays", "TillTests.testOpens"]
    );
}

#[test]
fn a_listed_test_of_swift_testing_is_left_to_that_runner() {
    let log = "✘ Test \"Adds the tax\" failed after 0.1 seconds with 1 issue.\nFailing tests:\n\tCart.addsTax()";
    assert!(read(log).is_empty());
}

#[test]
fn a_parallel_result_without_its_class_is_counted_unless_the_list_names_it() {
    let result = "    testPays on 'Clone 1 of iPhone' (0.1 seconds)\n";
    assert_eq!(read(result).counted, 1);
    let listed = read(&format!("{result}Failing tests:\n\tCartTests.testPays()"));
    assert_eq!((listed.counted, listed.failed.len()), (1, 1));
}

#[test]
fn fastlanes_prefix_is_passed_over() {
    let log = "[10:00:00]: ▸ All tests\n[10:00:00]: ▸ CartTests\n[10:00:01]: ▸     ✗ testPays, failed - no";
    assert_eq!(names(&read(log).failed), ["CartTests.testPays"]);
}

#[test]
fn only_a_test_of_a_package_can_be_run_alone() {
    let filter = |file| {
        let test = TestToRun {
            runner: RUNNER.name,
            name: "CartTests.testPays",
            file: Some(file),
            scope: None,
        };
        reproduce(&CheckedTest::of(test)?)?.pop()
    };
    assert_eq!(
        filter("Tests/ShopTests/CartTests.swift").unwrap(),
        r"--filter=\.CartTests/testPays$"
    );
    assert_eq!(filter("ShopTests/CartTests.swift"), None);
}
