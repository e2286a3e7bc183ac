//! A new advisory or toolchain breaks every change at once. It still blocks, but it is not this
//! author's to fix. This rule is not in the table: it amends `build_error` and `genuine`.

use jiff::Timestamp;

use crate::report::{Action, Cause, SignalKind};
use crate::snapshot::Outcome;
use crate::verdict::evidence::{Evidence, FailedJob, independent_pair};
use crate::verdict::ruling::{Ruling, context};

const NAME: &str = "broken_everywhere";
const REASON: &str =
    "Unrelated changes fail in the same way, so something outside the repository has changed.";

/// `ruling`, with the environment as its cause if unrelated changes fail identically and the job
/// has not passed since.
pub(super) fn amend(evidence: &Evidence, ruling: Ruling) -> Ruling {
    let subject = &evidence.failed_job.snapshot.subject;
    if evidence.change.touches() || !subject.files.complete {
        return ruling;
    }
    let last_pass = last_possible_pass(evidence.failed_job);
    let mut since = evidence.seen_elsewhere();
    since.retain(|seen| {
        !seen.sighting().passed_on_retry && seen.sighting().job.started_at > last_pass
    });
    let mut action = Action::FixSeparately;
    if subject.is_a_commit() {
        // Whatever ran after the commit had landed may have the failure from it.
        let landed = subject.runs.iter().filter(|run| run.is_of_a_pipeline());
        let landed = landed.map(|run| run.created_at).min();
        since.retain(|seen| Some(seen.sighting().run.created_at) < landed);
        action = Action::Fix;
    }
    let Some([first, second]) = independent_pair(evidence, since) else {
        return ruling;
    };
    let detail = format!(
        "{} and {} fail identically, and the job has not passed since",
        first.place(),
        second.place()
    );
    let ruling = Ruling {
        rule: NAME,
        cause: Cause::Environment,
        action,
        reason: REASON.to_owned(),
        ..ruling
    };
    let jobs = [first.sighting().job, second.sighting().job];
    ruling.with(context(SignalKind::BrokenEverywhere, detail, jobs))
}

fn last_possible_pass(failed_job: &FailedJob) -> Option<Timestamp> {
    let name = &failed_job.job.name;
    let mut passes = Vec::new();
    for run in &failed_job.other_runs {
        let passed = run.tries_of(name).filter(|job| job.has_passed());
        passes.extend(passed.filter_map(|job| job.started_at));
        // A green run whose jobs were not listed may have passed the job.
        if run.outcome == Outcome::Passed && !run.lists_all_tries_of(name) {
            passes.push(run.created_at);
        }
    }
    passes.into_iter().max()
}
