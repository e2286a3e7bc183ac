//! The runs of one branch, and the workflows that could have some.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::actions::{Counted, Listed, Run};
use super::issues::query_value;
use super::{GitHub, GitHubError, Repo};

/// A workflow's newest finished run, those that it superseded, and some before it.
const NEWEST_RUNS: usize = 20;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Workflow {
    pub id: u64,
    /// `active`, or how it was disabled or deleted.
    pub state: String,
}

impl From<Counted<Run>> for Listed<Run> {
    fn from(page: Counted<Run>) -> Self {
        Self {
            is_truncated: page.total_count > page.items.len(),
            items: page.items,
        }
    }
}

fn of_branch(branch: &str) -> String {
    format!("branch={}&exclude_pull_requests=true", query_value(branch))
}

impl GitHub {
    pub async fn workflows(&self, repo: &Repo) -> Result<Listed<Workflow>, GitHubError> {
        let path = format!("/repos/{repo}/actions/workflows");
        self.remaining_pages(&path, self.page(&path, 1).await?)
            .await
    }

    /// The newest runs of one event, of every workflow.
    pub async fn branch_runs(
        &self,
        repo: &Repo,
        branch: &str,
        event: &str,
    ) -> Result<Listed<Run>, GitHubError> {
        let path = format!(
            "/repos/{repo}/actions/runs?event={event}&{}",
            of_branch(branch)
        );
        Ok(self.page::<Run>(&path, 1).await?.into())
    }

    /// The same for one workflow.
    pub async fn branch_runs_of(
        &self,
        repo: &Repo,
        workflow: u64,
        branch: &str,
        event: &str,
    ) -> Result<Listed<Run>, GitHubError> {
        let path = format!(
            "/repos/{repo}/actions/workflows/{workflow}/runs?per_page={NEWEST_RUNS}&event={event}&{}",
            of_branch(branch)
        );
        Ok(self.get::<Counted<Run>>(&path).await?.into())
    }

    /// A page of a workflow's runs for any event, newest first, from `until` back.
    pub async fn branch_runs_until(
        &self,
        repo: &Repo,
        workflow: u64,
        branch: &str,
        until: Option<Timestamp>,
    ) -> Result<Listed<Run>, GitHubError> {
        let mut filters = of_branch(branch);
        if let Some(until) = until {
            filters += &format!("&created={}..{until:.0}", Timestamp::UNIX_EPOCH);
        }
        let path = format!(
            "/repos/{repo}/actions/workflows/{workflow}/runs?{}",
            filters.as_str()
        );
        Ok(self.page::<Run>(&path, 1).await?.into())
    }
}
