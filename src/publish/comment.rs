//! Exactly one comment on a pull request, edited in place.

use futures::try_join;

use super::{Outcome, Publication, PublishError, Publisher, ValidReport, reading, until_clear, writing};
use crate::github::issues::Comment;
use crate::github::queries::pulls;
use crate::render;

const MARKER: &str = "<!-- ci-flake-classifier: report -->";
const PERMISSION: &str = "pull-requests: write";

impl Publisher<'_> {
    pub async fn comment(&self, ValidReport { report, .. }: &ValidReport) -> Result<Publication, PublishError> {
        let body = format!("{MARKER}\n{}", render::comment(report));
        until_clear(async |has_written| {
            let ours = self.own_comments(report.pr_number).await?;
            // Checked last, so that a push has the least time to slip in before the write.
            if let Some(why) = self.staleness(report).await? {
                return Ok(Publication::skipped(why));
            }
            let Some((first, duplicates)) = ours.split_first() else {
                if report.classifications.is_empty() {
                    return Ok(Publication::skipped("No check has failed, and there is no comment to update."));
                }
                return self.create(report.pr_number, &body).await;
            };
            // Two jobs that raced have each made one.
            for duplicate in duplicates.iter().filter(|_| !self.dry_run) {
                self.github
                    .delete_comment(self.repo, duplicate.id)
                    .await
                    .map_err(writing("delete a duplicate comment", PERMISSION))?;
            }
            let url = Some(first.html_url.clone());
            match (first.body.as_deref().is_some_and(|old| same_text(old, &body)), has_written) {
                (true, false) => Ok(Publication::new(Outcome::Unchanged, "The comment is up to date.", url)),
                (true, true) => {
                    Ok(Publication::new(Outcome::Updated, "Wrote the comment, though GitHub's reply was lost.", url))
                }
                (false, _) if self.dry_run => {
                    Ok(Publication { url, ..Publication::planned(Outcome::Updated, "Would edit the comment.", &body) })
                }
                (false, _) => {
                    self.github
                        .edit_comment(self.repo, first.id, &body)
                        .await
                        .map_err(writing("edit the comment", PERMISSION))?;
                    Ok(Publication::new(Outcome::Updated, "Edited the comment.", url))
                }
            }
        })
        .await
    }

    /// Anyone can post our marker, so the author must be us too.
    async fn own_comments(&self, pull: u64) -> Result<Vec<Comment>, PublishError> {
        let (viewer, mut comments) = try_join!(self.github.ask(pulls::viewer()), self.github.comments(self.repo, pull))
            .map_err(reading("the comments"))?;
        comments.retain(|comment| {
            comment.user.as_ref().is_some_and(|user| user.is(&viewer))
                && comment.body.as_ref().is_some_and(|body| body.starts_with(MARKER))
        });
        Ok(comments)
    }

    async fn create(&self, pull: u64, body: &str) -> Result<Publication, PublishError> {
        if self.dry_run {
            return Ok(Publication::planned(Outcome::Created, "Would post the comment.", body));
        }
        let comment =
            self.github.create_comment(self.repo, pull, body).await.map_err(writing("post the comment", PERMISSION))?;
        Ok(Publication::new(Outcome::Created, "Posted the comment.", Some(comment.html_url)))
    }
}

/// GitHub trims a body, and an edit in the browser changes its line ends.
pub(super) fn same_text(old: &str, new: &str) -> bool {
    old.trim().lines().eq(new.trim().lines())
}
