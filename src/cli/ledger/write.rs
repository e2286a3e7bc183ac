//! `ledger sync`, `add` and `import`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use jiff::SignedDuration;

use super::LedgerOptions;
use crate::cli::output::{PlainFormat, Progress};
use crate::cli::{CliResult, files, session};
use crate::github::Host;
use crate::ledger::{self, ExternalJob, JobReports, Ledger};
use crate::repository::address;
use crate::text::count;
use crate::time::ago;

#[derive(clap::Args)]
pub(super) struct Addition {
    /// Test reports, also gzipped; or an archive or a folder of them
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

pub(super) fn sync(
    place: &LedgerOptions,
    since: SignedDuration,
    keep: Option<SignedDuration>,
    format: &PlainFormat,
) -> CliResult<ExitCode> {
    let host = Host::from_environment()?;
    let repo = address::find(place.repo.named.clone(), &host)?;
    let keep_days = keep.map(ledger::whole_days);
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

pub(super) fn add(place: &LedgerOptions, addition: Addition) -> CliResult<ExitCode> {
    let repo = address::find(place.repo.named.clone(), &Host::from_environment()?)?;
    let mut reports = JobReports::default();
    for path in &addition.files {
        reports.add(path, files::read_reports_of_tests(path)?)?;
    }
    let job = ExternalJob {
        repo: repo.to_string(),
        name: addition.job,
        sha: addition.sha,
        attempt: addition.attempt,
        branch: addition.branch,
        url: addition.url,
    };
    let summary = Ledger::open_or_create(&place.path()?)?.add_job(job, reports)?;
    let sentence = if summary.added {
        format!(
            "Added the job, with {}.",
            count(summary.failing_tests, "failing test")
        )
    } else {
        "The ledger has this already.".to_owned()
    };
    addition
        .format
        .print(&sentence, &summary.warnings, &summary)
}

pub(super) fn import(
    place: &LedgerOptions,
    file: &Path,
    format: &PlainFormat,
) -> CliResult<ExitCode> {
    let export = files::open(file)?;
    let summary = Ledger::open_or_create(&place.path()?)?.import(export)?;
    let sentence = format!("Imported {}.", count(summary.new_records, "new record"));
    format.print(&sentence, &[], &summary)
}
