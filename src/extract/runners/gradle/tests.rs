use super::*;

fn read(log: &str) -> RunnerOutput {
    parse(&log.lines().collect::<Vec<_>>())
}

fn failure(title: &str) -> String {
    format!("\n{title} FAILED\n    java.lang.AssertionError at CartTest.java:7\n")
}

fn names(output: &RunnerOutput) -> Vec<&str> {
    output
        .failed
        .iter()
        .map(|test| test.name.as_str())
        .collect()
}

#[test]
fn titles_become_names_as_in_a_junit_report() {
    for (title, name) in [
        ("CartTest > Empty > pays()", "CartTest$Empty.pays"),
        ("CartTest > pays(int) > [1] 5", "CartTest.pays(int)[1] 5"),
        (
            "CartTest > pays(int) > org.shop.CartTest.pays(int)[2]",
            "org.shop.CartTest.pays(int)[2]",
        ),
        (
            "A cart > when empty > is free",
            "A cart > when empty > is free",
        ),
        (
            "Gradle Test Run :test > Gradle Test Executor 12 > CartTest > pays()",
            "CartTest.pays",
        ),
        (
            "Gradle suite > Gradle test > org.shop.CartTest > pays",
            "org.shop.CartTest.pays",
        ),
        ("org.shop.CartTest.pays[jvm]", "org.shop.CartTest.pays[jvm]"),
    ] {
        assert_eq!(names(&read(&failure(title))), [name]);
    }
}

#[test]
fn rows_that_share_a_display_name_are_not_taken_for_retries() {
    let rows = failure("CartTest > pays(int) > by card").repeat(3);
    let output = read(&format!(
        "> Task :test FAILED\n{}{rows}\n9 tests completed, 4 failed\nBUILD FAILED",
        failure("CartTest > adds()")
    ));
    assert_eq!(
        names(&output),
        ["CartTest.adds", "CartTest.pays(int) > by card"]
    );
}

#[test]
fn ignored_failures_are_still_failures() {
    let output = read(&format!(
        "> Task :test\n{}\n2 tests completed, 1 failed\nBUILD SUCCESSFUL",
        failure("CartTest > adds()")
    ));
    assert_eq!(names(&output), ["CartTest.adds"]);
}

#[test]
fn failures_that_were_not_printed_and_other_failed_tasks_are_counted() {
    let first = format!(
        "> Task :a:test FAILED\n{}\n2 tests completed, 1 failed\n",
        failure("CartTest > adds()")
    );
    for rest in [
        "> Task :b:test FAILED\n2 tests completed, 1 failed",
        "Execution failed for task ':docs'.\n> broken link",
    ] {
        let output = read(&format!("{first}{rest}"));
        assert_eq!((output.failed.len(), output.counted), (1, 2));
    }
}

#[test]
fn a_worker_that_died_leaves_the_run_unfinished() {
    let death =
        "> Process 'Gradle Test Executor 1' finished with non-zero exit value 3\nBUILD FAILED";
    assert!(
        read(&format!(
            "{}\n2 tests completed, 1 failed\n{death}",
            failure("CartTest > adds()")
        ))
        .unfinished
    );
}

#[test]
fn the_test_logger_plugin_is_read_where_gradle_prints_no_failure() {
    let output = read(
        "org.shop.CartTest\n\n  Test adds() FAILED (1.2s)\n\n  java.lang.Error: no\n  Test pays() PASSED\n\n2 tests completed, 1 failed",
    );
    assert_eq!(names(&output), ["org.shop.CartTest.adds"]);
    assert_eq!(
        (output.failed[0].message.as_str(), output.counted),
        ("java.lang.Error: no", 1)
    );
}
