use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::Value;

use super::{backtest, cases, of_pull};
use crate::stories::*;
use crate::support::log::TEST_FILE;
use crate::support::world::{DAY, Job};
use crate::support::{World, classify, fail, log, pass};

const FLAKY_LIST: &str = ".github/flaky-tests.txt";

fn verdicts(world: World, number: u64) -> Vec<String> {
    let result = backtest(world, &[]);
    of_pull(&result, number, "classification")
        .into_iter()
        .map(str::to_owned)
        .collect()
}

#[test]
fn a_flake_is_unknown_until_it_has_passed_somewhere() {
    for (passed_at, verdict) in [(100, "flaky"), (30, "genuine")] {
        let mut world = pull_with([wrong_total()]);
        world
            .pull(1)
            .push(600)
            .ci([wrong_total()])
            .rerun([pass("unit")])
            .at(passed_at);

        assert_eq!(verdicts(world, 7), [verdict]);
    }
}

#[test]
fn the_files_are_those_of_the_push_that_failed() {
    for (first, later, verdict) in [
        (DOCUMENTATION, TEST_FILE, "flaky"),
        (TEST_FILE, DOCUMENTATION, "genuine"),
    ] {
        let mut world = known_flake();
        world.pull(7).push(90).changing(first).ci([wrong_total()]);
        // The later push has undone the first.
        world
            .pull(7)
            .files([later])
            .push(30)
            .changing(later)
            .ci([pass("unit")]);

        assert_eq!(verdicts(world, 7), [verdict]);
    }
}

#[test]
fn a_forks_log_is_evidence_only_once_it_is_merged() {
    for (merged_at, verdict) in [(100, "flaky"), (30, "genuine")] {
        let mut world = pull_with([wrong_total()]);
        world
            .pull(1)
            .fork()
            .push(600)
            .ci([wrong_total()])
            .rerun([pass("unit")]);
        world.pull(1).merge(merged_at).ci([pass("unit")]);

        assert_eq!(verdicts(world, 7), [verdict]);
    }
}

#[test]
fn the_flaky_list_counts_from_the_commit_that_wrote_it() {
    for (written_at, rule) in [
        (Some(100), "quarantined"),
        (Some(30), "symptom"),
        (None, "symptom"),
    ] {
        let mut world = pull_with([connection_reset()]);
        world.file(FLAKY_LIST, "test_payment\n");
        if let Some(time) = written_at {
            world.commit(time).changing(FLAKY_LIST).ci([pass("unit")]);
        }

        let result = backtest(world, &[]);

        assert_eq!(of_pull(&result, 7, "rule"), [rule]);
        assert_eq!(
            result["gaps"].to_string().contains(FLAKY_LIST),
            written_at.is_none()
        );
    }
}

#[test]
fn a_flake_from_before_the_window_is_not_seen() {
    for (window, verdict, wider) in [("7d", "genuine", 1), ("10d", "flaky", 0)] {
        let mut world = World::new();
        world.commit(10 * DAY).ci([pass("unit")]);
        world
            .pull(1)
            .push(9 * DAY)
            .ci([wrong_total()])
            .rerun([pass("unit")]);
        world
            .pull(7)
            .push(60)
            .ci([wrong_total()])
            .rerun([pass("unit")]);

        let result = backtest(world, &["--window", window]);

        assert_eq!(of_pull(&result, 7, "classification"), [verdict]);
        assert_eq!(result["more_history"]["wider_window"], wider);
    }
}

#[test]
fn only_as_many_logs_are_read_as_a_verdict_reads() {
    for (flags, verdict, deep) in [(&[][..], "genuine", 1), (&["--deep"], "flaky", 0)] {
        let mut world = buried_flake();
        let ours = world
            .suites
            .iter()
            .filter_map(|its| its.run.as_ref())
            .nth(2)
            .unwrap()
            .id;
        world.run(ours).rerun([pass("unit")]);

        let result = backtest(world, flags);

        assert_eq!(of_pull(&result, 7, "classification"), [verdict]);
        assert_eq!(result["more_history"]["deep"], deep);
    }
}

#[test]
fn a_push_from_before_the_period_still_counts_as_a_repeat() {
    let mut world = green_base();
    world.pull(7).push(20 * DAY).ci([connection_reset()]);
    world.pull(7).push(60).ci([connection_reset()]);

    let result = backtest(world, &["--since", "1d"]);

    assert_eq!(of_pull(&result, 7, "classification"), ["genuine"]);
}

/// Each happens an hour after the one before.
#[derive(Debug, Clone)]
enum Event {
    Push {
        pull: u64,
        file: usize,
        result: usize,
    },
    Rerun {
        pull: u64,
        result: usize,
    },
    Merge {
        pull: u64,
        result: usize,
    },
    Commit {
        result: usize,
    },
}

const FILES: [&str; 4] = [DOCUMENTATION, DOCUMENTATION, "src/tax.py", TEST_FILE];
const FORK: u64 = 4;

fn job(result: usize) -> Job {
    match result {
        0 | 1 => pass("unit"),
        2..=4 => wrong_total(),
        5 => connection_reset(),
        _ => fail("unit", log::failed_download()),
    }
}

fn events() -> impl Strategy<Value = Vec<Event>> {
    let (pull, result) = (|| 1..=5_u64, || 0..7_usize);
    let event = prop_oneof![
        6 => (pull(), 0..FILES.len(), result()).prop_map(|(pull, file, result)| Event::Push { pull, file, result }),
        4 => (pull(), 0..3_usize).prop_map(|(pull, result)| Event::Rerun { pull, result }),
        1 => (pull(), result()).prop_map(|(pull, result)| Event::Merge { pull, result }),
        1 => result().prop_map(|result| Event::Commit { result }),
    ];
    proptest::collection::vec(event, 24)
}

fn world_after(events: &[Event]) -> World {
    let (mut world, mut last_runs) = (green_base(), [None; 6]);
    for (event, time) in events.iter().zip((1..=30).rev().map(|hours| hours * 60)) {
        let is_open = |number| {
            world
                .find_pull(number)
                .is_none_or(|its| its.merged_as.is_none())
        };
        match *event {
            Event::Push { pull, file, result } if is_open(pull) => {
                let mut files = world
                    .find_pull(pull)
                    .map(|its| its.files.clone())
                    .unwrap_or_default();
                files.push(FILES[file].to_owned());
                let builder = world.pull(pull).files(files);
                let builder = if pull == FORK {
                    builder.fork()
                } else {
                    builder
                };
                last_runs[pull as usize] = Some(
                    builder
                        .push(time)
                        .changing(FILES[file])
                        .ci([job(result)])
                        .id(),
                );
            }
            Event::Rerun { pull, result } => {
                if let Some(run) = last_runs[pull as usize] {
                    world.run(run).rerun([job(result)]).at(time);
                }
            }
            Event::Merge { pull, result }
                if is_open(pull) && last_runs[pull as usize].is_some() =>
            {
                world.pull(pull).merge(time).ci([job(result)]);
            }
            Event::Commit { result } => drop(world.commit(time).ci([job(result)])),
            Event::Push { .. } | Event::Merge { .. } => {}
        }
    }
    world
}

fn verdict_of(case: &Value) -> String {
    format!(
        "{} {} {}",
        case["job_id"], case["classification"], case["rule"]
    )
}

#[test]
fn nothing_that_happens_later_changes_a_verdict_and_each_is_the_ordinary_one() {
    let (mut runner, mut compared) = (TestRunner::deterministic(), 0);
    for _ in 0..5 {
        let events = events().new_tree(&mut runner).unwrap().current();
        let whole = backtest(world_after(&events), &[]);
        let with_hindsight: Vec<String> = cases(&whole).iter().map(verdict_of).collect();

        for (count, event) in (1..).zip(&events).skip(4) {
            let Event::Push {
                pull, result: 2.., ..
            } = *event
            else {
                continue;
            };
            let world = world_after(&events[..count]);
            if world.find_pull(pull).unwrap().merged_as.is_none() {
                let then = verdict_of(classify(world, pull).check("unit"));

                assert!(
                    with_hindsight.contains(&then),
                    "{then} after {count} of {events:#?}: {whole:#}"
                );
                compared += 1;
            }
        }
    }
    assert!(compared >= 15, "only {compared} were compared");
}
