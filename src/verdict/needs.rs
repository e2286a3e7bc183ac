//! What could still change a verdict, so that the collector reads no log in vain.

use super::checks::failing_jobs;
use super::ending::Ending;
use super::evidence::{Evidence, FailedJob, Sightings};
use super::followers::is_follower;
use super::rules;
use crate::report::{Cause, Classification};
use crate::snapshot::{Job, JobId, Run, RunKey, Snapshot};

/// What is still to be found out about one failing job of a pipeline.
pub(crate) struct Need<'a> {
    pub run: &'a Run,
    pub job: &'a Job,
    /// The base's runs whose jobs must be listed.
    pub base_runs: Vec<RunKey>,
    /// Logs of the base and of the subject itself that could change the verdict. They are read
    /// outside any cap.
    pub deciding_logs: Vec<JobId>,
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

impl Need<'_> {
    pub fn wants_history(&self) -> bool {
        self.history > HistoryWanted::Nothing
    }
}

/// Whether the job's own log could say why it is red. A cancelled job's annotations decide that.
pub(crate) fn log_could_matter(snapshot: &Snapshot, job: &Job) -> bool {
    Ending::of(job).is_its_own()
        && !is_follower(snapshot, job)
        && !snapshot.config().checks.ignore.contains(&job.name)
}

pub(crate) fn needs(snapshot: &Snapshot) -> Vec<Need<'_>> {
    let sightings = Sightings::in_snapshot(snapshot);
    let mut needs = Vec::new();
    for (run, job) in failing_jobs(snapshot) {
        if !run.is_of_a_pipeline() || is_follower(snapshot, job) {
            continue;
        }
        let failed_job = FailedJob::new(snapshot, &sightings, run, job);
        let failures = Evidence::all_of(&failed_job);
        let base_runs = failed_job.base.runs_that_matter.iter();
        let most_wanted = failures.iter().map(history_wanted).max();
        needs.push(Need {
            run,
            job,
            base_runs: base_runs.map(|run| run.key.clone()).collect(),
            deciding_logs: deciding_logs(&failed_job, &failures),
            history: most_wanted.unwrap_or(HistoryWanted::Nothing),
        });
    }
    needs
}

fn deciding_logs(failed_job: &FailedJob, failures: &[Evidence]) -> Vec<JobId> {
    let mut jobs = Vec::new();
    if failures.iter().any(could_come_from_the_base) {
        jobs.extend(failed_job.base.logs_that_matter());
    }
    if failures.iter().any(could_be_cleared) {
        jobs.extend(&failed_job.own_tries);
    }
    if failures.iter().any(|its| its.failure.test().is_some()) {
        jobs.extend(passes_in_other_runs(failed_job));
    }
    jobs.into_iter().filter_map(|job| job.id).collect()
}

/// A pass in another run of the commit counts only if its log shows the same base.
fn passes_in_other_runs<'a>(failed_job: &FailedJob<'a>) -> impl Iterator<Item = &'a Job> {
    failed_job
        .other_runs
        .iter()
        .filter(|run| {
            run.head_sha == failed_job.run.head_sha && run.event() == failed_job.run.event()
        })
        .flat_map(|run| run.tries_of(&failed_job.job.name))
        .filter(|job| job.has_passed())
}

fn could_come_from_the_base(Evidence { failure, .. }: &Evidence) -> bool {
    failure.fingerprint().is_some() && !failure.is_infrastructure()
}

fn could_be_cleared(evidence: &Evidence) -> bool {
    evidence.failure.is_infrastructure() || history_could_clear(evidence)
}

/// Unread logs count against a failure, so this asks only what no further reading changes.
fn history_could_clear(evidence: &Evidence) -> bool {
    evidence.failure.is_readable()
        && !evidence.failure.is_build_error()
        && !evidence.counter_signals.are_final
}

fn history_wanted(evidence: &Evidence) -> HistoryWanted {
    let ruling = rules::decide(evidence);
    let is_settled = ruling.classification == Classification::Flaky
        || matches!(
            ruling.cause,
            Cause::BaseBranch | Cause::Infrastructure | Cause::Environment
        );
    let can_be_recognised =
        evidence.failure.fingerprint().is_some() && evidence.failure.is_readable();
    if is_settled || !can_be_recognised || evidence.counter_signals.touched_file.is_some() {
        HistoryWanted::Nothing
    } else if history_could_clear(evidence) {
        HistoryWanted::AFlake
    } else {
        HistoryWanted::AnOutage
    }
}
