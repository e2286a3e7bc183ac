//! `triage`: record runs made elsewhere, check the triage file, and gate a deferral.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::builder::NonEmptyStringValueParser;
use serde_json::json;

use super::repeat::{DEFAULT_RATE_TO_RULE_OUT, Store};
use super::{CliResult, files};
use crate::repeat::{Checkout, Decision, Evidence, Run, TriageError, TriageFile, gate};
use crate::text::count;

const REFUSED: u8 = 1;

#[derive(clap::Subcommand)]
pub(super) enum Command {
    /// Store runs that were made elsewhere, in place of the check's earlier ones
    Record {
        /// The name to store the runs under
        #[arg(long, value_name = "ID", value_parser = NonEmptyStringValueParser::new())]
        check_id: String,
        /// What each run did, separated by commas
        #[arg(long, required = true, value_delimiter = ',', value_parser = ["pass", "fail"])]
        outcomes: Vec<String>,
        #[command(flatten)]
        store: Store,
    },
    /// Recompute the triage file from its exit codes up, and exit 1 if it does not add up
    Validate(Store),
    /// Accept a verdict as green or as a deferral, or refuse it and exit 1
    Gate {
        /// The check that the verdict may defer
        #[arg(long, value_name = "ID")]
        check_id: String,
        /// The reviewer's verdict in JSON, or - for standard input
        #[arg(long, value_name = "FILE")]
        verdict: PathBuf,
        #[command(flatten)]
        store: Store,
    },
}

pub(super) fn run(command: &Command) -> CliResult<ExitCode> {
    let is_accepted = match command {
        Command::Record {
            check_id,
            outcomes,
            store,
        } => {
            let runs = outcomes
                .iter()
                .map(|outcome| Run::recorded(outcome == "pass"))
                .collect();
            return store.keep(&Evidence::new(
                check_id,
                &[],
                &Checkout::now(&store.evidence),
                runs,
                DEFAULT_RATE_TO_RULE_OUT,
            ));
        }
        Command::Validate(store) => {
            let faults = match TriageFile::read(&store.evidence) {
                Err(error @ TriageError::Corrupt(..)) => vec![error.to_string()],
                read => read?.faults(),
            };
            let sentence = if faults.is_empty() {
                "It adds up.".to_owned()
            } else {
                format!("It does not add up: {}.", count(faults.len(), "fault"))
            };
            store.format.print(
                &sentence,
                &faults,
                &json!({ "valid": faults.is_empty(), "faults": faults }),
            )?;
            faults.is_empty()
        }
        Command::Gate {
            check_id,
            verdict,
            store,
        } => {
            let decision = gate(
                files::read_text(verdict).map_err(|error| error.message().to_owned()),
                check_id,
                &store.evidence,
            );
            let Decision {
                valid,
                deferred,
                reason,
                ..
            } = &decision;
            let word = if *deferred { "Deferred" } else { "Refused" };
            let sentence = reason
                .as_ref()
                .map_or("The verdict is valid.".to_owned(), |reason| {
                    format!("{word}. {reason}")
                });
            store.format.print(&sentence, &[], &decision)?;
            *valid || *deferred
        }
    };
    Ok(if is_accepted {
        ExitCode::SUCCESS
    } else {
        ExitCode::from(REFUSED)
    })
}
