//! Between the collector's runs and jobs, and the ledger's records.

use crate::collect::observe::Observation;
use crate::ledger::record::{Execution, ListedRun, Results, SyncedRun};
use crate::snapshot::{
    Branch, Event, Home, PipelineId, PipelineRun, Run, RunId, RunKey, Sha, Source,
};

/// A run of which no job has been read.
pub(super) fn of_listed(repo: &str, run: &Run) -> Option<SyncedRun> {
    let its = run.pipeline_run()?;
    let workflow = its.pipeline.workflow()?;
    Some(SyncedRun {
        repo: repo.to_owned(),
        id: its.id.0,
        attempt: 0,
        branch: run
            .branch
            .as_ref()
            .map(|branch| branch.name.clone())
            .unwrap_or_default(),
        time: run.created_at,
        has_failed: false,
        has_unread_reports: false,
        listed: Some(ListedRun {
            suite: run.key.0.clone(),
            workflow,
            name: its.name.clone(),
            event: its.event.0.clone(),
            sha: run.head_sha.0.clone(),
            is_of_a_fork: run.is_from_a_fork(),
            attempt: its.attempt,
            outcome: run.outcome,
            updated_at: run.updated_at,
        }),
    })
}

/// The run as it was listed. `None` for a record of version 1.
pub(super) fn run_of(row: &SyncedRun) -> Option<Run> {
    let listed = row.listed.as_ref()?;
    let source = Source::Pipeline(PipelineRun {
        pipeline: PipelineId::Actions(listed.workflow),
        name: listed.name.clone(),
        id: RunId(row.id),
        event: Event(listed.event.clone()),
        attempt: listed.attempt,
    });
    let (key, head) = (RunKey(listed.suite.clone()), Sha(listed.sha.clone()));
    let mut run = Run::new(key, source, head, row.time, listed.outcome);
    run.updated_at = listed.updated_at;
    run.branch = Some(Branch {
        name: row.branch.clone(),
        home: if listed.is_of_a_fork {
            Home::Fork(None)
        } else {
            Home::ThisRepository
        },
    });
    Some(run)
}

pub(super) fn of_observed(
    run: &SyncedRun,
    Observation { job, report, muted }: Observation,
) -> Execution {
    let seconds = job
        .duration()
        .and_then(|its| u32::try_from(its.as_secs()).ok());
    let results = Results {
        url: job.url,
        seconds: seconds.unwrap_or(0),
        ..Results::of(report, muted)
    };
    let listed = run.listed.as_ref();
    Execution {
        repo: run.repo.clone(),
        workflow: listed.map(ListedRun::series).unwrap_or_default(),
        job: job.name,
        run_id: run.id,
        sha: listed.map(|its| its.sha.clone()).unwrap_or_default(),
        attempt: job.attempt.unwrap_or(1),
        job_id: job.id.map_or(0, |id| id.0),
        branch: run.branch.clone(),
        is_push: listed.is_some_and(|its| its.event == "push"),
        time: job.started_at.unwrap_or(run.time),
        results: results.of_a_job_that(job.outcome).if_telling(),
    }
}
