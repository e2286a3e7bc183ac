//! The runs and statuses of a commit that is judged, with their red and unfinished jobs.

use std::collections::BTreeSet;

use jiff::Timestamp;

use crate::collect::{Remote, convert, gap, tries, version_of};
use crate::github::queries::Page;
use crate::github::queries::checks::{
    self, Attempts, CheckRun, CommitStatuses, Contexts, JudgedSuite,
};
use crate::github::{Batch, GitHubError};
use crate::repository::config::CheckNames;
use crate::snapshot::{Job, Outcome, Run, RunKey, Sha, Snapshot, Source};
use crate::verdict::runs_to_compare;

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
        let page = match page_in_hand.take() {
            Some(page) => page,
            None => {
                let section = checks::suites_of_commit(&remote.repo, &commit.0, cursor.as_deref());
                remote.github.ask(section).await?
            }
        };
        cursor = page.next();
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
    run.skipped = suite
        .skipped
        .nodes
        .into_iter()
        .map(|job| job.name)
        .collect();
    Ok(run)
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
    let statuses = match reply {
        Ok(commit) => commit.and_then(|commit| commit.status),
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
    let jobs: Vec<Job> = statuses?
        .contexts
        .into_iter()
        .map(convert::job_of_status)
        .collect();
    if jobs.is_empty() {
        return None;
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

/// Lists the red jobs of earlier runs, where the head's run may have skipped one of them.
pub(in crate::collect) async fn list_jobs_that_were_red(
    remote: &Remote<'_>,
    snapshot: &mut Snapshot,
) {
    let mut batch = Batch::default();
    let mut tickets = Vec::new();
    for run in runs_to_compare(snapshot) {
        if !run.listed.last_red && !run.listed.everything {
            let section = checks::red_runs_of_suite(&run.key.0, Attempts::Latest, None);
            tickets.push((
                run.key.clone(),
                batch.add(section.valid_while(version_of([run]))),
            ));
        }
    }
    let mut replies = remote.github.send(batch).await;
    for (key, ticket) in tickets {
        // Without an answer the verdict says that they were not seen.
        if let (Ok(page), Some(run)) = (replies.take(ticket), snapshot.run_mut(&key)) {
            run.listed.last_red = page.is_whole();
            let checks = page.nodes.into_iter();
            let jobs: Vec<Job> = checks
                .map(|check| convert::job_of_latest_check(check, run))
                .collect();
            run.add_jobs(jobs);
        }
    }
}
