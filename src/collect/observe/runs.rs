//! The runs that the ledger counts, their jobs, and their present state.

use futures::future::try_join_all;
use jiff::{SignedDuration, Timestamp};

use super::Observer;
use crate::collect::all_tries::{Answers, list_all_tries};
use crate::collect::convert;
use crate::collect::tries::suite_ids;
use crate::github::queries::checks::{self, SuiteState};
use crate::github::{Batch, GitHubError};
use crate::snapshot::Run;

const SUITES_A_SECTION: usize = 100;
/// A suite and its run are not updated in the same second.
const SAME_UPDATE: SignedDuration = SignedDuration::from_secs(30);

pub(crate) struct PageOfRuns {
    /// Those that count, finished or not.
    pub runs: Vec<Run>,
    /// When the oldest and the newest of all its runs began.
    pub span: Option<(Timestamp, Timestamp)>,
    pub is_the_last: bool,
}

impl Observer<'_> {
    /// Newest first, from `since` on, up to and with `until`.
    pub async fn page_of_runs(
        &self,
        (since, until): (Timestamp, Option<Timestamp>),
        number: usize,
    ) -> Result<PageOfRuns, GitHubError> {
        let page = self
            .github
            .page_of_runs(&self.repo, (since, until), number)
            .await?;
        let listed = page.items.iter().filter(|run| run.created_at >= since);
        let times = listed.clone().map(|run| run.created_at);
        let runs = listed
            .clone()
            .map(|run| convert::run_of_listing(run, &self.repo));
        Ok(PageOfRuns {
            runs: runs.filter(|run| self.counts(run)).collect(),
            span: times.clone().min().zip(times.max()),
            is_the_last: !page.is_truncated || listed.count() < page.items.len(),
        })
    }

    /// Those of the default branch, of pull requests and of the merge queue.
    fn counts(&self, run: &Run) -> bool {
        let tests_the_default =
            run.tested_branch().is_some() && run.tested_branch() == self.default_branch.as_deref();
        tests_the_default
            || run
                .event()
                .is_some_and(|its| its.tests_a_merge() || its.is_merge_queue())
    }

    /// Gives each run its tries, and the annotations that `mute` may have left on the green ones.
    pub async fn list_jobs(&self, runs: &mut [Run]) -> Result<(), GitHubError> {
        let mut all: Vec<&mut Run> = runs.iter_mut().collect();
        list_all_tries(self.github, &self.repo, &mut all, Answers::Uncached).await?;
        self.add_notes(runs).await
    }

    /// Those of `runs` that have finished or been rerun since they were listed, as they are now. A
    /// rerun keeps its run's place in the listing, so only asking for each finds it.
    pub async fn changed(&self, runs: Vec<Run>) -> Result<Vec<Run>, GitHubError> {
        let (mut batch, mut tickets) = (Batch::default(), Vec::new());
        for runs in runs.chunks(SUITES_A_SECTION) {
            tickets.push(batch.add(checks::states(&suite_ids(&Vec::from_iter(runs)))));
        }
        let (mut replies, mut states) = (self.github.send(batch).await, Vec::new());
        for ticket in tickets {
            states.extend(replies.take(ticket)?);
        }
        let requests = runs
            .into_iter()
            .zip(states)
            .map(|(run, state)| self.if_changed(run, state));
        Ok(try_join_all(requests)
            .await?
            .into_iter()
            .flatten()
            .collect())
    }

    async fn if_changed(
        &self,
        mut run: Run,
        state: Option<SuiteState>,
    ) -> Result<Option<Run>, GitHubError> {
        let (Some(state), Some(id)) = (state, run.id()) else {
            return Ok(None);
        };
        let before = (run.attempt(), run.outcome);
        convert::set_state(&mut run, &state);
        let lacks_the_attempt = state
            .workflow_run
            .is_none_or(|its| its.run_attempt.is_none());
        if lacks_the_attempt && run.updated_at == Timestamp::UNIX_EPOCH {
            // An imported run does not say when it was updated, so its reruns show from now on.
            run.updated_at = state.updated_at;
            return Ok(Some(run));
        }
        if lacks_the_attempt && state.updated_at.duration_since(run.updated_at) > SAME_UPDATE {
            let mut now =
                convert::run_of_listing(&self.github.run(&self.repo, id.0).await?, &self.repo);
            now.updated_at = state.updated_at;
            return Ok(Some(now));
        }
        Ok(((run.attempt(), run.outcome) != before).then_some(run))
    }
}
