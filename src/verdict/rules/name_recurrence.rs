//! A check or a test of the same name failed elsewhere. That clears most real failures too, so
//! unless the configuration asks for it, it is only shown.

use std::collections::BTreeSet;

use super::{Rule, WhyNot, require, require_readable};
use crate::report::{Signal, SignalKind, Strength};
use crate::snapshot::{Job, Origin, Run};
use crate::text::count;
use crate::verdict::evidence::{ClearingBy, Evidence, FailedJob};
use crate::verdict::ruling::{Ruling, context, signal};

pub(super) const RULE: Rule = Rule {
    name: "name_recurrence",
    apply,
};

const OTHER_PULLS_NEEDED: usize = 2;
const REASON: &str = "The check fails on other pull requests too, which this repository's \
                      configuration accepts as flaky.";

fn apply(evidence: &Evidence) -> Result<Ruling, WhyNot> {
    let (failed_job, snapshot) = (evidence.failed_job, evidence.failed_job.snapshot);
    if snapshot.config().recurrence.same_failure {
        return Err("the configuration does not turn it on");
    }
    require_readable(evidence)?;
    require(evidence, ClearingBy::Recurrence)?;
    let mut failures = failures_of_the_check(failed_job);
    failures.retain(|(run, _)| {
        snapshot.origin_of(run) == Origin::Other && snapshot.history.trusts(run)
    });
    let branches: BTreeSet<_> = failures.iter().map(|(run, _)| &run.branch).collect();
    if branches.len() < OTHER_PULLS_NEEDED {
        return Err("the check failed on fewer than two other pull requests");
    }
    let detail = format!(
        "failed on {}, in {} of {}",
        count(branches.len(), "other pull request"),
        failures.len(),
        count(failed_job.runs_elsewhere().count(), "run")
    );
    let jobs = failures.iter().map(|(_, job)| *job);
    let recurrence = signal(SignalKind::CheckRecurrence, Strength::High, detail, jobs);
    Ok(Ruling::flaky(RULE.name, REASON).with(recurrence))
}

/// One failed try of this check's name for each other run that has one, newest first.
fn failures_of_the_check<'a>(failed_job: &FailedJob<'a>) -> Vec<(&'a Run, &'a Job)> {
    let mut failures = Vec::new();
    for run in failed_job.runs_elsewhere().rev() {
        if let Some(job) = run
            .failed_tries()
            .find(|job| job.name == failed_job.job.name)
        {
            failures.push((run, job));
        }
    }
    failures
}

/// What a reviewer who remembers the name would otherwise wonder about.
pub(in crate::verdict) fn same_name_elsewhere(evidence: &Evidence) -> Option<Signal> {
    same_test_elsewhere(evidence).or_else(|| same_check_elsewhere(evidence.failed_job))
}

fn same_test_elsewhere(
    Evidence {
        failed_job,
        failure,
        ..
    }: &Evidence,
) -> Option<Signal> {
    let newest_first = failed_job.sightings.of_test(failure.test()).iter().rev();
    let jobs: Vec<&Job> = newest_first
        .filter(|seen| !failed_job.snapshot.is_own(seen.run))
        .map(|seen| seen.job)
        .collect();
    if jobs.is_empty() {
        return None;
    }
    let detail = format!(
        "this test failed in {} too, which does not make it flaky",
        count(jobs.len(), "other job")
    );
    Some(context(SignalKind::TestRecurrence, detail, jobs))
}

fn same_check_elsewhere(failed_job: &FailedJob) -> Option<Signal> {
    let failures = failures_of_the_check(failed_job);
    if failures.is_empty() {
        return None;
    }
    let detail = format!(
        "this check failed in {} of {} too, which does not make it flaky",
        failures.len(),
        count(failed_job.runs_elsewhere().count(), "other run")
    );
    let jobs = failures.iter().map(|(_, job)| *job);
    Some(context(SignalKind::CheckRecurrence, detail, jobs))
}
