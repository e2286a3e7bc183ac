//! Which of a commit's many check runs are the pull request's checks now.

use std::collections::BTreeMap;

use super::ending::Ending;
use crate::report::CheckLink;
use crate::snapshot::{Job, Outcome, Run, Snapshot, Source};

#[derive(Default)]
pub(super) struct Checks<'a> {
    /// Each with the try that really ran, where the latest attempt holds only a copy.
    pub failing: Vec<(&'a Run, &'a Job)>,
    /// Failures of superseded runs, where it is not known whether a later run tried the job again. They block too.
    pub maybe_failing: Vec<(&'a Run, &'a Job)>,
    /// Runs that failed without a failing job to show for it.
    pub failed_whole: Vec<&'a Run>,
    pub recovered: Vec<CheckLink>,
    pub pending: Vec<CheckLink>,
    pub awaits_approval: bool,
    pub any_passed: bool,
}

/// The jobs that are known to fail, and so are worth a request.
pub(crate) fn failing_jobs(snapshot: &Snapshot) -> Vec<(&Run, &Job)> {
    Checks::of(snapshot).failing
}

/// How many checks are running or wait for approval.
pub(crate) fn unfinished_checks(snapshot: &Snapshot) -> usize {
    Checks::of(snapshot).pending.len()
}

impl<'a> Checks<'a> {
    pub fn of(snapshot: &'a Snapshot) -> Self {
        let mut series: BTreeMap<(u64, &str), Vec<&Run>> = BTreeMap::new();
        for run in snapshot
            .runs
            .iter()
            .filter(|run| run.origin.is_judged() && !gave_way_to_another_event(snapshot, run))
        {
            let key = run.workflow().map_or((0, run.key.as_str()), |workflow| {
                (workflow.id, workflow.event.as_str())
            });
            series.entry(key).or_default().push(run);
        }
        let mut checks = Self::default();
        for runs in series.values() {
            checks.add_series(snapshot, runs);
        }
        for links in [&mut checks.recovered, &mut checks.pending] {
            links.retain(|link| !snapshot.config.checks.ignore.contains(&link.check_name));
            links.sort();
            links.dedup_by(|a, b| (&a.check_name, &a.workflow) == (&b.check_name, &b.workflow));
        }
        checks
    }

    /// The runs of one workflow for one event, oldest first. The newest that did anything supersedes the others.
    fn add_series(&mut self, snapshot: &Snapshot, runs: &[&'a Run]) {
        let Some(position) = runs.iter().rposition(|run| run.outcome != Outcome::Skipped) else {
            return;
        };
        let (newest, superseded) = (runs[position], &runs[..position]);
        let is_ignored = |name: &str| snapshot.config.checks.ignore.contains(name);
        let red: Vec<_> = latest_red(newest)
            .chain(never_tried_again(runs, position))
            .collect();
        if let Some(workflow) = newest
            .workflow()
            .filter(|_| newest.outcome.is_red() && latest_red(newest).next().is_none())
            && !is_ignored(&workflow.name)
        {
            self.failed_whole.push(newest);
        }
        for &(run, job) in red.iter().filter(|(_, job)| !is_ignored(&job.name)) {
            let mut later = runs.iter().filter(|later| later.order() > run.order());
            let is_known = later.all(|later| {
                later.outcome == Outcome::Skipped || later.names_listed.contains(&job.name)
            });
            if is_known {
                &mut self.failing
            } else {
                &mut self.maybe_failing
            }
            .push((run, job));
        }

        let once_failed = superseded
            .iter()
            .chain([&newest])
            .flat_map(|run| run.failed_tries());
        for job in once_failed.filter(|job| !red.iter().any(|(_, still)| still.name == job.name)) {
            if let Some(pass) = newest
                .tries_of(&job.name)
                .next_back()
                .filter(|last| last.outcome == Outcome::Passed)
            {
                self.recovered.push(link(newest, Some(pass)));
            }
        }

        let unfinished: Vec<&Job> = newest
            .jobs
            .iter()
            .filter(|job| job.is_latest && !job.outcome.is_finished())
            .collect();
        self.pending
            .extend(unfinished.iter().map(|job| link(newest, Some(job))));
        // Every installed app gets a suite that stays queued for ever, so only a workflow's own state counts.
        if unfinished.is_empty() && newest.workflow().is_some() && !newest.outcome.is_finished() {
            self.pending.push(link(newest, None));
        }
        self.awaits_approval |=
            newest.workflow().is_some() && newest.outcome == Outcome::AwaitingApproval;
        self.any_passed |= newest.has_passes;
    }
}

fn latest_red(run: &Run) -> impl Iterator<Item = (&Run, &Job)> {
    run.jobs
        .iter()
        .filter(|job| job.is_latest && job.outcome.is_red())
        .map(move |job| (run, run.original(job)))
}

/// Failures of superseded runs whose job no later run took up. One started by a new label often skips it, and a
/// skipped matrix does not even list its legs.
fn never_tried_again<'a>(
    runs: &[&'a Run],
    newest: usize,
) -> impl Iterator<Item = (&'a Run, &'a Job)> {
    let has_failed = |job: &Job| matches!(job.outcome, Outcome::Failed | Outcome::TimedOut);
    let takes_up = move |position: usize, name: &str| {
        let (run, is_newest) = (runs[position], position == newest);
        let mut latest = run
            .jobs
            .iter()
            .filter(|job| job.is_latest && job.name == name);
        latest.any(|job| has_failed(job) || (is_newest && job.outcome != Outcome::Skipped))
            || run
                .tries_of(name)
                .next_back()
                .is_some_and(|last| last.outcome == Outcome::Passed)
            || (is_newest && !run.outcome.is_finished())
    };
    (0..newest).flat_map(move |position| {
        let stands = move |job: &Job| {
            has_failed(job) && !(position + 1..=newest).any(|at| takes_up(at, &job.name))
        };
        latest_red(runs[position]).filter(move |(_, job)| stands(job))
    })
}

/// A `push` and a `pull_request` run of one commit often share a concurrency group, and one cancels the other.
fn gave_way_to_another_event(snapshot: &Snapshot, run: &Run) -> bool {
    let Source::Actions(workflow) = &run.source else {
        return false;
    };
    run.outcome == Outcome::Cancelled
        && latest_red(run).all(|(_, job)| Ending::of(job) == Ending::Superseded)
        && snapshot.runs_of(workflow.id).any(|other| {
            other.origin == run.origin
                && other.order() > run.order()
                && other.outcome != Outcome::Skipped
        })
}

fn link(run: &Run, job: Option<&Job>) -> CheckLink {
    let workflow = run.workflow().map(|workflow| workflow.name.clone());
    CheckLink {
        check_name: job
            .map(|job| job.name.clone())
            .or_else(|| workflow.clone())
            .unwrap_or_default(),
        workflow,
        url: job
            .and_then(|job| job.url.clone())
            .or_else(|| run.url.clone()),
    }
}
