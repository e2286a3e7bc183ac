//! `backtest`: how often the verdict would have been right on a repository's own history.
//!
//! `collect::past` gives the snapshot of each moment at which an attempt failed, and the ordinary
//! verdict judges it. `story` says what happened next, without looking at the verdict. `trial` puts
//! the two together, and `summary` adds them up, with the `missed` flakes and the `advice`.

mod advice;
mod missed;
mod story;
mod summary;
mod trial;

use futures::future::join_all;
use jiff::{SignedDuration, Timestamp};

use crate::collect::past::Past;
use crate::collect::{CollectError, Scope};
use crate::github::{GitHub, GitHubError, Repo};
use crate::report::Gap;
use crate::report::backtest::Backtest;
use crate::text::count;
use summary::Trials;
use trial::LeftOut;

/// Each holds a snapshot, so this bounds memory. Those that run together share their queries.
const MOMENTS_AT_ONCE: usize = 64;

pub(crate) struct Plan {
    /// How far back the failures are taken from.
    pub period: SignedDuration,
    /// The most cases.
    pub limit: usize,
    /// What each verdict looks at.
    pub scope: Scope,
}

pub(crate) enum Stage<'a> {
    Listing(&'a str),
    Judging { done: usize, total: usize },
}

pub(crate) async fn backtest(
    github: &GitHub,
    repo: &Repo,
    plan: &Plan,
    progress: &(dyn Fn(Stage) + Sync),
) -> Result<Backtest, CollectError> {
    let mut trials = Trials {
        repo: repo.to_string(),
        from: crate::time::ago(plan.period),
        to: Timestamp::now(),
        complete: true,
        all: Vec::new(),
        gaps: Vec::new(),
    };
    let say = |what: &str| progress(Stage::Listing(what));
    match Past::list(github, repo, &plan.scope, (trials.from, plan.limit), &say).await {
        Ok(past) => judge_all(&past, plan.limit, &mut trials, progress).await,
        Err(error) => {
            let Some(why @ (GitHubError::Reserved | GitHubError::RateLimited { .. })) =
                error.github_error()
            else {
                return Err(error);
            };
            trials.stop("the repository's runs", why);
        }
    }
    github.cache().trim();
    Ok(trials.sum_up(&plan.scope))
}

async fn judge_all(
    past: &Past<'_>,
    limit: usize,
    trials: &mut Trials,
    progress: &(dyn Fn(Stage) + Sync),
) {
    trials.repo = past.archive.repository.name.clone();
    trials.from = past.since;
    trials.gaps.extend_from_slice(&past.gaps);
    let moments = past.archive.moments(past.since);
    let (mut waiting, mut left_out) = (moments.as_slice(), Vec::new());
    while !waiting.is_empty() && trials.all.len() < limit {
        let (done, room) = (trials.all.len(), limit - trials.all.len());
        progress(Stage::Judging {
            done,
            total: done + waiting.len().min(room),
        });
        let (batch, rest) = waiting.split_at(waiting.len().min(room).min(MOMENTS_AT_ONCE));
        waiting = rest;
        for result in join_all(
            batch
                .iter()
                .map(|moment| Box::pin(trial::all_at(past, moment))),
        )
        .await
        {
            match result {
                Ok(judged) => trials.add(judged),
                Err(why) => left_out.push(why),
            }
        }
        past.free_memory();
        if let Some(LeftOut::MustStop(why)) = left_out
            .iter()
            .find(|its| matches!(its, LeftOut::MustStop(_)))
        {
            trials.stop("the older failures", why);
            break;
        }
    }
    if trials.all.len() > limit || (trials.all.len() == limit && !waiting.is_empty()) {
        trials.all.truncate(limit);
        trials.from = trials
            .all
            .last()
            .map_or(trials.from, |oldest| oldest.case.failed_at);
    }
    note_left_out(&left_out, trials);
}

fn note_left_out(left_out: &[LeftOut], trials: &mut Trials) {
    let mut reasons = Vec::new();
    for reason in left_out {
        match reason {
            LeftOut::Expired => reasons.push("their logs have expired"),
            LeftOut::Unread(why) => {
                trials.complete = false;
                reasons.push(why);
            }
            LeftOut::MustStop(_) => {}
        }
    }
    reasons.sort_unstable();
    for alike in reasons.chunk_by(|a, b| a == b) {
        let what = count(alike.len(), "failed run");
        trials
            .gaps
            .extend(alike.first().map(|why| Gap::new(what, why)));
    }
}
