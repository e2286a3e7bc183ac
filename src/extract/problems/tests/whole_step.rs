//! A flake or a symptom excuses nothing that failed beside it. The outputs are invented, after each
//! tool's format.

use super::*;
use crate::extract::Scanner;

const FLAKE: &str = "\
=== test session starts ===
test_pay.py .F [100%]
=== FAILURES ===
___ test_pays ___
test_pay.py:2: in test_pays
E   ConnectionResetError: [Errno 104] Connection reset by peer
=== short test summary info ===
FAILED test_pay.py::test_pays - ConnectionResetError: [Errno 104] Connection reset by peer
=== 1 failed, 1 passed in 0.03s ===";
const REFUSED: &str = "curl: (7) Failed to connect to localhost port 80: Connection refused";
const CANCELLED: &str = "##[error]The operation was canceled.";
const LOST: &str =
    "##[error]The runner has received a shutdown signal.\n##[error]The operation was canceled.";
const PYTHON_CRASH: &str = "Traceback (most recent call last):\n  File \"shop/app.py\", line 1, in <module>\n    import tax\nValueError: no rate";

/// Whether all that failed was read, and looks transient.
fn would_clear(findings: &Findings) -> bool {
    findings.unaccounted.is_none()
        && is_excused(findings)
        && findings.tests.iter().all(|test| test.symptom.is_some())
}

fn clears(output: &str) -> bool {
    would_clear(&failed("./ci.sh", output))
}

#[test]
fn each_failed_task_needs_a_failure_in_its_own_output() {
    for layout in [
        "{a}\nmake: *** [Makefile:1: a] Error 1\n{b}\nmake: *** [Makefile:2: b] Error 1",
        "> nx run a:test\n{a}\n> nx run b:test\n{b}\nFailed tasks:\n\n- a:test\n- b:test",
        "a: commands[0]> x\n{a}\nb: commands[0]> x\n{b}\n  a: FAIL code 1 (1 seconds)\n  b: FAIL code 1 (1 seconds)",
        "{a}\nnpm error location /a\n{b}\nnpm error location /b",
        "> Task :a\n{a}\n> Task :b\n{b}\nExecution failed for task ':a'.\nExecution failed for task ':b'.",
        "[INFO] --- exec:3:exec (x) @ a ---\n{a}\n[INFO] --- exec:3:exec (x) @ b ---\n{b}\n\
         [INFO] BUILD FAILURE\n[ERROR] Failed to execute goal x on project a: no\n[ERROR] Failed to execute goal x on project b: no",
    ] {
        let with = |a, b| clears(&layout.replace("{a}", a).replace("{b}", b));
        assert!(!with(FLAKE, "a page is gone"), "{layout}");
        assert!(!with("", FLAKE), "{layout}");
        assert!(with(FLAKE, FLAKE), "{layout}");
    }
}

#[test]
fn a_run_that_broke_before_the_flaky_one_is_not_excused() {
    for broken in [
        "ImportError while loading conftest '/shop/api/conftest.py'.",
        "ERROR: file or directory not found: api",
        "pytest: error: unrecognized arguments: --cov",
        "=== test session starts ===\ncollected 0 items\n=== no tests ran in 0.01s ===",
        "No tests found, exiting with code 1",
        "No test files found, exiting with code 1",
        "● Validation Error:",
        "  ●  Cannot log after tests are done. Did you forget to wait for something async?",
    ] {
        assert!(!clears(&format!("{broken}\n{FLAKE}")), "{broken}");
        assert_eq!(failed("./ci.sh", broken).unaccounted, None, "{broken}");
    }
    for harmless in [
        "No tests found, exiting with code 0",
        "./ci.sh: 2: tput: not found",
    ] {
        assert!(clears(&format!("{harmless}\n{FLAKE}")), "{harmless}");
    }
    let captured = "--- Captured stdout call ---\nno tests ran in 0.01s\n=== short";
    assert!(clears(&FLAKE.replace("=== short", captured)));
}

#[test]
fn a_late_log_belongs_to_a_test_that_timed_out() {
    for (error, is_accounted_for) in [
        ("thrown: \"Exceeded timeout of 5000 ms for a test.", true),
        ("read ECONNRESET", false),
    ] {
        let output = format!(
            "  ●  Cannot log after tests are done.\n\nFAIL feed.test.js\n  ● keeps order\n\n    {error}\n\n\
             Test Suites: 1 failed, 1 total\nTests:       1 failed, 1 total"
        );
        let findings = failed("jest", &output);
        assert_eq!(findings.unaccounted.is_none(), is_accounted_for, "{error}");
    }
}

#[test]
fn a_task_that_passes_on_a_nested_tasks_failure_is_not_another() {
    for wrappers in [
        "make[1]: *** [Makefile:1: a] Error 1\nmake: *** [Makefile:2: all] Error 2",
        "npm error location /a\nnpm error location /a",
    ] {
        assert!(clears(&format!("{FLAKE}\n{wrappers}")), "{wrappers}");
    }
}

#[test]
fn a_failed_download_excuses_only_its_own_task() {
    let after = |first| {
        clears(&format!(
            "{first}\nmake: *** [Makefile:1: a] Error 1\n{NPM_RESET}\nmake: *** [Makefile:2: b] Error 1"
        ))
    };
    assert!(!after("a page is gone"));
    assert!(after(NPM_RESET));
}

#[test]
fn a_flake_does_not_excuse_what_follows_its_summary() {
    for beside in [
        "==12==ERROR: LeakSanitizer: detected memory leaks",
        "==12== ERROR SUMMARY: 2 errors from 1 contexts (suppressed: 0 from 0)",
        "WARNING: DATA RACE",
        "FAIL Required test coverage of 90% not reached. Total coverage: 61.00%",
        "Line coverage (61.00%) is below the expected minimum coverage (90.00%).",
        "ERROR: the schema is out of date",
        "✗ adds the tax",
        "12 checks, 1 failure",
        PYTHON_CRASH,
    ] {
        assert!(!clears(&format!("{FLAKE}\n{beside}")), "{beside}");
    }
    for harmless in [
        "==12== ERROR SUMMARY: 0 errors from 0 contexts (suppressed: 0 from 0)",
        "Required test coverage of 90% reached. Total coverage: 95.00%",
        "ERROR: the tests failed",
        "Error: Command failed: pytest\n    at run (ci.js:3:1)",
        "12 checks, 0 failures",
    ] {
        assert!(clears(&format!("{FLAKE}\n{harmless}")), "{harmless}");
    }
}

#[test]
fn a_lone_failed_task_is_excused_only_by_tests_in_its_own_output() {
    for layout in [
        "{failed}\nmake: *** [Makefile:1: a] Error 1\n{other}",
        "{failed}\nerror: Recipe `a` failed on line 5 with exit code 1\n{other}",
        "task: [b] x\n{other}\ntask: [a] x\n{failed}\ntask: Failed to run task \"all\": task: Failed to run task \"a\": exit status 1",
        "> shop@1.0.0 b\n{other}\n> shop@1.0.0 a\n{failed}\nERROR: \"a\" exited with 1.",
        "> nx run a:test\n{failed}\n> nx run b:test\n{other}\nFailed tasks:\n\n- a:test",
        "> Task :b\n{other}\n> Task :a\n{failed}\nExecution failed for task ':a'.",
    ] {
        let with =
            |failed, other| clears(&layout.replace("{failed}", failed).replace("{other}", other));
        assert!(!with("a page is gone", FLAKE), "{layout}");
        assert!(with(FLAKE, "all is well"), "{layout}");
    }
}

#[test]
fn a_recipe_that_calls_another_is_one_failed_task() {
    let with = |between| {
        clears(&format!(
            "{FLAKE}\nerror: Recipe `a` failed on line 5 with exit code 1\n{between}error: Recipe `b` failed on line 9 with exit code 1"
        ))
    };
    assert!(with(""));
    assert!(!with("./count-pages\n"));
}

#[test]
fn a_flake_does_not_excuse_a_check_that_runs_no_tests() {
    let hook = |name: &str| format!("{name:.<73}Failed\n- hook id: {name}\n{FLAKE}");
    assert!(!clears(&hook("black")));
    assert!(clears(&hook("pytest")));
    let script = |name| format!("{FLAKE}\nERROR: \"{name}\" exited with 1.");
    assert!(!clears(&script("lint:css")));
    assert!(clears(&script("unit")));
}

#[test]
fn a_flake_does_not_excuse_undefined_behaviour() {
    let after = |place| {
        clears(&format!(
            "{place}: runtime error: division by zero\n{FLAKE}"
        ))
    };
    assert!(!after("cart.c:2:51"));
    assert!(after("recovered"));
}

#[test]
fn a_complaint_counts_only_after_the_last_summary() {
    for complaint in [
        "The totals differ",
        "api.json is out of date",
        "diff --git a/api.json b/api.json",
        "  Checksum mismatch in tax.lock",
        "The bundle exceeds its budget",
        "Link check failed.",
        "./ci.sh: line 3: lychee: command not found",
    ] {
        assert!(!clears(&format!("{FLAKE}\n{complaint}")), "{complaint}");
        assert!(clears(&format!("{complaint}\n{FLAKE}")), "{complaint}");
        let passed = "=== 3 passed in 0.01s ===";
        assert!(
            clears(&format!("{FLAKE}\n{complaint}\n{passed}")),
            "{complaint}"
        );
    }
    for harmless in [
        "warning: the cache is stale\n  it could not be read",
        "Failure in test_pay.py::test_pays",
        "shop/errors.py  10  0  100%",
        "Found 0 errors.",
        "nox > Command pytest failed with exit code 1\nnox > Session unit failed.",
    ] {
        assert!(clears(&format!("{FLAKE}\n{harmless}")), "{harmless}");
    }
}

#[test]
fn a_server_that_died_counts_beside_tests_and_one_that_logged_an_error_does_not() {
    assert!(!clears(&format!("{PYTHON_CRASH}\n{FLAKE}")));
    let logged = PYTHON_CRASH.replace("<module>", "handle");
    assert!(clears(&format!("{logged}\n{FLAKE}")));
}

#[test]
fn a_step_that_was_stopped_keeps_the_failures_that_it_had_marked() {
    for (failing, passing) in [
        (
            "=== test session starts ===\ntest_a.py ..F. [ 9%]",
            "=== test session starts ===\ntest_a.py ..x. [ 9%]",
        ),
        ("3 examples, 0 failures\n..F", "3 examples, 0 failures\n..*"),
        ("..E.  4 / 90 (  4%)", "..S.  4 / 90 (  4%)"),
        (" ✗ adds", " ✓ fails when empty"),
        ("test_a (a.A.test_a) ... FAIL", "test_a (a.A.test_a) ... ok"),
        ("FAIL a.test.js", "PASS a.test.js"),
    ] {
        for ending in [CANCELLED, LOST, ""] {
            let read = |marks| scan(&step("./ci.sh", &format!("{marks}\n{ending}")));
            assert!(read(failing).unaccounted.is_some(), "{failing} {ending}");
            let passed = read(passing);
            assert_eq!(
                (passed.unaccounted, passed.tests),
                (None, vec![]),
                "{passing} {ending}"
            );
        }
    }
}

#[test]
fn a_mark_is_kept_however_much_output_follows() {
    let noise = "no errors in this row of the table\n".repeat(4_000);
    for (marks, is_whole) in [("..F..", false), (".....", true)] {
        let mut scanner = Scanner::with_limits(32 * 1024, 16 * 1024);
        scanner.feed(step("./ci.sh", &format!("{marks}\n{noise}{LOST}")).as_bytes());
        assert_eq!(scanner.finish().unaccounted.is_none(), is_whole);
    }
}

#[test]
fn a_problems_fingerprint_takes_in_its_whole_message() {
    let words = "a book, ".repeat(200);
    let rows = "a book\n".repeat(500);
    for layout in [
        format!("src/cart.ts(3,7): error TS2322: {words}@ {words}"),
        format!(
            "fatal: unable to access 'https://example.com/': {words}@ {words}: Connection reset by peer"
        ),
        format!("Error: the invoice differs\n{rows}@\n{rows}"),
    ] {
        let with = |text| fingerprints(&layout.replace('@', text));
        assert!(with("tea")[0].is_some());
        assert_ne!(with("tea"), with("jam"), "{}", &layout[..30]);
    }
}

#[test]
fn a_message_that_is_too_long_to_read_has_no_fingerprint() {
    let of = |words| fingerprints(&format!("Error: {}", "a book, ".repeat(words)));
    assert!(of(100)[0].is_some());
    assert_eq!(of(50_000), [None]);
}

#[test]
fn a_wait_does_not_excuse_a_crash_before_it() {
    let waiting = "waiting\n".repeat(500);
    for (crash, file) in [
        (PYTHON_CRASH, "shop/app.py"),
        (
            "Error: no rate\n    at start (shop/app.js:3:1)\n\nNode.js v22.1.0",
            "shop/app.js",
        ),
        (
            "[WebServer] TypeError: no rate\n[WebServer]     at start (shop/app.js:3:1)",
            "shop/app.js",
        ),
        (
            "panic: no rate\n\ngoroutine 1 [running]:\nmain.main()\n\tshop/app.go:3 +0x1d",
            "shop/app.go",
        ),
        (
            "thread 'main' panicked at src/main.rs:3:5:\nno rate",
            "src/main.rs",
        ),
        (
            "Exception in thread \"main\" a.Oops: no rate\n\tat shop.App.main(App.java:3)",
            "shop/App.java",
        ),
        ("app.rb:3:in '<main>': no rate (RuntimeError)", "app.rb"),
    ] {
        let findings = failed("./ci.sh", &format!("{crash}\n{waiting}{REFUSED}"));
        let crashed = findings.problems.last().unwrap();
        assert!(!would_clear(&findings), "{crash}");
        assert!(crashed.error.contains("no rate"), "{crashed:?}");
        assert_eq!(crashed.trace_files, [file]);
    }
    assert!(clears(&format!("{waiting}{REFUSED}")));
}

#[test]
fn a_transient_error_names_the_projects_files_in_its_trace() {
    let findings = failed(
        "node seed.js",
        "Error: read ECONNRESET\n    at get (node_modules/got/a.js:1:1)\n    at seed (db/seed.js:3:1)\n\nNode.js v22.1.0",
    );
    assert!(would_clear(&findings));
    assert_eq!(findings.problems.len(), 1);
    assert_eq!(findings.problems[0].trace_files, ["db/seed.js"]);
}

#[test]
fn the_excerpt_starts_with_what_blocks_beside_a_flake() {
    for beside in [
        "==12==ERROR: LeakSanitizer: detected memory leaks",
        "FAIL Required test coverage of 90% not reached. Total coverage: 61.00%",
        "api.json is out of date",
        "✗ adds the tax",
    ] {
        let excerpt = failed("./ci.sh", &format!("{FLAKE}\n{beside}")).excerpt;
        assert!(
            excerpt.starts_with(beside) && excerpt.contains("test_pays"),
            "{excerpt}"
        );
    }
    let excerpt = failed("./ci.sh", &format!("{TYPE_ERROR}\n{FLAKE}")).excerpt;
    assert!(excerpt.starts_with("src/cart.ts:\nTS2304"), "{excerpt}");
}

#[test]
fn a_test_without_a_symptom_is_shown_before_one_with() {
    let flake = FAILED_GO_TEST.replace(": no\n", ": read: connection reset by peer\n");
    let real = FAILED_GO_TEST
        .replace("TestPay", "TestTax")
        .replace("/pay", "/tax");
    let excerpt = failed("go test ./...", &format!("{flake}\n{real}")).excerpt;
    assert!(excerpt.starts_with("--- FAIL: TestTax"), "{excerpt}");
}
