//! From what the user named to its subject.

use super::Target;
use crate::collect::{CollectError, SubjectId, reading};
use crate::github::queries::pulls::{self, PullHead};
use crate::github::{Batch, GitHub, GitHubError, Repo, actions};
use crate::repository::address::{self, RepoAddress};
use crate::repository::git;
use crate::snapshot::{JobId, PullNumber, RunId};
use crate::text::regex;

/// When it is set, a run or a commit without a pull request is an error, and is not judged.
const ONLY_PULL_REQUESTS: &str = "CI_FLAKE_ONLY_PULL_REQUESTS";
const MAX_NUMBERS_SHOWN: usize = 5;

#[derive(Debug, thiserror::Error)]
pub(crate) enum TargetError {
    #[error("{0} has no workflow run {1}. Check the id; for a job, give its address.")]
    NoRun(Repo, RunId),
    #[error(
        "{0} has no job {1} of GitHub Actions. For another app's check, name its pull request or commit."
    )]
    NoJob(Repo, JobId),
    #[error(
        "{0} belongs to no pull request, so there is nothing to classify. Give a pull request's \
         number."
    )]
    NoPullFor(String),
    #[error(
        "`current` needs a checked-out branch, and there is none here. Give the pull request's \
         number."
    )]
    NoBranch,
    #[error(
        "{0} has no pull request from the branch {1}. Open one, give its number, or judge the branch with --branch {1}."
    )]
    NoPullFromBranch(Repo, String),
    #[error(
        "{1} is no command, and no branch with an open pull request in {0}. To judge a branch itself, give --branch {1}, and for a commit --commit SHA."
    )]
    NoOpenPull(Repo, String),
    #[error("Several open pull requests come from a branch called {}: {}. Give the number of one.", .0, .1.join(", "))]
    SeveralPulls(String, Vec<String>),
    #[error(transparent)]
    Read(#[from] CollectError),
}

impl Target {
    pub(super) async fn find(
        &self,
        github: &GitHub,
        repo: &Repo,
    ) -> Result<SubjectId, TargetError> {
        Ok(match self {
            Self::Pull(number) => SubjectId::Pull(*number),
            Self::Current => SubjectId::Pull(pull_of_checkout(github, repo).await?),
            Self::PullFrom(branch) => SubjectId::Pull(open_pull_from(github, repo, branch).await?),
            Self::Run(id, hint) => subject_of_run(github, repo, *id, *hint).await?,
            Self::Job(id) => match github.run_of_job(repo, id.0).await {
                Err(GitHubError::NotFound) => return Err(TargetError::NoJob(repo.clone(), *id)),
                run => {
                    let run = RunId(run.map_err(reading("the job"))?);
                    subject_of_run(github, repo, run, None).await?
                }
            },
            Self::Commit(sha) => match pull_of_commit(github, repo, sha).await? {
                Some(number) => SubjectId::Pull(number),
                None => without_a_pull(sha, None, format!("Commit {sha}, as a head,"))?,
            },
            Self::Branch(name) => SubjectId::Branch(name.clone()),
        })
    }
}

/// `named` is what the user gave, for the error.
fn without_a_pull(sha: &str, run: Option<RunId>, named: String) -> Result<SubjectId, TargetError> {
    if std::env::var_os(ONLY_PULL_REQUESTS).is_some_and(|value| !value.is_empty()) {
        return Err(TargetError::NoPullFor(named));
    }
    Ok(SubjectId::Commit(sha.to_owned(), run))
}

/// GitHub itself lists no pull request for a fork's run.
async fn subject_of_run(
    github: &GitHub,
    repo: &Repo,
    id: RunId,
    hint: Option<PullNumber>,
) -> Result<SubjectId, TargetError> {
    let run = match github.run(repo, id.0).await {
        Err(GitHubError::NotFound) => return Err(TargetError::NoRun(repo.clone(), id)),
        other => other.map_err(reading("the workflow run"))?,
    };
    // A fork can give its branch any name, so only the event proves a queue.
    let number = if run.event == "merge_group" {
        run.head_branch.as_deref().and_then(pull_in_queue_branch)
    } else {
        let found = pull_from_branch_of(github, repo, &run, hint).await;
        found.map_err(reading("the run's pull request"))?
    };
    match number {
        Some(number) => Ok(SubjectId::Pull(number)),
        None => without_a_pull(
            &run.head_sha,
            Some(id),
            format!("Run {id}, of the event {},", run.event),
        ),
    }
}

fn pull_in_queue_branch(branch: &str) -> Option<PullNumber> {
    let found = regex!(r"/pr-(\d+)-[0-9a-f]+$").captures(branch)?;
    PullNumber::new(found[1].parse().ok()?)
}

async fn pull_from_branch_of(
    github: &GitHub,
    repo: &Repo,
    run: &actions::Run,
    hint: Option<PullNumber>,
) -> Result<Option<PullNumber>, GitHubError> {
    let from = run.head_repository.as_ref();
    let owner = from.and_then(|from| from.full_name.split('/').next());
    let (Some(owner), Some(branch)) = (owner, &run.head_branch) else {
        return Ok(None);
    };
    let candidates = github.pulls_from(repo, owner, branch).await?;
    // The branch may have moved on since a pull request's run. A push to it is the pull request's
    // only at its head.
    let likeliest = candidates
        .iter()
        .filter(|pull| pull.head.sha == run.head_sha || run.event.starts_with("pull_request"))
        .min_by_key(|pull| {
            (
                Some(PullNumber(pull.number)) != hint,
                pull.head.sha != run.head_sha,
                pull.state != "open",
            )
        });
    Ok(likeliest.map(|pull| PullNumber(pull.number)))
}

async fn pull_of_commit(
    github: &GitHub,
    repo: &Repo,
    sha: &str,
) -> Result<Option<PullNumber>, TargetError> {
    // GitHub's own lookup by commit misses a fork's.
    let mut cursor = None::<String>;
    loop {
        let open = github.ask(pulls::open(repo, cursor.as_deref())).await;
        let open = open.map_err(reading("the open pull requests"))?;
        let mut pulls = open.nodes.iter();
        if let Some(pull) = pulls.find(|pull| pull.head_ref_oid.starts_with(sha)) {
            return Ok(Some(PullNumber(pull.number)));
        }
        cursor = open.next();
        if cursor.is_none() {
            return Ok(None);
        }
    }
}

/// An open pull request comes before a closed one.
async fn pull_of_checkout(github: &GitHub, repo: &Repo) -> Result<PullNumber, TargetError> {
    let local = git::branch().ok_or(TargetError::NoBranch)?;
    if let Some(number) = pull_tracked_by(&local) {
        return Ok(number);
    }
    // A new branch often tracks the one that it started from, so the name that it is pushed under
    // is asked for, and not the tracked one.
    let mut names = vec![local.clone()];
    names.extend(git::pushed_branch());
    names.dedup();
    let remotes = address::remotes();
    for name in names {
        let candidates = github.ask(pulls::from_branch(repo, &name)).await;
        let candidates = candidates.map_err(reading("the branch's pull requests"))?;
        let ours = candidates.nodes.iter().filter(|its| is_ours(its, &remotes));
        if let Some(pull) = ours.min_by_key(|pull| pull.state != "OPEN") {
            return Ok(PullNumber(pull.number));
        }
    }
    Err(TargetError::NoPullFromBranch(repo.clone(), local))
}

/// `name` may be `OWNER:BRANCH`. Otherwise a stranger's fork is taken only where it is the only one.
async fn open_pull_from(
    github: &GitHub,
    repo: &Repo,
    name: &str,
) -> Result<PullNumber, TargetError> {
    let (owner, branch) = match name.split_once(':') {
        Some((owner, branch)) => (Some(owner), branch),
        None => (None, name),
    };
    let mut batch = Batch::default();
    let repository = batch.add(pulls::repository(repo));
    let candidates = batch.add(pulls::from_branch(repo, branch));
    let mut replies = github.send(batch).await;
    let candidates = replies.take(candidates);
    let mut open = candidates
        .map_err(reading("the branch's pull requests"))?
        .nodes;
    open.retain(|pull| pull.state == "OPEN" && owner.is_none_or(|owner| is_from(pull, owner)));
    let default = replies
        .take(repository)
        .ok()
        .and_then(|its| its.default_branch_ref);
    let remotes = address::remotes();
    // Whoever says `main` does not mean a stranger's.
    let is_the_default = default.is_none_or(|its| its.name == name);
    if is_the_default || open.iter().any(|pull| is_ours(pull, &remotes)) {
        open.retain(|pull| is_ours(pull, &remotes));
    }
    match open.as_slice() {
        [] => Err(TargetError::NoOpenPull(repo.clone(), name.to_owned())),
        [only] => Ok(PullNumber(only.number)),
        several => {
            let numbers = several
                .iter()
                .take(MAX_NUMBERS_SHOWN)
                .map(|pull| format!("#{}", pull.number));
            Err(TargetError::SeveralPulls(
                name.to_owned(),
                numbers.collect(),
            ))
        }
    }
}

fn is_from(pull: &PullHead, owner: &str) -> bool {
    let from = pull.head_repository.as_ref();
    let from = from.and_then(|from| Repo::parse(&from.name_with_owner));
    from.is_some_and(|from| from.owner.eq_ignore_ascii_case(owner))
}

/// `gh pr checkout` has a fork's branch track the pull request's own ref.
fn pull_tracked_by(branch: &str) -> Option<PullNumber> {
    let tracked = git::tracked_ref(branch)?;
    let digits = tracked.strip_prefix("refs/pull/")?.strip_suffix("/head")?;
    PullNumber::new(digits.parse().ok()?)
}

/// Many forks have a branch called `main` or `patch-1`, so the fork must be one of our remotes.
fn is_ours(pull: &PullHead, remotes: &[RepoAddress]) -> bool {
    let from = pull.head_repository.as_ref();
    let fork = from.and_then(|from| Repo::parse(&from.name_with_owner));
    !pull.is_cross_repository || fork.is_some_and(|fork| remotes.iter().any(|its| its.is(&fork)))
}
