//! `render`: a saved report in another format.

use std::path::PathBuf;
use std::process::ExitCode;

use super::output::{Format, ReportOptions, is_terminal};
use super::{CliResult, files};

#[derive(clap::Args)]
#[command(mut_arg("format", |format| format.help("How to print the report [default: text on a terminal, else markdown]")))]
pub(super) struct Arguments {
    /// A report in JSON, or - for standard input
    #[arg(value_name = "REPORT")]
    path: PathBuf,
    #[command(flatten)]
    report: ReportOptions,
}

pub(super) fn run(arguments: &Arguments) -> CliResult<ExitCode> {
    let default = if is_terminal() {
        Format::Text
    } else {
        Format::Markdown
    };
    arguments
        .report
        .print_with_default(&files::read_report(&arguments.path)?, default)
}
