//! `list`: the verdicts on many pull requests. `selection` says which.
//!
//! Each is collected and judged by the code that does so for one alone. Only their reads are shared.

mod selection;

use std::collections::BTreeMap;

use futures::{StreamExt, join, stream};

use crate::collect::{CollectError, Scope, SubjectId, collect, reading};
use crate::github::{Batch, GitHub, GitHubError, Repo, SharedReads};
use crate::report::list::{LIST_SCHEMA_VERSION, ListedPull, PullList};
use crate::report::{Action, Gap, NextStep, Report, Status};
use crate::repository::settings::SettingsQuery;
use crate::text::redact;
use crate::verdict::judge;
use selection::Chosen;
pub(crate) use selection::Selection;

/// Each holds a snapshot, so this bounds memory. Those that run together share the most.
const PULLS_AT_ONCE: usize = 30;

/// `progress` is told how many are done, and how many there are.
pub(crate) async fn list(
    github: &GitHub,
    repo: &Repo,
    selection: &Selection,
    scope: &Scope,
    progress: impl Fn(usize, usize),
) -> Result<PullList, CollectError> {
    let reads = SharedReads::start(github).await;
    let reads = reads.map_err(reading("from GitHub"))?;
    let (name, choice) = join!(
        current_name(&reads, repo, scope),
        selection.choose(&reads, repo)
    );
    let (name, choice) = (name?, choice?);

    let total = choice.pulls.len();
    let reads = &reads;
    let mut verdicts = stream::iter(choice.pulls.into_iter().enumerate())
        .map(|(place, pull)| async move { (place, judged(reads, repo, pull, scope).await) })
        .buffer_unordered(PULLS_AT_ONCE);
    let mut pulls = BTreeMap::new();
    progress(0, total);
    while let Some((place, pull)) = verdicts.next().await {
        pulls.insert(place, pull);
        progress(pulls.len(), total);
    }
    let pulls: Vec<ListedPull> = pulls.into_values().collect();
    Ok(PullList {
        schema_version: LIST_SCHEMA_VERSION,
        repo: name.to_string(),
        gaps: gaps_of(&pulls),
        pulls,
        is_filtered: selection.author.is_some() || selection.label.is_some(),
        has_more: choice.has_more,
    })
}

/// It reads the settings too: a mistake in them is one error, and not one for each pull request.
async fn current_name(
    reads: &SharedReads,
    repo: &Repo,
    scope: &Scope,
) -> Result<Repo, CollectError> {
    let github = reads.open().map_err(reading("from GitHub"))?;
    let mut batch = Batch::default();
    let settings = SettingsQuery::add_to(&mut batch, repo);
    let mut replies = github.send(batch).await;
    let settings = settings.take(&github, &mut replies, scope.config.as_ref());
    Ok(settings.await?.repo)
}

async fn judged(reads: &SharedReads, repo: &Repo, pull: Chosen, scope: &Scope) -> ListedPull {
    let report = match report_on(reads, repo, &pull, scope).await {
        Ok(report) => report,
        Err(CollectError::NoPull(..)) => {
            let error = "There is no such pull request. Check the number; an issue's will not do.";
            return unjudged(pull, error);
        }
        Err(error) => return unjudged(pull, &error.to_string()),
    };
    ListedPull {
        pr_number: pull.number.0,
        title: pull.title,
        author: pull.author,
        url: report.url,
        head_sha: Some(report.head_sha),
        status: report.status,
        next_step: report.next_step,
        summary: Some(report.summary),
        error: None,
        gaps: report.gaps,
    }
}

async fn report_on(
    reads: &SharedReads,
    repo: &Repo,
    pull: &Chosen,
    scope: &Scope,
) -> Result<Report, CollectError> {
    let github = reads.open().map_err(reading("from GitHub"))?;
    let report =
        judge(&collect(&github, repo, &SubjectId::Pull(pull.number), scope, &|_| {}).await?);
    // What was left unread could have blocked it, as when every change fails in the same way.
    if github.met_the_reserve() && report.status != Status::Blocking {
        return Err(reading("all that its verdict needs")(GitHubError::Reserved));
    }
    Ok(report)
}

fn unjudged(pull: Chosen, error: &str) -> ListedPull {
    ListedPull {
        pr_number: pull.number.0,
        title: pull.title,
        author: pull.author,
        url: pull.url,
        head_sha: pull.head_sha,
        status: Status::Unverified,
        next_step: NextStep {
            action: Action::Investigate,
            summary: "It could not be judged: see the error.".to_owned(),
            commands: Vec::new(),
        },
        summary: None,
        error: Some(redact(error).into_owned()),
        gaps: Vec::new(),
    }
}

/// Each gap once, with the pull requests that have it.
fn gaps_of(pulls: &[ListedPull]) -> Vec<Gap> {
    let mut numbers: BTreeMap<&Gap, Vec<String>> = BTreeMap::new();
    for pull in pulls {
        for gap in &pull.gaps {
            let number = format!("#{}", pull.pr_number);
            numbers.entry(gap).or_default().push(number);
        }
    }
    let mut gaps = Vec::new();
    for (Gap { what, why }, numbers) in numbers {
        gaps.push(Gap::new(format!("{what}, for {}", numbers.join(", ")), why));
    }
    gaps
}
