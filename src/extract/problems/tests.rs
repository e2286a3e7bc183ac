use proptest::prelude::*;

use crate::extract::ProblemKind::{self, Build, Exhausted, Infrastructure, Other};
use crate::extract::{Findings, Fingerprint, Patterns, Scanner};

const EXIT: &str = "##[error]Process completed with exit code 1.";
const TYPE_ERROR: &str = "src/cart.ts(3,7): error TS2304: Cannot find name 'tax'.";
const NPM_RESET: &str = "npm error code ECONNRESET\nnpm error network aborted";
const FAILED_GO_TEST: &str =
    "--- FAIL: TestPay (0.00s)\n    pay_test.go:9: no\nFAIL\nFAIL\texample.com/shop/pay\t0.01s";

fn scan(log: &str) -> Findings {
    Scanner::scan(log.as_bytes(), &Patterns::default())
}

fn step(script: &str, output: &str) -> String {
    let title = script.lines().next().unwrap_or_default();
    format!(
        "##[group]Run {title}\n{script}\nshell: /usr/bin/bash -e {{0}}\n##[endgroup]\n{output}\n"
    )
}

fn failed(script: &str, output: &str) -> Findings {
    scan(&step(script, &format!("{output}\n{EXIT}")))
}

fn kinds(findings: &Findings) -> Vec<ProblemKind> {
    findings
        .problems
        .iter()
        .map(|problem| problem.kind)
        .collect()
}

fn fingerprints(output: &str) -> Vec<Option<Fingerprint>> {
    failed("./ci.sh", output)
        .problems
        .into_iter()
        .map(|problem| problem.fingerprint)
        .collect()
}

fn is_excused(findings: &Findings) -> bool {
    findings
        .problems
        .iter()
        .all(|problem| problem.kind == Infrastructure || problem.symptom.is_some())
}

#[test]
fn a_download_that_ends_the_step_is_infrastructure() {
    for output in [
        NPM_RESET,
        "error An unexpected error occurred: \"https://registry.example.com/tax.tgz: Request failed \\\"500 Internal Server Error\\\"\".",
        " ERR_PNPM_FETCH_503  GET https://registry.example.com/tax: Service Unavailable - 503",
        "ERROR: Could not install packages due to an OSError: (Caused by ResponseError('too many 503 error responses'))",
        "WARNING: Retrying (Retry(total=0, connect=None)) after connection broken by 'ConnectionResetError(104, 'x')': /simple/tax/\n\
         ERROR: Could not find a version that satisfies the requirement tax (from versions: none)\n\
         ERROR: No matching distribution found for tax",
        "  × Failed to download `tax==1.0`\n  ├─▶ error sending request\n  ╰─▶ operation timed out\n  Caused by: operation timed out",
        "cart.go:4:2: example.com/tax@v1.0.0: read \"https://proxy.example.com/tax.zip\": unexpected EOF\nFAIL\texample.com/shop [setup failed]\nFAIL",
        "error: failed to get `tax` as a dependency of package `shop`\n\nCaused by:\n  [6] Couldn't resolve host name",
        "error: RPC failed; curl 18 transfer closed with outstanding read data remaining\nfatal: early EOF\nfatal: fetch-pack: invalid index-pack output",
        "E: Failed to fetch http://mirror.example.com/tax.deb  503  Service Unavailable\nE: Unable to fetch some archives, maybe run apt-get update?",
        "ssh: connect to host example.com port 22: Connection timed out",
        "#8 3.102 npm error code ETIMEDOUT\n#8 ERROR: process \"/bin/sh -c npm ci\" did not complete successfully: exit code: 1",
        "cart.c:9:1: fatal error: error writing to /tmp/cc.s: No space left on device",
    ] {
        assert_eq!(
            kinds(&failed("./ci.sh", output)),
            [Infrastructure],
            "{output}"
        );
    }
}

#[test]
fn what_the_runner_prints_after_its_verdict_is_not_the_steps() {
    let log = step(
        "npm ci",
        &format!("{NPM_RESET}\n{EXIT}\nPrepare all required actions"),
    );
    assert_eq!(kinds(&scan(&log)), [Infrastructure]);
}

#[test]
fn a_setup_action_that_meets_the_network_is_infrastructure() {
    let log = "##[group]Run actions/setup-node@v4\nwith:\n  node-version: 22\n##[endgroup]\n##[error]Unexpected HTTP response: 500\n";
    assert_eq!(kinds(&scan(log)), [Infrastructure]);
}

#[test]
fn recovered_trouble_and_refusals_excuse_nothing() {
    for output in [
        "warning: spurious network error (2 tries remaining): [6] Could not resolve host: example.com",
        "curl: (6) Could not resolve host: example.com\nError: the schema is out of date",
        "curl: (6) Could not resolve host: example.com\n   Compiling shop v0.1.0",
        "Error: read ECONNRESET\nchecking the licence headers",
        "Error: ENOSPC: no space left on device, write\nError: the schema is out of date",
        "npm error code E403\nnpm error 403 Forbidden - PUT https://registry.example.com/shop",
        "Error response from daemon: manifest for tax:9 not found: manifest unknown",
        "curl: (22) The requested URL returned error: 500",
        "not ok 1 adds the tax\ncurl: (6) Could not resolve host: example.com",
        "12 examples, 2 failures\nError: read ECONNRESET",
        "Traceback (most recent call last):\n  File \"ci.py\", line 3, in <module>\n    fail(\"x: connection refused\")\nValueError: bad total",
    ] {
        assert!(!is_excused(&failed("./ci.sh", output)), "{output}");
    }
}

#[test]
fn only_a_remote_servers_error_is_infrastructure() {
    let output = "curl: (22) The requested URL returned error: 500";
    assert_eq!(
        kinds(&failed("curl -f https://example.com/tool.tgz", output)),
        [Infrastructure]
    );
    assert_eq!(
        kinds(&failed("curl -f https://localhost:8443/health", output)),
        [Other]
    );
}

#[test]
fn later_trouble_never_hides_a_build_error() {
    for trouble in [
        NPM_RESET,
        "##[error]The runner has received a shutdown signal.",
        "##[error]The operation was canceled.",
    ] {
        assert_eq!(
            kinds(&scan(&step("./ci.sh", &format!("{TYPE_ERROR}\n{trouble}")))),
            [Build],
            "{trouble}"
        );
    }
}

#[test]
fn a_build_error_that_names_network_trouble_is_still_a_build_error() {
    let output = "cart.go:9:2: error string \"dial: connection refused\" is repeated (goconst)";
    assert_eq!(kinds(&failed("./ci.sh", output)), [Build]);
}

#[test]
fn a_build_errors_fingerprint_survives_a_move_but_not_a_new_file_code_or_repeat() {
    let moved = TYPE_ERROR.replace("(3,7)", "(90,1)");
    assert_eq!(fingerprints(TYPE_ERROR), fingerprints(&moved));
    assert_ne!(
        fingerprints(TYPE_ERROR),
        fingerprints(&TYPE_ERROR.replace("cart", "pay"))
    );
    assert_ne!(
        fingerprints("error: 1 vulnerability found!\nVulnerability #1: GO-2024-0001"),
        fingerprints("Vulnerability #1: GO-2024-0002")
    );
    let twice = fingerprints(&format!("{TYPE_ERROR}\n{TYPE_ERROR}\n{moved}"));
    assert!(twice.len() == 2 && twice[0] != twice[1]);
}

#[test]
fn build_errors_beyond_the_cap_cannot_be_matched_with_the_base() {
    let output: Vec<_> = (0..150)
        .map(|file| TYPE_ERROR.replace("cart", &format!("cart{file}")))
        .collect();
    let found = fingerprints(&output.join("\n"));
    assert_eq!((found.len(), &found[99]), (100, &None));
}

#[test]
fn an_audit_counts_vulnerabilities_and_not_allowed_warnings() {
    let output = "Crate:  tax\nID:     RUSTSEC-2020-0001\nURL:    x\nSolution: Upgrade\n\n\
                  Crate:  vat\nWarning: unmaintained\nID:     RUSTSEC-2020-0002\n\nerror: 1 vulnerability found!";
    let errors: Vec<_> = failed("cargo audit", output)
        .problems
        .into_iter()
        .map(|problem| problem.error)
        .collect();
    assert_eq!(errors, ["tax: RUSTSEC-2020-0001"]);
}

#[test]
fn limits_of_time_and_memory_are_not_infrastructure() {
    for output in [
        "curl: (6) Could not resolve host: example.com\n##[error]The action 'Wait' has timed out after 5 minutes.",
        "##[error]Process completed with exit code 137.",
        &format!(
            "error: could not compile `shop`\n\nCaused by:\n  process didn't exit successfully: `rustc` (signal: 9, SIGKILL: kill)\n{EXIT}"
        ),
    ] {
        assert_eq!(
            kinds(&scan(&step("./ci.sh", output))),
            [Exhausted],
            "{output}"
        );
    }
}

#[test]
fn an_unknown_tools_last_error_is_shown_with_its_symptom() {
    let output = "seeding\nTypeError: fetch failed\n    at seed (ci.js:3:1) {\n  [cause]: Error: connect ECONNREFUSED 127.0.0.1:80\n}\n\nNode.js v22.1.0";
    let findings = failed("node ci.js", output);
    assert_eq!(kinds(&findings), [Other]);
    assert_eq!(
        findings.problems[0].symptom.as_ref().unwrap().id,
        "connection-refused"
    );
    assert!(findings.excerpt.contains("fetch failed") && !findings.excerpt.contains("exit code"));
}

#[test]
fn wrappers_counts_and_progress_are_no_fingerprint() {
    for output in [
        "",
        "make: *** [Makefile:3: ci] Error 1",
        "   Compiling shop v0.1.0\nerror: could not compile `shop`",
        "3 tests failed",
    ] {
        assert_eq!(fingerprints(output), [None], "{output}");
    }
}

#[test]
fn an_earlier_error_is_part_of_the_fingerprint() {
    assert_ne!(
        fingerprints("Error: bad tax\nError: giving up"),
        fingerprints("Error: bad total\nError: giving up")
    );
}

#[test]
fn a_cancelled_step_has_no_symptom_and_no_fingerprint() {
    let findings = scan(&step(
        "./ci.sh",
        "Error: read ECONNRESET\n##[error]The operation was canceled.",
    ));
    let [problem] = &findings.problems[..] else {
        panic!("{findings:?}")
    };
    assert_eq!(
        (problem.kind, &problem.symptom, &problem.fingerprint),
        (Other, &None, &None)
    );
}

#[test]
fn a_log_that_passed_has_no_problems() {
    for log in [
        step("tsc || true", TYPE_ERROR) + "Cleaning up orphan processes\n",
        format!("{TYPE_ERROR}\nJob succeeded\n"),
        "Error: read ECONNRESET\nError: the cache is cold\n".to_owned(),
    ] {
        assert_eq!(kinds(&scan(&log)), [], "{log}");
    }
}

#[test]
fn a_log_from_elsewhere_needs_a_known_error_or_a_sign_of_failure() {
    assert_eq!(kinds(&scan(TYPE_ERROR)), [Build]);
    assert_eq!(
        kinds(&scan(
            "Error: the schema is out of date\nERROR: Job failed: exit code 1"
        )),
        [Other]
    );
}

#[test]
fn a_formatters_diff_names_its_files() {
    let diff = "diff --git a/go.mod b/go.mod\n--- a/go.mod\n+++ b/go.mod\n@@ -1 +1 @@\n-a\n+b";
    let findings = failed("go mod tidy\ngit diff --exit-code", diff);
    assert_eq!(
        (kinds(&findings), findings.problems[0].file.as_deref()),
        (vec![Build], Some("go.mod"))
    );
    assert_eq!(kinds(&failed("./compare.sh", diff)), [Other]);
}

#[test]
fn a_step_that_only_reads_other_jobs_results_is_a_gate() {
    for (script, output) in [
        (
            "echo '{\n  \"unit\": {\n    \"result\": \"failure\"\n  }\n}' | jq -e 'all(.result == \"success\")'",
            "false",
        ),
        (
            "if [[ \"failure\" != \"success\" || \"success\" != \"success\" ]]; then\n  exit 1\nfi",
            "",
        ),
        (
            "for result in success cancelled; do\n  test \"$result\" = success\ndone",
            "",
        ),
        (
            "echo \"One or more jobs failed\" >&2\nexit 1",
            "One or more jobs failed",
        ),
    ] {
        assert!(failed(script, output).mirrors_other_jobs, "{script}");
    }
}

#[test]
fn a_policy_check_or_a_step_that_works_is_no_gate() {
    for (script, output) in [
        ("exit 1", ""),
        (
            "echo \"This job failed: add a changelog entry\"\nexit 1",
            "This job failed: add a changelog entry",
        ),
        ("./check-queue.sh", "3 jobs failed"),
        (
            "if grep -q bad out.txt; then echo \"jobs failed\"; exit 1; fi",
            "jobs failed",
        ),
        ("[ \"failure\" = \"success\" ] || npm test", "Error: no"),
        ("state=$(./deploy.sh)\n[ \"$state\" != \"failure\" ]", ""),
    ] {
        assert!(!failed(script, output).mirrors_other_jobs, "{script}");
    }
}

#[test]
fn a_build_error_or_a_lost_runner_counts_beside_failing_tests() {
    assert_eq!(
        kinds(&failed(
            "./ci.sh",
            &format!("{TYPE_ERROR}\n{FAILED_GO_TEST}")
        )),
        [Build]
    );
    let lost = format!("{FAILED_GO_TEST}\n##[error]The runner has received a shutdown signal.");
    assert_eq!(kinds(&scan(&step("./ci.sh", &lost))), [Infrastructure]);
}

#[test]
fn compiler_output_that_a_test_printed_is_no_build_error() {
    let output = format!(
        "=== RUN   TestLint\ncart.go:3:1: undefined: tax\n--- PASS: TestLint (0.00s)\n{FAILED_GO_TEST}"
    );
    let findings = failed("go test -v ./...", &output);
    assert_eq!((findings.tests.len(), kinds(&findings)), (1, vec![]));
}

proptest! {
    #[test]
    fn a_failed_step_always_has_a_problem(
        lines in prop::collection::vec(prop_oneof![
            "\\PC{0,20}",
            prop::sample::select(vec![
                "", TYPE_ERROR, NPM_RESET, "Caused by:", "  at é (a.js:1:1)", " --> é.rs:1:1", "error: é", "  1:1  error  é",
                "#1 0.10 é", "@@ -1 +1 @@", "+++ é", "Killed", "##[warning]é", "Job succeeded",
            ]).prop_map(str::to_owned),
        ], 0..12),
    ) {
        let findings = failed("gofmt -l .", &lines.join("\n"));
        prop_assert!(!findings.problems.is_empty() || !findings.tests.is_empty());
    }
}

fn action(name: &str, output: &str) -> String {
    format!("##[group]Run {name}\nwith:\n  path: out\n##[endgroup]\n{output}\n")
}

fn after_a_failed_test(later: &str) -> Findings {
    scan(&(step("go test ./...", &format!("{FAILED_GO_TEST}\n{EXIT}")) + later))
}

#[test]
fn a_step_that_only_reports_an_earlier_failure_adds_no_problem() {
    for later in [
        action(
            "dorny/test-reporter@v2",
            "##[error]Failed test were found and 'fail-on-error' option is set to true",
        ),
        action(
            "mikepenz/action-junit-report@v5",
            "##[error]❌ Tests reported 1 failures",
        ),
        action(
            "actions/upload-artifact@v4",
            "##[error]No files were found with the provided path: out.",
        ),
        step("exit 1", EXIT),
        step(
            "if [ \"failure\" != \"success\" ]; then\n  echo 'Tests failed'\n  exit 1\nfi",
            &format!("Tests failed\n{EXIT}"),
        ),
    ] {
        assert_eq!(kinds(&after_a_failed_test(&later)), [], "{later}");
        assert_eq!(kinds(&scan(&later)), [Other], "{later}");
    }
}

#[test]
fn a_later_step_with_a_failure_of_its_own_still_counts() {
    for later in [
        action(
            "dorny/test-reporter@v2",
            "1 failed test\n##[error]HttpError: Resource not accessible by integration",
        ),
        action("acme/deploy@v1", "##[error]No files were found"),
        step(
            "echo 'Coverage is too low'\nexit 1",
            &format!("Coverage is too low\n{EXIT}"),
        ),
        step("[ 71 -ge 80 ] || exit 1", EXIT),
        step("./e2e.sh", &format!("Tests failed\n{EXIT}")),
    ] {
        assert_eq!(kinds(&after_a_failed_test(&later)), [Other], "{later}");
    }
}

#[test]
fn an_annotation_does_not_fail_a_script_but_the_runners_own_error_does() {
    let ending_with = |error: &str| {
        let later = step(
            "echo '::error::old API'\ntsc || true",
            &format!("##[error]{error}"),
        );
        kinds(&after_a_failed_test(&(later + "Post job cleanup.\n")))
    };
    assert_eq!(ending_with("old API"), []);
    assert_eq!(ending_with(TYPE_ERROR), []);
    assert_eq!(
        ending_with("Unable to process file command 'output' successfully."),
        [Other]
    );
}

#[test]
fn a_failure_in_one_job_of_a_file_does_not_swallow_the_next_job() {
    let log = step("npm ci", &format!("{NPM_RESET}\n{EXIT}"))
        + "Current runner version: '2.330.0'\n##[error]Unable to resolve action `acme/tax@v9`\n";
    assert_eq!(kinds(&scan(&log)), [Infrastructure, Other]);
}

#[test]
fn a_linter_without_a_pattern_is_read_by_its_places() {
    let output = "docs/cart.md:3:9: Avoid the passive voice";
    assert_eq!(failed("vale docs", output).problems[0].line, Some(3));
    assert_eq!(kinds(&failed("vale docs", output)), [Build]);
    assert_eq!(kinds(&failed("./publish.sh", output)), [Other]);
}

#[test]
fn generated_code_that_is_out_of_date_is_a_build_problem() {
    let output = "writing\n".repeat(9)
        + "diff --git a/api.ts b/api.ts\n--- a/api.ts\n+++ b/api.ts\n@@ -1 +1 @@\n-a\n+b";
    let findings = failed("make generate\ngit diff --exit-code", &output);
    assert!(kinds(&findings) == [Build] && findings.excerpt.starts_with("diff --git"));
}

#[test]
fn policy_and_permission_errors_are_other_and_shown() {
    for (script, error) in [
        (
            "npx commitlint --from HEAD~1",
            "✖   subject may not be empty [subject-empty]",
        ),
        (
            "docker push shop",
            "denied: requested access to the resource is denied",
        ),
        (
            "gh pr comment",
            "HTTP 403: Resource not accessible by integration (https://api.github.com/graphql)",
        ),
    ] {
        let findings = failed(script, error);
        assert!(
            kinds(&findings) == [Other]
                && !is_excused(&findings)
                && findings.excerpt.contains(error),
            "{error}"
        );
    }
}

#[test]
fn a_job_killed_with_a_full_disk_is_infrastructure() {
    let full = "error: couldn't create a temp dir: No space left on device (os error 28)";
    let killed = |errors: &str| {
        kinds(&scan(&step(
            "make",
            &format!("{errors}\nhalf a li\n{}", EXIT.replace(" 1.", " 137.")),
        )))
    };
    assert_eq!(killed(&format!("{full}\n{full}")), [Infrastructure]);
    assert_eq!(killed(&format!("{full}\nerror: no tax")), [Exhausted]);
}

#[test]
fn a_long_error_is_shown_with_the_cause_at_its_end() {
    let error = format!(
        "Error: {}the tax is missing",
        "could not total the cart: ".repeat(60)
    );
    let findings = failed("./ci.sh", &error);
    assert!(
        findings.excerpt.ends_with("tax is missing")
            && findings.problems[0].error.ends_with("tax is missing")
    );
}

/// The outputs are invented, after each runner's format.
#[test]
fn the_failure_of_a_runner_without_a_parser_is_shown_however_much_follows() {
    for (title, detail) in [
        ("  ✘ [fail]: adds", "  Difference (- actual, + expected):"),
        (
            "Chrome Headless 120.0.0.0 (Linux x86_64) cart adds FAILED",
            "\tExpected 3 to be 4.",
        ),
        (
            "adds => ./cart_test.ts:3:6",
            "error: AssertionError: Values are not equal.",
        ),
        (
            "  1) test adds (Shop.CartTest)",
            "     Assertion with == failed",
        ),
        (
            "error: expect(received).toBe(expected)",
            "(fail) cart > adds [0.12ms]",
        ),
        (
            "Cart.swift:9: error: CartTests.testAdds : XCTAssertEqual failed",
            "Test Case 'CartTests.testAdds' failed (0.1 seconds)",
        ),
        ("not ok 1 adds", "#   `[ \"$total\" -eq 4 ]' failed"),
    ] {
        let findings = failed(
            "./ci.sh",
            &format!("{title}\n{detail}\n{}1 test failed", "✓ pays\n".repeat(500)),
        );
        let shows = |text: &str| findings.excerpt.contains(text.trim());
        assert!(
            shows(title) && shows(detail) && shows("1 test failed"),
            "{title}: {}",
            findings.excerpt
        );
        assert!(
            !kinds(&findings).contains(&Build) && !is_excused(&findings),
            "{title}"
        );
    }
}
