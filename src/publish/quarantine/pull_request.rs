//! The pull request itself: finding our earlier ones, opening one, and keeping its text up to date.

use jiff::{SignedDuration, Timestamp};

use super::branch::Branch;
use super::purpose::Purpose;
use crate::github::GitHubError;
use crate::github::issues::{Issue, IssueFilter};
use crate::publish::comment::same_text;
use crate::publish::issues::LABEL;
use crate::publish::tracker::test_marker;
use crate::publish::{PublishError, Publisher, writing};
use crate::quarantine::{Action, Options};
use crate::render::flakes as render;
use crate::report::{
    FlakyTest, Publication, PublicationOutcome, QuarantineDecision, QuarantineOutcome,
    QuarantineSummary,
};
use crate::text::count;

const TURNED_DOWN_FOR: SignedDuration = SignedDuration::from_hours(30 * 24);
const PULLS: &str = "pull-requests: write";

/// What the pull request is to say.
pub(super) struct Proposal<'a> {
    pub tests: Vec<&'a FlakyTest>,
    /// Those that a person took out. Their markers stay, so that no later run puts them back.
    pub withdrawn: Vec<&'a FlakyTest>,
    /// How many this run adds.
    pub added: usize,
    pub options: Options,
}

impl Publisher<'_> {
    pub(super) async fn own_pulls(
        &self,
        purpose: &Purpose,
        filter: IssueFilter<'_>,
    ) -> Result<Vec<Issue>, PublishError> {
        Ok(self
            .authored(purpose.marker, filter)
            .await?
            .into_iter()
            .filter(|issue| issue.pull_request.is_some())
            .collect())
    }

    pub(super) async fn without_the_turned_down<'t>(
        &self,
        purpose: &Purpose,
        chosen: &[&'t FlakyTest],
    ) -> Result<(Vec<&'t FlakyTest>, Vec<QuarantineDecision>), PublishError> {
        let since = Timestamp::now().checked_sub(TURNED_DOWN_FOR).ok();
        let mut closed = self
            .own_pulls(
                purpose,
                IssueFilter {
                    updated_since: since,
                    ..IssueFilter::default()
                },
            )
            .await?;
        closed.retain(|pull| {
            !pull.is_open() && pull.merged_at().is_none() && pull.closed_at >= since
        });
        let (mut kept, mut turned_down) = (Vec::new(), Vec::new());
        for &test in chosen {
            match closed
                .iter()
                .find(|pull| pull.text().contains(&test_marker(&test.name)))
            {
                Some(pull) => {
                    let why = format!(
                        "#{} proposed it, and was closed within the last 30 days",
                        pull.number
                    );
                    turned_down.push(QuarantineDecision::new(
                        test,
                        QuarantineOutcome::Postponed,
                        Some(why),
                    ));
                }
                None => kept.push(test),
            }
        }
        Ok((kept, turned_down))
    }

    /// Opens the pull request, or brings its text up to date.
    pub(super) async fn describe(
        &self,
        branch: &Branch,
        base: &str,
        proposal: &Proposal<'_>,
        is_repeat: bool,
    ) -> Result<Publication, PublishError> {
        let proposed = &proposal.tests;
        let markers: Vec<String> = proposed
            .iter()
            .chain(&proposal.withdrawn)
            .map(|test| test_marker(&test.name))
            .collect();
        let options = proposal.options;
        let purpose = Purpose::of(options.action);
        let text = match options.action {
            Action::Quarantine(_) => {
                render::proposal(proposed, options.tracker, options.is_complete)
            }
            Action::Release => render::release(proposed, options.is_complete),
        };
        let body = format!("{}\n{text}\n{}\n", purpose.marker, markers.join("\n"));
        let (title, added) = (purpose.title(proposed.len()), count(proposal.added, "test"));
        let is_up_to_date = |pull: &Issue| {
            markers.iter().all(|marker| pull.text().contains(marker))
                && pull.text().contains(QuarantineSummary::INCOMPLETE) != options.is_complete
        };
        let (outcome, number, url) = match &branch.pull {
            None if proposed.is_empty() => {
                return Ok(Publication::skipped(if options.is_complete {
                    "There is nothing to propose."
                } else {
                    "Nothing is proposed so far, from a ledger that is incomplete."
                }));
            }
            None if self.dry_run => {
                return Ok(Publication::planned(
                    PublicationOutcome::Created,
                    format!("Would open \"{title}\"."),
                    &body,
                ));
            }
            // After an unclear write the label may still be missing.
            Some(pull) if proposal.added == 0 && is_up_to_date(pull) && !is_repeat => {
                let detail = format!("#{} has every test already.", pull.number);
                return Ok(Publication::new(
                    PublicationOutcome::Unchanged,
                    detail,
                    Some(pull.html_url.clone()),
                ));
            }
            Some(_) if self.dry_run => {
                return Ok(Publication::planned(
                    PublicationOutcome::Updated,
                    format!("Would add {added} to the open pull request."),
                    &body,
                ));
            }
            None => {
                let pull = self
                    .github
                    .create_pull(self.repo, (&branch.name, base), &title, &body)
                    .await
                    .map_err(refusal_to_open)?;
                (PublicationOutcome::Created, pull.number, pull.html_url)
            }
            Some(pull) => {
                if !same_text(pull.text(), &body) {
                    self.github
                        .edit_pull(self.repo, pull.number, &title, &body)
                        .await
                        .map_err(writing("edit the pull request", PULLS))?;
                }
                (
                    PublicationOutcome::Updated,
                    pull.number,
                    pull.html_url.clone(),
                )
            }
        };
        let detail = match outcome {
            PublicationOutcome::Created => {
                format!("Opened #{number}, with {}.", count(proposed.len(), "test"))
            }
            _ if proposal.added == 0 => format!("Brought #{number} up to date."),
            _ => format!("Added {added} to #{number}."),
        };
        match self.github.add_label(self.repo, number, LABEL).await {
            Err(error) if error.is_transient() => {
                Err(writing("label the pull request", PULLS)(error))
            }
            Err(error) => Ok(Publication::new(
                outcome,
                format!("{detail} It could not be labelled: {error}."),
                Some(url),
            )),
            Ok(()) => Ok(Publication::new(outcome, detail, Some(url))),
        }
    }
}

fn refusal_to_open(error: GitHubError) -> PublishError {
    match error {
        GitHubError::Forbidden(why) if why.contains("not permitted to create") => {
            PublishError::MayNotOpenPulls
        }
        other => writing("open the pull request", PULLS)(other),
    }
}
