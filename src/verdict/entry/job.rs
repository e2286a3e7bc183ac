//! One red job's entry. Every failure is judged, and the worst decides.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::entry_of_run;
use super::outweighed::outweighed;
use super::whereabouts::{build_error, failed_step, rerun};
use crate::report::{
    Action, Cause, CheckVerdict, Classification, Confidence, CounterSignal, CounterSignalKind,
    FailingTest, MAX_TRIES, Signal, SignalKind, Strength,
};
use crate::snapshot::Job;
use crate::text::shorten;
use crate::verdict::evidence::{Evidence, FailedJob};
use crate::verdict::failure::Failure;
use crate::verdict::ruling::{Ruling, context};
use crate::verdict::{culprit, rules};

const MAX_SIGNALS: usize = 6;
const MAX_ERRORS: usize = 5;
const EXCERPT_LINES: usize = 20;
const EXCERPT_LINE_BYTES: usize = 400;

pub(in crate::verdict) struct JudgedFailure<'a> {
    pub evidence: Evidence<'a>,
    pub ruling: Ruling,
}

/// `None` if there are no `failures`.
pub(super) fn judge<'a>(
    failed_job: &'a FailedJob<'a>,
    failures: Vec<Failure<'a>>,
) -> Option<CheckVerdict> {
    let FailedJob { run, job, .. } = failed_job;
    let failures = judge_failures(failed_job, failures);
    for failure in &failures {
        rules::explain(&failure.evidence, &failure.ruling);
    }
    let worst = failures.first()?;
    let mut entry = CheckVerdict {
        check_name: job.name.clone(),
        url: job.url.clone().or_else(|| run.url.clone()),
        job_id: run.workflow_run().and(job.id).map(|id| id.0),
        provider: job.outside.as_ref().map(|its| its.provider.clone()),
        required: job.required,
        signals: signals(worst, &failures),
        counter_signals: counter_signals(job, &failures),
        broken_since: culprit::broken_since(&worst.evidence, &worst.ruling),
        step: failed_step(failed_job, &worst.evidence.failure),
        errors: failures
            .iter()
            .filter_map(|its| build_error(failed_job, &its.evidence.failure))
            .take(MAX_ERRORS)
            .collect(),
        failing_tests: failures
            .iter()
            .filter_map(|its| failing_test(failed_job, its))
            .collect(),
        excerpt: excerpt(job),
        ..entry_of_run(run, &worst.ruling)
    };
    if failed_job.base.lacks_the_job {
        lower_confidence_without_a_base(&mut entry, &failed_job.snapshot.subject.base_branch);
    }
    stop_advising_reruns(&mut entry, failed_job);
    Some(entry)
}

/// Worst first.
pub(in crate::verdict) fn judge_failures<'a>(
    failed_job: &'a FailedJob<'a>,
    unjudged: Vec<Failure<'a>>,
) -> Vec<JudgedFailure<'a>> {
    let mut failures = Vec::new();
    for failure in unjudged {
        let evidence = Evidence::of(failed_job, failure);
        let ruling = rules::decide(&evidence);
        failures.push(JudgedFailure { evidence, ruling });
    }
    failures.sort_by_key(|failure| Reverse((failure.ruling.severity(), is_sure(&failure.ruling))));
    failures
}

fn is_sure(ruling: &Ruling) -> bool {
    ruling.classification.blocks_merge() && ruling.confidence == Confidence::High
}

fn signals(worst: &JudgedFailure, failures: &[JudgedFailure]) -> Vec<Signal> {
    let mut signals = Vec::new();
    for JudgedFailure { evidence, ruling } in failures {
        for mut signal in ruling.signals.iter().cloned() {
            // In a job with several failures, a signal says which test it is about.
            if let Some(test) = evidence.failure.test()
                && failures.len() > 1
                && (signal.strength > Strength::None || signal.kind == SignalKind::BaseFails)
            {
                signal.detail = format!("{}: {}", shorten(&test.name, 100), signal.detail);
            }
            signals.push(signal);
        }
    }
    if worst.ruling.classification == Classification::Genuine && worst.ruling.cause == Cause::Change
    {
        let outweighed = outweighed(&worst.evidence);
        signals.extend(outweighed.or_else(|| rules::same_name_elsewhere(&worst.evidence)));
    }
    // The strongest go first, so that the cap never drops the one that a verdict rests on.
    signals.sort_by_key(|signal| Reverse(signal.strength));
    first_distinct(signals, |signal| &signal.detail)
}

fn counter_signals(job: &Job, failures: &[JudgedFailure]) -> Vec<CounterSignal> {
    // This goes first, so that the cap never drops what marks a check as held.
    let mut signals = Vec::from_iter(failures.first().and_then(within_reach));
    if let Some(why) = job.findings().and_then(|its| its.unaccounted.clone()) {
        signals.push(CounterSignal {
            kind: CounterSignalKind::UnaccountedFailures,
            detail: why,
            urls: Vec::new(),
        });
    }
    for failure in failures {
        signals.extend_from_slice(&failure.evidence.counter_signals.signals);
    }
    first_distinct(signals, |signal| &signal.detail)
}

/// How the change could have caused a failure that is held, or that it is blamed for.
fn within_reach(JudgedFailure { evidence, ruling }: &JudgedFailure) -> Option<CounterSignal> {
    let is_blamed =
        ruling.classification == Classification::Genuine && ruling.cause == Cause::Change;
    let is_worth_saying =
        is_blamed && evidence.is_in_doubt() && evidence.change.is_a_likely_cause();
    let detail = evidence
        .change
        .words(&evidence.failed_job.snapshot.subject)
        .filter(|_| ruling.is_held || is_worth_saying)?;
    Some(CounterSignal {
        kind: CounterSignalKind::WithinReach,
        detail,
        urls: Vec::new(),
    })
}

fn first_distinct<T>(mut signals: Vec<T>, detail: fn(&T) -> &String) -> Vec<T> {
    let mut seen = BTreeSet::new();
    signals.retain(|signal| seen.insert(detail(signal).clone()));
    signals.truncate(MAX_SIGNALS);
    signals
}

fn failing_test(
    failed_job: &FailedJob,
    JudgedFailure { evidence, ruling }: &JudgedFailure,
) -> Option<FailingTest> {
    let test = evidence.failure.test()?;
    // A file that does not compile has a build error, which `errors` gives, and no failing test.
    if test.does_not_build {
        return None;
    }
    let rerun = rerun(failed_job, test, &evidence.site);
    Some(FailingTest {
        name: test.name.clone(),
        file: rerun.file,
        line: test.line,
        error: test.error.clone(),
        classification: ruling.classification,
        cause: Some(ruling.cause),
        reproduce: rerun.command,
        working_directory: rerun.working_directory,
    })
}

/// The log's, or else whatever the check says of itself.
fn excerpt(job: &Job) -> String {
    if let Some(findings) = job.findings()
        && !findings.excerpt.is_empty()
    {
        return findings.excerpt.clone();
    }
    let mut parts = vec![job.summary.clone()];
    for note in &job.annotations {
        parts.push(match (&note.path, note.line) {
            (Some(path), Some(line)) => format!("{path}:{line}: {}", note.message),
            _ => note.message.clone(),
        });
    }
    let lines: Vec<String> = parts
        .iter()
        .flat_map(|part| part.lines())
        .filter(|line| !line.trim().is_empty())
        .take(EXCERPT_LINES)
        .map(|line| shorten(line, EXCERPT_LINE_BYTES))
        .collect();
    lines.join("\n")
}

fn lower_confidence_without_a_base(entry: &mut CheckVerdict, branch: &str) {
    entry.confidence = match entry.confidence {
        Confidence::Certain => Confidence::High,
        Confidence::High => Confidence::Moderate,
        Confidence::Moderate | Confidence::Low => Confidence::Low,
    };
    let detail = format!(
        "the job does not run on the base branch, {branch}, so a broken base cannot be ruled out"
    );
    let signal = context(SignalKind::NotRunOnBase, detail, []);
    entry.signals.push(signal);
}

fn stop_advising_reruns(entry: &mut CheckVerdict, FailedJob { run, job, .. }: &FailedJob) {
    let red_tries = run.tries_of(&job.name).filter(|job| job.outcome.is_red());
    // Jobs that share a name can have more tries between them than the run has attempts.
    let failed_attempts = red_tries.count().min(run.attempt() as usize);
    if entry.action == Action::Rerun && failed_attempts >= MAX_TRIES {
        entry.action = Action::Investigate;
        entry.reason += &format!(
            " After {failed_attempts} failed attempts, look into it before another rerun."
        );
    }
}
