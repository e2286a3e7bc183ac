//! A *follower* is red only because another job is: fail-fast cancelled it, or it is a gate that
//! mirrors the rest. A job that failed by itself is a *root*.

use super::ending::Ending;
use super::entry::{JudgedJob, severity};
use crate::report::{Action, Cause, CheckVerdict, Classification, Signal, SignalKind, Strength};
use crate::snapshot::{Job, Snapshot, same_matrix};

const RULE: &str = "follower";

/// Its name alone never says so, but the configuration may.
pub(super) fn is_follower(snapshot: &Snapshot, job: &Job) -> bool {
    was_cancelled(job)
        || job.findings().is_some_and(|its| its.mirrors_other_jobs)
        || snapshot.config().checks.gates.contains(&job.name)
}

fn was_cancelled(job: &Job) -> bool {
    Ending::of(job) == Ending::FailFast
}

/// Gives each follower the class of its worst root. Without a root it keeps its own, which blocks.
pub(super) fn copy_verdicts_of_roots(snapshot: &Snapshot, judged: &mut [JudgedJob]) {
    let (followers, roots): (Vec<_>, Vec<_>) = judged
        .iter_mut()
        .partition(|judged| is_follower(snapshot, judged.job));
    let roots: Vec<&JudgedJob> = roots.into_iter().map(|root| &*root).collect();
    for follower in followers {
        if has_a_real_failure_of_its_own(&follower.entry) {
            continue;
        }
        if let Some(root) = worst_root(follower, &roots) {
            tracing::debug!("{}: {RULE} of {}", follower.job.name, root.check_name);
            follow(follower, root);
        }
    }
}

/// A job can fail a test or its build before it is cancelled. A flake beside it is no excuse.
fn has_a_real_failure_of_its_own(entry: &CheckVerdict) -> bool {
    let mut tests = entry.failing_tests.iter();
    entry.classification == Classification::Deterministic
        || tests.any(|test| test.classification.blocks_merge())
}

/// Of the follower's run, or of its own matrix if fail-fast cancelled it.
fn worst_root<'a>(follower: &JudgedJob, roots: &[&'a JudgedJob]) -> Option<&'a CheckVerdict> {
    let mut in_run = roots.to_vec();
    in_run.retain(|root| root.run.is(follower.run));
    let mut in_matrix = in_run.clone();
    in_matrix.retain(|root| same_matrix(&root.job.name, &follower.job.name));
    let candidates = if was_cancelled(follower.job) && !in_matrix.is_empty() {
        in_matrix
    } else {
        in_run
    };
    let entries = candidates.into_iter().map(|root| &root.entry);
    entries.max_by_key(|root| severity(root))
}

fn follow(JudgedJob { job, entry, .. }: &mut JudgedJob, root: &CheckVerdict) {
    let name = &root.check_name;
    entry.rule = RULE.to_owned();
    entry.classification = root.classification;
    entry.confidence = root.confidence;
    entry.blocks_merge = root.blocks_merge;
    entry.cause = Cause::AnotherJob;
    entry.action = Action::None;
    entry.reason = if was_cancelled(job) {
        format!("It was cancelled when {name} failed.")
    } else {
        format!("It only reports that {name} failed.")
    };
    entry.signals = vec![Signal {
        kind: SignalKind::FollowsJob,
        strength: Strength::None,
        detail: format!("follows {name}"),
        urls: root.url.iter().cloned().collect(),
    }];
    entry.counter_signals.clear();
    entry.excerpt.clear();
}
