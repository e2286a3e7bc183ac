//! `schema`: the JSON Schema of an output, derived from the types that print it.

use std::process::ExitCode;

use schemars::schema_for;

use super::{CliResult, output};
use crate::report::backtest::Backtest;
use crate::report::list::PullList;
use crate::report::{Evidence, FlakeReport, Inspection, Report};

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[arg(value_enum)]
    name: Name,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Name {
    /// The report on a pull request
    Report,
    /// What `list` prints
    List,
    /// What `backtest` prints
    Backtest,
    /// What `inspect` prints for one file
    Inspection,
    /// What `ledger report` prints
    FlakeReport,
    /// What `repeat` prints, and stores in the triage file
    Repeat,
}

pub(super) fn run(arguments: &Arguments) -> CliResult<ExitCode> {
    output::print_json(&match arguments.name {
        Name::Report => schema_for!(Report),
        Name::List => schema_for!(PullList),
        Name::Backtest => schema_for!(Backtest),
        Name::Inspection => schema_for!(Inspection),
        Name::FlakeReport => schema_for!(FlakeReport),
        Name::Repeat => schema_for!(Evidence),
    })
}
