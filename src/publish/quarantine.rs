//! The one pull request that proposes quarantines. It only ever adds commits to a branch of its own.

use std::cell::RefCell;
use std::collections::BTreeMap;

use futures::future::try_join_all;
use jiff::{SignedDuration, Timestamp};

use super::comment::same_text;
use super::issues::LABEL;
use super::{
    Outcome, Publication, PublishError, Publisher, reading, test_marker, until_clear, writing,
};
use crate::github::GitHubError;
use crate::github::git_data::{Tree, TreeEntry};
use crate::github::issues::{Issue, IssueFilter};
use crate::github::queries::pulls;
use crate::quarantine::{self, Decision, Options, Plan, files_to_read};
use crate::render::flakes as render;
use crate::report::FlakyTest;
use crate::repository::flaky_list::{self, FlakyList};
use crate::text::count;

const MARKER: &str = "<!-- ci-flake-classifier: quarantine -->";
const BRANCH_PREFIX: &str = "test/quarantine-";
const MAX_TESTS: usize = 10;
const TURNED_DOWN_FOR: SignedDuration = SignedDuration::from_hours(30 * 24);
const CONTENTS: &str = "contents: write";
const PULLS: &str = "pull-requests: write";

/// Where the next commit goes.
struct Branch {
    name: String,
    /// `None` until the branch exists.
    head: Option<String>,
    pull: Option<Issue>,
}

/// What the pull request is to say.
struct Proposal<'a> {
    tests: Vec<&'a FlakyTest>,
    /// Those that a person took out. Their markers stay, so that no later run puts them back.
    withdrawn: Vec<&'a FlakyTest>,
    /// How many this run adds.
    added: usize,
    tracker: Option<u64>,
}

impl Branch {
    /// Whether the pull request proposed the test, and the branch no longer lists it.
    fn has_withdrawn(&self, test: &FlakyTest, listed: &FlakyList, all: &[FlakyTest]) -> bool {
        // Namesakes share a marker.
        self.pull
            .as_ref()
            .is_some_and(|pull| pull.text().contains(&test_marker(&test.name)))
            && !all
                .iter()
                .any(|other| other.name == test.name && is_listed(listed, other))
    }
}

fn is_listed(list: &FlakyList, test: &FlakyTest) -> bool {
    list.entry_of(&test.name, test.file.as_deref()).is_some()
}

impl Publisher<'_> {
    pub async fn quarantine(
        &self,
        chosen: &[&FlakyTest],
        all: &[FlakyTest],
        options: Options,
    ) -> Result<(Plan, Publication), PublishError> {
        let repository = self
            .github
            .ask(pulls::repository(self.repo))
            .await
            .map_err(reading("the repository"))?;
        let base = repository
            .default_branch_ref
            .map(|branch| branch.name)
            .unwrap_or_default();
        let base_head = self
            .branch_head(&base)
            .await?
            .ok_or_else(|| reading("the default branch")(GitHubError::NotFound))?;
        let base_tree = self.tree(&base_head).await?;
        let (chosen, turned_down) = self.without_the_turned_down(chosen).await?;
        let options = Options {
            max_tests: MAX_TESTS,
            ..options
        };
        let listed_on_base = self.list_in(&base_tree).await?;
        // The ledger may be older than the last merge.
        let chosen: Vec<&FlakyTest> = chosen
            .into_iter()
            .filter(|test| !is_listed(&listed_on_base, test))
            .collect();
        // A commit whose reply was lost must not be followed by ten more tests.
        let committed: RefCell<Option<(String, Plan)>> = RefCell::new(None);

        let (mut plan, publication) = until_clear(async |is_repeat| {
            let branch = self.branch(&base, options).await?;
            let parent = branch.head.as_ref().unwrap_or(&base_head);
            let tree = if branch.head.is_some() {
                &self.tree(parent).await?
            } else {
                &base_tree
            };
            let listed = self.list_in(tree).await?;
            let is_withdrawn = |test: &&FlakyTest| branch.has_withdrawn(test, &listed, all);
            let (left_out, chosen): (Vec<&FlakyTest>, Vec<&FlakyTest>) =
                chosen.iter().copied().partition(is_withdrawn);
            let withdrawn = all.iter().filter(is_withdrawn).collect();
            let done = committed
                .borrow()
                .clone()
                .filter(|(commit, _)| commit == parent);
            let mut plan = match &done {
                Some((_, plan)) => plan.clone(),
                None => self.plan(tree, &chosen, all, options).await?,
            };
            if done.is_none() && !plan.edits.is_empty() && !self.dry_run {
                let commit = self.commit(&plan, tree, parent).await?;
                committed.replace(Some((commit.clone(), plan.clone())));
                self.github
                    .move_branch(self.repo, &branch.name, &commit, branch.head.is_none())
                    .await
                    .map_err(writing("push the branch", CONTENTS))?;
            }
            let listed = match plan.edits.iter().find(|edit| edit.path == flaky_list::PATH) {
                Some(edit) => FlakyList::parse(&String::from_utf8_lossy(&edit.after)),
                None => listed,
            };
            let tests = all
                .iter()
                .filter(|test| is_listed(&listed, test) && !is_listed(&listed_on_base, test))
                .collect();
            let proposal = Proposal {
                tests,
                withdrawn,
                added: plan.quarantined(),
                tracker: options.tracker,
            };
            let publication = self.describe(&branch, &base, &proposal, is_repeat).await?;
            let why = Some("a person took it out of the open pull request".to_owned());
            plan.decisions.extend(
                left_out
                    .iter()
                    .map(|test| Decision::new(test, quarantine::Outcome::Postponed, why.clone())),
            );
            Ok((plan, publication))
        })
        .await?;
        plan.decisions.extend(turned_down);
        Ok((plan, publication))
    }

    async fn branch_head(&self, branch: &str) -> Result<Option<String>, PublishError> {
        self.github
            .branch_head(self.repo, branch)
            .await
            .map_err(reading("a branch"))
    }

    async fn tree(&self, commit: &str) -> Result<Tree, PublishError> {
        self.github
            .tree(self.repo, commit)
            .await
            .map_err(reading("the repository's files"))
    }

    async fn file(&self, entry: &TreeEntry) -> Result<(String, Vec<u8>), PublishError> {
        Ok((
            entry.path.clone(),
            self.github
                .blob(self.repo, &entry.sha)
                .await
                .map_err(reading("a file"))?,
        ))
    }

    async fn list_in(&self, tree: &Tree) -> Result<FlakyList, PublishError> {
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
        Ok(FlakyList::parse(&String::from_utf8_lossy(
            &self.file(entry).await?.1,
        )))
    }

    async fn own_pulls(&self, filter: IssueFilter<'_>) -> Result<Vec<Issue>, PublishError> {
        Ok(self
            .authored(MARKER, filter)
            .await?
            .into_iter()
            .filter(|issue| issue.pull_request.is_some())
            .collect())
    }

    async fn without_the_turned_down<'t>(
        &self,
        chosen: &[&'t FlakyTest],
    ) -> Result<(Vec<&'t FlakyTest>, Vec<Decision>), PublishError> {
        let since = Timestamp::now().checked_sub(TURNED_DOWN_FOR).ok();
        let mut closed = self
            .own_pulls(IssueFilter {
                updated_since: since,
                ..IssueFilter::default()
            })
            .await?;
        closed.retain(|pull| {
            !pull.is_open() && pull.merged_at().is_none() && pull.closed_at >= since
        });
        let (mut kept, mut turned_down) = (Vec::new(), Vec::new());
        for &test in chosen {
            match closed
                .iter()
                .find(|pull| pull.text().contains(&test_marker(&test.name)))
            {
                Some(pull) => {
                    let why = format!(
                        "#{} proposed it, and was closed within the last 30 days",
                        pull.number
                    );
                    turned_down.push(Decision::new(
                        test,
                        quarantine::Outcome::Postponed,
                        Some(why),
                    ));
                }
                None => kept.push(test),
            }
        }
        Ok((kept, turned_down))
    }

    /// That of our open pull request, or else today's.
    async fn branch(&self, base: &str, options: Options) -> Result<Branch, PublishError> {
        for pull in self
            .own_pulls(IssueFilter {
                only_open: true,
                ..IssueFilter::default()
            })
            .await?
        {
            let head = self
                .github
                .ask(pulls::head(self.repo, pull.number))
                .await
                .map_err(reading("the pull request"))?;
            let name = head.head_ref_name;
            if !head.is_cross_repository && name.starts_with(BRANCH_PREFIX) && name != base {
                return Ok(Branch {
                    head: self.branch_head(&name).await?,
                    name,
                    pull: Some(pull),
                });
            }
        }
        let mut name = format!("{BRANCH_PREFIX}{}", options.today);
        // A branch without a pull request is what a run that failed halfway left. One that has had one is spent.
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
            name = format!("{BRANCH_PREFIX}{}-{number}", options.today);
        }
        Ok(Branch {
            head: self.branch_head(&name).await?,
            name,
            pull: None,
        })
    }

    async fn plan(
        &self,
        tree: &Tree,
        chosen: &[&FlakyTest],
        all: &[FlakyTest],
        options: Options,
    ) -> Result<Plan, PublishError> {
        let paths: Vec<String> = tree
            .entries
            .iter()
            .filter(|entry| entry.is_file())
            .map(|entry| entry.path.clone())
            .collect();
        let wanted = files_to_read(chosen, options.mode, &paths);
        let files = try_join_all(
            tree.entries
                .iter()
                .filter(|entry| wanted.contains(&entry.path))
                .map(|entry| self.file(entry)),
        )
        .await?;
        Ok(Plan::new(chosen, all, &BTreeMap::from_iter(files), options))
    }

    async fn commit(&self, plan: &Plan, tree: &Tree, parent: &str) -> Result<String, PublishError> {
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
            title(plan.quarantined())
        );
        self.github
            .create_commit(self.repo, (parent, &tree.sha), &files, &message)
            .await
            .map_err(writing("make the commit", CONTENTS))
    }

    /// Opens the pull request, or brings its text up to date.
    async fn describe(
        &self,
        branch: &Branch,
        base: &str,
        proposal: &Proposal<'_>,
        is_repeat: bool,
    ) -> Result<Publication, PublishError> {
        let proposed = &proposal.tests;
        let markers: Vec<String> = proposed
            .iter()
            .chain(&proposal.withdrawn)
            .map(|test| test_marker(&test.name))
            .collect();
        let body = format!(
            "{MARKER}\n{}\n{}\n",
            render::proposal(proposed, proposal.tracker),
            markers.join("\n")
        );
        let (title, added) = (title(proposed.len()), count(proposal.added, "test"));
        let names_them_all =
            |pull: &Issue| markers.iter().all(|marker| pull.text().contains(marker));
        let (outcome, number, url) = match &branch.pull {
            None if proposed.is_empty() => {
                return Ok(Publication::skipped("There is nothing to propose."));
            }
            None if self.dry_run => {
                return Ok(Publication::planned(
                    Outcome::Created,
                    format!("Would open \"{title}\"."),
                    &body,
                ));
            }
            // After an unclear write the label may still be missing.
            Some(pull) if proposal.added == 0 && names_them_all(pull) && !is_repeat => {
                let detail = format!("#{} has every test already.", pull.number);
                return Ok(Publication::new(
                    Outcome::Unchanged,
                    detail,
                    Some(pull.html_url.clone()),
                ));
            }
            Some(_) if self.dry_run => {
                return Ok(Publication::planned(
                    Outcome::Updated,
                    format!("Would add {added} to the open pull request."),
                    &body,
                ));
            }
            None => {
                let pull = self
                    .github
                    .create_pull(self.repo, (&branch.name, base), &title, &body)
                    .await
                    .map_err(refusal_to_open)?;
                (Outcome::Created, pull.number, pull.html_url)
            }
            Some(pull) => {
                if !same_text(pull.text(), &body) {
                    self.github
                        .edit_pull(self.repo, pull.number, &title, &body)
                        .await
                        .map_err(writing("edit the pull request", PULLS))?;
                }
                (Outcome::Updated, pull.number, pull.html_url.clone())
            }
        };
        let detail = match outcome {
            Outcome::Created => {
                format!("Opened #{number}, with {}.", count(proposed.len(), "test"))
            }
            _ if proposal.added == 0 => format!("Brought #{number} up to date."),
            _ => format!("Added {added} to #{number}."),
        };
        match self.github.add_label(self.repo, number, LABEL).await {
            Err(error) if error.is_transient() => {
                Err(writing("label the pull request", PULLS)(error))
            }
            Err(error) => Ok(Publication::new(
                outcome,
                format!("{detail} It could not be labelled: {error}."),
                Some(url),
            )),
            Ok(()) => Ok(Publication::new(outcome, detail, Some(url))),
        }
    }
}

fn title(tests: usize) -> String {
    format!(
        "test(quarantine): quarantine {}",
        count(tests, "flaky test")
    )
}

fn refusal_to_open(error: GitHubError) -> PublishError {
    match error {
        GitHubError::Forbidden(why) if why.contains("not permitted to create") => {
            PublishError::MayNotOpenPulls
        }
        other => writing("open the pull request", PULLS)(other),
    }
}
