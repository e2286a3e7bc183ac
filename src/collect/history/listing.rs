//! The runs of each failing pipeline in the window.

use std::collections::BTreeMap;

use futures::future::join_all;

use super::HistoryCollector;
use crate::collect::{Remote, convert, gap};
use crate::github::GitHubError;
use crate::github::actions::Listed;
use crate::snapshot::{Event, Extent, PipelineRun, Run, Snapshot};
use crate::verdict::failing_jobs;

pub(in crate::collect) struct FetchedListing {
    /// A failing run of the pipeline.
    of: PipelineRun,
    runs: Result<Listed<Run>, GitHubError>,
}

impl HistoryCollector {
    pub async fn fetch_listings(
        &self,
        remote: &Remote<'_>,
        snapshot: &Snapshot,
    ) -> Vec<FetchedListing> {
        let mut unlisted = BTreeMap::new();
        for (run, _) in failing_jobs(snapshot) {
            if let Some(run) = run.pipeline_run()
                && let Some(workflow) = run.pipeline.workflow()
                && snapshot.history.extent_of(&run.pipeline).is_none()
            {
                unlisted.insert(&run.pipeline, self.fetch_listing(remote, run, workflow));
            }
        }
        join_all(unlisted.into_values()).await
    }

    async fn fetch_listing(
        &self,
        remote: &Remote<'_>,
        of: &PipelineRun,
        workflow: u64,
    ) -> FetchedListing {
        let (github, repo) = (remote.github, &remote.repo);
        let listed = github.workflow_runs(repo, workflow, self.since).await;
        FetchedListing {
            of: of.clone(),
            runs: listed.map(|listed| listed.map(|run| convert::run_of_listing(&run, repo))),
        }
    }

    pub fn add_listings(&mut self, snapshot: &mut Snapshot, listings: Vec<FetchedListing>) {
        // The listings hold every push in the window, also those that a force-push removed.
        let were_all_read = !listings.is_empty() && listings.iter().all(|its| its.runs.is_ok());
        if were_all_read && self.holds_the_whole_pull(snapshot) {
            snapshot.subject.pushes_unseen = false;
        }
        for FetchedListing { of, runs } in listings {
            let extent = match runs {
                Ok(listed) => self.add_runs(snapshot, listed),
                Err(error) => {
                    let what = format!("other runs of {}, the base's among them", of.name);
                    let unread = gap(what, &error, "actions: read");
                    snapshot.history.gaps.push(unread);
                    Extent::Failed
                }
            };
            snapshot.history.set_extent(&of.pipeline, extent);
        }
    }

    fn add_runs(&mut self, snapshot: &mut Snapshot, listed: Listed<Run>) -> Extent {
        for run in listed.items {
            self.saw_a_merge_queue |= run.event().is_some_and(Event::is_merge_queue);
            if run.created_at >= self.since && run.tests_the_code_it_names() {
                snapshot.history.add_run(run);
            }
        }
        if listed.is_truncated {
            Extent::Truncated
        } else {
            Extent::Complete
        }
    }
}
