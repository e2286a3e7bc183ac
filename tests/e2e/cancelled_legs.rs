//! A leg that fail-fast cancelled is read before it is lent its root's verdict.

use crate::stories::*;
use crate::support::world::Job;
use crate::support::{Product, Report, Server, cancelled_after, classify, log};

const LEG: &str = "unit (arm)";
const FOLLOWS_THE_FLAKE: &str = "flaky another_job none";

fn beside_a_known_flake(leg: Job) -> Report {
    let mut world = known_flake();
    world.pull(7).push(60).ci([wrong_total(), leg]);
    classify(world, 7)
}

#[test]
fn a_leg_that_failed_for_real_before_it_was_cancelled_blocks() {
    for (steps, verdict) in [
        (log::pytest("test_tax", "KeyError: 'rate'"), REAL),
        (log::tsc("src/cart.ts"), "deterministic change fix"),
    ] {
        let report = beside_a_known_flake(cancelled_after(LEG, &steps, FAIL_FAST));

        assert_eq!(
            [report.verdict("unit"), report.verdict(LEG)],
            [FLAKY, verdict]
        );
        assert_eq!(report["status"], "blocking");
    }
}

#[test]
fn a_leg_that_was_cancelled_in_the_middle_of_failing_tests_blocks() {
    for (marks, status) in [("..F.", "blocking"), ("....", "not_blocking")] {
        let whole = log::pytest_passing(9);
        let (start, _) = whole.split_once(".........").unwrap();

        let report = beside_a_known_flake(cancelled_after(
            LEG,
            &format!("{start}{marks}\n"),
            FAIL_FAST,
        ));

        assert_eq!(report["status"], status, "{report:?}");
    }
}

#[test]
fn a_leg_in_which_nothing_failed_follows_its_root() {
    let leg = cancelled_after(
        LEG,
        &log::step("pip install .", "Collecting pytest\n"),
        FAIL_FAST,
    );

    let report = beside_a_known_flake(leg);

    assert_eq!(report.verdict(LEG), FOLLOWS_THE_FLAKE);
    assert_eq!(report["status"], "not_blocking");
}

#[test]
fn a_leg_whose_log_cannot_be_read_blocks_unless_it_never_started() {
    let ran = cut_short().steps(&[("Tests", "cancelled")]);
    for leg in [ran.clone().log_expired(), ran.log_missing()] {
        let report = beside_a_known_flake(leg);

        assert_eq!(report.check(LEG)["blocks_merge"], true, "{report:?}");
        assert_eq!(report.each("gaps", "what"), ["log of unit (arm)"]);
    }
    assert_eq!(
        beside_a_known_flake(cut_short().log_missing()).verdict(LEG),
        FOLLOWS_THE_FLAKE
    );
}

#[test]
fn a_legs_log_is_not_read_where_the_change_surely_broke_its_root() {
    for (changed, downloads) in [(log::TEST_FILE, 1), (DOCUMENTATION, 2)] {
        let server = Server::start(changing(
            changed,
            pull_with([connection_reset(), cut_short()]),
        ));

        Product::new(&server).run(["7"]).success();

        assert_eq!(server.take_downloads(), downloads, "{changed}");
    }
}
