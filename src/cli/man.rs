//! `man`: manual pages, from the definition of the commands.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::CommandFactory;
use clap_mangen::Man;

use super::{Cli, CliResult, files, output};
use crate::disk;
use crate::report::WrittenManPages;
use crate::text::decode;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Write a page for every command to this folder, in place of printing the main one
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

pub(super) fn run(arguments: &Arguments) -> CliResult<ExitCode> {
    let mut command = Cli::command().disable_help_subcommand(true);
    // Building gives each subcommand its full name.
    command.build();
    let Some(folder) = &arguments.out else {
        return output::print(&roff(&page(&command))?);
    };
    disk::create_folder(folder)?;
    let written = write_pages(&command, folder)?;
    if output::is_terminal() {
        output::print(
            &written
                .iter()
                .map(|path| format!("Wrote {path}\n"))
                .collect::<String>(),
        )
    } else {
        output::print_json(&WrittenManPages { written })
    }
}

fn write_pages(command: &clap::Command, folder: &Path) -> CliResult<Vec<String>> {
    let page = page(command);
    let path = folder.join(page.get_filename());
    files::write(&path, &roff(&page)?)?;
    let mut written = vec![path.display().to_string()];
    for subcommand in command
        .get_subcommands()
        .filter(|subcommand| !subcommand.is_hide_set())
    {
        written.extend(write_pages(subcommand, folder)?);
    }
    Ok(written)
}

fn page(command: &clap::Command) -> Man {
    Man::new(command.clone()).source(concat!(
        env!("CARGO_PKG_NAME"),
        " ",
        env!("CARGO_PKG_VERSION")
    ))
}

fn roff(page: &Man) -> CliResult<String> {
    let mut bytes = Vec::new();
    page.render(&mut bytes)?;
    Ok(decode(&bytes).into_owned())
}
