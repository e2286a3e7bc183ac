//! The reads of a commit and of a branch, on the default branch.

use jiff::Timestamp;

use super::trial::{Purpose, Trial};
use crate::github::queries::external::{self, Suites};
use crate::github::queries::{commits, past};

const COMMITS: Purpose = Purpose::new(&["contents: read"], "no commit or branch can be judged");
const SUSPECTS: Purpose = Purpose::new(
    &["contents: read"],
    "the commit that broke a branch is not named",
);
const EDITS: Purpose = Purpose::new(&["contents: read"], "`backtest` settles fewer failures");
pub(super) const OTHER_CI: Purpose = Purpose::new(
    &["statuses: read", "checks: read"],
    "checks of other CI systems have no history",
);
const BRANCHES: Purpose = Purpose::new(&["actions: read"], "no branch can be judged");
const OLD_RUNS: Purpose = Purpose::new(
    &["actions: read"],
    "the start of an old breakage is not found",
);

pub(super) async fn try_all(trial: &mut Trial<'_>, branch: &str) {
    let (github, repo) = (trial.github, trial.repo);
    let head = trial
        .query("a commit", COMMITS, commits::commit(repo, "HEAD"))
        .await;
    if let Some(sha) = head.flatten().map(|commit| commit.oid) {
        trial
            .query(
                "a commit's ancestors",
                SUSPECTS,
                commits::ancestry(repo, &sha, 1),
            )
            .await;
        trial
            .query(
                "a file's commits",
                SUSPECTS,
                commits::changes_of(repo, &sha, "README.md"),
            )
            .await;
        let section = external::ancestors(repo, &sha, (1, None), Suites::Wanted);
        trial
            .query("other systems' checks on a branch", OTHER_CI, section)
            .await;
        let section = past::edits_of(repo, &sha, "README.md", 1);
        trial.query("when a file changed", EDITS, section).await;
        trial
            .read(
                "a commit's patches",
                SUSPECTS,
                github.patches_between(repo, &sha, &sha),
            )
            .await;
    }
    trial
        .read(
            "a branch's runs",
            BRANCHES,
            github.branch_runs(repo, branch, "push"),
        )
        .await;
    let workflows = trial
        .read("the workflows", BRANCHES, github.workflows(repo))
        .await;
    if let Some(workflow) = workflows.and_then(|listed| listed.items.into_iter().next()) {
        let newest = github.branch_runs_of(repo, workflow.id, branch, "push");
        trial
            .read("a workflow's runs on a branch", BRANCHES, newest)
            .await;
        let older = github.branch_runs_until(repo, workflow.id, branch, Some(Timestamp::now()));
        trial.read("a branch's older runs", OLD_RUNS, older).await;
    }
}
