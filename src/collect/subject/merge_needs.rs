//! Whether an open pull request has a conflict, and which checks its base branch requires. A
//! required check that never reported is in no list of the head's checks.

use std::time::Duration;

use futures::future::OptionFuture;
use futures::join;

use super::SubjectCollector;
use crate::collect::Remote;
use crate::github::queries::required::{self, Protection, Rule};
use crate::github::queries::{Page, pulls};
use crate::github::{Batch, GitHubError, Replies, Repo, Ticket};
use crate::snapshot::{MergeNeeds, PullNumber, Snapshot, Subject};
use crate::verdict::{failing_jobs, may_hide_a_conflict};

/// GitHub starts to look for a conflict when it is first asked.
const PAUSES_FOR_A_CONFLICT: [Duration; 2] =
    [Duration::from_millis(400), Duration::from_millis(800)];

/// These travel in the first query.
pub(super) struct RequiredAsked {
    by_protection: Ticket<Protection>,
    by_rulesets: Ticket<Page<Rule>>,
}

/// What is `None` was not needed.
pub(in crate::collect) struct FetchedMergeNeeds {
    has_a_conflict: Option<bool>,
    by_protection: Option<Result<Vec<String>, GitHubError>>,
}

pub(super) fn has_a_conflict(mergeable: &str) -> Option<bool> {
    match mergeable {
        "CONFLICTING" => Some(true),
        "MERGEABLE" => Some(false),
        _ => None,
    }
}

impl RequiredAsked {
    pub fn new(batch: &mut Batch, repo: &Repo, number: PullNumber) -> Self {
        Self {
            by_protection: batch.add(required::by_protection(repo, number.0)),
            by_rulesets: batch.add(required::by_rulesets(repo, number.0)),
        }
    }

    /// Adds the answers, and says what is known of the branch's protection.
    pub fn add_to(self, needs: &mut MergeNeeds, replies: &mut Replies) -> ProtectionSeen {
        match replies.take(self.by_rulesets) {
            Ok(rules) => {
                if !rules.is_whole() {
                    needs.required_unseen = Some("it has too many rules".to_owned());
                } else if rules.nodes.iter().any(Rule::hides_its_names) {
                    needs.required_unseen = Some("GitHub did not name them".to_owned());
                }
                needs
                    .required
                    .extend(rules.nodes.into_iter().flat_map(Rule::names));
            }
            // A plan without rulesets has none.
            Err(GitHubError::Forbidden(message)) if message.starts_with("Upgrade to") => {}
            Err(error) => needs.required_unseen = Some(error.to_string()),
        }
        match replies.take(self.by_protection).map(Protection::names) {
            Ok(Some(names)) => {
                needs.required.extend(names);
                ProtectionSeen::Whole
            }
            Ok(None) => ProtectionSeen::NoneBindsTheViewer,
            Err(_) => ProtectionSeen::Nothing,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum ProtectionSeen {
    Whole,
    NoneBindsTheViewer,
    Nothing,
}

impl SubjectCollector {
    pub async fn fetch_merge_needs(
        &self,
        remote: &Remote<'_>,
        snapshot: &Snapshot,
    ) -> FetchedMergeNeeds {
        let subject = &snapshot.subject;
        let (is_open, may_pass) = (
            subject.merge_needs().is_some(),
            failing_jobs(snapshot).is_empty(),
        );
        // While a check is red, only a viewer who surely goes past the protection is worth a request.
        let needs_rest = match self.protection {
            ProtectionSeen::Whole => false,
            ProtectionSeen::NoneBindsTheViewer => may_pass || self.is_an_administrator,
            ProtectionSeen::Nothing => true,
        };
        let by_protection = (is_open && needs_rest).then(|| {
            remote
                .github
                .protected_by(&remote.repo, &subject.base_branch)
        });
        let (has_a_conflict, by_protection) = join!(
            look_for_a_conflict(remote, snapshot, may_pass),
            OptionFuture::from(by_protection)
        );
        FetchedMergeNeeds {
            has_a_conflict,
            by_protection,
        }
    }
}

/// Asks again, and waits a moment if a conflict may be why nothing has failed.
async fn look_for_a_conflict(
    remote: &Remote<'_>,
    snapshot: &Snapshot,
    may_pass: bool,
) -> Option<bool> {
    let pull = snapshot.subject.pull()?;
    let known = pull.merge.as_ref()?.has_a_conflict;
    if known.is_some() || !may_pass {
        return known;
    }
    let mut pauses = PAUSES_FOR_A_CONFLICT
        .into_iter()
        .filter(|_| may_hide_a_conflict(snapshot));
    loop {
        let mergeable = remote
            .github
            .ask(pulls::mergeable(&remote.repo, pull.number.0))
            .await;
        if let Some(answer) = has_a_conflict(&mergeable.ok()?) {
            return Some(answer);
        }
        tokio::time::sleep(pauses.next()?).await;
    }
}

impl FetchedMergeNeeds {
    pub fn add_to(self, subject: &mut Subject) {
        let Some(needs) = subject.merge_needs_mut() else {
            return;
        };
        needs.has_a_conflict = needs.has_a_conflict.or(self.has_a_conflict);
        match self.by_protection {
            Some(Ok(names)) => needs.required.extend(names),
            Some(Err(error)) => needs.required_unseen = Some(error.needing("contents: read")),
            None => {}
        }
    }
}
