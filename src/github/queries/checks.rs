//! Check suites, check runs and commit statuses.

use jiff::Timestamp;
use serde::Deserialize;

use super::pulls::{CommitOf, Named};
use super::{Oid, PAGE_INFO, Page, after, in_commit, in_nodes, in_pull, literal};
use crate::github::actions::Step;
use crate::github::{Repo, Section};

const RED: &str =
    "conclusions: [FAILURE, TIMED_OUT, CANCELLED, STARTUP_FAILURE, ACTION_REQUIRED, STALE]";
const CHECK_RUN: &str = "id databaseId name status conclusion startedAt completedAt detailsUrl";
const STATE: &str = "status conclusion updatedAt workflowRun { runAttempt databaseId }";
/// `runAttempt` comes first in every `workflowRun`, so that it can be taken out for older servers.
const SUITE: &str = "id status conclusion createdAt updatedAt app { name slug } commit { oid } \
                     workflowRun { runAttempt databaseId event url workflow { databaseId name resourcePath } }";

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct CheckRun {
    pub id: String,
    pub database_id: u64,
    pub name: String,
    pub status: String,
    pub conclusion: Option<String>,
    pub started_at: Option<Timestamp>,
    pub completed_at: Option<Timestamp>,
    pub details_url: Option<String>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Suite {
    pub id: String,
    pub status: String,
    pub conclusion: Option<String>,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
    /// `None` for a private app, which a workflow's token may not see.
    pub app: Option<App>,
    pub commit: Oid,
    pub workflow_run: Option<WorkflowRun>,
    /// It has a run, which could not be read.
    #[serde(default)]
    pub workflow_run_failed: bool,
}

#[derive(Debug, Deserialize)]
pub(crate) struct App {
    pub name: String,
    pub slug: String,
}

impl Suite {
    pub fn is_of_actions(&self) -> bool {
        self.app
            .as_ref()
            .is_some_and(|app| app.slug == "github-actions")
    }
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct WorkflowRun {
    pub database_id: u64,
    pub event: String,
    /// `None` on Enterprise Server before 3.22, until it is filled in.
    pub run_attempt: Option<u32>,
    pub url: String,
    pub workflow: Workflow,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Workflow {
    pub database_id: u64,
    pub name: String,
    /// `/owner/name/actions/workflows/ci.yml`
    pub resource_path: Option<String>,
}

/// A suite that is judged. Of its other jobs only the names are taken, since a commit can have
/// hundreds.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct JudgedSuite {
    #[serde(flatten)]
    pub suite: Suite,
    pub red: Page<CheckRun>,
    pub latest_red: Page<CheckRun>,
    pub unfinished: Page<CheckRun>,
    pub passed: Page<Named>,
    pub skipped: Page<Named>,
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum Attempts {
    All,
    Latest,
}

fn red_runs(attempts: Attempts, cursor: Option<&str>) -> String {
    let kind = match attempts {
        Attempts::All => "ALL",
        Attempts::Latest => "LATEST",
    };
    format!(
        "checkRuns(first: 100{}, filterBy: {{checkType: {kind}, {RED}}}) {{ {PAGE_INFO} nodes {{ {CHECK_RUN} }} }}",
        after(cursor)
    )
}

fn judged_suite() -> String {
    format!(
        "{SUITE} red: {} latestRed: {} \
         unfinished: checkRuns(first: 100, filterBy: {{checkType: LATEST, statuses: [QUEUED, IN_PROGRESS, WAITING, PENDING, REQUESTED]}}) \
         {{ totalCount nodes {{ {CHECK_RUN} }} }} \
         passed: checkRuns(first: 100, filterBy: {{checkType: LATEST, conclusions: [SUCCESS]}}) {{ totalCount nodes {{ name }} }} \
         skipped: checkRuns(first: 100, filterBy: {{checkType: LATEST, conclusions: [SKIPPED, NEUTRAL]}}) {{ totalCount nodes {{ name }} }}",
        red_runs(Attempts::All, None),
        red_runs(Attempts::Latest, None),
    )
}

fn judged_suites(cursor: Option<&str>) -> String {
    format!(
        "checkSuites(first: 50{}) {{ {PAGE_INFO} nodes {{ {} }} }}",
        after(cursor),
        judged_suite()
    )
}

/// The suites of a pull request's head, before its SHA is known. GitHub lists only 250 commits, so check the SHA.
pub(crate) fn suites_of_head(repo: &Repo, number: u64) -> Section<Option<Page<JudgedSuite>>> {
    let selection = format!(
        "commits(last: 1) {{ nodes {{ commit {{ {} }} }} }}",
        judged_suites(None)
    );
    Section::new(
        in_pull(repo, number, &selection),
        "/pullRequest/commits/nodes/0/commit/checkSuites",
        50,
    )
}

pub(crate) fn suites_of_commit(
    repo: &Repo,
    sha: &str,
    cursor: Option<&str>,
) -> Section<Page<JudgedSuite>> {
    Section::new(
        in_commit(repo, sha, &judged_suites(cursor)),
        "/object/checkSuites",
        50,
    )
}

pub(crate) fn red_runs_of_suite(
    suite: &str,
    attempts: Attempts,
    cursor: Option<&str>,
) -> Section<Page<CheckRun>> {
    Section::new(
        in_nodes(
            &[suite.to_owned()],
            "CheckSuite",
            &red_runs(attempts, cursor),
        ),
        "/0/checkRuns",
        10,
    )
}

#[derive(Debug, Deserialize)]
pub(crate) struct LastResults {
    pub red: Page<CheckRun>,
    pub passed: Page<Named>,
}

/// How the jobs of a suite's latest attempt ended.
pub(crate) fn last_results(suite: &str) -> Section<LastResults> {
    let selection = format!(
        "red: {} passed: checkRuns(first: 100, filterBy: {{checkType: LATEST, conclusions: [SUCCESS]}}) {{ nodes {{ name }} }}",
        red_runs(Attempts::Latest, None)
    );
    Section::new(
        in_nodes(&[suite.to_owned()], "CheckSuite", &selection),
        "/0",
        10,
    )
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct CommitSuites {
    pub oid: String,
    pub check_suites: Page<Suite>,
}

/// The first ones, since bots and schedules file theirs under a commit long after its own CI.
fn commit_suites() -> String {
    format!("oid checkSuites(first: 100) {{ totalCount nodes {{ {SUITE} }} }}")
}

/// The latest statuses of the head and of the four commits before it.
pub(crate) fn statuses_of_pushes(
    repo: &Repo,
    number: u64,
) -> Section<Page<CommitOf<PushStatuses>>> {
    let selection = format!(
        "commits(last: 5) {{ nodes {{ commit {{ oid {} }} }} }}",
        statuses(Some(number))
    );
    Section::new(in_pull(repo, number, &selection), "/pullRequest/commits", 5)
}

#[derive(Debug, Deserialize)]
pub(crate) struct PushStatuses {
    pub oid: String,
    pub status: Option<Contexts>,
}

/// The suites of the head and of the four commits before it, without their jobs.
pub(crate) fn suites_of_pushes(repo: &Repo, number: u64) -> Section<Page<CommitOf<CommitSuites>>> {
    let selection = format!(
        "commits(last: 5) {{ nodes {{ commit {{ {} }} }} }}",
        commit_suites()
    );
    Section::new(
        in_pull(repo, number, &selection),
        "/pullRequest/commits",
        20,
    )
}

/// A revision and its nearest ancestors, as of `until`, with their suites.
pub(crate) fn lineage(
    repo: &Repo,
    revision: &str,
    until: Option<Timestamp>,
) -> Section<Option<Page<CommitSuites>>> {
    let until = until
        .map(|time| format!(", until: {}", literal(time)))
        .unwrap_or_default();
    let selection = format!(
        "history(first: 6{until}) {{ nodes {{ {} }} }}",
        commit_suites()
    );
    Section::new(in_commit(repo, revision, &selection), "/object/history", 20)
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct SuiteRuns {
    pub id: String,
    pub check_runs: Page<CheckRun>,
    /// Those of the latest attempt, where that was asked.
    pub latest: Option<Page<NodeId>>,
}

#[derive(Debug, Deserialize)]
pub(crate) struct NodeId {
    pub id: String,
}

/// The failed jobs of every attempt, at most `limit` a suite.
pub(crate) fn failures(suites: &[String], limit: usize) -> Section<Vec<Option<SuiteRuns>>> {
    let selection = format!(
        "checkRuns(first: {limit}, filterBy: {{checkType: ALL, conclusions: [FAILURE]}}) {{ totalCount nodes {{ {CHECK_RUN} }} }}"
    );
    Section::new(
        in_nodes(suites, "CheckSuite", &selection),
        "",
        suites.len() * limit.div_ceil(50),
    )
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct SuiteWithJobs {
    #[serde(flatten)]
    pub state: SuiteState,
    pub check_runs: Page<CheckRun>,
    /// Only counts those of the latest attempt.
    pub latest: Page<NodeId>,
}

/// A page of a suite's listings of every attempt, whatever their result.
pub(crate) fn all_jobs(suite: &str, cursor: Option<&str>) -> Section<Option<SuiteWithJobs>> {
    let selection = format!(
        "{STATE} checkRuns(first: 100{}, filterBy: {{checkType: ALL}}) {{ {PAGE_INFO} nodes {{ {CHECK_RUN} }} }} \
         latest: checkRuns(first: 1, filterBy: {{checkType: LATEST}}) {{ totalCount nodes {{ id }} }}",
        after(cursor)
    );
    Section::new(
        in_nodes(&[suite.to_owned()], "CheckSuite", &selection),
        "/0",
        2,
    )
}

/// Every listing of one job's name, whatever its result.
pub(crate) fn tries(suites: &[String], name: &str) -> Section<Vec<Option<SuiteRuns>>> {
    let selection = format!(
        "checkRuns(first: 100, filterBy: {{checkType: ALL, checkName: {name}}}) {{ totalCount nodes {{ {CHECK_RUN} }} }} \
         latest: checkRuns(first: 20, filterBy: {{checkType: LATEST, checkName: {name}}}) {{ nodes {{ id }} }}",
        name = literal(name)
    );
    Section::new(
        in_nodes(suites, "CheckSuite", &selection),
        "",
        suites.len().div_ceil(4),
    )
}

#[derive(Debug, Deserialize)]
pub(crate) struct SuitePulls {
    pub id: String,
    pub commit: AssociatedPulls,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct AssociatedPulls {
    pub associated_pull_requests: Page<MergedHead>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct MergedHead {
    pub merged: bool,
    pub head_ref_oid: String,
}

pub(crate) fn merged_heads(suites: &[String]) -> Section<Vec<Option<SuitePulls>>> {
    let selection = "commit { associatedPullRequests(first: 3) { nodes { merged headRefOid } } }";
    Section::new(
        in_nodes(suites, "CheckSuite", selection),
        "",
        suites.len().div_ceil(2),
    )
}

#[derive(Debug, Deserialize)]
pub(crate) struct CheckOutput {
    pub id: String,
    pub title: Option<String>,
    pub summary: Option<String>,
    pub text: Option<String>,
    pub annotations: Option<Page<Annotation>>,
    pub steps: Option<Page<Step>>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Annotation {
    pub annotation_level: Option<String>,
    pub title: Option<String>,
    pub message: String,
    pub path: String,
    pub location: Location,
}

#[derive(Debug, Deserialize)]
pub(crate) struct Location {
    pub start: Position,
}

#[derive(Debug, Deserialize)]
pub(crate) struct Position {
    pub line: u32,
}

pub(crate) fn outputs(check_runs: &[String]) -> Section<Vec<Option<CheckOutput>>> {
    let selection = "title summary text annotations(first: 50) { totalCount nodes { annotationLevel title message path location { start { line } } } } \
                     steps(first: 100) { totalCount nodes { name conclusion } }";
    Section::new(
        in_nodes(check_runs, "CheckRun", selection),
        "",
        check_runs.len(),
    )
}

#[derive(Debug, Deserialize)]
pub(crate) struct Notes {
    pub id: String,
    pub annotations: Option<Page<Note>>,
}

#[derive(Debug, Deserialize)]
pub(crate) struct Note {
    pub title: Option<String>,
    pub message: String,
}

/// Only the annotations, of which a job has at most 50.
pub(crate) fn notes(check_runs: &[String]) -> Section<Vec<Option<Notes>>> {
    let selection = "annotations(first: 50) { totalCount nodes { title message } }";
    Section::new(
        in_nodes(check_runs, "CheckRun", selection),
        "",
        check_runs.len().div_ceil(4),
    )
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Requirement {
    pub id: String,
    pub is_required: bool,
}

pub(crate) fn requirements(check_runs: &[String], pull: u64) -> Section<Vec<Option<Requirement>>> {
    let selection = format!("isRequired(pullRequestNumber: {pull})");
    Section::new(
        in_nodes(check_runs, "CheckRun", &selection),
        "",
        check_runs.len().div_ceil(4),
    )
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Status {
    pub id: String,
    pub context: String,
    pub state: String,
    pub description: Option<String>,
    pub target_url: Option<String>,
    pub created_at: Timestamp,
    /// `None` without a pull request.
    pub is_required: Option<bool>,
}

#[derive(Debug, Deserialize)]
pub(crate) struct CommitStatuses {
    pub status: Option<Contexts>,
}

#[derive(Debug, Deserialize)]
pub(crate) struct Contexts {
    pub contexts: Vec<Status>,
}

pub(super) fn statuses(pull: Option<u64>) -> String {
    let is_required = pull.map(|pull| format!("isRequired(pullRequestNumber: {pull}) "));
    format!(
        "status {{ contexts {{ id context state description targetUrl createdAt {}}} }}",
        is_required.unwrap_or_default()
    )
}

/// The latest status of each context on a pull request's last listed commit.
pub(crate) fn statuses_of_head(repo: &Repo, number: u64) -> Section<Option<CommitStatuses>> {
    let selection = format!(
        "commits(last: 1) {{ nodes {{ commit {{ {} }} }} }}",
        statuses(Some(number))
    );
    Section::new(
        in_pull(repo, number, &selection),
        "/pullRequest/commits/nodes/0/commit",
        5,
    )
}

pub(crate) fn statuses_of_commit(
    repo: &Repo,
    pull: Option<u64>,
    sha: &str,
) -> Section<Option<CommitStatuses>> {
    Section::new(in_commit(repo, sha, &statuses(pull)), "/object", 5)
}

/// Only to learn whether statuses can be read.
pub(crate) fn statuses_of_default_branch(repo: &Repo) -> Section<serde_json::Value> {
    Section::new(
        in_commit(repo, "HEAD", "status { contexts { context } }"),
        "/object",
        1,
    )
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct SuiteState {
    pub status: String,
    pub conclusion: Option<String>,
    pub updated_at: Timestamp,
    pub workflow_run: Option<Attempt>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Attempt {
    pub run_attempt: Option<u32>,
}

/// All that can change about runs.
pub(crate) fn states(suites: &[String]) -> Section<Vec<Option<SuiteState>>> {
    Section::new(
        in_nodes(suites, "CheckSuite", STATE),
        "",
        suites.len().div_ceil(2),
    )
}
