//! What must hold of every report. The seed is fixed; `PROPTEST_CASES=20000 cargo test invariants` looks further.

use std::cell::RefCell;
use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed, TestCaseResult, TestRunner};

use super::faults::Fault;
use super::losses::Loss;
use super::story::stories;
use crate::report::{Cause, Classification, Confidence, Report, SignalKind, Status, Strength};
use crate::snapshot::{Log, Outcome, Run, Snapshot};
use crate::verdict::judge;

fn check<S: Strategy>(cases: u32, values: S, property: impl Fn(S::Value) -> TestCaseResult) {
    let cases = if std::env::var_os("PROPTEST_CASES").is_some() {
        Config::default().cases
    } else {
        cases
    };
    let config = Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 5_000,
        ..Config::default()
    };
    assert_eq!(
        TestRunner::new(config)
            .run(&values, property)
            .map_err(|error| format!("{error:?}")),
        Ok(())
    );
}

/// The seed gives each property the same stories, so what this many reach, every property sees.
const STORIES: u32 = 400;

fn for_each_snapshot(property: impl Fn(Snapshot) -> TestCaseResult) {
    check(STORIES, stories(), |story| property(story.snapshot()));
}

fn blockers(report: &Report) -> BTreeSet<&str> {
    report
        .classifications
        .iter()
        .filter(|check| check.blocks_merge)
        .map(|check| check.check_name.as_str())
        .collect()
}

fn not_green(report: &Report) -> BTreeSet<&str> {
    let checks = report.classifications.iter();
    let open = checks.filter(|check| check.blocks_merge || check.is_held());
    open.map(|check| check.check_name.as_str()).collect()
}

fn is_green(report: &Report) -> bool {
    matches!(report.status, Status::Passing | Status::NotBlocking)
}

/// What blocked still blocks, what was held is not cleared, and the whole has not turned green.
fn still_blocks(before: &Report, after: &Snapshot, change: impl std::fmt::Debug) -> TestCaseResult {
    let after = judge(after);
    let (open_before, open_after) = (not_green(before), not_green(&after));
    prop_assert!(
        open_before.is_subset(&open_after),
        "{change:?} left {open_after:?} of {open_before:?}"
    );
    prop_assert!(
        is_green(before) || !is_green(&after),
        "{change:?} turned it green"
    );
    let (before, after) = (blockers(before), blockers(&after));
    prop_assert!(
        before.is_subset(&after),
        "{change:?} left {after:?} of {before:?}"
    );
    Ok(())
}

#[test]
fn the_stories_reach_every_class_cause_status_and_rule_that_clears() {
    let seen = RefCell::new(BTreeSet::new());
    for_each_snapshot(|snapshot| {
        let (report, mut seen) = (judge(&snapshot), seen.borrow_mut());
        seen.insert(format!("Status::{:?}", report.status));
        for check in &report.classifications {
            seen.extend([
                format!("Class::{:?}", check.classification),
                format!("Cause::{:?}", check.cause),
                format!("Rule::{}", check.rule),
            ]);
            let clearing = check
                .signals
                .iter()
                .filter(|signal| signal.strength > Strength::None);
            seen.extend(clearing.map(|signal| format!("Signal::{:?}", signal.kind)));
            seen.extend(
                check
                    .counter_signals
                    .iter()
                    .map(|signal| format!("Against::{:?}", signal.kind)),
            );
        }
        Ok(())
    });
    let wanted = [
        (
            "Class",
            "Flaky SuspectedFlaky ExternalUnknown Genuine Deterministic Unknown",
        ),
        (
            "Cause",
            "Change BaseBranch Environment FlakyTest Infrastructure AnotherJob External Unknown",
        ),
        (
            "Status",
            "Blocking AwaitingApproval Pending Unverified NotBlocking Passing NoChecks",
        ),
        ("Signal", "CheckRecurrence RerunDetected Symptom"),
        (
            "Rule",
            "passed_here infrastructure quarantined recorded_flake known_flake name_recurrence \
             symptom follower held",
        ),
        (
            "Against",
            "TouchesChange RepeatsHere BaseFailedOnce UnaccountedFailures MissingEvidence WithinReach",
        ),
    ];
    let wanted = wanted
        .iter()
        .flat_map(|(kind, names)| names.split(' ').map(move |name| format!("{kind}::{name}")));
    let missed: Vec<_> = wanted
        .filter(|name| !seen.borrow().contains(name))
        .collect();
    assert!(missed.is_empty(), "never reached: {missed:?}");
}

#[test]
fn one_more_failure_in_a_job_never_clears_a_check() {
    for_each_snapshot(|snapshot| {
        let before = judge(&snapshot);
        if is_green(&before) {
            return Ok(());
        }
        for (run, job) in jobs_that_show_a_failure(&snapshot) {
            for fault in Fault::ALL {
                let mut more = snapshot.clone();
                if let Log::Read(findings) = &mut more.subject.runs[run].jobs[job].log {
                    fault.add_to(findings);
                }
                still_blocks(&before, &more, (fault, run, job))?;
            }
        }
        Ok(())
    });
}

/// The positions of the head's. In a log that shows none, a first failure is an explanation and not an addition.
fn jobs_that_show_a_failure(snapshot: &Snapshot) -> Vec<(usize, usize)> {
    let mut positions = Vec::new();
    for (at, run) in snapshot.subject.runs.iter().enumerate() {
        let logs = run
            .jobs
            .iter()
            .enumerate()
            .filter_map(|(job, its)| Some((job, its.findings()?)));
        positions.extend(
            logs.filter(|(_, log)| log.tests.len() + log.problems.len() > 0)
                .map(|(job, _)| (at, job)),
        );
    }
    positions
}

#[test]
fn the_worst_failure_decides_its_check_and_the_worst_check_the_status() {
    for_each_snapshot(|snapshot| {
        let report = judge(&snapshot);
        for check in &report.classifications {
            let tests: Vec<bool> = check
                .failing_tests
                .iter()
                .map(|test| test.classification.blocks_merge())
                .collect();
            prop_assert!(check.blocks_merge || !tests.contains(&true), "{check:?}");
            prop_assert!(tests.is_sorted_by_key(|blocks| !blocks), "{check:?}");
            prop_assert_eq!(check.blocks_merge, check.classification.blocks_merge());
        }
        prop_assert!(
            report
                .classifications
                .is_sorted_by_key(|check| !check.blocks_merge)
        );
        prop_assert_eq!(
            report.status == Status::Blocking,
            !blockers(&report).is_empty()
        );
        Ok(())
    });
}

#[test]
fn losing_any_one_piece_of_evidence_never_clears_a_check() {
    for_each_snapshot(|snapshot| {
        let before = judge(&snapshot);
        let losses = if is_green(&before) {
            Vec::new()
        } else {
            Loss::all_of(&snapshot)
        };
        losses
            .iter()
            .try_for_each(|loss| still_blocks(&before, &loss.applied_to(&snapshot), loss))
    });
}

#[test]
fn losing_evidence_piece_after_piece_never_clears_a_check() {
    check(
        STORIES,
        (stories(), any::<[Index; 6]>()),
        |(story, picks)| {
            let mut snapshot = story.snapshot();
            for pick in picks {
                let (before, loss) = (judge(&snapshot), pick.get(&Loss::all_of(&snapshot)).clone());
                snapshot = loss.applied_to(&snapshot);
                still_blocks(&before, &snapshot, loss)?;
            }
            Ok(())
        },
    );
}

/// For each event, the head's newest run that did anything; and its statuses.
fn current_runs(snapshot: &Snapshot) -> Vec<&Run> {
    let active = || {
        snapshot
            .subject
            .runs
            .iter()
            .filter(|run| run.outcome != Outcome::Skipped)
    };
    let events: BTreeSet<_> = active().map(Run::event).collect();
    events
        .into_iter()
        .filter_map(|event| active().rfind(|run| run.event() == event))
        .collect()
}

#[test]
fn green_means_green() {
    for_each_snapshot(|snapshot| {
        let (report, runs) = (judge(&snapshot), current_runs(&snapshot));
        let jobs = || runs.iter().flat_map(|run| run.latest_jobs());
        for red in jobs().filter(|job| job.outcome.is_red()) {
            prop_assert!(
                report
                    .classifications
                    .iter()
                    .any(|check| check.check_name == red.name),
                "{red:?}"
            );
        }
        if matches!(report.status, Status::Passing | Status::NotBlocking) {
            prop_assert!(
                !snapshot.subject.checks_unseen && runs.iter().all(|run| run.outcome.is_finished())
            );
            let is_cleared = |class| {
                matches!(
                    class,
                    Classification::Flaky | Classification::SuspectedFlaky
                )
            };
            prop_assert!(
                report
                    .classifications
                    .iter()
                    .all(|check| is_cleared(check.classification))
            );
        }
        if report.status == Status::Passing {
            prop_assert!(report.classifications.is_empty() && report.pending.is_empty());
            prop_assert!(!runs.is_empty() && runs.iter().all(|run| run.outcome == Outcome::Passed));
        } else {
            for loss in Loss::all_of(&snapshot)
                .iter()
                .filter(|loss| matches!(loss, Loss::AllJobs { .. }))
            {
                prop_assert_ne!(
                    judge(&loss.applied_to(&snapshot)).status,
                    Status::Passing,
                    "{:?}",
                    loss
                );
            }
        }
        Ok(())
    });
}

#[test]
fn nothing_but_a_pass_here_clears_a_symptom_that_the_change_could_cause() {
    for_each_snapshot(|snapshot| {
        let mut changed = snapshot.subject.files.paths.iter();
        if !changed.any(|path| path.starts_with("shop/src/")) {
            return Ok(());
        }
        let report = judge(&snapshot);
        for check in &report.classifications {
            let times_out = check
                .failing_tests
                .iter()
                .any(|test| test.error == "timed out");
            let has_passed = check
                .signals
                .iter()
                .any(|its| its.kind == SignalKind::RerunDetected && its.strength == Strength::High);
            if times_out && !has_passed && check.cause != Cause::AnotherJob {
                prop_assert!(check.blocks_merge || check.is_held(), "{check:?}");
            }
            if check.is_held() {
                prop_assert!(
                    !is_green(&report) && check.confidence == Confidence::Low,
                    "{check:?}"
                );
            }
        }
        Ok(())
    });
}

/// The end-to-end tests vary the order in which replies really arrive.
#[test]
fn the_order_of_runs_and_jobs_leaves_no_trace() {
    check(
        STORIES,
        (stories(), any::<[Index; 16]>()),
        |(story, picks)| {
            fn shuffle<T>(items: &mut [T], picks: &[Index]) {
                (0..items.len())
                    .zip(picks.iter().cycle())
                    .for_each(|(at, pick)| items.swap(at, pick.index(at + 1)));
            }
            let snapshot = story.snapshot();
            let mut shuffled = snapshot.clone();
            shuffle(&mut shuffled.history.pulls, &picks);
            shuffle(&mut shuffled.subject.files.paths, &picks);
            for runs in [&mut shuffled.subject.runs, &mut shuffled.history.runs] {
                shuffle(runs, &picks);
                for run in runs {
                    shuffle(&mut run.jobs, &picks);
                }
            }
            shuffled.sort();
            prop_assert_eq!(judge(&shuffled), judge(&snapshot));
            Ok(())
        },
    );
}

#[test]
fn a_saved_snapshot_gives_the_same_report() {
    for_each_snapshot(|snapshot| {
        let loaded: Snapshot =
            serde_json::from_str(&serde_json::to_string(&snapshot).unwrap()).unwrap();
        prop_assert_eq!(judge(&loaded), judge(&snapshot));
        Ok(())
    });
}

#[test]
fn flaky_needs_a_high_signal_unless_it_follows_another_job() {
    for_each_snapshot(|snapshot| {
        for check in judge(&snapshot).classifications {
            let is_proven = check
                .signals
                .iter()
                .any(|signal| signal.strength >= Strength::High);
            let needs_proof =
                check.classification == Classification::Flaky && check.cause != Cause::AnotherJob;
            prop_assert!(is_proven || !needs_proof, "{check:?}");
        }
        Ok(())
    });
}
