//! Random weeks in a repository. A story is small enough to read when a property fails, and shrinks well.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::{BoxedStrategy, Union};
use proptest::{bool, option};

use super::faults::{CHANGED, Fault, HOST, TESTS, Try};
use crate::extract::{Findings, Merge};
use crate::repository::flaky_list::FlakyList;
use crate::repository::packages::Package;
use crate::snapshot::builder::{Attempts, Builder};
use crate::snapshot::{
    Event, Flip, Job, Layout, LedgerRecords, Log, Outcome, Recorded, Run, Sha, Snapshot, Source,
    Subject,
};

const JOBS: [&str; 3] = ["unit (linux)", "unit (macos)", "lint"];
/// The first wrote the pull request.
const AUTHORS: [&str; 3] = ["author", "designer", "maintainer"];

#[derive(Debug, Clone)]
pub(super) struct Story {
    /// Oldest first.
    runs: Vec<(Place, RunPlan)>,
    /// A commit status.
    status: Option<Outcome>,
    checks_unseen: bool,
    names_may_recur: bool,
    change: Change,
    is_on_the_flaky_list: bool,
    /// What a ledger has seen of the favourite fault.
    recorded: Vec<Flip>,
    favourite: Fault,
}

/// What the pull request changes, from close to the failing tests to far from them.
#[derive(Debug, Clone, Copy)]
enum Change {
    Source,
    TheTestsSubject,
    AnotherPackage,
    /// A line of a workflow, which may hold the host of the download.
    Workflow {
        holds_the_host: bool,
    },
    Documentation,
}

impl Change {
    fn path(self) -> &'static str {
        match self {
            Self::Source => CHANGED,
            Self::TheTestsSubject => "shop/src/checkout.ts",
            Self::AnotherPackage => "admin/src/users.ts",
            Self::Workflow { .. } => ".github/workflows/ci.yml",
            Self::Documentation => "docs/cart.md",
        }
    }

    fn add_layout_and_patches(self, subject: &mut Subject) {
        let package = |folder: &str| Package {
            folder: folder.to_owned(),
            ..Package::default()
        };
        subject.layout = Some(Layout {
            packages: vec![package("admin"), package("shop")],
            files_meant: [(TESTS.to_owned(), vec![TESTS.to_owned()])].into(),
        });
        let holds_the_host = matches!(
            self,
            Self::Workflow {
                holds_the_host: true
            }
        );
        let holder = holds_the_host.then(|| self.path().to_owned());
        subject.patches.terms.insert(HOST.to_owned(), holder);
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Place {
    Base,
    Other {
        number: usize,
        changes_the_tests: bool,
    },
    EarlierPush,
    Head,
    /// A run of the head for a second event.
    HeadPush,
    /// A run of the head that has no jobs.
    HeadWithoutJobs(Outcome),
}

#[derive(Debug, Clone)]
struct RunPlan {
    first: [Try; 3],
    /// `None` for a job that was not run again.
    reruns: Vec<[Option<Try>; 3]>,
    /// How many commits before its newest the logs say that the base was tested, if they say.
    base_lag: Option<usize>,
}

/// Each story has a favourite fault, which most of its failures share.
pub(super) fn stories() -> impl Strategy<Value = Story> {
    let favourites = [
        Fault::Assertion,
        Fault::Timeout,
        Fault::Reset,
        Fault::Download,
        Fault::Compiler,
    ];
    let usual = favourites.map(|favourite| (2, stories_of(favourite, 3).boxed()));
    let outages = favourites.map(|favourite| (1, stories_of(favourite, 0).boxed()));
    let lone = [Fault::Assertion, Fault::Timeout].map(|favourite| {
        let stories = stories_of(favourite, 3).prop_map(Story::with_a_lone_failure);
        (3, stories.boxed())
    });
    Union::new_weighted([&usual[..], &outages, &lone].concat())
}

/// `passes` is the first job's chance to pass, against 6 to end otherwise.
fn stories_of(favourite: Fault, passes: u32) -> impl Strategy<Value = Story> {
    let other =
        (0..5_usize, bool::weighted(0.1)).prop_map(|(number, changes_the_tests)| Place::Other {
            number,
            changes_the_tests,
        });
    let before = prop_oneof![5 => Just(Place::Base), 4 => other, 1 => Just(Place::EarlierPush)];
    let without_jobs = select(&[
        Outcome::AwaitingApproval,
        Outcome::FailedToStart,
        Outcome::Running,
        Outcome::Skipped,
    ]);
    let after = prop_oneof![
        5 => Just(Place::Base),
        4 => Just(Place::Head),
        1 => Just(Place::HeadPush),
        1 => without_jobs.prop_map(Place::HeadWithoutJobs),
    ];
    let plan = plans(favourite, passes);
    let head = option::weighted(0.97, (Just(Place::Head), plan.clone()));
    let runs = (
        vec((before, plan.clone()), 0..9),
        head,
        vec((after, plan), 0..3),
    )
        .prop_map(|(before, head, after)| before.into_iter().chain(head).chain(after).collect());
    let status = option::weighted(
        0.15,
        select(&[Outcome::Passed, Outcome::Failed, Outcome::Running]),
    );
    let change = select(&[
        Change::Source,
        Change::Source,
        Change::TheTestsSubject,
        Change::AnotherPackage,
        Change::AnotherPackage,
        Change::Workflow {
            holds_the_host: true,
        },
        Change::Workflow {
            holds_the_host: false,
        },
        Change::Documentation,
    ]);
    let flips = vec(select(&[Flip::SameCode, Flip::BetweenPasses]), 1..3);
    let recorded = prop_oneof![4 => Just(Vec::new()), 1 => flips];
    let flags = [0.05, 0.3, 0.2].map(bool::weighted);
    (runs, status, change, recorded, flags).prop_map(
        move |(
            runs,
            status,
            change,
            recorded,
            [checks_unseen, names_may_recur, is_on_the_flaky_list],
        )| Story {
            runs,
            status,
            checks_unseen,
            names_may_recur,
            change,
            is_on_the_flaky_list,
            recorded,
            favourite,
        },
    )
}

fn plans(favourite: Fault, passes: u32) -> BoxedStrategy<RunPlan> {
    let fault = prop_oneof![3 => Just(favourite), 1 => select(&Fault::ALL)];
    let faults = prop_oneof![4 => vec(fault.clone(), 1), 1 => vec(fault, 0..3)]
        .prop_map(Try::Fails)
        .boxed();
    let rare = select(vec![
        Try::PassesWithoutTests,
        Try::PassesWithoutALog,
        Try::Skipped,
        Try::Running,
        Try::Expired,
        Try::Mirrors,
        Try::LosesItsRunner,
        Try::TimesOut,
        Try::Cancelled,
        Try::CancelledByFailFast(Vec::new()),
        Try::CancelledByFailFast(vec![favourite]),
    ]);
    let tries =
        |passes| prop_oneof![passes => Just(Try::Passes), 4 => faults.clone(), 2 => rare.clone()];
    let again = |chance, passes| option::weighted(chance, tries(passes));
    let rerun = [again(0.8, 4), again(0.3, 30), again(0.3, 30)];
    let reruns = prop_oneof![3 => Just(Vec::new()), 1 => vec(rerun, 1..4)];
    (
        [tries(passes), tries(30), tries(30)],
        reruns,
        option::weighted(0.7, select(&[0, 0, 0, 1])),
    )
        .prop_map(|(first, reruns, base_lag)| RunPlan {
            first,
            reruns,
            base_lag,
        })
        .boxed()
}

impl RunPlan {
    fn attempts(&self) -> Attempts {
        let first = self.first.clone().map(Some);
        let jobs = |tries: &[Option<Try>; 3]| {
            tries
                .iter()
                .zip(JOBS)
                .filter_map(|(ending, name)| Some(ending.as_ref()?.job(name)))
                .collect()
        };
        [&first].into_iter().chain(&self.reruns).map(jobs).collect()
    }
}

impl Story {
    /// Only the head has the favourite fault, so that only a list, a ledger or a name can clear it.
    fn with_a_lone_failure(mut self) -> Self {
        for (place, plan) in &mut self.runs {
            plan.first[0] = match place {
                Place::Head => Try::Fails(vec![self.favourite]),
                Place::Other { .. } => Try::Fails(vec![Fault::ExitCode]),
                _ => Try::Passes,
            };
            plan.reruns.clear();
        }
        self
    }

    pub fn snapshot(&self) -> Snapshot {
        let mut builder = Builder::new(100, &[self.change.path(), "README.md"]);
        let mut base: Vec<Sha> = Vec::new();
        for (place, plan) in &self.runs {
            let run = add_run(&mut builder, *place, plan.attempts());
            if *place == Place::Base {
                base.push(run.head_sha.clone());
            } else if let Some(tested) = plan.base_lag.and_then(|lag| base.iter().nth_back(lag)) {
                log_the_merge(run, tested);
            }
            if matches!(
                place,
                Place::Base | Place::Other { .. } | Place::EarlierPush
            ) {
                keep_only_the_logs_of_failures(run);
            }
        }
        builder.statuses(
            self.status
                .map(|outcome| Job::invented("preview", outcome))
                .into_iter()
                .collect(),
        );
        let mut snapshot = builder.finish();
        snapshot.subject.checks_unseen = self.checks_unseen;
        snapshot.repository.config.recurrence.same_failure = !self.names_may_recur;
        self.change.add_layout_and_patches(&mut snapshot.subject);
        if self.is_on_the_flaky_list {
            snapshot.repository.flaky_list = FlakyList::parse("pays");
        }
        snapshot.consult_ledger(&self.ledger());
        snapshot
    }

    fn ledger(&self) -> LedgerRecords {
        let mut findings = Findings::default();
        self.favourite.add_to(&mut findings);
        let record = |&flip| Recorded {
            job_id: None,
            sha: Sha("an older commit".to_owned()),
            branch: "main".to_owned(),
            url: None,
            flip: Some(flip),
        };
        let fingerprints = findings
            .tests
            .into_iter()
            .filter_map(|test| test.fingerprint);
        fingerprints
            .map(|its| (its, self.recorded.iter().map(record).collect()))
            .collect()
    }
}

fn add_run(builder: &mut Builder, place: Place, attempts: Attempts) -> &mut Run {
    match place {
        Place::Base => builder.base_commit(attempts),
        Place::Other {
            number,
            changes_the_tests,
        } => {
            let path = if changes_the_tests {
                TESTS
            } else {
                "docs/index.md"
            };
            builder.other_pull(
                number as u64,
                AUTHORS[(number + 1) % AUTHORS.len()],
                &[path],
                attempts,
            )
        }
        Place::EarlierPush => builder.earlier_push(attempts),
        Place::Head => builder.head(attempts),
        Place::HeadPush => {
            let run = builder.head(attempts);
            if let Source::Pipeline(pipeline) = &mut run.source {
                pipeline.event = Event("push".to_owned());
            }
            run
        }
        Place::HeadWithoutJobs(outcome) => {
            let run = builder.head(vec![Vec::new()]);
            run.outcome = outcome;
            run
        }
    }
}

/// The collector reads a passing or a cancelled job's log only on the head.
fn keep_only_the_logs_of_failures(run: &mut Run) {
    for job in run
        .jobs
        .iter_mut()
        .filter(|job| job.outcome != Outcome::Failed)
    {
        job.log = Log::NotFetched;
    }
}

fn log_the_merge(run: &mut Run, base: &Sha) {
    for job in &mut run.jobs {
        if let Log::Read(findings) = &mut job.log {
            findings.tested_merge = Some(Merge {
                head: run.head_sha.to_string(),
                base: base.to_string(),
            });
        }
    }
}
