//! The main job: classify a pull request, from GitHub or from a saved snapshot.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use jiff::{SignedDuration, Timestamp};

use super::output::{Progress, ReportOptions};
use super::supplied_log::{self, SuppliedLog};
use super::target::{self, PullArgument, RepoOption};
use super::{CliError, CliResult, duration, files, session};
use crate::collect::{Request, Wait, pull_of_commit, pull_of_run, watch};
use crate::extract::Fingerprint;
use crate::github::Host;
use crate::ledger::{Analysis, Ledger, View};
use crate::repository::address;
use crate::repository::config::Config;
use crate::snapshot::{self, Recorded, Snapshot};
use crate::verdict::judge;

const SPOT_CHECKED_LOGS: usize = 12;
const DEEP_LOGS: usize = 200;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The pull request: 1234, owner/name#1234, a URL, or `current` for the checked-out branch's
    #[arg(value_name = "PR", value_parser = target::parse_pull)]
    pull: Option<PullArgument>,
    /// Classify the pull request of this workflow run, a fork's too
    #[arg(long, value_name = "RUN_ID", conflicts_with = "pull")]
    run: Option<u64>,
    /// Classify the open pull request whose head is this commit
    #[arg(long, value_name = "SHA", value_parser = parse_sha, conflicts_with_all = ["pull", "run"])]
    commit: Option<String>,
    #[command(flatten)]
    repo: RepoOption,
    /// Read all the failed logs in the window, not only the most promising
    #[arg(long)]
    deep: bool,
    /// How far back to look for the same failure
    #[arg(long, value_name = "DURATION", default_value = "7d", value_parser = duration::parse, allow_hyphen_values = true)]
    since: SignedDuration,
    /// The most logs of other changes to read [default: 12, or 200 with --deep]
    #[arg(long, value_name = "N")]
    max_logs: Option<usize>,
    /// Wait this long at most, until the checks have finished or one blocks
    #[arg(long, value_name = "DURATION", value_parser = duration::parse)]
    wait: Option<SignedDuration>,
    /// With --wait: go on until every check has finished, even if one blocks
    #[arg(long, requires = "wait")]
    wait_for_all: bool,
    /// Judge a check of another CI system from its log or JUnit report; may be repeated
    #[arg(long = "log", value_name = "CHECK=FILE", value_parser = supplied_log::parse)]
    logs: Vec<SuppliedLog>,
    #[command(flatten)]
    report: ReportOptions,
    /// Also use the history in this ledger, at no cost in requests
    #[arg(long, value_name = "FILE")]
    ledger: Option<PathBuf>,
    /// Use this configuration in place of the default branch's
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Neither read nor write the cache
    #[arg(long)]
    no_cache: bool,
    /// Also save all the evidence, to replay with --snapshot
    #[arg(long, value_name = "FILE")]
    save_snapshot: Option<PathBuf>,
    /// Judge saved evidence, offline
    #[arg(long, value_name = "FILE", conflicts_with_all = ["pull", "run", "commit", "repo", "deep", "since", "max_logs", "wait"])]
    snapshot: Option<PathBuf>,
}

fn parse_sha(text: &str) -> Result<String, &'static str> {
    let is_sha = text.len() >= 7 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_sha
        .then(|| text.to_lowercase())
        .ok_or("give at least seven hexadecimal digits")
}

pub(super) fn run(arguments: Arguments) -> CliResult<ExitCode> {
    let config = arguments
        .config
        .as_deref()
        .map(files::read_config)
        .transpose()?;
    let mut snapshot = match &arguments.snapshot {
        Some(path) => {
            let mut saved: Snapshot = files::read_versioned(
                path,
                "a snapshot",
                snapshot::SCHEMA_VERSION,
                "Save one with --save-snapshot.",
            )?;
            saved.config = config.unwrap_or(saved.config);
            saved.sort();
            saved.consult_ledger(&recorded_failures(
                arguments.ledger.as_deref(),
                &saved.repo,
            )?);
            saved
        }
        None => from_github(&arguments, config)?,
    };
    supplied_log::apply(&arguments.logs, &mut snapshot)?;
    if let Some(path) = &arguments.save_snapshot {
        files::write(path, &serde_json::to_string(&snapshot)?)?;
    }
    arguments.report.print(&judge(&snapshot))
}

fn from_github(arguments: &Arguments, config: Option<Config>) -> CliResult<Snapshot> {
    if arguments.pull.is_none() && arguments.run.is_none() && arguments.commit.is_none() {
        return Err(CliError::new(
            "No pull request was named. Give its number, its URL or `current`, or see --help.",
        ));
    }
    let (named_repo, number) = arguments
        .pull
        .clone()
        .map_or((None, None), |pull| (pull.repo, pull.number));
    let host = Host::from_environment()?;
    let repo = address::find(named_repo.or_else(|| arguments.repo.named.clone()), &host)?;
    let recorded = recorded_failures(arguments.ledger.as_deref(), &repo.to_string())?;
    session::with_github(host, !arguments.no_cache, async |github| {
        let progress = Progress::start();
        let number = match (number, arguments.run, &arguments.commit) {
            (Some(number), ..) => number,
            (_, Some(run), _) => pull_of_run(&github, &repo, run).await?,
            (.., Some(sha)) => pull_of_commit(&github, &repo, sha).await?,
            _ => target::current_pull(&github, &repo).await?,
        };
        let max_logs = arguments.max_logs.unwrap_or(if arguments.deep {
            DEEP_LOGS
        } else {
            SPOT_CHECKED_LOGS
        });
        let request = Request {
            repo,
            number,
            now: Timestamp::now(),
            window: arguments.since,
            deep: arguments.deep,
            max_logs,
            config,
            recorded,
        };
        let wait = Wait {
            limit: arguments.wait.unwrap_or_default().unsigned_abs(),
            for_all: arguments.wait_for_all,
        };
        Ok(watch(&github, request, wait, &|message| progress.say(message)).await?)
    })
}

fn recorded_failures(
    path: Option<&Path>,
    repo: &str,
) -> CliResult<BTreeMap<Fingerprint, Vec<Recorded>>> {
    let Some(ledger) = path.map(Ledger::open).transpose()? else {
        return Ok(BTreeMap::new());
    };
    let analysis = ledger
        .repository(repo)?
        .map(|repository| Analysis::of(&ledger, repository, View::all()))
        .transpose()?;
    Ok(analysis
        .map(|analysis| analysis.recorded_failures())
        .unwrap_or_default())
}
