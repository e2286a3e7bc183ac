//! What shows how a failure ended: the logs of the tries around it, and what a push changed.

use super::Past;
use crate::github::queries::{past, pulls};
use crate::github::{Batch, GitHub, GitHubError};
use crate::snapshot::{Job, PastPull, Sha};

impl Past<'_> {
    pub async fn read_logs(&self, github: &GitHub, jobs: &mut [&mut Job]) {
        let unread: Vec<&Job> = jobs.iter().map(|job| &**job).collect();
        let logs = self.remote(github).jobs.fetch_logs(&unread).await;
        logs.add_to_jobs(jobs);
    }

    /// The first of `paths` that differs between two heads of `pull`.
    pub async fn first_changed(
        &self,
        github: &GitHub,
        pull: &PastPull,
        heads: [&Sha; 2],
        paths: &[String],
    ) -> Result<Option<String>, GitHubError> {
        // After a force-push every commit is new, so then the file's contents tell.
        let was_rewritten = !heads.iter().all(|head| pull.commits.contains(head));
        let versions = if was_rewritten {
            self.contents(github, heads, paths).await?
        } else {
            self.last_edits(github, heads, paths).await?
        };
        let mut files = paths.iter().zip(versions);
        Ok(files
            .find(|(_, [before, after])| before != after)
            .map(|(path, _)| path.clone()))
    }

    async fn contents(
        &self,
        github: &GitHub,
        heads: [&Sha; 2],
        paths: &[String],
    ) -> Result<Versions, GitHubError> {
        let (mut batch, mut tickets) = (Batch::default(), Vec::new());
        for path in paths {
            tickets.push(
                heads.map(|head| batch.add(pulls::file_at(&self.settings.repo, &head.0, path))),
            );
        }
        let (mut replies, mut versions) = (github.send(batch).await, Vec::new());
        for [before, after] in tickets {
            let files = [replies.take(before)?, replies.take(after)?];
            versions.push(files.map(|file| Some(file?.oid)));
        }
        Ok(versions)
    }

    async fn last_edits(
        &self,
        github: &GitHub,
        heads: [&Sha; 2],
        paths: &[String],
    ) -> Result<Versions, GitHubError> {
        let (mut batch, mut tickets) = (Batch::default(), Vec::new());
        for path in paths {
            tickets.push(
                heads.map(|head| batch.add(past::edits_of(&self.settings.repo, &head.0, path, 1))),
            );
        }
        let (mut replies, mut versions) = (github.send(batch).await, Vec::new());
        for [before, after] in tickets {
            let pages = [replies.take(before)?, replies.take(after)?];
            versions.push(pages.map(|page| Some(page.nodes.into_iter().next()?.oid)));
        }
        Ok(versions)
    }
}

/// For each path, an id of its version at each of two heads. `None` where it does not exist.
type Versions = Vec<[Option<String>; 2]>;
