//! One issue a week for each branch.

use jiff::civil::Date;
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp, ToSpan};

use super::issues::{Draft, with_coverage};
use super::{PublishError, Publisher, ValidFlakeReport, until_clear};
use crate::github::issues::{Issue, IssueFilter};
use crate::render::flakes as render;
use crate::report::{Publication, PublicationOutcome};
use crate::text;

/// A week's digest is no older than its Monday. This reaches that from any day of the week, with
/// room for bad clocks.
const LOOK_BACK: SignedDuration = SignedDuration::from_hours(14 * 24);

impl Publisher<'_> {
    pub async fn digest(
        &self,
        ValidFlakeReport { report, .. }: &ValidFlakeReport,
    ) -> Result<Publication, PublishError> {
        let Some(text) = render::digest(report) else {
            let why = if report.coverage.complete {
                "No test or job has flipped, so there is no digest."
            } else {
                "There is nothing for a digest yet."
            };
            return Ok(with_coverage(Publication::skipped(why), report));
        };
        let monday = monday_of(report.to);
        let marker = format!(
            "<!-- ci-flake-classifier: digest {monday} {} -->",
            text::digest(report.branch.as_deref())
        );
        let draft = Draft {
            noun: "digest",
            title: render::digest_title(report, monday),
            body: format!("{marker}\n{text}"),
        };
        let updated_since = report.to.min(Timestamp::now()).checked_sub(LOOK_BACK).ok();
        until_clear(async |has_written| {
            let ours = self
                .own_issues(
                    &marker,
                    IssueFilter {
                        updated_since,
                        ..IssueFilter::default()
                    },
                )
                .await?;
            let (open, closed): (Vec<Issue>, Vec<Issue>) =
                ours.into_iter().partition(Issue::is_open);
            if let ([], [issue, ..]) = (open.as_slice(), closed.as_slice()) {
                let url = Some(issue.html_url.clone());
                return Ok(Publication::new(
                    PublicationOutcome::Skipped,
                    "This week's digest has been closed.",
                    url,
                ));
            }
            self.keep_one_issue(&open, &draft, has_written).await
        })
        .await
        .map(|publication| with_coverage(publication, report))
    }
}

fn monday_of(time: Timestamp) -> Date {
    let day = Offset::UTC.to_datetime(time).date();
    day.saturating_sub(day.weekday().to_monday_zero_offset().days())
}
