//! The report's entries, one for each failing check.
//!
//! `job` makes an entry of each red job, which its worst failure decides, and `follower` of each
//! that another job turned red. This file folds the jobs of one name together, where the worst job decides, and puts the entries in order.

mod follower;
mod job;
mod outweighed;
mod whereabouts;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::change::ChangedFiles;
use super::checks::Checks;
use super::evidence::{FailedJob, Sightings};
use super::failure::Failure;
use super::followers;
use super::ruling::{Ruling, Severity};
use crate::report::{Cause, CheckVerdict, FailingTest};
use crate::snapshot::{Job, Outcome, Run, Snapshot};
pub(super) use job::judge_failures;

/// One job's entry, before jobs of one name are folded together.
struct JudgedJob<'a> {
    run: &'a Run,
    job: &'a Job,
    entry: CheckVerdict,
}

/// Blockers first.
pub(super) fn entries(snapshot: &Snapshot, checks: &Checks) -> Vec<CheckVerdict> {
    let sightings = Sightings::in_snapshot(snapshot);
    let changed = ChangedFiles::of(&snapshot.subject);
    let red_jobs = checks.failing.iter().chain(&checks.maybe_failing);
    let (mut following, roots): (Vec<_>, Vec<_>) =
        red_jobs.partition(|(run, job)| followers::is_follower(snapshot, run, job));
    let mut judged = Vec::new();
    for (run, job) in roots {
        let failed_job = FailedJob::new(snapshot, &sightings, &changed, run, job);
        let entry = job::judge(&failed_job, Failure::all_in(job));
        judged.extend(entry.map(|entry| JudgedJob { run, job, entry }));
    }
    // A gate follows a cancelled job too, where that has a failure of its own.
    following.sort_by_key(|(run, job)| !followers::was_cancelled(run, job));
    let mut followed = Vec::new();
    for (run, job) in following {
        let failed_job = FailedJob::new(snapshot, &sightings, &changed, run, job);
        let entry = follower::judge(&failed_job, &judged, &followed);
        followed.extend(entry.map(|entry| JudgedJob { run, job, entry }));
    }
    judged.append(&mut followed);

    let of_jobs = judged.into_iter().map(|job| (job.run, job.entry));
    let of_runs = checks.failed_runs.iter().map(|&run| (run, failed_run(run)));
    let mut by_check: BTreeMap<_, Vec<CheckVerdict>> = BTreeMap::new();
    for (run, entry) in of_jobs.chain(of_runs) {
        let check = (entry.check_name.clone(), run.pipeline_id());
        by_check.entry(check).or_default().push(entry);
    }
    folded_and_sorted(by_check.into_values())
}

/// The entries of a branch's several commits, as one list.
pub(super) fn joined(entries: Vec<CheckVerdict>) -> Vec<CheckVerdict> {
    let mut by_check: BTreeMap<_, Vec<CheckVerdict>> = BTreeMap::new();
    for entry in entries {
        let check = (entry.check_name.clone(), entry.workflow.clone());
        by_check.entry(check).or_default().push(entry);
    }
    folded_and_sorted(by_check.into_values())
}

fn folded_and_sorted(checks: impl Iterator<Item = Vec<CheckVerdict>>) -> Vec<CheckVerdict> {
    let mut entries: Vec<CheckVerdict> = checks.filter_map(fold).collect();
    entries.sort_by_key(|entry| {
        let is_root = entry.cause != Cause::AnotherJob;
        let is_required = entry.required == Some(true);
        Reverse((entry.blocks_merge, is_root, is_required, severity(entry)))
    });
    entries
}

fn severity(entry: &CheckVerdict) -> Severity {
    Severity::of(entry.classification, entry.cause, entry.is_held())
}

/// The worst entry of a check, with the failing tests of all.
fn fold(mut same_check: Vec<CheckVerdict>) -> Option<CheckVerdict> {
    same_check.sort_by_key(|entry| Reverse(severity(entry)));
    let mut entries = same_check.into_iter();
    let mut worst = entries.next()?;
    let id = |test: &FailingTest| (test.name.clone(), test.file.clone());
    let mut known: BTreeSet<_> = worst.failing_tests.iter().map(id).collect();
    for mut other in entries {
        worst.occurrences += other.occurrences;
        worst.required = worst.required.max(other.required);
        other
            .failing_tests
            .retain(|test| !known.contains(&id(test)));
        known.extend(other.failing_tests.iter().map(id));
        worst.failing_tests.append(&mut other.failing_tests);
    }
    worst
        .failing_tests
        .sort_by_key(|test| !test.classification.blocks_merge());
    Some(worst)
}

/// The entry of a run that is red without a red job.
fn failed_run(run: &Run) -> CheckVerdict {
    let reason = if run.outcome == Outcome::Cancelled {
        "The run was cancelled before any job finished."
    } else if run.has_passes {
        "The run failed, though none of its jobs did. The run's page says why."
    } else {
        "The workflow failed to start, which a rerun does not change. The run's page says why."
    };
    entry_of_run(run, &Ruling::unknown("failed_run", reason))
}

/// An entry that says what is known of the run, and nothing yet of a job.
fn entry_of_run(run: &Run, ruling: &Ruling) -> CheckVerdict {
    let pipeline = run.workflow_run();
    let workflow = pipeline.map(|pipeline| pipeline.name.clone());
    CheckVerdict {
        check_name: workflow.clone().unwrap_or_default(),
        workflow,
        url: run.url.clone(),
        run_id: pipeline.map(|pipeline| pipeline.id.0),
        job_id: None,
        provider: None,
        attempt: pipeline.map(|pipeline| pipeline.attempt),
        classification: ruling.classification,
        confidence: ruling.confidence,
        cause: ruling.cause,
        action: ruling.action,
        blocks_merge: ruling.classification.blocks_merge(),
        required: None,
        rule: ruling.rule.to_owned(),
        reason: ruling.reason.clone(),
        occurrences: 1,
        signals: Vec::new(),
        counter_signals: Vec::new(),
        broken_since: None,
        step: None,
        errors: Vec::new(),
        failing_tests: Vec::new(),
        omitted_tests: 0,
        excerpt: String::new(),
    }
}
