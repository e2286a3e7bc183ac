//! Which steps failed, and which only repeat the failure of another step or job.

use proptest::prelude::*;

use super::*;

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
