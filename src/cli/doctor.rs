//! `doctor`: is everything in place?

use std::process::ExitCode;

use super::error::NO_ANSWER;
use super::output::{self, PlainFormat};
use super::repo_option::RepoOption;
use super::{CliResult, session};
use crate::{doctor, render};

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[command(flatten)]
    repo: RepoOption,
    #[command(flatten)]
    format: PlainFormat,
}

pub(super) fn run(arguments: &Arguments) -> CliResult<ExitCode> {
    let checkup = session::block_on(doctor::examine(arguments.repo.named.clone()))?;
    if arguments.format.is_text() {
        output::print_styled(&render::diagnoses(
            &checkup.checks,
            output::terminal_options(),
        ))?;
    } else {
        output::print_json(&checkup)?;
    }
    Ok(if checkup.ok {
        ExitCode::SUCCESS
    } else {
        ExitCode::from(NO_ANSWER)
    })
}
