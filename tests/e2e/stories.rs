//! What many tests start from. The pull request under judgement is always number 7.

use crate::support::world::{DAY, Job};
use crate::support::{World, fail, log, pass};

/// A repository whose base passed the job "unit" two days ago.
pub fn green_base() -> World {
    let mut world = World::new();
    world.commit(2 * DAY).ci([pass("unit")]);
    world
}

/// Number 7 was pushed an hour ago onto a green base, and ran `jobs`.
pub fn pull_with(jobs: impl IntoIterator<Item = Job>) -> World {
    let mut world = green_base();
    world.pull(7).push(60).ci(jobs);
    world
}

/// "unit" fails a plain assertion.
pub fn wrong_total() -> Job {
    fail("unit", log::pytest("test_total", log::WRONG_TOTAL))
}

/// "unit" fails with a symptom.
pub fn connection_reset() -> Job {
    fail("unit", log::pytest("test_payment", log::CONNECTION_RESET))
}

/// On number 1, [`wrong_total`] failed and then passed on the same commit.
pub fn known_flake() -> World {
    let mut world = green_base();
    world
        .pull(1)
        .push(600)
        .ci([wrong_total()])
        .rerun([pass("unit")]);
    world
}

/// Number 7 has the [`known_flake`].
pub fn pull_with_known_flake() -> World {
    let mut world = known_flake();
    world.pull(7).push(60).ci([wrong_total()]);
    world
}

/// Twenty newer flakes of other tests hide the one that number 7 has.
pub fn buried_flake() -> World {
    let mut world = pull_with_known_flake();
    for number in 10..30 {
        let other = fail(
            "unit",
            log::pytest(&format!("test_shelf_{number}"), "KeyError: 'shelf'"),
        );
        world
            .pull(number)
            .push(300)
            .ci([other])
            .rerun([pass("unit")]);
    }
    world
}

pub const REAL: &str = "genuine change fix";
pub const FLAKY: &str = "flaky flaky_test rerun";
pub const SUSPECTED: &str = "suspected_flaky flaky_test rerun";
pub const UNKNOWN: &str = "unknown unknown investigate";
