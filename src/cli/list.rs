//! `list`: classify many pull requests at once.

use std::path::PathBuf;
use std::process::ExitCode;

use super::history_options::HistoryOptions;
use super::output::{self, DocumentFormat, Progress};
use super::repo_option::RepoOption;
use super::{CliError, CliResult, files, limit, session};
use crate::classify::list::{Selection, list};
use crate::classify::{self, NamedTarget, Target};
use crate::collect::Scope;
use crate::github::{Host, Repo};
use crate::render;
use crate::repository::address::{self, RepoAddress};
use crate::snapshot::PullNumber;

const MAX_LOGS_HELP: &str =
    "The most logs of other changes to read for each [default: 15, or 200 with --deep]";

#[derive(clap::Args)]
#[command(mut_arg("max_logs", |flag| flag.help(MAX_LOGS_HELP)))]
pub(super) struct Arguments {
    /// Pull requests, each as 1234, owner/name#1234 or a URL [default: the open ones]
    #[arg(value_name = "PR", value_parser = parse_pull)]
    pulls: Vec<NamedPull>,
    /// Only those of this author; `@me` is the token's owner
    #[arg(long, value_name = "LOGIN", value_parser = parse_name)]
    author: Option<String>,
    /// Only those with this label
    #[arg(long, value_name = "NAME", value_parser = parse_name)]
    label: Option<String>,
    /// The most pull requests to classify [default: 30, or all that are named]
    #[arg(long, value_name = "N", value_parser = limit::parse, allow_negative_numbers = true)]
    limit: Option<usize>,
    #[command(flatten)]
    repo: RepoOption,
    #[command(flatten)]
    history: HistoryOptions,
    /// How to print the list [default: text on a terminal, else json]
    #[arg(long, value_enum)]
    format: Option<DocumentFormat>,
    /// Also use the history in this ledger, at no cost in requests
    #[arg(long, value_name = "FILE")]
    ledger: Option<PathBuf>,
    /// Use this configuration in place of the default branch's
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Neither read nor write the cache
    #[arg(long)]
    no_cache: bool,
}

#[derive(Clone)]
struct NamedPull {
    repo: Option<RepoAddress>,
    number: PullNumber,
}

fn parse_pull(text: &str) -> Result<NamedPull, &'static str> {
    match text.parse() {
        Ok(NamedTarget {
            repo,
            target: Target::Pull(number),
        }) => Ok(NamedPull { repo, number }),
        _ => Err("give a pull request as 1234, owner/name#1234 or its URL"),
    }
}

fn parse_name(text: &str) -> Result<String, &'static str> {
    match text.trim() {
        "" => Err("give a name, or leave the flag out"),
        name => Ok(name.to_owned()),
    }
}

pub(super) fn run(arguments: &Arguments) -> CliResult<ExitCode> {
    let host = Host::from_environment()?;
    let repo = arguments.repository(&host)?;
    let scope = arguments.scope(&repo)?;
    let selection = Selection {
        numbers: arguments.pulls.iter().map(|pull| pull.number).collect(),
        author: arguments.author.clone(),
        label: arguments.label.clone(),
        limit: arguments.limit,
    };
    let list = session::with_github(host, !arguments.no_cache, async |github| {
        let progress = Progress::start();
        progress.say("Listing the pull requests");
        let count = |done, total| {
            progress.say("Classifying");
            progress.count(done, total);
        };
        Ok(list(&github, &repo, &selection, &scope, count).await?)
    })?;
    match DocumentFormat::or_default(arguments.format) {
        DocumentFormat::Json => output::print_json(&list),
        DocumentFormat::Markdown => output::print(&render::list::markdown(&list)),
        DocumentFormat::Text => {
            output::print_styled(&render::list::terminal(&list, output::terminal_options()))
        }
    }
}

impl Arguments {
    /// As in the main command, a pull request's own repository comes before `--repo`.
    fn repository(&self, host: &Host) -> CliResult<Repo> {
        let mut named = self.pulls.iter().filter_map(|pull| pull.repo.clone());
        let first = named.next();
        let repo = address::find(first.or_else(|| self.repo.named.clone()), host)?;
        // A bare number beside them is of the repository that was stated, if one was.
        let has_a_bare_number = self.pulls.iter().any(|pull| pull.repo.is_none());
        let stated = if has_a_bare_number {
            address::stated(self.repo.named.clone())?
        } else {
            None
        };
        for other in named.chain(stated) {
            if !other.is(&repo) {
                return Err(CliError::new(format!(
                    "The pull requests are of both {repo} and {other}. List one repository at a time."
                )));
            }
            other.on(host)?;
        }
        Ok(repo)
    }

    fn scope(&self, repo: &Repo) -> CliResult<Scope> {
        let mut scope = self.history.scope();
        scope.config = self.config.as_deref().map(files::read_config).transpose()?;
        if let Some(path) = &self.ledger {
            scope.ledger = classify::ledger_records(path, &repo.to_string())?;
        }
        Ok(scope)
    }
}
