//! The head's last turn in the merge queue. Its runs are on another commit, so no list of the
//! head's checks shows that the queue ejected the pull request.

use jiff::Timestamp;

use super::SubjectCollector;
use super::checks::add_runs_of_commit;
use crate::collect::{Remote, gap};
use crate::github::{GitHubError, actions};
use crate::snapshot::{QueueTurn, Sha, Snapshot, Subject};
use crate::verdict::was_only_interrupted;

impl SubjectCollector {
    /// Adds the turn's runs if one of them failed, and says whether it did.
    pub async fn add_queue_turn(&self, remote: &mut Remote<'_>, snapshot: &mut Snapshot) -> bool {
        if !self.is_open {
            return false;
        }
        let added = add_failed_turn(remote, snapshot).await;
        if let Err(error) = &added {
            snapshot.subject.checks_unseen = true;
            let unread = gap("the merge queue's runs", error, "actions: read");
            snapshot.subject.gaps.push(unread);
        }
        snapshot.sort();
        added == Ok(true)
    }
}

/// The queue also cancels a turn when it is reordered, which says nothing of the pull request.
pub(in crate::collect) fn forget_a_reordered_turn(remote: &Remote, snapshot: &mut Snapshot) {
    let subject = &mut snapshot.subject;
    let Some(turn) = subject.queue_turn.clone() else {
        return;
    };
    let mut runs = subject
        .runs
        .iter()
        .filter(|run| run.head_sha == turn.commit);
    if runs.all(|run| was_only_interrupted(run, remote.has_checks_api)) {
        subject.runs.retain(|run| run.head_sha != turn.commit);
        subject.queue_turn = None;
    }
}

async fn add_failed_turn(
    remote: &mut Remote<'_>,
    snapshot: &mut Snapshot,
) -> Result<bool, GitHubError> {
    let since = head_pushed_at(&snapshot.subject);
    let mut runs = remote
        .github
        .merge_queue_runs(&remote.repo, since)
        .await?
        .items;
    runs.retain(|run| run.created_at >= since);
    let Some(turn) = failed_turn(&snapshot.subject, &runs) else {
        return Ok(false);
    };
    let commit = turn.commit.clone();
    snapshot.subject.queue_turn = Some(turn);
    add_runs_of_commit(remote, snapshot, &commit, Ok(None)).await?;
    Ok(true)
}

/// No API gives the time of a push, but its first run starts within seconds.
fn head_pushed_at(subject: &Subject) -> Timestamp {
    let runs = subject.runs.iter().filter(|run| run.is_of_a_pipeline());
    let first_run = runs.map(|run| run.created_at).min();
    first_run
        .or(subject.pull().map(|pull| pull.opened_at))
        .unwrap_or_default()
}

/// The pull request's newest turn among `runs`, if it failed.
fn failed_turn(subject: &Subject, runs: &[actions::Run]) -> Option<QueueTurn> {
    let (base, number) = (&subject.base_branch, subject.pull()?.number);
    // The queue's branch ends in the commit that it is built on.
    let prefix = format!("gh-readonly-queue/{base}/pr-{number}-");
    let ours: Vec<(&actions::Run, &str)> = runs
        .iter()
        .filter_map(|run| Some((run, run.head_branch.as_ref()?.strip_prefix(&prefix)?)))
        .collect();
    let (newest, built_on) = ours
        .iter()
        .max_by_key(|(run, _)| (run.created_at, run.id))?;
    let mut of_the_turn = ours
        .iter()
        .filter(|(run, _)| run.head_sha == newest.head_sha);
    of_the_turn
        .any(|(run, _)| has_failed(run))
        .then(|| QueueTurn {
            commit: Sha(newest.head_sha.clone()),
            base: Sha((*built_on).to_owned()),
        })
}

/// Only its jobs tell whether a cancelled run got the pull request ejected.
fn has_failed(run: &actions::Run) -> bool {
    matches!(
        run.conclusion.as_deref(),
        Some("failure" | "timed_out" | "startup_failure" | "cancelled")
    )
}
