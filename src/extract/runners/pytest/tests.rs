use super::{RunnerOutput, parse};

fn read(log: &str) -> RunnerOutput {
    parse(&log.lines().map(str::trim_end).collect::<Vec<_>>())
}

fn names(output: &RunnerOutput) -> Vec<&str> {
    output
        .failed
        .iter()
        .map(|test| test.name.as_str())
        .collect()
}

#[test]
fn the_traceback_style_changes_neither_name_nor_error() {
    let describe = |log| {
        let tests = read(log).failed.into_iter();
        tests
            .map(|test| (test.name, test.line, test.message))
            .collect::<Vec<_>>()
    };
    let long = describe(include_str!("../../../../fixtures/logs/pytest/long.log"));
    assert_eq!(long.len(), 6);
    assert_eq!(
        describe(include_str!(
            "../../../../fixtures/logs/pytest/short-verbose-no-summary.log"
        )),
        long
    );
}

#[test]
fn a_native_traceback_gives_its_error_and_line() {
    let output = read(
        "== FAILURES ==\n__ TestCart.test_total __\nTraceback (most recent call last):\n  \
         File \"/shop/test_cart.py\", line 4, in test_total\n    assert 1 == 2\nAssertionError: assert 1 == 2\n\
         1 failed in 0.01s",
    );
    assert_eq!(names(&output), ["TestCart::test_total"]);
    assert_eq!(
        (output.failed[0].line, output.failed[0].message.as_str()),
        (Some(4), "AssertionError: assert 1 == 2")
    );
}

#[test]
fn an_error_cut_to_fit_the_terminal_is_not_used_to_recognise_a_failure() {
    let summary = "== short test summary info ==\nFAILED a.py::test_a[x - y] - ValueError: no...\n1 failed in 0.1s";
    let output = read(summary);
    assert_eq!(
        (names(&output), output.failed[0].message.as_str()),
        (vec!["test_a[x - y]"], "")
    );
    let with_line_style = read(&format!(
        "== FAILURES ==\n/shop/a.py:5: ValueError: no price\n{summary}"
    ));
    assert_eq!(with_line_style.failed[0].message, "ValueError: no price");
}

#[test]
fn failures_that_are_only_counted_stay_counted() {
    let output =
        read("== test session starts ==\na.py FE\n== 1 failed, 1 error in 0.12 seconds ==");
    assert_eq!((output.failed.len(), output.counted), (0, 2));
}

#[test]
fn an_internal_error_leaves_the_run_unfinished_despite_its_totals() {
    let output = read(
        "== test session starts ==\na.py::test_a FAILED [ 50%]\nINTERNALERROR> KeyError: 'x'\n== 1 failed in 0.07s ==",
    );
    assert_eq!((names(&output), output.unfinished), (vec!["test_a"], true));
}

#[test]
fn a_timeout_that_ends_the_process_names_the_running_test() {
    let output = read("== test session starts ==\na.py::test_slow[a b] +++++ Timeout +++++");
    assert_eq!(
        (names(&output), output.unfinished),
        (vec!["test_slow[a b]"], true)
    );
}

#[test]
fn a_session_after_one_that_died_is_read() {
    let output = read(
        "== test session starts ==\na.py ..Killed\n== test session starts ==\nb.py::test_b FAILED\n== 1 failed in 1s ==",
    );
    assert_eq!((names(&output), output.unfinished), (vec!["test_b"], true));
}

#[test]
fn a_quiet_session_in_captured_output_is_not_read() {
    let output = read(
        "== FAILURES ==\n__ test_outer __\nE   assert 1 == 0\n-- Captured stdout call --\n2 passed in 0.1s\n\
         == FAILURES ==\n__ test_inner __\nE   assert 0\n1 failed in 0.1s\n__ test_next __\nE   assert 0\n2 failed in 1s",
    );
    assert_eq!(
        (names(&output), output.counted),
        (vec!["test_outer", "test_next"], 2)
    );
}

#[test]
fn a_test_that_fails_in_two_sessions_is_two_failures_only_if_its_error_differs() {
    let session = |error| {
        format!("== short test summary info ==\nFAILED a.py::test_a - {error}\n1 failed in 1s\n")
    };
    assert_eq!(
        read(&(session("KeyError") + &session("KeyError"))).counted,
        1
    );
    assert_eq!(
        read(&(session("KeyError") + &session("OSError"))).counted,
        2
    );
}

#[test]
fn a_passing_session_reports_nothing() {
    assert!(
        read("== test session starts ==\na.py::test_a XFAIL\n== 1 xfailed, 1 passed in 0.1s ==")
            .is_empty()
    );
}
