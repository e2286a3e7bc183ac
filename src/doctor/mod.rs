//! Checks all that the tool needs, and says how to mend what is missing.
//!
//! This file checks the token, its permissions and the configuration. Then `pull_reads`,
//! `commit_reads` and `run_reads` try each read that a verdict makes, and `trial` says what came of them.

mod commit_reads;
mod other_ci;
mod pull_reads;
mod run_reads;
mod trial;

use futures::join;

use crate::github::actions::Budget;
use crate::github::queries::{checks, pulls};
use crate::github::{Batch, Cache, Connection, GitHub, GitHubError, Host, HostError, Repo, Token};
use crate::report::{Checkup, Diagnosis};
use crate::repository::address::{self, RepoAddress};
use crate::repository::settings::{Settings, SettingsError, SettingsQuery};
use crate::repository::{config, flaky_list};
use trial::Trial;

/// What the default mode spends on a red pull request, with room to spare.
const REQUESTS_FOR_A_VERDICT: u64 = 40;
const OLDEST_SERVER: (u32, u32) = (3, 17);

/// Why the checks that need GitHub could not be made. Each message says what to do.
#[derive(Debug, thiserror::Error)]
enum SetupError {
    #[error(transparent)]
    Host(HostError),
    #[error(transparent)]
    Token(HostError),
    #[error("Could not read from GitHub: {}. {}", .0, .0.advice())]
    Connection(GitHubError),
}

impl SetupError {
    fn diagnosis(&self) -> Diagnosis {
        let name = match self {
            Self::Host(_) => "host",
            Self::Token(_) => "token",
            Self::Connection(_) => "connection",
        };
        of_message(name, &self.to_string())
    }
}

/// Examines the setup for the repository that is `named`, or else the one that we are in.
pub(crate) async fn examine(named: Option<RepoAddress>) -> Checkup {
    let diagnoses = diagnose(named).await;
    Checkup::of(diagnoses.unwrap_or_else(|error| vec![error.diagnosis()]))
}

async fn diagnose(named: Option<RepoAddress>) -> Result<Vec<Diagnosis>, SetupError> {
    let host = Host::from_environment().map_err(SetupError::Host)?;
    let token = Token::from_environment(&host).map_err(SetupError::Token)?;
    let source = token.source;
    let repo = address::find(named, &host);
    let cache = examine_cache(&host);
    // A cached answer would not show that the token may read it.
    let github = Connection::new(host, token).and_then(|uncached| uncached.open());
    let github = github.map_err(SetupError::Connection)?;
    let mut diagnoses = examine_token(&github, source).await;
    match repo {
        Err(error) => diagnoses.push(of_message("repository", &error.to_string())),
        Ok(_) if diagnoses.iter().any(Diagnosis::has_failed) => {}
        Ok(repo) => diagnoses.extend(examine_repository(&github, &repo).await),
    }
    diagnoses.extend([other_ci::examine(), cache]);
    Ok(diagnoses)
}

/// An error's first sentence says what happened, and the rest what to do.
fn of_message(name: &'static str, message: &str) -> Diagnosis {
    let (detail, fix) = message.split_once(". ").unwrap_or((message, ""));
    Diagnosis::failed(name, detail, fix)
}

fn of_github_error(name: &'static str, error: &GitHubError) -> Diagnosis {
    Diagnosis::failed(name, error.to_string(), error.advice())
}

fn examine_cache(host: &Host) -> Diagnosis {
    match Cache::of_user(host).folder() {
        Some(folder) => Diagnosis::ok("cache", folder.display().to_string()),
        None => {
            let fix = "Set XDG_CACHE_HOME to a folder of your own.";
            Diagnosis::failed("cache", "its folder cannot be used", fix).into_warning()
        }
    }
}

/// Whether GitHub takes the token, and what is left of its budget. Asking is free.
async fn examine_token(github: &GitHub, source: &str) -> Vec<Diagnosis> {
    let token = Diagnosis::ok(
        "token",
        format!("from {source}, accepted by {}", github.host().name()),
    );
    match github.budgets().await {
        Ok(budgets) => {
            let mut diagnoses = vec![token, budget("REST budget", &budgets.core)];
            diagnoses.extend(budgets.graphql.map(|its| budget("GraphQL budget", &its)));
            diagnoses
        }
        // An Enterprise Server has no limits unless they are switched on.
        Err(GitHubError::NotFound) => vec![
            token,
            Diagnosis::ok("budget", "this server has no rate limit"),
        ],
        Err(error) => vec![of_github_error("token", &error)],
    }
}

fn budget(name: &'static str, budget: &Budget) -> Diagnosis {
    let detail = format!("{} of {} left this hour", budget.remaining, budget.limit);
    let reset = jiff::Timestamp::from_second(budget.reset)
        .unwrap_or_default()
        .strftime("%H:%M UTC")
        .to_string();
    let low = Diagnosis::failed(
        name,
        &detail,
        format!("Wait until {reset}, or use another token."),
    );
    match budget.remaining {
        0 => low,
        1..REQUESTS_FOR_A_VERDICT => low.into_warning(),
        _ => Diagnosis::ok(name, detail),
    }
}

/// Tries each kind of read, since GitHub does not tell what a token may do.
async fn examine_repository(github: &GitHub, repo: &Repo) -> Vec<Diagnosis> {
    let mut batch = Batch::default();
    let repository = batch.add(pulls::repository(repo));
    let file = batch.add(pulls::file(repo, config::PATH));
    let pull_requests = batch.add(pulls::last_update(repo));
    let suites = batch.add(checks::suites_of_commit(repo, "HEAD", None));
    let statuses = batch.add(checks::statuses_of_default_branch(repo));
    let settings = SettingsQuery::add_to(&mut batch, repo);
    let (mut replies, runs) = join!(github.send(batch), github.newest_runs(repo));
    let found = match replies.take(repository) {
        Ok(found) => found,
        Err(error) => {
            return vec![Diagnosis::failed(
                "repository",
                format!("{repo}: {error}"),
                error.advice(),
            )];
        }
    };
    let renamed = if found
        .name_with_owner
        .eq_ignore_ascii_case(&repo.to_string())
    {
        ""
    } else {
        ", under its new name"
    };
    let file = replies.take(file);
    let pull_requests = replies.take(pull_requests);
    let mut diagnoses = vec![
        Diagnosis::ok("repository", format!("{}{renamed}", found.name_with_owner)),
        permission("actions: read", "runs and logs", runs.as_ref().err()),
        permission("contents: read", "the configuration", file.as_ref().err()),
        permission(
            "pull-requests: read",
            "pull requests and their files",
            pull_requests.as_ref().err(),
        ),
        permission(
            "checks: read",
            "annotations and other apps' checks",
            replies.take(suites).err().as_ref(),
        )
        .into_warning(),
        permission(
            "statuses: read",
            "commit statuses",
            replies.take(statuses).err().as_ref(),
        )
        .into_warning(),
    ];
    if runs.as_ref().is_ok_and(Vec::is_empty) {
        let fix = "Checks of Prow, CircleCI, Azure Pipelines, Buildkite and Jenkins are followed. For any other, pass --log CHECK=FILE.";
        diagnoses.push(
            Diagnosis::failed("workflows", "the repository has no Actions runs", fix)
                .into_warning(),
        );
    }
    if let Ok(file) = file {
        let loaded = settings.take(github, &mut replies, None).await;
        diagnoses.push(configuration(file.is_some(), loaded.as_ref()));
        diagnoses.extend(loaded.ok().and_then(unread_flaky_list));
    }
    // Enterprise Server alone tells a version, and it is not needed for a verdict.
    let version = github.enterprise_version().await.unwrap_or_default();
    diagnoses.extend(version.as_deref().map(enterprise_server));
    let mut trial = Trial::new(github, repo, version, &diagnoses);
    if let Ok(newest) = pull_requests {
        pull_reads::try_all(&mut trial, newest[0]["number"].as_u64()).await;
    }
    if let Ok(runs) = runs {
        run_reads::try_all(&mut trial, &runs).await;
        if let Some(branch) = &found.default_branch_ref {
            commit_reads::try_all(&mut trial, &branch.name).await;
        }
    }
    diagnoses.extend(trial.finish());
    diagnoses
}

fn enterprise_server(version: &str) -> Diagnosis {
    let detail = format!("Enterprise Server {version}");
    let mut numbers = version.split('.').map(|number| number.parse().ok());
    let release = numbers.next().flatten().zip(numbers.next().flatten());
    if release.is_some_and(|release| release < OLDEST_SERVER) {
        let (major, minor) = OLDEST_SERVER;
        let fix = format!("Upgrade it: {major}.{minor} is the oldest that this tool supports.");
        return Diagnosis::failed("server", detail, fix).into_warning();
    }
    Diagnosis::ok("server", detail)
}

/// `loaded` is what the loader that every command uses made of it.
fn configuration(exists: bool, loaded: Result<&Settings, &SettingsError>) -> Diagnosis {
    const NAME: &str = "configuration";
    let fix = format!("Mend {} on the default branch.", config::PATH);
    match loaded.map(|settings| settings.config.dead_settings()) {
        Ok(dead) if !dead.is_empty() => {
            Diagnosis::failed(NAME, dead.join("; "), fix).into_warning()
        }
        Ok(_) if exists => Diagnosis::ok(NAME, format!("{} is valid", config::PATH)),
        Ok(_) => Diagnosis::ok(NAME, "there is none, and none is needed"),
        Err(SettingsError::BadConfig(mistake)) => Diagnosis::failed(NAME, mistake.to_string(), fix),
        Err(error) => of_message(NAME, &error.to_string()),
    }
}

fn unread_flaky_list(settings: Settings) -> Option<Diagnosis> {
    const NAME: &str = "flaky list";
    let diagnosis = match settings.flaky_list {
        Ok(text) if config::is_text(&text) => return None,
        Ok(_) => {
            let fix = format!("Mend {} on the default branch.", flaky_list::PATH);
            Diagnosis::failed(NAME, config::NOT_TEXT, fix)
        }
        Err(error) => of_github_error(NAME, &error),
    };
    Some(diagnosis.into_warning())
}

fn permission(name: &'static str, what: &str, refusal: Option<&GitHubError>) -> Diagnosis {
    match refusal {
        None => Diagnosis::ok(name, format!("can read {what}")),
        Some(GitHubError::Forbidden(_) | GitHubError::NotFound) => {
            let fix = format!(
                "Add `{name}` to the workflow's `permissions`, or to the token. A classic token needs the `repo` scope."
            );
            Diagnosis::failed(name, format!("cannot read {what}"), fix)
        }
        Some(error) => of_github_error(name, error),
    }
}
