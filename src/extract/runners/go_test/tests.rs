use super::*;

fn read(log: &str) -> RunnerOutput {
    parse(&log.lines().collect::<Vec<_>>())
}

fn names(output: &RunnerOutput) -> Vec<&str> {
    output
        .failed
        .iter()
        .map(|failure| failure.name.as_str())
        .collect()
}

fn failure_with(entries: &[&str], package: &str) -> RawFailure {
    let lines: Vec<String> = entries
        .iter()
        .zip(1..)
        .map(|(text, line)| format!("    a_test.go:{line}: {text}"))
        .collect();
    read(&format!(
        "--- FAIL: TestA (0.00s)\n{}\nFAIL\nFAIL\t{package}\t0.1s",
        lines.join("\n")
    ))
    .failed
    .remove(0)
}

#[test]
fn logged_network_trouble_stays_out_of_the_message() {
    for (entries, message) in [
        (["connection refused", "total is 3"], "total is 3"),
        (
            ["got 3, want 4", "close: connection reset by peer"],
            "got 3, want 4",
        ),
        (
            ["socket hang up (expected here)", "total is 3"],
            "total is 3",
        ),
        (["total is 3", "i/o timeout, retrying"], "total is 3"),
        (
            ["query: connection refused", "stopping the server"],
            "query: connection refused",
        ),
        (
            ["starting", "gave up retrying: i/o timeout"],
            "gave up retrying: i/o timeout",
        ),
        (["save failed", "total is 3"], "save failed\ntotal is 3"),
    ] {
        assert_eq!(failure_with(&entries, "shop").message, message);
    }
}

#[test]
fn the_file_is_placed_by_its_package() {
    for (package, file) in [
        ("github.com/acme/shop", "a_test.go"),
        ("github.com/acme/shop/v2/cart", "cart/a_test.go"),
        ("github.com/acme/shop/api/v2", "api/v2/a_test.go"),
        ("acme.dev/shop/cart", "cart/a_test.go"),
        ("shop/cart", "cart/a_test.go"),
        ("command-line-arguments", "a_test.go"),
    ] {
        assert_eq!(failure_with(&["no"], package).file.as_deref(), Some(file));
    }
}

#[test]
fn other_text_and_a_lone_build_failure_are_no_test_failures() {
    for log in [
        "FAIL\tshop/cart [build failed]\nFAIL\tshop/stock [setup failed]\nFAIL",
        "FAIL src/cart.test.js (5.1s)\npanic: oh no\n\ngoroutine 1 [running]:",
        "=== RUN   TestA\n--- FAIL: TestInner (0.00s)\n--- PASS: TestA (0.00s)\nPASS\nok  \tshop\t0.1s",
        "=== RUN   TestA\n    a_test.go:1: child said:\n        --- FAIL: TestInner (0.00s)\n--- PASS: TestA (0.00s)",
    ] {
        assert!(read(log).is_empty(), "{log}");
    }
}

#[test]
fn a_package_that_does_not_build_is_counted_beside_a_failing_test() {
    let output =
        read("FAIL\tshop/b [build failed]\n--- FAIL: TestA (0.00s)\nFAIL\nFAIL\tshop/a\t0.1s");
    assert_eq!(
        (output.failed.len(), output.counted, output.unfinished),
        (1, 2, false)
    );
}

#[test]
fn a_parents_own_assertion_is_counted_and_not_listed() {
    let output = read(
        "--- FAIL: TestA (0.00s)\n    --- FAIL: TestA/b (0.00s)\n    a_test.go:9: got 1, want 2\nFAIL",
    );
    assert_eq!((names(&output), output.counted), (vec!["TestA/b"], 2));
}

#[test]
fn a_subtest_that_failed_its_parent_takes_that_error() {
    let output = read(
        "--- FAIL: TestA (0.00s)\n    --- FAIL: TestA/b (0.00s)\n        \
         testing.go:1: subtest may have called FailNow on a parent test\n    a_test.go:9: got 1, want 2\nFAIL",
    );
    assert_eq!(
        (output.failed[0].message.as_str(), output.counted),
        ("got 1, want 2", 1)
    );
}

#[test]
fn a_slash_in_a_subtests_name_does_not_hide_its_sibling() {
    let output = read(
        "--- FAIL: TestA (0.00s)\n    --- FAIL: TestA/x (0.00s)\n    --- FAIL: TestA/x/y (0.00s)\nFAIL",
    );
    assert_eq!(names(&output), ["TestA/x", "TestA/x/y"]);
}

#[test]
fn a_repeat_that_fails_differently_adds_its_error() {
    let run = |error| format!("--- FAIL: TestA (0.00s)\n    a_test.go:1: {error}\n");
    let output = read(&["one", "two", "one"].map(run).concat());
    assert_eq!(
        (names(&output), output.failed[0].message.as_str()),
        (vec!["TestA"], "one\ntwo")
    );
}

#[test]
fn a_binary_that_exits_without_its_summary_is_unfinished() {
    assert!(read("--- FAIL: TestA (0.00s)\nsignal: killed\nFAIL\tshop\t0.1s\nFAIL").unfinished);
}

#[test]
fn a_panic_that_a_test_only_printed_is_no_crash() {
    let output =
        read("panic: caught\n--- FAIL: TestA (0.00s)\n\ta_test.go:1: no\nFAIL\nFAIL\tshop\t0.1s");
    assert_eq!(
        (output.failed[0].message.as_str(), output.unfinished),
        ("no", false)
    );
}

#[test]
fn older_versions_panics_and_timeouts_name_their_test() {
    let stack = "\n\ngoroutine 6 [sleep]:\nshop.TestA(0x1)\n\t/shop/a_test.go:5 +0x1\ntesting.tRunner(0x1)\nFAIL\tshop\t1.0s";
    for (start, message) in [
        (
            "--- FAIL: TestA (0.00s)\npanic: boom [recovered]\n\tpanic: boom",
            "panic: boom",
        ),
        (
            "panic: test timed out after 1s",
            "panic: test timed out after 1s",
        ),
    ] {
        let output = read(&format!("{start}{stack}"));
        assert_eq!(
            (names(&output), output.failed[0].message.as_str()),
            (vec!["TestA"], message)
        );
        assert!(output.unfinished);
    }
}

#[test]
fn a_result_is_found_after_a_logs_prefix_or_an_unfinished_line() {
    for log in [
        "2026/01/02 03:04:05 --- FAIL: TestA (0.00s)",
        "progress...--- FAIL: TestA (0.00s)",
    ] {
        assert_eq!(names(&read(log)), ["TestA"]);
    }
}

#[test]
fn a_loggers_opening_lines_do_not_crowd_out_the_error() {
    let steps: String = (0..20)
        .map(|step| format!("    log.go:1: step {step}\n"))
        .collect();
    let output = read(&format!(
        "--- FAIL: TestA (0.00s)\n{steps}    log.go:1: save failed"
    ));
    assert_eq!(output.failed[0].message, "save failed");
}
