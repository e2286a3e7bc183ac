use super::*;

fn watch(command: &str) -> NoTestWatch {
    NoTestWatch::new(&command.split(' ').map(str::to_owned).collect::<Vec<_>>())
}

fn reason(command: &str, exit_code: i32, output: &str) -> Option<String> {
    let mut watch = watch(command);
    watch.feed(output.as_bytes());
    watch.finish(exit_code, false)
}

#[test]
fn each_example_is_read_by_its_own_wording() {
    for runner in RUNNERS.iter() {
        let watch = watch(&runner.commands[0]);
        for wording in &runner.lines {
            let read = watch.wording_of(wording.example.trim());
            assert!(
                read.is_some_and(|(_, read, _)| std::ptr::eq(read, wording)),
                "{}",
                wording.example
            );
        }
    }
}

#[test]
fn a_run_without_a_test_has_its_reason() {
    for (command, exit_code, output, why) in [
        (
            "pytest a.py",
            4,
            "no tests ran in 0.03s\nERROR: file or directory not found: a.py",
            "did not find",
        ),
        ("pytest -qq -k nope", 5, "", "exit code 5"),
        (
            "npm test",
            0,
            "\x1b[1mTests:       \x1b[22m3 skipped, 3 total\r\n",
            "Jest selected no test",
        ),
        (
            "python -m unittest",
            0,
            "ss\nRan 2 tests in 0.1s\nOK (skipped=2)",
            "skipped them all",
        ),
        (
            "python -m unittest shop.nope",
            1,
            "ModuleNotFoundError: No module named 'shop.nope'\nRan 1 test in 0.1s",
            "did not find",
        ),
        (
            "go test ./...",
            0,
            "?   \ts/a\t[no test files]\nok  \ts/b\t(cached)",
            "-count=1",
        ),
        (
            "go test -v",
            0,
            "--- PASS: TestA (0.00s)\nPASS\nok  \ts/b\t(cached)",
            "cached",
        ),
        (
            "go test -v",
            0,
            "--- SKIP: TestA (0.00s)\nPASS\nok  \ts/b\t0.1s",
            "skipped",
        ),
        (
            "go test -json",
            0,
            r#"{"Time":"","Output":"ok  \ts/b\t(cached)\n"}"#,
            "cached",
        ),
        (
            "node --test --test-name-pattern=x",
            0,
            "✔ a.js (4.2ms)\nℹ pass 1",
            "selected no test",
        ),
        (
            "ruby a_test.rb --testcase=Nope",
            0,
            "",
            "test-unit found no test",
        ),
        (
            "mix test --only=test:nope",
            1,
            "12 tests, 0 failures, 12 excluded\nThe --only option was given to \"mix test\" but no test was executed",
            "ExUnit found no test",
        ),
        ("./gradlew test", 0, "> Task :test UP-TO-DATE", "--rerun"),
    ] {
        let reason = reason(command, exit_code, output).unwrap_or_default();
        assert!(reason.contains(why), "{command}: {reason}");
    }
}

#[test]
fn the_exit_code_stands_where_a_test_ran_or_its_file_is_broken() {
    for (command, exit_code, output) in [
        (
            "pytest a.py::b",
            4,
            "=== 1 error in 0.24s ===\nERROR: not found: a.py::b",
        ),
        (
            "pytest",
            1,
            "no tests ran in 0.01s\n=== 1 failed in 0.24s ===",
        ),
        (
            "python -m unittest test_a",
            1,
            "ModuleNotFoundError: No module named 'tax'\nRan 1 test in 0.1s",
        ),
        (
            "python -m unittest tax.test_a",
            1,
            "File \"/tax/test_a.py\", line 1, in <module>\nModuleNotFoundError: No module named 'tax'\nRan 1 test in 0.1s",
        ),
        (
            "python -m unittest",
            0,
            "s.\nRan 1 test in 0.1s\nOK (skipped=1)",
        ),
        (
            "playwright test",
            1,
            "Error: Cannot find module './tax'\nError: No tests found.",
        ),
        (
            "rspec spec/a_spec.rb",
            1,
            "cannot load such file -- tax\n0 examples, 0 failures, 1 error occurred outside of examples",
        ),
        ("go test ./...", 0, "ok  \ts/a\t(cached)\nok  \ts/b\t0.1s"),
        (
            "go test ./...",
            1,
            "ok  \ts/a\t(cached)\nFAIL\ts/b [setup failed]",
        ),
        (
            "go test -v",
            0,
            "--- SKIP: TestA (0.00s)\n--- PASS: TestB (0.00s)\nok  \ts/b\t0.1s",
        ),
        (
            "./gradlew test",
            0,
            "> Task :a:test UP-TO-DATE\n> Task :b:test",
        ),
        (
            "ruby a_test.rb --testcase=Cart",
            0,
            "1 tests, 1 assertions, 0 failures, 0 errors, 0 pendings",
        ),
        ("mix test", 0, "12 tests, 0 failures, 11 excluded"),
        (
            "mvn test",
            0,
            "[INFO] --- surefire:3.2.5:test (default-test) @ shop ---\n[INFO] Tests run: 1, Failures: 0, Errors: 0, Skipped: 0",
        ),
        (
            "ginkgo -r",
            0,
            "Ran 0 of 3 Specs in 0.000 seconds\nRan 1 of 10 Specs in 0.001 seconds",
        ),
        ("node --test", 0, "✔ a.js (4.2ms)\nℹ pass 1"),
    ] {
        assert_eq!(reason(command, exit_code, output), None, "{output}");
    }
}

#[test]
fn common_words_and_exit_codes_mean_nothing_from_another_command() {
    assert_eq!(reason("./lint", 5, "error: unknown option '--x'"), None);
    assert_eq!(reason("go build", 1, "no Go files in /shop"), None);
}

#[test]
fn a_runner_that_never_got_to_a_test_is_no_failure_and_no_pass() {
    #[rustfmt::skip]
    let runs = [
        ("npm test", 1, "● Validation Error:", "refused its configuration"),
        ("vitest -c a.ts", 1, "error: Could not resolve \"/a.ts\"", "did not find"),
        ("npx jest", 1, "npm error code E404", "Install it"),
        ("npm test", 127, "> jest\n\nsh: 1: jest: not found", "Install it"),
        ("./t.sh", 127, "./t.sh: line 2: pytest: command not found", "Install it"),
        ("npm test", 126, "sh: 1: jest: Permission denied", "could not start"),
        ("python -m pytest", 1, "python: No module named pytest", "Install it"),
        ("go test -list=. ./...", 0, "TestA\nok  \ts/a\t0.1s", "only listed"),
    ];
    for (command, exit_code, output, why) in runs {
        let reason = reason(command, exit_code, output).unwrap_or_default();
        assert!(reason.contains(why), "{command}: {reason}");
    }
}

#[test]
fn a_failure_that_only_reads_like_a_missing_runner_stands() {
    #[rustfmt::skip]
    let runs = [
        ("npm test", 127, "Tests: 1 passed, 1 total\nsh: 1: nyc: not found"),
        ("./t.sh", 1, "./t.sh: line 2: tax: command not found"),
        ("./t.sh", 127, ""),
        ("npm ci", 1, "npm error code E404"),
        ("npm exec -w web jest", 1, "npm error code 1"),
        ("npm run jest", 1, "npm ERR! code ELIFECYCLE"),
        ("vitest", 1, "a.ts:1:7: ERROR: Could not resolve \"./b\""),
    ];
    for (command, exit_code, output) in runs {
        assert_eq!(reason(command, exit_code, output), None, "{command}");
    }
}
