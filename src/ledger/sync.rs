//! Folds finished runs into the ledger. A run is stored whole or not at all, so the next sync takes
//! up what is left.

use std::collections::HashMap;

use futures::future::join_all;
use jiff::Timestamp;

use super::record::{Change, Execution, Repository, Results, SyncedRun};
use super::{Analysis, Ledger, LedgerError, View};
use crate::collect::observe::{Observation, Observer};
use crate::collect::{CollectError, reading};
use crate::github::{GitHub, GitHubError, Repo, actions};
use crate::report::SyncSummary;
use crate::text::count;

const MAX_RUNS_AT_ONCE: usize = 8;
/// A generous guess, so that a run is seldom begun that the budget cannot finish.
const REQUESTS_A_RUN: usize = 10;
const MAX_WARNINGS: usize = 50;

#[derive(Debug, thiserror::Error)]
pub(crate) enum SyncError {
    #[error(transparent)]
    Collect(#[from] CollectError),
    #[error(transparent)]
    Ledger(#[from] LedgerError),
}

pub(crate) async fn sync(
    github: &GitHub,
    repo: &Repo,
    ledger: &mut Ledger,
    (since, keep_days): (Timestamp, Option<u32>),
    progress: &dyn Fn(&str),
) -> Result<SyncSummary, SyncError> {
    progress("Listing runs");
    let now = Timestamp::now();
    let observer = Observer::of(github, repo).await?;
    let name = observer.repo.to_string();
    let keep_days = keep_days.or(ledger.repository(&name)?.and_then(|known| known.keep_days));
    let repository = Repository {
        repo: name.clone(),
        default_branch: observer.default_branch.clone(),
        flaky_list: observer.flaky_list.clone(),
        keep_days,
    };
    let mut runs = observer
        .finished_runs(since.max(repository.oldest_kept(now)))
        .await
        .map_err(reading("the runs"))?;
    ledger.write(|writer| {
        writer
            .set_repository(&repository)
            .and_then(|_| writer.drop_old_events(&repository, now))
    })?;

    let synced: HashMap<u64, u32> = ledger
        .runs(&name)?
        .into_iter()
        .map(|run| (run.id, run.attempt))
        .collect();
    let synced_attempt = |run: &actions::Run| synced.get(&run.id).copied().unwrap_or(0);
    runs.retain(|run| run.attempt() > synced_attempt(run));
    let mut summary = SyncSummary {
        repo: name,
        ..SyncSummary::default()
    };
    let mut rest = runs.as_slice();
    while !rest.is_empty() {
        progress(&format!(
            "Reading run {} of {}",
            runs.len() - rest.len() + 1,
            runs.len()
        ));
        let affordable = (github.spare_requests() / REQUESTS_A_RUN)
            .min(MAX_RUNS_AT_ONCE)
            .min(rest.len());
        if affordable == 0 {
            summary.warnings.insert(
                0,
                "The token's API budget is nearly spent. The next sync goes on from here."
                    .to_owned(),
            );
            break;
        }
        let (wave, later) = rest.split_at(affordable);
        rest = later;
        let observed = join_all(
            wave.iter()
                .map(|run| observer.observe(run, synced_attempt(run))),
        )
        .await;
        let synced_before = summary.runs_synced;
        for (run, observed) in wave.iter().zip(observed) {
            summary.record(ledger, run, observed)?;
        }
        if summary.runs_synced == synced_before && wave.len() > 1 && !github.has_patience() {
            break;
        }
    }
    summary.runs_remaining = runs.len() - summary.runs_synced;
    // Which commits are neighbours is known only once every run is in.
    summary.complete = summary.runs_remaining == 0
        && add_changes(&observer, ledger, &repository, &mut summary.warnings).await?;
    if summary.warnings.len() > MAX_WARNINGS {
        let more = summary.warnings.drain(MAX_WARNINGS..).count();
        summary
            .warnings
            .push(format!("And {}.", count(more, "more warning")));
    }
    Ok(summary)
}

impl SyncSummary {
    fn record(
        &mut self,
        ledger: &mut Ledger,
        run: &actions::Run,
        observed: Result<(Vec<Observation>, Vec<String>), GitHubError>,
    ) -> Result<(), LedgerError> {
        let (observations, warnings) = match observed {
            Ok(observed) => observed,
            Err(error) => {
                self.warnings.push(format!(
                    "Run {} is left for the next sync: {}.",
                    run.id,
                    error.needing("actions: read")
                ));
                return Ok(());
            }
        };
        let (repo, branch) = (
            self.repo.clone(),
            run.head_branch.clone().unwrap_or_default(),
        );
        ledger.write(|writer| {
            for Observation { job, report } in observations {
                let time = job.started_at.unwrap_or(run.created_at);
                let seconds = job
                    .completed_at
                    .and_then(|end| u32::try_from(end.duration_since(time).as_secs()).ok());
                writer.add_execution(&Execution {
                    repo: repo.clone(),
                    // Not the name: two workflows may share one, and `run-name` gives each run its
                    // own.
                    workflow: run.workflow_id.to_string(),
                    job: job.name,
                    run_id: run.id,
                    sha: run.head_sha.clone(),
                    attempt: job.attempt.unwrap_or(1),
                    job_id: job.id.map_or(0, |id| id.0),
                    branch: branch.clone(),
                    is_push: run.event == "push",
                    time,
                    results: Results::of(report, job.url, seconds.unwrap_or(0)),
                })?;
            }
            writer.add_run(&SyncedRun {
                repo: repo.clone(),
                id: run.id,
                attempt: run.attempt(),
                branch: branch.clone(),
                time: run.created_at,
            })
        })?;
        self.warnings.extend(
            warnings
                .into_iter()
                .map(|warning| format!("Run {}: {warning}.", run.id)),
        );
        self.runs_synced += 1;
        Ok(())
    }
}

/// A lone failure between two passes is a flip only if neither commit changed the test. Says
/// whether all is known.
async fn add_changes(
    observer: &Observer<'_>,
    ledger: &mut Ledger,
    repository: &Repository,
    warnings: &mut Vec<String>,
) -> Result<bool, LedgerError> {
    let wanted = Analysis::of(ledger, repository.clone(), View::all())?.unknown_changes();
    let affordable = wanted.iter().take(observer.github.spare_requests());
    let compared = join_all(
        affordable.map(|(from, to)| observer.github.files_between(&observer.repo, from, to)),
    )
    .await;
    let mut known = 0;
    for ((from, to), files) in wanted.iter().zip(compared) {
        match files {
            Ok(files) => {
                ledger.write(|writer| {
                    writer.add_change(&Change {
                        repo: repository.repo.clone(),
                        from: from.clone(),
                        to: to.clone(),
                        files,
                    })
                })?;
                known += 1;
            }
            Err(error) => warnings.push(format!(
                "The files of {to:.7} are left for the next sync: {}.",
                error.needing("contents: read")
            )),
        }
    }
    Ok(known == wanted.len())
}
