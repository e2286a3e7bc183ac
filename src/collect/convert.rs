//! GitHub's shapes to the snapshot's.

use crate::extract::{ListedStep, StepResult};
use crate::github::queries::Page;
use crate::github::queries::checks::{CheckOutput, CheckRun, Status, Suite, SuiteState, Workflow};
use crate::github::queries::commits::{Commit, WithPulls};
use crate::github::queries::pulls::{ChangedFiles, PullHead};
use crate::github::{Repo, actions};
use crate::snapshot::{
    Annotation, Branch, Event, Files, Home, Job, JobId, JobKey, KnownCommit, Outcome, PipelineId,
    PipelineRun, PullNumber, Run, RunId, RunKey, Sha, Source,
};
use crate::text::{redact, shorten};

const MAX_NOTE_BYTES: usize = 2_000;
const MAX_TITLE_BYTES: usize = 200;

/// REST spells these in lower case and GraphQL in upper. A new conclusion counts as a failure.
fn outcome(status: &str, conclusion: Option<&str>) -> Outcome {
    let conclusion = conclusion.map(str::to_lowercase);
    match (status.to_lowercase().as_str(), conclusion.as_deref()) {
        ("completed", Some("success")) => Outcome::Passed,
        ("completed", Some("skipped" | "neutral")) => Outcome::Skipped,
        ("completed", Some("timed_out")) => Outcome::TimedOut,
        ("completed", Some("cancelled")) => Outcome::Cancelled,
        ("completed", Some("startup_failure")) => Outcome::FailedToStart,
        ("completed", Some("action_required")) | ("waiting" | "action_required", _) => {
            Outcome::AwaitingApproval
        }
        ("completed", _) => Outcome::Failed,
        _ => Outcome::Running,
    }
}

/// A job can stay in progress for good, with its conclusion set.
fn outcome_of_job(status: &str, conclusion: Option<&str>) -> Outcome {
    outcome(conclusion.map_or(status, |_| "completed"), conclusion)
}

/// Whether the run's own state shows that no job of it has failed, so that none need be listed.
fn has_no_failures(run: &Run) -> bool {
    use Outcome::{AwaitingApproval, FailedToStart, Passed, Skipped};
    run.attempt() == 1
        && matches!(
            run.outcome,
            Passed | Skipped | AwaitingApproval | FailedToStart
        )
}

pub(super) fn run_of_suite(suite: &Suite) -> Run {
    let source = match (&suite.workflow_run, &suite.app) {
        (Some(run), _) => Source::Pipeline(PipelineRun {
            pipeline: PipelineId::Actions(run.workflow.database_id),
            name: run.workflow.name.clone(),
            id: RunId(run.database_id),
            event: Event(run.event.clone()),
            attempt: run.run_attempt.unwrap_or(1),
        }),
        (None, Some(app)) => Source::App(app.name.clone()),
        (None, None) => Source::App(Source::PRIVATE_APP.to_owned()),
    };
    let mut run = Run::new(
        RunKey(suite.id.clone()),
        source,
        Sha(suite.commit.oid.clone()),
        suite.created_at,
        outcome(&suite.status, suite.conclusion.as_deref()),
    );
    run.updated_at = suite.updated_at;
    run.url = suite.workflow_run.as_ref().map(|run| run.url.clone());
    run.workflow_file = suite
        .workflow_run
        .as_ref()
        .and_then(|run| file_of(&run.workflow));
    run.listed.failures = has_no_failures(&run);
    run
}

/// Enterprise Server before 3.22 does not give the attempt, which then stays as it is.
pub(super) fn set_state(run: &mut Run, state: &SuiteState) {
    run.outcome = outcome(&state.status, state.conclusion.as_deref());
    let attempt = state.workflow_run.as_ref().and_then(|its| its.run_attempt);
    if let (Source::Pipeline(its), Some(attempt)) = (&mut run.source, attempt) {
        its.attempt = attempt;
    }
}

/// Its path in the repository. `None` for one of GitHub's own, which has no file.
fn file_of(workflow: &Workflow) -> Option<String> {
    let (_, name) = workflow
        .resource_path
        .as_ref()?
        .rsplit_once("/workflows/")?;
    let is_a_file = name.ends_with(".yml") || name.ends_with(".yaml");
    is_a_file.then(|| format!(".github/workflows/{name}"))
}

pub(super) fn run_of_listing(listed: &actions::Run, repo: &Repo) -> Run {
    let source = Source::Pipeline(PipelineRun {
        pipeline: PipelineId::Actions(listed.workflow_id),
        name: listed.name.clone().unwrap_or_default(),
        id: RunId(listed.id),
        event: Event(listed.event.clone()),
        attempt: listed.attempt(),
    });
    let status = listed.status.as_deref().unwrap_or_default();
    let mut run = Run::new(
        key_of_listing(listed),
        source,
        Sha(listed.head_sha.clone()),
        listed.created_at,
        outcome(status, listed.conclusion.as_deref()),
    );
    let from = listed.head_repository.as_ref().map(|its| &its.full_name);
    run.branch = listed
        .head_branch
        .as_ref()
        .map(|name| branch(name, from, repo));
    run.updated_at = listed.updated_at;
    run.url = Some(listed.html_url.clone());
    // A green run whose attempt is not given may have failed before.
    run.listed.failures = listed.run_attempt.is_some() && has_no_failures(&run);
    run
}

/// Without its suite's id, GraphQL finds no job of the run, which then counts as unlisted.
fn key_of_listing(listed: &actions::Run) -> RunKey {
    let of_the_suite = listed.check_suite_node_id.clone();
    RunKey(of_the_suite.unwrap_or_else(|| format!("run-{}", listed.id)))
}

/// The branch `name` of the repository `from`, which is `None` once a fork is deleted.
pub(super) fn branch(name: &str, from: Option<&String>, repo: &Repo) -> Branch {
    let home = if from == Some(&repo.to_string()) {
        Home::ThisRepository
    } else {
        Home::Fork(from.cloned())
    };
    Branch {
        name: name.to_owned(),
        home,
    }
}

pub(super) fn branch_of_pull(pull: &PullHead, repo: &Repo) -> Branch {
    if !pull.is_cross_repository {
        return Branch::here(&pull.head_ref_name);
    }
    let from = pull.head_repository.as_ref();
    branch(
        &pull.head_ref_name,
        from.map(|its| &its.name_with_owner),
        repo,
    )
}

/// A check run from a list that holds only the latest attempt of `run`.
pub(super) fn job_of_latest_check(check: CheckRun, run: &Run) -> Job {
    Job {
        attempt: Some(run.attempt()),
        ..job_of_check(check, run)
    }
}

/// A check run from a list that holds every attempt of `run`.
pub(super) fn job_of_check(check: CheckRun, run: &Run) -> Job {
    // An app that asks for action has failed the commit. It does not wait for approval.
    let conclusion = match check.conclusion.as_deref() {
        Some("ACTION_REQUIRED") => Some("FAILURE"),
        other => other,
    };
    let outcome = outcome_of_job(&check.status, conclusion);
    let has_one_attempt = run.is_of_a_pipeline() && run.attempt() == 1;
    Job {
        id: Some(JobId(check.database_id)),
        attempt: has_one_attempt.then_some(1),
        started_at: check.started_at,
        completed_at: check.completed_at,
        url: check.details_url,
        ..Job::new(JobKey(check.id), check.name, outcome)
    }
}

pub(super) fn job_of_listing(job: actions::Job) -> Job {
    let outcome = outcome_of_job(&job.status, job.conclusion.as_deref());
    let steps = match job.steps {
        Some(steps) if outcome.is_red() => steps_that_ran(steps),
        _ => Vec::new(),
    };
    Job {
        id: Some(JobId(job.id)),
        attempt: Some(job.run_attempt.unwrap_or(1)),
        started_at: job.started_at,
        completed_at: job.completed_at,
        url: job.html_url,
        steps,
        ..Job::new(JobKey(job.node_id), job.name, outcome)
    }
}

fn steps_that_ran(steps: Vec<actions::Step>) -> Vec<ListedStep> {
    let mut ran = Vec::new();
    for step in steps {
        let result = match step.conclusion.map(|its| its.to_lowercase()).as_deref() {
            Some("skipped") => continue,
            Some("success") => StepResult::Passed,
            Some("cancelled") | None => StepResult::Stopped,
            Some(_) => StepResult::Failed,
        };
        ran.push(ListedStep::new(&step.name, result));
    }
    ran
}

fn status_outcome(state: &str) -> Outcome {
    match state.to_lowercase().as_str() {
        "success" => Outcome::Passed,
        "pending" | "expected" => Outcome::Running,
        _ => Outcome::Failed,
    }
}

/// The newest status of its context.
pub(super) fn job_of_status(status: Status) -> Job {
    let outcome = status_outcome(&status.state);
    Job {
        attempt: Some(1),
        started_at: Some(status.created_at),
        url: status.target_url,
        required: status.is_required,
        summary: note(status.description.as_deref().unwrap_or_default()),
        ..Job::new(JobKey(status.id), status.context, outcome)
    }
}

pub(super) fn job_of_earlier_status(status: actions::Status) -> Job {
    let outcome = status_outcome(&status.state);
    Job {
        started_at: Some(status.created_at),
        url: status.target_url,
        summary: note(status.description.as_deref().unwrap_or_default()),
        ..Job::new(JobKey(status.node_id), status.context, outcome)
    }
}

pub(super) fn add_output(job: &mut Job, output: CheckOutput) {
    let parts = [output.title, output.summary, output.text];
    let parts: Vec<String> = parts.into_iter().flatten().collect();
    job.summary = note(&parts.join("\n"));
    if let Some(steps) = output.steps
        && steps.is_whole()
    {
        job.steps = steps_that_ran(steps.nodes);
    }
    job.has_all_annotations = output.annotations.as_ref().is_some_and(Page::is_whole);
    for annotation in output.annotations.into_iter().flat_map(|page| page.nodes) {
        // The runner's own annotations sit on `.github`.
        let has_a_place = !matches!(annotation.path.as_str(), "" | ".github");
        job.annotations.push(Annotation {
            title: note(annotation.title.as_deref().unwrap_or_default()),
            is_only_advice: matches!(
                annotation.annotation_level.as_deref(),
                Some("NOTICE" | "WARNING")
            ),
            message: note(&annotation.message),
            path: has_a_place.then_some(annotation.path),
            line: has_a_place.then_some(annotation.location.start.line),
        });
    }
}

fn note(text: &str) -> String {
    shorten(redact(text).trim(), MAX_NOTE_BYTES)
}

pub(super) fn files(changes: ChangedFiles) -> Files {
    let Some(listed) = changes.files else {
        return Files::default();
    };
    let paths: Vec<String> = listed.nodes.into_iter().map(|file| file.path).collect();
    Files {
        complete: paths.len() >= changes.changed_files,
        paths,
    }
}

pub(super) fn title(text: &str) -> String {
    shorten(text, MAX_TITLE_BYTES)
}

pub(super) fn parent_of(commit: &Commit) -> Option<Sha> {
    commit.parents.nodes.first().map(|its| Sha(its.oid.clone()))
}

pub(super) fn known_commit(listed: WithPulls<Commit>) -> (Sha, KnownCommit) {
    let commit = &listed.commit;
    let pulls = listed
        .associated_pull_requests
        .iter()
        .flat_map(|page| &page.nodes);
    // A later pull request, such as a release's, can hold the commit too.
    let pull = pulls.filter(|pull| pull.merged).min_by_key(|pull| {
        let is_its_merge = pull
            .merge_commit
            .as_ref()
            .is_some_and(|its| its.oid == commit.oid);
        (!is_its_merge, pull.number)
    });
    let author = commit.author.as_ref().and_then(|author| {
        let login = author.user.as_ref().map(|user| user.login.as_str());
        login.or(author.name.as_deref())
    });
    let known = KnownCommit {
        parent: parent_of(commit),
        title: title(&commit.message_headline),
        author: title(author.unwrap_or_default()),
        pull: pull.map(|pull| PullNumber(pull.number)),
    };
    (Sha(commit.oid.clone()), known)
}
