//! Counting through the index gives what walking through every build does.

use jiff::Timestamp;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::flips::{Changes, Walk};
use super::identity::Tests;
use super::passes::{PassIndex, Tally};
use super::series::Series;
use super::unopened::Unopened;
use crate::ledger::record::{Execution, Failure, Results, name_hash};

const NAMES: [&str; 3] = ["test_a", "test_b", "test_c"];

fn results() -> impl Strategy<Value = Option<Results>> {
    let failure = (0..NAMES.len(), 0..4_u8).prop_map(|(name, kind)| Failure {
        name: NAMES[name].to_owned(),
        runner: if name == 2 { "jest" } else { "pytest" }.to_owned(),
        passed_on_retry: kind == 0,
        was_muted: kind == 1,
        ..Failure::default()
    });
    let skipped =
        proptest::collection::btree_set((0..NAMES.len()).prop_map(|at| name_hash(NAMES[at])), 0..2);
    let parts = (
        proptest::collection::vec(failure, 0..3),
        skipped,
        proptest::option::of(8..10_usize),
        0..6_u8,
    );
    proptest::option::of(
        parts.prop_map(|(failures, skipped, tests_run, partial)| Results {
            failures,
            skipped,
            tests_run,
            is_partial: partial == 0,
            ..Results::default()
        }),
    )
}

proptest! {
    #![proptest_config(Config { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn the_tally_is_the_sum_of_the_steps(
        runs in proptest::collection::vec(proptest::collection::vec(results(), 1..3), 1..30),
        since in 0..30_i64,
    ) {
        let time = |second| Timestamp::from_second(second).unwrap();
        let mut executions = Vec::new();
        for (run_id, tries) in (1..).zip(runs) {
            let time = time(run_id as i64);
            executions.extend(tries.into_iter().map(|results| Execution { run_id, time, results, ..Execution::default() }));
        }
        let mut tests = Tests::default();
        let mut series = Series::all(executions, None, &mut tests).remove(0);
        series.passes = PassIndex::of(&series);
        let unopened = Unopened::default();

        for test in tests.all.iter().enumerate() {
            let walk = Walk::of((&series, &unopened), test, &Changes::new());

            let steps = walk.steps_in(time(since)..Timestamp::MAX);
            let sum = steps.fold(Tally::default(), |sum, step| sum + Tally::of_a_build(step.passes + step.failures));
            prop_assert_eq!(walk.tally_from(time(since)), sum);
        }
    }
}
