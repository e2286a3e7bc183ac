//! Where history is silent, repetition is the evidence.
//!
//! `process` makes one run, `evidence` says what the runs add up to, `triage` keeps that in a file tied to the
//! `checkout`, and `gate` decides from that file whether a failure may be deferred.

mod checkout;
mod evidence;
mod gate;
mod process;
mod tail;
mod triage;

use std::time::Duration;

use futures::{StreamExt, stream};

use crate::extract::Patterns;
pub(crate) use checkout::Checkout;
pub(crate) use evidence::{Disposition, Evidence, Run};
pub(crate) use gate::{Decision, gate};
pub(crate) use triage::{TriageError, TriageFile};

/// Past this many runs with the same result, a run keeps only a short tail, so that `-k 1000` fits in memory.
const RUNS_WITH_WHOLE_TAILS: usize = 25;
const SHORT_TAIL_BYTES: usize = 1024;

pub(crate) struct Repetition {
    /// Never empty.
    pub command: Vec<String>,
    pub times: usize,
    pub jobs: usize,
    pub timeout: Duration,
    pub until_mixed: bool,
}

#[derive(Debug, thiserror::Error)]
#[error(
    "Could not start {program}: {source}. Check its name and PATH. No shell is used, so for a pipeline run `sh -c '…'`."
)]
pub(crate) struct StartError {
    program: String,
    source: std::io::Error,
}

/// The runs that finished, and whether a signal cut the rest short. `progress` sees the runs so far.
pub(crate) async fn repeat(
    repetition: &Repetition,
    checkout: &Checkout,
    progress: &dyn Fn(&[Run]),
) -> Result<(Vec<Run>, bool), StartError> {
    let mut interruption = std::pin::pin!(process::interruption());
    let patterns = Patterns::default();
    let one = async |_| {
        let mut run = process::run(&repetition.command, repetition.timeout, &patterns).await?;
        let before = checkout.clone();
        run.tree_changed = tokio::task::spawn_blocking(move || before.has_changed())
            .await
            .unwrap_or(true);
        Ok(run)
    };
    // Dropping this ends the runs that are still going, and those count as nothing.
    let mut finishing = stream::iter(0..repetition.times)
        .map(one)
        .buffer_unordered(repetition.jobs);
    let mut runs: Vec<Run> = Vec::new();
    loop {
        progress(&runs);
        let finished: Option<Result<Run, StartError>> = tokio::select! {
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
