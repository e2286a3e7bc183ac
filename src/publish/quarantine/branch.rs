//! The pull request's branch: which one it is, the files on it, and the commit that is added to it.

use super::purpose::Purpose;
use crate::github::GitHubError;
use crate::github::git_data::{Tree, TreeEntry};
use crate::github::issues::{Issue, IssueFilter};
use crate::github::queries::pulls;
use crate::publish::tracker::test_marker;
use crate::publish::{PublishError, Publisher, reading, writing};
use crate::quarantine::{Options, Plan};
use crate::report::FlakyTest;
use crate::repository::flaky_list::{self, FlakyList};
use crate::text::decode;

const CONTENTS: &str = "contents: write";

/// Where the next commit goes.
pub(super) struct Branch {
    pub name: String,
    /// `None` until the branch exists.
    pub head: Option<String>,
    pub pull: Option<Issue>,
}

impl Branch {
    /// Whether the pull request proposed the test, and the branch no longer has that change.
    pub fn has_withdrawn(
        &self,
        purpose: &Purpose,
        test: &FlakyTest,
        listed: &FlakyList,
        all: &[FlakyTest],
    ) -> bool {
        // Namesakes share a marker.
        self.pull
            .as_ref()
            .is_some_and(|pull| pull.text().contains(&test_marker(&test.name)))
            && !all
                .iter()
                .any(|other| other.name == test.name && purpose.is_met(listed, other))
    }
}

impl Publisher<'_> {
    /// That of our open pull request, or else today's.
    pub(super) async fn branch(
        &self,
        base: &str,
        options: Options,
    ) -> Result<Branch, PublishError> {
        let purpose = Purpose::of(options.action);
        let prefix = purpose.branch_prefix;
        for pull in self
            .own_pulls(
                &purpose,
                IssueFilter {
                    only_open: true,
                    ..IssueFilter::default()
                },
            )
            .await?
        {
            let head = self
                .github
                .ask(pulls::head(self.repo, pull.number))
                .await
                .map_err(reading("the pull request"))?;
            let name = head.head_ref_name;
            if !head.is_cross_repository && name.starts_with(prefix) && name != base {
                return Ok(Branch {
                    head: self.branch_head(&name).await?,
                    name,
                    pull: Some(pull),
                });
            }
        }
        let mut name = format!("{prefix}{}", options.today);
        // A branch without a pull request is what a run that failed halfway left. One that has had
        // a pull request is not used again.
        for number in 2.. {
            if name != base
                && self
                    .github
                    .pulls_from(self.repo, &self.repo.owner, &name)
                    .await
                    .map_err(reading("the pull requests"))?
                    .is_empty()
            {
                break;
            }
            name = format!("{prefix}{}-{number}", options.today);
        }
        Ok(Branch {
            head: self.branch_head(&name).await?,
            name,
            pull: None,
        })
    }

    pub(super) async fn branch_head(&self, branch: &str) -> Result<Option<String>, PublishError> {
        self.github
            .branch_head(self.repo, branch)
            .await
            .map_err(reading("a branch"))
    }

    pub(super) async fn tree(&self, commit: &str) -> Result<Tree, PublishError> {
        self.github
            .tree(self.repo, commit)
            .await
            .map_err(reading("the repository's files"))
    }

    pub(super) async fn file(&self, entry: &TreeEntry) -> Result<(String, Vec<u8>), PublishError> {
        Ok((
            entry.path.clone(),
            self.github
                .blob(self.repo, &entry.sha)
                .await
                .map_err(reading("a file"))?,
        ))
    }

    pub(super) async fn list_in(&self, tree: &Tree) -> Result<FlakyList, PublishError> {
        // Writing under a link or a submodule would replace it with a folder.
        let is_on_the_way = |entry: &&TreeEntry| entry.kind != "tree" && entry.path == ".github";
        let Some(entry) = tree
            .entries
            .iter()
            .find(|entry| entry.path == flaky_list::PATH || is_on_the_way(entry))
        else {
            return Ok(FlakyList::default());
        };
        if !entry.is_file() || entry.path != flaky_list::PATH {
            return Err(reading(flaky_list::PATH)(GitHubError::Rejected(
                "it is not a plain file".to_owned(),
            )));
        }
        Ok(FlakyList::parse(&decode(&self.file(entry).await?.1)))
    }

    pub(super) async fn commit(
        &self,
        purpose: &Purpose,
        plan: &Plan,
        tree: &Tree,
        parent: &str,
    ) -> Result<String, PublishError> {
        let mode = |path: &str| {
            tree.entries
                .iter()
                .find(|entry| entry.path == path)
                .map_or("100644", |entry| entry.mode.as_str())
        };
        let files: Vec<_> = plan
            .edits
            .iter()
            .map(|edit| (edit.path.as_str(), mode(&edit.path), edit.after.as_slice()))
            .collect();
        // A test's name could close an issue from a commit message, so none is given.
        let message = format!(
            "{}\n\nThe pull request has the evidence for each.",
            purpose.title(plan.changed())
        );
        self.github
            .create_commit(self.repo, (parent, &tree.sha), &files, &message)
            .await
            .map_err(writing("make the commit", CONTENTS))
    }

    /// Moves the branch to `commit`, or creates it there.
    pub(super) async fn push(&self, branch: &Branch, commit: &str) -> Result<(), PublishError> {
        self.github
            .move_branch(self.repo, &branch.name, commit, branch.head.is_none())
            .await
            .map_err(writing("push the branch", CONTENTS))
    }
}
