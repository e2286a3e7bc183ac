//! Reruns a run's failed jobs when nothing in it is real. One call a run: GitHub refuses a second while it is going.

use std::collections::BTreeMap;

use super::{PublishError, Publisher, ValidReport, reading, until_clear, writing};
use crate::github::GitHubError;
use crate::report::{
    Action, Cause, CheckVerdict, Publication, PublicationOutcome as Outcome, Report,
};
use crate::text::shorten;

const MAX_ATTEMPTS: u32 = 3;

/// Fragments of GitHub's refusals, and what each means.
const REFUSALS: [(&str, &str); 3] = [
    (
        "already running",
        "It is still running. Publish again when it has finished.",
    ),
    (
        "over a month ago",
        "It is too old: GitHub reruns only within 30 days. Push a commit, or update the branch.",
    ),
    (
        "cannot be retried",
        "GitHub does not allow this run to be rerun. Push a commit, or update the branch.",
    ),
];

impl Publisher<'_> {
    /// One result for each run. A refusal of one does not stop the others.
    pub async fn rerun(
        &self,
        ValidReport { report, .. }: &ValidReport,
    ) -> Result<Vec<Publication>, PublishError> {
        let mut by_run: BTreeMap<u64, Vec<&CheckVerdict>> = BTreeMap::new();
        for check in &report.classifications {
            if let Some(run) = check.run_id {
                by_run.entry(run).or_default().push(check);
            }
        }
        if by_run.is_empty() {
            return Ok(vec![Publication::skipped("No workflow run has failed.")]);
        }
        if let Some(why) = self.staleness(report).await? {
            return Ok(vec![Publication::skipped(why)]);
        }
        let mut results = Vec::new();
        for (run, checks) in by_run {
            let result = match objection(report, &checks) {
                Some(why) => Publication::skipped(why),
                None => until_clear(async |has_written| {
                    self.rerun_one(report, run, &checks, has_written).await
                })
                .await
                .unwrap_or_else(refusal),
            };
            results.push(Publication {
                detail: format!("Run {run}: {}", result.detail),
                run_id: Some(run),
                ..result
            });
        }
        Ok(results)
    }

    async fn rerun_one(
        &self,
        report: &Report,
        id: u64,
        checks: &[&CheckVerdict],
        has_written: bool,
    ) -> Result<Publication, PublishError> {
        let run = self
            .github
            .run(self.repo, id)
            .await
            .map_err(reading("the run"))?;
        let attempt = run.run_attempt.unwrap_or(1);
        let is_judged_attempt = checks.iter().all(|check| check.attempt == Some(attempt));
        let is_finished = run.status.as_deref() == Some("completed");
        let (outcome, detail) = if run.event == "merge_group" {
            (
                Outcome::Skipped,
                "It ran in the merge queue. Add the pull request to the queue again.",
            )
        } else if run.head_sha != report.head_sha {
            (
                Outcome::Skipped,
                "It is not a run of the pull request's head.",
            )
        } else if has_written && !(is_judged_attempt && is_finished) {
            (
                Outcome::Rerun,
                "Reran the failed jobs, though GitHub's reply was lost.",
            )
        } else if !is_judged_attempt {
            (
                Outcome::Skipped,
                "It has already been rerun since the report was made.",
            )
        } else if attempt >= MAX_ATTEMPTS {
            (
                Outcome::Skipped,
                "It has had three attempts, so a person should look at it.",
            )
        } else if !is_finished {
            (Outcome::Skipped, REFUSALS[0].1)
        } else if self.dry_run {
            (Outcome::Rerun, "Would rerun the failed jobs.")
        } else {
            self.github
                .rerun_failed_jobs(self.repo, id)
                .await
                .map_err(writing("rerun it", "actions: write"))?;
            (Outcome::Rerun, "Reran the failed jobs.")
        };
        Ok(Publication::new(outcome, detail, Some(run.html_url)))
    }
}

/// Why the report alone rules out a rerun of the run that holds `checks`.
fn objection(report: &Report, checks: &[&CheckVerdict]) -> Option<String> {
    let mut roots = checks
        .iter()
        .copied()
        .filter(|check| check.cause != Cause::AnotherJob)
        .peekable();
    if roots.peek().is_none() || report.omitted_checks > 0 {
        return Some(
            "The report does not list every failure, so not all are known to need only a rerun."
                .to_owned(),
        );
    }
    // An entry that folds several runs of a workflow names only one, so it may stand for a failure in this one too.
    let may_be_here = |folded: &&CheckVerdict| {
        folded.occurrences > 1
            && folded.cause != Cause::AnotherJob
            && checks
                .first()
                .is_some_and(|check| check.workflow == folded.workflow)
    };
    let other = roots
        .chain(report.classifications.iter().filter(may_be_here))
        .find(|check| check.action != Action::Rerun)?;
    Some(format!(
        "A rerun would not settle {}. {}",
        shorten(&other.check_name, 120),
        shorten(&other.reason, 300)
    ))
}

fn refusal(error: PublishError) -> Publication {
    let explained = match &error {
        PublishError::Write {
            source: GitHubError::Forbidden(message),
            ..
        } => REFUSALS
            .iter()
            .find(|(fragment, _)| message.contains(fragment)),
        _ => None,
    };
    Publication::new(
        Outcome::Refused,
        explained.map_or_else(
            || error.to_string(),
            |(_, meaning)| format!("GitHub refused. {meaning}"),
        ),
        None,
    )
}
