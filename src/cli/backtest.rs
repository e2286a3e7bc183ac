//! `backtest`: how often the verdict would have been right on this repository.

use std::path::PathBuf;
use std::process::ExitCode;

use jiff::SignedDuration;

use super::output::{self, DocumentFormat, Progress};
use super::repo_option::RepoOption;
use super::{CliResult, duration, files, limit, session};
use crate::backtest::{Plan, Stage, backtest};
use crate::classify::Options;
use crate::github::Host;
use crate::render;
use crate::repository::address;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// How far back to take failures from
    #[arg(long, value_name = "DURATION", default_value = "30d", value_parser = duration::parse, allow_hyphen_values = true)]
    since: SignedDuration,
    /// How far back each verdict looks from its own moment, as the main command's --since does
    #[arg(long, value_name = "DURATION", default_value = "7d", value_parser = duration::parse, allow_hyphen_values = true)]
    window: SignedDuration,
    /// Judge each as --deep does
    #[arg(long)]
    deep: bool,
    /// The most failures to judge, newest first
    #[arg(long, value_name = "N", default_value = "300", value_parser = limit::parse, allow_negative_numbers = true)]
    limit: usize,
    #[command(flatten)]
    repo: RepoOption,
    /// How to print the result [default: text on a terminal, else json]
    #[arg(long, value_enum)]
    format: Option<DocumentFormat>,
    /// Use this configuration in place of the default branch's
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Neither read nor write the cache
    #[arg(long)]
    no_cache: bool,
    /// Ask no host but GitHub: leave checks on other CI systems unread
    #[arg(long)]
    no_external: bool,
}

pub(super) fn run(arguments: &Arguments) -> CliResult<ExitCode> {
    let host = Host::from_environment()?;
    let repo = address::find(arguments.repo.named.clone(), &host)?;
    let options = Options::default().window(arguments.window.unsigned_abs());
    let mut plan = Plan {
        period: arguments.since,
        limit: arguments.limit,
        scope: options
            .deep(arguments.deep)
            .external(!arguments.no_external)
            .scope(),
    };
    plan.scope.config = arguments
        .config
        .as_deref()
        .map(files::read_config)
        .transpose()?;
    let result = session::with_github(host, !arguments.no_cache, async |github| {
        let progress = Progress::start();
        let show = |stage: Stage| match stage {
            Stage::Listing(what) => progress.say(what),
            Stage::Judging { done, total } => {
                progress.say("Judging past failures");
                progress.count(done, total);
            }
        };
        Ok(backtest(&github, &repo, &plan, &show).await?)
    })?;
    match DocumentFormat::or_default(arguments.format) {
        DocumentFormat::Json => output::print_json(&result),
        DocumentFormat::Markdown => output::print(&render::backtest::markdown(&result)),
        DocumentFormat::Text => output::print_styled(&render::backtest::terminal(
            &result,
            output::terminal_options(),
        )),
    }
}
