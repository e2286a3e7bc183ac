//! The command line: flags in, a call to the library, and its result printed.
//!
//! There is a file for each command, with `classify` for the main one. They share `files`, `output`,
//! `session` and `error`. Nothing here decides anything about CI.

mod backtest;
mod classify;
mod completions;
mod demo;
mod doctor;
mod duration;
mod error;
mod files;
mod folder;
mod history_options;
mod inspect;
mod ledger;
mod limit;
mod list;
mod man;
mod mute;
mod output;
mod publish;
mod quarantine;
mod render;
mod repeat;
mod repo_option;
mod schema;
mod session;
mod skill;
mod triage;
mod verbose;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::error::ErrorKind;
use clap::{CommandFactory, Parser, Subcommand};

use error::{CliError, CliResult};

const EXAMPLES: &str = "\
Examples:
  ci-flake-classifier demo                      See a report, with no token and no network
  ci-flake-classifier 1234                      Classify a pull request of the repository you are in
  ci-flake-classifier current --exit-status     Classify this branch's, and exit 1 if it is blocked
  ci-flake-classifier acme/shop#1234 --deep     Read every failed log of the last week
  ci-flake-classifier --branch                  Is the default branch broken, and since which commit?
  ci-flake-classifier list                      Which open pull requests only need a rerun?

The token comes from GH_TOKEN, GITHUB_TOKEN or `gh auth token`.
Results are text on a terminal and JSON in a pipe. Exit 0 is an answer, and exit 2 is none.";

/// A pull request is red: is it the author's fault?
///
/// Says for each failing check whether it is flaky or real, why, and what to do next.
#[derive(Parser)]
#[command(version, after_help = EXAMPLES, args_conflicts_with_subcommands = true, max_term_width = 110)]
struct Cli {
    #[command(flatten)]
    classify: classify::Arguments,
    #[command(subcommand)]
    command: Option<Command>,
    /// Explain on standard error: each request, and why each rule did or did not apply
    #[arg(long, global = true)]
    verbose: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Classify an invented pull request, with no token and no network
    Demo(demo::Arguments),
    /// Classify the open pull requests, and group them by what to do
    List(list::Arguments),
    /// Judge this repository's past failures, and say how often the verdict would have been right
    Backtest(backtest::Arguments),
    /// Show what failed in a log or a test report, offline
    Inspect(inspect::Arguments),
    /// Turn a saved JSON report into Markdown or text
    Render(render::Arguments),
    /// Act on a saved report: comment, rerun flaky jobs, or tell the team of flaky tests
    #[command(subcommand)]
    Publish(publish::Command),
    /// Keep a history of flaky tests, and report on it
    Ledger(ledger::Arguments),
    /// Show the diff that would quarantine the worst flakes, apply it, or open a pull request
    Quarantine(quarantine::Arguments),
    /// Run the tests, and pass if only those on the flaky list fail
    Mute(mute::Arguments),
    /// Run a command many times, to tell flaky from broken
    Repeat(repeat::Arguments),
    /// Record, validate and gate the evidence that `repeat` keeps
    #[command(subcommand)]
    Triage(triage::Command),
    /// Print the JSON Schema of an output
    Schema(schema::Arguments),
    /// Check the token, its permissions, the repository, the API budget and the configuration
    Doctor(doctor::Arguments),
    /// Install the skills for coding agents
    #[command(subcommand)]
    Skill(skill::Command),
    /// Print the completion script for a shell
    Completions(completions::Arguments),
    /// Print the manual page
    Man(man::Arguments),
}

/// Runs the command that the process's arguments name, and gives its exit code.
pub fn main() -> ExitCode {
    run().unwrap_or_else(|error| error.report())
}

fn run() -> CliResult<ExitCode> {
    if std::env::args_os().len() == 1 {
        return output::print_styled(&Cli::command().render_help().ansi().to_string());
    }
    let cli = match Cli::try_parse_from(arguments()) {
        Ok(cli) => cli,
        Err(error)
            if matches!(
                error.kind(),
                ErrorKind::DisplayHelp | ErrorKind::DisplayVersion
            ) =>
        {
            return output::print_styled(&error.render().ansi().to_string());
        }
        Err(error) => {
            return Err(CliError::new(
                error
                    .render()
                    .to_string()
                    .trim_start_matches("error: ")
                    .trim_end(),
            ));
        }
    };
    if cli.verbose {
        verbose::start();
    }
    match cli.command {
        None => classify::run(cli.classify),
        Some(Command::Demo(arguments)) => demo::run(&arguments),
        Some(Command::List(arguments)) => list::run(&arguments),
        Some(Command::Backtest(arguments)) => backtest::run(&arguments),
        Some(Command::Inspect(arguments)) => inspect::run(&arguments),
        Some(Command::Render(arguments)) => render::run(&arguments),
        Some(Command::Publish(command)) => publish::run(&command),
        Some(Command::Ledger(arguments)) => ledger::run(arguments),
        Some(Command::Quarantine(arguments)) => quarantine::run(&arguments),
        Some(Command::Mute(arguments)) => mute::run(arguments),
        Some(Command::Repeat(arguments)) => repeat::run(arguments),
        Some(Command::Triage(command)) => triage::run(&command),
        Some(Command::Schema(arguments)) => schema::run(&arguments),
        Some(Command::Doctor(arguments)) => doctor::run(&arguments),
        Some(Command::Skill(command)) => skill::run(&command),
        Some(Command::Completions(arguments)) => completions::run(&arguments),
        Some(Command::Man(arguments)) => man::run(&arguments),
    }
}

/// The process's arguments. clap looks for no command after a flag, so a `--verbose` that comes
/// before one is moved behind it.
fn arguments() -> Vec<OsString> {
    let mut arguments: Vec<OsString> = std::env::args_os().collect();
    if let [_, first, second, ..] = arguments.as_mut_slice()
        && first == "--verbose"
        && Cli::command().find_subcommand(&second).is_some()
    {
        std::mem::swap(first, second);
    }
    arguments
}
