//! `publish`: act on a saved report.

use std::path::PathBuf;
use std::process::ExitCode;

use super::error::NO_ANSWER;
use super::output::{self, PlainFormat};
use super::{CliResult, files, session};
use crate::github::{Host, Repo};
use crate::publish::{self, PublishError, Publisher, ValidFlakeReport, ValidReport};
use crate::render;
use crate::report::{FLAKE_SCHEMA_VERSION, Publication, PublishSummary};
use crate::repository::address;

#[derive(clap::Subcommand)]
pub(super) enum Command {
    /// Keep one comment on the pull request up to date
    Comment(Arguments),
    /// Rerun the failed jobs of each run in which nothing is real
    Rerun(Arguments),
    /// Open this week's issue about the worst flaky tests, from `ledger report`
    Digest(Arguments),
    /// Keep one issue of the quarantined tests up to date, from `ledger report`
    Tracker(Arguments),
    /// Send new and quarantined tests to SLACK_WEBHOOK_URL, from `ledger report`
    Slack(Arguments),
}

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// A verdict's report in JSON, or for digest, tracker and slack the ledger's; - for
    /// standard input
    #[arg(value_name = "REPORT")]
    path: PathBuf,
    /// Refuse a report of any other repository [default: GH_REPO, then GITHUB_REPOSITORY]
    #[arg(long, short = 'R', value_name = "OWNER/NAME")]
    repo: Option<address::RepoAddress>,
    /// Say what would be written, and write nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    format: PlainFormat,
}

pub(super) fn run(command: &Command) -> CliResult<ExitCode> {
    match command {
        Command::Comment(arguments) => {
            let report = ValidReport::new(files::read_report(&arguments.path)?)?;
            arguments.publish(&report.repo, async |publisher| {
                Ok(vec![publisher.comment(&report).await?])
            })
        }
        Command::Rerun(arguments) => {
            let report = ValidReport::new(files::read_report(&arguments.path)?)?;
            arguments.publish(&report.repo, async |publisher| {
                publisher.rerun(&report).await
            })
        }
        Command::Digest(arguments) => {
            let report = arguments.flake_report()?;
            arguments.publish(&report.repo, async |publisher| {
                Ok(vec![publisher.digest(&report).await?])
            })
        }
        Command::Tracker(arguments) => {
            let report = arguments.flake_report()?;
            arguments.publish(&report.repo, async |publisher| {
                Ok(vec![publisher.tracker(&report).await?])
            })
        }
        Command::Slack(arguments) => arguments.tell_slack(),
    }
}

impl Arguments {
    fn flake_report(&self) -> CliResult<ValidFlakeReport> {
        let advice = "Save one with `ci-flake-classifier ledger report --format json`.";
        Ok(ValidFlakeReport::new(files::read_versioned(
            &self.path,
            "a flake report",
            FLAKE_SCHEMA_VERSION,
            advice,
        )?)?)
    }

    fn tell_slack(&self) -> CliResult<ExitCode> {
        let report = self.flake_report()?;
        self.check_repo(&report.repo)?;
        let result = session::block_on(publish::slack(&report, self.dry_run))??;
        self.print(vec![result])
    }

    fn check_repo(&self, repo: &Repo) -> CliResult<()> {
        let stated = address::stated(self.repo.clone())?;
        Ok(publish::check_repository(repo, stated.as_ref())?)
    }

    fn publish(
        &self,
        repo: &Repo,
        work: impl AsyncFnOnce(Publisher) -> Result<Vec<Publication>, PublishError>,
    ) -> CliResult<ExitCode> {
        let host = Host::from_environment()?;
        self.check_repo(repo)?;
        let dry_run = self.dry_run;
        let results = session::with_github(host, false, async |github| {
            Ok(work(Publisher {
                github: &github,
                repo,
                dry_run,
            })
            .await?)
        })?;
        self.print(results)
    }

    fn print(&self, results: Vec<Publication>) -> CliResult<ExitCode> {
        let summary = PublishSummary::of(results, self.dry_run);
        if self.format.is_text() {
            output::print_styled(&render::publications(
                &summary.results,
                output::terminal_options(),
            ))?;
        } else {
            output::print_json(&summary)?;
        }
        Ok(match summary.error {
            None => ExitCode::SUCCESS,
            Some(_) => ExitCode::from(NO_ANSWER),
        })
    }
}
