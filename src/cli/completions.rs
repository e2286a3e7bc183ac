//! `completions`: a shell's completion script, from the definition of the commands.

use std::process::ExitCode;

use clap::CommandFactory;
use clap_complete::Shell;

use super::{Cli, CliResult, output};
use crate::text::decode;

const NAME: &str = env!("CARGO_PKG_NAME");

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The shell to complete in
    #[arg(value_enum)]
    shell: Shell,
}

pub(super) fn run(arguments: &Arguments) -> CliResult<ExitCode> {
    // The generator panics when a write fails, so it never gets the real stdout.
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut Cli::command(), NAME, &mut script);
    output::print(&with_one_spelling(&decode(&script)))
}

/// clap_complete 4.6 spells a hyphenated name in two ways for bash, so that nothing completes after
/// a subcommand.
fn with_one_spelling(script: &str) -> String {
    script.replace(&NAME.replace('-', "__subcmd__"), &NAME.replace('-', "__"))
}
