//! Commits, how they descend from each other, and their statuses.

use jiff::Timestamp;
use sha2::{Digest, Sha256};

use super::{DEFAULT_BRANCH, Job, Run, SuiteBuilder, World};

pub struct Commit {
    pub sha: String,
    pub time: Timestamp,
    pub line: Line,
    pub title: String,
    /// The paths that it changes.
    pub files: Vec<String>,
}

/// Where a commit was made.
#[derive(Clone, PartialEq)]
pub enum Line {
    Branch(String),
    Pull(u64),
    /// A pull request's turn in the merge queue.
    Queue(u64),
}

pub struct Status {
    pub id: u64,
    pub sha: String,
    pub context: String,
    pub state: &'static str,
    pub description: String,
    pub created_at: Timestamp,
    /// What its address names.
    build: u64,
    address: Option<String>,
}

impl Status {
    pub fn node_id(&self) -> String {
        format!("SC_{}", self.id)
    }

    pub fn url(&self) -> String {
        let invented = format!("https://ci.example/builds/{}", self.build);
        self.address.clone().unwrap_or(invented)
    }
}

pub(super) fn sha_of(seed: &str) -> String {
    Sha256::digest(seed)
        .iter()
        .take(20)
        .map(|byte| format!("{byte:02x}"))
        .collect()
}

impl World {
    /// The commit that the start of a SHA, a branch or `HEAD` means.
    pub fn find_commit(&self, revision: &str) -> Option<&Commit> {
        let branch = if revision == "HEAD" {
            DEFAULT_BRANCH
        } else {
            revision.trim_start_matches("refs/heads/")
        };
        let by_sha = self
            .commits
            .iter()
            .find(|commit| revision.len() >= 7 && commit.sha.starts_with(revision));
        by_sha.or_else(|| self.commits_on(branch).max_by_key(|commit| commit.time))
    }

    fn commits_on(&self, branch: &str) -> impl Iterator<Item = &Commit> {
        self.commits
            .iter()
            .filter(move |commit| matches!(&commit.line, Line::Branch(name) if name == branch))
    }

    /// Every branch starts at the repository's first commit.
    pub fn tip_before(&self, branch: &str, time: Timestamp) -> Option<&Commit> {
        let on_branch = self.commits_on(branch).chain(self.commits.first());
        on_branch
            .filter(|commit| commit.time < time)
            .max_by_key(|commit| commit.time)
    }

    pub fn parent(&self, commit: &Commit) -> Option<&Commit> {
        match &commit.line {
            Line::Branch(branch) => self.tip_before(branch, commit.time),
            Line::Pull(number) | Line::Queue(number) => {
                let pull = self.find_pull(*number)?;
                match pull.commits.windows(2).find(|pair| pair[1] == commit.sha) {
                    Some(pair) => self.find_commit(&pair[0]),
                    None => self.tip_before(&pull.base, commit.time),
                }
            }
        }
    }
}

pub struct CommitBuilder<'w> {
    pub(super) world: &'w mut World,
    pub(super) index: usize,
}

impl<'w> CommitBuilder<'w> {
    pub(super) fn add(world: &'w mut World, line: Line, minutes_ago: i64) -> Self {
        let index = world.commits.len();
        world.commits.push(Commit {
            sha: sha_of(&format!("commit {index}")),
            time: world.time(minutes_ago),
            line,
            title: "Change something".to_owned(),
            files: Vec::new(),
        });
        Self { world, index }
    }

    pub fn sha(&self) -> String {
        self.world.commits[self.index].sha.clone()
    }

    pub fn titled(self, title: &str) -> Self {
        self.world.commits[self.index].title = title.to_owned();
        self
    }

    pub fn changing(self, path: &str) -> Self {
        self.world.commits[self.index].files.push(path.to_owned());
        self
    }

    /// Runs the workflow "CI".
    pub fn ci(self, jobs: impl IntoIterator<Item = Job>) -> SuiteBuilder<'w> {
        self.workflow("CI", jobs)
    }

    /// Runs a workflow, for the event that such a commit causes.
    pub fn workflow(self, name: &str, jobs: impl IntoIterator<Item = Job>) -> SuiteBuilder<'w> {
        let event = match self.world.commits[self.index].line {
            Line::Branch(_) => "push",
            Line::Pull(_) => "pull_request",
            Line::Queue(_) => "merge_group",
        };
        let (id, workflow_id) = (self.world.new_id(), self.world.workflow_id(name));
        let run = Run {
            id,
            workflow_id,
            workflow: name.to_owned(),
            event,
            names_its_suite: true,
            tested_base: None,
        };
        SuiteBuilder::add(self, "GitHub Actions", Some(run)).rerun(jobs)
    }

    /// Adds the check runs of an app other than Actions.
    pub fn app(self, name: &str, checks: impl IntoIterator<Item = Job>) -> SuiteBuilder<'w> {
        SuiteBuilder::add(self, name, None).rerun(checks)
    }

    /// Posts a commit status: `success`, `failure`, `error` or `pending`.
    pub fn status(self, context: &str, state: &'static str, description: &str) -> Self {
        let (id, sha) = (self.world.new_id(), self.sha());
        let earlier = self
            .world
            .statuses
            .iter()
            .rfind(|status| status.sha == sha)
            .map(|status| status.created_at);
        let created_at = earlier.unwrap_or(self.world.commits[self.index].time)
            + jiff::SignedDuration::from_secs(10);
        let (context, description) = (context.to_owned(), description.to_owned());
        self.world.statuses.push(Status {
            id,
            sha,
            context,
            state,
            description,
            created_at,
            build: id,
            address: None,
        });
        self
    }

    /// Gives the last status this address.
    pub fn linking_to(self, url: &str) -> Self {
        let last = self.world.statuses.last_mut();
        last.expect("a status has been posted").address = Some(url.to_owned());
        self
    }

    /// Gives the last status the address of the one before it.
    pub fn of_the_same_build(self) -> Self {
        let [.., before, last] = self.world.statuses.as_mut_slice() else {
            panic!("two statuses have been posted");
        };
        last.build = before.build;
        self
    }
}
