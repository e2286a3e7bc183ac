//! Exactly one open issue that lists the quarantined tests, rewritten in place.

use std::collections::HashMap;

use jiff::tz::Offset;

use super::issues::{Draft, LABEL, with_coverage};
use super::{PublishError, Publisher, ValidFlakeReport, until_clear};
use crate::extract::{TestToRun, comparable_name, reproduce};
use crate::github::issues::{Issue, IssueFilter};
use crate::render::flakes::{self as render, TrackedTest};
use crate::report::{FlakeReport, FlakyTest, Publication, PublicationOutcome, TestStatus};
use crate::text::{digest, regex};

const MARKER: &str = "<!-- ci-flake-classifier: tracker -->";
const TITLE: &str = "Flaky test quarantine tracker";

/// The line by which a pull request's body says that it quarantines the test.
pub(super) fn test_marker(name: &str) -> String {
    format!(
        "<!-- ci-flake-classifier: quarantines {} -->",
        digest([comparable_name(name).as_str()])
    )
}

impl Publisher<'_> {
    pub async fn tracker(
        &self,
        ValidFlakeReport { report, .. }: &ValidFlakeReport,
    ) -> Result<Publication, PublishError> {
        if report.omitted_tests > 0 {
            return Ok(Publication::new(
                PublicationOutcome::Refused,
                "The report leaves tests out, so the tracker could lose some. Make it again without --top.",
                None,
            ));
        }
        let tests = self.quarantined(report).await?;
        // A sync that stopped early may not have read the flaky list either.
        if tests.is_empty() && !report.coverage.complete {
            let skipped = Publication::skipped(
                "There is nothing to list yet, so any tracker is left as it is.",
            );
            return Ok(with_coverage(skipped, report));
        }
        let body = format!("{MARKER}\n{}", render::tracker(report, &tests));
        let draft = Draft {
            noun: "tracker",
            title: TITLE.to_owned(),
            body,
        };
        until_clear(async |has_written| {
            let open = self.open_trackers().await?;
            if open.is_empty() && tests.is_empty() {
                return Ok(Publication::skipped(
                    "No test is quarantined, and there is no tracker to update.",
                ));
            }
            self.keep_one_issue(&open, &draft, has_written).await
        })
        .await
        .map(|publication| with_coverage(publication, report))
    }

    /// The number of the open tracker.
    pub async fn find_tracker(&self) -> Result<Option<u64>, PublishError> {
        Ok(self
            .open_trackers()
            .await?
            .first()
            .map(|issue| issue.number))
    }

    async fn open_trackers(&self) -> Result<Vec<Issue>, PublishError> {
        self.own_issues(
            MARKER,
            IssueFilter {
                only_open: true,
                ..IssueFilter::default()
            },
        )
        .await
    }

    async fn quarantined<'r>(
        &self,
        report: &'r FlakeReport,
    ) -> Result<Vec<TrackedTest<'r>>, PublishError> {
        let quarantined = report
            .tests
            .iter()
            .filter(|test| test.status == TestStatus::Quarantined);
        let mut tests: Vec<TrackedTest> = quarantined.map(as_listed).collect();
        if tests.iter().all(|tracked| tracked.pull.is_some()) {
            return Ok(tests);
        }
        let labelled = self.labelled(LABEL).await?;
        let pulls = pulls_by_line(&labelled);
        for tracked in tests.iter_mut().filter(|tracked| tracked.pull.is_none()) {
            if let Some(pull) = pulls.get(test_marker(&tracked.test.name).as_str()) {
                tracked.pull = Some(pull.number);
                tracked.since = tracked.since.or(pull
                    .merged_at()
                    .map(|time| Offset::UTC.to_datetime(time).date()));
            }
        }
        Ok(tests)
    }
}

fn as_listed(test: &FlakyTest) -> TrackedTest<'_> {
    let entry = test.quarantine.as_ref();
    let pull = entry.and_then(|entry| {
        regex!(r"\bin #(\d+)\b").captures(&entry.reason)?[1]
            .parse()
            .ok()
    });
    TrackedTest {
        test,
        since: entry.and_then(|entry| entry.since),
        pull,
        repeat_line: repeat_line(test),
    }
}

fn repeat_line(test: &FlakyTest) -> Option<String> {
    let command = reproduce(TestToRun {
        runner: test.runner.as_deref().unwrap_or_default(),
        name: &test.name,
        file: test.file.as_deref(),
        scope: test.scope.as_deref(),
    })?;
    Some(crate::text::repeat_line("-k 20", None, &command))
}

/// The last one merged wins, and then an open one. One that was turned down quarantined nothing.
fn pulls_by_line(labelled: &[Issue]) -> HashMap<&str, &Issue> {
    let counts = |issue: &&Issue| {
        issue.pull_request.is_some() && (issue.is_open() || issue.merged_at().is_some())
    };
    let mut pulls: Vec<&Issue> = labelled.iter().filter(counts).collect();
    pulls.sort_by_key(|pull| pull.merged_at());
    pulls
        .into_iter()
        .flat_map(|pull| pull.text().lines().map(move |line| (line.trim(), pull)))
        .collect()
}
