//! A run's attempt, on a server whose GraphQL does not give it, and whether an attempt was a try.

use std::collections::{BTreeMap, BTreeSet};

use futures::future::join_all;

use super::actions::Run;
use super::queries::checks::Suite;
use super::{GitHub, GitHubError, Repo};

impl GitHub {
    /// Asks REST for the attempts that GraphQL left out, at a request a commit. A run whose attempt
    /// stays unknown counts as not read.
    pub async fn fill_in_attempts(&self, repo: &Repo, mut suites: Vec<&mut Suite>) {
        suites.retain(|suite| {
            suite
                .workflow_run
                .as_ref()
                .is_some_and(|run| run.run_attempt.is_none())
        });
        let commits: BTreeSet<&str> = suites
            .iter()
            .map(|suite| suite.commit.oid.as_str())
            .collect();
        let listings = join_all(
            commits
                .into_iter()
                .map(|commit| self.commit_runs(repo, commit)),
        )
        .await;
        let runs = listings
            .into_iter()
            .flatten()
            .flat_map(|listed| listed.items);
        let attempts: BTreeMap<u64, u32> = runs
            .filter_map(|run| Some((run.id, run.run_attempt?)))
            .collect();
        for suite in suites {
            if let Some(run) = &mut suite.workflow_run {
                run.run_attempt = attempts.get(&run.database_id).copied();
            }
            let unknown = suite.workflow_run.take_if(|run| run.run_attempt.is_none());
            suite.workflow_run_failed |= unknown.is_some();
        }
    }

    /// A fork's run that waited for approval spent its first attempt on that, without any job.
    pub async fn began_with_an_approval(&self, repo: &Repo, run: u64) -> Result<bool, GitHubError> {
        let first: Run = self
            .get(&format!("/repos/{repo}/actions/runs/{run}/attempts/1"))
            .await?;
        Ok(first.conclusion.as_deref() == Some("action_required"))
    }
}
