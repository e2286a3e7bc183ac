//! Exactly one comment on a pull request, edited in place.

use std::collections::BTreeSet;

use futures::future::join_all;
use futures::try_join;

use super::validate::staleness;
use super::{PublishError, Publisher, ValidReport, kept_evidence, reading, until_clear, writing};
use crate::github::GitHubError;
use crate::github::issues::Comment;
use crate::github::queries::pulls;
use crate::render::{self, Rerun};
use crate::report::{Action, CheckVerdict, Publication, PublicationOutcome, Report, SubjectKind};

const MARKER: &str = "<!-- ci-flake-classifier: report -->";
const PERMISSION: &str = "pull-requests: write";
/// No more runs are asked whether they have been rerun.
const MAX_RUNS: usize = 20;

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
        until_clear(async |has_written| {
            let ours = self.own_comments(report.pr_number).await?;
            let old = ours.first().and_then(|comment| comment.body.as_deref());
            let body = self.body(report, old.unwrap_or_default()).await;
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

    /// The report as it stands now, with what the `old` comment keeps of jobs that are being rerun.
    async fn body(&self, report: &Report, old: &str) -> String {
        let mut kept = kept_evidence::missing_from(report, old);
        let mut reruns = self.reruns_of(report, &kept).await;
        // A report with nothing pending was made after the rerun, and knows how that ended.
        kept.retain(|check| {
            let rerun = reruns.iter().find(|run| Some(run.run_id) == check.run_id);
            let mut pending = report.pending.iter();
            rerun.is_some_and(|run| !run.has_finished)
                || pending
                    .any(|its| its.check_name == check.check_name && its.workflow == check.workflow)
        });
        let mut report = report.clone();
        report.classifications.extend(kept);
        reruns.retain(|run| {
            let listed = report.classifications.iter().map(|check| check.run_id);
            let omitted = report.omitted.iter().map(|group| group.run_id);
            listed.chain(omitted).any(|id| id == Some(run.run_id))
        });
        let hidden = kept_evidence::line_for(&report).map(|line| format!("\n{line}\n"));
        let shown = render::comment(&report, &reruns);
        format!("{MARKER}\n{shown}{}", hidden.unwrap_or_default())
    }

    /// The runs that were to be rerun, and have been. GitHub is asked, since anyone may have done it.
    async fn reruns_of(&self, report: &Report, kept: &[CheckVerdict]) -> Vec<Rerun> {
        let listed = report.classifications.iter().chain(kept);
        let listed = listed.map(|check| (check.action, check.run_id, check.attempt));
        let omitted = report.omitted.iter();
        let omitted = omitted.map(|group| (group.action, group.run_id, group.attempt));
        let judged: BTreeSet<(u64, u32)> = listed
            .chain(omitted)
            .filter(|(action, ..)| *action == Action::Rerun)
            .filter_map(|(_, run, attempt)| run.zip(attempt))
            .collect();
        let asked = judged.into_iter().take(MAX_RUNS);
        let asked = asked.map(|(run, attempt)| self.rerun_after(run, attempt, &report.head_sha));
        join_all(asked).await.into_iter().flatten().collect()
    }

    /// `None` too where the token may not read runs, which a comment has never needed.
    async fn rerun_after(&self, run_id: u64, judged: u32, head: &str) -> Option<Rerun> {
        let run = self.github.run(self.repo, run_id).await.ok()?;
        if run.attempt() <= judged || run.head_sha != head {
            return None;
        }
        let was_approved = judged > 1
            && matches!(
                self.github.began_with_an_approval(self.repo, run_id).await,
                Ok(true)
            );
        Some(Rerun {
            run_id,
            attempt: run.attempt() as usize - usize::from(was_approved),
            has_finished: run.is_finished(),
        })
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
            .map(kept_evidence::without_entries)
            .is_some_and(|old| same_text(old, kept_evidence::without_entries(body)));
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
