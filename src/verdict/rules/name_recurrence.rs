//! A check or a test of the same name failed elsewhere. That clears most real failures too, so unless the
//! configuration asks for it, it is only shown.

use std::collections::BTreeSet;

use crate::report::{Action, Cause, Classification, Confidence, Signal, SignalKind, Strength};
use crate::snapshot::{Job, Origin, Run};
use crate::text::count;
use crate::verdict::case::{Case, Trial};
use crate::verdict::ruling::{Ruling, urls};

const OTHER_PULLS: usize = 2;

/// One failed try of this check's name for each other run that has one, newest first.
fn failures_elsewhere<'a>(case: &Case<'a>) -> Vec<(&'a Run, &'a Job)> {
    let in_run = |run: &'a Run| {
        Some((
            run,
            run.failed_tries().find(|job| job.name == case.job.name)?,
        ))
    };
    let mut failures: Vec<_> = case.runs_elsewhere().filter_map(in_run).collect();
    failures.reverse();
    failures
}

pub(super) fn rule(trial: &Trial) -> Option<Ruling> {
    let case = trial.case;
    if case.snapshot.config.recurrence.same_failure
        || !trial.objections.allow_recurrence()
        || !trial.failure.is_readable()
    {
        return None;
    }
    let mut failures = failures_elsewhere(case);
    failures.retain(|(run, _)| {
        matches!(run.origin, Origin::Other { fork: None, .. })
            || case.snapshot.merged_fork_runs.contains(&run.key)
    });
    let pulls = failures
        .iter()
        .map(|(run, _)| &run.origin)
        .collect::<BTreeSet<_>>()
        .len();
    let reason = "The check fails on other pull requests too, which this repository's configuration accepts as flaky.";
    let detail = format!(
        "failed on {}, in {} of {}",
        count(pulls, "other pull request"),
        failures.len(),
        count(case.runs_elsewhere().count(), "run")
    );
    let ruling = Ruling::new(
        Classification::Flaky,
        Confidence::High,
        Cause::FlakyTest,
        Action::Rerun,
        reason,
    );
    (pulls >= OTHER_PULLS).then(|| {
        ruling.with(
            SignalKind::CheckRecurrence,
            Strength::High,
            detail,
            failures.iter().map(|(_, job)| *job),
        )
    })
}

/// What a reviewer who remembers the name would otherwise wonder about.
pub(in crate::verdict) fn context(trial: &Trial) -> Option<Signal> {
    let case = trial.case;
    let of_test = trial
        .failure
        .test()
        .map(|test| case.index.failures_of_test(&test.id()))
        .unwrap_or_default();
    let same_test: Vec<&Job> = of_test
        .iter()
        .rev()
        .filter(|seen| !seen.run.origin.is_own())
        .map(|seen| seen.job)
        .collect();
    if !same_test.is_empty() {
        let detail = format!(
            "a test of this name failed in {} too, which alone proves nothing",
            count(same_test.len(), "other job")
        );
        return Some(Signal {
            kind: SignalKind::TestRecurrence,
            strength: Strength::None,
            detail,
            urls: urls(same_test),
        });
    }
    let failures = Some(failures_elsewhere(case)).filter(|failures| !failures.is_empty())?;
    let runs = count(case.runs_elsewhere().count(), "other run");
    let detail = format!(
        "a check of this name failed in {} of {runs}, which alone proves nothing",
        failures.len()
    );
    Some(Signal {
        kind: SignalKind::CheckRecurrence,
        strength: Strength::None,
        detail,
        urls: urls(failures.iter().map(|(_, job)| *job)),
    })
}
