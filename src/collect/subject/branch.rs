//! A branch as the subject: its head, and the older commits that hold a workflow's newest run.

use std::collections::BTreeSet;

use futures::future::try_join_all;
use jiff::{SignedDuration, Timestamp};

use super::newest_runs::{NewestRuns, RunSeries};
use super::{Started, SubjectCollector, commit};
use crate::collect::{CollectError, Remote, Scope, reading};
use crate::github::queries::commits;
use crate::github::{Batch, GitHub, Repo};
use crate::report::Gap;
use crate::repository::settings::SettingsQuery;
use crate::snapshot::{Outcome, Run, RunId, Sha, Snapshot, Subject, SubjectKind};
use crate::verdict::{EARLIER_RUNS_OF_A_BRANCH, was_only_interrupted};

/// After this GitHub reruns nothing, and the workflow may no longer be meant to run on the branch.
const STALE_AFTER: SignedDuration = SignedDuration::from_hours(30 * 24);
/// Of the cancelled runs that have a newer one, so many are looked into.
const MAX_CANCELLED: usize = 2;
/// Each costs a request, and a red one as many as a pull request.
const MAX_OLDER_COMMITS: usize = 20;

/// A run that is judged, and those that came before it.
struct Judged<'a> {
    run: &'a Run,
    earlier: &'a [Run],
    may_be_superseded: bool,
}

/// The head's first wave, and those of the older commits. Without a `name` it is the default branch.
pub(in crate::collect) async fn branch_overviews<'a>(
    github: &'a GitHub,
    repo: &Repo,
    name: Option<&str>,
    scope: &Scope,
) -> Result<(Started<'a>, Vec<Started<'a>>), CollectError> {
    let (repo, name, head) = find(github, repo, name, scope).await?;
    let newest = NewestRuns::of(github, &repo, &name).await;
    let newest = newest.map_err(reading("the branch's runs"))?;
    let (judged, mut gaps) = choose(&newest.series, &head, scope);
    let (older, is_all) = older_commits(&judged, &head);

    let start = async |sha: &Sha| {
        let mut started = commit::start(github, &repo, &sha.0, scope).await?;
        narrow(&mut started.snapshot, &name, &judged, *sha == head, scope);
        let cancelled = judged.iter().filter(|its| its.may_be_superseded);
        started.collector.maybe_superseded = cancelled.filter_map(|its| its.run.id()).collect();
        Ok::<_, CollectError>(started)
    };
    let (mut first, older) =
        futures::try_join!(start(&head), try_join_all(older.into_iter().map(start)))?;
    let subject = &mut first.snapshot.subject;
    let has_checks = subject
        .runs
        .iter()
        .any(|run| subject.counts(run) && (!run.jobs.is_empty() || run.has_passes));
    if judged.is_empty() && !has_checks && !subject.checks_unseen {
        return Err(CollectError::NoRuns(name));
    }
    if !is_all || !newest.is_whole {
        subject.checks_unseen = true;
        gaps.push(Gap::new(
            "the newest runs of some workflows",
            "there are too many to look up",
        ));
    }
    subject.gaps.append(&mut gaps);
    Ok((first, older))
}

/// The repository under its current name, the branch's name, and its head.
async fn find(
    github: &GitHub,
    repo: &Repo,
    name: Option<&str>,
    scope: &Scope,
) -> Result<(Repo, String, Sha), CollectError> {
    let revision = name.map_or_else(|| "HEAD".to_owned(), |name| format!("refs/heads/{name}"));
    let mut batch = Batch::default();
    let settings = SettingsQuery::add_to(&mut batch, repo);
    let head = batch.add(commits::commit(repo, &revision));
    let mut replies = github.send(batch).await;
    let settings = settings
        .take(github, &mut replies, scope.config.as_ref())
        .await?;
    let name = name.map(str::to_owned).or(settings.default_branch);
    match (name, replies.take(head).map_err(reading("the branch"))?) {
        (Some(name), Some(head)) => Ok((settings.repo, name, Sha(head.oid))),
        (name, _) => Err(CollectError::NoBranch(
            repo.clone(),
            name.unwrap_or(revision),
        )),
    }
}

/// Of each series, the newest finished run, and the newest of all if that is still going. The cancelled
/// ones in between are taken too, until it is known why. A red one that is too old to count is a gap.
fn choose<'a>(all: &'a [RunSeries], head: &Sha, scope: &Scope) -> (Vec<Judged<'a>>, Vec<Gap>) {
    let newest = all.iter().filter_map(|series| series.runs.first());
    let newest = newest.map(|run| run.created_at).max().unwrap_or_default();
    // Counted from the branch's last run, so that a quiet branch keeps its results.
    let stale_before = newest
        .checked_sub(STALE_AFTER.max(scope.window))
        .unwrap_or(Timestamp::MIN);
    let (mut judged, mut gaps) = (Vec::new(), Vec::new());
    for series in all {
        let unfinished = series.runs.first().filter(|run| !run.outcome.is_finished());
        let finished = series.newest_finished();
        let newer = 0..finished.unwrap_or(series.runs.len());
        let cancelled = newer.filter(|&at| series.runs[at].outcome == Outcome::Cancelled);
        let chosen = unfinished
            .map(|_| 0)
            .into_iter()
            .chain(cancelled.take(MAX_CANCELLED));
        for at in chosen.chain(finished) {
            let (run, earlier) = (&series.runs[at], &series.runs[at + 1..]);
            if run.head_sha == *head || (series.is_active && run.created_at >= stale_before) {
                let may_be_superseded = at > 0 && run.outcome == Outcome::Cancelled;
                judged.push(Judged {
                    run,
                    earlier,
                    may_be_superseded,
                });
            } else if series.is_active && run.outcome.is_red() {
                gaps.extend(too_old(run));
            }
        }
    }
    (judged, gaps)
}

fn too_old(run: &Run) -> Option<Gap> {
    let its = run.pipeline_run()?;
    let what = format!("a recent run of {} ({})", its.name, its.event.0);
    let day = run.created_at.strftime("%Y-%m-%d");
    Some(Gap::new(
        what,
        format!(
            "its last one failed on {day}; judge that with --run {}",
            its.id
        ),
    ))
}

/// Red ones first and then the newest, and whether that is all of them.
fn older_commits<'a>(judged: &[Judged<'a>], head: &Sha) -> (Vec<&'a Sha>, bool) {
    let mut runs: Vec<&Run> = judged.iter().map(|its| its.run).collect();
    runs.sort_by_key(|run| std::cmp::Reverse((run.outcome.is_red(), run.order())));
    let mut seen = BTreeSet::from([head]);
    let mut commits: Vec<&Sha> = runs.into_iter().map(|run| &run.head_sha).collect();
    commits.retain(|sha| seen.insert(sha));
    let is_all = commits.len() <= MAX_OLDER_COMMITS;
    commits.truncate(MAX_OLDER_COMMITS);
    (commits, is_all)
}

/// Leaves only the runs that stand for the branch. Checks from outside Actions count at its head.
fn narrow(
    snapshot: &mut Snapshot,
    branch: &str,
    judged: &[Judged],
    is_the_head: bool,
    scope: &Scope,
) {
    let since = crate::time::ago(scope.window);
    let subject = &mut snapshot.subject;
    subject.base_branch = branch.to_owned();
    if let SubjectKind::Commit(commit) = &mut subject.kind {
        commit.stands_for_its_branch = true;
    }
    let mut counted: BTreeSet<RunId> = BTreeSet::new();
    for Judged { run, earlier, .. } in judged.iter().filter(|its| its.run.head_sha == subject.head)
    {
        // Where the commit's checks lack it, the branch must not look green.
        subject.checks_unseen |= !subject.runs.iter().any(|known| known.id() == run.id());
        counted.extend(run.id());
        let recent = earlier
            .iter()
            .take_while(|its| its.created_at >= since)
            .count();
        for earlier in earlier.iter().take(recent.max(EARLIER_RUNS_OF_A_BRANCH)) {
            if earlier.head_sha == subject.head {
                counted.extend(earlier.id());
            } else {
                snapshot.history.add_run(earlier.clone());
            }
        }
    }
    commit::leave_out(subject, |run| {
        run.id().map_or(!is_the_head, |id| !counted.contains(&id))
    });
    snapshot.sort();
}

impl SubjectCollector {
    /// A run that hit its time limit is `cancelled` too, and that one stays.
    pub fn leave_out_superseded_runs(&self, remote: &Remote, subject: &mut Subject) {
        let SubjectKind::Commit(commit) = &mut subject.kind else {
            return;
        };
        for run in &subject.runs {
            let may_be = run
                .id()
                .is_some_and(|id| self.maybe_superseded.contains(&id));
            if may_be && was_only_interrupted(run, remote.has_checks_api) {
                commit.left_out.insert(run.key.clone());
            }
        }
    }
}
