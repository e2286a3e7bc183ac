//! What the repository's files say of the failures: which commits changed them, and where they are.

use std::collections::{BTreeMap, BTreeSet};

use futures::future::join_all;

use super::Sync;
use crate::github::GitHubError;
use crate::ledger::record::Change;
use crate::ledger::{Analysis, LedgerError, View};
use crate::text::{file_name, is_same_file};

impl Sync<'_> {
    /// Says whether all is known.
    pub(super) async fn add_files(&mut self) -> Result<bool, LedgerError> {
        (self.progress)("Comparing commits");
        let analysis = Analysis::of(self.ledger, self.repository.clone(), View::all())?;
        let knows_the_changes = self.add_changes(analysis.unknown_changes()).await?;
        Ok(self.add_paths(analysis.files()).await? && knows_the_changes)
    }

    /// A lone failure between two passes is a flip only if neither commit changed the test.
    async fn add_changes(
        &mut self,
        wanted: BTreeSet<(String, String)>,
    ) -> Result<bool, LedgerError> {
        let (github, repo) = (self.observer.github, &self.observer.repo);
        let compared = join_all(
            wanted
                .iter()
                .map(|(from, to)| github.files_between(repo, from, to)),
        )
        .await;
        let mut knows_all = true;
        for ((from, to), files) in wanted.into_iter().zip(compared) {
            match files {
                Ok(files) => {
                    let change = Change {
                        repo: self.repository.repo.clone(),
                        from,
                        to,
                        files,
                    };
                    self.ledger.write(|writer| writer.add_change(&change))?;
                }
                Err(error) => {
                    self.leave(
                        &format!("The files of {to:.7} are"),
                        &error,
                        "contents: read",
                    );
                    knows_all = false;
                }
            }
        }
        Ok(knows_all)
    }

    /// Owners and links need a path from the root, which a log seldom gives.
    async fn add_paths(&mut self, files: BTreeSet<&String>) -> Result<bool, LedgerError> {
        if files
            .iter()
            .all(|file| self.repository.paths.contains_key(*file))
        {
            return Ok(true);
        }
        let paths = match self
            .observer
            .github
            .paths(&self.observer.repo, "HEAD")
            .await
        {
            Ok(paths) => paths,
            // The repository has too many files, or the token may not list them.
            Err(
                GitHubError::Rejected(_)
                | GitHubError::Forbidden(_)
                | GitHubError::NotFound
                | GitHubError::TooLarge(_),
            ) => Vec::new(),
            Err(error) => {
                self.leave("The tests' paths are", &error, "contents: read");
                return Ok(false);
            }
        };
        let mut by_name: BTreeMap<&str, Vec<&String>> = BTreeMap::new();
        for path in &paths {
            by_name.entry(file_name(path)).or_default().push(path);
        }
        let find = |file: &String| path_of(file, by_name.get(file_name(file))?);
        self.repository.paths = files
            .into_iter()
            .map(|file| (file.clone(), find(file)))
            .collect();
        self.ledger
            .write(|writer| writer.set_repository(&self.repository))?;
        Ok(true)
    }
}

/// The one of `namesakes` that a log means. A container's root or a module's name makes a logged
/// path longer than the repository's, and a package's folder makes it shorter.
fn path_of(logged: &str, namesakes: &[&String]) -> Option<String> {
    let fitting = namesakes.iter().filter(|path| is_same_file(path, logged));
    let (longer, others): (Vec<&String>, Vec<&String>) =
        fitting.partition(|path| path.len() > logged.len());
    match (
        others.into_iter().max_by_key(|path| path.len()),
        longer.as_slice(),
    ) {
        (Some(path), _) if path == logged => Some(path.clone()),
        (_, [only]) => Some((*only).clone()),
        (Some(path), []) => Some(path.clone()),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_logged_path_means_one_file_or_none() {
        let paths = ["api/tests/a.py", "web/tests/a.py", "cart/a.py"].map(String::from);
        let find = |logged| super::path_of(logged, &Vec::from_iter(&paths));
        assert_eq!(
            find("example.test/shop/cart/a.py").as_deref(),
            Some("cart/a.py")
        );
        assert_eq!(find("web/tests/a.py").as_deref(), Some("web/tests/a.py"));
        assert_eq!(find("tests/a.py"), None);
    }
}
