//! Random stories. The same seed always tells the same one.

use sha2::{Digest, Sha256};

use crate::ledger_stories::FLAKY_LIST;
use crate::stories::*;
use crate::support::world::{DAY, Job};
use crate::support::{World, cancelled_after, fail, log, pass, pass_with};

pub struct Dice {
    seed: u64,
    rolls: u64,
}

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self { seed, rolls: 0 }
    }

    pub fn below(&mut self, sides: usize) -> usize {
        self.rolls += 1;
        usize::from(Sha256::digest(format!("{} {}", self.seed, self.rolls))[0]) % sides
    }

    fn one_in(&mut self, sides: usize) -> bool {
        self.below(sides) == 0
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Error {
    Assertion,
    Symptom,
    RefusedPort,
    GoAssertion,
    GoSymptom,
    Download,
    LostRunner,
}

/// What speaks for a flake.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Grounds {
    Nothing,
    PassedHere,
    PassedElsewhere,
    SeenInTwoPlaces,
    NameFailsElsewhere,
    Listed,
    InTheLedger,
}

/// What speaks against it.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Doubt {
    Nothing,
    FailedTwice,
    FailedOnThePushBefore,
    BaseFailedOnce,
    BaseIsBroken,
    PassRanFewerTests,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Follower {
    None,
    Gate,
    CancelledLeg,
    CancelledLegThatFailed,
}

/// What was red on the push before, and is silent now.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Silent {
    Nothing,
    Workflow,
    Status,
}

const ERRORS: &[Error] = &[
    Error::Assertion,
    Error::Symptom,
    Error::RefusedPort,
    Error::GoAssertion,
    Error::GoSymptom,
    Error::Download,
    Error::LostRunner,
];
const GROUNDS: &[Grounds] = &[
    Grounds::Nothing,
    Grounds::PassedHere,
    Grounds::PassedElsewhere,
    Grounds::SeenInTwoPlaces,
    Grounds::NameFailsElsewhere,
    Grounds::Listed,
    Grounds::InTheLedger,
];
const DOUBTS: &[Doubt] = &[
    Doubt::FailedTwice,
    Doubt::FailedOnThePushBefore,
    Doubt::BaseFailedOnce,
    Doubt::BaseIsBroken,
    Doubt::PassRanFewerTests,
];

const FILES: &[(&str, &str)] = &[
    ("api/pyproject.toml", "[project]\nname = 'api'"),
    ("api/tests/test_cart.py", ""),
    ("mailer/pyproject.toml", "[project]\nname = 'mailer'"),
    ("backend/go.mod", "module example.test/acme/store/v2\n"),
    ("backend/cart/cart_test.go", ""),
];
const GO_PACKAGE: &str = "example.test/acme/store/v2/cart";
/// Each a file and its changed lines.
const CHANGES: &[(&str, &str)] = &[
    (DOCUMENTATION, "+Hello"),
    ("mailer/send.py", "+pass"),
    ("api/shop/stock.py", "+pass"),
    ("api/shop/cart.py", "+pass"),
    ("backend/cart/rounding.go", "+return"),
    ("backend/cart/cart_test.go", "+return"),
    (
        ".github/workflows/ci.yml",
        "+  ports: [5432]\n+  MIRROR: registry.example",
    ),
    (".github/workflows/ci.yml", "+  timeout-minutes: 5"),
];

/// One job that fails on number 7.
#[derive(Debug)]
struct Check {
    name: &'static str,
    error: Error,
    grounds: Grounds,
    doubt: Doubt,
}

impl Check {
    fn random(name: &'static str, dice: &mut Dice) -> Self {
        Self {
            name,
            error: dice.pick(ERRORS),
            grounds: dice.pick(GROUNDS),
            doubt: if dice.one_in(3) {
                dice.pick(DOUBTS)
            } else {
                Doubt::Nothing
            },
        }
    }

    fn is_go(&self) -> bool {
        matches!(self.error, Error::GoAssertion | Error::GoSymptom)
    }

    fn test(&self) -> String {
        let prefix = if self.is_go() { "Test_" } else { "test_" };
        format!("{prefix}{}", self.name)
    }

    fn failure(&self) -> Job {
        let pytest = |error| {
            log::pytest(&self.test(), error).replace("work/shop/shop", "work/shop/shop/api")
        };
        let go = |error| log::go_test(GO_PACKAGE, &self.test(), error);
        let steps = match self.error {
            Error::Assertion => pytest(log::WRONG_TOTAL),
            Error::Symptom => pytest(log::CONNECTION_RESET),
            Error::RefusedPort => pytest(
                "ConnectionRefusedError: [Errno 111] Connect call failed ('127.0.0.1', 5432)",
            ),
            Error::GoAssertion => go("got 41, want 42"),
            Error::GoSymptom => go("read tcp: read: connection reset by peer"),
            Error::Download => log::failed_download(),
            Error::LostRunner => return lost_runner(self.name),
        };
        fail(self.name, steps)
    }

    fn fails_if(&self, fails: bool) -> Job {
        if fails {
            self.failure()
        } else {
            pass(self.name)
        }
    }

    /// Its job on another pull request.
    fn elsewhere(&self, fails_for: &[Grounds]) -> Job {
        if self.grounds == Grounds::NameFailsElsewhere {
            return fail(self.name, log::pytest("test_shelf", "KeyError: 'shelf'"));
        }
        self.fails_if(fails_for.contains(&self.grounds))
    }

    /// Its job in the head's first attempt.
    fn first_try(&self) -> Job {
        let steps = match (self.grounds, self.doubt) {
            (_, Doubt::PassRanFewerTests) => log::pytest_passing(1),
            (Grounds::PassedHere, _) if self.is_go() => {
                log::step("go test ./...", &format!("ok  \t{GO_PACKAGE}\t0.01s\n"))
            }
            (Grounds::PassedHere, _) => log::pytest_passing(4),
            _ => return self.failure(),
        };
        pass_with(self.name, steps)
    }

    fn is_rerun(&self) -> bool {
        self.grounds == Grounds::PassedHere
            || matches!(self.doubt, Doubt::FailedTwice | Doubt::PassRanFewerTests)
    }
}

#[derive(Debug)]
pub struct Story {
    pub seed: u64,
    checks: Vec<Check>,
    change: (&'static str, &'static str),
    follower: Follower,
    silent: Silent,
    /// The base's newest commit has no run, so its ancestors have to be looked up.
    base_is_untested: bool,
}

impl Story {
    pub fn random(seed: u64) -> Self {
        use Follower::{CancelledLeg, CancelledLegThatFailed, Gate};
        let dice = &mut Dice::new(seed);
        let names = &["unit", "orders", "billing"][..=dice.below(3)];
        Self {
            seed,
            checks: names.iter().map(|name| Check::random(name, dice)).collect(),
            change: dice.pick(CHANGES),
            follower: if dice.one_in(2) {
                dice.pick(&[Gate, CancelledLeg, CancelledLegThatFailed])
            } else {
                Follower::None
            },
            silent: if dice.one_in(4) {
                dice.pick(&[Silent::Workflow, Silent::Status])
            } else {
                Silent::Nothing
            },
            base_is_untested: dice.one_in(3),
        }
    }

    pub fn has_a_ledger(&self) -> bool {
        self.with(Grounds::InTheLedger).next().is_some()
    }

    pub fn world(&self) -> World {
        let mut world = World::new();
        self.add_files(&mut world);
        self.add_other_pulls(&mut world);
        self.add_base(&mut world);
        self.add_the_push_before(&mut world);
        self.add_head(&mut world);
        world
    }

    fn with(&self, grounds: Grounds) -> impl Iterator<Item = &Check> {
        self.checks
            .iter()
            .filter(move |check| check.grounds == grounds)
    }

    fn jobs(&self, job: impl Fn(&Check) -> Job) -> Vec<Job> {
        self.checks.iter().map(job).collect()
    }

    fn add_files(&self, world: &mut World) {
        for (path, text) in FILES {
            world.file(path, text);
        }
        let listed: String = self
            .with(Grounds::Listed)
            .map(|check| check.test() + "\n")
            .collect();
        world.file(FLAKY_LIST, &listed);
        if self.with(Grounds::NameFailsElsewhere).next().is_some() {
            world.file(CONFIGURATION, "[recurrence]\nsame_failure = false");
        }
    }

    fn add_other_pulls(&self, world: &mut World) {
        use Grounds::{InTheLedger, Listed, PassedElsewhere, SeenInTwoPlaces};
        let recorded = self.jobs(|check| check.fails_if(check.grounds == InTheLedger));
        let first = self.jobs(|check| check.elsewhere(&[PassedElsewhere, SeenInTwoPlaces, Listed]));
        let second = self.jobs(|check| check.elsewhere(&[SeenInTwoPlaces]));
        for (number, minutes_ago, jobs, rerun_for) in [
            (1, 20 * DAY, recorded, InTheLedger),
            (2, 600, first, PassedElsewhere),
        ] {
            let run = world.pull(number).push(minutes_ago).ci(jobs);
            let passes: Vec<Job> = self.with(rerun_for).map(|check| pass(check.name)).collect();
            if !passes.is_empty() {
                run.rerun(passes);
            }
        }
        world.pull(3).push(500).ci(second);
    }

    fn add_base(&self, world: &mut World) {
        for (minutes_ago, fails_for) in [
            (2 * DAY, &[][..]),
            (300, &[]),
            (180, &[Doubt::BaseIsBroken]),
            (120, &[Doubt::BaseIsBroken, Doubt::BaseFailedOnce]),
        ] {
            world
                .commit(minutes_ago)
                .ci(self.jobs(|check| check.fails_if(fails_for.contains(&check.doubt))));
        }
        if self.base_is_untested {
            world.commit(100);
        }
    }

    fn add_the_push_before(&self, world: &mut World) {
        let (file, lines) = self.change;
        let jobs = self.jobs(|check| check.fails_if(check.doubt == Doubt::FailedOnThePushBefore));
        world
            .pull(7)
            .files([file])
            .patch(file, lines)
            .push(90)
            .ci(jobs);
        let push = world.pull(7).head();
        match self.silent {
            Silent::Nothing => {}
            Silent::Workflow => {
                _ = push.workflow("Types", [fail("types", log::tsc("src/cart.ts"))])
            }
            Silent::Status => _ = push.status("ci/packaging", "failure", "Too large"),
        }
    }

    fn add_head(&self, world: &mut World) {
        let follower = match self.follower {
            Follower::None => None,
            Follower::Gate => Some(fail("ci-ok", log::gate())),
            Follower::CancelledLeg => Some(cut_short()),
            Follower::CancelledLegThatFailed => {
                let steps = log::pytest("test_tax", "KeyError: 'rate'");
                Some(cancelled_after("unit (arm)", &steps, FAIL_FAST))
            }
        };
        let first = self
            .jobs(Check::first_try)
            .into_iter()
            .chain(follower.clone());
        let run = world.pull(7).push(60).ci(first);
        let rerun = self.checks.iter().filter(|check| check.is_rerun());
        let second: Vec<Job> = rerun.map(Check::failure).collect();
        if !second.is_empty() {
            run.rerun(second.into_iter().chain(follower));
        }
    }
}
