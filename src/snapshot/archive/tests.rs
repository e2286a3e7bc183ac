//! An archive that was listed later gives the same snapshot as one that was listed at the moment.

use jiff::{SignedDuration, Timestamp};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::snapshot::*;

const WINDOW: SignedDuration = SignedDuration::from_mins(150);
const NAMES: [&str; 2] = ["unit", "lint"];
const FORK: u64 = 3;
const END_OF_TIME: i64 = 10_000;

/// A run. Times are minutes.
#[derive(Debug, Clone)]
struct Push {
    /// 0 for the base.
    pull: u64,
    pipeline: u64,
    /// For each attempt, the pause before it, and each job's length and whether it passes. A rerun
    /// leaves out the second job if that would be short.
    attempts: Vec<(i64, [(i64, bool); 2])>,
}

fn pushes() -> impl Strategy<Value = Vec<Push>> {
    let job = || (1..40_i64, any::<bool>());
    let attempts = proptest::collection::vec((1..60_i64, [job(), job()]), 1..4);
    let push = (0..4_u64, 0..2_u64, attempts);
    proptest::collection::vec(
        push.prop_map(|(pull, pipeline, attempts)| Push {
            pull,
            pipeline,
            attempts,
        }),
        2..14,
    )
}

fn time(minutes: i64) -> Timestamp {
    Timestamp::UNIX_EPOCH + SignedDuration::from_mins(minutes)
}

fn branch(pull: u64) -> Branch {
    match pull {
        0 => Branch::here("main"),
        FORK => Branch {
            name: "main".to_owned(),
            home: Home::Fork(None),
        },
        _ => Branch::here(&format!("change-{pull}")),
    }
}

/// The run as GitHub lists it at `now`.
fn run_at(id: u64, push: &Push, now: i64) -> Run {
    let mut clock = 20 * id as i64;
    let created = time(clock);
    let (mut jobs, mut attempt) = (Vec::<Job>::new(), 0);
    for (pause, results) in &push.attempts {
        let start = clock + if attempt == 0 { 0 } else { *pause };
        if start > now {
            break;
        }
        attempt += 1;
        for (name, (length, passes)) in NAMES.iter().zip(results) {
            let number = 100 * id + jobs.len() as u64;
            if attempt > 1 && *name == NAMES[1] && *length < 20 {
                let (id, key) = (Some(JobId(number)), JobKey(number.to_string()));
                jobs.push(Job {
                    id,
                    key,
                    ..jobs[jobs.len() - 2].clone()
                });
                continue;
            }
            let outcome = match (start + length <= now, passes) {
                (false, _) => Outcome::Running,
                (true, true) => Outcome::Passed,
                (true, false) => Outcome::Failed,
            };
            jobs.push(Job {
                id: Some(JobId(number)),
                started_at: Some(time(start)),
                completed_at: outcome.is_finished().then(|| time(start + length)),
                ..Job::new(JobKey(number.to_string()), (*name).to_owned(), outcome)
            });
            clock = clock.max(start + length);
        }
    }
    let has = |outcome: &Outcome| jobs.iter().rev().take(2).any(|job| job.outcome == *outcome);
    let outcome = [Outcome::Running, Outcome::Failed].into_iter().find(has);
    let source = Source::Pipeline(PipelineRun {
        pipeline: PipelineId::Actions(push.pipeline),
        name: String::new(),
        id: RunId(id),
        event: Event(
            if push.pull == 0 {
                "push"
            } else {
                "pull_request"
            }
            .to_owned(),
        ),
        attempt,
    });
    let (key, head) = (RunKey(id.to_string()), Sha(id.to_string()));
    let mut run = Run::new(
        key,
        source,
        head,
        created,
        outcome.unwrap_or(Outcome::Passed),
    );
    run.updated_at = jobs
        .iter()
        .filter_map(|job| job.completed_at.or(job.started_at))
        .max()
        .unwrap();
    run.branch = Some(branch(push.pull));
    run.jobs = jobs;
    run.listed.everything = true;
    run.drop_copies();
    run
}

/// Each pull request is merged half an hour after its last push.
fn archive_at(pushes: &[Push], now: i64) -> Archive {
    let begun = (0..).zip(pushes).filter(|(id, _)| 20 * *id as i64 <= now);
    let runs: Vec<Run> = begun.map(|(id, push)| run_at(id, push, now)).collect();
    let mut pulls = Vec::new();
    for number in 1..4 {
        let own = runs.iter().filter(|run| run.branch == Some(branch(number)));
        let commits: Vec<Sha> = own.clone().map(|run| run.head_sha.clone()).collect();
        let Some((first, head)) = own.clone().next().zip(commits.last()) else {
            continue;
        };
        let merged_at = 20 * pushes.iter().rposition(|its| its.pull == number).unwrap() as i64 + 30;
        pulls.push(PastPull {
            number: PullNumber(number),
            author: Some(number.to_string()),
            branch: branch(number),
            base_branch: "main".to_owned(),
            base: Sha("base".to_owned()),
            opened_at: first.created_at,
            closed_at: (merged_at <= now).then(|| time(merged_at)),
            merged_as: (merged_at <= now).then(|| Sha(format!("merge {number}"))),
            head: head.clone(),
            files: Files {
                paths: commits.iter().map(ToString::to_string).collect(),
                complete: true,
            },
            commits: commits.clone(),
            branched_from: None,
        });
    }
    Archive::new(Repository::default(), runs, pulls)
}

/// Files that are not known are looked up for their own head, so they stand for any.
fn fill_in_files(late: &mut Snapshot, then: &Snapshot) {
    let others = late.history.pulls.iter_mut().zip(&then.history.pulls);
    let others = others.map(|(late, then)| (&mut late.files, &then.files));
    for (late, then) in others.chain([(&mut late.subject.files, &then.subject.files)]) {
        if *late == Files::default() {
            *late = then.clone();
        }
    }
}

proptest! {
    #![proptest_config(Config { cases: 300, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn what_happens_after_a_moment_changes_nothing(pushes in pushes()) {
        let whole = archive_at(&pushes, END_OF_TIME);
        for moment in whole.moments(Timestamp::MIN) {
            let then = archive_at(&pushes, moment.at.as_second() / 60);
            let moments = then.moments(Timestamp::MIN);
            let same = moments.iter().find(|its| its.run.is(moment.run) && its.at == moment.at);
            let seen_then = then.as_of(same.expect("the moment was one then too"), WINDOW);

            let mut seen_later = whole.as_of(&moment, WINDOW);

            fill_in_files(&mut seen_later, &seen_then);
            prop_assert_eq!(&seen_later, &seen_then);
            seen_later.cut_at(moment.at);
            prop_assert_eq!(seen_later, seen_then, "a second cut changed it");
        }
    }
}
