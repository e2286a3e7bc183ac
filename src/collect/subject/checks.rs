//! The runs and statuses of a commit that is judged, with their red and unfinished jobs.

use std::collections::BTreeSet;

use jiff::Timestamp;

use crate::collect::{Remote, convert, gap, tries};
use crate::github::GitHubError;
use crate::github::queries::Page;
use crate::github::queries::checks::{
    self, Attempts, CheckRun, CommitStatuses, Contexts, JudgedSuite, Suite,
};
use crate::report::Gap;
use crate::repository::config::CheckNames;
use crate::snapshot::{Job, Log, Outcome, Run, RunKey, Sha, Snapshot, Source};
use crate::text::regex;

const UNREAD_RUN: &str =
    "GitHub did not give it; the token may lack the permission `actions: read`";

/// Adds every run of `commit`, from `first_page` on if that has been read. Where the Checks API
/// fails, the Actions API is asked.
pub(super) async fn add_runs_of_commit(
    remote: &mut Remote<'_>,
    snapshot: &mut Snapshot,
    commit: &Sha,
    first_page: Result<Option<Page<JudgedSuite>>, GitHubError>,
) -> Result<(), GitHubError> {
    let runs = match first_page {
        Ok(first_page) => {
            let ignored = &snapshot.config().checks.ignore;
            runs_by_checks_api(remote, commit, first_page, ignored).await
        }
        Err(error) => Err(error),
    };
    let subject = &mut snapshot.subject;
    match runs {
        Ok(runs) => {
            for run in runs {
                if run.source == Source::UnreadPipeline {
                    subject.checks_unseen = true;
                    subject
                        .gaps
                        .push(Gap::new("the run of a workflow", UNREAD_RUN));
                }
                subject.add_run(run);
            }
            Ok(())
        }
        Err(error) => {
            remote.has_checks_api = false;
            subject.checks_unseen = true;
            let what = "other apps' checks, and the annotations of jobs";
            subject.gaps.push(gap(what, &error, "checks: read"));
            add_runs_by_actions_api(remote, snapshot, commit).await
        }
    }
}

async fn runs_by_checks_api(
    remote: &Remote<'_>,
    commit: &Sha,
    mut page_in_hand: Option<Page<JudgedSuite>>,
    ignored: &CheckNames,
) -> Result<Vec<Run>, GitHubError> {
    let (mut runs, mut cursor) = (Vec::new(), None::<String>);
    loop {
        let mut page = match page_in_hand.take() {
            Some(page) => page,
            None => {
                let section = checks::suites_of_commit(&remote.repo, &commit.0, cursor.as_deref());
                remote.github.ask(section).await?
            }
        };
        cursor = page.next();
        let suites = page.nodes.iter_mut().map(|judged| &mut judged.suite);
        remote
            .github
            .fill_in_attempts(&remote.repo, suites.collect())
            .await;
        for suite in page.nodes {
            runs.push(run_with_jobs(remote, suite, ignored).await?);
        }
        if cursor.is_none() {
            return Ok(runs);
        }
    }
}

async fn run_with_jobs(
    remote: &Remote<'_>,
    suite: JudgedSuite,
    ignored: &CheckNames,
) -> Result<Run, GitHubError> {
    let mut run = convert::run_of_suite(&suite.suite);
    run.listed.has_more_unfinished = !suite.unfinished.is_whole();
    let latest_red = all_pages(remote, &run.key, Attempts::Latest, suite.latest_red).await?;
    let all_red = all_pages(remote, &run.key, Attempts::All, suite.red).await?;
    let mut jobs = Vec::new();
    for check in latest_red.into_iter().chain(suite.unfinished.nodes) {
        jobs.push(convert::job_of_latest_check(check, &run));
    }
    for check in all_red {
        jobs.push(convert::job_of_check(check, &run));
    }
    run.add_jobs(jobs);
    run.listed.failures = true;
    run.listed.last_red = true;
    let mut passed = suite.passed.nodes.iter();
    run.has_passes = passed.any(|job| !run.is_named_in(ignored, &job.name));
    run.listed.has_more_finished = !suite.passed.is_whole() || !suite.skipped.is_whole();
    run.passed = suite.passed.nodes.into_iter().map(|job| job.name).collect();
    run.skipped = suite
        .skipped
        .nodes
        .into_iter()
        .map(|job| job.name)
        .collect();
    if suite.suite.is_of_actions() && !run.is_of_a_pipeline() {
        // Only a workflow's own jobs show that the head was tested.
        run.has_passes = false;
    }
    if hides_a_run(&suite.suite, &run) {
        run.source = Source::UnreadPipeline;
        for job in run.jobs.iter_mut().filter(|job| job.outcome.is_red()) {
            job.log = Log::Unreadable(UNREAD_RUN.to_owned());
        }
    }
    Ok(run)
}

/// A suite of Actions without a run is otherwise one that holds only a reporter's checks.
fn hides_a_run(suite: &Suite, run: &Run) -> bool {
    let mut addresses = run.jobs.iter().filter_map(|job| job.url.as_deref());
    let looks_like_a_run = addresses
        .any(|url| url.contains("/actions/runs/") && url.contains("/job"))
        || (run.jobs.is_empty() && !matches!(run.outcome, Outcome::Passed | Outcome::Skipped));
    suite.workflow_run_failed
        || (suite.is_of_actions() && !run.is_of_a_pipeline() && looks_like_a_run)
}

/// A suite's red check runs, from `page` on.
async fn all_pages(
    remote: &Remote<'_>,
    suite: &RunKey,
    attempts: Attempts,
    mut page: Page<CheckRun>,
) -> Result<Vec<CheckRun>, GitHubError> {
    let mut checks = Vec::new();
    loop {
        let next = page.next();
        checks.extend(page.nodes);
        let Some(cursor) = next else {
            return Ok(checks);
        };
        let section = checks::red_runs_of_suite(&suite.0, attempts, Some(&cursor));
        page = remote.github.ask(section).await?;
    }
}

async fn add_runs_by_actions_api(
    remote: &Remote<'_>,
    snapshot: &mut Snapshot,
    commit: &Sha,
) -> Result<(), GitHubError> {
    let mut keys = BTreeSet::new();
    for listed in remote
        .github
        .commit_runs(&remote.repo, &commit.0)
        .await?
        .items
    {
        let run = convert::run_of_listing(&listed, &remote.repo);
        keys.insert(run.key.clone());
        snapshot.subject.add_run(run);
    }
    tries::list_by_rest(remote, snapshot, &keys).await
}

/// Adds the newest status of each context on the head, as the jobs of one run.
pub(super) fn add_statuses(
    snapshot: &mut Snapshot,
    reply: Result<Option<CommitStatuses>, GitHubError>,
) {
    let (subject, config) = (&mut snapshot.subject, &snapshot.repository.config);
    // A reply without the commit does not say that it has no statuses.
    let statuses = match reply.and_then(|commit| commit.ok_or(GitHubError::NotFound)) {
        Ok(commit) => commit.status,
        Err(error) => {
            subject.checks_unseen = true;
            let unread = gap("commit statuses", &error, "statuses: read");
            return subject.gaps.push(unread);
        }
    };
    if let Some(mut run) = run_of_statuses(&subject.head, statuses) {
        run.sum_up_jobs(&config.checks.ignore);
        subject.add_run(run);
    }
}

/// `None` for a commit without statuses.
pub(super) fn run_of_statuses(commit: &Sha, statuses: Option<Contexts>) -> Option<Run> {
    let mut jobs: Vec<Job> = statuses?
        .contexts
        .into_iter()
        .map(convert::job_of_status)
        .collect();
    if jobs.is_empty() {
        return None;
    }
    set_aside_tide(&mut jobs);
    // Prow posts these as successes.
    let did_not_run = regex!(r"^(?:Overridden by |Skipped\.?(?:\s*$|\s+BaseSHA:)|Context retired)");
    for job in jobs.iter_mut().filter(|job| job.has_passed()) {
        if did_not_run.is_match(&job.summary) {
            job.outcome = Outcome::Skipped;
        }
    }
    // Another status can be posted at any time, so this run has no start and never finishes.
    let mut run = Run::new(
        RunKey::of_statuses(commit),
        Source::Statuses,
        commit.clone(),
        Timestamp::UNIX_EPOCH,
        Outcome::Running,
    );
    run.jobs = jobs;
    run.listed.failures = true;
    Some(run)
}

/// Prow's merge robot is no job, and stays pending until a person approves. It is waited for only
/// where it may be the one sign of a job that has not reported.
fn set_aside_tide(statuses: &mut [Job]) {
    let has_a_failure = statuses.iter().any(Job::has_failed);
    let mut passes = statuses.iter().filter(|its| its.has_passed());
    let has_run_a_job = passes.any(|its| its.base_in_status().is_some());
    for tide in statuses.iter_mut().filter(|its| its.name == "tide") {
        let is_waiting =
            tide.outcome == Outcome::Running && tide.summary.starts_with("Not mergeable");
        let waits_for_a_person = has_run_a_job && tide.summary.contains(" label");
        if is_waiting && (has_a_failure || waits_for_a_person) {
            tide.outcome = Outcome::Skipped;
        }
    }
}
