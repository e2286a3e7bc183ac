//! `mute`, around a shell that prints invented output. `mute_runners` has the real tools.
#![allow(clippy::unwrap_used, reason = "the helpers are test code too")]

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use crate::support::{Outcome, Product, log};

pub const LIST: &str = ".github/flaky-tests.txt";
pub const FAILS: &str = "cat out.txt; exit 1";

/// What pytest prints when these tests of `tests/test_feed.py` fail.
pub fn pytest(names: &[&str]) -> String {
    let mut text = "=== test session starts ===\n\n=== FAILURES ===\n".to_owned();
    for name in names {
        text += &format!("_____ {name} _____\n\nE       AssertionError: 100% late\n\n");
    }
    text += "=== short test summary info ===\n";
    for name in names {
        text += &format!("FAILED tests/test_feed.py::{name} - AssertionError: 100% late\n");
    }
    text + &format!("=== {} failed, 3 passed in 0.12s ===\n", names.len())
}

pub fn checkout(list: &str, output: &str) -> Product {
    let product = Product::offline().env("PATH", "/usr/bin:/bin");
    product.write(LIST, list);
    product.write("out.txt", output);
    product
}

pub fn flaky() -> Product {
    checkout(
        "\u{feff}# Why\r\ntest_order\tslow",
        &pytest(&["test_order"]),
    )
}

pub fn mute(product: &Product, script: &str) -> Outcome {
    product.run(["mute", "--", "sh", "-c", script])
}

#[track_caller]
pub fn assert_kept(outcome: &Outcome, code: i32, why: &str) {
    let said = outcome.stderr.lines().next_back().unwrap_or_default();
    assert!(
        outcome.code == Some(code) && said.contains(why),
        "{outcome:#?}"
    );
}

#[test]
fn a_listed_failure_is_named_and_each_stream_is_passed_on_unchanged() {
    let product = flaky();
    let script = format!("cat; printf '\\033[1maside' >&2; {FAILS}");

    let outcome = product.run_with_input(["mute", "--", "sh", "-c", &script], "typed\n");

    assert_eq!(
        outcome.stderr,
        "\x1b[1maside\n\
         ci-flake-classifier mute: muted test_order (tests/test_feed.py)\n\
         ci-flake-classifier mute: only 1 listed test failed, so the exit code is 0.\n"
    );
    assert_eq!(
        outcome.success(),
        format!("typed\n{}", product.read("out.txt"))
    );
    assert_eq!(mute(&product, "true").stderr, "");
}

#[test]
fn whatever_else_went_wrong_keeps_the_code() {
    let product = flaky();
    for (script, code, why) in [
        ("cat out.txt; kill -TERM $$", 143, "a signal"),
        ("cat out.txt; exit 137", 137, "exit code 137"),
        ("cat out.txt; exit 3", 3, "exit code 3"),
        ("sed 's/1 failed/2 failed/' out.txt; exit 1", 1, "not whole"),
        ("sed '$d' out.txt; exit 1", 1, "not whole"),
        (
            "sed s/_order/_stock/ out.txt; exit 1",
            1,
            "test_stock (tests/test_feed.py) is not listed",
        ),
        (
            "cat out.txt; echo 'ERROR: coverage is below the threshold'; exit 1",
            1,
            "muted nothing",
        ),
        (
            "cat out.txt; echo 'make: *** [Makefile:2: test] Error 1'; exit 1",
            1,
            "may have stopped",
        ),
        ("echo broken; exit 1", 1, "no failing test"),
    ] {
        assert_kept(&mute(&product, script), code, why);
    }
    assert_kept(
        &product.run(["mute", "--", "./missing"]),
        127,
        "could not run",
    );
    let unlisted = product.run(["mute", "--list", "gone.txt", "--", "sh", "-c", FAILS]);
    assert_kept(&unlisted, 1, "gone.txt could not be read");
}

#[test]
fn a_step_in_the_output_hides_no_failure_before_it() {
    for border in ["##[group]Run next\n##[endgroup]\n", "Post job cleanup.\n"] {
        let output = pytest(&["test_stock"]) + border + &pytest(&["test_order"]);
        assert_kept(
            &mute(&checkout("test_order", &output), FAILS),
            1,
            "muted nothing",
        );
    }
}

#[test]
fn a_name_is_masked_only_where_its_line_is() {
    let (short, long) = ("test_wait[after 100ms]", "test_wait[after 250ms]");
    let advice = mute(&checkout(short, &pytest(&[long])), FAILS);
    assert_kept(&advice, 1, "list it as `");
    let masked = advice.stderr.split('`').nth(1).unwrap();

    mute(&checkout(masked, &pytest(&[long])), FAILS).success();
    let both = mute(&checkout(masked, &pytest(&[short, long])), FAILS);
    assert_kept(&both, 1, "matches two tests");
    let mark = format!("===\ntests/test_feed.py::{short} PASSED [ 50%]\n");
    let passed = pytest(&[long]).replacen("===\n", &mark, 1);
    assert_kept(&mute(&checkout(masked, &passed), FAILS), 1, "which passed");
}

#[test]
fn only_a_report_that_this_run_wrote_is_read() {
    let product = checkout("test_order", "");
    let run = |path, script| product.run(["mute", "--junit", path, "--", "sh", "-c", script]);
    let case = |name| {
        format!(
            r#"<testsuite><testcase name="{name}"><failure message="late"/></testcase></testsuite>"#
        )
    };
    product.write("new.xml", case("test_order"));
    product.write("reports/old.xml", case("test_stock"));

    run("reports", "cp new.xml reports; exit 1").success();
    assert_kept(&run("reports/new.xml", "exit 1"), 1, "wrote no test report");
    assert_kept(&run("reports", "exit 1"), 1, "wrote no test report");
    let both = run(
        "reports",
        "cp new.xml reports/a.xml; cp reports/old.xml reports/b.xml; exit 1",
    );
    assert_kept(&both, 1, "test_stock");
}

#[test]
fn the_list_is_found_from_a_folder_of_the_checkout() {
    let product = flaky();
    product.git(["init", "--quiet"]);
    product.write("api/out.txt", pytest(&["test_order"]));
    let mut command = product.command();
    command.current_dir(product.path("api"));

    let output = command.args(["mute", "--", "sh", "-c", FAILS]).output();

    assert!(output.unwrap().status.success());
}

#[test]
fn output_comes_at_once_and_a_signal_is_forwarded_and_never_excused() {
    let product = flaky();
    let script = "trap 'exit 1' TERM; cat out.txt; echo ready; while :; do sleep 0.05; done";
    let mut command = product.command();
    command.args(["mute", "--", "sh", "-c", script]);
    let mut child = command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap() == "ready"));

    let mut kill = product.scrubbed("sh");
    let killed = kill
        .args(["-c", &format!("kill -TERM {}", child.id())])
        .status();

    assert!(killed.unwrap().success());
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("a signal stopped"));
}

#[test]
fn a_child_that_keeps_the_pipes_open_is_not_waited_for() {
    let product = flaky();
    let script = format!("exec 3<&0; read line <&3 & {FAILS}");
    let mut command = product.command();
    command.args(["mute", "--", "sh", "-c", &script]);
    command.stdout(Stdio::null()).stderr(Stdio::null());
    let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
    let mut input = child.stdin.take().unwrap();

    assert!(child.wait().unwrap().success());
    // The child is still there to read it.
    input.write_all(b"end\n").unwrap();
}

#[test]
fn the_annotation_is_among_the_first_ten_of_its_level_and_no_name_is_a_command() {
    let name = "test_order[##[error]x]";
    for (notices, warnings, level) in [(0, 12, "notice"), (12, 0, "warning"), (12, 12, "warning")] {
        let own = "::notice::n\n".repeat(notices) + &"::warning file=a::w\n".repeat(warnings);
        let product = checkout(name, &(own + &pytest(&[name]))).env("GITHUB_ACTIONS", "true");
        let mut both = product.scrubbed("sh");
        let script = format!("\"$0\" mute -- sh -c '{FAILS}' 2>&1");
        let output = both.args(["-c", &script, env!("CARGO_BIN_EXE_ci-flake-classifier")]);
        let printed = String::from_utf8(output.output().unwrap().stdout).unwrap();

        let of_level = printed
            .lines()
            .filter(|line| line.starts_with(&format!("::{level}")));
        let ours = of_level
            .take(10)
            .find(|line| line.contains("title=Muted by"));
        assert!(
            ours.is_some_and(|line| line.contains("100%25 late")),
            "{printed}"
        );
        assert_eq!(printed.matches("::w\n").count(), warnings);
        let mut own_lines = printed
            .lines()
            .filter(|line| line.contains("ci-flake-classifier"));
        assert!(own_lines.all(|line| !line.contains("##[")), "{printed}");
    }
}

#[test]
fn what_mute_says_is_no_further_failure_in_a_jobs_log() {
    let product = checkout("test_other", &pytest(&["test_error_is_shown"]));
    let outcome = product.run(["mute", "--list", "gone", "--", "sh", "-c", FAILS]);
    let inspect = |output: &str| {
        product.write("job.log", log::failed_step("pytest", output));
        product.run(["inspect", "job.log"]).json()
    };

    assert_eq!(
        inspect(&(outcome.stdout.clone() + &outcome.stderr)),
        inspect(&outcome.stdout)
    );
}
