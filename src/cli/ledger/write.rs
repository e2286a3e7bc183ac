//! `ledger sync`, `add` and `import`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use super::LedgerOptions;
use crate::cli::output::{PlainFormat, Progress};
use crate::cli::{CliResult, files, session};
use crate::github::Host;
use crate::ledger::{self, ExternalJob, JobReports, Ledger, SyncOptions};
use crate::report::SyncSummary;
use crate::repository::address;
use crate::text::count;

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
    options: &SyncOptions,
    format: &PlainFormat,
) -> CliResult<ExitCode> {
    let host = Host::from_environment()?;
    let repo = address::find(place.repo.named.clone(), &host)?;
    let summary = session::with_github(host, true, async |github| {
        let mut ledger = Ledger::open_or_create(&place.path()?)?;
        let progress = Progress::start();
        let say = |message: &str| progress.say(message);
        Ok(ledger::sync(&github, &repo, &mut ledger, options, &say).await?)
    })?;
    let (runs, requests) = (
        count(summary.runs_synced, "run"),
        count(summary.requests, "request"),
    );
    let sentence = format!(
        "Synced {runs} of {} in {requests}. {}",
        summary.repo,
        what_is_left(&summary)
    );
    format.print(&sentence, &summary.warnings, &summary)
}

fn what_is_left(summary: &SyncSummary) -> String {
    match (summary.coverage.complete, summary.coverage.complete_since) {
        _ if summary.complete => "It is up to date.".to_owned(),
        (true, _) => "Every red run is in. Later syncs read the rest of the green ones.".to_owned(),
        (false, None) => "It is incomplete: sync again.".to_owned(),
        (false, Some(time)) => format!(
            "It is incomplete: the red runs are in only since {}. Sync again.",
            time.strftime("%Y-%m-%d %H:%M UTC")
        ),
    }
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
