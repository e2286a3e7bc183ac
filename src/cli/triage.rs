//! `triage`: record runs made elsewhere, check the triage file, and gate a deferral.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::builder::NonEmptyStringValueParser;

use super::repeat::Store;
use super::{CliResult, files};
use crate::repeat;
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
    match command {
        Command::Record {
            check_id,
            outcomes,
            store,
        } => {
            let passed = outcomes.iter().map(|outcome| outcome == "pass");
            let file = store.place().file;
            store.print(&repeat::record(check_id, passed, &file)?, false, Ok(&file))
        }
        Command::Validate(store) => validate(store),
        Command::Gate {
            check_id,
            verdict,
            store,
        } => gate(check_id, verdict, store),
    }
}

fn validate(store: &Store) -> CliResult<ExitCode> {
    let validation = repeat::validate(&store.place())?;
    let sentence = match validation.faults.len() {
        0 => "It adds up.".to_owned(),
        faults => format!("It does not add up: {}.", count(faults, "fault")),
    };
    store
        .format
        .print(&sentence, &validation.faults, &validation)?;
    Ok(exit_code(validation.valid))
}

fn gate(check_id: &str, verdict: &Path, store: &Store) -> CliResult<ExitCode> {
    let verdict = files::read_text(verdict).map_err(|error| error.message().to_owned());
    let decision = repeat::gate(verdict, check_id, store.place().file_with(check_id));
    let sentence = match &decision.reason {
        None => "The verdict is valid.".to_owned(),
        Some(reason) if decision.deferred => format!("Deferred. {reason}"),
        Some(reason) => format!("Refused. {reason}"),
    };
    store.format.print(&sentence, &[], &decision)?;
    Ok(exit_code(decision.valid || decision.deferred))
}

fn exit_code(is_accepted: bool) -> ExitCode {
    if is_accepted {
        ExitCode::SUCCESS
    } else {
        ExitCode::from(REFUSED)
    }
}
