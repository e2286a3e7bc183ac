//! `inspect`: what logs and test reports say, offline.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use super::output::{self, PlainFormat};
use super::{CliResult, files};
use crate::extract::Patterns;
use crate::render;
use crate::report::Inspection;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// A log or a test report, also gzipped; a zip, a tar or a folder of them; or - for standard input
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// Also look for this configuration's symptoms
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    #[command(flatten)]
    format: PlainFormat,
}

pub(super) fn run(arguments: &Arguments) -> CliResult<ExitCode> {
    let patterns = arguments
        .config
        .as_deref()
        .map(files::read_config)
        .transpose()?
        .unwrap_or_default()
        .patterns()?;
    let inspections = arguments
        .files
        .iter()
        .map(|path| inspect(path, &patterns))
        .collect::<CliResult<Vec<_>>>()?;
    match inspections.as_slice() {
        all if arguments.format.is_text() => {
            output::print_styled(&render::inspections(all, output::terminal_options()))
        }
        [one] => output::print_json(one),
        several => output::print_json(&several),
    }
}

fn inspect(path: &Path, patterns: &Patterns) -> CliResult<Inspection> {
    Ok(Inspection::of(
        path.display().to_string(),
        files::read_log_or_report(path, patterns)?,
    ))
}
