//! The changed files past the first page.

use crate::collect::{Remote, convert, gap};
use crate::github::GitHubError;
use crate::github::queries::pulls;
use crate::report::Gap;
use crate::snapshot::{PullNumber, Subject};

pub(super) struct MoreFiles {
    paths: Vec<String>,
    /// How many the pull request changes in all.
    total: usize,
}

pub(super) async fn fetch(
    remote: &Remote<'_>,
    pull: PullNumber,
    mut cursor: String,
) -> Result<MoreFiles, GitHubError> {
    let mut paths = Vec::new();
    loop {
        let section = pulls::files(&remote.repo, pull.0, Some(&cursor));
        let section = section.valid_while(remote.pulls_version.clone());
        let changes = remote.github.ask(section).await?;
        let (next, total) = (changes.files.next(), changes.changed_files);
        paths.extend(convert::files(changes).paths);
        match next {
            Some(next) => cursor = next,
            None => return Ok(MoreFiles { paths, total }),
        }
    }
}

pub(super) fn add(subject: &mut Subject, fetched: Result<MoreFiles, GitHubError>) {
    const WHAT: &str = "some changed files";
    match fetched {
        Ok(MoreFiles { paths, total }) => {
            subject.files.paths.extend(paths);
            subject.files.complete = subject.files.paths.len() >= total;
            if !subject.files.complete {
                let unlisted = Gap::new(WHAT, "GitHub lists only the first 3,000");
                subject.gaps.push(unlisted);
            }
        }
        Err(error) => subject.gaps.push(gap(WHAT, &error, "pull-requests: read")),
    }
}
