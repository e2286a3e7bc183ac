//! What was not seen.

use std::collections::{BTreeMap, BTreeSet};

use super::proof::{WholeJob, may_hide_a_conflict};
use super::reporters::is_a_report;
use crate::report::Gap;
use crate::snapshot::{Job, Log, Origin, Outcome, Snapshot};
use crate::text::count;

/// The collector's own gaps, each unread log that could have blocked, and a count of the others.
pub(super) fn of(snapshot: &Snapshot) -> Vec<Gap> {
    let mut of_checks = BTreeSet::new();
    let mut of_earlier_code = BTreeSet::new();
    let mut logs_elsewhere: BTreeMap<&str, usize> = BTreeMap::new();
    for (run, job) in snapshot.jobs() {
        let Some(why) = why_unread(job) else { continue };
        let log = format!("log of {}", job.name);
        match snapshot.origin_of(run) {
            Origin::Head | Origin::Queue => {
                of_checks.insert(Gap::new(log, why));
            }
            Origin::EarlierPush => {
                of_earlier_code.insert(Gap::new(format!("{log} on an earlier push"), why));
            }
            Origin::Base => {
                let base = &snapshot.subject.base_branch;
                of_earlier_code.insert(Gap::new(format!("{log} on {base}"), why));
            }
            Origin::DefaultBranch | Origin::Other => *logs_elsewhere.entry(why).or_default() += 1,
        }
    }
    let collected = snapshot.subject.gaps.iter().chain(&snapshot.history.gaps);
    let collected: BTreeSet<Gap> = collected.cloned().collect();
    let mut gaps: Vec<Gap> = [collected, of_checks, of_earlier_code]
        .into_iter()
        .flatten()
        .collect();
    let mut runs = snapshot.subject.runs.iter();
    if may_hide_a_conflict(snapshot) && runs.any(|run| run.id().is_some()) {
        gaps.push(Gap::new(
            "whether there is a conflict",
            "GitHub has not worked it out yet",
        ));
    }
    gaps.extend(red_runs_left_out(snapshot));
    for (why, logs) in logs_elsewhere {
        let what = format!("{} of other changes", count(logs, "log"));
        gaps.push(Gap::new(what, why));
    }
    gaps
}

/// On a commit, each pipeline whose newest run for an event that does not count is red.
fn red_runs_left_out(snapshot: &Snapshot) -> Vec<Gap> {
    let subject = &snapshot.subject;
    if !subject.is_a_commit() {
        return Vec::new();
    }
    let mut newest = BTreeMap::new();
    for run in subject
        .runs
        .iter()
        .filter(|run| run.outcome != Outcome::Skipped)
    {
        if let Some(its) = run
            .pipeline_run()
            .filter(|its| !its.event.tests_its_branch())
        {
            newest.insert((&its.pipeline, &its.event), (run, its));
        }
    }
    let mut gaps = Vec::new();
    for (run, its) in newest.into_values() {
        if run.outcome == Outcome::Failed && !subject.counts(run) {
            let why = format!(
                "it is red, and does not count here; judge it with --run {}",
                its.id
            );
            gaps.push(Gap::new(format!("{} ({})", its.name, its.event.0), why));
        }
    }
    gaps
}

/// `None` for a log that was read, was not wanted, or is not expected to exist.
fn why_unread(job: &Job) -> Option<&str> {
    match &job.log {
        Log::Unreadable(why) => Some(why),
        Log::Missing if WholeJob::prove(job).is_err() && !is_a_report(job) => {
            Some("GitHub has none")
        }
        Log::Missing | Log::NotFetched | Log::Read(_) => None,
    }
}
