//! `doctor`: is everything in place?

use std::process::ExitCode;

use serde_json::json;

use super::error::NO_ANSWER;
use super::output::{self, PlainFormat};
use super::target::RepoOption;
use super::{CliError, CliResult, session};
use crate::doctor::{Diagnosis, Health, examine_repository, examine_token};
use crate::github::{Cache, Host, Token};
use crate::render;
use crate::repository::address;

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[command(flatten)]
    repo: RepoOption,
    #[command(flatten)]
    format: PlainFormat,
}

pub(super) fn run(arguments: &Arguments) -> CliResult<ExitCode> {
    let diagnoses = examine(arguments).unwrap_or_else(|(name, error)| vec![of_error(name, &error)]);
    let failure = diagnoses
        .iter()
        .find(|diagnosis| diagnosis.status == Health::Failed);
    if arguments.format.is_text() {
        output::print_styled(&render::diagnoses(&diagnoses, output::terminal_options()))?;
    } else {
        let mut result = json!({ "ok": failure.is_none(), "checks": diagnoses });
        if let Some(Diagnosis {
            name, detail, fix, ..
        }) = failure
        {
            result["error"] =
                format!("{name}: {detail}. {}", fix.as_deref().unwrap_or_default()).into();
        }
        output::print_json(&result)?;
    }
    Ok(failure.map_or(ExitCode::SUCCESS, |_| ExitCode::from(NO_ANSWER)))
}

/// An error's first sentence says what happened, and the rest what to do.
fn of_error(name: &'static str, error: &CliError) -> Diagnosis {
    let (detail, fix) = error
        .message()
        .split_once(". ")
        .unwrap_or((error.message(), ""));
    Diagnosis::failed(name, detail, fix)
}

fn examine(arguments: &Arguments) -> Result<Vec<Diagnosis>, (&'static str, CliError)> {
    let host = Host::from_environment().map_err(|error| ("host", error.into()))?;
    let source = Token::from_environment(&host)
        .map_err(|error| ("token", error.into()))?
        .source;
    let repo = address::find(arguments.repo.named.clone(), &host);
    let cache = match Cache::of_user(&host).folder() {
        Some(folder) => Diagnosis::ok("cache", folder.display().to_string()),
        None => Diagnosis::failed(
            "cache",
            "its folder cannot be used",
            "Set XDG_CACHE_HOME to a folder of your own.",
        )
        .into_warning(),
    };
    let examined = session::with_github(host, false, async |github| {
        let mut diagnoses = examine_token(&github, source).await;
        match repo {
            Err(error) => diagnoses.push(of_error("repository", &error.into())),
            Ok(repo) if diagnoses.iter().all(|found| found.status != Health::Failed) => {
                diagnoses.extend(examine_repository(&github, &repo).await)
            }
            Ok(_) => {}
        }
        diagnoses.push(cache);
        Ok(diagnoses)
    });
    examined.map_err(|error| ("connection", error))
}
