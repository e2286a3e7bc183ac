//! The head was tested. That nothing is red does not show it: a check may simply not have run.

use std::collections::{BTreeMap, BTreeSet};

use super::hidden_failures::hidden_failures;
use crate::report::Gap;
use crate::repository::file_kind::FileKind;
use crate::snapshot::{Event, Origin, Outcome, PipelineId, Run, Sha, Snapshot, Source};

pub(in crate::verdict) struct CiRan(());

/// So far back a branch is searched for a red job that its newest run lacks, which may have been
/// renamed since, and for one that it skipped.
pub(crate) const EARLIER_RUNS_OF_A_BRANCH: usize = 10;
const EARLIER_RUNS_FOR_A_SKIP: usize = 100;

const NOT_AGAIN: &str =
    "it was red or cancelled on an earlier push, and has not run on this commit";
const OVERRIDDEN: &str = "a maintainer has overridden it, and it has not passed";
const REQUIRED: &str = "the base branch requires it, and it has not reported on this commit";
const SKIPPED: &str = "it was red or cancelled before, and this commit's newest run left it out";

impl CiRan {
    /// The error lists what has not been seen to run.
    pub fn prove(snapshot: &Snapshot) -> Result<Self, Vec<Gap>> {
        let mut unproven = BTreeSet::new();
        if snapshot.subject.has_a_conflict() {
            let why = "GitHub runs no pull_request workflow while there is a conflict";
            unproven.insert(Gap::new("checks of the merged code", why));
        }
        let needs = snapshot.subject.merge_needs();
        if let Some(why) = needs.and_then(|its| its.required_unseen.as_ref()) {
            unproven.insert(Gap::new("the checks that the base branch requires", why));
        }
        let unreported = required_but_unreported(snapshot).into_iter();
        unproven.extend(unreported.map(|name| Gap::new(name, REQUIRED)));
        if snapshot.subject.pushes_unseen {
            let why =
                "they could not be listed, so a check that was red there may not have run again";
            unproven.insert(Gap::new("the checks of earlier pushes", why));
        }
        for earlier in last_runs_before_the_head(snapshot) {
            let names = checks_that_never_ran_again(snapshot, earlier).into_iter();
            unproven.extend(names.map(|name| Gap::new(name, NOT_AGAIN)));
        }
        for runs in runs_by_pipeline(snapshot) {
            unproven.extend(jobs_skipped_since(snapshot, &runs));
        }
        unproven.extend(overridden_checks(snapshot));
        unproven.extend(hidden_failures(snapshot));
        if unproven.is_empty() {
            Ok(Self(()))
        } else {
            Err(unproven.into_iter().collect())
        }
    }
}

pub(crate) fn required_but_unreported(snapshot: &Snapshot) -> Vec<&str> {
    let subject = &snapshot.subject;
    let mut reported = BTreeSet::new();
    for run in &subject.runs {
        if run.head_sha == subject.head && snapshot.subject.counts(run) {
            reported.extend(run.passed.iter().chain(&run.skipped));
            reported.extend(run.jobs.iter().map(|job| &job.name));
        }
    }
    let required = subject
        .merge_needs()
        .into_iter()
        .flat_map(|its| &its.required);
    let ignored = &snapshot.config().checks.ignore;
    let unreported =
        required.filter(|name| !reported.contains(name) && !ignored.contains(None, name));
    unreported.map(String::as_str).collect()
}

fn overridden_checks(snapshot: &Snapshot) -> impl Iterator<Item = Gap> {
    let runs = snapshot.subject.runs.iter();
    let statuses = runs.filter(|run| run.source == Source::Statuses);
    let ignored = &snapshot.config().checks.ignore;
    statuses
        .flat_map(Run::latest_jobs)
        .filter(|job| job.was_passed_over() && job.was_overridden())
        .filter(|job| !ignored.contains(None, &job.name))
        .map(|job| Gap::new(&job.name, OVERRIDDEN))
}

/// Whether GitHub has not said that there is no conflict, and no run shows that there was none.
pub(crate) fn may_hide_a_conflict(snapshot: &Snapshot) -> bool {
    let needs = snapshot.subject.merge_needs();
    let mut events = head_runs(snapshot).filter_map(Run::event);
    needs.is_some_and(|its| its.has_a_conflict.is_none()) && !events.any(Event::tests_a_merge)
}

/// Who reported a run, and for which event.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Reporter<'a> {
    Pipeline(&'a PipelineId, &'a Event),
    App(&'a str),
    /// Only the statuses that are still red are kept of each push.
    Statuses(&'a Sha),
}

/// For each reporter, its last word on an earlier push.
fn last_runs_before_the_head(snapshot: &Snapshot) -> Vec<&Run> {
    let mut last = BTreeMap::new();
    for run in snapshot.runs() {
        let has_a_result = run.outcome == Outcome::Passed || run.outcome.is_red();
        if !has_a_result
            || !snapshot.subject.counts(run)
            || snapshot.origin_of(run) != Origin::EarlierPush
        {
            continue;
        }
        let reporter = match &run.source {
            Source::Pipeline(its) => Reporter::Pipeline(&its.pipeline, &its.event),
            Source::App(name) => Reporter::App(name),
            Source::UnreadPipeline => continue,
            Source::Statuses => Reporter::Statuses(&run.head_sha),
        };
        last.insert(reporter, run);
    }
    last.into_values().collect()
}

fn head_runs(snapshot: &Snapshot) -> impl Iterator<Item = &Run> {
    let runs = snapshot.subject.runs.iter();
    runs.filter(|run| run.head_sha == snapshot.subject.head && snapshot.subject.counts(run))
        .filter(|run| run.outcome != Outcome::Skipped)
}

/// The names of what was red in `earlier`, if its reporter has been silent on the head.
fn checks_that_never_ran_again(snapshot: &Snapshot, earlier: &Run) -> Vec<String> {
    if !earlier.outcome.is_red() {
        return Vec::new();
    }
    let mut now = head_runs(snapshot);
    let mut names: Vec<String> = match &earlier.source {
        Source::Pipeline(its) if now.any(|run| run.pipeline_id() == Some(&its.pipeline)) => {
            Vec::new()
        }
        Source::Pipeline(its) => vec![its.name.clone()],
        Source::UnreadPipeline => Vec::new(),
        // Every installed app gets a suite, which stays empty unless the app takes it up.
        Source::App(name) => {
            let has_spoken = |run: &Run| run.outcome.is_finished() || !run.jobs.is_empty();
            let ran = now.any(|run| run.source == earlier.source && has_spoken(run));
            Vec::from_iter((!ran).then(|| name.clone()))
        }
        Source::Statuses => {
            let statuses = now.filter(|run| run.source == Source::Statuses || run.is_external());
            let posted: BTreeSet<&String> = statuses
                .flat_map(|run| &run.jobs)
                .filter(|job| !job.was_passed_over())
                .map(|job| &job.name)
                .collect();
            let red = earlier.jobs.iter().filter(|job| job.outcome.is_red());
            red.map(|job| &job.name)
                .filter(|name| !posted.contains(name))
                .cloned()
                .collect()
        }
    };
    names.retain(|name| !earlier.is_named_in(&snapshot.config().checks.ignore, name));
    names
}

/// The subject's earlier runs whose jobs must be listed: those from the first red one on, of each
/// pipeline whose newest run may have left a job out.
pub(crate) fn runs_to_compare(snapshot: &Snapshot) -> Vec<&Run> {
    let mut to_compare = Vec::new();
    for mut runs in runs_by_pipeline(snapshot) {
        runs.pop();
        to_compare.extend(runs.into_iter().skip_while(|run| !run.outcome.is_red()));
    }
    to_compare
}

/// The subject's runs, oldest first, of each pipeline whose newest run is on the head, has ended
/// and may have left a job out. A branch's earlier commits are its earlier pushes.
fn runs_by_pipeline(snapshot: &Snapshot) -> Vec<Vec<&Run>> {
    let subject = &snapshot.subject;
    let mut by_pipeline: BTreeMap<_, Vec<&Run>> = BTreeMap::new();
    for run in snapshot.runs() {
        let is_own = match snapshot.origin_of(run) {
            Origin::Head | Origin::EarlierPush => true,
            Origin::Base => subject.is_a_branch(),
            _ => false,
        };
        if let Some(its) = run.pipeline_run()
            && is_own
            && subject.counts(run)
            && run.outcome != Outcome::Skipped
        {
            // A branch's schedule and its pushes are judged apart, and may run other jobs.
            let event = subject.is_a_branch().then_some(&its.event);
            by_pipeline
                .entry((&its.pipeline, event))
                .or_default()
                .push(run);
        }
    }
    if subject.is_a_branch() {
        for runs in by_pipeline.values_mut() {
            let own = runs.iter().rposition(|run| run.head_sha == subject.head);
            runs.truncate(own.map_or(0, |at| at + 1));
            let earlier = match runs.last() {
                Some(newest) if !newest.skipped.is_empty() => EARLIER_RUNS_FOR_A_SKIP,
                _ => EARLIER_RUNS_OF_A_BRANCH,
            };
            runs.drain(..runs.len().saturating_sub(earlier + 1));
        }
    }
    let may_leave_a_job_out = |run: &&Run| {
        run.head_sha == snapshot.subject.head
            && run.outcome.is_finished()
            && (!run.skipped.is_empty() || should_have_every_job(snapshot, run))
    };
    by_pipeline
        .into_values()
        .filter(|runs| runs.last().is_some_and(may_leave_a_job_out))
        .collect()
}

/// Whether a job that this green run lacks was left out, as by a matrix that is worked out from
/// the change, and not renamed or removed.
fn should_have_every_job(snapshot: &Snapshot, run: &Run) -> bool {
    let mut changed = snapshot.subject.files.paths.iter();
    let names_its_jobs = !run.passed.is_empty() && !run.listed.has_more_finished;
    run.outcome == Outcome::Passed
        && names_its_jobs
        && !changed.any(|path| FileKind::of(path) == FileKind::Ci)
}

/// The jobs that were red in one of a pipeline's `runs`, and have not run since.
fn jobs_skipped_since(snapshot: &Snapshot, runs: &[&Run]) -> Vec<Gap> {
    let Some((newest, earlier_runs)) = runs.split_last() else {
        return Vec::new();
    };
    let ignored = &snapshot.config().checks.ignore;
    let mut gaps = Vec::new();
    for (at, earlier) in earlier_runs
        .iter()
        .enumerate()
        .filter(|(_, run)| run.outcome.is_red())
    {
        if !earlier.listed.last_red && !earlier.listed.everything {
            let why = "they could not be listed, so one may not have run again";
            gaps.push(Gap::new("the jobs that were red before", why));
        }
        for job in earlier.latest_jobs().filter(|job| job.outcome.is_red()) {
            // One that failed on this very commit still blocks, and has an entry.
            let stands =
                job.outcome != Outcome::Cancelled && earlier.head_sha == snapshot.subject.head;
            let has_passed_since = runs[at + 1..]
                .iter()
                .any(|later| later.passed.contains(&job.name));
            // A reporter's check has no job's address, and may be posted only when tests fail.
            let is_a_job = job.url.as_ref().is_some_and(|url| url.contains("/job"));
            let is_recent = !snapshot.subject.is_a_branch()
                || earlier_runs.len() - at <= EARLIER_RUNS_OF_A_BRANCH;
            let is_gone = is_a_job
                && is_recent
                && job.outcome == Outcome::Failed
                && should_have_every_job(snapshot, newest);
            if (skips(newest, &job.name) || is_gone)
                && !stands
                && !has_passed_since
                && !earlier.is_named_in(ignored, &job.name)
            {
                gaps.push(Gap::new(&job.name, SKIPPED));
            }
        }
    }
    gaps
}

/// A skipped matrix or called workflow is one job, under its name without the values.
fn skips(run: &Run, job: &str) -> bool {
    run.skipped
        .iter()
        .any(|skipped| match skipped.split_once("${{") {
            Some((start, _)) => !start.is_empty() && job.starts_with(start),
            None => job.strip_prefix(skipped).is_some_and(|rest| {
                rest.is_empty() || rest.starts_with(" (") || rest.starts_with(" / ")
            }),
        })
}
