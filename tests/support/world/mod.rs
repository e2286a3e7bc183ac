//! One invented repository, `acme/shop`, as plain data with a builder over it.
//!
//! ```ignore
//! world.commit(300).ci([pass("unit")]);
//! world.pull(7).files(["src/cart.py"]).push(60).ci([fail("unit", log::tsc("cart.ts"))]).rerun([pass("unit")]);
//! ```
//!
//! Times are minutes ago. Parents and tested bases follow from the times, so a story may be told in any order.

mod comment;
mod commit;
mod git;
mod job;
mod pull;
mod suite;

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};

pub use comment::{BOT, Comment};
pub use commit::{Commit, CommitBuilder, Line, Status};
pub use git::{Files, Git, GitCommit, blob_sha};
pub use job::{
    Annotation, Artifact, Job, Log, cancelled, cancelled_after, fail, pass, pass_with, reporter,
    running, skipped,
};
pub use pull::{Pull, PullBuilder};
pub use suite::{CheckRun, Run, Suite, SuiteBuilder};

pub const DEFAULT_BRANCH: &str = "main";
/// The start of every link. It is only ever printed.
pub const WEB: &str = "https://github.example";
pub const DAY: i64 = 24 * 60;

pub struct World {
    /// `owner/name`.
    pub name: String,
    pub former_names: Vec<String>,
    pub commits: Vec<Commit>,
    pub pulls: Vec<Pull>,
    /// On every pull request, oldest first.
    pub comments: Vec<Comment>,
    /// As the listing of issues shows them, but with labels as plain names. Oldest first.
    pub issues: Vec<serde_json::Value>,
    pub suites: Vec<Suite>,
    /// Every posting, oldest first.
    pub statuses: Vec<Status>,
    /// What the base branch's protection requires.
    pub required_checks: Vec<String>,
    /// What a ruleset requires. Neither list includes the other.
    pub ruleset_checks: Vec<String>,
    /// The default branch's files, by path.
    pub files: BTreeMap<String, String>,
    pub git: Git,
    pub workflows_may_open_pulls: bool,
    /// What the token's owner may do, as GraphQL spells it.
    pub viewer_permission: &'static str,
    /// Whether the token has the permission `actions: read`.
    pub may_read_actions: bool,
    /// Enterprise Server before 3.22 has no `runAttempt` in its schema.
    pub has_run_attempt: bool,
    /// The names of workflows that a ruleset imposes, which live in another repository.
    pub imposed_workflows: Vec<&'static str>,
    pub disabled_workflows: Vec<&'static str>,
    workflows: Vec<String>,
    now: Timestamp,
    last_id: u64,
}

impl World {
    /// A repository with one commit, a year old.
    pub fn new() -> Self {
        let mut world = Self {
            name: "acme/shop".to_owned(),
            former_names: Vec::new(),
            commits: Vec::new(),
            pulls: Vec::new(),
            comments: Vec::new(),
            issues: Vec::new(),
            suites: Vec::new(),
            statuses: Vec::new(),
            required_checks: Vec::new(),
            ruleset_checks: Vec::new(),
            files: BTreeMap::new(),
            git: Git::default(),
            workflows_may_open_pulls: true,
            viewer_permission: "WRITE",
            may_read_actions: true,
            has_run_attempt: true,
            imposed_workflows: Vec::new(),
            disabled_workflows: Vec::new(),
            workflows: Vec::new(),
            now: Timestamp::from_second(Timestamp::now().as_second())
                .expect("the present is a time"),
            // GitHub's ids no longer fit 32 bits.
            last_id: 5_000_000_000,
        };
        world.commit(365 * DAY);
        world
    }

    /// Commits to the default branch.
    pub fn commit(&mut self, minutes_ago: i64) -> CommitBuilder<'_> {
        self.commit_on(DEFAULT_BRANCH, minutes_ago)
    }

    pub fn commit_on(&mut self, branch: &str, minutes_ago: i64) -> CommitBuilder<'_> {
        CommitBuilder::add(self, Line::Branch(branch.to_owned()), minutes_ago)
    }

    /// Returns to a commit, to add checks to it.
    pub fn at_commit(&mut self, sha: &str) -> CommitBuilder<'_> {
        let index = self.commits.iter().position(|commit| commit.sha == sha);
        CommitBuilder {
            index: index.expect("the commit exists"),
            world: self,
        }
    }

    /// Opens a pull request, or returns to it. Unless told otherwise it shares no author and no file with another,
    /// and changes only documentation, so that nothing is held.
    pub fn pull(&mut self, number: u64) -> PullBuilder<'_> {
        PullBuilder::open(self, number)
    }

    /// Returns to a workflow run, to rerun or finish it.
    pub fn run(&mut self, id: u64) -> SuiteBuilder<'_> {
        let index = self
            .suites
            .iter()
            .position(|suite| suite.run.as_ref().is_some_and(|run| run.id == id));
        SuiteBuilder {
            index: index.expect("the run exists"),
            world: self,
        }
    }

    pub fn require(&mut self, check: &str) {
        self.required_checks.push(check.to_owned());
    }

    pub fn require_by_ruleset(&mut self, check: &str) {
        self.ruleset_checks.push(check.to_owned());
    }

    /// Puts a file on the default branch.
    pub fn file(&mut self, path: &str, text: &str) {
        self.files.insert(path.to_owned(), text.to_owned());
    }

    pub fn rename(&mut self, name: &str) {
        self.former_names
            .push(std::mem::replace(&mut self.name, name.to_owned()));
    }

    pub fn is_or_was_named(&self, name: &str) -> bool {
        self.former_names
            .iter()
            .chain([&self.name])
            .any(|known| known.eq_ignore_ascii_case(name))
    }

    pub fn link(&self, path: &str) -> String {
        format!("{WEB}/{}/{path}", self.name)
    }

    pub fn time(&self, minutes_ago: i64) -> Timestamp {
        self.now - SignedDuration::from_mins(minutes_ago)
    }

    pub fn new_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }

    fn workflow_id(&mut self, name: &str) -> u64 {
        let position = self
            .workflows
            .iter()
            .position(|known| known == name)
            .unwrap_or_else(|| {
                self.workflows.push(name.to_owned());
                self.workflows.len() - 1
            });
        900 + position as u64
    }
}
