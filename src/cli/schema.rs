//! `schema`: the JSON Schema of an output, derived from the types that print it.

use std::process::ExitCode;

use schemars::schema_for;

use super::{CliResult, output};
use crate::report::Report;

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[arg(value_enum)]
    name: Name,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Name {
    /// The report on a pull request
    Report,
}

pub(super) fn run(arguments: &Arguments) -> CliResult<ExitCode> {
    output::print_json(&match arguments.name {
        Name::Report => schema_for!(Report),
    })
}
