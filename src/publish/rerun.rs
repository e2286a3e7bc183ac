//! Reruns a run's failed jobs when nothing in it is real. There is one call a run, since GitHub
//! refuses a second while the first is going.

use std::collections::BTreeSet;

use super::validate::staleness;
use super::{PublishError, Publisher, ValidReport, reading, until_clear, writing};
use crate::github::{GitHubError, actions};
use crate::report::{
    Action, Cause, MAX_TRIES, OmittedChecks, Publication, PublicationOutcome, Report, SubjectKind,
};
use crate::text::shorten;

const STILL_RUNNING: &str = "It is still running. Publish again when it has finished.";
const NOT_ALL_LISTED: &str =
    "The report does not list every failure, so not all are known to need only a rerun.";

/// Fragments of GitHub's refusals, and what each means.
const REFUSALS: [(&str, &str); 3] = [
    ("already running", STILL_RUNNING),
    (
        "over a month ago",
        "It is too old: GitHub reruns only within 30 days. Push a commit, or update the branch.",
    ),
    (
        "cannot be retried",
        "GitHub does not allow this run to be rerun. Push a commit, or update the branch.",
    ),
];

/// An entry of the report, or a group of those that were left out for size.
struct Failing {
    facts: OmittedChecks,
    /// Its name and its reason, for a message.
    words: String,
}

/// Says so if a check of another CI system needs a rerun.
fn left_to_a_person(report: &Report) -> Option<Publication> {
    let mut checks = report.classifications.iter();
    let check = checks.find(|its| its.provider.is_some() && its.action == Action::Rerun)?;
    Some(Publication::skipped(format!(
        "Nothing is written to another CI system, so rerun {} there, as the report's next step says.",
        shorten(&check.check_name, 120)
    )))
}

impl Publisher<'_> {
    /// One result for each run. A refusal of one does not stop the others.
    pub async fn rerun(
        &self,
        ValidReport { report, .. }: &ValidReport,
    ) -> Result<Vec<Publication>, PublishError> {
        let failing = Failing::all_in(report);
        let runs: BTreeSet<u64> = failing.iter().filter_map(|it| it.facts.run_id).collect();
        let elsewhere = left_to_a_person(report);
        if runs.is_empty() {
            let none = || Publication::skipped("No workflow run has failed.");
            return Ok(vec![elsewhere.unwrap_or_else(none)]);
        }
        if let Some(why) = self.why_outdated(report).await? {
            return Ok(vec![Publication::skipped(why)]);
        }
        let mut results = Vec::new();
        for run in runs {
            let result = match objection(report, &failing, run) {
                Some(why) => Publication::skipped(why),
                None => until_clear(async |has_written| {
                    self.rerun_one(report, &failing, run, has_written).await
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
        results.extend(elsewhere);
        Ok(results)
    }

    /// Whether the pull request has been closed or pushed to.
    async fn why_outdated(&self, report: &Report) -> Result<Option<String>, PublishError> {
        if report.subject.kind != SubjectKind::PullRequest {
            return Ok(None);
        }
        let pull = self.pull_now(report).await?;
        if pull.state != "OPEN" {
            return Ok(Some("The pull request is no longer open.".to_owned()));
        }
        Ok(staleness(report, &pull))
    }

    /// A rerun on a branch may deploy its commit, so it must not come after a newer run.
    async fn why_not_on_its_branch(
        &self,
        report: &Report,
        run: &actions::Run,
    ) -> Result<Option<&'static str>, PublishError> {
        if report.subject.kind == SubjectKind::PullRequest {
            return Ok(None);
        }
        let branch = report.subject.branch.as_deref().unwrap_or_default();
        let from = run.head_repository.as_ref();
        let is_here = from.is_some_and(|its| its.full_name.eq_ignore_ascii_case(&report.repo));
        if !is_here
            || run.head_branch.as_deref() != Some(branch)
            || run.event.starts_with("pull_request")
        {
            return Ok(Some("It is not a run of the report's branch."));
        }
        let listed = self
            .github
            .branch_runs_until(self.repo, run.workflow_id, branch, None);
        let listed = listed.await.map_err(reading("the branch's runs"))?.items;
        let mut newer = listed.iter().take_while(|other| other.id != run.id);
        let tests_other_code = |other: &actions::Run| {
            other.head_sha != run.head_sha && !other.event.starts_with("pull_request")
        };
        Ok(newer
            .any(tests_other_code)
            .then_some("Its workflow has a newer run on the branch, which tests newer code."))
    }

    async fn rerun_one(
        &self,
        report: &Report,
        failing: &[Failing],
        id: u64,
        has_written: bool,
    ) -> Result<Publication, PublishError> {
        let run = self.github.run(self.repo, id).await;
        let run = run.map_err(reading("the run"))?;
        let is_as_judged = failing
            .iter()
            .filter(|it| it.facts.run_id == Some(id))
            .all(|it| it.facts.attempt == Some(run.attempt()));
        let (outcome, detail) = if has_written && !(is_as_judged && run.is_finished()) {
            let detail = "Reran the failed jobs, though GitHub's reply was lost.";
            (PublicationOutcome::Rerun, detail)
        } else if let Some(why) =
            why_not_now(&run, report, is_as_judged, self.tries_of(&run).await?)
        {
            (PublicationOutcome::Skipped, why)
        } else if let Some(why) = self.why_not_on_its_branch(report, &run).await? {
            (PublicationOutcome::Skipped, why)
        } else if self.dry_run {
            (PublicationOutcome::Rerun, "Would rerun the failed jobs.")
        } else {
            let written = self.github.rerun_failed_jobs(self.repo, id).await;
            written.map_err(writing("rerun it", "actions: write"))?;
            (PublicationOutcome::Rerun, "Reran the failed jobs.")
        };
        Ok(Publication::new(outcome, detail, Some(run.html_url)))
    }

    /// The wait for a fork's approval is an attempt, and not a try. It matters only at the limit.
    async fn tries_of(&self, run: &actions::Run) -> Result<usize, PublishError> {
        let attempts = run.attempt() as usize;
        if attempts != MAX_TRIES {
            return Ok(attempts);
        }
        let was_approved = self.github.began_with_an_approval(self.repo, run.id).await;
        Ok(attempts - usize::from(was_approved.map_err(reading("the run's first attempt"))?))
    }
}

impl Failing {
    fn all_in(report: &Report) -> Vec<Self> {
        let listed = report.classifications.iter().map(|check| Self {
            facts: OmittedChecks::of(check),
            words: format!(
                "{}. {}",
                shorten(&check.check_name, 120),
                shorten(&check.reason, 300)
            ),
        });
        let omitted = report.omitted.iter().map(|group| Self {
            facts: group.clone(),
            words: "a check that the report leaves out.".to_owned(),
        });
        listed.chain(omitted).collect()
    }

    fn is_root(&self) -> bool {
        self.facts.cause != Cause::AnotherJob
    }

    /// An entry that folds several runs of a workflow names only one, so it may stand for a failure
    /// in the run of `other` too.
    fn may_share_a_run_with(&self, other: &Self) -> bool {
        let is_folded = self.facts.occurrences > self.facts.checks;
        self.facts.run_id == other.facts.run_id
            || (is_folded && self.facts.workflow == other.facts.workflow)
    }
}

/// Why the report alone rules out a rerun of `run`.
fn objection(report: &Report, failing: &[Failing], run: u64) -> Option<String> {
    let mut roots = failing.iter().filter(|it| it.is_root());
    let described = report.omitted.iter().map(|group| group.checks);
    let are_all_described = described.fold(0, usize::saturating_add) >= report.omitted_checks;
    let root = roots.clone().find(|it| it.facts.run_id == Some(run));
    if !are_all_described {
        return Some(NOT_ALL_LISTED.to_owned());
    }
    let Some(root) = root else {
        return Some("Its failing checks only follow other jobs.".to_owned());
    };
    if report.next_step.action == Action::ResolveConflicts {
        return Some("The pull request has a conflict, and needs a push in any case.".to_owned());
    }
    let unsettled =
        roots.find(|it| it.may_share_a_run_with(root) && it.facts.action != Action::Rerun)?;
    Some(format!("A rerun would not settle {}", unsettled.words))
}

/// Why the run, as it is now, is not to be rerun.
fn why_not_now(
    run: &actions::Run,
    report: &Report,
    is_as_judged: bool,
    tries: usize,
) -> Option<&'static str> {
    if run.event == "merge_group" {
        Some("It ran in the merge queue. Add the pull request to the queue again.")
    } else if run.head_sha != report.head_sha && report.subject.kind != SubjectKind::Branch {
        Some("It is not a run of the commit that was judged.")
    } else if run.run_attempt.is_none() {
        Some("GitHub does not say how many attempts it has had.")
    } else if !is_as_judged {
        Some("It has already been rerun since the report was made.")
    } else if tries >= MAX_TRIES {
        Some("It has had three attempts, so a person should look at it.")
    } else if !run.is_finished() {
        Some(STILL_RUNNING)
    } else {
        None
    }
}

fn refusal(error: PublishError) -> Publication {
    let mut detail = error.to_string();
    if let PublishError::Write {
        source: GitHubError::Forbidden(message),
        ..
    } = &error
        && let Some((_, meaning)) = REFUSALS.iter().find(|(words, _)| message.contains(words))
    {
        detail = format!("GitHub refused. {meaning}");
    }
    Publication::new(PublicationOutcome::Refused, detail, None)
}
