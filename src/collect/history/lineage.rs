//! The base's runs near a tested commit that the listing lacks: one that is older than the window,
//! or for which a path filter started no run.

use std::collections::BTreeMap;

use super::HistoryCollector;
use crate::collect::{Remote, convert, gap};
use crate::github::queries::Page;
use crate::github::queries::checks::{self, CommitSuites};
use crate::github::{Batch, GitHubError, Repo, Section};
use crate::snapshot::{Branch, Extent, PipelineId, Run, RunKey, Sha, Snapshot, TestedBase};
use crate::verdict::failing_jobs;

type Lineage = Option<Page<CommitSuites>>;

impl HistoryCollector {
    pub(super) async fn add_lineages(&self, remote: &Remote<'_>, snapshot: &mut Snapshot) {
        let mut batch = Batch::default();
        let mut tickets = BTreeMap::new();
        for (run, _) in failing_jobs(snapshot) {
            if let Some(pipeline) = run.pipeline_id()
                && !run.is_external()
                && !tickets.contains_key(&run.key)
                && let Some(section) = missing_lineage(&remote.repo, snapshot, run, pipeline)
            {
                tickets.insert(run.key.clone(), (pipeline.clone(), batch.add(section)));
            }
        }
        let mut replies = remote.github.send(batch).await;
        for (key, (pipeline, ticket)) in tickets {
            let added = match replies.take(ticket) {
                Ok(lineage) => add_lineage(remote, snapshot, &key, &pipeline, lineage).await,
                Err(error) => Err(error),
            };
            match added {
                Ok(()) => {}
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
        position.is_some() || self.holds_the_whole_pull(snapshot)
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

async fn add_lineage(
    remote: &Remote<'_>,
    snapshot: &mut Snapshot,
    key: &RunKey,
    pipeline: &PipelineId,
    lineage: Lineage,
) -> Result<(), GitHubError> {
    let mut commits: Vec<CommitSuites> = lineage.into_iter().flat_map(|page| page.nodes).collect();
    let suites = commits
        .iter_mut()
        .flat_map(|commit| &mut commit.check_suites.nodes);
    remote
        .github
        .fill_in_attempts(&remote.repo, suites.collect())
        .await;
    for commit in &commits {
        for mut run in runs_of(remote, commit, pipeline).await? {
            run.branch = Some(Branch::here(&snapshot.subject.base_branch));
            if run.tested_branch().is_some() {
                snapshot.history.add_run(run);
            }
        }
    }
    let shas = commits.into_iter().map(|commit| Sha(commit.oid));
    snapshot
        .subject
        .lineages
        .insert(key.clone(), shas.collect());
    Ok(())
}

/// The commit's runs of the pipeline. REST is asked where other suites may have crowded them out.
async fn runs_of(
    remote: &Remote<'_>,
    commit: &CommitSuites,
    pipeline: &PipelineId,
) -> Result<Vec<Run>, GitHubError> {
    let suites = &commit.check_suites;
    let mut runs: Vec<Run> = suites.nodes.iter().map(convert::run_of_suite).collect();
    runs.retain(|run| run.pipeline_id() == Some(pipeline));
    let mut nodes = suites.nodes.iter();
    let has_an_unread_run =
        nodes.any(|suite| suite.is_of_actions() && suite.workflow_run.is_none());
    if has_an_unread_run || (runs.is_empty() && !suites.is_whole()) {
        let listed = remote
            .github
            .commit_runs(&remote.repo, &commit.oid)
            .await?
            .items;
        runs = listed
            .iter()
            .map(|run| convert::run_of_listing(run, &remote.repo))
            .collect();
        runs.retain(|run| run.pipeline_id() == Some(pipeline));
    }
    Ok(runs)
}
