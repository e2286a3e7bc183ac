//! The changed files that the first query did not give.

use crate::collect::{Remote, convert, gap};
use crate::github::GitHubError;
use crate::github::queries::pulls::{self, ChangedFiles};
use crate::report::Gap;
use crate::snapshot::{Files, PullNumber, Subject};

#[derive(Clone)]
pub(super) enum MoreFiles {
    /// Those after this cursor.
    After(String),
    /// GraphQL lists no file of a very large diff, and REST still may.
    AllByRest,
}

/// Adds the first page, and says where the others are.
pub(super) fn add_first(
    subject: &mut Subject,
    reply: Result<ChangedFiles, GitHubError>,
) -> Option<MoreFiles> {
    match reply {
        Ok(changes) => {
            let more = match &changes.files {
                Some(page) => page.next().map(MoreFiles::After),
                None => Some(MoreFiles::AllByRest),
            };
            subject.files = convert::files(changes);
            more
        }
        Err(error) => {
            subject
                .gaps
                .push(gap("the changed files", &error, "pull-requests: read"));
            None
        }
    }
}

/// `known` are the files so far. The answer has all that are known then.
pub(super) async fn fetch(
    remote: &Remote<'_>,
    pull: PullNumber,
    more: MoreFiles,
    known: &Files,
) -> Result<Files, GitHubError> {
    let (mut paths, mut more) = (known.paths.clone(), more);
    while let MoreFiles::After(cursor) = &more {
        let section = pulls::files(&remote.repo, pull.0, Some(cursor));
        let changes = remote
            .github
            .ask(section.valid_while(remote.pulls_version.clone()))
            .await?;
        let Some(page) = changes.files else {
            break;
        };
        let next = page.next();
        paths.extend(page.nodes.into_iter().map(|file| file.path));
        let Some(next) = next else {
            let complete = paths.len() >= changes.changed_files;
            return Ok(Files { paths, complete });
        };
        more = MoreFiles::After(next);
    }
    let (paths, complete) = remote.github.changed_paths(&remote.repo, pull.0).await?;
    Ok(Files { paths, complete })
}

pub(super) fn add(subject: &mut Subject, fetched: Result<Files, GitHubError>) {
    const WHAT: &str = "some changed files";
    match fetched {
        Ok(files) => {
            if !files.complete {
                subject
                    .gaps
                    .push(Gap::new(WHAT, "GitHub lists only the first 3,000"));
            }
            subject.files = files;
        }
        Err(error) => subject.gaps.push(gap(WHAT, &error, "pull-requests: read")),
    }
}
