//! Tiny invented logs in the format of GitHub Actions. Each function writes one step, and steps can be joined with `+`.

use jiff::Timestamp;

/// An error that no symptom explains.
pub const WRONG_TOTAL: &str = "AssertionError: assert 41 == 42";
/// An error that is a symptom.
pub const CONNECTION_RESET: &str = "ConnectionResetError: [Errno 104] Connection reset by peer";
/// The file that holds the tests of [`pytest`].
pub const TEST_FILE: &str = "tests/test_cart.py";
/// The file in which those tests raise their errors.
pub const TRACED_FILE: &str = "shop/cart.py";

pub fn step(command: &str, output: &str) -> String {
    format!(
        "##[group]Run {command}\n{command}\nshell: /usr/bin/bash -e {{0}}\n##[endgroup]\n{output}"
    )
}

pub fn failed_step(command: &str, output: &str) -> String {
    step(
        command,
        &format!(
            "{}\n##[error]Process completed with exit code 1.\n",
            output.trim_end()
        ),
    )
}

pub fn checkout(sha: &str, subject: &str) -> String {
    format!(
        "##[group]Run actions/checkout@v4\nwith:\n  fetch-depth: 1\n##[endgroup]\n\
         Working directory is '/home/runner/work/shop/shop'\n\
         ##[group]Checking out the ref\nHEAD is now at {sha:.7} {subject}\n##[endgroup]\n"
    )
}

/// One test that fails with `error`, written as `Type: message`.
pub fn pytest(test: &str, error: &str) -> String {
    pytest_failures(&[(test, error)])
}

pub fn pytest_failures(failures: &[(&str, &str)]) -> String {
    pytest_counting(failures.len(), failures)
}

/// A session whose summary counts `failed` tests, however many it shows.
pub fn pytest_counting(failed: usize, shown: &[(&str, &str)]) -> String {
    let tracebacks: String = shown
        .iter()
        .map(|(test, error)| traceback(test, error))
        .collect();
    let summary: String = shown
        .iter()
        .map(|(test, error)| format!("FAILED {TEST_FILE}::{test} - {error}\n"))
        .collect();
    let output = format!(
        "{:=^80}\nplatform linux -- Python 3.12.3, pytest-8.3.2, pluggy-1.5.0\nrootdir: /home/runner/work/shop/shop\n\
         collected {} items\n\n{TEST_FILE} {}...  [100%]\n\n{:=^80}\n{tracebacks}{:=^80}\n{summary}{:=^80}",
        " test session starts ",
        failed + 3,
        "F".repeat(failed),
        " FAILURES ",
        " short test summary info ",
        format!(" {failed} failed, 3 passed in 0.52s "),
    );
    failed_step("pytest --tb=short", &output)
}

/// A session in which all of its `tests` pass. One with a single failure has four.
pub fn pytest_passing(tests: usize) -> String {
    let output = format!(
        "{:=^80}\nplatform linux -- Python 3.12.3, pytest-8.3.2, pluggy-1.5.0\nrootdir: /home/runner/work/shop/shop\n\
         collected {tests} items\n\n{TEST_FILE} {}  [100%]\n\n{:=^80}\n",
        " test session starts ",
        ".".repeat(tests),
        format!(" {tests} passed in 0.52s "),
    );
    step("pytest --tb=short", &output)
}

fn traceback(test: &str, error: &str) -> String {
    format!(
        "{:_^80}\n{TEST_FILE}:7: in {test}\n    check_out(cart)\n{TRACED_FILE}:21: in check_out\n    settle(cart)\nE   {error}\n",
        format!(" {test} ")
    )
}

/// One test of `cart_test.go` fails with `error`, in the package with this import path.
pub fn go_test(package: &str, test: &str, error: &str) -> String {
    let output = format!(
        "--- FAIL: {test} (0.00s)\n    cart_test.go:9: {error}\nFAIL\nFAIL\t{package}\t0.01s\nFAIL"
    );
    failed_step("go test ./...", &output)
}

/// A type error in `file`.
pub fn tsc(file: &str) -> String {
    failed_step(
        "npx tsc --noEmit",
        &format!("{file}(12,7): error TS2322: Type 'string' is not assignable to type 'number'."),
    )
}

pub fn failed_download() -> String {
    let output = "npm error code ECONNRESET\nnpm error network request to https://registry.example/left-pad failed, \
                  reason: socket hang up";
    failed_step("npm ci", output)
}

/// A job that fails because one that it needs did.
pub fn gate() -> String {
    let script = r#"if [[ "failure" != "success" ]]; then echo "One or more required jobs failed"; exit 1; fi"#;
    failed_step(script, "One or more required jobs failed")
}

/// The bytes that GitHub stores: a byte order mark, and a time before every line.
pub fn stamped(text: &str, time: Timestamp) -> Vec<u8> {
    let time = time.strftime("%Y-%m-%dT%H:%M:%S.0000000Z").to_string();
    let lines: String = text
        .lines()
        .map(|line| format!("{time} {line}\n"))
        .collect();
    format!("\u{feff}{lines}").into_bytes()
}

/// pytest's JUnit report of these tests, each with its error if it failed.
pub fn junit(tests: &[(&str, Option<&str>)]) -> String {
    let case = |(test, error): &(&str, Option<&str>)| {
        let trace = |error| {
            traceback(test, error)
                .lines()
                .skip(1)
                .collect::<Vec<_>>()
                .join("\n")
        };
        let failure =
            error.map(|error| format!("<failure message=\"{error}\">{}</failure>", trace(error)));
        format!(
            "<testcase classname=\"tests.test_cart\" name=\"{test}\">{}</testcase>",
            failure.unwrap_or_default()
        )
    };
    let cases: String = tests.iter().map(case).collect();
    format!(
        "<?xml version=\"1.0\"?><testsuites><testsuite name=\"pytest\">{cases}</testsuite></testsuites>"
    )
}

/// What a step printed, without the runner's own lines.
pub fn output_of(step: &str) -> String {
    let output = step.split("##[endgroup]\n").nth(1);
    let output = output.and_then(|rest| rest.split("\n##[error]").next());
    output.expect("the step has output").to_owned()
}
