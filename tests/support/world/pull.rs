//! Pull requests and their pushes.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::{CommitBuilder, DEFAULT_BRANCH, Line, World};

const INNOCENT_PATCH: &str = "@@ -1 +1 @@\n-before\n+after";

pub struct Pull {
    pub number: u64,
    pub author: String,
    pub title: String,
    pub labels: Vec<String>,
    pub is_fork: bool,
    pub branch: String,
    pub base: String,
    pub files: Vec<String>,
    /// By path, where a test gives one. `None` for a file of which GitHub shows no diff.
    patches: BTreeMap<String, Option<String>>,
    /// Oldest first, without those that a force-push dropped.
    pub commits: Vec<String>,
    pub merged_as: Option<String>,
    pub closed_at: Option<Timestamp>,
    /// As GraphQL spells it.
    pub mergeable: &'static str,
    /// GraphQL lists none of its files, though REST does.
    pub has_a_huge_diff: bool,
}

impl Pull {
    pub fn head(&self) -> &str {
        self.commits
            .last()
            .expect("a pull request has been pushed to")
    }

    pub fn patch_of(&self, path: &str) -> Option<&str> {
        self.patches
            .get(path)
            .map_or(Some(INNOCENT_PATCH), Option::as_deref)
    }

    pub fn head_repository(&self, world: &World) -> String {
        if self.is_fork {
            format!("{}/shop", self.author)
        } else {
            world.name.clone()
        }
    }

    pub fn created_at(&self, world: &World) -> Option<Timestamp> {
        self.push_times(world).min()
    }

    pub fn updated_at(&self, world: &World) -> Option<Timestamp> {
        self.push_times(world).max().max(self.closed_at)
    }

    fn push_times(&self, world: &World) -> impl Iterator<Item = Timestamp> {
        world
            .commits
            .iter()
            .filter(|commit| commit.line == Line::Pull(self.number))
            .map(|commit| commit.time)
    }
}

impl World {
    pub fn find_pull(&self, number: u64) -> Option<&Pull> {
        self.pulls.iter().find(|pull| pull.number == number)
    }
}

pub struct PullBuilder<'w> {
    world: &'w mut World,
    index: usize,
}

impl<'w> PullBuilder<'w> {
    pub(super) fn open(world: &'w mut World, number: u64) -> Self {
        let index = world
            .pulls
            .iter()
            .position(|pull| pull.number == number)
            .unwrap_or_else(|| {
                world.pulls.push(Pull {
                    number,
                    author: format!("author-{number}"),
                    title: format!("Change {number}"),
                    labels: Vec::new(),
                    is_fork: false,
                    branch: format!("change-{number}"),
                    base: DEFAULT_BRANCH.to_owned(),
                    files: vec![format!("docs/change_{number}.md")],
                    patches: BTreeMap::new(),
                    commits: Vec::new(),
                    merged_as: None,
                    closed_at: None,
                    mergeable: "MERGEABLE",
                    has_a_huge_diff: false,
                });
                world.pulls.len() - 1
            });
        Self { world, index }
    }

    fn pull(&mut self) -> &mut Pull {
        &mut self.world.pulls[self.index]
    }

    pub fn author(mut self, login: &str) -> Self {
        self.pull().author = login.to_owned();
        self
    }

    pub fn title(mut self, title: &str) -> Self {
        self.pull().title = title.to_owned();
        self
    }

    pub fn label(mut self, name: &str) -> Self {
        self.pull().labels.push(name.to_owned());
        self
    }

    pub fn fork(mut self) -> Self {
        self.pull().is_fork = true;
        self
    }

    /// `MERGEABLE`, `CONFLICTING`, or `UNKNOWN` while GitHub works it out.
    pub fn mergeable(mut self, state: &'static str) -> Self {
        self.pull().mergeable = state;
        self
    }

    pub fn huge_diff(mut self) -> Self {
        self.pull().has_a_huge_diff = true;
        self
    }

    pub fn branch(mut self, name: &str) -> Self {
        self.pull().branch = name.to_owned();
        self
    }

    pub fn base(mut self, branch: &str) -> Self {
        self.pull().base = branch.to_owned();
        self
    }

    pub fn files(mut self, paths: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.pull().files = paths.into_iter().map(Into::into).collect();
        self
    }

    /// Gives the changed lines of one of its files, each with its `+`, `-` or space.
    pub fn patch(self, path: &str, lines: &str) -> Self {
        self.set_patch(path, Some(format!("@@ -1 +1 @@\n{lines}")))
    }

    /// One of its files is binary, or its diff is too large to show.
    pub fn no_patch(self, path: &str) -> Self {
        self.set_patch(path, None)
    }

    fn set_patch(mut self, path: &str, patch: Option<String>) -> Self {
        let pull = self.pull();
        assert!(
            pull.files.iter().any(|file| file == path),
            "{path} is not changed"
        );
        pull.patches.insert(path.to_owned(), patch);
        self
    }

    /// Starts from the commits that another pull request has now.
    pub fn stacked_on(mut self, number: u64) -> Self {
        self.pull().commits = self
            .world
            .find_pull(number)
            .expect("the pull request below exists")
            .commits
            .clone();
        self
    }

    pub fn push(mut self, minutes_ago: i64) -> CommitBuilder<'w> {
        let line = Line::Pull(self.pull().number);
        let commit = CommitBuilder::add(self.world, line, minutes_ago);
        let sha = commit.sha();
        commit.world.pulls[self.index].commits.push(sha);
        commit
    }

    /// Replaces all its commits with a new one.
    pub fn force_push(mut self, minutes_ago: i64) -> CommitBuilder<'w> {
        self.pull().commits.clear();
        self.push(minutes_ago)
    }

    /// Returns to the last push, to add checks to it.
    pub fn head(self) -> CommitBuilder<'w> {
        let head = self.world.pulls[self.index].head().to_owned();
        self.world.at_commit(&head)
    }

    /// The commit that the merge queue tests.
    pub fn enqueue(mut self, minutes_ago: i64) -> CommitBuilder<'w> {
        let line = Line::Queue(self.pull().number);
        CommitBuilder::add(self.world, line, minutes_ago)
    }

    /// Squashes it into a new commit of the base.
    pub fn merge(mut self, minutes_ago: i64) -> CommitBuilder<'w> {
        self.pull().closed_at = Some(self.world.time(minutes_ago));
        let line = Line::Branch(self.pull().base.clone());
        let commit = CommitBuilder::add(self.world, line, minutes_ago);
        commit.world.pulls[self.index].merged_as = Some(commit.sha());
        commit
    }
}
