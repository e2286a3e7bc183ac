//! The search for both ends of each breakage of the base. No verdict needs it, so it gets a fixed
//! budget, and stops where that is spent.

use std::collections::{BTreeMap, BTreeSet};

use futures::future::join_all;
use futures::join;
use jiff::Timestamp;

use super::{HistoryCollector, suspects};
use crate::collect::tries::TriesWanted;
use crate::collect::{Progress, Remote, announce, convert};
use crate::github::Batch;
use crate::snapshot::{Job, JobId, PipelineId, Run, RunKey, Snapshot};
use crate::verdict::{CulpritWanted, culprits_wanted};

const MAX_WAVES: usize = 16;
const MAX_LOGS: usize = 24;
/// Of each pipeline's runs from before the window.
const MAX_PAGES: usize = 3;

/// What has been asked for. Nothing is asked for twice, so a read that fails ends its search.
#[derive(Default)]
struct Asked {
    logs: BTreeSet<JobId>,
    tries: BTreeSet<(String, RunKey)>,
    older: BTreeMap<PipelineId, OlderRuns>,
}

struct OlderRuns {
    /// The runs since then are listed.
    listed_from: Timestamp,
    pages_left: usize,
}

impl HistoryCollector {
    pub async fn find_culprits(
        &self,
        remote: &Remote<'_>,
        snapshot: &mut Snapshot,
        progress: Progress<'_>,
    ) {
        let mut wanted = culprits_wanted(snapshot);
        if wanted.is_empty() {
            return;
        }
        announce(progress, "Looking for the commit that broke it");
        let mut asked = Asked::default();
        for _ in 0..MAX_WAVES {
            let has_older_runs = self
                .list_older_runs(remote, snapshot, &wanted, &mut asked)
                .await;
            if !has_older_runs && !narrow(remote, snapshot, &wanted, &mut asked).await {
                break;
            }
            snapshot.sort();
            wanted = culprits_wanted(snapshot);
        }
        suspects::read(remote, snapshot, wanted).await;
    }

    /// Adds a page for each breakage that leaves the listed runs, and says whether there was one.
    async fn list_older_runs(
        &self,
        remote: &Remote<'_>,
        snapshot: &mut Snapshot,
        wanted: &[CulpritWanted],
        asked: &mut Asked,
    ) -> bool {
        let mut pages = BTreeMap::new();
        for culprit in wanted {
            let pipeline = &culprit.pipeline;
            let older = asked
                .older
                .entry(pipeline.clone())
                .or_insert_with(|| OlderRuns {
                    listed_from: self.oldest_listed(snapshot, pipeline),
                    pages_left: MAX_PAGES,
                });
            let is_needed = culprit.needs_older_runs || culprit.seen_at < older.listed_from;
            if let Some(workflow) = pipeline.workflow()
                && is_needed
                && older.pages_left > 0
                && remote.github.spare_requests() > 0
            {
                pages.insert(pipeline, (workflow, older.listed_from));
            }
        }
        let branch = &snapshot.subject.base_branch;
        let requests = pages.values().map(|(workflow, until)| {
            remote
                .github
                .branch_runs_until(&remote.repo, *workflow, branch, Some(*until))
        });
        let replies = join_all(requests).await;
        for (pipeline, reply) in pages.keys().zip(replies) {
            let Some(older) = asked.older.get_mut(pipeline) else {
                continue;
            };
            let has_more = reply.as_ref().is_ok_and(|its| its.is_truncated);
            older.pages_left = if has_more { older.pages_left - 1 } else { 0 };
            // Without an answer, the report says that the start was not reached.
            for listed in reply.map(|its| its.items).unwrap_or_default() {
                older.listed_from = older.listed_from.min(listed.created_at);
                add_older_run(snapshot, convert::run_of_listing(&listed, &remote.repo));
            }
        }
        !pages.is_empty()
    }

    /// A listing that was cut short starts later than the window.
    fn oldest_listed(&self, snapshot: &Snapshot, pipeline: &PipelineId) -> Timestamp {
        let times = snapshot
            .runs_of(pipeline)
            .into_iter()
            .map(|run| run.created_at);
        times
            .filter(|time| *time >= self.since)
            .min()
            .unwrap_or(self.since)
    }
}

fn add_older_run(snapshot: &mut Snapshot, run: Run) {
    let is_new = snapshot.run(&run.key).is_none() && !snapshot.subject.is_judged_at(&run.head_sha);
    if is_new && run.tested_branch() == Some(&snapshot.subject.base_branch) {
        snapshot.history.older_runs.push(run);
    }
}

/// Lists the tries and reads the logs that are wanted, and says whether there were any.
async fn narrow(
    remote: &Remote<'_>,
    snapshot: &mut Snapshot,
    wanted: &[CulpritWanted],
    asked: &mut Asked,
) -> bool {
    let affordable = (MAX_LOGS - asked.logs.len()).min(remote.github.spare_requests());
    let (mut tries, mut logs) = (TriesWanted::default(), BTreeSet::new());
    for culprit in wanted {
        for run in culprit.unlisted.iter().filter_map(|key| snapshot.run(key)) {
            if asked.tries.insert((culprit.job.clone(), run.key.clone())) {
                tries.add(run, &culprit.job);
            }
        }
        for id in &culprit.logs {
            if logs.len() < affordable && asked.logs.insert(*id) {
                logs.insert(*id);
            }
        }
    }
    if logs.is_empty() && tries.runs().next().is_none() {
        return false;
    }
    let runs = snapshot
        .runs()
        .into_iter()
        .chain(&snapshot.history.older_runs);
    let jobs = runs.flat_map(|run| &run.jobs);
    let jobs: Vec<&Job> = jobs
        .filter(|job| job.id.is_some_and(|id| logs.contains(&id)))
        .collect();
    let mut batch = Batch::default();
    let tries = tries.ask(remote, &mut batch);
    let (mut replies, fetched) = join!(remote.github.send(batch), remote.jobs.fetch_logs(&jobs));
    fetched.add_to(snapshot);
    let gaps = tries.add_to(snapshot, &mut replies);
    snapshot.history.gaps.extend(gaps);
    true
}
