//! Exactly one comment on a pull request, edited in place.

use futures::try_join;

use super::validate::staleness;
use super::{PublishError, Publisher, ValidReport, reading, until_clear, writing};
use crate::github::GitHubError;
use crate::github::issues::Comment;
use crate::github::queries::pulls;
use crate::render;
use crate::report::{Publication, PublicationOutcome, SubjectKind};

const MARKER: &str = "<!-- ci-flake-classifier: report -->";
const PERMISSION: &str = "pull-requests: write";

impl Publisher<'_> {
    pub async fn comment(
        &self,
        ValidReport { report, .. }: &ValidReport,
    ) -> Result<Publication, PublishError> {
        if report.subject.kind != SubjectKind::PullRequest {
            return Ok(Publication::skipped(
                "There is no pull request to comment on.",
            ));
        }
        let body = format!("{MARKER}\n{}", render::comment(report));
        until_clear(async |has_written| {
            let ours = self.own_comments(report.pr_number).await?;
            // Checked last, so that a push has the least time to slip in before the write.
            if let Some(why) = staleness(report, &self.pull_now(report).await?) {
                return Ok(Publication::skipped(why));
            }
            match ours.split_first() {
                Some((first, duplicates)) => {
                    self.update(first, duplicates, &body, has_written).await
                }
                None if report.classifications.is_empty() => Ok(Publication::skipped(
                    "The report lists no failure, and there is no comment to update.",
                )),
                None => self.create(report.pr_number, &body).await,
            }
        })
        .await
    }

    /// There are `duplicates` when two jobs have raced, and each has made a comment.
    async fn update(
        &self,
        comment: &Comment,
        duplicates: &[Comment],
        body: &str,
        has_written: bool,
    ) -> Result<Publication, PublishError> {
        let url = Some(comment.html_url.clone());
        let is_current = comment
            .body
            .as_deref()
            .is_some_and(|old| same_text(old, body));
        let detail = match (is_current, duplicates.is_empty()) {
            (true, true) if has_written => "Wrote the comment, though GitHub's reply was lost.",
            (true, true) => {
                return Ok(Publication::new(
                    PublicationOutcome::Unchanged,
                    "The comment is up to date.",
                    url,
                ));
            }
            (true, false) if self.dry_run => "Would delete the comment's duplicates.",
            (true, false) => "Deleted the comment's duplicates.",
            (false, _) if self.dry_run => "Would edit the comment.",
            (false, _) => "Edited the comment.",
        };
        if self.dry_run {
            return Ok(Publication {
                url,
                ..Publication::planned(PublicationOutcome::Updated, detail, body)
            });
        }
        if !is_current {
            self.github
                .edit_comment(self.repo, comment.id, body)
                .await
                .map_err(writing("edit the comment", PERMISSION))?;
        }
        for duplicate in duplicates {
            match self.github.delete_comment(self.repo, duplicate.id).await {
                // The other job got there first.
                Err(GitHubError::NotFound) => {}
                other => other.map_err(writing("delete a duplicate comment", PERMISSION))?,
            }
        }
        Ok(Publication::new(PublicationOutcome::Updated, detail, url))
    }

    /// Anyone can post our marker, so the author must be us too.
    async fn own_comments(&self, pull: u64) -> Result<Vec<Comment>, PublishError> {
        let (viewer, mut comments) = try_join!(
            self.github.ask(pulls::viewer()),
            self.github.comments(self.repo, pull)
        )
        .map_err(reading("the comments"))?;
        comments.retain(|comment| {
            comment.user.as_ref().is_some_and(|user| user.is(&viewer))
                && comment
                    .body
                    .as_ref()
                    .is_some_and(|body| body.starts_with(MARKER))
        });
        Ok(comments)
    }

    async fn create(&self, pull: u64, body: &str) -> Result<Publication, PublishError> {
        if self.dry_run {
            return Ok(Publication::planned(
                PublicationOutcome::Created,
                "Would post the comment.",
                body,
            ));
        }
        let comment = self
            .github
            .create_comment(self.repo, pull, body)
            .await
            .map_err(writing("post the comment", PERMISSION))?;
        Ok(Publication::new(
            PublicationOutcome::Created,
            "Posted the comment.",
            Some(comment.html_url),
        ))
    }
}

/// GitHub trims a body, and an edit in the browser changes its line ends.
pub(super) fn same_text(old: &str, new: &str) -> bool {
    old.trim().lines().eq(new.trim().lines())
}
