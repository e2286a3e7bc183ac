//! What could still change a verdict, so that the collector reads no log in vain.

use std::collections::BTreeSet;

use super::change::{ChangedFiles, Site, terms_in};
use super::checks::failing_jobs;
use super::ending::Ending;
use super::evidence::{Evidence, FailedJob, Sightings};
use super::failure::Failure;
use super::followers::{is_follower, was_cancelled};
use super::rules;
use crate::extract::Findings;
use crate::report::{Cause, Classification};
use crate::repository::file_kind::FileKind;
use crate::snapshot::{Job, JobId, Log, Run, RunKey, Snapshot, same_matrix};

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

/// What must be known of the change, beyond its files' paths, to clear the subject's failures.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct ChangeWanted {
    /// The layout, and in it these paths of tests. `None` if it could not change a verdict.
    pub layout: Option<BTreeSet<String>>,
    /// The terms to look for in the patches.
    pub terms: BTreeSet<String>,
}

/// Whether the job's own log could say why it is red. A cancelled job's annotations decide that.
pub(crate) fn log_could_matter(snapshot: &Snapshot, run: &Run, job: &Job) -> bool {
    Ending::of(job).is_its_own()
        && !is_follower(snapshot, run, job)
        && !run.is_named_in(&snapshot.config().checks.ignore, &job.name)
}

/// Whether the changed files could alter a class or a rule. A build error blocks whatever they are,
/// and so does what cannot be read.
pub(crate) fn files_could_matter(snapshot: &Snapshot) -> bool {
    let mut jobs = failing_jobs(snapshot);
    jobs.retain(|(run, job)| !is_follower(snapshot, run, job));
    let mut failures = jobs.into_iter().flat_map(|(_, job)| Failure::all_in(job));
    failures.any(|failure| failure.is_readable() && !failure.is_build_error())
}

pub(crate) fn needs(snapshot: &Snapshot) -> Vec<Need<'_>> {
    let sightings = Sightings::in_snapshot(snapshot);
    let changed = ChangedFiles::of(&snapshot.subject);
    let mut jobs = failing_jobs(snapshot);
    jobs.retain(|(run, job)| {
        run.is_of_a_pipeline() && (was_cancelled(run, job) || !is_follower(snapshot, run, job))
    });
    jobs.sort_by_key(|(run, job)| was_cancelled(run, job));
    let mut needs = Vec::new();
    let mut broken_by_the_change: Vec<(&Run, &Job)> = Vec::new();
    for (run, job) in jobs {
        let failed_job = FailedJob::new(snapshot, &sightings, &changed, run, job);
        let failures = Evidence::all_of(&failed_job);
        let mut deciding_logs = deciding_logs(&failed_job, &failures);
        if !was_cancelled(run, job) {
            if failures
                .iter()
                .any(|its| rules::decide(its).cause == Cause::Change)
            {
                broken_by_the_change.push((run, job));
            }
        } else if Failure::in_log(job).is_empty() {
            // Its log matters only before it is lent a verdict that excuses the change.
            let mut roots = broken_by_the_change.iter();
            let is_blamed =
                roots.any(|(its, root)| its.is(run) && same_matrix(&root.name, &job.name));
            if is_blamed || job.log != Log::NotFetched {
                continue;
            }
            deciding_logs.extend(job.id);
        }
        let base_runs = failed_job.base.runs_that_matter.iter();
        let most_wanted = failures.iter().map(history_wanted).max();
        needs.push(Need {
            run,
            job,
            base_runs: base_runs.map(|run| run.key.clone()).collect(),
            deciding_logs,
            history: most_wanted.unwrap_or(HistoryWanted::Nothing),
        });
    }
    needs
}

pub(crate) fn change_wanted(snapshot: &Snapshot) -> ChangeWanted {
    let subject = &snapshot.subject;
    let mut wanted = ChangeWanted::default();
    let mut changed = subject.files.paths.iter();
    if changed.all(|path| FileKind::of(path) == FileKind::Documentation) {
        return wanted;
    }
    let sightings = Sightings::in_snapshot(snapshot);
    let changed = ChangedFiles::of(&snapshot.subject);
    let (mut needs_the_layout, mut tests) = (false, BTreeSet::new());
    for (run, job) in failing_jobs(snapshot) {
        let failed_job = FailedJob::new(snapshot, &sightings, &changed, run, job);
        for evidence in Evidence::all_of(&failed_job) {
            let test = evidence.failure.test();
            // Without the layout, a Go test's folder is a guess.
            needs_the_layout |= test.is_some_and(Site::is_go);
            if could_be_cleared(&evidence) && !evidence.is_surely_touched() {
                needs_the_layout |=
                    test.is_some() && evidence.change.casts_doubt_on(&evidence.failure);
                tests.extend(evidence.site.test_file);
                wanted.terms.extend(terms_in(&evidence.failure));
            }
        }
    }
    let is_known = |file| {
        subject
            .layout
            .as_ref()
            .is_some_and(|its| its.files_meant.contains_key(file))
    };
    let lacks_some = subject.layout.is_none() || !tests.iter().all(is_known);
    wanted.layout = (needs_the_layout && lacks_some).then_some(tests);
    wanted
        .terms
        .retain(|term| !subject.patches.terms.contains_key(term));
    wanted
}

fn deciding_logs(failed_job: &FailedJob, failures: &[Evidence]) -> Vec<JobId> {
    let mut jobs = Vec::new();
    if failures.iter().any(could_come_from_the_base) {
        jobs.extend(failed_job.base.logs_that_matter());
    }
    if failures.iter().any(could_be_cleared) {
        jobs.extend(&failed_job.own_tries);
        jobs.extend(&failed_job.base.successors);
    }
    if failed_job
        .job
        .findings()
        .is_some_and(Findings::may_have_failed_in_tests)
    {
        jobs.extend(green_tries(failed_job));
        // These may show that the failure came and went before, which is said even where it blocks.
        jobs.extend(tries_that_were_rerun(failed_job));
    } else if failed_job.job.outside.is_some() {
        // Whoever posts a status chooses what it says. The build behind it must agree.
        jobs.extend(green_tries(failed_job));
    }
    jobs.into_iter().filter_map(|job| job.id).collect()
}

/// A green try is a pass only if its log shows the same base, and as many tests.
fn green_tries<'a>(failed_job: &FailedJob<'a>) -> impl Iterator<Item = &'a Job> {
    let ours = failed_job.run;
    let runs = failed_job.other_runs.iter().copied().chain([ours]);
    runs.filter(|run| run.head_sha == ours.head_sha && run.event() == ours.event())
        .flat_map(|run| run.tries_of(&failed_job.job.name))
        .filter(|job| job.has_passed())
}

fn tries_that_were_rerun<'a>(failed_job: &FailedJob<'a>) -> impl Iterator<Item = &'a Job> {
    let runs = failed_job.own_runs.iter().filter(|run| run.attempt() > 1);
    let tries = runs.flat_map(|run| run.failed_tries());
    tries.filter(|job| job.name == failed_job.job.name)
}

/// On a branch, trouble with the infrastructure that goes on from commit to commit is a breakage too.
fn could_come_from_the_base(
    Evidence {
        failure,
        failed_job,
        ..
    }: &Evidence,
) -> bool {
    let subject = &failed_job.snapshot.subject;
    (failure.fingerprint().is_some() && !failure.is_infrastructure()) || subject.is_a_commit()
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
    let ruling = rules::first_that_applies(evidence);
    let is_settled = ruling.classification == Classification::Flaky
        || matches!(
            ruling.cause,
            Cause::BaseBranch | Cause::Infrastructure | Cause::Environment
        );
    let can_be_recognised =
        evidence.failure.fingerprint().is_some() && evidence.failure.is_readable();
    if is_settled || !can_be_recognised || evidence.is_surely_touched() {
        HistoryWanted::Nothing
    } else if history_could_clear(evidence) {
        HistoryWanted::AFlake
    } else {
        HistoryWanted::AnOutage
    }
}
