//! The repository's packages, from the list of its files and the text of its manifests.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use tokio::sync::Mutex;

use crate::github::queries::pulls;
use crate::github::{Batch, GitHub, GitHubError, Repo};
use crate::repository::packages::{manifests_among, packages};
use crate::snapshot::{Layout, Sha};
use crate::text::{digest, file_name, folder_of, is_same_file};

/// Two requests' worth.
const MAX_MANIFESTS: usize = 500;
/// A path with more possible meanings is left unplaced.
const MAX_FILES_MEANT: usize = 50;
/// Bounds the memory that shared trees take.
const MAX_PATHS_KEPT: usize = 200_000;

/// Which files a layout is made from.
pub(super) struct Tree<'a> {
    pub head: &'a Sha,
    pub changed: &'a [String],
    /// Without it, the head's own files are listed, at a request for each head.
    pub shared: Option<&'a SharedTree>,
}

/// A commit of the base whose files, with a change's own, stand for those of many heads.
#[derive(Clone)]
pub(in crate::collect) struct SharedTree {
    pub commit: Sha,
    pub listed: ListedTrees,
}

/// Commits' paths, in the order in which they were read.
pub(in crate::collect) type ListedTrees = Arc<Mutex<VecDeque<(Sha, Vec<String>)>>>;

impl Tree<'_> {
    async fn paths(&self, github: &GitHub, repo: &Repo) -> Result<Vec<String>, GitHubError> {
        let Some(SharedTree { commit, listed }) = self.shared else {
            return github.paths(repo, &self.head.0).await;
        };
        let mut trees = listed.lock().await;
        if trees.iter().all(|(sha, _)| sha != commit) {
            while trees.iter().map(|(_, paths)| paths.len()).sum::<usize>() > MAX_PATHS_KEPT {
                trees.pop_front();
            }
            trees.push_back((commit.clone(), github.paths(repo, &commit.0).await?));
        }
        let listed = trees
            .iter()
            .filter(|(sha, _)| sha == commit)
            .flat_map(|(_, paths)| paths);
        let paths: BTreeSet<&String> = listed.chain(self.changed).collect();
        Ok(paths.into_iter().cloned().collect())
    }

    fn commit_with(&self, path: &String) -> &Sha {
        match self.shared {
            Some(shared) if !self.changed.contains(path) => &shared.commit,
            _ => self.head,
        }
    }
}

/// The layout of `tree`, with the files that `tests`, as logs name them, may be.
pub(super) async fn fetch(
    github: &GitHub,
    repo: &Repo,
    tree: Tree<'_>,
    tests: &BTreeSet<String>,
) -> Result<Layout, GitHubError> {
    let key = format!(
        "layout of {repo} at {} from {:?} for {}",
        tree.head,
        tree.shared.map(|its| &its.commit),
        digest(tests.iter().map(String::as_str))
    );
    if let Some(layout) = github.cache().get(&key) {
        return Ok(layout);
    }
    let paths = tree.paths(github, repo).await?;
    let files_meant = files_meant(tests, &paths);
    let manifests: Vec<String> = manifests_among(&paths).into_iter().cloned().collect();
    drop(paths);
    let layout = Layout {
        packages: packages(&read_manifests(github, repo, &tree, &manifests).await?),
        files_meant,
    };
    github.cache().put(&key, &layout);
    Ok(layout)
}

async fn read_manifests(
    github: &GitHub,
    repo: &Repo,
    tree: &Tree<'_>,
    paths: &[String],
) -> Result<BTreeMap<String, String>, GitHubError> {
    if paths.len() > MAX_MANIFESTS {
        let why = format!("the repository has more than {MAX_MANIFESTS} manifests");
        return Err(GitHubError::Rejected(why));
    }
    // A lone package uses no other, and only a Go module's name says where its tests are.
    let says_nothing = |path: &String| folder_of(path).is_empty() && path != "go.mod";
    if paths.iter().all(says_nothing) {
        return Ok(paths
            .iter()
            .map(|path| (path.clone(), String::new()))
            .collect());
    }
    let mut batch = Batch::default();
    let mut tickets = Vec::new();
    for path in paths {
        let commit = tree.commit_with(path);
        tickets.push((path, batch.add(pulls::file_at(repo, &commit.0, path))));
    }
    let mut replies = github.send(batch).await;
    let mut texts = BTreeMap::new();
    for (path, ticket) in tickets {
        let file = replies.take(ticket)?;
        // The change deletes it.
        if file.is_none() && tree.changed.contains(path) {
            continue;
        }
        let text = file.and_then(|file| file.text);
        let unread = || GitHubError::Rejected(format!("{path} is not text"));
        texts.insert(path.clone(), text.ok_or_else(unread)?);
    }
    Ok(texts)
}

fn files_meant(tests: &BTreeSet<String>, paths: &[String]) -> BTreeMap<String, Vec<String>> {
    let mut by_name: BTreeMap<&str, Vec<&String>> = BTreeMap::new();
    for path in paths {
        by_name.entry(file_name(path)).or_default().push(path);
    }
    let mut meant = BTreeMap::new();
    for test in tests {
        let namesakes = by_name.get(file_name(test)).into_iter().flatten();
        let files: Vec<String> = namesakes
            .filter(|path| is_same_file(path, test))
            .map(|&path| path.clone())
            .collect();
        if files.len() <= MAX_FILES_MEANT {
            meant.insert(test.clone(), files);
        }
    }
    meant
}
