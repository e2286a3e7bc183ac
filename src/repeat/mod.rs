//! Runs a command many times, to tell flaky from broken where CI's history cannot.
//!
//! `process` makes one run, `evidence` says what the runs add up to, `triage` keeps that in a file
//! tied to the `checkout`, and `gate` decides from that file whether a failure may be deferred.
//! `no_test` notices a run that tested nothing. `strays` and `guard` leave no process behind.

mod brief;
mod checkout;
mod evidence;
mod gate;
mod guard;
mod no_test;
mod pace;
mod place;
mod process;
mod strays;
mod tail;
mod triage;

use std::path::Path;
use std::time::Duration;

use futures::{StreamExt, stream};

use crate::extract::Patterns;
use crate::report::{CommandRun, Evidence};
use checkout::Checkout;
pub(crate) use gate::gate;
use guard::Guard;
pub(crate) use guard::stand_guard;
use pace::Pace;
pub(crate) use place::{TriagePlace, WorkingFolder};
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
    /// The default is the current one.
    pub folder: Option<WorkingFolder>,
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

pub(crate) struct Repeated {
    pub evidence: Evidence,
    /// Why the triage file does not hold it.
    pub not_stored: Option<TriageError>,
}

/// Makes the runs, and stores them in the triage file as they finish.
/// `progress` sees the runs so far.
pub(crate) async fn repeat(
    repetition: &Repetition,
    triage_file: &Path,
    progress: &dyn Fn(&[CommandRun]),
) -> Result<Repeated, RepeatError> {
    // A file that cannot take the result is better found before the runs than after.
    match TriageFile::read(triage_file) {
        Ok(_) | Err(TriageError::Missing(_)) => {}
        Err(error) => return Err(error.into()),
    }
    let checkout = Checkout::now(triage_file);
    let command = &repetition.command;
    let check_id = repetition
        .check_id
        .clone()
        .unwrap_or_else(|| Evidence::id_of(command));
    let evidence_of = |runs, interrupted| Evidence {
        interrupted,
        working_directory: repetition.folder.as_ref().map(|it| it.from_the_top.clone()),
        ..Evidence::new(
            &check_id,
            command,
            &checkout,
            runs,
            repetition.rate_to_rule_out,
        )
    };
    // This is what stays if the process is killed. An error is left for the last storing to report.
    let store_so_far = |runs: &[CommandRun]| {
        let _ = triage::store(triage_file, &evidence_of(runs.to_vec(), true));
    };
    let (runs, interrupted) = make_runs(repetition, &checkout, progress, &store_so_far).await?;
    let evidence = evidence_of(runs, interrupted);
    Ok(Repeated {
        not_stored: triage::store(triage_file, &evidence).err(),
        evidence,
    })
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
    store: &dyn Fn(&[CommandRun]),
) -> Result<(Vec<CommandRun>, bool), StartError> {
    let mut interruption = std::pin::pin!(process::interruption());
    let patterns = Patterns::default();
    let guard = Guard::start();
    // Dropping this ends the runs that are still going, and those count as nothing.
    let mut finishing = stream::iter(0..repetition.times)
        .map(|_| make_run(repetition, checkout, &guard, &patterns))
        .buffer_unordered(repetition.jobs);
    let mut runs: Vec<CommandRun> = Vec::new();
    let (mut pace, mut stored) = (Pace::start(), 0);
    loop {
        progress(&runs);
        if stored < runs.len() && pace.wait().is_zero() {
            pace.time(|| store(&runs));
            stored = runs.len();
        }
        let finished: Option<Result<CommandRun, StartError>> = tokio::select! {
            biased;
            () = &mut interruption => return Ok((runs, true)),
            finished = finishing.next() => finished,
            () = tokio::time::sleep(pace.wait()), if stored < runs.len() => continue,
        };
        let mut run = match finished {
            None => return Ok((runs, false)),
            Some(Ok(run)) => run,
            Some(Err(error)) => {
                if stored < runs.len() {
                    store(&runs);
                }
                return Err(error);
            }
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
        let is_over = run.voids_the_evidence() || (repetition.until_mixed && alike < runs.len());
        runs.push(run);
        if is_over || runs.len() == repetition.times {
            return Ok((runs, false));
        }
    }
}

async fn make_run(
    repetition: &Repetition,
    checkout: &Checkout,
    guard: &Guard,
    patterns: &Patterns,
) -> Result<CommandRun, StartError> {
    let mut run = process::run(repetition, guard, patterns).await?;
    let before = checkout.clone();
    run.tree_changed = tokio::task::spawn_blocking(move || before.has_changed())
        .await
        .unwrap_or(true);
    Ok(run)
}
