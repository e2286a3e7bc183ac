//! The main job: classify a pull request, a commit or a branch, from GitHub or from a saved snapshot.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use jiff::SignedDuration;

use super::history_options::HistoryOptions;
use super::output::{Progress, ReportOptions};
use super::repo_option::RepoOption;
use super::{CliError, CliResult, duration, files, session};
use crate::classify::{self, NamedTarget, SuppliedFile, Target, Wait};
use crate::collect::{self, Scope};
use crate::github::Host;
use crate::repository::address;
use crate::repository::config::Config;
use crate::snapshot::{LedgerRecords, RunId, Snapshot};
use crate::verdict::judge;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The pull request: 1234, owner/name#1234, its branch, or `current` for the checked-out branch's.
    /// Or the URL of a pull request, a run, a job or a commit
    #[arg(value_name = "PR")]
    pull: Option<NamedTarget>,
    /// Classify the pull request of this workflow run, or else its commit
    #[arg(long, value_name = "RUN_ID", conflicts_with = "pull")]
    run: Option<u64>,
    /// Classify the open pull request whose head is this commit, or else the commit
    #[arg(long, value_name = "SHA", value_parser = parse_sha, conflicts_with_all = ["pull", "run"])]
    commit: Option<String>,
    /// Classify the newest finished runs on this branch [default: the default branch]
    #[arg(long, value_name = "NAME", value_parser = parse_branch, conflicts_with_all = ["pull", "run", "commit"])]
    branch: Option<Option<String>>,
    #[command(flatten)]
    repo: RepoOption,
    #[command(flatten)]
    history: HistoryOptions,
    /// Wait this long at most, until the checks have finished or the change has broken one
    #[arg(long, value_name = "DURATION", value_parser = duration::parse)]
    wait: Option<SignedDuration>,
    /// With --wait: go on until every check has finished, even if the change has broken one
    #[arg(long, requires = "wait")]
    wait_for_all: bool,
    /// Add a log or a test report to a check, such as one of another CI system; may be repeated
    #[arg(long = "log", value_name = "CHECK=FILE", value_parser = parse_log)]
    logs: Vec<LogArgument>,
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
    #[arg(long, value_name = "FILE", conflicts_with_all = ["pull", "run", "commit", "branch", "repo", "deep", "since", "max_logs", "wait"])]
    snapshot: Option<PathBuf>,
}

fn parse_sha(text: &str) -> Result<String, &'static str> {
    classify::parse_sha(text).ok_or("give at least seven hexadecimal digits")
}

fn parse_branch(text: &str) -> Result<String, &'static str> {
    let name = text.strip_prefix("refs/heads/").unwrap_or(text);
    classify::is_a_branch_name(name)
        .then(|| name.to_owned())
        .ok_or("give a branch's name, such as main")
}

#[derive(Debug, Clone)]
struct LogArgument {
    check: String,
    path: PathBuf,
}

/// A check's name may hold `=`, and so may a path: the split is where an existing file starts.
fn parse_log(text: &str) -> Result<LogArgument, &'static str> {
    let mut error = "give it as CHECK=FILE";
    for (at, _) in text.match_indices('=').filter(|(at, _)| *at > 0) {
        let (check, path) = (&text[..at], Path::new(&text[at + 1..]));
        if path.exists() || path == Path::new("-") {
            return Ok(LogArgument {
                check: check.to_owned(),
                path: path.to_owned(),
            });
        }
        error = "the file does not exist";
    }
    Err(error)
}

pub(super) fn run(arguments: Arguments) -> CliResult<ExitCode> {
    let config = arguments.config.as_deref().map(files::read_config);
    let config = config.transpose()?;
    let snapshot = match &arguments.snapshot {
        Some(path) => arguments.open_snapshot(path, config)?,
        None => {
            let asked = arguments.ask_github(config);
            asked.map_err(|error| arguments.explain_a_word(error))?
        }
    };
    if let Some(path) = &arguments.save_snapshot {
        files::write(path, &serde_json::to_string(&snapshot)?)?;
    }
    let mut report = judge(&snapshot);
    if let Ok(NamedTarget { target, .. }) = arguments.target() {
        report.notes.splice(..0, target.note_on(&snapshot.subject));
    }
    arguments.report.print(report)
}

impl Arguments {
    fn open_snapshot(&self, path: &Path, config: Option<Config>) -> CliResult<Snapshot> {
        let mut saved = files::read_snapshot(path)?;
        if let Some(config) = config {
            saved.set_config(&config);
        }
        saved.consult_ledger(&self.ledger_records(&saved.repository.name)?);
        let supplied = self.read_logs(saved.config())?;
        classify::add_supplied_files(&mut saved, supplied)?;
        Ok(saved)
    }

    fn ask_github(&self, config: Option<Config>) -> CliResult<Snapshot> {
        let NamedTarget { repo, target } = self.target()?;
        let host = Host::from_environment()?;
        let repo = address::find(repo.or_else(|| self.repo.named.clone()), &host)?;
        let scope = Scope {
            config,
            ledger: self.ledger_records(&repo.to_string())?,
            ..self.history.scope()
        };
        let wait = Wait {
            limit: self.wait.unwrap_or_default().unsigned_abs(),
            for_all: self.wait_for_all,
        };
        session::with_github(host, !self.no_cache, async |github| {
            let progress = Progress::start();
            let say = |message: &str| progress.say(message);
            let mut snapshot =
                classify::gather(&github, &repo, &target, &scope, wait, &say).await?;
            let supplied = self.read_logs(snapshot.config())?;
            if !supplied.is_empty() {
                classify::add_supplied_files(&mut snapshot, supplied)?;
                collect::weigh_the_change(&github, &mut snapshot).await;
            }
            Ok(snapshot)
        })
    }

    /// A word that is taken for a branch may as well be a command that was mistyped.
    fn explain_a_word(&self, error: CliError) -> CliError {
        match self.pull.as_ref().map(|named| &named.target) {
            Some(Target::PullFrom(word)) if !error.message().contains(word) => {
                CliError::new(format!(
                    "{word} is no command (see --help), so it was taken for a branch. {}",
                    error.message()
                ))
            }
            _ => error,
        }
    }

    fn target(&self) -> CliResult<NamedTarget> {
        let target = match (&self.pull, self.run, &self.commit, &self.branch) {
            (Some(named), ..) => return Ok(named.clone()),
            (_, Some(run), ..) => Target::Run(RunId(run), None),
            (_, _, Some(sha), _) => Target::Commit(sha.clone()),
            (.., Some(branch)) => Target::Branch(branch.clone()),
            (None, None, None, None) => {
                return Err(CliError::new(
                    "No pull request was named. Give its number, its URL or `current`, or --branch, or see --help.",
                ));
            }
        };
        Ok(NamedTarget { repo: None, target })
    }

    fn ledger_records(&self, repo: &str) -> CliResult<LedgerRecords> {
        match &self.ledger {
            Some(path) => Ok(classify::ledger_records(path, repo)?),
            None => Ok(LedgerRecords::new()),
        }
    }

    fn read_logs(&self, config: &Config) -> CliResult<Vec<SuppliedFile>> {
        let patterns = config.patterns()?;
        let mut supplied = Vec::new();
        for LogArgument { check, path } in &self.logs {
            supplied.push(SuppliedFile {
                check: check.clone(),
                path: path.display().to_string(),
                reading: files::read_log_or_report(path, &patterns)?,
            });
        }
        Ok(supplied)
    }
}
