//! What could still change a verdict, so that the collector reads no log in vain.

use super::case::{Case, Trial};
use super::checks::failing_jobs;
use super::ending::Ending;
use super::evidence::{Index, own_tries};
use super::followers::is_follower;
use super::rules::rule_on;
use crate::report::{Cause, Classification, SignalKind};
use crate::snapshot::{Job, Outcome, Run, Snapshot};

/// What is open about one failing job of a workflow.
pub(crate) struct Question<'a> {
    pub run: &'a Run,
    pub job: &'a Job,
    /// The base's runs whose jobs must be listed.
    pub base_runs: Vec<&'a Run>,
    /// Logs of the base and of the pull request itself that could change the verdict. They are read outside any cap.
    pub deciding_logs: Vec<&'a Job>,
    pub history: HistoryWanted,
}

/// What the logs of other changes could show, least first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum HistoryWanted {
    Nothing,
    /// That it fails for everyone now. Only logs since the last pass can.
    AnOutage,
    AFlake,
}

/// Whether the job's own log could say why it is red. A cancelled job's annotations decide that.
pub(crate) fn log_could_matter(snapshot: &Snapshot, job: &Job) -> bool {
    Ending::of(job).is_its_own()
        && !is_follower(snapshot, job)
        && !snapshot.config.checks.ignore.contains(&job.name)
}

pub(crate) fn open_questions(snapshot: &Snapshot) -> Vec<Question<'_>> {
    let index = Index::of(snapshot);
    let roots = failing_jobs(snapshot)
        .into_iter()
        .filter(|(run, job)| run.workflow().is_some() && !is_follower(snapshot, job));
    roots
        .map(|(run, job)| question(snapshot, &index, run, job))
        .collect()
}

fn question<'a>(
    snapshot: &'a Snapshot,
    index: &Index<'a>,
    run: &'a Run,
    job: &'a Job,
) -> Question<'a> {
    let case = Case::new(snapshot, index, run, job);
    let trials = case.trials();
    let history = trials
        .iter()
        .map(history_wanted)
        .max()
        .unwrap_or(HistoryWanted::Nothing);
    let base = super::evidence::BaseView::new(snapshot, run, job);
    let mut deciding_logs = Vec::new();
    if trials
        .iter()
        .any(|trial| trial.failure.fingerprint().is_some() && !trial.failure.is_infrastructure())
    {
        deciding_logs.extend(base.logs_that_matter());
    }
    let could_be_cleared =
        |trial: &Trial| trial.failure.is_infrastructure() || is_open_to_history(trial);
    if trials.iter().any(could_be_cleared) {
        deciding_logs.extend(own_tries(snapshot, run, job));
    }
    if trials.iter().any(|trial| trial.failure.test().is_some()) {
        // A pass in another run counts only if its log shows the same base.
        let is_sibling = |other: &&Run| {
            other.key != run.key && other.origin == run.origin && other.event() == run.event()
        };
        let siblings = run
            .workflow()
            .into_iter()
            .flat_map(|workflow| snapshot.runs_of(workflow.id))
            .filter(is_sibling);
        deciding_logs.extend(
            siblings
                .flat_map(|other| other.tries_of(&job.name))
                .filter(|other| other.outcome == Outcome::Passed),
        );
    }
    Question {
        run,
        job,
        base_runs: base.runs_that_matter,
        deciding_logs,
        history,
    }
}

/// Unread logs count against a failure, so only the objections that no further reading lifts are considered.
fn is_open_to_history(trial: &Trial) -> bool {
    trial.failure.is_readable() && !trial.failure.is_build_error() && !trial.objections.are_final
}

fn history_wanted(trial: &Trial) -> HistoryWanted {
    let ruling = rule_on(trial);
    let is_settled = ruling.classification == Classification::Flaky
        || matches!(ruling.cause, Cause::BaseBranch | Cause::Infrastructure)
        || ruling
            .signals
            .iter()
            .any(|signal| signal.kind == SignalKind::BrokenEverywhere);
    if is_settled
        || trial.failure.fingerprint().is_none()
        || trial.objections.touched_file.is_some()
        || !trial.failure.is_readable()
    {
        HistoryWanted::Nothing
    } else if is_open_to_history(trial) {
        HistoryWanted::AFlake
    } else {
        HistoryWanted::AnOutage
    }
}
