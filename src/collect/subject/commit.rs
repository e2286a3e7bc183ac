//! A commit as the subject: its first wave, and its change.

use std::collections::BTreeSet;

use super::checks::{add_runs_of_commit, add_statuses};
use super::merge_needs::ProtectionSeen;
use super::overview::start_snapshot;
use super::{Started, SubjectCollector};
use crate::collect::{CollectError, Remote, Scope, convert, gap, reading};
use crate::github::queries::{checks, commits, pulls};
use crate::github::{Batch, GitHub, Repo};
use crate::report::Gap;
use crate::repository::settings::SettingsQuery;
use crate::snapshot::{Commit, Event, Files, Run, RunId, Sha, Snapshot, Subject, SubjectKind};
use crate::verdict::{changed_since, failing_jobs};

/// The commit and its checks. The run that was `named` is among them, whatever started it.
pub(in crate::collect) async fn commit_overview<'a>(
    github: &'a GitHub,
    repo: &Repo,
    revision: &str,
    named: Option<RunId>,
    scope: &Scope,
) -> Result<Started<'a>, CollectError> {
    let mut started = start(github, repo, revision, scope).await?;
    let subject = &mut started.snapshot.subject;
    add_branches(&started.remote, subject, named).await?;
    let is_named = |run: &Run| named.is_some() && run.id() == named;
    leave_out(subject, |run| {
        !is_named(run) && !run.event().is_none_or(tests_its_commit)
    });
    Ok(started)
}

/// The commit with all its runs, taken to be on the default branch.
pub(super) async fn start<'a>(
    github: &'a GitHub,
    repo: &Repo,
    revision: &str,
    scope: &Scope,
) -> Result<Started<'a>, CollectError> {
    let mut batch = Batch::default();
    let settings = SettingsQuery::add_to(&mut batch, repo);
    let commit = batch.add(commits::commit(repo, revision));
    let last_update = batch.add(pulls::last_update(repo));
    let suites = batch.add(checks::suites_of_commit(repo, revision, None));
    let statuses = batch.add(checks::statuses_of_commit(repo, None, revision));
    let mut replies = github.send(batch).await;

    let settings = settings
        .take(github, &mut replies, scope.config.as_ref())
        .await?;
    let commit = replies.take(commit).map_err(reading("the commit"))?;
    let commit = commit.ok_or_else(|| CollectError::NoCommit(repo.clone(), revision.to_owned()))?;
    let mut remote = Remote::new(github, &settings, replies.take(last_update).ok());
    let subject = subject_of(&commit, settings.default_branch.clone().unwrap_or_default());
    let mut snapshot = start_snapshot(github, settings, subject);
    let head = snapshot.subject.head.clone();
    add_runs_of_commit(
        &mut remote,
        &mut snapshot,
        &head,
        replies.take(suites).map(Some),
    )
    .await
    .map_err(reading("the commit's checks"))?;
    add_statuses(&mut snapshot, replies.take(statuses));
    snapshot.sort();
    let collector = SubjectCollector {
        is_open: false,
        is_an_administrator: false,
        protection: ProtectionSeen::Whole,
        more_files: None,
        detailed: BTreeSet::new(),
        maybe_superseded: BTreeSet::new(),
    };
    Ok(Started {
        remote,
        collector,
        snapshot,
    })
}

fn subject_of(commit: &commits::Commit, branch: String) -> Subject {
    let kind = SubjectKind::Commit(Commit {
        title: convert::title(&commit.message_headline),
        url: Some(commit.url.clone()),
        ..Commit::default()
    });
    let head = Sha(commit.oid.clone());
    let user = commit.author.as_ref().and_then(|its| its.user.as_ref());
    Subject {
        author: user.map(|user| user.login.clone()),
        branched_from: convert::parent_of(commit),
        commits: BTreeSet::from([head.clone()]),
        ..Subject::new(kind, head, branch)
    }
}

/// Other runs are only filed under the default branch's newest commit.
fn tests_its_commit(event: &Event) -> bool {
    event.tests_its_branch() || event.is_merge_queue() || event.is_pull_request()
}

pub(super) fn leave_out(subject: &mut Subject, is_left_out: impl Fn(&Run) -> bool) {
    if let SubjectKind::Commit(commit) = &mut subject.kind {
        let runs = subject.runs.iter().filter(|run| is_left_out(run));
        commit.left_out = runs.map(|run| run.key.clone()).collect();
    }
}

/// Only REST says which branch a run was on. The commit's own is that of the run that was named, or
/// else of a red run, or else the default branch, or else any.
async fn add_branches(
    remote: &Remote<'_>,
    subject: &mut Subject,
    named: Option<RunId>,
) -> Result<(), CollectError> {
    if !subject.runs.iter().any(Run::is_of_a_pipeline) {
        return Ok(());
    }
    let listed = remote
        .github
        .commit_runs(&remote.repo, &subject.head.0)
        .await;
    for listed in listed.map_err(reading("the commit's runs"))?.items {
        let mut runs = subject.runs.iter_mut();
        if let Some(run) = runs.find(|run| run.id() == Some(RunId(listed.id))) {
            run.branch = convert::run_of_listing(&listed, &remote.repo).branch;
        }
    }
    let branches = subject
        .runs
        .iter()
        .filter_map(|run| Some((run, run.tested_branch()?)));
    let best = branches.min_by_key(|(run, branch)| {
        (
            run.id() != named,
            !run.outcome.is_red(),
            *branch != subject.base_branch,
        )
    });
    if let Some((_, branch)) = best {
        subject.base_branch = branch.to_owned();
    }
    Ok(())
}

/// The files that have changed since the failing jobs last passed. The base's jobs must be listed.
pub(in crate::collect) async fn read_the_diff(remote: &Remote<'_>, snapshot: &mut Snapshot) {
    const WHAT: &str = "the changed files";
    let failing = failing_jobs(snapshot);
    if failing.is_empty() {
        return;
    }
    let mut events = failing.iter().filter_map(|(run, _)| run.event());
    if events.any(Event::is_pull_request) {
        let why = "a run tested a whole pull request, and this commit is no open one's head";
        return snapshot.subject.gaps.push(Gap::new(WHAT, why));
    }
    let (since, subject) = (changed_since(snapshot), &mut snapshot.subject);
    let is_known = since.is_some();
    if !is_known {
        let why = "no earlier pass of a failing job was seen, so only this commit's own are known";
        subject.gaps.push(Gap::new(WHAT, why));
    }
    let Some(since) = since.or_else(|| subject.branched_from.clone()) else {
        return;
    };
    match remote
        .github
        .files_between(&remote.repo, &since.0, &subject.head.0)
        .await
    {
        Ok(Some(paths)) => {
            subject.files = Files {
                paths,
                complete: is_known,
            }
        }
        Ok(None) => subject.gaps.push(Gap::new(
            WHAT,
            "GitHub lists fewer than 300, and only of commits that it still has",
        )),
        Err(error) => subject.gaps.push(gap(WHAT, &error, "contents: read")),
    }
    if let SubjectKind::Commit(commit) = &mut subject.kind {
        commit.changed_since = Some(since);
    }
    snapshot.sort();
}
