//! `quarantine`: propose, apply or open a pull request for the worst flakes, or for their release.

use std::process::ExitCode;

use super::ledger::LedgerOptions;
use super::output::{self, PlainFormat, Progress};
use super::{CliError, CliResult, session};
use crate::github::{Host, Repo};
use crate::ledger::View;
use crate::publish::Publisher;
use crate::quarantine::{self, Action, Mode, Options, Upgrade, WorkingTree};
use crate::render;
use crate::report::{FlakeReport, FlakyTest, QuarantineSummary};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Edit the working tree
    #[arg(long, conflicts_with = "pr")]
    apply: bool,
    /// Open a pull request, or add to the open one, through the API
    #[arg(long)]
    pr: bool,
    /// With --pr: say what would be written, and write nothing
    #[arg(long, requires = "pr")]
    dry_run: bool,
    /// Undo a quarantine: of the tests named, or else of those that have recovered
    #[arg(long, conflicts_with_all = ["mode", "threshold"])]
    release: bool,
    /// How to quarantine
    #[arg(long, value_enum, default_value = "skip")]
    mode: Mode,
    /// The lowest score that is taken, from 0 to 1
    #[arg(long, value_name = "X", default_value_t = quarantine::DEFAULT_THRESHOLD, value_parser = parse_threshold)]
    threshold: f64,
    /// Take only this test, whatever its score; may be repeated
    #[arg(long = "test", value_name = "NAME", allow_hyphen_values = true)]
    tests: Vec<String>,
    /// The tracking issue that the markers point to [default: the open one, if GitHub can be asked]
    #[arg(long, value_name = "NUMBER")]
    tracker: Option<u64>,
    #[command(flatten)]
    place: LedgerOptions,
    #[command(flatten)]
    format: PlainFormat,
}

fn parse_threshold(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|score| (0.0..=1.0).contains(score))
        .ok_or("give a score from 0 to 1")
}

pub(super) fn run(arguments: &Arguments) -> CliResult<ExitCode> {
    let report = arguments.place.analyse(View::all())?.report(false);
    let to_release;
    let (action, chosen) = if arguments.release {
        to_release = quarantine::choose_to_release(&report, &arguments.tests)?;
        (Action::Release, to_release.iter().collect())
    } else {
        let chosen = quarantine::choose(&report, &arguments.tests, arguments.threshold)?;
        (Action::Quarantine(arguments.mode), chosen)
    };
    let mut options = Options::new(&report, action, arguments.tracker);
    let summary = if arguments.pr {
        in_pull_request(&chosen, &report, options, arguments.dry_run)?
    } else {
        options.upgrade = if arguments.tests.is_empty() {
            Upgrade::OurLines
        } else {
            Upgrade::All
        };
        in_working_tree(&chosen, &report, options, arguments.apply)?
    };
    if arguments.format.is_text() {
        return output::print_styled(&render::quarantine(&summary, output::terminal_options()));
    }
    output::print_json(&summary)
}

fn in_pull_request(
    chosen: &[&FlakyTest],
    report: &FlakeReport,
    options: Options,
    dry_run: bool,
) -> CliResult<QuarantineSummary> {
    with_publisher(report, dry_run, async |publisher| {
        let progress = Progress::start();
        progress.say("Preparing the pull request");
        Ok(publisher.quarantine(chosen, &report.tests, options).await?)
    })
}

fn in_working_tree(
    chosen: &[&FlakyTest],
    report: &FlakeReport,
    mut options: Options,
    apply: bool,
) -> CliResult<QuarantineSummary> {
    let tree = WorkingTree::find()?;
    if options.tracker.is_none() && options.action != Action::Release && !chosen.is_empty() {
        // The markers read well without the tracker's number, so a working tree needs neither a
        // token nor the network.
        let found = with_publisher(report, true, async |publisher| {
            Ok(publisher.find_tracker().await?)
        });
        options.tracker = found.ok().flatten();
    }
    let plan = tree.plan(chosen, &report.tests, options)?;
    if apply {
        tree.apply(&plan)?;
    }
    Ok(plan.into_summary(options, apply, None))
}

fn with_publisher<T>(
    report: &FlakeReport,
    dry_run: bool,
    work: impl AsyncFnOnce(Publisher) -> CliResult<T>,
) -> CliResult<T> {
    let repo = Repo::parse(&report.repo).ok_or_else(|| {
        CliError::new("The ledger's repository is not OWNER/NAME. Sync a new ledger.")
    })?;
    session::with_github(Host::from_environment()?, false, async |github| {
        work(Publisher {
            github: &github,
            repo: &repo,
            dry_run,
        })
        .await
    })
}
