//! Checks all that the tool needs, and says how to mend what is missing.

use futures::join;
use serde::Serialize;

use crate::github::actions::Budget;
use crate::github::queries::{checks, pulls};
use crate::github::{Batch, GitHub, GitHubError, Repo};
use crate::repository::config::{self, Config};

/// What the default mode spends on a red pull request, with room to spare.
const REQUESTS_FOR_A_VERDICT: u64 = 40;

#[derive(Debug, Serialize)]
pub(crate) struct Diagnosis {
    pub name: &'static str,
    pub status: Health,
    pub detail: String,
    /// How to mend it.
    pub fix: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Health {
    Ok,
    /// Verdicts are given, with gaps.
    Warning,
    Failed,
}

impl Diagnosis {
    pub fn ok(name: &'static str, detail: impl Into<String>) -> Self {
        Self {
            name,
            status: Health::Ok,
            detail: detail.into(),
            fix: None,
        }
    }

    pub fn failed(name: &'static str, detail: impl Into<String>, fix: impl Into<String>) -> Self {
        Self {
            name,
            status: Health::Failed,
            detail: detail.into(),
            fix: Some(fix.into()),
        }
    }

    fn of_error(name: &'static str, error: &GitHubError) -> Self {
        Self::failed(name, error.to_string(), error.advice())
    }

    pub fn into_warning(mut self) -> Self {
        if self.status == Health::Failed {
            self.status = Health::Warning;
        }
        self
    }
}

/// Whether GitHub takes the token, and what is left of its budget. Asking is free.
pub(crate) async fn examine_token(github: &GitHub, source: &str) -> Vec<Diagnosis> {
    let token = Diagnosis::ok(
        "token",
        format!("from {source}, accepted by {}", github.host().name()),
    );
    match github.budgets().await {
        Ok(budgets) => vec![
            token,
            budget("REST budget", &budgets.core),
            budget("GraphQL budget", &budgets.graphql),
        ],
        // An Enterprise Server has no limits unless they are switched on.
        Err(GitHubError::NotFound) => vec![
            token,
            Diagnosis::ok("budget", "this server has no rate limit"),
        ],
        Err(error) => vec![Diagnosis::of_error("token", &error)],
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
pub(crate) async fn examine_repository(github: &GitHub, repo: &Repo) -> Vec<Diagnosis> {
    let mut batch = Batch::default();
    let repository = batch.add(pulls::repository(repo));
    let file = batch.add(pulls::file(repo, config::PATH));
    let pull_requests = batch.add(pulls::last_update(repo));
    let suites = batch.add(checks::suites_of_commit(repo, "HEAD", None));
    let statuses = batch.add(checks::statuses_of_default_branch(repo));
    let (mut replies, runs) = join!(github.send(batch), github.newest_run(repo));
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
    let mut diagnoses = vec![
        Diagnosis::ok("repository", format!("{}{renamed}", found.name_with_owner)),
        permission("actions: read", "runs and logs", runs.as_ref().err()),
        permission("contents: read", "the configuration", file.as_ref().err()),
        permission(
            "pull-requests: read",
            "pull requests and their files",
            replies.take(pull_requests).err().as_ref(),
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
    if matches!(runs, Ok(None)) {
        let fix = "Checks of other CI systems are judged only with --log CHECK=FILE.";
        diagnoses.push(
            Diagnosis::failed("workflows", "the repository has no Actions runs", fix)
                .into_warning(),
        );
    }
    diagnoses.extend(file.ok().map(|file| {
        match file
            .as_ref()
            .map(|file| Config::parse_file(file.text.as_deref()))
        {
            None => Diagnosis::ok("configuration", "there is none, and none is needed"),
            Some(Ok(_)) => Diagnosis::ok("configuration", format!("{} is valid", config::PATH)),
            Some(Err(error)) => Diagnosis::failed(
                "configuration",
                error.to_string(),
                format!("Mend {} on the default branch.", config::PATH),
            ),
        }
    }));
    diagnoses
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
        Some(error) => Diagnosis::of_error(name, error),
    }
}
