//! Jobs that are red only because another is: cancelled by fail-fast, or a gate that mirrors the rest.

use super::ending::Ending;
use super::entry::Judged;
use super::ruling::severity;
use crate::report::{Action, Cause, CheckVerdict, Classification, Signal, SignalKind, Strength};
use crate::snapshot::{Job, Snapshot};

/// Whether the job has no failure of its own. Its name alone never says so, but the configuration may.
pub(super) fn is_follower(snapshot: &Snapshot, job: &Job) -> bool {
    Ending::of(job) == Ending::FailFast
        || job
            .findings()
            .is_some_and(|findings| findings.mirrors_other_jobs)
        || snapshot.config.checks.gates.contains(&job.name)
}

/// A follower gets the class of the worst root in its run. Without a root it keeps its own verdict, which blocks.
pub(super) fn take_their_roots_side(snapshot: &Snapshot, judged: &mut [Judged]) {
    let (followers, roots): (Vec<usize>, Vec<usize>) =
        (0..judged.len()).partition(|&at| is_follower(snapshot, judged[at].job));
    for at in followers {
        let (run, job) = (judged[at].run, judged[at].job);
        if has_a_real_failure_of_its_own(&judged[at].entry) {
            continue;
        }
        let in_run: Vec<&Judged> = roots
            .iter()
            .map(|&root| &judged[root])
            .filter(|root| root.run.key == run.key)
            .collect();
        let was_cancelled = Ending::of(job) == Ending::FailFast;
        let is_its_matrix = |root: &&&Judged| {
            was_cancelled && crate::snapshot::same_family(&root.job.name, &job.name)
        };
        let of_its_matrix: Vec<&Judged> = in_run.iter().filter(is_its_matrix).copied().collect();
        let candidates = if of_its_matrix.is_empty() {
            in_run
        } else {
            of_its_matrix
        };
        let worst = candidates
            .into_iter()
            .map(|root| &root.entry)
            .max_by_key(|root| severity(root.classification, root.cause));
        if let Some(followed) = worst.map(|root| follow(&judged[at].entry, root, was_cancelled)) {
            judged[at].entry = followed;
        }
    }
}

/// A job can fail a test or its build before it is cancelled, and a flake beside it does not excuse that.
fn has_a_real_failure_of_its_own(entry: &CheckVerdict) -> bool {
    entry.classification == Classification::Deterministic
        || entry
            .failing_tests
            .iter()
            .any(|test| test.classification.blocks_merge())
}

fn follow(own: &CheckVerdict, root: &CheckVerdict, was_cancelled: bool) -> CheckVerdict {
    let name = &root.check_name;
    let urls = root.url.iter().cloned().collect();
    CheckVerdict {
        classification: root.classification,
        confidence: root.confidence,
        cause: Cause::AnotherJob,
        action: Action::None,
        blocks_merge: root.blocks_merge,
        reason: if was_cancelled {
            format!("It was cancelled when {name} failed.")
        } else {
            format!("It only reports that {name} failed.")
        },
        signals: vec![Signal {
            kind: SignalKind::FollowsJob,
            strength: Strength::None,
            detail: format!("follows {name}"),
            urls,
        }],
        counter_signals: Vec::new(),
        excerpt: String::new(),
        ..own.clone()
    }
}
