//! `publish`: act on a saved report.

use std::path::PathBuf;
use std::process::ExitCode;

use serde_json::json;

use super::error::NO_ANSWER;
use super::output::{self, PlainFormat};
use super::target::{self, RepoArgument};
use super::{CliError, CliResult, files, session};
use crate::github::{Host, Repo};
use crate::publish::{Outcome, Publication, PublishError, Publisher, ValidReport};
use crate::render;

#[derive(clap::Subcommand)]
pub(super) enum Command {
    /// Keep one comment on the pull request up to date
    Comment(Arguments),
    /// Rerun the failed jobs of each run in which nothing is real
    Rerun(Arguments),
}

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The report in JSON, or - for standard input
    #[arg(value_name = "REPORT")]
    path: PathBuf,
    /// Refuse a report of any other repository [default: GH_REPO, then GITHUB_REPOSITORY]
    #[arg(long, short = 'R', value_name = "OWNER/NAME", value_parser = target::parse_repo)]
    repo: Option<RepoArgument>,
    #[command(flatten)]
    options: WriteOptions,
}

#[derive(clap::Args)]
pub(super) struct WriteOptions {
    /// Say what would be written, and write nothing
    #[arg(long)]
    pub dry_run: bool,
    #[command(flatten)]
    pub format: PlainFormat,
}

pub(super) fn run(command: &Command) -> CliResult<ExitCode> {
    match command {
        Command::Comment(arguments) => {
            let report = ValidReport::new(files::read_report(&arguments.path)?)?;
            arguments.publish(&report.repo, async |publisher| Ok(vec![publisher.comment(&report).await?]))
        }
        Command::Rerun(arguments) => {
            let report = ValidReport::new(files::read_report(&arguments.path)?)?;
            arguments.publish(&report.repo, async |publisher| publisher.rerun(&report).await)
        }
    }
}

impl Arguments {
    fn publish(
        &self,
        repo: &Repo,
        work: impl AsyncFnOnce(Publisher) -> Result<Vec<Publication>, PublishError>,
    ) -> CliResult<ExitCode> {
        let host = Host::from_environment()?;
        // The report must not be able to aim a token at another repository than the caller means.
        if let Some(meant) = target::stated_repo(self.repo.clone())?.filter(|meant| !meant.is(repo)) {
            return Err(CliError::new(format!(
                "The report is of {repo}, not of {meant}. Pass --repo {repo} if that is what you mean."
            )));
        }
        let dry_run = self.options.dry_run;
        let results = session::with_github(host, false, async |github| {
            Ok(work(Publisher { github: &github, repo, dry_run }).await?)
        })?;
        self.options.print(&results)
    }
}

impl WriteOptions {
    pub fn print(&self, results: &[Publication]) -> CliResult<ExitCode> {
        let refusals: Vec<&str> = results
            .iter()
            .filter(|result| result.outcome == Outcome::Refused)
            .map(|result| result.detail.as_str())
            .collect();
        if self.format.is_text() {
            output::print_styled(&render::publications(results, output::terminal_options()))?;
        } else {
            let changed = !self.dry_run && results.iter().any(|result| result.outcome.is_a_change());
            let mut summary = json!({ "dry_run": self.dry_run, "changed": changed, "results": results });
            if !refusals.is_empty() {
                summary["error"] = refusals.join(" ").into();
            }
            output::print_json(&summary)?;
        }
        Ok(if refusals.is_empty() { ExitCode::SUCCESS } else { ExitCode::from(NO_ANSWER) })
    }
}
