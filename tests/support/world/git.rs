//! The trees, commits and branches that are made through the API.

use std::collections::BTreeMap;

use sha2::{Digest, Sha256};

use super::{DEFAULT_BRANCH, Line, World};

/// Contents by path.
pub type Files = BTreeMap<String, String>;

pub fn blob_sha(text: &str) -> String {
    Sha256::digest(text)
        .iter()
        .take(20)
        .map(|byte| format!("{byte:02x}"))
        .collect()
}

#[derive(Default)]
pub struct Git {
    pub trees: BTreeMap<String, Files>,
    pub commits: BTreeMap<String, GitCommit>,
    /// Each one's head. The default branch is here only if something moved it.
    pub branches: BTreeMap<String, String>,
    /// There are more files than GitHub lists.
    pub truncates_trees: bool,
}

pub struct GitCommit {
    pub tree: String,
    pub parent: String,
}

impl World {
    pub fn head_of(&self, branch: &str) -> Option<String> {
        let told = || {
            self.find_commit(branch)
                .filter(|_| branch == DEFAULT_BRANCH)
                .map(|commit| commit.sha.clone())
        };
        self.git.branches.get(branch).cloned().or_else(told)
    }

    /// A commit of the story stands for its own tree, which has the default branch's files.
    pub fn tree_of(&self, commit: &str) -> Option<String> {
        let made = self
            .git
            .commits
            .get(commit)
            .map(|commit| commit.tree.clone());
        made.or_else(|| self.find_commit(commit).map(|commit| commit.sha.clone()))
    }

    pub fn files_in(&self, tree: &str) -> Option<&Files> {
        self.git
            .trees
            .get(tree)
            .or_else(|| self.find_commit(tree).map(|_| &self.files))
    }

    /// As [`Self::files_in`], with the files that a pull request's commit adds. Those are empty.
    pub fn files_at(&self, revision: &str) -> Option<Files> {
        let mut files = self.files_in(revision)?.clone();
        if let Some(Line::Pull(number)) = self.find_commit(revision).map(|its| &its.line) {
            for path in &self.find_pull(*number)?.files {
                files.entry(path.clone()).or_default();
            }
        }
        Some(files)
    }

    pub fn files_on(&self, branch: &str) -> Option<&Files> {
        self.files_in(&self.tree_of(&self.head_of(branch)?)?)
    }

    pub fn add_tree(&mut self, files: Files) -> String {
        let sha = format!("{:040x}", self.new_id());
        self.git.trees.insert(sha.clone(), files);
        sha
    }

    pub fn add_commit(&mut self, commit: GitCommit) -> String {
        let sha = format!("{:040x}", self.new_id());
        self.git.commits.insert(sha.clone(), commit);
        sha
    }

    pub fn descends_from(&self, commit: &str, ancestor: &str) -> bool {
        commit == ancestor
            || self
                .git
                .commits
                .get(commit)
                .is_some_and(|made| self.descends_from(&made.parent, ancestor))
    }

    /// A person pushes a commit that changes the branch's files.
    pub fn push_to(&mut self, branch: &str, change: impl FnOnce(&mut Files)) -> String {
        let parent = self.head_of(branch).expect("the branch exists");
        let mut files = self
            .files_on(branch)
            .expect("the branch has a tree")
            .clone();
        change(&mut files);
        let tree = self.add_tree(files);
        let commit = self.add_commit(GitCommit { tree, parent });
        self.git.branches.insert(branch.to_owned(), commit.clone());
        commit
    }
}
