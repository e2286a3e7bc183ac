//! `repeat`, with real child processes.
#![cfg(unix)]

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use serde_json::{Value, json};

use crate::stories::*;
use crate::support::{Product, classify};

/// Fails in every second run.
pub const ALTERNATES: &str = "if [ -e odd ]; then rm odd; exit 3; else : > odd; fi";

/// With the machine's own programs, for the commands that are repeated.
pub fn product() -> Product {
    Product::offline().env("PATH", std::env::var_os("PATH").unwrap_or_default())
}

pub fn in_a_repository() -> Product {
    let product = product();
    product.write("tracked.txt", "one\n");
    product.git(["init", "--quiet"]);
    product.git(["add", "."]);
    commit(&product);
    product
}

pub fn commit(product: &Product) {
    product.git([
        "-c",
        "user.name=ci",
        "-c",
        "user.email=ci@shop.example",
        "commit",
        "--quiet",
        "--allow-empty",
        "-m",
        "Change",
    ]);
}

pub fn repeat(product: &Product, flags: &[&str], script: &str) -> Value {
    product
        .run(
            ["repeat"]
                .iter()
                .chain(flags)
                .chain(&["--", "sh", "-c", script]),
        )
        .report()
        .0
}

fn eventually(what: &str, holds: impl Fn() -> bool) {
    let has_held = (0..600).any(|_| {
        holds() || {
            std::thread::sleep(Duration::from_millis(50));
            false
        }
    });
    assert!(has_held, "{what}");
}

/// A zombie has ended too, though nobody may be there to collect it.
fn has_ended(pid: &str) -> bool {
    let state = Command::new("ps")
        .args(["-o", "stat=", "-p", pid.trim()])
        .output()
        .map(|output| output.stdout);
    let state = state
        .or_else(|_| std::fs::read(format!("/proc/{}/stat", pid.trim())))
        .unwrap_or_default();
    state.trim_ascii().is_empty() || state.contains(&b'Z')
}

#[test]
fn the_runs_give_one_of_four_dispositions() {
    for (k, script, disposition) in [
        ("4", ALTERNATES, "deferred_nondeterministic"),
        ("3", "exit 1", "deterministic_failure"),
        ("3", "true", "not_reproduced"),
        ("1", "exit 1", "insufficient_evidence"),
    ] {
        let evidence = repeat(&product(), &["-k", k], script);
        assert_eq!(evidence["disposition"], disposition);
        assert_eq!(evidence["runs"].as_array().unwrap().len().to_string(), k);
    }
}

#[test]
fn all_passes_say_what_rate_is_still_plausible() {
    let evidence = repeat(&product(), &["--jobs", "3", "--rule-out", "0.01"], "true");

    assert_eq!(evidence["failure_rate"]["at_most"], 0.259);
    let summary = evidence["summary"].as_str().unwrap();
    assert!(
        summary.contains("missed 35% of the time") && summary.contains("299 passes"),
        "{summary}"
    );
}

#[test]
fn until_mixed_stops_at_the_first_proof() {
    let evidence = repeat(&product(), &["-k", "50", "--until-mixed"], ALTERNATES);

    assert_eq!(
        [
            &evidence["passes"],
            &evidence["failures"],
            &evidence["runs"][1]["exit_code"]
        ],
        [1, 1, 3]
    );
}

#[test]
fn shell_characters_arrive_untouched() {
    let words = ["printf", "%s|", "$(id)", "a b; c", "*", "'\"`", ">out"];
    let product = product();

    let evidence = product
        .run([
            "repeat",
            "-k",
            "1",
            "--command-json",
            &json!(words).to_string(),
        ])
        .report();

    assert_eq!(
        evidence["runs"][0]["stdout_tail"],
        "$(id)|a b; c|*|'\"`|>out|"
    );
    assert!(!product.path("out").exists());
}

#[test]
fn a_command_that_cannot_start_is_an_error_and_no_evidence() {
    let product = product();

    assert!(
        product
            .run(["repeat", "--", "./no-such-program"])
            .error()
            .contains("Could not start")
    );
    assert!(!product.path(".ci-flake/triage.json").exists());
}

#[test]
fn a_timeout_is_a_failure_and_ends_the_grandchild_too() {
    let product = product();

    let evidence = repeat(
        &product,
        &["-k", "1", "--timeout", "2s"],
        "sleep 300 & echo $! > pid; wait",
    );

    assert_eq!(
        [
            &evidence["runs"][0]["timed_out"],
            &evidence["runs"][0]["passed"]
        ],
        [true, false]
    );
    eventually("the grandchild lives on", || {
        has_ended(&product.read("pid"))
    });
}

#[test]
fn a_signal_ends_the_group_and_keeps_the_finished_runs() {
    for signal in ["INT", "TERM"] {
        let product = product();
        let script =
            "if [ -e first ]; then sleep 300 & echo $! > new; mv new pid; wait; else : > first; fi";
        let child = product
            .command()
            .args(["repeat", "--", "sh", "-c", script])
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        eventually("the second run never started", || {
            product.path("pid").exists()
        });

        Command::new("sh")
            .args(["-c", &format!("kill -{signal} {}", child.id())])
            .status()
            .unwrap();

        let evidence: Value =
            serde_json::from_slice(&child.wait_with_output().unwrap().stdout).unwrap();
        assert_eq!([&evidence["passes"], &evidence["failures"]], [1, 0]);
        assert_eq!(evidence["interrupted"], true);
        eventually("the grandchild lives on", || {
            has_ended(&product.read("pid"))
        });
    }
}

#[test]
#[cfg(target_os = "linux")]
fn half_a_gigabyte_of_output_costs_only_its_tail() {
    let script = "yes 'GET /orders 200 in a moment, and nothing else to say' | head -c 500000000; grep VmHWM /proc/$PPID/status >&2";

    let evidence = repeat(&product(), &["-k", "1"], script);

    assert_eq!(
        evidence["runs"][0]["stdout_tail"].as_str().unwrap().len(),
        64 * 1024
    );
    let peak_kilobytes: u64 = evidence["runs"][0]["stderr_tail"]
        .as_str()
        .unwrap()
        .split_whitespace()
        .nth(1)
        .unwrap()
        .parse()
        .unwrap();
    assert!(peak_kilobytes < 100_000, "{peak_kilobytes} kB");
}

#[test]
fn credentials_reach_neither_the_output_nor_the_file() {
    let product = product().env("DEPLOY_SECRET", "plain-looking-words");
    let token = format!("ghp_{}", "a1".repeat(18));

    let evidence = repeat(
        &product,
        &["-k", "1"],
        &format!("echo $DEPLOY_SECRET; echo {token} >&2"),
    );

    for text in [evidence.to_string(), product.read(".ci-flake/triage.json")] {
        assert!(
            !text.contains("plain-looking-words") && !text.contains(&token),
            "{text}"
        );
    }
}

#[test]
fn a_change_of_tracked_files_voids_the_evidence() {
    let evidence = repeat(
        &in_a_repository(),
        &[],
        "[ -e odd ] && echo more >> tracked.txt && exit 1; : > odd",
    );

    assert_eq!([&evidence["passes"], &evidence["failures"]], [1, 1]);
    assert_eq!(evidence["disposition"], "insufficient_evidence");
    assert!(evidence["summary"].as_str().unwrap().contains("void"));
}

#[test]
fn a_real_test_binary_has_its_flaky_and_its_broken_test_told_apart() {
    let product = product();
    let tests = "#[test] fn sound() {}\n#[test] fn broken() { assert_eq!(1, 2) }\n\
                 #[test] fn flaky() { if std::fs::remove_file(\"odd\").is_ok() { panic!(\"odd\") } std::fs::write(\"odd\", \"\").unwrap() }";
    product.write("lib.rs", tests);
    let rustc = Path::new(env!("CARGO")).with_file_name("rustc");
    assert!(
        Command::new(rustc)
            .args(["--test", "lib.rs"])
            .current_dir(product.path(""))
            .status()
            .unwrap()
            .success()
    );

    let evidence = product.run(["repeat", "-k", "4", "--", "./lib"]).report();

    assert_eq!(evidence["disposition"], "deterministic_failure");
    assert_eq!(evidence.each("tests", "name"), ["broken", "flaky"]);
    assert_eq!(
        [
            &evidence["tests"][0]["failures"],
            &evidence["tests"][1]["failures"]
        ],
        [4, 2]
    );
    assert!(
        evidence["summary"]
            .as_str()
            .unwrap()
            .ends_with("broken failed every time, while flaky came and went.")
    );
    insta::assert_snapshot!(
        product
            .run(["repeat", "-k", "4", "--format", "text", "--", "./lib"])
            .success()
    );
}

#[test]
fn a_report_hands_a_suspected_flake_over_to_repeat() {
    let report = classify(pull_with([connection_reset()]), 7);

    assert_eq!(
        report.check("unit")["failing_tests"][0]["reproduce"],
        json!(["pytest", "tests/test_cart.py::test_payment"])
    );
    assert_eq!(
        report["next_step"]["commands"][1],
        "ci-flake-classifier repeat -k 20 --cwd=. -- pytest tests/test_cart.py::test_payment"
    );
}

#[test]
fn a_run_without_a_test_stops_the_runs_and_is_neither_a_pass_nor_a_failure() {
    let product = product();
    let script = r"[ -e ran ] && took='(cached)'; : > ran; printf 'ok  \tshop\t%s\n' ${took:-0.1s}";

    let evidence = repeat(&product, &[], script);

    assert_eq!(evidence["disposition"], "insufficient_evidence");
    assert_eq!([&evidence["passes"], &evidence["failures"]], [1, 0]);
    assert_eq!(evidence["runs"].as_array().unwrap().len(), 2);
    assert!(evidence["summary"].as_str().unwrap().contains("-count=1"));
    product.run(["triage", "validate"]).success();
}

#[test]
fn a_killed_repeat_keeps_its_finished_runs_and_leaves_no_child() {
    let product = product();
    let script = "echo >> count; [ $(wc -l < count) -lt 2 ] || { sleep 300 & echo $! > pid; kill -9 $PPID; wait; }";

    let outcome = product.run(["repeat", "--check-id", "cart", "--", "sh", "-c", script]);

    assert_eq!(outcome.code, None);
    let file: Value = serde_json::from_str(&product.read(".ci-flake/triage.json")).unwrap();
    assert_eq!(file["checks"]["cart"]["passes"], 1);
    assert_eq!(file["checks"]["cart"]["interrupted"], true);
    eventually("the grandchild lives on", || {
        has_ended(&product.read("pid"))
    });
}

#[test]
#[cfg(target_os = "linux")]
fn a_child_that_left_the_group_is_ended() {
    let leaves =
        "setsid sh -c 'echo $$ > pid; exec sleep 300' & until [ -s pid ]; do sleep 0.1; done";
    for ending in ["true", "kill -9 $PPID"] {
        let product = product();

        product.run([
            "repeat",
            "-k",
            "1",
            "--",
            "sh",
            "-c",
            &format!("{leaves}; {ending}"),
        ]);

        eventually("the daemon lives on", || has_ended(&product.read("pid")));
    }
}

#[test]
fn runs_that_cannot_be_stored_are_printed_with_the_error() {
    let script = "rm -rf kept; : > kept";

    let outcome = product().run([
        "repeat",
        "-k",
        "2",
        "--evidence",
        "kept/runs.json",
        "--",
        "sh",
        "-c",
        script,
    ]);

    assert_eq!(outcome.code, Some(2));
    assert_eq!(outcome.json()["passes"], 2);
    assert!(outcome.json()["error"].as_str().unwrap().contains("kept"));
}

#[test]
fn brief_prints_little_and_stores_everything() {
    let product = product();
    let script = r#"for n in $(seq 300); do printf '\033[31m"%0150d"\n' $n; echo "slow $n" >&2; done; exit 1"#;
    for format in ["json", "text"] {
        let flags = ["repeat", "--brief", "-k", "2", "--format", format];

        let printed = product
            .run(flags.iter().chain(&["--", "sh", "-c", script]))
            .success();

        assert!(printed.len() < 1500, "{printed}");
        assert!(printed.contains("slow 300") && printed.contains("All 2 runs failed"));
        assert!(product.read(".ci-flake/triage.json").contains(r"slow 1\n"));
    }
}

#[test]
fn brief_shows_what_jest_expected_and_received() {
    let product = product();
    let context = "        \"tax\": 2,\n".repeat(9);
    product.write(
        "jest.txt",
        format!(
            "FAIL ./a.test.js\n  ● adds\n\n    expect(received).toEqual(expected) // deep equality\n\n    \
             - Expected  - 1\n    + Received  + 1\n\n{context}    -   \"total\": 12,\n    +   \"total\": 10,\n      }}\n\n      \
             at Object.toEqual (a.test.js:1:69)\n\nTest Suites: 1 failed, 1 total\nTests:       1 failed, 1 total\n\
             Snapshots:   0 total\nTime:        0.711 s\nRan all test suites.\n{}",
            "closing\n".repeat(8)
        ),
    );
    for format in ["json", "text"] {
        let flags = ["repeat", "--brief", "-k", "2", "--format", format];
        let command = ["--", "sh", "-c", "cat jest.txt >&2; exit 1"];

        let printed = product.run(flags.iter().chain(&command)).success();

        assert!(printed.len() < 1200, "{printed}");
        for words in ["- Expected", "+ Received", ": 12,", ": 10,"] {
            assert!(printed.contains(words), "{printed}");
        }
    }
    product.run(["triage", "validate"]).success();
}

#[test]
fn cwd_is_taken_from_the_top_of_the_checkout_and_cannot_leave_it() {
    let product = in_a_repository();
    product.write("api/app.py", "");
    product.write("web/cart.js", "");
    std::os::unix::fs::symlink(product.path(".."), product.path("out")).unwrap();
    let from_web = |folder: &str| {
        let mut command = product.command();
        command.current_dir(product.path("web"));
        command.args(["repeat", "-k", "1", "--cwd", folder, "--", "ls"]);
        serde_json::from_slice::<Value>(&command.output().unwrap().stdout).unwrap()
    };

    assert_eq!(from_web("api")["runs"][0]["stdout_tail"], "app.py\n");
    assert_eq!(from_web("")["working_directory"], ".");
    for (folder, why) in [("..", "outside"), ("out", "outside"), ("shop", "no folder")] {
        assert!(from_web(folder)["error"].as_str().unwrap().contains(why));
    }
}
