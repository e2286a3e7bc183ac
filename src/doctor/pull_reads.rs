//! Every GraphQL query, and the REST reads of a change, on the pull request that was updated last.

use super::commit_reads::OTHER_CI;
use super::trial::{Purpose, Trial};
use crate::github::GitHubError;
use crate::github::queries::checks::{self, Attempts, JudgedSuite};
use crate::github::queries::external::{self, Suites};
use crate::github::queries::pulls::{self, PullHead};
use crate::github::queries::{listing, past, required};

const SYSTEMS: Purpose = Purpose::new(
    OTHER_CI.permissions,
    "`backtest` leaves out other CI systems",
);
const VERDICT: Purpose = Purpose {
    permissions: &["pull-requests: read"],
    cost: None,
};
const FINDING: Purpose = Purpose::new(
    &["pull-requests: read"],
    "a pull request is found only by its number",
);
const LISTING: Purpose = Purpose::new(&["pull-requests: read"], "`list` does not work");
const BACKTEST: Purpose = Purpose::new(&["pull-requests: read"], "`backtest` does not work");
const PUBLISHING: Purpose = Purpose::new(&["pull-requests: read"], "nothing can be published");
const CONFLICTS: Purpose = Purpose::new(&["pull-requests: read"], "a conflict may go unseen");
const CHANGE: Purpose = Purpose::new(
    &["pull-requests: read"],
    "fewer failures are cleared, since the change is not seen",
);
const LAYOUT: Purpose = Purpose::new(
    &["contents: read"],
    "fewer failures are cleared, since the repository's packages are not seen",
);
const OTHER_PULLS: Purpose = Purpose::new(
    &["pull-requests: read"],
    "failures on other pull requests clear less",
);
const REQUIRED: Purpose = Purpose::new(
    &["contents: read"],
    "a green pull request may be only `unverified`",
);
const CHECKS: Purpose = Purpose::new(
    &["checks: read"],
    "some checks are not seen, and a green pull request may be only `unverified`",
);
const RUNS: Purpose = Purpose::new(
    &["actions: read"],
    "no log is read, and no failure is cleared",
);
const HISTORY: Purpose = Purpose::new(
    &["checks: read"],
    "fewer failures are cleared, since other runs are not seen",
);
const MUTED: Purpose = Purpose::new(
    &["checks: read"],
    "the ledger does not learn of muted failures",
);
const DETAILS: Purpose = Purpose::new(
    &["checks: read"],
    "a lost runner or a time limit may not be recognised",
);
const IS_REQUIRED: Purpose = Purpose::new(
    &["checks: read"],
    "the report does not say which checks a merge requires",
);
const STATUSES: Purpose = Purpose::new(
    &["statuses: read"],
    "the checks of other CI systems are not seen whole",
);

pub(super) async fn try_all(trial: &mut Trial<'_>, number: Option<u64>) {
    let repo = trial.repo;
    trial
        .query("the token's owner", PUBLISHING, pulls::viewer())
        .await;
    trial
        .query("the open pull requests", FINDING, pulls::open(repo, None))
        .await;
    let section = listing::open(repo, Some("bug"), None);
    trial
        .query("the pull requests with a label", LISTING, section)
        .await;
    let section = past::updated_pulls(repo, None);
    trial
        .query("the pull requests of any state", BACKTEST, section)
        .await;
    let section = external::checked_pulls(repo, None, Suites::Wanted);
    trial
        .query("other systems' checks on pull requests", OTHER_CI, section)
        .await;
    trial
        .query(
            "which CI systems are in use",
            SYSTEMS,
            external::sample(repo),
        )
        .await;
    let Some(number) = number else {
        return trial.skip("the reads of a pull request, since the repository has none");
    };
    let section = external::last_commits(repo, number, Suites::Wanted);
    trial
        .query("other systems' checks on earlier pushes", OTHER_CI, section)
        .await;
    let section = past::contents_of_pull(repo, number);
    trial
        .query("a pull request's commits and files", BACKTEST, section)
        .await;
    let section = listing::named(repo, number);
    trial
        .query("a pull request's title and labels", LISTING, section)
        .await;
    trial
        .query(
            "a pull request's head",
            PUBLISHING,
            pulls::head(repo, number),
        )
        .await;
    let Some(pull) = trial
        .query("a pull request", VERDICT, pulls::pull(repo, number))
        .await
    else {
        return trial.skip("the reads that follow from a pull request");
    };
    try_the_change(trial, &pull.head).await;
    try_what_a_merge_needs(trial, &pull.head).await;
    try_statuses(trial, &pull.head).await;
    try_suites(trial, &pull.head).await;
}

async fn try_the_change(trial: &mut Trial<'_>, pull: &PullHead) {
    let (github, repo) = (trial.github, trial.repo);
    let (branch, sha) = (&pull.head_ref_name, &pull.head_ref_oid);
    trial
        .query(
            "the changed files",
            CHANGE,
            pulls::files(repo, pull.number, None),
        )
        .await;
    trial
        .read("the patches", CHANGE, github.patches(repo, pull.number, 1))
        .await;
    trial
        .read("a commit's tree", LAYOUT, github.paths(repo, sha))
        .await;
    trial
        .query(
            "a commit's file",
            LAYOUT,
            pulls::file_at(repo, sha, "README.md"),
        )
        .await;
    trial
        .query(
            "a branch's pull requests",
            FINDING,
            pulls::from_branch(repo, branch),
        )
        .await;
    let section = pulls::with_changes_from_branch(repo, branch);
    trial
        .query("a branch's changes", OTHER_PULLS, section)
        .await;
    let section = pulls::with_changes_of_commit(repo, sha);
    trial
        .query("a commit's pull requests", OTHER_PULLS, section)
        .await;
}

async fn try_what_a_merge_needs(trial: &mut Trial<'_>, pull: &PullHead) {
    let (github, repo, number) = (trial.github, trial.repo, pull.number);
    trial
        .query(
            "whether there is a conflict",
            CONFLICTS,
            pulls::mergeable(repo, number),
        )
        .await;
    // The base of a closed pull request may have been deleted.
    if pull.state != "OPEN"
        && matches!(
            github.branch_head(repo, &pull.base_ref_name).await,
            Ok(None)
        )
    {
        return trial.skip("a branch's protection and rules, since the base branch is gone");
    }
    let section = required::by_protection(repo, number);
    trial
        .query("the protection that binds the token", REQUIRED, section)
        .await;
    let protection = github.protected_by(repo, &pull.base_ref_name);
    trial
        .read("a branch's protection", REQUIRED, protection)
        .await;
    match github.ask(required::by_rulesets(repo, number)).await {
        Err(GitHubError::Forbidden(message)) if message.starts_with("Upgrade to") => {
            trial.skip("a branch's rules, since the repository's plan has none");
        }
        rules => {
            trial
                .read("a branch's rules", REQUIRED, async { rules })
                .await;
        }
    }
}

async fn try_statuses(trial: &mut Trial<'_>, pull: &PullHead) {
    let (github, repo) = (trial.github, trial.repo);
    let (number, sha) = (pull.number, &pull.head_ref_oid);
    trial
        .query(
            "the head's statuses",
            STATUSES,
            checks::statuses_of_head(repo, number),
        )
        .await;
    let section = checks::statuses_of_commit(repo, Some(number), sha);
    trial.query("a commit's statuses", STATUSES, section).await;
    let section = checks::statuses_of_pushes(repo, number);
    trial
        .query("the statuses of earlier pushes", STATUSES, section)
        .await;
    trial
        .read(
            "the history of statuses",
            STATUSES,
            github.status_history(repo, sha),
        )
        .await;
}

async fn try_suites(trial: &mut Trial<'_>, pull: &PullHead) {
    let (repo, number) = (trial.repo, pull.number);
    let section = checks::suites_of_pushes(repo, number);
    trial
        .query("the checks of earlier pushes", CHECKS, section)
        .await;
    let base = format!("refs/heads/{}", pull.base_ref_name);
    let section = checks::lineage(repo, &base, Some(pull.created_at));
    trial.query("the base's checks", HISTORY, section).await;
    let section = checks::suites_of_head(repo, number);
    let Some(page) = trial.query("the head's checks", CHECKS, section).await else {
        return trial.skip("the reads that follow from the head's checks");
    };
    let suites = page.map(|page| page.nodes).unwrap_or_default();
    // This does not fail the query. Nor does a hidden app, which costs only its name.
    if suites.iter().any(|its| its.suite.workflow_run_failed) {
        trial.fail("the runs of checks", RUNS, &withheld("workflowRun"));
    }
    match suites.iter().find_map(suite_and_job) {
        Some((suite, job)) => try_a_job(trial, number, suite, job).await,
        None => trial.skip(&format!(
            "the reads of a check, since #{number} has no finished one"
        )),
    }
}

/// The suite's id, and the name of one of its finished jobs.
fn suite_and_job(judged: &JudgedSuite) -> Option<(&str, &str)> {
    let red = judged.red.nodes.first().map(|job| &job.name);
    let passed = judged.passed.nodes.first().map(|job| &job.name);
    Some((&judged.suite.id, red.or(passed)?))
}

async fn try_a_job(trial: &mut Trial<'_>, pull: u64, suite: &str, job: &str) {
    let suites = [suite.to_owned()];
    let section = checks::red_runs_of_suite(suite, Attempts::All, None);
    trial.query("a suite's red checks", CHECKS, section).await;
    trial
        .query(
            "a suite's last results",
            CHECKS,
            checks::last_results(suite),
        )
        .await;
    trial
        .query("a suite's failures", HISTORY, checks::failures(&suites, 1))
        .await;
    trial
        .query(
            "all of a suite's jobs",
            HISTORY,
            checks::all_jobs(suite, None),
        )
        .await;
    trial
        .query("a suite's state", HISTORY, checks::states(&suites))
        .await;
    trial
        .query(
            "a suite's pull requests",
            OTHER_PULLS,
            checks::merged_heads(&suites),
        )
        .await;
    let tries = trial
        .query("a check's tries", HISTORY, checks::tries(&suites, job))
        .await;
    let listed = tries.into_iter().flatten().flatten();
    let Some(check) = listed.flat_map(|its| its.check_runs.nodes).next() else {
        return trial.skip("the details of a check, since its tries were not listed");
    };
    let ids = [check.id];
    let section = checks::requirements(&ids, pull);
    trial
        .query("whether a check is required", IS_REQUIRED, section)
        .await;
    let outputs = trial
        .query("a check's output", DETAILS, checks::outputs(&ids))
        .await;
    trial
        .query("a job's notes", MUTED, checks::notes(&ids))
        .await;
    if outputs
        .iter()
        .flatten()
        .flatten()
        .any(|output| output.annotations.is_none())
    {
        trial.fail("a check's annotations", DETAILS, &withheld("annotations"));
    }
}

fn withheld(field: &str) -> GitHubError {
    GitHubError::Forbidden(format!("it did not give the field `{field}`"))
}
