//! `--wait`: polls with the first query alone, and reads more only when something new has failed.

use std::collections::BTreeSet;
use std::time::Duration;

use tokio::time::{Instant, sleep};

use crate::collect::{CollectError, Progress, Scope, SubjectId, collect, glance};
use crate::github::{GitHub, GitHubError, Repo};
use crate::report::{Cause, CheckVerdict, Status};
use crate::snapshot::{JobKey, RunId, RunKey, Snapshot};
use crate::text::count;
use crate::verdict::{judge, unfinished_checks};

const FIRST_PAUSE: Duration = Duration::from_secs(2);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
/// Just after a push, GitHub has not yet created its checks.
const GRACE_FOR_CHECKS_TO_APPEAR: Duration = Duration::from_secs(30);

#[derive(Debug, Clone, Copy)]
pub(crate) struct Wait {
    /// Zero for no wait.
    pub limit: Duration,
    /// Go on even though the change has broken something.
    pub for_all: bool,
}

/// A wait that has begun.
struct Timer {
    start: Instant,
    limit: Duration,
    next_pause: Duration,
}

impl Wait {
    /// The snapshot once the checks have finished, the change has broken one, the pull request has
    /// been pushed to, or the time is up.
    pub(super) async fn collect(
        self,
        github: &GitHub,
        repo: &Repo,
        subject: &SubjectId,
        named_run: Option<RunId>,
        scope: &Scope,
        progress: Progress<'_>,
    ) -> Result<Snapshot, CollectError> {
        let mut timer = Timer {
            start: Instant::now(),
            limit: self.limit,
            next_pause: FIRST_PAUSE,
        };
        let mut first_head = None;
        loop {
            let snapshot = collect(github, repo, subject, scope, progress).await?;
            let head = &snapshot.subject.head;
            let has_a_new_head = first_head.get_or_insert_with(|| head.clone()) != head;
            // The push may have come before the wait began.
            let is_replaced = named_run.is_some_and(|run| !has_run(&snapshot, run));
            let was_pushed_to =
                matches!(subject, SubjectId::Pull(_)) && (has_a_new_head || is_replaced);
            if was_pushed_to || timer.is_over_for(&snapshot) || self.ends_early_for(&snapshot) {
                return Ok(snapshot);
            }
            let mut unfinished = unfinished_checks(&snapshot);
            loop {
                progress(&format!(
                    "Waiting for {}",
                    count(unfinished.max(1), "check")
                ));
                timer.pause().await;
                github.renew_patience();
                match glance(github, repo, subject, scope).await {
                    Ok(now) if timer.is_over_for(&now) || has_news(&snapshot, &now) => break,
                    Ok(now) => unfinished = unfinished_checks(&now),
                    // One poll that fails is no reason to give up twenty minutes of waiting.
                    Err(error) if is_transient(&error) && !timer.left().is_zero() => {}
                    Err(error) => return Err(error),
                }
            }
        }
    }

    fn ends_early_for(self, snapshot: &Snapshot) -> bool {
        // About any other blocker the author can do nothing, and their own tests are still running.
        // What an older commit of a branch broke, its head may be about to mend.
        let head_runs = snapshot.subject.runs.iter();
        let head_runs: Vec<RunId> = head_runs.filter_map(|run| run.id()).collect();
        let is_the_authors = |check: &CheckVerdict| {
            let is_the_heads = check.run_id.is_none_or(|id| head_runs.contains(&RunId(id)));
            check.blocks_merge && check.cause == Cause::Change && is_the_heads
        };
        !self.for_all && judge(snapshot).classifications.iter().any(is_the_authors)
    }
}

impl Timer {
    fn left(&self) -> Duration {
        self.limit.saturating_sub(self.start.elapsed())
    }

    async fn pause(&mut self) {
        sleep(self.next_pause.min(self.left())).await;
        self.next_pause = LONGEST_PAUSE.min(self.next_pause * 3 / 2);
    }

    /// Whether the time is up, or there is nothing left to wait for.
    fn is_over_for(&self, snapshot: &Snapshot) -> bool {
        if self.left().is_zero() || snapshot.subject.is_closed() {
            return true;
        }
        if unfinished_checks(snapshot) > 0 {
            return false;
        }
        // GitHub starts no workflow on a conflict, so no check is about to appear.
        if snapshot.subject.has_a_conflict() {
            return true;
        }
        let report = judge(snapshot);
        let lacks_checks = matches!(report.status, Status::NoChecks | Status::Unverified)
            && report.classifications.is_empty()
            && !snapshot.subject.checks_unseen;
        let subject = &snapshot.subject;
        let is_an_untested_head =
            subject.is_a_branch() && subject.runs.iter().all(|run| run.id().is_none());
        !(lacks_checks || is_an_untested_head) || self.start.elapsed() >= GRACE_FOR_CHECKS_TO_APPEAR
    }
}

fn has_run(snapshot: &Snapshot, id: RunId) -> bool {
    snapshot.subject.runs.iter().any(|run| run.id() == Some(id))
}

fn is_transient(error: &CollectError) -> bool {
    error.github_error().is_some_and(GitHubError::is_transient)
}

/// Whether there is a new head, or a run or a job has turned red.
fn has_news(before: &Snapshot, now: &Snapshot) -> bool {
    now.subject.head != before.subject.head
        || !red_runs(now).is_subset(&red_runs(before))
        || !red_jobs(now).is_subset(&red_jobs(before))
}

fn red_runs(snapshot: &Snapshot) -> BTreeSet<&RunKey> {
    let runs = snapshot.parts().flat_map(|part| &part.subject.runs);
    let red = runs.filter(|run| run.outcome.is_red());
    red.map(|run| &run.key).collect()
}

fn red_jobs(snapshot: &Snapshot) -> BTreeSet<&JobKey> {
    let runs = snapshot.parts().flat_map(|part| &part.subject.runs);
    let jobs = runs.flat_map(|run| &run.jobs);
    let red = jobs.filter(|job| job.outcome.is_red());
    red.map(|job| &job.key).collect()
}
