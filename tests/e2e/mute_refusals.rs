//! What `mute` finds in the output and the checkout that keeps a listed failure from being muted.

use crate::mute::{FAILS, LIST, assert_kept, checkout, flaky, mute, pytest};

const DEFINES_ORDER: &str = "def test_order():\n    pass\n";
const JEST: &str = "FAIL api ./feed.test.js\n  ● feed › order\n\n    late\n\nPASS web ./pay.js\n\
                    Test Suites: 1 failed, 1 passed, 2 total\nTests:       1 failed, 1 passed, 2 total\n";
const MOCHA: &str = "  feed\n    1) order\n\n  0 passing (7ms)\n  1 failing\n\n  1) feed\n       order:\n     \
                     Error: late\n      at Context.<anonymous> (test/feed.js:1:68)\n";
const GO: &str =
    "--- FAIL: TestOrder (0.00s)\n    a_test.go:3: late\nFAIL\nFAIL\tshop/feed\t0.1s\n";

#[test]
fn a_command_that_did_not_start_is_not_excused_by_a_later_flake() {
    let product = flaky();
    for (before, why) in [
        ("no-such-linter", "did not start"),
        ("./out.txt", "did not start"),
        ("echo 'no tests ran in 0.01s'", "not whole"),
    ] {
        assert_kept(
            &mute(&product, &format!("{before}; sleep 0.2; {FAILS}")),
            1,
            why,
        );
    }
    mute(&product, &format!("echo 'sh: 1: tput: not found'; {FAILS}")).success();
}

#[test]
fn a_bare_line_mutes_no_test_that_has_a_namesake_in_the_checkout() {
    let product = flaky();
    product.write("tests/test_feed.py", DEFINES_ORDER);
    product.write("env/site-packages/test_other.py", DEFINES_ORDER);
    mute(&product, FAILS).success();

    product.write("tests/test_pay.py", DEFINES_ORDER);
    assert_kept(&mute(&product, FAILS), 1, "one in tests/test_pay.py");
    product.git(["init", "--quiet"]);
    assert_kept(&mute(&product, FAILS), 1, "one in tests/test_pay.py");
    product.write(LIST, "tests/test_feed.py::test_order");
    mute(&product, FAILS).success();
}

#[test]
fn a_namesake_is_found_in_another_project_and_in_the_same_file() {
    let product = checkout("feed > order", JEST);
    let once = "describe('feed', () => { it('order', () => {}) })\n";
    product.write("feed.test.js", once);
    mute(&product, FAILS).success();

    product.write("feed.test.js", once.repeat(2));
    assert_kept(&mute(&product, FAILS), 1, "matches two tests");
    product.write("feed.test.js", once);
    product.write("pay.js", once);
    assert_kept(&mute(&product, FAILS), 1, "one in pay.js");
}

#[test]
fn the_line_of_a_skipped_test_mutes_no_other() {
    let product = checkout("test_order\tslow (skipped)", &pytest(&["test_order"]));
    assert_kept(&mute(&product, FAILS), 1, "is for a skipped test");

    let mark = "@pytest.mark.skip(reason=\"FLAKY: quarantined 2026-01-02\")";
    product.write("tests/test_feed.py", format!("{mark}\n{DEFINES_ORDER}"));
    mute(&product, FAILS).success();
}

#[test]
fn a_listed_suite_or_hook_is_not_muted() {
    let vitest = " RUN  v3.2.4 /shop\n\n⎯⎯⎯ Failed Suites 1 ⎯⎯⎯\n\n FAIL  a.test.js > feed\nError: no database\n\n\
                  ⎯⎯⎯[1/1]⎯\n\n Test Files  1 failed (1)\n      Tests  1 passed | 1 skipped (2)\n";
    assert_kept(&mute(&checkout("feed", vitest), FAILS), 1, "a suite failed");

    let node = "TAP version 13\n# Subtest: feed\nnot ok 1 - feed\n  ---\n  duration_ms: 1\n  type: 'suite'\n  \
                failureType: 'hookFailed'\n  error: 'no database'\n  stack: |-\n    \
                SuiteContext.<anonymous> (/shop/a.test.js:1:86)\n  ...\n1..1\n\
                # tests 1\n# suites 1\n# pass 1\n# fail 0\n# duration_ms 9\n";
    assert_kept(&mute(&checkout("feed", node), FAILS), 1, "a suite failed");

    let report = r#"<testsuite><testcase name="initializationError"><failure message="no"/></testcase></testsuite>"#;
    let product = checkout("initializationError", report);
    let script = "cp out.txt out.xml; exit 1";
    let outcome = product.run(["mute", "--junit", "out.xml", "--", "sh", "-c", script]);
    assert_kept(&outcome, 1, "outside a test");
}

#[test]
fn an_error_in_a_teardown_is_not_muted_and_one_in_a_setup_is() {
    let with = |section: &str| {
        let output = format!(
            "=== test session starts ===\n{section}=== short test summary info ===\n\
             ERROR tests/test_feed.py::test_order - OSError: busy\n=== 2 passed, 1 error in 0.1s ===\n"
        );
        mute(&checkout("test_order", &output), FAILS)
    };
    let at = |phase| {
        format!("=== ERRORS ===\n___ ERROR at {phase} of test_order ___\nE   OSError: busy\n")
    };
    with(&at("setup")).success();
    assert_kept(&with(&at("teardown")), 1, "a teardown failed");
    assert_kept(&with(""), 1, "may be a teardown's");
}

#[test]
fn a_listed_test_that_crashes_is_not_muted() {
    let with = |status: &str| {
        let line = format!("{status:>12} [   0.009s] shop order\n");
        let output = format!(
            "    Starting 1 test across 1 binary\n{line}     \
             Summary [   0.011s] 1 test run: 0 passed, 1 failed, 0 skipped\n{line}"
        );
        mute(&checkout("order", &output), FAILS)
    };
    with("FAIL").success();
    for status in ["SIGABRT", "SIGSEGV"] {
        assert_kept(&with(status), 1, "crashed");
    }
}

#[test]
fn a_subtest_that_ends_its_parent_stops_the_run() {
    let output = "--- FAIL: TestA (0.00s)\n    a_test.go:3: late\n    --- FAIL: TestA/x (0.00s)\n        \
                  testing.go:1: subtest may have called FailNow on a parent test\nFAIL\nFAIL\tshop\t0.1s\n";
    assert_kept(&mute(&checkout("TestA/x", output), FAILS), 1, "FailNow");
}

#[test]
fn a_stop_is_found_in_a_script_that_a_script_starts() {
    let product = checkout("TestOrder", GO);
    product.write("ci/all.sh", "set -e\nsh \"$(dirname \"$0\")/unit.sh\"\n");
    product.write("ci/unit.sh", FAILS);
    mute(&product, "sh ci/all.sh").success();

    product.write("ci/unit.sh", format!("flags=-failfast\n{FAILS}"));
    assert_kept(&mute(&product, "sh ci/all.sh"), 1, "-failfast");
}

#[test]
fn a_stop_is_found_in_the_scripts_of_a_package() {
    let product = checkout("feed > order", JEST);
    let with = |scripts: &str| {
        product.write("package.json", format!(r#"{{"scripts": {{{scripts}}}}}"#));
        mute(&product, &format!("{FAILS}; npm test --silent"))
    };
    with(r#""pretest": "tsc", "test": "npm run a && jest", "a": "eslint test""#).success();
    with(r#""test": "jest", "posttest": "rm -r out""#).success();
    for scripts in [
        r#""test": "jest && tsc""#,
        r#""test": "jest", "posttest": "tsc""#,
        r#""test": "npm run a && npm run b", "a": "jest", "b": "tsc""#,
        r#""test": "run-s all:*", "all:a": "jest", "all:b": "tsc""#,
    ] {
        assert_kept(&with(scripts), 1, "only after tests that pass");
    }
}

#[test]
fn a_stop_is_found_in_settings_and_in_the_tests_own_file() {
    let unittest =
        "F\n======\nFAIL: test_a (feed.A.test_a)\n------\nAssertionError: late\n\n------\n\
                    Ran 1 test in 0.001s\n\nFAILED (failures=1)\n"
            .replace("======", &"=".repeat(70))
            .replace("------", &"-".repeat(70));
    for (listed, output, file, setting) in [
        ("feed > order", MOCHA, "ci.json", r#"{"bail": VALUE}"#),
        (
            "feed > order",
            MOCHA,
            ".mocharc.js",
            "exports = { bail: VALUE }",
        ),
        ("feed > order", MOCHA, "test/feed.js", "this.bail(VALUE)"),
        (
            "feed.A.test_a",
            &unittest,
            "feed.py",
            "unittest.main(failfast=VALUE)",
        ),
        ("TestOrder", GO, "go.env", "GOFLAGS=-failfast=VALUE"),
    ] {
        let product = checkout(listed, output);
        let script = format!("GOENV=$PWD/go.env; : --config ci.json feed.py; {FAILS}");
        product.write(file, setting.replace("VALUE", "false"));
        mute(&product, &script).success();
        product.write(file, setting.replace("VALUE", "isCi"));
        assert_kept(&mute(&product, &script), 1, &format!("{file} tells it to"));
    }
}
