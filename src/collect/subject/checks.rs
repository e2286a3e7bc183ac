//! The runs and statuses of a commit that is judged, with their red and unfinished jobs.

use std::collections::BTreeSet;

use jiff::Timestamp;

use crate::collect::{Remote, convert, gap, tries};
use crate::github::GitHubError;
use crate::github::queries::Page;
use crate::github::queries::checks::{self, Attempts, CheckRun, CommitStatuses, JudgedSuite};
use crate::snapshot::{Job, Outcome, Run, RunKey, Sha, Snapshot, Source, Subject};

/// Adds every run of `commit`, from `first_page` on if that has been read. Where the Checks API
/// fails, the Actions API is asked.
pub(super) async fn add_runs_of_commit(
    remote: &mut Remote<'_>,
    snapshot: &mut Snapshot,
    commit: &Sha,
    first_page: Result<Option<Page<JudgedSuite>>, GitHubError>,
) -> Result<(), GitHubError> {
    let runs = match first_page {
        Ok(first_page) => runs_by_checks_api(remote, commit, first_page).await,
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
            runs.push(run_with_jobs(remote, suite).await?);
        }
        if cursor.is_none() {
            return Ok(runs);
        }
    }
}

async fn run_with_jobs(remote: &Remote<'_>, suite: JudgedSuite) -> Result<Run, GitHubError> {
    let mut run = convert::run_of_suite(&suite.suite);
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
    run.has_passes = suite.passed.total_count > 0;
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
        let section = checks::more_red_runs(&suite.0, attempts, &cursor);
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
    subject: &mut Subject,
    reply: Result<Option<CommitStatuses>, GitHubError>,
) {
    let statuses = match reply {
        Ok(commit) => commit.and_then(|commit| commit.status),
        Err(error) => {
            subject.checks_unseen = true;
            let unread = gap("commit statuses", &error, "statuses: read");
            return subject.gaps.push(unread);
        }
    };
    let statuses = statuses.into_iter().flat_map(|status| status.contexts);
    let jobs: Vec<Job> = statuses.map(convert::job_of_status).collect();
    if jobs.is_empty() {
        return;
    }
    // Another status can be posted at any time, so this run has no start and never finishes.
    let mut run = Run::new(
        RunKey::of_statuses(&subject.head),
        Source::Statuses,
        subject.head.clone(),
        Timestamp::UNIX_EPOCH,
        Outcome::Running,
    );
    run.has_passes = jobs.iter().any(Job::has_passed);
    run.jobs = jobs;
    run.listed.failures = true;
    subject.add_run(run);
}
