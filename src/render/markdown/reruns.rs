//! What a comment says once the rerun that its report asks for has been started.

use crate::report::{Action, Cause, CheckVerdict, MAX_TRIES, NextStep, Report, Status};
use crate::text::count;

/// A run that has had another attempt since it was judged.
pub(crate) struct Rerun {
    pub run_id: u64,
    /// The wait for a fork's approval is not counted.
    pub attempt: usize,
    pub has_finished: bool,
}

pub(super) struct Reruns<'a> {
    pub report: &'a Report,
    pub runs: &'a [Rerun],
}

impl Reruns<'_> {
    /// "Rerunning 2 jobs, attempt 2 of 3".
    pub fn announcement(&self) -> Option<String> {
        let attempt = self.runs.iter().map(|run| run.attempt).max()?;
        let jobs = self.failures().filter(|(run, ..)| self.includes(*run));
        let jobs = jobs.fold(0, |sum: usize, (.., jobs)| sum.saturating_add(jobs));
        let jobs = count(jobs, "job");
        let attempt = match attempt {
            ..=MAX_TRIES => format!("attempt {attempt} of {MAX_TRIES}"),
            _ => format!("attempt {attempt}"),
        };
        Some(if self.have_finished() {
            format!("Reran {jobs}, {attempt}")
        } else {
            format!("Rerunning {jobs}, {attempt}")
        })
    }

    /// What follows the announcement in the heading, where nothing else is asked of anybody.
    pub fn reassurance(&self) -> Option<&'static str> {
        let step = self.report.next_step.action;
        let asks_for_more = !matches!(step, Action::Rerun | Action::Wait | Action::AskMaintainer)
            || self.report.status == Status::AwaitingApproval
            || (self.report.omitted_checks > 0 && self.report.omitted.is_empty());
        let mut failures = self.failures();
        if asks_for_more
            || !failures.all(|(run, its, _)| self.includes(run) && its == Action::Rerun)
        {
            return None;
        }
        Some(if self.have_finished() {
            "the checks show how that ended"
        } else {
            "nothing for you to do"
        })
    }

    /// The report's next step, less the reruns that have been made.
    pub fn next_step(&self) -> NextStep {
        let mut step = self.report.next_step.clone();
        for run in self.runs {
            let start = format!("gh run rerun {} ", run.run_id);
            step.commands.retain(|command| !command.starts_with(&start));
        }
        let mut failures = self.failures();
        let is_all_done = failures.all(|(run, its, _)| its != Action::Rerun || self.includes(run));
        if !self.runs.is_empty() && step.action == Action::Rerun {
            step.summary = if is_all_done {
                "Look at the checks below that are not being rerun.".to_owned()
            } else {
                "Rerun the other failed jobs.".to_owned()
            };
        }
        step
    }

    fn have_finished(&self) -> bool {
        self.runs.iter().all(|run| run.has_finished)
    }

    fn includes(&self, id: Option<u64>) -> bool {
        self.runs.iter().any(|run| Some(run.run_id) == id)
    }

    /// The run, the action and the number of jobs of all that failed by itself.
    fn failures(&self) -> impl Iterator<Item = (Option<u64>, Action, usize)> {
        let is_a_root = |check: &&CheckVerdict| check.cause != Cause::AnotherJob;
        let listed = self.report.classifications.iter().filter(is_a_root);
        let omitted = self.report.omitted.iter();
        let omitted = omitted.filter(|group| group.cause != Cause::AnotherJob);
        listed
            .map(|check| (check.run_id, check.action, 1))
            .chain(omitted.map(|group| (group.run_id, group.action, group.checks)))
    }
}
