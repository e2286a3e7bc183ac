//! What many tests start from. The pull request under judgement is always number 7.

use crate::support::world::{DAY, Job};
use crate::support::{World, cancelled, fail, log, pass};

pub const CONFIGURATION: &str = ".github/ci-flake-classifier.toml";
/// A file that is out of any test's reach.
pub const DOCUMENTATION: &str = "README.md";
/// What GitHub notes on a leg that it cancels because another failed.
pub const FAIL_FAST: &str = r#"The strategy configuration was canceled because "unit.x64" failed"#;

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

/// Number 7 changes only `file`.
pub fn changing(file: &str, mut world: World) -> World {
    world.pull(7).files([file]);
    world
}

/// "unit (arm)" is cancelled because another leg failed.
pub fn cut_short() -> Job {
    cancelled("unit (arm)", FAIL_FAST)
}

pub fn lost_runner(name: &str) -> Job {
    fail(name, "")
        .log_missing()
        .note("The hosted runner lost communication with the server.")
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
pub const HELD: &str = "held flaky_test rerun";
pub const INFRASTRUCTURE: &str = "suspected_flaky infrastructure rerun";
