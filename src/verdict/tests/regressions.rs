//! Ways in which a real failure could be cleared, several too rare for the random stories to find.

use super::faults::{CHANGED, Fault, TESTS, Try};
use super::losses::Loss;
use crate::report::{Cause, Classification, Report, Status};
use crate::snapshot::builder::{Attempts, Builder};
use crate::snapshot::{Job, JobCoverage, Log, Outcome, PullNumber, RunKey};
use crate::verdict::{failing_jobs, judge};

const UNIT: &str = "unit (linux)";

fn shop() -> Builder {
    Builder::new(100, &[CHANGED])
}

fn fails(fault: Fault) -> Try {
    Try::Fails(vec![fault])
}

/// A run of one job, with an attempt for each try.
fn unit<const N: usize>(tries: [Try; N]) -> Attempts {
    tries.iter().map(|ending| vec![ending.job(UNIT)]).collect()
}

fn class_of(report: &Report, name: &str) -> Classification {
    report
        .classifications
        .iter()
        .find(|check| check.check_name == name)
        .unwrap()
        .classification
}

fn class_of_unit(builder: Builder) -> Classification {
    class_of(&judge(&builder.finish()), UNIT)
}

#[test]
fn an_earlier_pass_does_not_clear_a_log_that_may_hold_a_build_error() {
    for (second, class) in [
        (fails(Fault::Compiler), Classification::Deterministic),
        (Try::Expired, Classification::Unknown),
        (fails(Fault::Assertion), Classification::Flaky),
        (Try::LosesItsRunner, Classification::Flaky),
    ] {
        let mut shop = shop();
        shop.head(unit([Try::Passes, second]));
        assert_eq!(class_of_unit(shop), class);
    }
}

#[test]
fn an_error_printed_twice_still_matches_a_broken_base() {
    let mut shop = shop();
    shop.base_commit(unit([fails(Fault::Reset), fails(Fault::Reset)]));
    shop.head(unit([Try::Fails(vec![Fault::Reset, Fault::Reset])]));
    assert_eq!(
        judge(&shop.finish()).classifications[0].cause,
        Cause::BaseBranch
    );
}

#[test]
fn a_missing_log_of_this_job_on_the_base_stops_a_symptom_from_clearing() {
    let mut shop = shop();
    shop.base_commit(vec![vec![Job {
        log: Log::Missing,
        ..Job::invented(UNIT, Outcome::Failed)
    }]]);
    shop.head(unit([fails(Fault::Timeout)]));
    assert_eq!(class_of_unit(shop), Classification::Genuine);
}

#[test]
fn a_job_cancelled_by_a_flake_keeps_its_own_real_failure() {
    let mut shop = shop();
    let cancelled = Job {
        log: fails(Fault::Assertion).job(UNIT).log,
        ..Try::CancelledByFailFast(Vec::new()).job(UNIT)
    };
    shop.head(vec![vec![
        cancelled,
        fails(Fault::Download).job("unit (macos)"),
    ]]);
    assert_eq!(class_of_unit(shop), Classification::Genuine);
}

#[test]
fn a_failure_stands_when_a_later_run_skips_its_whole_matrix() {
    let mut shop = shop();
    shop.head(unit([fails(Fault::Assertion)]));
    // A matrix that is skipped is never expanded, so its legs' names do not appear.
    shop.head(vec![vec![
        Try::Skipped.job("unit"),
        Try::Passes.job("labels"),
    ]]);
    assert_eq!(class_of_unit(shop), Classification::Genuine);
}

#[test]
fn a_failure_stands_while_it_is_unknown_whether_a_later_run_tried_it() {
    let mut shop = shop();
    shop.head(unit([fails(Fault::Assertion)]));
    shop.head(vec![vec![Try::Passes.job("labels")]]);
    let mut snapshot = shop.finish();
    snapshot.subject.runs[1].listed = JobCoverage {
        failures: true,
        ..JobCoverage::default()
    };
    assert_eq!(judge(&snapshot).status, Status::Blocking);
    // The collector lists the later run's tries before it spends a request on the log.
    assert!(failing_jobs(&snapshot).is_empty());
}

#[test]
fn infrastructure_trouble_in_three_runs_of_one_commit_is_doubted() {
    let mut shop = shop();
    for _ in 0..3 {
        shop.head(unit([fails(Fault::Download)]));
    }
    assert_eq!(class_of_unit(shop), Classification::Unknown);
}

/// The base is mended, and then the pull request brings the same failure back.
fn class_after_a_fix(mut shop: Builder) -> Classification {
    shop.base_commit(unit([Try::Passes]));
    shop.head(unit([fails(Fault::Assertion)]));
    class_of_unit(shop)
}

#[test]
fn a_cancelled_run_does_not_split_a_breakage_into_two_flakes() {
    for (between, class) in [
        (Try::Cancelled, Classification::Genuine),
        (Try::Passes, Classification::Flaky),
    ] {
        let mut shop = shop();
        for ending in [fails(Fault::Assertion), between, fails(Fault::Assertion)] {
            shop.base_commit(unit([ending]));
        }
        assert_eq!(class_after_a_fix(shop), class);
    }
}

#[test]
fn a_breakage_is_inherited_through_a_commit_whose_run_was_cancelled() {
    let mut shop = shop();
    shop.base_commit(unit([fails(Fault::Assertion)]));
    shop.base_commit(unit([Try::Cancelled]));
    shop.other_pull(1, "designer", &[], unit([fails(Fault::Assertion)]));
    shop.other_pull(2, "maintainer", &[], unit([fails(Fault::Assertion)]));
    assert_eq!(class_after_a_fix(shop), Classification::Genuine);
}

/// Both snapshots hold two sightings of the head's failure, one of them no evidence, and the second hides why.
fn assert_genuine_with_and_without(mut shop: Builder, loss: Loss) {
    shop.base_commit(unit([Try::Passes]));
    shop.other_pull(2, "maintainer", &[], unit([fails(Fault::Assertion)]));
    shop.base_commit(unit([Try::Passes]));
    shop.head(unit([fails(Fault::Assertion)]));
    let whole = shop.finish();
    for snapshot in [loss.applied_to(&whole), whole] {
        assert_eq!(class_of(&judge(&snapshot), UNIT), Classification::Genuine);
    }
}

#[test]
fn a_rerun_of_the_base_whose_tries_are_unlisted_is_no_sighting() {
    let mut shop = shop();
    shop.base_commit(unit([Try::Passes, fails(Fault::Assertion)]));
    // Far enough from the tested base that its jobs need not be listed.
    for _ in 0..10 {
        shop.base_commit(unit([Try::Passes]));
    }
    let run = RunKey("run-7001".to_owned());
    assert_genuine_with_and_without(shop, Loss::Names { run });
}

#[test]
fn a_pull_request_whose_files_are_unknown_is_no_sighting() {
    let mut shop = shop();
    shop.other_pull(1, "designer", &[TESTS], unit([fails(Fault::Assertion)]));
    assert_genuine_with_and_without(
        shop,
        Loss::OtherPullsFiles {
            number: PullNumber(1),
        },
    );
}

#[test]
fn a_green_try_proves_only_as_much_as_its_log_shows() {
    for (first, class) in [
        (Try::Passes, Classification::Flaky),
        (Try::PassesWithoutALog, Classification::SuspectedFlaky),
        (Try::PassesWithoutTests, Classification::Genuine),
    ] {
        let mut shop = shop();
        shop.head(unit([first, fails(Fault::Assertion)]));
        assert_eq!(class_of_unit(shop), class);
    }
    let mut shop = shop();
    shop.head(unit([Try::PassesWithoutALog, fails(Fault::TouchedTimeout)]));
    assert_eq!(class_of_unit(shop), Classification::Genuine);
}

#[test]
fn a_red_job_stays_unproven_however_many_pushes_skip_it() {
    for (between, status) in [
        (Try::Skipped, Status::Unverified),
        (Try::Passes, Status::Passing),
    ] {
        let run = |ending: Try| vec![vec![ending.job(UNIT), Try::Passes.job("lint")]];
        let mut shop = shop();
        shop.earlier_push(run(fails(Fault::Assertion)));
        shop.earlier_push(run(between));
        shop.head(run(Try::Skipped));
        assert_eq!(judge(&shop.finish()).status, status);
    }
}

#[test]
fn a_failed_job_that_the_head_lacks_has_not_passed_unless_a_workflow_changed() {
    for (changed, status) in [
        (CHANGED, Status::Unverified),
        (".github/workflows/ci.yml", Status::Passing),
    ] {
        let mut shop = Builder::new(100, &[changed]);
        shop.earlier_push(unit([fails(Fault::Assertion)]));
        shop.head(vec![vec![Try::Passes.job("lint")]]);
        assert_eq!(judge(&shop.finish()).status, status);
    }
}

#[test]
fn a_lost_runner_does_not_use_up_the_rerun_of_a_held_download() {
    for (first, blocks) in [(Try::LosesItsRunner, false), (fails(Fault::Download), true)] {
        let mut shop = shop();
        shop.head(unit([first, fails(Fault::Download)]));
        // The patches were not searched for the host, so the download is held.
        let check = judge(&shop.finish()).classifications.remove(0);
        assert_eq!((check.blocks_merge, check.is_held()), (blocks, !blocks));
    }
}
