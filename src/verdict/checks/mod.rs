//! Which of a commit's many jobs are the subject's checks now.
//!
//! A commit can have several runs of one pipeline. `series` groups them, and says which failures of
//! the older ones still stand. This file sorts what is left into failing, recovered and pending.

mod series;

use crate::report::CheckLink;
use crate::repository::config::CheckNames;
use crate::snapshot::{Job, Outcome, Run, Snapshot};
use series::{Series, red_tries};

#[derive(Default)]
pub(super) struct Checks<'a> {
    /// Each with the try that really ran, where the latest attempt holds only a copy.
    pub failing: Vec<(&'a Run, &'a Job)>,
    /// Failures of superseded runs, where it is not known whether a later run tried the job again.
    /// They block too.
    pub maybe_failing: Vec<(&'a Run, &'a Job)>,
    /// Runs that failed without a failing job.
    pub failed_runs: Vec<&'a Run>,
    /// Checks that failed and then passed.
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
    let parts = snapshot.parts();
    parts.map(|part| Checks::of(part).pending.len()).sum()
}

impl<'a> Checks<'a> {
    pub fn of(snapshot: &'a Snapshot) -> Self {
        let ignored = &snapshot.config().checks.ignore;
        let mut checks = Self::default();
        for series in Series::all(&snapshot.subject) {
            checks.add_failing(&series, ignored);
            checks.add_recovered(&series);
            checks.add_pending(series.newest);
            checks.any_passed |= series.newest.has_passes;
        }
        for links in [&mut checks.recovered, &mut checks.pending] {
            links.retain(|link| !ignored.contains(link.workflow.as_deref(), &link.check_name));
            links.sort();
            links.dedup_by(|a, b| a.check_name == b.check_name && a.workflow == b.workflow);
        }
        checks
    }

    fn add_failing(&mut self, series: &Series<'a>, ignored: &CheckNames) {
        let newest = series.newest;
        if let Some(pipeline) = newest.pipeline_run()
            && newest.outcome.is_red()
            && red_tries(newest).next().is_none()
            && !ignored.contains(None, &pipeline.name)
        {
            self.failed_runs.push(newest);
        }
        for (run, job) in series.standing_failures() {
            if run.is_named_in(ignored, &job.name) {
                continue;
            }
            if series.lists_later_tries(run, &job.name) {
                self.failing.push((run, job));
            } else {
                self.maybe_failing.push((run, job));
            }
        }
    }

    fn add_recovered(&mut self, series: &Series) {
        let standing = series.standing_failures();
        for job in series.runs().flat_map(Run::failed_tries) {
            let still_fails = standing.iter().any(|(_, red)| red.name == job.name);
            if let Some(last) = series.newest.tries_of(&job.name).next_back()
                && last.has_passed()
                && !still_fails
            {
                self.recovered.push(link_to_job(series.newest, last));
            }
        }
    }

    fn add_pending(&mut self, run: &Run) {
        let unfinished = run.latest_jobs().filter(|job| {
            let outside = job.outside.as_ref();
            !job.outcome.is_finished() || outside.is_some_and(|its| its.has_more_to_come)
        });
        let links: Vec<CheckLink> = unfinished.map(|job| link_to_job(run, job)).collect();
        // Every installed app gets a suite that stays queued for ever, so only a pipeline's own
        // state counts.
        if let Some(pipeline) = run.workflow_run() {
            self.awaits_approval |= run.outcome == Outcome::AwaitingApproval;
            // Jobs that are ignored must not hide one that was not listed.
            let may_have_more = links.is_empty() || run.listed.has_more_unfinished;
            if may_have_more && !run.outcome.is_finished() {
                self.pending.push(CheckLink {
                    check_name: pipeline.name.clone(),
                    workflow: Some(pipeline.name.clone()),
                    url: run.url.clone(),
                });
            }
        }
        self.pending.extend(links);
    }
}

fn link_to_job(run: &Run, job: &Job) -> CheckLink {
    CheckLink {
        check_name: job.name.clone(),
        workflow: run.workflow_run().map(|pipeline| pipeline.name.clone()),
        url: job.url.clone().or_else(|| run.url.clone()),
    }
}
