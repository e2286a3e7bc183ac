//! The first wave for a pull request: the repository's settings, the pull request, and the checks of its head.

use std::collections::BTreeSet;

use super::checks::{add_runs_of_commit, add_statuses, run_of_statuses};
use super::merge_needs::{ProtectionSeen, RequiredAsked, has_a_conflict};
use super::{Started, SubjectCollector, files};
use crate::collect::{CollectError, Remote, Scope, convert, gap, reading};
use crate::github::queries::Page;
use crate::github::queries::checks::{self, CommitSuites, PushStatuses};
use crate::github::queries::pulls::{self, CommitOf, OwnPull};
use crate::github::{Batch, GitHub, GitHubError, Repo};
use crate::report::Gap;
use crate::repository::config;
use crate::repository::flaky_list::{self, FlakyList};
use crate::repository::settings::{Settings, SettingsQuery};
use crate::snapshot::{
    History, MergeNeeds, Outcome, PullNumber, PullRequest, Repository, Sha, Snapshot, Subject,
    SubjectKind,
};

pub(in crate::collect) async fn overview<'a>(
    github: &'a GitHub,
    repo: &Repo,
    number: PullNumber,
    scope: &Scope,
) -> Result<Started<'a>, CollectError> {
    let mut batch = Batch::default();
    let settings = SettingsQuery::add_to(&mut batch, repo);
    let pull = batch.add(pulls::pull(repo, number.0));
    let files = batch.add(pulls::files(repo, number.0, None));
    let last_update = batch.add(pulls::last_update(repo));
    let suites = batch.add(checks::suites_of_head(repo, number.0));
    let statuses = batch.add(checks::statuses_of_head(repo, number.0));
    let pushes = batch.add(checks::suites_of_pushes(repo, number.0));
    let earlier_statuses = batch.add(checks::statuses_of_pushes(repo, number.0));
    let required = RequiredAsked::new(&mut batch, repo, number);
    let mut replies = github.send(batch).await;

    let settings = settings
        .take(github, &mut replies, scope.config.as_ref())
        .await?;
    let pull = match replies.take(pull) {
        Err(GitHubError::NotFound) => return Err(CollectError::NoPull(repo.clone(), number)),
        other => other.map_err(reading("the pull request"))?,
    };
    let mut remote = Remote::new(github, &settings, replies.take(last_update).ok());
    let is_an_administrator = settings.is_an_administrator;
    let subject = subject_of(&pull, &settings.repo);
    let mut snapshot = start_snapshot(github, settings, subject);
    let needs = snapshot.subject.merge_needs_mut();
    let protection = needs.map_or(ProtectionSeen::Whole, |needs| {
        required.add_to(needs, &mut replies)
    });
    let collector = SubjectCollector {
        is_open: pull.head.state == "OPEN",
        is_an_administrator,
        protection,
        more_files: files::add_first(&mut snapshot.subject, replies.take(files)),
        detailed: BTreeSet::new(),
        maybe_superseded: BTreeSet::new(),
    };

    let (mut suites, mut statuses) = (replies.take(suites), replies.take(statuses));
    let head = snapshot.subject.head.clone();
    // GitHub lists only 250 commits. Past that, the answers above are about another commit.
    let last_listed = pull.commits.nodes.last().map(|last| &last.commit.oid);
    if last_listed != Some(&head.0) {
        suites = suites.and(Ok(None));
        if statuses.is_ok() {
            let of_head = checks::statuses_of_commit(&remote.repo, Some(number.0), &head.0);
            statuses = github.ask(of_head).await;
        }
    }
    add_runs_of_commit(&mut remote, &mut snapshot, &head, suites)
        .await
        .map_err(reading("the pull request's checks"))?;
    add_statuses(&mut snapshot, statuses);
    add_earlier_pushes(&remote, &mut snapshot, replies.take(pushes)).await;
    add_statuses_of_pushes(&mut snapshot, replies.take(earlier_statuses));
    snapshot.sort();
    Ok(Started {
        remote,
        collector,
        snapshot,
    })
}

pub(super) fn start_snapshot(
    github: &GitHub,
    settings: Settings,
    mut subject: Subject,
) -> Snapshot {
    let mut repository = repository_of(github, &settings);
    let list = settings.flaky_list.unwrap_or_else(|error| {
        let unread = gap(flaky_list::PATH, &error, "contents: read");
        subject.gaps.push(unread);
        String::new()
    });
    if !config::is_text(&list) {
        let unread = Gap::new(flaky_list::PATH, config::NOT_TEXT);
        subject.gaps.push(unread);
    }
    repository.flaky_list = FlakyList::parse(&list);
    Snapshot::new(repository, subject, History::default())
}

/// Without its flaky list.
pub(in crate::collect) fn repository_of(github: &GitHub, settings: &Settings) -> Repository {
    Repository {
        name: settings.repo.to_string(),
        host: github.host().enterprise_name().map(str::to_owned),
        default_branch: settings.default_branch.clone(),
        may_rerun: settings.may_rerun,
        config: settings.config.clone(),
        flaky_list: FlakyList::default(),
    }
}

fn subject_of(pull: &OwnPull, repo: &Repo) -> Subject {
    let head = &pull.head;
    let kind = SubjectKind::PullRequest(PullRequest {
        number: PullNumber(head.number),
        title: convert::title(&pull.title),
        url: Some(head.url.clone()),
        opened_at: head.created_at,
        is_closed: head.state != "OPEN",
        merge: (head.state == "OPEN").then(|| MergeNeeds {
            has_a_conflict: has_a_conflict(&pull.mergeable),
            ..MergeNeeds::default()
        }),
    });
    let first_commit = pull.first.nodes.first();
    let first_parent = first_commit.and_then(|first| first.commit.parents.nodes.first());
    let commits = pull.commits.nodes.iter();
    Subject {
        author: head.author.as_ref().map(|author| author.login.clone()),
        branch: Some(convert::branch_of_pull(head, repo)),
        branched_from: first_parent.map(|parent| Sha(parent.oid.clone())),
        commits: commits.map(|node| Sha(node.commit.oid.clone())).collect(),
        ..Subject::new(
            kind,
            Sha(head.head_ref_oid.clone()),
            head.base_ref_name.clone(),
        )
    }
}

/// The window's listing has these runs too, but only if they are in the window.
async fn add_earlier_pushes(
    remote: &Remote<'_>,
    snapshot: &mut Snapshot,
    reply: Result<Page<CommitOf<CommitSuites>>, GitHubError>,
) {
    let Ok(pushes) = reply else {
        snapshot.subject.pushes_unseen = true;
        return;
    };
    let mut suites = Vec::new();
    for CommitOf { commit } in pushes.nodes {
        if commit.oid != snapshot.subject.head.0 {
            snapshot.subject.pushes_unseen |= !commit.check_suites.is_whole();
            suites.extend(commit.check_suites.nodes);
        }
    }
    remote
        .github
        .fill_in_attempts(&remote.repo, suites.iter_mut().collect())
        .await;
    for suite in &suites {
        let run = convert::run_of_suite(suite);
        if suite.workflow_run_failed {
            snapshot.subject.pushes_unseen = true;
        } else {
            snapshot.history.add_run(run);
        }
    }
}

/// Keeps each context's newest status from before the head, if it is red.
fn add_statuses_of_pushes(
    snapshot: &mut Snapshot,
    reply: Result<Page<CommitOf<PushStatuses>>, GitHubError>,
) {
    let Ok(pushes) = reply else {
        let unread = Gap::new("the statuses of earlier pushes", "they could not be listed");
        // Where the head's could not be read either, that has been said.
        if !snapshot.subject.checks_unseen {
            snapshot.subject.gaps.push(unread);
        }
        snapshot.subject.checks_unseen = true;
        return;
    };
    let mut seen = BTreeSet::new();
    for CommitOf { commit } in pushes.nodes.into_iter().rev() {
        let sha = Sha(commit.oid);
        let Some(mut run) = run_of_statuses(&sha, commit.status) else {
            continue;
        };
        run.jobs.retain(|job| !job.was_passed_over());
        run.jobs
            .retain(|job| seen.insert(job.name.clone()) && job.outcome.is_red());
        if sha != snapshot.subject.head && !run.jobs.is_empty() {
            run.outcome = Outcome::Failed;
            snapshot.history.add_run(run);
        }
    }
}
