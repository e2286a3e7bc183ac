//! The runs of each failing workflow in the window, and the merge queue's.

use std::collections::BTreeMap;

use futures::future::join_all;

use super::{Collector, convert};
use crate::github::GitHubError;
use crate::github::actions::{self, Listed};
use crate::snapshot::{Listing, Origin, Workflow};
use crate::verdict::failing_jobs;

/// Events whose runs test the branch that they name. Others, such as a comment's, name the default branch and may
/// check out anything.
pub(super) const BRANCH_EVENTS: [&str; 3] = ["push", "schedule", "workflow_dispatch"];

type FetchedListing = (Workflow, Result<Listed<actions::Run>, GitHubError>);

impl Collector<'_> {
    pub(super) async fn fetch_listings(&self) -> Vec<FetchedListing> {
        let failing = failing_jobs(&self.snapshot)
            .into_iter()
            .filter_map(|(run, _)| run.workflow());
        let unlisted: BTreeMap<u64, &Workflow> = failing
            .filter(|its| !self.snapshot.listings.contains_key(&its.id))
            .map(|its| (its.id, its))
            .collect();
        let list = |workflow: &Workflow| {
            let (workflow, since) = (workflow.clone(), self.since());
            async move {
                let listed = self
                    .github
                    .workflow_runs(&self.repo, workflow.id, since)
                    .await;
                (workflow, listed)
            }
        };
        join_all(unlisted.into_values().map(list)).await
    }

    pub(super) fn add_listings(&mut self, listings: Vec<FetchedListing>) {
        // The listing holds every push in the window, those that a force-push removed included.
        if !listings.is_empty()
            && listings.iter().all(|(_, listed)| listed.is_ok())
            && self.head.created_at >= self.since()
        {
            self.snapshot.pushes_unseen = false;
        }
        for (workflow, listed) in listings {
            let listing = match listed {
                Ok(Listed {
                    items,
                    is_truncated,
                }) => {
                    items.iter().for_each(|run| self.add_listed_run(run));
                    if is_truncated {
                        Listing::Truncated
                    } else {
                        Listing::Complete
                    }
                }
                Err(error) => {
                    self.note_gap(
                        format!("other runs of {}, the base's among them", workflow.name),
                        &error,
                        "actions: read",
                    );
                    Listing::Failed
                }
            };
            self.snapshot.listings.insert(workflow.id, listing);
        }
    }

    fn add_listed_run(&mut self, run: &actions::Run) {
        self.uses_merge_queue |= run.event == "merge_group";
        if let Some(origin) = self
            .origin_of(run)
            .filter(|_| run.created_at >= self.since())
        {
            self.add_run(convert::run_of_listing(run, origin));
        }
    }

    /// `None` for a run that is no evidence, and for the head's own, which are known already.
    fn origin_of(&self, run: &actions::Run) -> Option<Origin> {
        let (head, branch) = (&self.head, run.head_branch.as_deref()?);
        let from = run
            .head_repository
            .as_ref()
            .map(|repository| repository.full_name.as_str());
        let is_fork = from != Some(self.snapshot.repo.as_str());
        let is_own_branch = branch == head.head_ref_name
            && from
                == head
                    .head_repository
                    .as_ref()
                    .map(|its| its.name_with_owner.as_str());
        let tests_a_branch = !is_fork && BRANCH_EVENTS.contains(&run.event.as_str());
        if run.head_sha == head.head_ref_oid
            || !(tests_a_branch || run.event.starts_with("pull_request"))
        {
            None
        } else if tests_a_branch && branch == head.base_ref_name {
            Some(Origin::Base)
        } else if self.snapshot.pull.commits.contains(&run.head_sha)
            || (is_own_branch && run.created_at >= head.created_at)
        {
            Some(Origin::EarlierPush)
        } else if tests_a_branch && Some(branch) == self.default_branch.as_deref() {
            Some(Origin::DefaultBranch)
        } else {
            Some(Origin::Other {
                branch: branch.to_owned(),
                fork: is_fork.then(|| from.unwrap_or_default().to_owned()),
            })
        }
    }

    /// Adds the runs of the head's last turn in the merge queue if one of them failed, and says whether it did.
    pub(super) async fn look_in_merge_queue(&mut self) -> bool {
        let head_runs = self
            .snapshot
            .runs
            .iter()
            .filter(|run| run.origin == Origin::Head && run.workflow().is_some());
        let since = head_runs
            .map(|run| run.created_at)
            .min()
            .unwrap_or(self.head.created_at);
        // A red head rarely enters a queue, so the request is spent on one only where the listings show a queue.
        let is_red = failing_jobs(&self.snapshot)
            .iter()
            .any(|(run, _)| run.workflow().is_some());
        if self.head.state != "OPEN" || (is_red && !self.uses_merge_queue) {
            return false;
        }
        let outcome = async {
            let listed = self.github.merge_queue_runs(&self.repo, since).await?.items;
            let Some((sha, base_sha)) = self.failed_turn(&listed, since) else {
                return Ok(false);
            };
            self.add_judged_runs(&sha, Origin::Queue { base_sha }, Ok(None))
                .await
                .map(|()| true)
        };
        let was_ejected = outcome.await.unwrap_or_else(|error| {
            self.snapshot.checks_unseen = true;
            self.note_gap("the merge queue's runs", &error, "actions: read");
            false
        });
        self.snapshot.sort();
        was_ejected
    }

    /// The queue's commit and the commit under it, if the pull request's newest turn failed.
    fn failed_turn(
        &self,
        runs: &[actions::Run],
        since: jiff::Timestamp,
    ) -> Option<(String, String)> {
        let prefix = format!(
            "gh-readonly-queue/{}/pr-{}-",
            self.head.base_ref_name, self.head.number
        );
        let ours = || {
            runs.iter()
                .filter(|run| run.created_at >= since)
                .filter_map(|run| Some((run, run.head_branch.as_ref()?.strip_prefix(&prefix)?)))
        };
        let (newest, base_sha) = ours().max_by_key(|(run, _)| (run.created_at, run.id))?;
        let has_failed = |run: &actions::Run| {
            matches!(
                run.conclusion.as_deref(),
                Some("failure" | "timed_out" | "startup_failure")
            )
        };
        ours()
            .any(|(run, _)| run.head_sha == newest.head_sha && has_failed(run))
            .then(|| (newest.head_sha.clone(), base_sha.to_owned()))
    }
}
