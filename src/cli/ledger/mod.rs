//! `ledger`: long-term history of flaky tests.
//!
//! The subcommands that print what the ledger holds are in `read`, and those that add to it are in
//! `write`. `quarantine` takes the same [`LedgerOptions`].

mod read;
mod write;

use std::path::PathBuf;
use std::process::ExitCode;

use jiff::SignedDuration;

use super::output::PlainFormat;
use super::repo_option::RepoOption;
use super::{CliResult, duration, limit};
use crate::github::Host;
use crate::ledger::{Analysis, Ledger, SyncOptions, View, whole_days};
use crate::repository::address;
use crate::time::ago;

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    place: LedgerOptions,
}

#[derive(clap::Args)]
#[command(mut_arg("repo", |repo| repo.global(true)))]
pub(super) struct LedgerOptions {
    /// The ledger [default: ci-flake-classifier/ledger.sqlite under XDG_DATA_HOME]
    #[arg(long, value_name = "FILE", global = true)]
    ledger: Option<PathBuf>,
    #[command(flatten)]
    repo: RepoOption,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Fold in the runs that are new, newest and red first, within a share of the API budget
    Sync {
        /// How far back to look
        #[arg(long, value_name = "DURATION", default_value = "30d", value_parser = duration::parse)]
        since: SignedDuration,
        /// Drop events that are older than this, from now on [default: 90d]
        #[arg(long, value_name = "DURATION", value_parser = parse_keep)]
        keep: Option<u32>,
        /// Stop after this many requests [default: when 40% of the hour's budget is left]
        #[arg(long, value_name = "N", value_parser = limit::parse, allow_negative_numbers = true)]
        max_requests: Option<usize>,
        #[command(flatten)]
        format: PlainFormat,
    },
    /// Add the test reports of one job of any CI system
    Add(write::Addition),
    /// Show the flaky tests, worst first
    Report {
        /// How to print the report [default: text on a terminal, else json]
        #[arg(long, value_enum)]
        format: Option<read::Format>,
        /// Only the runs of this branch
        #[arg(long)]
        branch: Option<String>,
        /// Only this far back [default: all that is kept]
        #[arg(long, value_name = "DURATION", value_parser = duration::parse)]
        since: Option<SignedDuration>,
        /// Only the worst N tests
        #[arg(long, value_name = "N")]
        top: Option<usize>,
    },
    /// Is this test flaky?
    Show {
        /// Its full name, FILE::NAME, or a part of its name
        test: String,
        #[command(flatten)]
        format: PlainFormat,
    },
    /// Print what was observed, as sorted JSON Lines
    Export,
    /// Add an export to the ledger
    Import {
        /// The export, or - for standard input
        file: PathBuf,
        #[command(flatten)]
        format: PlainFormat,
    },
}

/// "6m" is six minutes, and would drop the whole history.
fn parse_keep(text: &str) -> Result<u32, String> {
    let days = duration::parse(text).ok().and_then(whole_days);
    days.ok_or_else(|| {
        "give at least a day, in days or weeks, such as 180d for six months (m is minutes)"
            .to_owned()
    })
}

impl LedgerOptions {
    fn path(&self) -> CliResult<PathBuf> {
        Ok(self.ledger.clone().map_or_else(Ledger::default_path, Ok)?)
    }

    pub fn analyse(&self, view: View) -> CliResult<Analysis> {
        let ledger = Ledger::open(&self.path()?)?;
        let stated = address::stated(self.repo.named.clone())?;
        let repository = ledger.select_repository(stated, &Host::from_environment()?)?;
        Ok(Analysis::of(&ledger, repository, view)?)
    }
}

pub(super) fn run(Arguments { command, place }: Arguments) -> CliResult<ExitCode> {
    match command {
        Command::Sync {
            since,
            keep,
            max_requests,
            format,
        } => {
            let options = SyncOptions {
                period: since,
                keep_days: keep,
                max_requests,
            };
            write::sync(&place, &options, &format)
        }
        Command::Add(addition) => write::add(&place, addition),
        Command::Import { file, format } => write::import(&place, &file, &format),
        Command::Report {
            format,
            branch,
            since,
            top,
        } => {
            let view = View {
                since: since.map(ago),
                branch,
                ..View::all()
            };
            read::report(&place, view, top, format)
        }
        Command::Show { test, format } => read::show(&place, &test, &format),
        Command::Export => read::export(&place),
    }
}
