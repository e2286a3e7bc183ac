//! `publish`: act on a saved report.

use std::path::PathBuf;
use std::process::ExitCode;

use serde_json::json;

use super::error::NO_ANSWER;
use super::output::{self, PlainFormat};
use super::{CliError, CliResult, files, session};
use crate::github::{Host, Repo};
use crate::publish::{
    self, Outcome, Publication, PublishError, Publisher, ValidFlakeReport, ValidReport,
};
use crate::render;
use crate::report::FLAKE_SCHEMA_VERSION;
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
    /// A pull request's report in JSON, or for digest, tracker and slack the ledger's; - for standard input
    #[arg(value_name = "REPORT")]
    path: PathBuf,
    /// Refuse a report of any other repository [default: GH_REPO, then GITHUB_REPOSITORY]
    #[arg(long, short = 'R', value_name = "OWNER/NAME")]
    repo: Option<address::RepoAddress>,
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
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()?;
        let result = runtime.block_on(publish::slack(&report, self.options.dry_run));
        // A name lookup that hangs must not hold the answer back.
        runtime.shutdown_background();
        self.options.print(&[result?])
    }

    fn check_repo(&self, repo: &Repo) -> CliResult<()> {
        // The report must not be able to aim a token at another repository than the caller means.
        if let Some(meant) = address::stated(self.repo.clone())?.filter(|meant| !meant.is(repo)) {
            return Err(CliError::new(format!(
                "The report is of {repo}, not of {meant}. Pass --repo {repo} if that is what you mean."
            )));
        }
        Ok(())
    }

    fn publish(
        &self,
        repo: &Repo,
        work: impl AsyncFnOnce(Publisher) -> Result<Vec<Publication>, PublishError>,
    ) -> CliResult<ExitCode> {
        let host = Host::from_environment()?;
        self.check_repo(repo)?;
        let dry_run = self.options.dry_run;
        let results = session::with_github(host, false, async |github| {
            Ok(work(Publisher {
                github: &github,
                repo,
                dry_run,
            })
            .await?)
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
            let changed =
                !self.dry_run && results.iter().any(|result| result.outcome.is_a_change());
            let mut summary =
                json!({ "dry_run": self.dry_run, "changed": changed, "results": results });
            if !refusals.is_empty() {
                summary["error"] = refusals.join(" ").into();
            }
            output::print_json(&summary)?;
        }
        Ok(if refusals.is_empty() {
            ExitCode::SUCCESS
        } else {
            ExitCode::from(NO_ANSWER)
        })
    }
}
