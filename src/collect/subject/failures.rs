//! The second wave: all that is known of the subject's own failing jobs.

use futures::future::OptionFuture;
use futures::join;

use super::details::DetailsAsked;
use super::merge_needs::has_a_conflict;
use super::workflows::WorkflowsAsked;
use super::{SubjectCollector, files};
use crate::collect::job_reader::FetchedLogs;
use crate::collect::tries::{TriesAsked, TriesWanted};
use crate::collect::{Remote, convert, external, gap};
use crate::github::queries::pulls;
use crate::github::{Batch, GitHubError, Replies, Ticket, actions};
use crate::snapshot::{Files, Job, Log, Outcome, Run, Snapshot, Source, Subject};
use crate::verdict::{failing_jobs, log_could_matter};

/// The wave's replies. What is `None` was not needed.
pub(in crate::collect) struct FetchedFailures {
    replies: Replies,
    details: DetailsAsked,
    tries: TriesAsked,
    workflows: WorkflowsAsked,
    mergeable: Option<Ticket<String>>,
    logs: FetchedLogs,
    files: Option<Result<Files, GitHubError>>,
    statuses: Option<Result<Vec<actions::Status>, GitHubError>>,
}

impl SubjectCollector {
    pub async fn fetch_failures(
        &self,
        remote: &Remote<'_>,
        snapshot: &Snapshot,
    ) -> FetchedFailures {
        let (github, subject) = (remote.github, &snapshot.subject);
        let number = subject.pull().map(|pull| pull.number);
        let failing = failing_jobs(snapshot);
        let mut batch = Batch::default();
        let details = DetailsAsked::new(&mut batch, number, &self.undetailed(remote, snapshot));
        let tries = tries_that_may_have_passed(subject).ask(remote, &mut batch);
        let workflows = WorkflowsAsked::new(remote, &mut batch, snapshot);
        let unread = unread_logs(snapshot);
        // Asking first set GitHub to work on it, and asking again here costs no request.
        let is_unknown = subject
            .merge_needs()
            .is_some_and(|its| its.has_a_conflict.is_none());
        let mergeable = number
            .filter(|_| is_unknown && !failing.is_empty())
            .map(|number| batch.add(pulls::mergeable(&remote.repo, number.0)));
        let files = match (&self.more_files, number) {
            (Some(more), Some(number)) if !failing.is_empty() => {
                Some(files::fetch(remote, number, more.clone(), &subject.files))
            }
            _ => None,
        };
        // GraphQL has only each context's latest status, so an earlier pass needs REST.
        let statuses = failing
            .iter()
            .any(|(run, job)| run.source == Source::Statuses && !run.lists_all_tries_of(&job.name))
            .then(|| github.status_history(&remote.repo, &subject.head.0));
        let (replies, logs, files, statuses) = join!(
            github.send(batch),
            remote.jobs.fetch_logs(&unread),
            OptionFuture::from(files),
            OptionFuture::from(statuses),
        );
        FetchedFailures {
            replies,
            details,
            tries,
            workflows,
            mergeable,
            logs,
            files,
            statuses,
        }
    }

    pub async fn add_failures(
        &mut self,
        remote: &Remote<'_>,
        snapshot: &mut Snapshot,
        mut fetched: FetchedFailures,
    ) {
        self.detailed.extend(fetched.details.jobs.iter().cloned());
        fetched.details.add_to(snapshot, &mut fetched.replies);
        fetched
            .workflows
            .add_to(remote, snapshot, &mut fetched.replies);
        let gaps = fetched.tries.add_to(snapshot, &mut fetched.replies);
        snapshot.subject.gaps.extend(gaps);
        if let (Some(ticket), Some(needs)) = (fetched.mergeable, snapshot.subject.merge_needs_mut())
        {
            needs.has_a_conflict =
                has_a_conflict(&fetched.replies.take(ticket).unwrap_or_default());
        }
        let read = fetched.logs.add_to(snapshot);
        if let Some(more) = fetched.files {
            self.more_files = None;
            files::add(&mut snapshot.subject, more);
        }
        if let Some(statuses) = fetched.statuses {
            add_earlier_statuses(remote, &mut snapshot.subject, statuses);
        }
        snapshot.sort();

        // Only its annotations tell a job that timed out, whose log matters, from a cancelled one.
        let late_logs = remote.jobs.fetch_logs(&unread_logs(snapshot)).await;
        late_logs.add_to(snapshot);
        remote.jobs.add_test_reports(snapshot, &read).await;
    }

    fn undetailed<'a>(&self, remote: &Remote, snapshot: &'a Snapshot) -> Vec<(&'a Run, &'a Job)> {
        if !remote.has_checks_api {
            return Vec::new();
        }
        let mut tries = red_tries(snapshot);
        tries.retain(|(run, job)| {
            run.source != Source::Statuses
                && !run.is_external()
                && !self.detailed.contains(&job.key)
        });
        tries
    }
}

/// Every red try of each failing job, since a rerun that failed differently is evidence too.
fn red_tries(snapshot: &Snapshot) -> Vec<(&Run, &Job)> {
    let mut tries = Vec::new();
    for (run, failing) in failing_jobs(snapshot) {
        let red = run
            .tries_of(&failing.name)
            .filter(|job| job.outcome.is_red());
        tries.extend(red.map(|job| (run, job)));
    }
    tries
}

fn unread_logs(snapshot: &Snapshot) -> Vec<&Job> {
    red_tries(snapshot)
        .into_iter()
        .filter(|(run, job)| run.is_of_a_pipeline() && job.log == Log::NotFetched)
        .filter(|(run, job)| log_could_matter(snapshot, run, job))
        .map(|(_, job)| job)
        .collect()
}

/// The names that are or were red, for each of the subject's runs in which they may have passed.
fn tries_that_may_have_passed(subject: &Subject) -> TriesWanted<'_> {
    let mut wanted = TriesWanted::default();
    for run in subject
        .runs
        .iter()
        .filter(|run| run.source != Source::Statuses)
    {
        let mut same_pipeline: Vec<&Run> = subject.runs.iter().collect();
        same_pipeline.retain(|other| match run.pipeline_id() {
            Some(pipeline) => other.pipeline_id() == Some(pipeline),
            None => other.is(run),
        });
        // An app's suite has no attempts, so it may hold earlier tries at any time.
        let ran_only_once =
            run.is_of_a_pipeline() && run.attempt() == 1 && same_pipeline.len() == 1;
        if ran_only_once {
            continue;
        }
        let red_now = run.latest_jobs().filter(|job| job.outcome.is_red());
        for job in run.failed_tries().chain(red_now) {
            for other in &same_pipeline {
                wanted.add(other, &job.name);
            }
        }
    }
    wanted
}

fn add_earlier_statuses(
    remote: &Remote,
    subject: &mut Subject,
    reply: Result<Vec<actions::Status>, GitHubError>,
) {
    let postings: Vec<Job> = match reply {
        Ok(postings) => postings
            .into_iter()
            .map(convert::job_of_earlier_status)
            .collect(),
        Err(error) => {
            let unread = gap("earlier commit statuses", &error, "statuses: read");
            return subject.gaps.push(unread);
        }
    };
    let mut runs = subject.runs.iter_mut();
    if let Some(run) = runs.find(|run| run.source == Source::Statuses) {
        run.add_jobs(
            postings
                .iter()
                .filter(|job| job.outcome != Outcome::Running)
                .cloned(),
        );
        external::add_starts(&mut run.jobs, &postings, remote.jobs.providers());
        run.listed.everything = true;
    }
}
