//! The wait for an approval is an attempt without jobs. Two legs of one name after it are no rerun.

use crate::ledger_stories::{report_on, standings};
use crate::stories::*;
use crate::support::world::{Job, SuiteBuilder};
use crate::support::{Product, Server, World, classify, pass};

/// The run waits for approval, and then runs `jobs` in its second attempt. It is no fork's, since
/// that would be no evidence in any case: a pull request that a workflow opened waits too.
fn approved(
    world: &mut World,
    number: u64,
    minutes_ago: i64,
    jobs: impl IntoIterator<Item = Job>,
) -> SuiteBuilder<'_> {
    let head = world.pull(number).push(minutes_ago);
    head.ci([]).awaiting_approval().rerun(jobs)
}

/// One is red and one green: at once, and each after the other.
fn legs_of_one_name() -> [[Job; 2]; 3] {
    [
        [wrong_total(), pass("unit")],
        [wrong_total(), pass("unit").started_late()],
        [pass("unit"), wrong_total().started_late()],
    ]
}

#[test]
fn a_green_leg_of_the_same_name_does_not_clear_the_red_one() {
    for legs in legs_of_one_name() {
        let mut world = green_base();
        approved(&mut world, 7, 60, legs);

        let report = classify(world, 7);

        assert_eq!(report.verdict("unit"), REAL);
        assert!(
            report.each("recovered", "check_name").is_empty(),
            "{report:?}"
        );
    }
}

#[test]
fn a_rerun_after_an_approval_still_recovers() {
    let mut world = green_base();
    approved(&mut world, 7, 60, [wrong_total()]).rerun([pass("unit")]);

    let report = classify(world, 7);

    assert_eq!(report["status"], "passing");
    assert_eq!(report.each("recovered", "check_name"), ["unit"]);
}

#[test]
fn two_legs_on_another_pull_request_make_no_known_flake() {
    for legs in legs_of_one_name() {
        let mut world = pull_with([wrong_total()]);
        approved(&mut world, 1, 600, legs);

        assert_eq!(classify(world, 7).verdict("unit"), REAL);
    }
    let mut rerun = pull_with([wrong_total()]);
    approved(&mut rerun, 1, 600, [wrong_total()]).rerun([pass("unit")]);
    assert_eq!(classify(rerun, 7).verdict("unit"), FLAKY);
}

#[test]
fn two_legs_are_no_flip_in_the_ledger() {
    let is_a_flip = |world| standings(&report_on(world)) == ["test_total active 1/1"];
    for legs in legs_of_one_name() {
        let mut world = green_base();
        approved(&mut world, 1, 600, legs);

        assert!(!is_a_flip(world));
    }
    let mut rerun = green_base();
    approved(&mut rerun, 1, 600, [wrong_total()]).rerun([pass("unit")]);
    assert!(is_a_flip(rerun));
}

#[test]
fn an_approval_is_not_one_of_the_three_tries() {
    let outcome_after = |passes: usize| {
        let mut world = known_flake();
        let first = approved(&mut world, 7, 60, [pass("unit")]);
        let last_green = (1..passes).fold(first, |run, _| run.rerun([pass("unit")]));
        last_green.rerun([wrong_total()]);
        let server = Server::start(world);
        let product = Product::new(&server);
        product.write("report.json", product.run(["7"]).success());
        let printed = product.run(["publish", "rerun", "report.json"]).report();
        (
            printed.each("results", "outcome").concat(),
            server.take_writes().len(),
        )
    };

    assert_eq!(outcome_after(1), ("rerun".to_owned(), 1));
    assert_eq!(outcome_after(2), ("skipped".to_owned(), 0));
}
