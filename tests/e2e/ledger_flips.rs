//! What the ledger counts as a flip, and the status that follows.

use crate::ledger_stories::*;
use crate::stories::*;
use crate::support::world::{DAY, Job};
use crate::support::{World, fail, log, pass};

const ONE_FLIP: [&str; 1] = ["test_total active 1/1"];
const NO_FLIP: [&str; 1] = ["test_total watching 0/1"];
const NONE: [&str; 0] = [];

/// After a green base, a commit of the default branch for each job.
fn commits(jobs: impl IntoIterator<Item = Job>) -> World {
    let mut world = green_base();
    for (job, minutes_ago) in jobs.into_iter().zip((1..100).rev()) {
        world.commit(10 * minutes_ago).ci([job]);
    }
    world
}

fn rerun(first: Job, second: Job) -> World {
    let mut world = green_base();
    world.pull(1).push(600).ci([first]).rerun([second]);
    world
}

fn reported(test: &str, error: Option<&str>) -> String {
    log::junit(&[(test, error)])
}

fn only_case(inside: &str) -> Job {
    let case =
        format!(r#"<testcase classname="tests.test_cart" name="test_total">{inside}</testcase>"#);
    pass("unit").artifact(
        "junit",
        format!(r#"<testsuite name="pytest">{case}</testsuite>"#),
    )
}

#[test]
fn a_pass_on_a_rerun_is_a_flip_with_its_link_and_its_cost() {
    let report = report_on(known_flake());

    assert_eq!(standings(&report), ONE_FLIP);
    let test = &report["tests"][0];
    assert_eq!(
        [
            &test["observations"],
            &test["minutes_lost"],
            &report["runs_reviewed"]
        ],
        [2, 1, 2]
    );
    assert!(
        test["is_new"] == true && test["score"].as_f64() > Some(0.0),
        "{report:?}"
    );
    assert!(
        test["urls"][0]
            .as_str()
            .is_some_and(|url| url.contains("/job/")),
        "{report:?}"
    );
}

#[test]
fn a_runners_own_retry_in_a_green_job_is_a_flip_that_costs_nothing() {
    let report = report_on(commits([only_case(
        r#"<flakyFailure message="TimeoutError: too slow"/>"#,
    )]));

    assert_eq!(standings(&report), ONE_FLIP);
    assert_eq!(report["tests"][0]["minutes_lost"], 0);
}

#[test]
fn a_lone_failure_between_passing_commits_is_a_flip() {
    assert_eq!(
        standings(&report_on(commits([wrong_total(), pass("unit")]))),
        ONE_FLIP
    );
}

#[test]
fn a_lone_failure_is_no_flip_when_either_commit_changes_its_files() {
    for (breaking, mending) in [
        (log::TEST_FILE, "README.md"),
        ("README.md", log::TRACED_FILE),
    ] {
        let mut world = green_base();
        world.commit(600).changing(breaking).ci([wrong_total()]);
        world.commit(500).changing(mending).ci([pass("unit")]);

        assert_eq!(
            standings(&report_on(world)),
            NONE,
            "{breaking}, then {mending}"
        );
    }
}

#[test]
fn a_pass_on_the_next_push_of_a_pull_request_is_no_flip() {
    let mut world = pull_with([wrong_total()]);
    world.pull(7).push(30).ci([pass("unit")]);

    let report = report_on(world);

    assert_eq!(standings(&report), NO_FLIP);
    assert_eq!(report["tests"][0]["score"], 0.0);
}

#[test]
fn another_variants_pass_is_no_flip() {
    let old = fail("unit (3.9)", log::pytest("test_total", log::WRONG_TOTAL));

    assert_eq!(
        standings(&report_on(pull_with([old, pass("unit (3.12)")]))),
        NO_FLIP
    );
}

#[test]
fn two_workflows_of_one_name_are_not_compared() {
    let mut world = green_base();
    world.commit(600).workflow("Other", [wrong_total()]);
    world.commit(500).ci([pass("unit")]);
    world
        .suites
        .iter_mut()
        .filter_map(|suite| suite.run.as_mut())
        .for_each(|run| run.workflow = "CI".to_owned());

    assert_eq!(standings(&report_on(world)), NO_FLIP);
}

#[test]
fn a_job_that_a_rerun_only_copied_is_observed_once() {
    let mut world = green_base();
    world
        .pull(1)
        .push(600)
        .ci([wrong_total(), fail("types", log::tsc("cart.ts"))])
        .rerun([pass("types")]);

    let report = report_on(world);

    assert_eq!(standings(&report), NO_FLIP);
    assert_eq!(report["tests"][0]["observations"], 1);
}

#[test]
fn artifacts_of_one_name_belong_each_to_its_attempt() {
    let silent = fail(
        "unit",
        log::failed_step("./run-suite", "the suite did not pass"),
    );
    let red = silent.artifact("junit", reported("test_total", Some(log::WRONG_TOTAL)));
    let green = pass("unit").artifact("junit", reported("test_total", None));

    assert_eq!(standings(&report_on(rerun(red, green))), ONE_FLIP);
}

#[test]
fn a_test_is_the_same_from_a_log_and_from_a_report() {
    let mut world = known_flake();
    let red = wrong_total().artifact("junit", reported("test_total", Some(log::WRONG_TOTAL)));
    world.pull(2).push(300).ci([red]).rerun([pass("unit")]);

    assert_eq!(standings(&report_on(world)), ["test_total active 2/2"]);
}

#[test]
fn a_rerun_that_may_not_have_run_the_test_is_no_pass() {
    let seconds = [
        ("skipped", only_case("<skipped/>")),
        ("no tests", fail("unit", log::failed_download())),
        ("no log", wrong_total().log_expired()),
    ];
    for (why, second) in seconds {
        assert_eq!(
            standings(&report_on(rerun(wrong_total(), second))),
            NO_FLIP,
            "{why}"
        );
    }
}

#[test]
fn a_rerun_that_stopped_at_another_runners_failure_is_no_pass() {
    let outputs = [
        "--- FAIL: TestShelf (0.00s)\n    shelf_test.go:9: the shelf is empty\nFAIL\nFAIL\texample.com/shop\t0.01s\nFAIL",
        "# example.com/shop [example.com/shop.test]\n./shelf_test.go:9:2: undefined: stock\nFAIL\texample.com/shop [build failed]\nFAIL",
    ];
    for output in outputs {
        let all = standings(&report_on(rerun(
            wrong_total(),
            fail("unit", log::failed_step("go test ./...", output)),
        )));

        assert!(
            all.contains(&NO_FLIP[0].to_owned()) && !all.concat().contains("active"),
            "{all:?}"
        );
    }
}

/// A red job in which `test_total` did not fail. With one name it runs as many tests as
/// `wrong_total`.
fn others_failing(names: &[&str]) -> Job {
    let failures: Vec<_> = names.iter().map(|name| (*name, log::WRONG_TOTAL)).collect();
    fail("unit", log::pytest_failures(&failures))
}

#[test]
fn a_red_job_is_a_pass_of_its_other_tests_only_with_an_equal_total() {
    for (others, expected) in [
        (&["test_a"][..], ONE_FLIP[0]),
        (&["test_a", "test_b"], NO_FLIP[0]),
    ] {
        let after_the_failure = rerun(wrong_total(), others_failing(others));
        let mut before_it = World::new();
        before_it.commit(600).ci([others_failing(others)]);
        before_it.commit(500).ci([wrong_total()]);
        before_it.commit(400).ci([pass("unit")]);

        for world in [after_the_failure, before_it] {
            let all = standings(&report_on(world));
            assert!(all.contains(&expected.to_owned()), "{others:?}: {all:?}");
        }
    }
}

#[test]
fn a_check_without_tests_flips_as_a_job_and_names_no_test() {
    let title = fail(
        "title",
        log::failed_step("./check-title", "the title needs a prefix"),
    );
    let (_server, product) = synced(rerun(title, pass("title")));

    assert_eq!(standings(&report(&product)), NONE);
    assert_eq!(report(&product).each("jobs", "name"), ["title"]);
}

#[test]
fn most_of_a_job_flipping_at_once_is_one_incident() {
    let names: Vec<String> = (b'a'..=b'l')
        .map(|letter| format!("test_shelf_{}", char::from(letter)))
        .collect();
    let failures: Vec<(&str, &str)> = names
        .iter()
        .map(|name| (name.as_str(), log::CONNECTION_RESET))
        .collect();

    let report = report_on(rerun(
        fail("unit", log::pytest_failures(&failures)),
        pass("unit"),
    ));

    assert_eq!(standings(&report), NONE);
    assert_eq!(report.each("incidents", "job"), ["unit"]);
    assert_eq!(report["incidents"][0]["tests"], 12);
}

#[test]
fn a_test_that_keeps_failing_on_the_default_branch_is_broken_and_no_flake() {
    let report = report_on(commits([wrong_total(), wrong_total(), wrong_total()]));

    assert_eq!(standings(&report), NONE);
    assert_eq!(report.each("broken", "name"), ["test_total"]);
}

#[test]
fn a_muted_failure_in_a_green_job_is_no_pass_wherever_the_list_is_kept() {
    let product = crate::mute::flaky().env("GITHUB_ACTIONS", "true");
    let said = crate::mute::mute(&product, crate::mute::FAILS).stderr;
    let (_, message) = said
        .split_once("title=Muted by ci-flake-classifier::")
        .unwrap();
    let message = message
        .lines()
        .next()
        .unwrap()
        .replace("%0A", "\n")
        .replace("%25", "%");
    let muted = || pass("unit").titled_note("Muted by ci-flake-classifier", &message);

    let report = report_on(commits([muted(), muted(), muted()]));

    assert_eq!(report.each("broken", "name"), ["test_order"]);
}

#[test]
fn a_run_of_failures_and_then_passes_is_a_fixed_bug() {
    let report = report_on(commits([wrong_total(), wrong_total(), pass("unit")]));

    assert_eq!(standings(&report), NONE);
    assert_eq!(report.each("broken", "name"), NONE);
}

#[test]
fn a_flake_is_fixed_by_a_month_of_passes_and_not_by_a_month_of_silence() {
    for (last_pass, expected) in [
        (DAY, "test_total fixed 1/1"),
        (39 * DAY, "test_total active 1/1"),
    ] {
        let mut world = World::new();
        world
            .commit(40 * DAY)
            .ci([wrong_total()])
            .rerun([pass("unit")]);
        world.commit(last_pass).ci([pass("unit")]);

        assert_eq!(standings(&report_on(world)), [expected]);
    }
}

#[test]
fn a_quarantined_test_may_be_released_after_twenty_passes_unless_it_is_skipped() {
    for (passes, reason, is_candidate) in [
        (19, "slow", false),
        (20, "slow", true),
        (20, "slow (skipped)", false),
    ] {
        let mut world = commits(std::iter::repeat_n(pass("unit"), passes));
        world
            .pull(1)
            .push(DAY)
            .ci([wrong_total()])
            .rerun([pass("unit")]);
        world.file(FLAKY_LIST, &format!("# known\ntest_total\t{reason}\n"));

        let report = report_on(world);

        assert_eq!(standings(&report), ["test_total quarantined 1/1"]);
        assert_eq!(
            report["tests"][0]["release_candidate"], is_candidate,
            "{passes} passes, {reason}"
        );
    }
}
