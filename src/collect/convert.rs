//! GitHub's shapes to the snapshot's.

use jiff::Timestamp;

use crate::github::actions;
use crate::github::queries::checks::{CheckOutput, CheckRun, Status, Suite};
use crate::github::queries::pulls::ChangedFiles;
use crate::snapshot::{Annotation, Files, Job, Origin, Outcome, Run, Source, Workflow};
use crate::text::{redact, shorten};

const MAX_NOTE_BYTES: usize = 2_000;

/// REST spells these in lower case and GraphQL in upper. A conclusion that is new to us counts as a failure.
fn outcome(status: &str, conclusion: Option<&str>) -> Outcome {
    match (
        status.to_lowercase().as_str(),
        conclusion.map(str::to_lowercase).as_deref(),
    ) {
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

/// A run that passed at its first attempt has no failures to list.
fn run(
    key: &str,
    source: Source,
    origin: Origin,
    head_sha: &str,
    created_at: Timestamp,
    outcome: Outcome,
) -> Run {
    let run = Run {
        key: key.to_owned(),
        source,
        origin,
        head_sha: head_sha.to_owned(),
        created_at,
        outcome,
        ..Run::default()
    };
    let is_clean = matches!(
        outcome,
        Outcome::Passed | Outcome::Skipped | Outcome::AwaitingApproval | Outcome::FailedToStart
    );
    Run {
        failures_listed: is_clean && run.attempt() == 1,
        ..run
    }
}

/// A run, and if it has finished, a value that changes when it is run again.
pub(super) struct DatedRun {
    pub run: Run,
    pub state: Option<String>,
}

fn dated(run: Run, url: Option<&String>, updated_at: Timestamp) -> DatedRun {
    let state = run
        .outcome
        .is_finished()
        .then(|| format!("{} {:?} {updated_at}", run.attempt(), run.outcome));
    DatedRun {
        run: Run {
            url: url.cloned(),
            ..run
        },
        state,
    }
}

pub(super) fn run_of_suite(suite: &Suite, origin: Origin) -> DatedRun {
    let source = match &suite.workflow_run {
        Some(run) => Source::Actions(Workflow {
            id: run.workflow.database_id,
            name: run.workflow.name.clone(),
            run_id: run.database_id,
            event: run.event.clone(),
            attempt: run.run_attempt,
        }),
        None => Source::App(
            suite
                .app
                .as_ref()
                .map(|app| app.name.clone())
                .unwrap_or_default(),
        ),
    };
    let outcome = outcome(&suite.status, suite.conclusion.as_deref());
    let run = run(
        &suite.id,
        source,
        origin,
        &suite.commit.oid,
        suite.created_at,
        outcome,
    );
    dated(
        run,
        suite.workflow_run.as_ref().map(|run| &run.url),
        suite.updated_at,
    )
}

pub(super) fn run_of_listing(listed: &actions::Run, origin: Origin) -> DatedRun {
    let source = Source::Actions(Workflow {
        id: listed.workflow_id,
        name: listed.name.clone().unwrap_or_default(),
        run_id: listed.id,
        event: listed.event.clone(),
        attempt: listed.run_attempt.unwrap_or(1),
    });
    let outcome = outcome(
        listed.status.as_deref().unwrap_or_default(),
        listed.conclusion.as_deref(),
    );
    let run = run(
        &listed.check_suite_node_id,
        source,
        origin,
        &listed.head_sha,
        listed.created_at,
        outcome,
    );
    dated(run, Some(&listed.html_url), listed.updated_at)
}

pub(super) fn job_of_check(check: CheckRun, is_latest: bool) -> Job {
    // An app that asks for action has failed the commit. Only a job that has not finished waits for approval.
    let conclusion = check.conclusion.as_deref().map(|conclusion| {
        if conclusion == "ACTION_REQUIRED" {
            "FAILURE"
        } else {
            conclusion
        }
    });
    Job {
        id: check.database_id,
        outcome: outcome(&check.status, conclusion),
        node_id: check.id,
        name: check.name,
        started_at: check.started_at,
        completed_at: check.completed_at,
        url: check.details_url,
        is_latest,
        ..Job::default()
    }
}

pub(super) fn job_of_listing(job: actions::Job, run: &Run) -> Job {
    Job {
        id: job.id,
        outcome: outcome(&job.status, job.conclusion.as_deref()),
        is_latest: run.origin.is_judged() && job.run_attempt.unwrap_or(1) == run.attempt(),
        node_id: job.node_id,
        name: job.name,
        started_at: job.started_at,
        completed_at: job.completed_at,
        url: job.html_url,
        ..Job::default()
    }
}

fn status_outcome(state: &str) -> Outcome {
    match state.to_lowercase().as_str() {
        "success" => Outcome::Passed,
        "pending" | "expected" => Outcome::Running,
        _ => Outcome::Failed,
    }
}

pub(super) fn job_of_status(status: Status) -> Job {
    Job {
        outcome: status_outcome(&status.state),
        node_id: status.id,
        name: status.context,
        started_at: Some(status.created_at),
        url: status.target_url,
        is_latest: true,
        required: Some(status.is_required),
        summary: note(status.description.as_deref().unwrap_or_default()),
        ..Job::default()
    }
}

pub(super) fn job_of_earlier_status(status: actions::Status) -> Job {
    Job {
        outcome: status_outcome(&status.state),
        node_id: status.node_id,
        name: status.context,
        started_at: Some(status.created_at),
        url: status.target_url,
        ..Job::default()
    }
}

pub(super) fn add_output(job: &mut Job, output: CheckOutput) {
    let parts: Vec<String> = [output.title, output.summary, output.text]
        .into_iter()
        .flatten()
        .collect();
    job.summary = note(&parts.join("\n"));
    for annotation in output.annotations.into_iter().flat_map(|page| page.nodes) {
        // The runner's own annotations sit on `.github`.
        let path = Some(annotation.path).filter(|path| !matches!(path.as_str(), "" | ".github"));
        let line = path.as_ref().map(|_| annotation.location.start.line);
        job.annotations.push(Annotation {
            message: note(&annotation.message),
            path,
            line,
        });
    }
}

fn note(text: &str) -> String {
    shorten(redact(text).trim(), MAX_NOTE_BYTES)
}

pub(super) fn files(changes: ChangedFiles) -> Files {
    let paths: Vec<String> = changes
        .files
        .nodes
        .into_iter()
        .map(|file| file.path)
        .collect();
    Files {
        complete: paths.len() >= changes.changed_files,
        paths,
    }
}
