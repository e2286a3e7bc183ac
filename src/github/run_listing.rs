//! A workflow's runs in a window, without reading every page again each time.
//!
//! One new run shifts every page, so on a busy repository ETags never match. Instead the first page gives the new
//! runs, and one cheap query gives the present state of all the older ones that the cache remembers.

use jiff::Timestamp;

use super::actions::{Counted, Listed, Run, created_since, start_of_hour};
use super::queries::checks;
use super::{Batch, GitHub, GitHubError, PAGE_SIZE, Repo};

const SUITES_A_SECTION: usize = 100;
/// Up to here the pages themselves, which are free when unchanged, are no more requests.
const FEW_RUNS: usize = 200;

impl GitHub {
    /// Newest first. There is no filter by result, since that would hide the runs that passed on a rerun.
    pub async fn workflow_runs(
        &self,
        repo: &Repo,
        workflow: u64,
        since: Timestamp,
    ) -> Result<Listed<Run>, GitHubError> {
        let key = format!(
            "runs of {workflow} in {repo} since {}",
            start_of_hour(since)
        );
        let read = async {
            let listed = self.alone().list_runs(repo, workflow, since).await?;
            Ok((listed.items, listed.is_truncated))
        };
        let (items, is_truncated) = self.once(&key, Box::pin(read)).await?;
        Ok(Listed {
            items,
            is_truncated,
        })
    }

    async fn list_runs(
        &self,
        repo: &Repo,
        workflow: u64,
        since: Timestamp,
    ) -> Result<Listed<Run>, GitHubError> {
        let path = format!(
            "/repos/{repo}/actions/workflows/{workflow}/runs?{}",
            created_since(since)
        );
        let key = format!("runs of workflow {workflow} in {repo}");
        let first = match self.page(&path, 1).await {
            Err(GitHubError::NotFound) => return self.imposed_runs(repo, workflow, since).await,
            other => other?,
        };
        let listed = match self.older_runs(&key, &first, start_of_hour(since)).await {
            Some(older) => Listed {
                items: [first.items, older].concat(),
                is_truncated: false,
            },
            None => self.remaining_pages(&path, first).await?,
        };
        if listed.items.len() > FEW_RUNS {
            self.cache.put(&key, &listed.items);
        }
        Ok(listed)
    }

    /// A workflow that a ruleset imposes lives in another repository, and only the list of all runs
    /// has it.
    async fn imposed_runs(
        &self,
        repo: &Repo,
        workflow: u64,
        since: Timestamp,
    ) -> Result<Listed<Run>, GitHubError> {
        let mut listed = self.runs_until(repo, since, None).await?;
        listed.items.retain(|run| run.workflow_id == workflow);
        Ok(listed)
    }

    /// The newest runs of every workflow from the hour of `since` on, up to and with `until`.
    pub async fn runs_until(
        &self,
        repo: &Repo,
        since: Timestamp,
        until: Option<Timestamp>,
    ) -> Result<Listed<Run>, GitHubError> {
        let path = path_of_runs(repo, since, until);
        self.remaining_pages(&path, self.page(&path, 1).await?)
            .await
    }

    /// One page of those runs, from 1 to 10. It is truncated if there is another.
    pub async fn page_of_runs(
        &self,
        repo: &Repo,
        (since, until): (Timestamp, Option<Timestamp>),
        number: usize,
    ) -> Result<Listed<Run>, GitHubError> {
        let page: Counted<Run> = self.page(&path_of_runs(repo, since, until), number).await?;
        Ok(Listed {
            is_truncated: page.items.len() == PAGE_SIZE && page.total_count > number * PAGE_SIZE,
            items: page.items,
        })
    }

    /// The runs after the first page as they are now, if the cache knows exactly as many as GitHub counts.
    async fn older_runs(
        &self,
        key: &str,
        first: &Counted<Run>,
        since: Timestamp,
    ) -> Option<Vec<Run>> {
        if first.total_count <= FEW_RUNS {
            return None;
        }
        let last = first.items.last()?;
        let remembered: Vec<Run> = self.cache.get(key)?;
        let older = remembered
            .into_iter()
            .skip_while(|run| run.id != last.id)
            .skip(1);
        let mut older: Vec<Run> = older.filter(|run| run.created_at >= since).collect();
        if first.items.len() + older.len() != first.total_count {
            return None;
        }
        let mut batch = Batch::default();
        let ids: Vec<String> = older
            .iter()
            .map(|run| run.check_suite_node_id.clone())
            .collect::<Option<_>>()?;
        let tickets: Vec<_> = ids
            .chunks(SUITES_A_SECTION)
            .map(|ids| batch.add(checks::states(ids)))
            .collect();
        let mut replies = self.send(batch).await;
        let states: Vec<_> = tickets
            .into_iter()
            .map(|ticket| replies.take(ticket).ok())
            .collect::<Option<_>>()?;
        for (run, state) in older.iter_mut().zip(states.into_iter().flatten()) {
            let state = state?;
            let now = (
                Some(state.status.to_lowercase()),
                state.conclusion.map(|word| word.to_lowercase()),
                Some(state.workflow_run?.run_attempt?),
            );
            if (&run.status, &run.conclusion, &run.run_attempt) != (&now.0, &now.1, &now.2) {
                (run.status, run.conclusion, run.run_attempt) = now;
                run.updated_at = state.updated_at;
            }
        }
        Some(older)
    }
}

fn path_of_runs(repo: &Repo, since: Timestamp, until: Option<Timestamp>) -> String {
    let Some(end) = until else {
        return format!("/repos/{repo}/actions/runs?{}", created_since(since));
    };
    let start = start_of_hour(since);
    format!("/repos/{repo}/actions/runs?created={start}..{end}&exclude_pull_requests=true")
}
