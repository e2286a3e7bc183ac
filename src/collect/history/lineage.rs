//! The base's runs near a tested commit that the listing lacks: one that is older than the window,
//! or for which a path filter started no run.

use std::collections::BTreeMap;

use super::HistoryCollector;
use crate::collect::{Remote, convert, gap};
use crate::github::queries::Page;
use crate::github::queries::checks::{self, CommitSuites};
use crate::github::{Batch, Repo, Section};
use crate::snapshot::{Branch, Extent, PipelineId, Run, RunKey, Sha, Snapshot, TestedBase};
use crate::verdict::failing_jobs;

type Lineage = Option<Page<CommitSuites>>;

impl HistoryCollector {
    pub(super) async fn add_lineages(&self, remote: &Remote<'_>, snapshot: &mut Snapshot) {
        let mut batch = Batch::default();
        let mut tickets = BTreeMap::new();
        for (run, _) in failing_jobs(snapshot) {
            if let Some(pipeline) = run.pipeline_id()
                && !tickets.contains_key(&run.key)
                && let Some(section) = missing_lineage(&remote.repo, snapshot, run, pipeline)
            {
                tickets.insert(run.key.clone(), (pipeline.clone(), batch.add(section)));
            }
        }
        let mut replies = remote.github.send(batch).await;
        for (key, (pipeline, ticket)) in tickets {
            match replies.take(ticket) {
                Ok(lineage) => add_lineage(snapshot, key, &pipeline, lineage),
                // Without the Checks API, a base inside the window is still known from the listing.
                Err(_) if !remote.has_checks_api && self.lists_base(snapshot, &key, &pipeline) => {}
                Err(error) => {
                    let unread = gap("the runs of the tested base", &error, "checks: read");
                    snapshot.history.gaps.push(unread);
                    snapshot.history.set_extent(&pipeline, Extent::Failed);
                }
            }
        }
        snapshot.sort();
    }

    fn lists_base(&self, snapshot: &Snapshot, key: &RunKey, pipeline: &PipelineId) -> bool {
        let base = snapshot.base_branch(pipeline);
        let position = snapshot
            .run(key)
            .and_then(|run| base.position_tested_by(run));
        position.is_some() || snapshot.subject.pull().opened_at >= self.since
    }
}

/// The question to ask, unless the tested commit and the one before it are listed.
fn missing_lineage(
    repo: &Repo,
    snapshot: &Snapshot,
    run: &Run,
    pipeline: &PipelineId,
) -> Option<Section<Lineage>> {
    let base = snapshot.base_branch(pipeline);
    let (position, revision, until) = match snapshot.tested_base(run) {
        TestedBase::Commit(sha) => (base.position_of(&sha), sha.0, None),
        TestedBase::NewestBefore(time) => {
            let branch = format!("refs/heads/{}", snapshot.subject.base_branch);
            (base.newest_before(time), branch, Some(time))
        }
    };
    matches!(position, None | Some(0)).then(|| checks::lineage(repo, &revision, until))
}

fn add_lineage(snapshot: &mut Snapshot, key: RunKey, pipeline: &PipelineId, lineage: Lineage) {
    let mut shas = Vec::new();
    for commit in lineage.into_iter().flat_map(|page| page.nodes) {
        for mut run in commit.check_suites.nodes.iter().map(convert::run_of_suite) {
            run.branch = Some(Branch::here(&snapshot.subject.base_branch));
            if run.pipeline_id() == Some(pipeline) && run.tested_branch().is_some() {
                snapshot.history.add_run(run);
            }
        }
        shas.push(Sha(commit.oid));
    }
    snapshot.subject.lineages.insert(key, shas);
}
