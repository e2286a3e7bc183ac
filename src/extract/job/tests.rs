use super::{ListedStep, StepResult};
use crate::extract::tests::{scan, step};
use crate::extract::{Findings, Patterns, ProblemKind, Scanner};
use StepResult::{Failed, Passed};

const OPENING: &str = "Current runner version: '2.330.0'\nPrepare workflow directory\n";
const CLOSING: &str = "Post job cleanup.\nCleaning up orphan processes\n";
const EXIT: &str = "##[error]Process completed with exit code 1.";

fn action(name: &str, input: &str, output: &str) -> String {
    format!("##[group]Run {name}\nwith:\n  {input}\n##[endgroup]\n{output}\n")
}

fn checkout() -> String {
    action("actions/checkout@v4", "submodules: false", "Syncing")
}

fn type_error() -> String {
    let error = "src/cart.ts(1,7): error TS2322: Type 'string' is not assignable to type 'number'.";
    step("npx tsc", &format!("{error}\n{EXIT}"))
}

fn failing_test() -> String {
    let output =
        "--- FAIL: TestTotal (0.00s)\n    cart_test.go:9: got 1\nFAIL\nFAIL\tshop/cart\t0.01s";
    step("go test ./...", &format!("{output}\n{EXIT}"))
}

fn of_a_job(log: &str, listed: &[ListedStep]) -> Findings {
    let mut scanner = Scanner::new(&Patterns::default());
    scanner.feed(log.as_bytes());
    scanner.finish_job().findings(listed)
}

/// A whole job with these steps after its checkout.
fn job(steps: &[String], listed: &[(&str, StepResult)]) -> Findings {
    let before = [("Set up job", Passed), ("Check out", Passed)];
    let after = [("Post Check out", Passed), ("Complete job", Passed)];
    let listed = before.iter().chain(listed).chain(&after);
    let listed: Vec<_> = listed.map(|its| ListedStep::new(its.0, its.1)).collect();
    let log = format!("{OPENING}{}{}{CLOSING}", checkout(), steps.concat());
    of_a_job(&log, &listed)
}

fn has_a_build_error(findings: &Findings) -> bool {
    let mut problems = findings.problems.iter();
    problems.any(|its| its.kind == ProblemKind::Build)
}

#[test]
fn a_log_that_the_runner_opened_is_whole_only_once_it_is_closed() {
    let cut = format!("{OPENING}{}", failing_test());
    assert!(!of_a_job(&cut, &[]).reaches_its_end);
    assert!(!scan(&cut).reaches_its_end);
    let whole = format!("{cut}{CLOSING}");
    assert!(of_a_job(&whole, &[]).reaches_its_end);
    assert!(!scan(&format!("{cut}{whole}")).reaches_its_end);
    assert!(scan(&format!("{whole}{whole}")).reaches_its_end);
}

#[test]
fn a_log_of_steps_alone_is_whole_if_it_ends_in_their_failure() {
    assert!(of_a_job(&failing_test(), &[]).reaches_its_end);
    for more in ["Seeding", "##[error]src/cart.ts:3:1: unused import"] {
        let log = failing_test() + &step("./second-suite", more);
        assert!(!of_a_job(&log, &[]).reaches_its_end);
    }
}

#[test]
fn the_runner_closes_no_job_that_it_could_not_set_up_or_was_stopped_in() {
    let unresolved = format!("{OPENING}##[error]Unable to resolve action acme/deploy\n");
    let stopped = step(
        "make",
        "##[error]The runner has received a shutdown signal.",
    );
    assert!(of_a_job(&unresolved, &[]).reaches_its_end);
    assert!(of_a_job(&format!("{OPENING}{stopped}"), &[]).reaches_its_end);
    assert!(!of_a_job(OPENING, &[]).reaches_its_end);
}

#[test]
fn only_a_saved_file_can_be_whole_without_any_sign_of_the_runner() {
    let output = "--- FAIL: TestTotal (0.00s)\nFAIL\n";
    assert!(scan(output).reaches_its_end);
    assert!(!of_a_job(output, &[]).reaches_its_end);
}

#[test]
fn a_step_that_is_listed_as_passed_decides_nothing() {
    let steps = [type_error(), failing_test()];
    let tolerated = job(&steps, &[("Types", Passed), ("Tests", Failed)]);
    assert!(tolerated.problems.is_empty() && tolerated.unaccounted.is_none());
    assert!(tolerated.excerpt.contains("TestTotal") && !tolerated.excerpt.contains("TS2322"));

    let both = job(&steps, &[("Types", Failed), ("Tests", Failed)]);
    assert!(has_a_build_error(&both) && both.tests.len() == 1);
    let reversed = job(&steps, &[("Types", Failed), ("Tests", Passed)]);
    assert!(has_a_build_error(&reversed) && reversed.tests.is_empty());
    assert_eq!(reversed.tolerated_tests, ["TestTotal"]);
}

#[test]
fn a_tolerated_step_counts_where_a_later_one_may_fail_for_it() {
    let reset = "Error: read ECONNRESET";
    for later in [
        step("exit 1", EXIT),
        step("./verdict.sh", &format!("The type check is red\n{EXIT}")),
        step("cat errors.txt\nexit 1", &format!("{reset}\n{EXIT}")),
        action(
            "dorny/test-reporter@v2",
            "name: Types",
            &format!("##[error]{reset}"),
        ),
    ] {
        let listed = [("Types", Passed), ("Verdict", Failed)];
        assert!(has_a_build_error(&job(&[type_error(), later], &listed)));
    }
    let its_own = step("./smoke.sh", &format!("{reset}\n{EXIT}"));
    let listed = [("Types", Passed), ("Smoke", Failed)];
    assert!(!has_a_build_error(&job(&[type_error(), its_own], &listed)));
}

#[test]
fn a_composite_action_owns_the_steps_inside_it() {
    let composite = action("./.github/actions/check", "level: strict", "");
    let steps = [composite, step("echo", ""), type_error(), failing_test()];
    assert!(has_a_build_error(&job(&steps, &[("Check", Failed)])));
    let listed = [("Check", Passed), ("Tests", Failed)];
    assert!(!has_a_build_error(&job(&steps, &listed)));
}

#[test]
fn every_failed_step_counts_where_the_match_is_unsure() {
    let composite = |name| action(name, "level: strict", "");
    // The type check is in the first action, unless the second is and the third starts later.
    let steps = [
        composite("./first"),
        composite("./second"),
        type_error(),
        composite("./third"),
        failing_test(),
    ];
    let unnamed = [("Lint", Passed), ("Tests", Failed)];
    assert!(has_a_build_error(&job(&steps, &unnamed)));
    let named = [("Lint", Passed), ("Run ./third", Failed)];
    assert!(!has_a_build_error(&job(&steps, &named)));

    let steps = [type_error(), failing_test()];
    assert!(has_a_build_error(&job(&steps, &[("Tests", Failed)])));
    let all_passed = [("Types", Passed), ("Tests", Passed)];
    assert!(has_a_build_error(&job(&steps, &all_passed)));
}

#[test]
fn a_listed_failure_that_the_log_does_not_show_is_unaccounted() {
    let steps = [failing_test(), action("acme/audit@v1", "level: high", "")];
    let unaccounted = |listed: &[_]| job(&steps, listed).unaccounted;
    let silent = unaccounted(&[("Tests", Passed), ("Audit", Failed)]);
    assert!(silent.unwrap().contains("\"Audit\""));
    assert!(unaccounted(&[("Tests", Failed), ("Audit", Passed), ("Pack", Failed)]).is_some());
    assert_eq!(unaccounted(&[("Tests", Failed), ("Audit", Passed)]), None);
}

#[test]
fn a_job_fails_in_set_up_only_before_the_repositorys_code_runs() {
    let failing = |name, input| action(name, input, "##[error]Something went wrong");
    let in_set_up = |steps: &[String]| job(steps, &[]).failed_in_set_up;
    let cache = || failing("actions/cache/restore@v4", "path: target");
    assert!(in_set_up(&[cache()]));
    assert!(in_set_up(&[failing(
        "ruby/setup-ruby@v1",
        "bundler-cache: false"
    )]));
    assert!(scan(&format!("{OPENING}##[error]Docker pull failed\n")).failed_in_set_up);

    assert!(!in_set_up(&[]));
    assert!(!in_set_up(&[failing(
        "ruby/setup-ruby@v1",
        "bundler-cache: true"
    )]));
    assert!(!in_set_up(&[failing(
        "actions/setup-go@v5",
        "go-version-file: go.mod"
    )]));
    assert!(!in_set_up(&[step("npm ci", EXIT)]));
    assert!(!in_set_up(&[step("./prepare.sh", ""), cache()]));
    assert!(!in_set_up(&[cache(), type_error()]));
    assert!(!scan("##[error]Something went wrong\n").failed_in_set_up);
}

#[test]
fn a_failure_among_too_many_steps_is_not_lost() {
    let passing = step(
        "go test ./...",
        "=== RUN   TestTax\n--- PASS: TestTax (0.00s)\nPASS\nok  \tshop/tax\t0.01s",
    );
    let log = |last: &str| format!("{}{}{last}{CLOSING}", failing_test(), passing.repeat(210));
    assert!(scan(&log(&step("./pack.sh", EXIT))).unaccounted.is_some());
    assert_eq!(scan(&log("")).unaccounted, None);
}
