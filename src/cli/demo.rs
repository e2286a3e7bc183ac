//! `demo`: the real extraction and verdicts, on an invented pull request.

use std::process::ExitCode;

use super::CliResult;
use super::output::ReportOptions;

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[command(flatten)]
    report: ReportOptions,
}

pub(super) fn run(arguments: &Arguments) -> CliResult<ExitCode> {
    arguments.report.print(crate::demo::report())
}
