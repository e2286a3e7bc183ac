//! `ledger`: long-term history of flaky tests.

use std::path::PathBuf;
use std::process::ExitCode;

use etcetera::BaseStrategy;
use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use super::output::{self, PlainFormat, Progress};
use super::target::RepoOption;
use super::{CliError, CliResult, duration, files, session};
use crate::extract::{Patterns, TestReport};
use crate::github::Host;
use crate::ledger::{self, Analysis, Execution, Ledger, Repository, Results, View};
use crate::render;
use crate::report::{FlakeReport, FlakyTest};
use crate::repository::address;
use crate::repository::flaky_list::names_test;
use crate::text::count;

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
    /// Fold in the finished runs that are new
    Sync {
        /// How far back to look
        #[arg(long, value_name = "DURATION", default_value = "30d", value_parser = duration::parse)]
        since: SignedDuration,
        /// Drop events that are older than this, from now on [default: 90d]
        #[arg(long, value_name = "DURATION", value_parser = duration::parse)]
        keep: Option<SignedDuration>,
        #[command(flatten)]
        format: PlainFormat,
    },
    /// Add the JUnit reports of one job of any CI system
    Add(Addition),
    /// Show the flaky tests, worst first
    Report {
        /// How to print the report [default: text on a terminal, else json]
        #[arg(long, value_enum)]
        format: Option<Format>,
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

#[derive(clap::Args)]
struct Addition {
    /// JUnit reports, also gzipped or in a zip
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// The commit that was tested
    #[arg(long, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    sha: String,
    /// The job's name, with its variant
    #[arg(long, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    job: String,
    /// Which try of the job on this commit it was
    #[arg(long, default_value_t = 1)]
    attempt: u32,
    /// The commit's branch
    #[arg(long)]
    branch: Option<String>,
    /// The job's page
    #[arg(long)]
    url: Option<String>,
    #[command(flatten)]
    format: PlainFormat,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Json,
    Markdown,
    Html,
    Text,
}

impl LedgerOptions {
    fn path(&self) -> CliResult<PathBuf> {
        let default = || {
            Some(
                etcetera::choose_base_strategy()
                    .ok()?
                    .data_dir()
                    .join(env!("CARGO_PKG_NAME"))
                    .join("ledger.sqlite"),
            )
        };
        self.ledger
            .clone()
            .or_else(default)
            .ok_or_else(|| CliError::new("The home folder is not known. Pass --ledger FILE."))
    }

    /// The repository that is named or that we are in, or else the only one that the ledger has.
    pub fn analyse(&self, view: View) -> CliResult<Analysis> {
        let ledger = Ledger::open(&self.path()?)?;
        let mut known = ledger.repositories()?;
        let is_stated = address::stated(self.repo.named.clone())?.is_some();
        let meant = address::find(self.repo.named.clone(), &Host::from_environment()?)
            .map(|repo| repo.to_string());
        let position = known.iter().position(|each| {
            meant
                .as_ref()
                .is_ok_and(|repo| each.repo.eq_ignore_ascii_case(repo))
        });
        let Some(position) = position.or((known.len() == 1 && !is_stated).then_some(0)) else {
            let names: Vec<&str> = known.iter().map(|each| each.repo.as_str()).collect();
            let has = if names.is_empty() {
                "It is empty".to_owned()
            } else {
                format!("It has {}", names.join(", "))
            };
            return Err(CliError::new(format!(
                "The ledger has nothing of {}. {has}. Run `ledger sync`, or pass --repo.",
                meant?
            )));
        };
        Ok(Analysis::of(&ledger, known.swap_remove(position), view)?)
    }
}

fn ago(length: SignedDuration) -> Timestamp {
    Timestamp::now()
        .checked_sub(length)
        .unwrap_or(Timestamp::UNIX_EPOCH)
        .max(Timestamp::UNIX_EPOCH)
}

pub(super) fn run(Arguments { command, place }: Arguments) -> CliResult<ExitCode> {
    match command {
        Command::Sync {
            since,
            keep,
            format,
        } => sync(&place, since, keep, &format),
        Command::Add(addition) => add(&place, addition),
        Command::Report {
            format,
            branch,
            since,
            top,
        } => {
            let mut report = place
                .analyse(View {
                    since: since.map(ago),
                    branch,
                    ..View::all()
                })?
                .report(false);
            report.omitted_tests = report.tests.len().saturating_sub(top.unwrap_or(usize::MAX));
            report.tests.truncate(top.unwrap_or(usize::MAX));
            print_report(&report, format)
        }
        Command::Show { test, format } => {
            show(&place.analyse(View::all())?.report(true), &test, &format)
        }
        Command::Export => {
            let only = place.repo.named.as_ref().map(ToString::to_string);
            let lines = Ledger::open(&place.path()?)?.export(only.as_deref())?;
            output::print(
                &lines
                    .iter()
                    .map(|line| Ok(render::json_line(line)? + "\n"))
                    .collect::<CliResult<String>>()?,
            )
        }
        Command::Import { file, format } => {
            let export = encoding_rs_io::DecodeReaderBytesBuilder::new()
                .utf8_passthru(true)
                .strip_bom(true)
                .build(files::open(&file)?);
            let new =
                Ledger::open_or_create(&place.path()?)?.import(std::io::BufReader::new(export))?;
            format.print(
                &format!("Imported {}.", count(new, "new record")),
                &[],
                &json!({ "new_records": new }),
            )
        }
    }
}

fn print_report(report: &FlakeReport, format: Option<Format>) -> CliResult<ExitCode> {
    match format.unwrap_or(if output::is_terminal() {
        Format::Text
    } else {
        Format::Json
    }) {
        Format::Json => output::print_json(report),
        Format::Markdown => output::print(&render::flakes::markdown(report)),
        Format::Html => output::print(&render::flakes::html(report)),
        Format::Text => output::print_styled(&render::flakes::terminal(
            report,
            output::terminal_options(),
        )),
    }
}

fn sync(
    place: &LedgerOptions,
    since: SignedDuration,
    keep: Option<SignedDuration>,
    format: &PlainFormat,
) -> CliResult<ExitCode> {
    let host = Host::from_environment()?;
    let repo = address::find(place.repo.named.clone(), &host)?;
    let keep_days = keep.map(|keep| {
        u32::try_from(keep.as_hours().unsigned_abs().div_ceil(24).max(1)).unwrap_or(u32::MAX)
    });
    let summary = session::with_github(host, true, async |github| {
        let mut ledger = Ledger::open_or_create(&place.path()?)?;
        let progress = Progress::start();
        Ok(ledger::sync(
            &github,
            &repo,
            &mut ledger,
            (ago(since), keep_days),
            &|message| progress.say(message),
        )
        .await?)
    })?;
    let left = if summary.complete {
        "It is up to date.".to_owned()
    } else {
        format!(
            "{} left for the next sync.",
            count(summary.runs_remaining, "run")
        )
    };
    format.print(
        &format!(
            "Synced {} of {}. {left}",
            count(summary.runs_synced, "run"),
            summary.repo
        ),
        &summary.warnings,
        &summary,
    )
}

fn add(place: &LedgerOptions, addition: Addition) -> CliResult<ExitCode> {
    let repo = address::find(place.repo.named.clone(), &Host::from_environment()?)?.to_string();
    let mut report = TestReport::default();
    for path in &addition.files {
        let reading = files::read_log_or_report(path, &Patterns::default())?;
        if !reading.is_test_report
            || (reading.findings.unaccounted.is_some() && reading.findings.tests.is_empty())
        {
            let why = reading
                .warnings
                .first()
                .map_or("it is not XML", String::as_str);
            return Err(CliError::new(format!(
                "Nothing was added: {} is not a whole JUnit report ({why}). Check the file.",
                path.display()
            )));
        }
        report.absorb(TestReport {
            findings: reading.findings,
            skipped: reading.skipped,
            warnings: reading.warnings,
            passed: Vec::new(),
        });
    }
    let (warnings, failed) = (
        std::mem::take(&mut report.warnings),
        report.findings.tests.len(),
    );
    let Addition {
        sha,
        job,
        attempt,
        branch,
        url,
        format,
        ..
    } = addition;
    let (is_push, results, time) = (
        branch.is_some(),
        Results::of(report, url, 0),
        Timestamp::now(),
    );
    let execution = Execution {
        repo: repo.clone(),
        job,
        sha,
        attempt,
        branch: branch.unwrap_or_default(),
        is_push,
        time,
        results,
        ..Execution::default()
    };
    let mut ledger = Ledger::open_or_create(&place.path()?)?;
    let repository = ledger.repository(&repo)?.unwrap_or(Repository {
        repo,
        ..Repository::default()
    });
    let is_new = ledger.write(|writer| {
        writer.add_repository(&repository)?;
        writer.drop_old_events(&repository, time)?;
        writer.add_execution(&execution)
    })?;
    let sentence = if is_new {
        format!("Added the job, with {}.", count(failed, "failing test"))
    } else {
        "The ledger has this already.".to_owned()
    };
    format.print(
        &sentence,
        &warnings,
        &json!({ "added": is_new, "failing_tests": failed, "warnings": warnings }),
    )
}

/// The tests of exactly this name, or failing that, those whose name holds it.
fn tests_named<'a>(report: &'a FlakeReport, given: &str) -> Vec<&'a FlakyTest> {
    let exact: Vec<&FlakyTest> = report
        .tests
        .iter()
        .filter(|test| names_test(given, &test.name, test.file.as_deref()))
        .collect();
    let part = given.to_lowercase();
    if exact.is_empty() {
        report
            .tests
            .iter()
            .filter(|test| test.name.to_lowercase().contains(&part))
            .collect()
    } else {
        exact
    }
}

fn show(report: &FlakeReport, given: &str, format: &PlainFormat) -> CliResult<ExitCode> {
    let mut shown = FlakeReport {
        tests: tests_named(report, given).into_iter().cloned().collect(),
        trend: Vec::new(),
        incidents: Vec::new(),
        ..report.clone()
    };
    shown.broken.retain(|broken| {
        shown
            .tests
            .iter()
            .any(|test| (&test.name, &test.file) == (&broken.name, &broken.file))
    });
    if format.is_text() {
        return output::print_styled(&render::flakes::one_test(
            &shown,
            given,
            output::terminal_options(),
        ));
    }
    output::print_json(&shown)
}
