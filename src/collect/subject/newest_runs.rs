//! A branch's newest runs of each workflow and event.

use std::collections::{BTreeMap, BTreeSet};

use futures::future::try_join_all;
use futures::try_join;

use crate::collect::convert;
use crate::github::{GitHub, GitHubError, Repo, actions};
use crate::snapshot::{Event, Outcome, Run};

/// On a busy branch, the most workflows and events that are looked up one by one.
const MAX_LOOKUPS: usize = 100;

/// The runs of one workflow for one event, newest first. None was skipped whole.
pub(super) struct RunSeries {
    pub runs: Vec<Run>,
    /// The workflow has not been deleted or disabled.
    pub is_active: bool,
}

pub(super) struct NewestRuns {
    pub series: Vec<RunSeries>,
    /// No workflow was left out for want of requests.
    pub is_whole: bool,
}

impl RunSeries {
    /// The position of the newest finished run. One that was cancelled for a newer one is not it.
    pub fn newest_finished(&self) -> Option<usize> {
        (0..self.runs.len()).find(|&at| match self.runs[at].outcome {
            Outcome::Cancelled => at == 0,
            outcome => outcome.is_finished(),
        })
    }
}

impl NewestRuns {
    /// One page for each event holds all that a quiet branch has. On a busy one, a workflow that
    /// seldom runs is not in it, and is looked up by itself.
    pub async fn of(github: &GitHub, repo: &Repo, branch: &str) -> Result<Self, GitHubError> {
        let pages = Event::OF_A_BRANCH.map(|event| github.branch_runs(repo, branch, event));
        let (workflows, pages) = try_join!(github.workflows(repo), try_join_all(pages))?;
        let active = workflows.items.iter().filter(|its| its.state == "active");
        let active: BTreeSet<u64> = active.map(|its| its.id).collect();
        let series_of = |workflow, runs| series_of(runs, repo, branch, active.contains(&workflow));

        let (mut series, mut missing) = (BTreeMap::new(), Vec::new());
        for (event, page) in Event::OF_A_BRANCH.into_iter().zip(pages) {
            let mut by_workflow: BTreeMap<u64, Vec<_>> = BTreeMap::new();
            for run in page.items {
                by_workflow.entry(run.workflow_id).or_default().push(run);
            }
            for (workflow, runs) in by_workflow {
                series.insert((workflow, event), series_of(workflow, runs));
            }
            if page.is_truncated {
                let keys = active.iter().map(|workflow| (*workflow, event));
                missing.extend(keys.filter(|key| {
                    series
                        .get(key)
                        .and_then(RunSeries::newest_finished)
                        .is_none()
                }));
            }
        }
        let affordable = MAX_LOOKUPS.min(github.spare_requests());
        let is_whole = missing.len() <= affordable && !workflows.is_truncated;
        missing.truncate(affordable);
        let lookups = missing
            .iter()
            .map(|(workflow, event)| github.branch_runs_of(repo, *workflow, branch, event));
        for (key, page) in missing.iter().zip(try_join_all(lookups).await?) {
            series.insert(*key, series_of(key.0, page.items));
        }
        Ok(Self {
            series: series.into_values().collect(),
            is_whole,
        })
    }
}

fn series_of(listed: Vec<actions::Run>, repo: &Repo, branch: &str, is_active: bool) -> RunSeries {
    let mut runs: Vec<Run> = listed
        .iter()
        .map(|run| convert::run_of_listing(run, repo))
        .collect();
    runs.retain(|run| run.tested_branch() == Some(branch) && run.outcome != Outcome::Skipped);
    runs.sort_by(|a, b| b.order().cmp(&a.order()));
    RunSeries { runs, is_active }
}
