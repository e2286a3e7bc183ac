//! From rulings to the report's entries: the worst failure decides its job, and the worst job decides its check.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::case::{Case, Trial};
use super::checks::Checks;
use super::evidence::Index;
use super::ruling::{Ruling, severity};
use super::{followers, rules};
use crate::report::{
    Action, Cause, CheckVerdict, Classification, Confidence, CounterSignal, CounterSignalKind,
    FailingTest, Signal, SignalKind, Strength,
};
use crate::snapshot::{Job, Outcome, Run, Snapshot};
use crate::text::shorten;

/// After this many failed attempts a rerun is not advised, so that an unattended caller stops.
const MAX_ATTEMPTS: usize = 3;
const MAX_SIGNALS: usize = 6;
const EXCERPT_LINES: usize = 20;

/// One job's entry, before jobs of one name are folded together.
pub(super) struct Judged<'a> {
    pub run: &'a Run,
    pub job: &'a Job,
    pub entry: CheckVerdict,
}

pub(super) fn entries(snapshot: &Snapshot, checks: &Checks) -> Vec<CheckVerdict> {
    let index = Index::of(snapshot);
    let judge = |&(run, job)| Judged {
        run,
        job,
        entry: judge_job(&Case::new(snapshot, &index, run, job)),
    };
    let mut judged: Vec<Judged> = checks
        .failing
        .iter()
        .chain(&checks.maybe_failing)
        .map(judge)
        .collect();
    followers::take_their_roots_side(snapshot, &mut judged);

    let mut by_check: BTreeMap<_, Vec<CheckVerdict>> = BTreeMap::new();
    let of_whole_runs = checks
        .failed_whole
        .iter()
        .map(|run| (*run, judge_whole_run(run)));
    for (run, entry) in judged
        .into_iter()
        .map(|judged| (judged.run, judged.entry))
        .chain(of_whole_runs)
    {
        by_check
            .entry((
                entry.check_name.clone(),
                run.workflow().map(|workflow| workflow.id),
            ))
            .or_default()
            .push(entry);
    }
    let mut entries: Vec<CheckVerdict> = by_check.into_values().filter_map(fold).collect();
    entries.sort_by_key(|entry| {
        let is_root = entry.cause != Cause::AnotherJob;
        Reverse((
            entry.blocks_merge,
            is_root,
            entry.required == Some(true),
            severity(entry.classification, entry.cause),
        ))
    });
    entries
}

fn fold(mut same_check: Vec<CheckVerdict>) -> Option<CheckVerdict> {
    same_check.sort_by_key(|entry| Reverse(severity(entry.classification, entry.cause)));
    let mut entries = same_check.into_iter();
    let mut worst = entries.next()?;
    for other in entries {
        worst.occurrences += 1;
        worst.required = worst.required.max(other.required);
        let is_new = |test: &FailingTest| {
            !worst
                .failing_tests
                .iter()
                .any(|known| (&known.name, &known.file) == (&test.name, &test.file))
        };
        let more: Vec<_> = other.failing_tests.into_iter().filter(is_new).collect();
        worst.failing_tests.extend(more);
    }
    worst
        .failing_tests
        .sort_by_key(|test| !test.classification.blocks_merge());
    Some(worst)
}

fn judge_job(case: &Case) -> CheckVerdict {
    let trials = case.trials();
    let mut rulings: Vec<(&Trial, Ruling)> = trials
        .iter()
        .map(|trial| (trial, rules::rule_on(trial)))
        .collect();
    rulings.sort_by_key(|(_, ruling)| Reverse(ruling.severity()));
    let Some((deciding, worst)) = rulings.first() else {
        return judge_whole_run(case.run);
    };
    let mut entry = entry_for(case.run, Some(case.job), worst);

    entry.signals = rulings
        .iter()
        .flat_map(|(trial, ruling)| {
            ruling
                .signals
                .iter()
                .map(|signal| attributed(signal, trial, rulings.len()))
        })
        .collect();
    if entry.blocks_merge
        && entry.cause == Cause::Change
        && entry.classification != Classification::Deterministic
    {
        entry.signals.extend(rules::recurrence_of_names(deciding));
    }
    entry.counter_signals = rulings
        .iter()
        .flat_map(|(trial, _)| trial.objections.signals.iter().cloned())
        .collect();
    if let Some(why) = case
        .job
        .findings()
        .and_then(|findings| findings.unaccounted.clone())
    {
        entry.counter_signals.insert(
            0,
            CounterSignal {
                kind: CounterSignalKind::UnaccountedFailures,
                detail: why,
                urls: Vec::new(),
            },
        );
    }
    entry.failing_tests = rulings
        .iter()
        .filter_map(|(trial, ruling)| failing_test(trial, ruling))
        .collect();
    entry.excerpt = excerpt_of(case.job);

    // The strongest go first, so that the cap never drops the one that a verdict rests on.
    entry.signals.sort_by_key(|signal| Reverse(signal.strength));
    keep_first_distinct(&mut entry.signals, |signal| signal.detail.clone());
    keep_first_distinct(&mut entry.counter_signals, |signal| signal.detail.clone());
    if case.base.lacks_the_job {
        allow_for_no_base(&mut entry, &case.snapshot.pull.base_branch);
    }
    let failed_attempts = case
        .run
        .tries_of(&case.job.name)
        .filter(|job| job.outcome.is_red())
        .count()
        .min(case.run.attempt() as usize);
    if entry.action == Action::Rerun && failed_attempts >= MAX_ATTEMPTS {
        entry.action = Action::Investigate;
        entry.reason += &format!(
            " After {failed_attempts} failed attempts, look into it before another rerun."
        );
    }
    entry
}

/// In a job with several failures, a signal says which test it is about.
fn attributed(signal: &Signal, trial: &Trial, failures: usize) -> Signal {
    let is_of_one_failure =
        signal.strength > Strength::None || signal.kind == SignalKind::BaseFails;
    match trial
        .failure
        .test()
        .filter(|_| failures > 1 && is_of_one_failure)
    {
        Some(test) => Signal {
            detail: format!("{}: {}", shorten(&test.name, 100), signal.detail),
            ..signal.clone()
        },
        None => signal.clone(),
    }
}

fn keep_first_distinct<T>(items: &mut Vec<T>, key: impl Fn(&T) -> String) {
    let mut kept = std::collections::BTreeSet::new();
    items.retain(|item| kept.len() < MAX_SIGNALS && kept.insert(key(item)));
}

fn allow_for_no_base(entry: &mut CheckVerdict, branch: &str) {
    entry.confidence = match entry.confidence {
        Confidence::Certain => Confidence::High,
        Confidence::High => Confidence::Moderate,
        Confidence::Moderate | Confidence::Low => Confidence::Low,
    };
    let detail = format!(
        "the job does not run on the base branch, {branch}, so a broken base cannot be ruled out"
    );
    entry.signals.push(Signal {
        kind: SignalKind::NotRunOnBase,
        strength: Strength::None,
        detail,
        urls: Vec::new(),
    });
}

fn failing_test(trial: &Trial, ruling: &Ruling) -> Option<FailingTest> {
    // A file that does not compile has a build error, which the excerpt shows, and no failing test.
    let test = trial.failure.test().filter(|test| !test.does_not_build)?;
    Some(FailingTest {
        name: test.name.clone(),
        file: test.file.clone(),
        line: test.line,
        error: test.error.clone(),
        classification: ruling.classification,
        cause: Some(ruling.cause),
        reproduce: crate::extract::reproduce(crate::extract::TestToRun {
            runner: &test.runner,
            name: &test.name,
            file: test.file.as_deref(),
            scope: test.scope.as_deref(),
        }),
    })
}

/// The log's, or else whatever the check says of itself.
fn excerpt_of(job: &Job) -> String {
    if let Some(findings) = job
        .findings()
        .filter(|findings| !findings.excerpt.is_empty())
    {
        return findings.excerpt.clone();
    }
    let notes = job
        .annotations
        .iter()
        .map(|note| match (&note.path, note.line) {
            (Some(path), Some(line)) => format!("{path}:{line}: {}", note.message),
            _ => note.message.clone(),
        });
    let text: Vec<String> = std::iter::once(job.summary.clone()).chain(notes).collect();
    let lines = text
        .iter()
        .flat_map(|part| part.lines())
        .filter(|line| !line.trim().is_empty());
    lines
        .take(EXCERPT_LINES)
        .map(|line| shorten(line, 400))
        .collect::<Vec<_>>()
        .join("\n")
}

fn judge_whole_run(run: &Run) -> CheckVerdict {
    let reason = match run.outcome {
        Outcome::Cancelled => "The run was cancelled before any job finished.",
        _ if run.has_passes => {
            "The run failed, though none of its jobs did. The run's page says why."
        }
        _ => {
            "The workflow failed to start, which a rerun does not change. The run's page says why."
        }
    };
    entry_for(
        run,
        None,
        &Ruling::new(
            Classification::Unknown,
            Confidence::Low,
            Cause::Unknown,
            Action::Investigate,
            reason,
        ),
    )
}

fn entry_for(run: &Run, job: Option<&Job>, ruling: &Ruling) -> CheckVerdict {
    let workflow = run.workflow();
    CheckVerdict {
        check_name: job
            .map(|job| &job.name)
            .or(workflow.map(|workflow| &workflow.name))
            .cloned()
            .unwrap_or_default(),
        workflow: workflow.map(|workflow| workflow.name.clone()),
        url: job
            .and_then(|job| job.url.clone())
            .or_else(|| run.url.clone()),
        run_id: workflow.map(|workflow| workflow.run_id),
        job_id: workflow.and(job).map(|job| job.id),
        attempt: workflow.map(|workflow| workflow.attempt),
        classification: ruling.classification,
        confidence: ruling.confidence,
        cause: ruling.cause,
        action: ruling.action,
        blocks_merge: ruling.classification.blocks_merge(),
        required: job.and_then(|job| job.required),
        reason: ruling.reason.clone(),
        occurrences: 1,
        signals: Vec::new(),
        counter_signals: Vec::new(),
        failing_tests: Vec::new(),
        omitted_tests: 0,
        excerpt: String::new(),
    }
}
