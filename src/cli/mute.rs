//! `mute`: run the tests, and do not fail for those that are listed as flaky.

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use super::{CliResult, session};
use crate::mute::{Muting, mute};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The tests to mute [default: .github/flaky-tests.txt at the top of the checkout]
    #[arg(long, value_name = "FILE")]
    list: Option<PathBuf>,
    /// A test report that the command writes, or a folder of them; may be repeated
    #[arg(long, value_name = "PATH")]
    junit: Vec<PathBuf>,
    /// The command and its arguments. No shell is used
    #[arg(value_name = "COMMAND", last = true, required = true)]
    command: Vec<OsString>,
}

pub(super) fn run(arguments: Arguments) -> CliResult<ExitCode> {
    let mut words = arguments.command.into_iter();
    let muting = Muting {
        program: words.next().unwrap_or_default(),
        arguments: words.collect(),
        list: arguments.list,
        reports: arguments.junit,
        is_on_actions: env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true"),
    };
    Ok(ExitCode::from(session::block_on(mute(&muting))?))
}
