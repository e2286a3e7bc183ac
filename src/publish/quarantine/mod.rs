//! The one pull request that proposes quarantines. It only ever adds commits to a branch of its
//! own.
//!
//! Each round reads the files on the `branch`, commits the plan for the tests that it does not list
//! yet, and then opens the `pull_request` or rewrites its text. A test that a person has turned
//! down or taken out is not proposed again.

mod branch;
mod pull_request;

use std::cell::RefCell;

use super::{PublishError, Publisher, reading, until_clear};
use crate::github::GitHubError;
use crate::github::queries::pulls;
use crate::quarantine::{Options, Plan, is_listed};
use crate::report::{FlakyTest, QuarantineDecision, QuarantineOutcome, QuarantineSummary};
use crate::repository::flaky_list::{self, FlakyList};
use crate::text::{count, decode};
use pull_request::Proposal;

const MAX_TESTS: usize = 10;

impl Publisher<'_> {
    pub async fn quarantine(
        &self,
        chosen: &[&FlakyTest],
        all: &[FlakyTest],
        options: Options,
    ) -> Result<QuarantineSummary, PublishError> {
        let tracker = match options.tracker {
            Some(given) => Some(given),
            None => self.find_tracker().await?,
        };
        let repository = self
            .github
            .ask(pulls::repository(self.repo))
            .await
            .map_err(reading("the repository"))?;
        let base = repository
            .default_branch_ref
            .map(|branch| branch.name)
            .unwrap_or_default();
        let base_head = self
            .branch_head(&base)
            .await?
            .ok_or_else(|| reading("the default branch")(GitHubError::NotFound))?;
        let base_tree = self.tree(&base_head).await?;
        let (chosen, turned_down) = self.without_the_turned_down(chosen).await?;
        let options = Options {
            tracker,
            max_tests: MAX_TESTS,
            ..options
        };
        let listed_on_base = self.list_in(&base_tree).await?;
        // The ledger may be older than the last merge.
        let chosen: Vec<&FlakyTest> = chosen
            .into_iter()
            .filter(|test| !is_listed(&listed_on_base, test))
            .collect();
        // A commit whose reply was lost must not be followed by ten more tests.
        let committed: RefCell<Option<(String, Plan)>> = RefCell::new(None);

        let (mut plan, publication) = until_clear(async |is_repeat| {
            let branch = self.branch(&base, options).await?;
            let parent = branch.head.as_ref().unwrap_or(&base_head);
            let tree = if branch.head.is_some() {
                &self.tree(parent).await?
            } else {
                &base_tree
            };
            let listed = self.list_in(tree).await?;
            let is_withdrawn = |test: &&FlakyTest| branch.has_withdrawn(test, &listed, all);
            let (left_out, chosen): (Vec<&FlakyTest>, Vec<&FlakyTest>) =
                chosen.iter().copied().partition(is_withdrawn);
            let withdrawn = all.iter().filter(is_withdrawn).collect();
            let done = committed
                .borrow()
                .clone()
                .filter(|(commit, _)| commit == parent);
            let mut plan = match &done {
                Some((_, plan)) => plan.clone(),
                None => self.plan(tree, &chosen, all, options).await?,
            };
            if done.is_none() && !plan.edits.is_empty() && !self.dry_run {
                let commit = self.commit(&plan, tree, parent).await?;
                committed.replace(Some((commit.clone(), plan.clone())));
                self.push(&branch, &commit).await?;
            }
            let listed = match plan.edits.iter().find(|edit| edit.path == flaky_list::PATH) {
                Some(edit) => FlakyList::parse(&decode(&edit.after)),
                None => listed,
            };
            let tests = all
                .iter()
                .filter(|test| is_listed(&listed, test) && !is_listed(&listed_on_base, test))
                .collect();
            let proposal = Proposal {
                tests,
                withdrawn,
                added: plan.quarantined(),
                tracker: options.tracker,
            };
            let publication = self.describe(&branch, &base, &proposal, is_repeat).await?;
            let why = Some("a person took it out of the open pull request".to_owned());
            plan.decisions.extend(left_out.iter().map(|test| {
                QuarantineDecision::new(test, QuarantineOutcome::Postponed, why.clone())
            }));
            Ok((plan, publication))
        })
        .await?;
        plan.decisions.extend(turned_down);
        Ok(plan.into_summary(false, Some(publication)))
    }
}

fn title(tests: usize) -> String {
    format!(
        "test(quarantine): quarantine {}",
        count(tests, "flaky test")
    )
}
