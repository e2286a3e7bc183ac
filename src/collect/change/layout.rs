//! The repository's packages, from the list of its files and the text of its manifests.

use std::collections::{BTreeMap, BTreeSet};

use crate::github::queries::pulls;
use crate::github::{Batch, GitHub, GitHubError, Repo};
use crate::repository::packages::{manifests_among, packages};
use crate::snapshot::{Layout, Sha};
use crate::text::{digest, file_name, folder_of, is_same_file};

/// Two requests' worth.
const MAX_MANIFESTS: usize = 500;
/// A path with more possible meanings is left unplaced.
const MAX_FILES_MEANT: usize = 50;

/// The layout at `commit`, with the files that `tests`, as logs name them, may be.
pub(super) async fn fetch(
    github: &GitHub,
    repo: &Repo,
    commit: &Sha,
    tests: &BTreeSet<String>,
) -> Result<Layout, GitHubError> {
    let key = format!(
        "layout of {repo} at {commit} for {}",
        digest(tests.iter().map(String::as_str))
    );
    if let Some(layout) = github.cache().get(&key) {
        return Ok(layout);
    }
    let paths = github.paths(repo, &commit.0).await?;
    let manifests = manifests_among(&paths);
    let layout = Layout {
        packages: packages(&read_manifests(github, repo, commit, &manifests).await?),
        files_meant: files_meant(tests, &paths),
    };
    github.cache().put(&key, &layout);
    Ok(layout)
}

async fn read_manifests(
    github: &GitHub,
    repo: &Repo,
    commit: &Sha,
    paths: &[&String],
) -> Result<BTreeMap<String, String>, GitHubError> {
    if paths.len() > MAX_MANIFESTS {
        let why = format!("the repository has more than {MAX_MANIFESTS} manifests");
        return Err(GitHubError::Rejected(why));
    }
    // A lone package uses no other, and only a Go module's name says where its tests are.
    let says_nothing = |path: &&String| folder_of(path).is_empty() && *path != "go.mod";
    if paths.iter().all(says_nothing) {
        return Ok(paths
            .iter()
            .map(|&path| (path.clone(), String::new()))
            .collect());
    }
    let mut batch = Batch::default();
    let mut tickets = Vec::new();
    for &path in paths {
        tickets.push((path, batch.add(pulls::file_at(repo, &commit.0, path))));
    }
    let mut replies = github.send(batch).await;
    let mut texts = BTreeMap::new();
    for (path, ticket) in tickets {
        let text = replies.take(ticket)?.and_then(|file| file.text);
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
