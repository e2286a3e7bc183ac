//! The one pull request that proposes quarantines, and the one that proposes releases. Each only
//! ever adds commits to a branch of its own.
//!
//! Each round reads the files on the `branch`, commits the plan for the tests that it lacks,
//! and then opens the `pull_request` or rewrites its text. A test that a person has turned
//! down or taken out is not proposed again.

mod branch;
mod files;
mod pull_request;
mod purpose;

use std::cell::RefCell;

use super::{PublishError, Publisher, reading, until_clear};
use crate::github::GitHubError;
use crate::github::queries::pulls;
use crate::quarantine::{Action, ChoiceError, Options, Plan, check_known};
use crate::report::{FlakyTest, QuarantineDecision, QuarantineOutcome, QuarantineSummary};
use crate::repository::flaky_list::{self, FlakyList};
use crate::text::decode;
use pull_request::Proposal;
use purpose::Purpose;

const MAX_TESTS: usize = 10;

#[derive(Debug, thiserror::Error)]
pub(crate) enum ProposalError {
    #[error(transparent)]
    Choice(#[from] ChoiceError),
    #[error(transparent)]
    Publish(#[from] PublishError),
}

impl Publisher<'_> {
    pub async fn quarantine(
        &self,
        chosen: &[&FlakyTest],
        all: &[FlakyTest],
        options: Options,
    ) -> Result<QuarantineSummary, ProposalError> {
        let purpose = Purpose::of(options.action);
        let tracker = match (options.tracker, options.action) {
            (None, Action::Quarantine(_)) => self.find_tracker().await?,
            (given, _) => given,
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
        let options = Options {
            tracker,
            max_tests: MAX_TESTS,
            ..options
        };
        let listed_on_base = self.list_in(&base_tree).await?;
        check_known(chosen, all, &listed_on_base)?;
        let only_in_the_list = chosen.iter().copied().filter(|test| !all.contains(test));
        let all: &[FlakyTest] = &Vec::from_iter(all.iter().chain(only_in_the_list).cloned());
        let (chosen, mut left_alone) = self.without_the_turned_down(&purpose, chosen).await?;
        // The ledger may be older than the last merge.
        let (merged, chosen): (Vec<&FlakyTest>, Vec<&FlakyTest>) = chosen
            .into_iter()
            .partition(|test| purpose.is_met(&listed_on_base, test));
        let outcome = match options.action {
            Action::Quarantine(_) => QuarantineOutcome::AlreadyQuarantined,
            Action::Release => QuarantineOutcome::NotQuarantined,
        };
        left_alone.extend(
            merged
                .iter()
                .map(|test| QuarantineDecision::new(test, outcome, None)),
        );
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
            let is_withdrawn =
                |test: &&FlakyTest| branch.has_withdrawn(&purpose, test, &listed, all);
            let (left_out, chosen): (Vec<&FlakyTest>, Vec<&FlakyTest>) =
                chosen.iter().copied().partition(is_withdrawn);
            let withdrawn = all.iter().filter(is_withdrawn).collect();
            let done = committed
                .borrow()
                .clone()
                .filter(|(commit, _)| commit == parent);
            let mut plan = match &done {
                Some((_, plan)) => plan.clone(),
                None => self.plan((parent, tree), &chosen, all, options).await?,
            };
            if done.is_none() && !plan.edits.is_empty() && !self.dry_run {
                let commit = self.commit(&purpose, &plan, tree, parent).await?;
                committed.replace(Some((commit.clone(), plan.clone())));
                self.push(&branch, &commit).await?;
            }
            let listed = match plan.edits.iter().find(|edit| edit.path == flaky_list::PATH) {
                Some(edit) => FlakyList::parse(&decode(&edit.after)),
                None => listed,
            };
            let tests = all
                .iter()
                .filter(|test| {
                    purpose.is_met(&listed, test) && !purpose.is_met(&listed_on_base, test)
                })
                .collect();
            let proposal = Proposal {
                tests,
                withdrawn,
                added: plan.changed(),
                options,
            };
            let publication = self.describe(&branch, &base, &proposal, is_repeat).await?;
            let why = Some("a person took it out of the open pull request".to_owned());
            plan.decisions.extend(left_out.iter().map(|test| {
                QuarantineDecision::new(test, QuarantineOutcome::Postponed, why.clone())
            }));
            Ok((plan, publication))
        })
        .await?;
        plan.decisions.extend(left_alone);
        Ok(plan.into_summary(options, false, Some(publication)))
    }
}
