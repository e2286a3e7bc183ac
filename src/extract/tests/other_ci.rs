//! The logs of other CI systems. All of them are invented, in the forms that the systems print.

use super::{scan, step};
use crate::extract::{Findings, Patterns, ProblemKind, Scanner};

const FAILED_TEST: &str =
    "--- FAIL: TestTotal (0.00s)\n    cart_test.go:9: got 1, want 2\nFAIL\nFAIL\tshop/cart\t0.01s";
const FAILED_DOWNLOAD: &str = "go: example.com/tax@v1.0.0: Get \"https://proxy.example.com/tax.zip\": read: connection reset by peer";
const BUILD_ERROR: &str = "# shop/cart\n./cart.go:3:2: undefined: tax";
const PROW_FAILED: &str = r#"{"component":"entrypoint","error":"wrapped process failed: exit status 1","level":"error","msg":"Error executing test process"}"#;

/// Commands with their output. The last one fails.
type Job<'a> = &'a [(&'a str, &'a str)];

fn each(job: Job, dress: impl Fn(&str, &str) -> String) -> String {
    job.iter()
        .map(|(command, output)| dress(command, output))
        .collect()
}

fn actions(job: Job) -> String {
    each(job, step) + "##[error]Process completed with exit code 1.\nPost job cleanup.\n"
}

fn prow(job: Job) -> String {
    each(job, |command, output| format!("+ {command}\n{output}\n")) + PROW_FAILED
}

fn openshift(job: Job) -> String {
    let info = "\x1b[36mINFO\x1b[0m[2026-01-02T03:04:05Z]";
    format!(
        "{info} Running step unit.\n{info} Logs for container test in pod unit:  \n{info} {}\n\
         ERRO[2026-01-02T03:04:05Z] Some steps failed:\n  * could not run steps: step unit failed: ContainerFailed\n\
         {PROW_FAILED}\n{info} Reporting job state 'failed' with reason 'executing_graph'\n",
        prow(job)
    )
}

fn buildkite(job: Job) -> String {
    let commands = each(job, |command, output| {
        format!("\x1b[90m$\x1b[0m {command}\n{output}\n")
    });
    let log = format!(
        "~~~ Running commands\n{commands}^^^ +++\n🚨 Error: The command exited with status 1\n\
         user command error: exit status 1\n~~~ Running global pre-exit hook\n$ /hooks/pre-exit\nError: no such container\n"
    );
    log.lines()
        .map(|line| format!("\x1b_bk;t=1767323045000\x07{line}\r\n"))
        .collect()
}

fn azure(job: Job) -> String {
    let tasks = each(job, |command, output| {
        format!(
            "##[section]Finishing: Bash\n##[section]Starting: Bash\n======\nTask         : Bash\nVersion      : 3.1.0\n======\n\
             Generating script.\nScript contents:\n{command}\n\
             ========================== Starting Command Output ===========================\n\
             [command]/usr/bin/bash /home/vsts/work/_temp/3f2a8c1e-0b1d-4c55-9a7e-1d2c3b4a5f60.sh\n{output}\n"
        )
    });
    tasks + "##[error]Bash exited with code '1'.\n##[section]Finishing: Bash\n"
}

fn circleci(job: Job) -> String {
    let steps = each(job, |command, output| {
        format!(
            "#!/bin/bash -eo pipefail\n{command}\n{}\r\n",
            output.replace('\n', "\r\n")
        )
    });
    steps + "\r\nExited with code exit status 1\r\n"
}

fn stage(name: &str, job: Job) -> String {
    let steps = each(job, |command, output| {
        format!("[Pipeline] sh\n+ {command}\n{output}\n")
    });
    format!("[Pipeline] stage\n[Pipeline] {{ ({name})\n{steps}[Pipeline] }}\n")
}

fn jenkins(job: Job) -> String {
    let post = stage(
        "Declarative: Post Actions",
        &[("docker rm db", "Error: no such container")],
    );
    format!(
        "{}{}Stage \"Deploy\" skipped due to earlier failure(s)\n{post}[Pipeline] End of Pipeline\n\
         ERROR: script returned exit code 1\nFinished: FAILURE\n",
        stage("Test", job),
        stage("Deploy", &[]),
    )
}

const SYSTEMS: [fn(Job) -> String; 6] = [prow, openshift, buildkite, azure, circleci, jenkins];

fn kinds(findings: &Findings) -> Vec<ProblemKind> {
    findings
        .problems
        .iter()
        .map(|problem| problem.kind)
        .collect()
}

#[test]
fn a_job_reads_as_it_does_on_actions() {
    let jobs: [Job; 5] = [
        &[("go mod download", FAILED_DOWNLOAD)],
        &[("go generate", BUILD_ERROR), ("go test ./...", FAILED_TEST)],
        &[("go mod download", "ok"), ("go build ./...", BUILD_ERROR)],
        &[
            ("make deps", "Error: retrying"),
            ("./migrate", "Error: no table carts"),
        ],
        &[("./check", "")],
    ];
    for job in jobs {
        let expected = scan(&actions(job));
        assert!(expected.shows_a_failure());
        for dress in SYSTEMS {
            let (log, found) = (dress(job), scan(&dress(job)));
            assert_eq!(found.tests, expected.tests, "{log}");
            assert_eq!(found.problems, expected.problems, "{log}");
            assert_eq!(
                (found.unaccounted, found.reaches_its_end),
                (None, true),
                "{log}"
            );
        }
    }
}

#[test]
fn a_closing_line_alone_is_a_failure_without_a_fingerprint() {
    for dress in SYSTEMS {
        let problems = scan(&dress(&[])).problems;
        assert_eq!(problems.len(), 1, "{}", dress(&[]));
        assert_eq!(problems[0].fingerprint, None);
    }
}

#[test]
fn the_agents_folder_is_in_no_fingerprint_and_no_path() {
    let read = |folder: &str| {
        let output =
            format!("Error: no carts in {folder}/db.json\n    at load ({folder}/src/db.js:3:1)");
        let log = jenkins(&[("./migrate", &output)]);
        scan(&format!("Running on agent-7 in /srv/ws/shop_PR-7\n{log}")).problems
    };
    let expected = read("/srv/ws/shop_PR-7@2");
    assert_eq!(expected[0].trace_files, ["src/db.js"]);
    for folder in [
        "/home/jenkins/agent/workspace/shop_PR-12",
        "/var/lib/buildkite-agent/builds/agent-3/acme/shop",
        "/home/prow/go/src/github.com/acme/shop",
        "/agent/_work/12/s",
        "/home/circleci/project",
    ] {
        assert_eq!(read(folder), expected, "{folder}");
    }
}

#[test]
fn a_script_that_goes_on_after_a_failure_does_not_hide_it() {
    let jobs: [Job; 2] = [
        &[
            ("go vet", BUILD_ERROR),
            ("rc=1", ""),
            ("go test ./...", FAILED_TEST),
        ],
        &[
            ("go build", BUILD_ERROR),
            ("go run ./report", FAILED_DOWNLOAD),
        ],
    ];
    for job in jobs {
        assert!(kinds(&scan(&prow(job))).contains(&ProblemKind::Build));
    }
}

#[test]
fn a_line_of_a_diff_is_no_command() {
    let output = "FAIL: test_total (cart.Test.test_total)\n----------------------------------------------------------------------\n\
                  Traceback (most recent call last):\n  File \"cart.py\", line 3, in test_total\n\
                  AssertionError: 'tax' != 'make'\n- tax\n+ make\n\nRan 1 test in 0.1s\n\nFAILED (failures=1)";
    let job: Job = &[("python -m unittest", output)];
    assert_eq!(scan(&prow(job)).steps, scan(&actions(job)).steps);
    assert_eq!(scan(&prow(job)).tests, scan(&actions(job)).tests);
}

#[test]
fn a_job_that_was_stopped_is_never_accounted_for() {
    let job: Job = &[("go test ./...", FAILED_TEST)];
    let timeout =
        r#"{"component":"entrypoint","msg":"Process did not finish before 2h0m0s timeout"}"#;
    for log in [
        prow(job).replace(PROW_FAILED, timeout),
        openshift(job).replace(PROW_FAILED, timeout),
        azure(job).replace("Bash exited with code '1'.", "The task has timed out."),
        circleci(job).replace(
            "Exited with code exit status 1",
            "Too long with no output (exceeded 10m0s)",
        ),
        jenkins(job).replace("Finished: FAILURE", "Finished: ABORTED"),
        buildkite(job).replace("exited with status 1", "was interrupted by a signal"),
        buildkite(job).replace("^^^ +++", "# Received cancellation signal, interrupting"),
    ] {
        assert!(scan(&log).unaccounted.is_some(), "{log}");
    }
    let job: Job = &[("make", "compiling")];
    let cancelled =
        buildkite(job).replace("^^^ +++", "# Received cancellation signal, interrupting");
    let on_actions = actions(job).replace(
        "Process completed with exit code 1",
        "The operation was canceled",
    );
    assert_eq!(scan(&cancelled).problems, scan(&on_actions).problems);
}

#[test]
fn every_failed_stage_of_jenkins_counts_and_a_lost_agent_is_infrastructure() {
    let (base, head) = ("a".repeat(40), "b".repeat(40));
    let log = format!(
        "Merging remotes/origin/main commit {base} into PR head commit {head}\n\
         {}ERROR: script returned exit code 2\n{}ERROR: script returned exit code 1\n\
         {}[Pipeline] End of Pipeline\nAgent was removed\nFinished: ABORTED\n",
        stage("Build", &[("go build", BUILD_ERROR)]),
        stage("Test", &[("go test ./...", FAILED_TEST)]),
        stage(
            "Browser",
            &[(
                "make e2e",
                "Cannot contact agent-3: hudson.remoting.ChannelClosedException"
            )]
        ),
    );
    let findings = scan(&log);
    assert_eq!(findings.tests.len(), 1);
    assert_eq!(
        kinds(&findings),
        [ProblemKind::Build, ProblemKind::Infrastructure]
    );
    assert_eq!(findings.unaccounted, None);
    let merge = findings.tested_merge.unwrap();
    assert_eq!((merge.base, merge.head), (base, head));
}

#[test]
fn a_failure_among_parallel_branches_is_never_accounted_for() {
    let log = format!(
        "[Pipeline] parallel\n[Pipeline] sh\n[Pipeline] sh\n+ ./check\n+ go test\n{FAILED_TEST}\n[Pipeline] }}\n\
         Failed in branch check\n[Pipeline] // parallel\nERROR: script returned exit code 1\nFinished: FAILURE\n"
    );
    let findings = scan(&log);
    assert_eq!(findings.tests.len(), 1);
    assert!(findings.unaccounted.unwrap().contains("parallel"));
}

#[test]
fn a_green_build_says_what_passed() {
    let job: Job = &[
        ("go generate", BUILD_ERROR),
        ("go test ./...", "ok  \tshop/cart\t0.01s"),
    ];
    let findings = scan(&(stage("Test", job) + "Finished: SUCCESS\n"));
    assert!(findings.passed_packages.contains("shop/cart"));
    assert!(findings.reaches_its_end && !findings.shows_a_failure());
}

#[test]
fn a_log_without_a_failure_counts_its_tests_as_on_actions() {
    let passed = "running 2 tests\ntest a ... ok\ntest b ... ok\n\n\
                  test result: ok. 2 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.00s";
    let expected = scan(&step("cargo test", passed));
    assert_eq!(expected.tests_run, Some(2));
    for start in [
        "+ cargo test",
        "~~~ Running commands\n$ cargo test",
        "##[section]Starting: Test",
        "#!/bin/bash -eo pipefail\ncargo test",
        "[Pipeline] sh\n+ cargo test",
    ] {
        let found = scan(&format!("{start}\n{passed}\n"));
        assert!(!found.shows_a_failure(), "{start}");
        assert_eq!(found.tests_run, expected.tests_run, "{start}");
        assert_eq!(found.runners, expected.runners, "{start}");
    }
}

#[test]
fn a_long_log_keeps_its_commands_and_its_failures() {
    let quiet = "a quiet line of output\n".repeat(40_000);
    let last = format!("{quiet}Error: no table carts");
    let job: Job = &[("npm ci", &quiet), ("./migrate", &last)];
    for dress in SYSTEMS {
        assert_eq!(scan(&dress(job)).steps[0].name, "Run ./migrate");
        let mut scanner = Scanner::with_limits(32 * 1024, 8 * 1024);
        scanner.feed(dress(&[("go test", &format!("{FAILED_TEST}\n{quiet}"))]).as_bytes());
        assert_eq!(scanner.finish().tests.len(), 1);
    }
}

#[test]
fn a_whole_build_has_the_failures_and_the_doubts_of_all_its_jobs() {
    let mut tests = scan(&prow(&[("go test ./...", FAILED_TEST)]));
    tests.tests_run = Some(3);
    assert_eq!(Findings::of_several_jobs(vec![tests.clone()]), tests);
    assert_eq!(
        Findings::of_several_jobs(vec![tests.clone(); 2]).tests_run,
        Some(6)
    );
    let all = Findings::of_several_jobs(vec![tests, Findings::without_a_log("it is gone")]);
    assert_eq!((all.tests.len(), all.tests_run), (1, None));
    assert!(all.unaccounted.is_some() && !all.reaches_its_end);
}

#[test]
fn a_log_of_jenkins_or_azure_without_its_last_line_is_cut() {
    let job: Job = &[("go test ./...", FAILED_TEST)];
    for (log, last) in [
        (jenkins(job), "Finished: "),
        (azure(job), "##[section]Finishing"),
    ] {
        let (cut, _) = log.rsplit_once(last).unwrap();
        assert!(scan(&log).reaches_its_end, "{log}");
        let mut scanner = Scanner::new(&Patterns::default());
        scanner.feed(cut.as_bytes());
        assert!(!scanner.finish_job().reaches_its_end(), "{cut}");
    }
}

#[test]
fn tests_that_failed_in_a_stage_that_went_on_count() {
    let caught = stage("Unit", &[("go test ./...", FAILED_TEST)]);
    let findings = scan(&(caught + &jenkins(&[("go mod download", FAILED_DOWNLOAD)])));
    assert_eq!((findings.tests.len(), findings.problems.len()), (1, 1));
}

#[test]
fn a_build_of_jenkins_that_is_red_for_more_than_its_tests_is_not_accounted_for() {
    let tests = stage("Test", &[("go test ./...", FAILED_TEST)]);
    let gate = "[Pipeline] recordIssues\n[PyLint] -> Some quality gates have been missed: overall result is UNSTABLE\n";
    for (other, result, is_accounted_for) in [
        ("", "UNSTABLE", true),
        (gate, "UNSTABLE", false),
        ("", "FAILURE", false),
    ] {
        let later = stage("Schema", &[("./check", "")]);
        let log = format!("{tests}{later}{other}[Pipeline] End of Pipeline\nFinished: {result}\n");
        assert_eq!(scan(&log).unaccounted.is_none(), is_accounted_for, "{log}");
    }
}

#[test]
fn a_failed_step_of_openshift_that_is_not_quoted_is_not_accounted_for() {
    let failed = |step| format!("INFO[2026-01-02T03:04:05Z] Step {step} failed after 1m2s.\n");
    let log = openshift(&[("go test ./...", FAILED_TEST)]) + &failed("unit");
    assert_eq!(scan(&log).unaccounted, None);
    assert!(scan(&(log + &failed("upgrade"))).unaccounted.is_some());
}

#[test]
fn a_container_or_a_step_that_fails_in_silence_is_a_failure_of_its_own() {
    let job: Job = &[("go test ./...", FAILED_TEST)];
    let crashed = "#!/bin/bash -eo pipefail\n./serve\nReceived \"segmentation fault\" signal\r\n";
    for log in [
        format!("{}\n{PROW_FAILED}", prow(job)),
        crashed.to_owned() + &circleci(job),
    ] {
        let findings = scan(&log);
        assert_eq!(
            (findings.tests.len(), findings.problems.len()),
            (1, 1),
            "{log}"
        );
    }
}
