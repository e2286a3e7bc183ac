//! `quarantine`: propose, apply or open a pull request for the worst flakes.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use serde_json::json;

use super::ledger::LedgerOptions;
use super::output::{self, PlainFormat, Progress};
use super::{CliError, CliResult, files, session};
use crate::github::{Host, Repo};
use crate::ledger::View;
use crate::publish::{Publication, Publisher};
use crate::quarantine::{self, Mode, Options, Plan};
use crate::render;
use crate::report::{FlakeReport, FlakyTest};
use crate::repository::flaky_list;
use crate::repository::git;
use crate::text::count;

/// Where git cannot say which files are the project's own.
const FOREIGN_FOLDERS: [&str; 5] = [".git", "node_modules", "target", "vendor", ".venv"];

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
    let chosen = match arguments.tests.as_slice() {
        [] => quarantine::by_score(&report, arguments.threshold),
        names => quarantine::by_name(&report, names)?,
    };
    let today = jiff::tz::Offset::UTC.to_datetime(report.to).date();
    let options = Options {
        mode: arguments.mode,
        today,
        tracker: arguments.tracker,
        max_tests: usize::MAX,
    };
    let (plan, pull) = if arguments.pr {
        let (plan, pull) = with_publisher(&report, arguments.dry_run, async |publisher| {
            let progress = Progress::start();
            progress.say("Preparing the pull request");
            let tracker = if options.tracker.is_some() {
                options.tracker
            } else {
                publisher.find_tracker().await?
            };
            Ok(publisher
                .quarantine(&chosen, &report.tests, Options { tracker, ..options })
                .await?)
        })?;
        (plan, Some(pull))
    } else {
        (
            in_working_tree(&chosen, &report, options, arguments.apply)?,
            None,
        )
    };
    if arguments.format.is_text() {
        return output::print_styled(&render::quarantine(
            &plan,
            &conclusion(&plan, pull.as_ref(), arguments.apply),
            output::terminal_options(),
        ));
    }
    let applied = arguments.apply && !plan.edits.is_empty();
    output::print_json(
        &json!({ "tests": plan.decisions, "diff": plan.diff(), "applied": applied, "pull_request": pull }),
    )
}

fn conclusion(plan: &Plan, pull: Option<&Publication>, is_applied: bool) -> String {
    match (pull, plan.quarantined()) {
        (Some(pull), _) => format!(
            "{} {}",
            pull.detail,
            pull.url.as_deref().unwrap_or_default()
        ),
        (None, 0) => "There is nothing to quarantine.".to_owned(),
        (None, tests) if is_applied => format!("Quarantined {}.", count(tests, "test")),
        (None, tests) => format!(
            "This would quarantine {}. Pass --apply or --pr to do it.",
            count(tests, "test")
        ),
    }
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

fn in_working_tree(
    chosen: &[&FlakyTest],
    report: &FlakeReport,
    options: Options,
    apply: bool,
) -> CliResult<Plan> {
    let root = git::top()
        .map_or_else(std::env::current_dir, Ok)?
        .canonicalize()?;
    let mut paths = git::files(&root).unwrap_or_else(|| walk(&root));
    // It must be read even if git ignores it, or it would be overwritten.
    paths.extend(
        root.join(flaky_list::PATH)
            .exists()
            .then(|| flaky_list::PATH.to_owned()),
    );
    let mut contents = BTreeMap::new();
    for path in quarantine::files_to_read(chosen, options.mode, &paths) {
        if let Some(inside) = inside(&root, &path).filter(|inside| inside.is_file()) {
            contents.insert(
                path,
                std::fs::read(&inside).map_err(|error| files::unreadable(&inside, &error))?,
            );
        }
    }
    // The markers read well without the tracker's number, so a working tree needs neither a token nor the network.
    let look_up = || {
        with_publisher(report, true, async |publisher| {
            Ok(publisher.find_tracker().await?)
        })
        .ok()
        .flatten()
    };
    let tracker = options
        .tracker
        .or_else(|| if chosen.is_empty() { None } else { look_up() });
    let plan = Plan::new(
        chosen,
        &report.tests,
        &contents,
        Options { tracker, ..options },
    );
    let through_a_link = |path: &str| {
        CliError::new(format!(
            "Nothing was changed: {path} is, or lies behind, a link. Make it a plain file."
        ))
    };
    let targets = plan.edits.iter().filter(|_| apply).map(|edit| {
        Ok((
            inside(&root, &edit.path).ok_or_else(|| through_a_link(&edit.path))?,
            &edit.after,
        ))
    });
    for (path, bytes) in targets.collect::<CliResult<Vec<_>>>()? {
        std::fs::create_dir_all(path.parent().unwrap_or(&root))?;
        files::write(&path, bytes)?;
    }
    Ok(plan)
}

/// `path` under `root`, unless a link on the way could lead elsewhere.
fn inside(root: &Path, path: &str) -> Option<PathBuf> {
    let whole = root.join(path);
    whole
        .ancestors()
        .take_while(|part| *part != root)
        .all(|part| !part.is_symlink())
        .then_some(whole)
}

fn walk(root: &Path) -> Vec<String> {
    let (mut paths, mut folders) = (Vec::new(), vec![String::new()]);
    while let Some(folder) = folders.pop() {
        for entry in std::fs::read_dir(root.join(&folder))
            .into_iter()
            .flatten()
            .flatten()
        {
            let name = entry.file_name().to_string_lossy().into_owned();
            match entry.file_type() {
                Ok(kind) if kind.is_dir() && !FOREIGN_FOLDERS.contains(&name.as_str()) => {
                    folders.push(format!("{folder}{name}/"))
                }
                Ok(kind) if kind.is_file() => paths.push(format!("{folder}{name}")),
                _ => {}
            }
        }
    }
    paths
}
