//! Finding, opening and rewriting our own issues. Search lags, so only listings are used.

use super::comment::same_text;
use super::{PublishError, Publisher, reading, writing};
use crate::github::GitHubError;
use crate::github::issues::{Issue, IssueFilter};
use crate::github::queries::pulls;
use crate::render::flakes::coverage_warning;
use crate::report::{FlakeReport, Publication, PublicationOutcome};

pub(super) const LABEL: &str = "flaky-test";
const PERMISSION: &str = "issues: write";

/// What an issue should say.
pub(super) struct Draft {
    /// What to call it in a sentence.
    pub noun: &'static str,
    pub title: String,
    pub body: String,
}

/// `publication`, which also says so if the ledger behind `report` is incomplete.
pub(super) fn with_coverage(mut publication: Publication, report: &FlakeReport) -> Publication {
    if let Some(warning) = coverage_warning(report) {
        publication.detail += &format!(" {warning}");
    }
    publication
}

impl Publisher<'_> {
    /// The issues and pull requests that carry `label`, open or closed, oldest first.
    pub(super) async fn labelled(&self, label: &str) -> Result<Vec<Issue>, PublishError> {
        let filter = IssueFilter {
            label: Some(label),
            ..IssueFilter::default()
        };
        self.github
            .issues(self.repo, filter)
            .await
            .map_err(reading("the labelled issues and pull requests"))
    }

    pub(super) async fn own_issues(
        &self,
        marker: &str,
        filter: IssueFilter<'_>,
    ) -> Result<Vec<Issue>, PublishError> {
        Ok(self
            .authored(marker, filter)
            .await?
            .into_iter()
            .filter(|issue| issue.pull_request.is_none())
            .collect())
    }

    /// Our issues and pull requests, oldest first. Anyone can copy a marker, and a label may have
    /// been dropped, so they are found by their author.
    pub(super) async fn authored(
        &self,
        marker: &str,
        filter: IssueFilter<'_>,
    ) -> Result<Vec<Issue>, PublishError> {
        let failed = reading("the issues");
        let viewer = self.github.ask(pulls::viewer()).await.map_err(&failed)?;
        let mut issues = self.opened_by(&viewer, filter).await.map_err(&failed)?;
        // GraphQL may name an app without the suffix that REST needs. If we are a person, there is
        // no such account.
        if !viewer.ends_with("[bot]") {
            match self.opened_by(&format!("{viewer}[bot]"), filter).await {
                Err(error) if is_invalid(&error) => {}
                listing => issues.extend(listing.map_err(&failed)?),
            }
        }
        issues.retain(|issue| {
            issue.user.as_ref().is_some_and(|user| user.is(&viewer))
                && issue.text().starts_with(marker)
        });
        issues.sort_by_key(|issue| issue.number);
        issues.dedup_by_key(|issue| issue.number);
        Ok(issues)
    }

    async fn opened_by(
        &self,
        creator: &str,
        filter: IssueFilter<'_>,
    ) -> Result<Vec<Issue>, GitHubError> {
        let filter = IssueFilter {
            creator: Some(creator),
            ..filter
        };
        self.github.issues(self.repo, filter).await
    }

    /// Leaves one open issue that says `draft`: the first of `open`, or else a new one.
    pub(super) async fn keep_one_issue(
        &self,
        open: &[Issue],
        draft: &Draft,
        has_written: bool,
    ) -> Result<Publication, PublishError> {
        let Some((first, duplicates)) = open.split_first() else {
            return self.open_issue(draft).await;
        };
        self.close_duplicates(duplicates).await?;
        let (Draft { noun, body, .. }, is_current) = (draft, same_text(first.text(), &draft.body));
        let publication = if is_current && has_written {
            Publication::new(
                PublicationOutcome::Updated,
                format!("Wrote the {noun}, though GitHub's reply was lost."),
                None,
            )
        } else if is_current && duplicates.is_empty() {
            Publication::new(
                PublicationOutcome::Unchanged,
                format!("The {noun} is up to date."),
                None,
            )
        } else if is_current {
            let verb = if self.dry_run {
                "Would close"
            } else {
                "Closed"
            };
            Publication::new(
                PublicationOutcome::Updated,
                format!("{verb} the duplicates of the {noun}."),
                None,
            )
        } else if self.dry_run {
            Publication::planned(
                PublicationOutcome::Updated,
                format!("Would edit the {noun}."),
                body,
            )
        } else {
            let editing = self.github.edit_issue(self.repo, first.number, body);
            editing
                .await
                .map_err(writing("edit the issue", PERMISSION))?;
            Publication::new(
                PublicationOutcome::Updated,
                format!("Edited the {noun}."),
                None,
            )
        };
        Ok(Publication {
            url: Some(first.html_url.clone()),
            ..publication
        })
    }

    /// There are duplicates when two jobs have raced, and each has opened an issue.
    async fn close_duplicates(&self, duplicates: &[Issue]) -> Result<(), PublishError> {
        if self.dry_run {
            return Ok(());
        }
        for duplicate in duplicates {
            self.github
                .close_issue(self.repo, duplicate.number)
                .await
                .map_err(writing("close a duplicate issue", PERMISSION))?;
        }
        Ok(())
    }

    async fn open_issue(
        &self,
        Draft { noun, title, body }: &Draft,
    ) -> Result<Publication, PublishError> {
        if self.dry_run {
            return Ok(Publication::planned(
                PublicationOutcome::Created,
                format!("Would open \"{title}\"."),
                body,
            ));
        }
        let created = match self
            .github
            .create_issue(self.repo, title, body, &[LABEL])
            .await
        {
            // A refusal made nothing, so it is safe to send again.
            Err(error) if is_invalid(&error) || matches!(error, GitHubError::Forbidden(_)) => {
                self.github.create_issue(self.repo, title, body, &[]).await
            }
            created => created,
        };
        let issue = created.map_err(writing("open the issue", PERMISSION))?;
        Ok(Publication::new(
            PublicationOutcome::Created,
            format!("Opened the {noun}."),
            Some(issue.html_url),
        ))
    }
}

fn is_invalid(error: &GitHubError) -> bool {
    matches!(error, GitHubError::Rejected(why) if why.starts_with("422"))
}
