//! Reads listed runs, newest first. A run is stored whole or not at all.

use futures::future::join_all;
use jiff::Timestamp;

use super::{Sync, rows};
use crate::collect::observe::{Jobs, Observed, RUNS_AT_ONCE};
use crate::github::GitHubError;
use crate::ledger::LedgerError;
use crate::ledger::record::SyncedRun;
use crate::ledger::store::Work;
use crate::snapshot::{Job, Run};

const MAX_DOWNLOADING: usize = 8;
/// A generous guess, so that few runs are begun that the budget cannot finish.
const REQUESTS_A_RUN: usize = 10;

impl Sync<'_> {
    pub(super) async fn open_all(&mut self, work: Work) -> Result<(), LedgerError> {
        self.open(work, Timestamp::MIN, None).await.map(drop)
    }

    /// Does `work` on the runs after `time` that are older than `last`. Gives the last that it tried.
    pub(super) async fn open(
        &mut self,
        work: Work,
        time: Timestamp,
        mut last: Option<SyncedRun>,
    ) -> Result<Option<SyncedRun>, LedgerError> {
        while !self.must_stop() {
            let repo = &self.repository.repo;
            let mut batch =
                self.ledger
                    .runs_for(work, repo, (time, last.as_ref()), RUNS_AT_ONCE)?;
            let Some(newest) = batch.first() else { break };
            (self.progress)(&format!(
                "Reading {} of {}",
                words_for(work),
                newest.time.strftime("%Y-%m-%d")
            ));
            let mut runs: Vec<Run> = batch.iter().filter_map(rows::run_of).collect();
            match self.observer.list_jobs(&mut runs).await {
                Ok(()) => {
                    self.read(work, &batch.iter().zip(&runs).collect::<Vec<_>>())
                        .await?
                }
                Err(error) => {
                    self.leave("The jobs of some runs are", &error, "checks: read");
                    // The other runs would fare no better.
                    break;
                }
            }
            last = batch.pop();
        }
        Ok(last)
    }

    async fn read(
        &mut self,
        work: Work,
        mut rest: &[(&SyncedRun, &Run)],
    ) -> Result<(), LedgerError> {
        while !rest.is_empty() && !self.must_stop() {
            let size = match work {
                Work::OpenGreen => rest.len(),
                _ => (self.observer.github.spare_requests() / REQUESTS_A_RUN)
                    .clamp(1, MAX_DOWNLOADING),
            };
            let (wave, later) = rest.split_at(size.min(rest.len()));
            rest = later;
            let results =
                join_all(wave.iter().map(|(row, run)| self.observe(work, row, run))).await;
            let mut read = Vec::new();
            for ((row, run), result) in wave.iter().zip(results) {
                match result {
                    Ok(observed) => read.push((*row, *run, observed)),
                    Err(error) => {
                        self.leave(&format!("Run {} is", row.id), &error, "actions: read")
                    }
                }
            }
            self.store(work, read)?;
        }
        Ok(())
    }

    /// `None` for a run that has been rerun since it was listed, and is still going.
    async fn observe(
        &self,
        work: Work,
        row: &SyncedRun,
        run: &Run,
    ) -> Result<Option<Observed>, GitHubError> {
        let jobs = match work {
            _ if !run.outcome.is_finished() => return Ok(None),
            Work::ReadReports if run.attempt() == row.attempt => Jobs::ThatOnlyPassed,
            _ => Jobs::ThatFailed { after: row.attempt },
        };
        self.observer.observe(run, jobs).await.map(Some)
    }

    fn store(
        &mut self,
        work: Work,
        read: Vec<(&SyncedRun, &Run, Option<Observed>)>,
    ) -> Result<(), LedgerError> {
        let (repo, summary) = (&self.repository.repo, &mut self.summary);
        self.ledger.write(|writer| {
            for (row, run, observed) in read {
                let Some(mut new) = rows::of_listed(repo, run) else {
                    continue;
                };
                if let Some(observed) = observed {
                    let warnings = observed.warnings.iter();
                    summary
                        .warnings
                        .extend(warnings.map(|warning| format!("Run {}: {warning}.", row.id)));
                    summary.runs_synced += usize::from(work != Work::ReadReports);
                    new.attempt = run.attempt();
                    new.has_failed = run.jobs.iter().any(Job::has_failed);
                    new.has_unread_reports = observed.has_unread_reports;
                    for observation in observed.tries {
                        writer.add_execution(&rows::of_observed(&new, observation))?;
                    }
                }
                writer.add_run(&new)?;
            }
            Ok(())
        })
    }
}

fn words_for(work: Work) -> &'static str {
    match work {
        Work::OpenRed | Work::RecheckRed => "the red runs",
        Work::OpenGreen | Work::RecheckGreen => "the green runs",
        Work::ReadReports => "the green jobs' test reports",
    }
}
