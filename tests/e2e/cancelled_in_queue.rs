//! The merge queue ejects on `cancelled` too. Only the jobs tell that from a queue that was reordered.

use crate::stories::*;
use crate::support::world::Job;
use crate::support::{Report, cancelled, cancelled_after, classify, fail, log, pass};

const TIME_LIMIT: &str = "The job has exceeded the maximum execution time of 30m0s";
const BY_THE_WORKFLOW: &str = "The run was canceled by @github-actions.";
const BY_THE_QUEUE: &str = "The run was canceled by @github-merge-queue.";

/// The head is green, and its run in the queue was cancelled with `jobs`.
fn cancelled_turn(jobs: impl IntoIterator<Item = Job>) -> Report {
    let mut world = known_flake();
    world.pull(7).push(60).ci([pass("unit"), pass("browser")]);
    world.pull(7).enqueue(20).ci(jobs).concluded("cancelled");
    classify(world, 7)
}

fn says_ejected(report: &Report) -> bool {
    report["notes"].to_string().contains("merge queue ejected")
}

fn stopped_browser() -> Job {
    cancelled_after(
        "browser",
        &log::step("npm test", "starting\n"),
        BY_THE_WORKFLOW,
    )
}

#[test]
fn a_queue_run_that_ran_out_of_time_is_judged() {
    let report = cancelled_turn([pass("unit"), cancelled("browser", TIME_LIMIT)]);

    assert_eq!(report["status"], "blocking", "{report:?}");
    assert_eq!(report.each("classifications", "check_name"), ["browser"]);
    assert!(says_ejected(&report), "{report:?}");
}

#[test]
fn a_queue_run_that_cancelled_itself_after_a_real_failure_blocks() {
    let real = fail("unit", log::pytest("test_vat", "KeyError: 'rate'"));

    let report = cancelled_turn([real, stopped_browser()]);

    assert_eq!(report["status"], "blocking");
    assert_eq!(report.verdict("unit"), REAL);
    assert_eq!(report.verdict("browser"), "genuine another_job none");
    assert!(says_ejected(&report), "{report:?}");
}

#[test]
fn a_queue_run_that_cancelled_itself_after_a_flake_is_queued_again() {
    let report = cancelled_turn([wrong_total(), stopped_browser()]);

    assert_eq!(report["status"], "not_blocking", "{report:?}");
    assert_eq!(report.verdict("unit"), FLAKY);
    assert_eq!(report.check("browser")["cause"], "another_job");
    assert_eq!(
        report["next_step"]["commands"][0],
        "gh pr merge 7 --repo acme/shop"
    );
}

#[test]
fn a_flake_does_not_excuse_what_a_job_failed_before_it_was_cancelled() {
    let broken = cancelled_after("browser", &log::tsc("src/cart.ts"), BY_THE_WORKFLOW);

    let report = cancelled_turn([wrong_total(), broken]);

    assert_eq!(report["status"], "blocking", "{report:?}");
    assert_eq!(report.check("browser")["blocks_merge"], true);
}

#[test]
fn a_queue_that_was_only_reordered_says_nothing_of_the_pull_request() {
    let report = cancelled_turn([pass("unit"), cancelled("browser", BY_THE_QUEUE)]);

    assert_eq!(report["status"], "passing", "{report:?}");
    assert!(!says_ejected(&report), "{report:?}");
}
