//! Runs a command many times, to tell flaky from broken where CI's history cannot.
//!
//! `process` makes one run, `evidence` says what the runs add up to, `triage` keeps that in a file
//! tied to the `checkout`, and `gate` decides from that file whether a failure may be deferred.

mod checkout;
mod evidence;
mod gate;
mod process;
mod tail;
mod triage;

use std::path::Path;
use std::time::Duration;

use futures::{StreamExt, stream};

use crate::extract::Patterns;
use crate::report::{CommandRun, Evidence};
use checkout::Checkout;
pub(crate) use gate::gate;
pub(crate) use triage::validate;
use triage::{TriageError, TriageFile};

/// The failure rate that a row of passes is measured against, unless another is given.
pub(crate) const DEFAULT_RATE_TO_RULE_OUT: f64 = 0.05;
/// Past this many runs with the same result, a run keeps only a short tail, so that `-k 1000` fits
/// in memory.
const RUNS_WITH_WHOLE_TAILS: usize = 25;
const SHORT_TAIL_BYTES: usize = 1024;

pub(crate) struct Repetition {
    /// Never empty.
    pub command: Vec<String>,
    pub times: usize,
    pub jobs: usize,
    pub timeout: Duration,
    pub until_mixed: bool,
    /// The name to store the runs under. The default is the command.
    pub check_id: Option<String>,
    pub rate_to_rule_out: f64,
}

#[derive(Debug, thiserror::Error)]
#[error(
    "Could not start {program}: {source}. Check its name and PATH. No shell is used, so for a pipeline run `sh -c '…'`."
)]
pub(crate) struct StartError {
    program: String,
    source: std::io::Error,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum RepeatError {
    #[error(transparent)]
    Start(#[from] StartError),
    #[error(transparent)]
    Triage(#[from] TriageError),
}

/// Makes the runs, and stores them in the triage file. `progress` sees the runs so far.
pub(crate) async fn repeat(
    repetition: &Repetition,
    triage_file: &Path,
    progress: &dyn Fn(&[CommandRun]),
) -> Result<Evidence, RepeatError> {
    // A file that cannot take the result is better found before the runs than after.
    match TriageFile::read(triage_file) {
        Ok(_) | Err(TriageError::Missing(_)) => {}
        Err(error) => return Err(error.into()),
    }
    let checkout = Checkout::now(triage_file);
    let (runs, interrupted) = make_runs(repetition, &checkout, progress).await?;
    let command = &repetition.command;
    let check_id = repetition
        .check_id
        .clone()
        .unwrap_or_else(|| Evidence::id_of(command));
    let evidence = Evidence {
        interrupted,
        ..Evidence::new(
            &check_id,
            command,
            &checkout,
            runs,
            repetition.rate_to_rule_out,
        )
    };
    triage::store(triage_file, &evidence)?;
    Ok(evidence)
}

/// Stores runs that were made elsewhere, of which only whether each passed is known.
pub(crate) fn record(
    check_id: &str,
    passed: impl Iterator<Item = bool>,
    triage_file: &Path,
) -> Result<Evidence, TriageError> {
    let runs = passed.map(CommandRun::recorded).collect();
    let checkout = Checkout::now(triage_file);
    let evidence = Evidence::new(check_id, &[], &checkout, runs, DEFAULT_RATE_TO_RULE_OUT);
    triage::store(triage_file, &evidence)?;
    Ok(evidence)
}

/// The runs that finished, and whether a signal cut the rest short.
async fn make_runs(
    repetition: &Repetition,
    checkout: &Checkout,
    progress: &dyn Fn(&[CommandRun]),
) -> Result<(Vec<CommandRun>, bool), StartError> {
    let mut interruption = std::pin::pin!(process::interruption());
    let patterns = Patterns::default();
    // Dropping this ends the runs that are still going, and those count as nothing.
    let mut finishing = stream::iter(0..repetition.times)
        .map(|_| make_run(repetition, checkout, &patterns))
        .buffer_unordered(repetition.jobs);
    let mut runs: Vec<CommandRun> = Vec::new();
    loop {
        progress(&runs);
        let finished: Option<Result<CommandRun, StartError>> = tokio::select! {
            biased;
            () = &mut interruption => return Ok((runs, true)),
            finished = finishing.next() => finished,
        };
        let Some(mut run) = finished.transpose()? else {
            return Ok((runs, false));
        };
        let alike = runs
            .iter()
            .filter(|earlier| earlier.passed == run.passed)
            .count();
        if alike >= RUNS_WITH_WHOLE_TAILS {
            for text in [&mut run.stdout_tail, &mut run.stderr_tail] {
                *text = tail::last_bytes(text, SHORT_TAIL_BYTES).to_owned();
            }
        }
        let is_over = run.tree_changed || (repetition.until_mixed && alike < runs.len());
        runs.push(run);
        if is_over {
            return Ok((runs, false));
        }
    }
}

async fn make_run(
    repetition: &Repetition,
    checkout: &Checkout,
    patterns: &Patterns,
) -> Result<CommandRun, StartError> {
    let mut run = process::run(&repetition.command, repetition.timeout, patterns).await?;
    let before = checkout.clone();
    run.tree_changed = tokio::task::spawn_blocking(move || before.has_changed())
        .await
        .unwrap_or(true);
    Ok(run)
}
