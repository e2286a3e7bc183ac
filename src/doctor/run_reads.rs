//! The reads of the Actions API, on the newest run that passed or failed.

use jiff::Timestamp;

use super::trial::{Purpose, Trial};
use crate::github::actions::Run;
use crate::github::{GitHubError, LogSink};

/// A download only has to show that its redirect can be followed.
const MAX_MEGABYTES: u64 = 1;

const PERMISSION: &[&str] = &["actions: read"];
const HISTORY: Purpose = Purpose::new(
    PERMISSION,
    "fewer failures are cleared, since other runs are not seen",
);
const QUEUE: Purpose = Purpose::new(PERMISSION, "a green pull request is only `unverified`");
const RERUNS: Purpose = Purpose::new(PERMISSION, "`--run` and `publish rerun` may fail");
const ADDRESSES: Purpose = Purpose::new(PERMISSION, "a check's short address is not understood");
const JOBS: Purpose = Purpose::new(
    PERMISSION,
    "the ledger misses runs, and a verdict may miss jobs",
);
const LOGS: Purpose = Purpose::new(PERMISSION, "no failing test is seen, so none is cleared");
const REPORTS: Purpose = Purpose::new(PERMISSION, "test reports are not read");

/// What is skipped or cancelled may have no log.
fn ran_to_its_end(conclusion: Option<&str>) -> bool {
    matches!(conclusion, Some("success" | "failure"))
}

/// `runs` are newest first.
pub(super) async fn try_all(trial: &mut Trial<'_>, runs: &[Run]) {
    let (github, repo) = (trial.github, trial.repo);
    let queued = github.merge_queue_runs(repo, Timestamp::now());
    trial.read("the merge queue's runs", QUEUE, queued).await;
    let Some(run) = runs
        .iter()
        .find(|run| ran_to_its_end(run.conclusion.as_deref()))
    else {
        return trial.skip("the reads of a run, since no recent one has passed or failed");
    };
    let of_workflow = github.workflow_runs(repo, run.workflow_id, run.created_at);
    trial.read("a workflow's runs", HISTORY, of_workflow).await;
    trial
        .read(
            "a commit's runs",
            HISTORY,
            github.commit_runs(repo, &run.head_sha),
        )
        .await;
    trial.read("a run", RERUNS, github.run(repo, run.id)).await;
    trial
        .read(
            "a run's first attempt",
            RERUNS,
            github.began_with_an_approval(repo, run.id),
        )
        .await;
    try_a_log(trial, run).await;
    try_an_artifact(trial, run).await;
}

async fn try_a_log(trial: &mut Trial<'_>, run: &Run) {
    let (github, repo) = (trial.github, trial.repo);
    let listed = trial
        .read("a run's jobs", JOBS, github.jobs(repo, run.id))
        .await;
    let mut jobs = listed.map(|listed| listed.items).unwrap_or_default();
    jobs.retain(|job| ran_to_its_end(job.conclusion.as_deref()));
    if let Some(job) = jobs.first() {
        trial
            .read("a job's run", ADDRESSES, github.run_of_job(repo, job.id))
            .await;
    }
    // A job that failed may have lost its runner, and its log with it.
    let Some(job) = jobs
        .iter()
        .min_by_key(|job| job.conclusion.as_deref() != Some("success"))
    else {
        return trial.skip(&format!(
            "a job's log, since run {} lists no finished job",
            run.id
        ));
    };
    let discard = || LogSink::new((), |(), _| {});
    let download = async {
        match github.job_log(repo, job.id, MAX_MEGABYTES, discard).await {
            Ok(_) | Err(GitHubError::TooLarge(_)) => Ok(()),
            Err(error) => Err(error),
        }
    };
    trial.read("a job's log", LOGS, download).await;
}

async fn try_an_artifact(trial: &mut Trial<'_>, run: &Run) {
    let (github, repo) = (trial.github, trial.repo);
    let listed = trial
        .read("a run's artifacts", REPORTS, github.artifacts(repo, run.id))
        .await;
    let mut artifacts = listed.into_iter().flat_map(|listed| listed.items);
    let Some(small) =
        artifacts.find(|its| !its.expired && its.size_in_bytes <= MAX_MEGABYTES << 20)
    else {
        return trial.skip(&format!(
            "an artifact, since run {} lists no small one",
            run.id
        ));
    };
    trial
        .read(
            "an artifact",
            REPORTS,
            github.artifact(repo, &small, MAX_MEGABYTES),
        )
        .await;
}
