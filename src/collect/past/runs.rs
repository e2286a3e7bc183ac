//! The runs of the period and of the window before it, with the jobs of those that were red.

use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};

use crate::collect::all_tries::{Answers, RUNS_AT_ONCE, list_all_tries};
use crate::collect::convert;
use crate::github::{GitHub, GitHubError, Repo};
use crate::snapshot::{Event, Outcome, PipelineId, Run};

pub(super) struct Listing {
    /// Only those of pipelines that a change has turned red.
    pub runs: Vec<Run>,
    /// The start of the period, or a later time if there are enough failures after that.
    pub since: Timestamp,
    pub listed_since: Timestamp,
}

/// Goes back from now, 1,000 runs at a time, so that a busy repository is not listed in vain.
pub(super) async fn list(
    github: &GitHub,
    repo: &Repo,
    (mut since, enough): (Timestamp, usize),
    window: SignedDuration,
) -> Result<Listing, GitHubError> {
    let with_its_window = |time: Timestamp| {
        let start = time.checked_sub(window).unwrap_or(Timestamp::UNIX_EPOCH);
        start.max(Timestamp::UNIX_EPOCH)
    };
    let first_wanted = with_its_window(since);
    let (mut runs, mut seen, mut until) = (Vec::new(), BTreeSet::new(), None);
    let mut failures = 0;
    loop {
        let listed = github.runs_until(repo, first_wanted, until).await?;
        let oldest = listed.items.iter().map(|run| run.created_at).min();
        for run in listed.items.iter().filter(|run| seen.insert(run.id)) {
            let run = convert::run_of_listing(run, repo);
            if run.outcome == Outcome::Failed && run.event().is_some_and(Event::is_pull_request) {
                failures += 1;
                // Some will turn out to be no case, such as one that failed to start.
                if failures == enough.saturating_add(enough / 4 + 1) {
                    since = since.max(run.created_at);
                }
            }
            if run.tests_the_code_it_names() {
                runs.push(run);
            }
        }
        if !listed.is_truncated || oldest == until || oldest < Some(with_its_window(since)) {
            break;
        }
        until = oldest;
    }
    let listed_since = with_its_window(since);
    runs.retain(|run| run.created_at >= listed_since);
    let may_have_failed = runs
        .iter()
        .filter(|run| !run.lists_all_failures() && run.created_at >= since);
    let pipelines: BTreeSet<PipelineId> = may_have_failed
        .filter_map(Run::pipeline_id)
        .cloned()
        .collect();
    runs.retain(|run| run.pipeline_id().is_some_and(|its| pipelines.contains(its)));
    Ok(Listing {
        runs,
        since,
        listed_since,
    })
}

/// Lists every try of each run in which a job may have failed.
pub(super) async fn add_jobs(
    github: &GitHub,
    repo: &Repo,
    runs: &mut [Run],
) -> Result<(), GitHubError> {
    let mut wanted: Vec<&mut Run> = runs
        .iter_mut()
        .filter(|run| !run.lists_all_failures())
        .collect();
    for runs in wanted.chunks_mut(RUNS_AT_ONCE) {
        list_all_tries(github, repo, runs, Answers::Cached).await?;
    }
    Ok(())
}
