//! A follower's entry. It takes the class of its worst root, unless it has a worse failure of its own.

use super::{JudgedJob, job, severity};
use crate::report::{
    Action, Cause, CheckVerdict, Classification, CounterSignalKind, Signal, SignalKind, Strength,
};
use crate::snapshot::{Job, same_matrix};
use crate::verdict::evidence::FailedJob;
use crate::verdict::failure::Failure;
use crate::verdict::followers::was_cancelled;
use crate::verdict::proof::WholeJob;
use crate::verdict::reporters::{is_a_report, jobs_reported_on};

const RULE: &str = "follower";

/// Without a root it is judged like any job, and so blocks.
pub(super) fn judge(
    failed_job: &FailedJob,
    roots: &[JudgedJob],
    other_followers: &[JudgedJob],
) -> Option<CheckVerdict> {
    let follower = failed_job.job;
    if is_a_report(follower) {
        return judge_a_report(failed_job, roots);
    }
    let mut roots: Vec<&JudgedJob> = roots.iter().collect();
    if !was_cancelled(failed_job.run, follower)
        && roots.iter().any(|root| root.run.is(failed_job.run))
    {
        let cancelled = other_followers
            .iter()
            .filter(|other| was_cancelled(other.run, other.job));
        roots.extend(cancelled.filter(|other| other.entry.cause != Cause::AnotherJob));
    }
    let entry = job::judge(failed_job, Failure::all_in(follower))?;
    let Some(root) = worst_root(failed_job, roots) else {
        return Some(entry);
    };
    if let Some(own) = job::judge(failed_job, failures_of_its_own(failed_job))
        && stands_alone(&own, root)
    {
        return Some(own);
    }
    tracing::debug!("{}: {RULE} of {}", follower.name, root.check_name);
    Some(follow(failed_job, entry, root))
}

/// A reporter's check follows the worst of the jobs whose tests it names, in whichever run.
fn judge_a_report(report: &FailedJob, roots: &[JudgedJob]) -> Option<CheckVerdict> {
    let entry = job::judge(report, Failure::all_in(report.job))?;
    let jobs: Vec<&Job> = roots.iter().map(|root| root.job).collect();
    let named = jobs_reported_on(report.job, &jobs);
    let roots = roots
        .iter()
        .filter(|root| named.iter().any(|job| job.is(root.job)));
    Some(
        match roots
            .map(|root| &root.entry)
            .max_by_key(|root| severity(root))
        {
            Some(root) => follow(report, entry, root),
            None => entry,
        },
    )
}

/// A job can fail a test or its build before it is cancelled. A flake beside it is no excuse.
fn failures_of_its_own<'a>(failed_job: &FailedJob<'a>) -> Vec<Failure<'a>> {
    let (run, follower) = (failed_job.run, failed_job.job);
    let mut failures = Failure::in_log(follower);
    if !was_cancelled(run, follower) {
        // A gate's own error is the one that mirrors the others.
        failures.retain(|failure| failure.test().is_some() || failure.is_build_error());
    }
    // The log of a gate that the configuration names is never read.
    if was_cancelled(run, follower) || follower.findings().is_some() {
        failures.extend(WholeJob::prove(follower).err().map(Failure::Unreadable));
    }
    failures
}

fn stands_alone(own: &CheckVerdict, root: &CheckVerdict) -> bool {
    match own.classification {
        Classification::Genuine | Classification::Deterministic => true,
        _ if own.blocks_merge || own.is_held() => severity(own) > severity(root),
        _ => false,
    }
}

/// Of the follower's run, or of its own matrix if fail-fast cancelled it.
fn worst_root<'a>(
    follower: &FailedJob,
    mut in_run: Vec<&'a JudgedJob>,
) -> Option<&'a CheckVerdict> {
    in_run.retain(|root| root.run.is(follower.run));
    let mut in_matrix = in_run.clone();
    in_matrix.retain(|root| same_matrix(&root.job.name, &follower.job.name));
    let candidates = if was_cancelled(follower.run, follower.job) && !in_matrix.is_empty() {
        in_matrix
    } else {
        in_run
    };
    let entries = candidates.into_iter().map(|root| &root.entry);
    entries.max_by_key(|root| severity(root))
}

fn follow(follower: &FailedJob, entry: CheckVerdict, root: &CheckVerdict) -> CheckVerdict {
    let name = &root.check_name;
    // The follower of a held check is held too.
    let mut counter_signals = root.counter_signals.clone();
    counter_signals
        .retain(|signal| root.is_held() && signal.kind == CounterSignalKind::WithinReach);
    CheckVerdict {
        rule: RULE.to_owned(),
        classification: root.classification,
        confidence: root.confidence,
        blocks_merge: root.blocks_merge,
        cause: Cause::AnotherJob,
        action: Action::None,
        reason: if was_cancelled(follower.run, follower.job) {
            format!("It was cancelled when {name} failed.")
        } else {
            format!("It only reports that {name} failed.")
        },
        signals: vec![Signal {
            kind: SignalKind::FollowsJob,
            strength: Strength::None,
            detail: format!("follows {name}"),
            urls: root.url.iter().cloned().collect(),
        }],
        counter_signals,
        broken_since: root.broken_since.clone(),
        errors: Vec::new(),
        excerpt: String::new(),
        ..entry
    }
}
